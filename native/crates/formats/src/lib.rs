//! The file formats that are read and written.

pub mod cf;
pub mod gdal;
pub mod geojson;
mod heights;
mod output;
pub mod png;
pub mod stac;
pub mod tiff;
pub mod unplaced;
mod xml;
pub mod zarr;
