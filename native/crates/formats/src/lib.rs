//! The file formats that are read and written.

pub mod cf;
pub mod gdal;
pub mod geojson;
mod heights;
pub mod stac;
pub mod tiff;
pub mod unplaced;
pub mod write;
pub mod zarr;
