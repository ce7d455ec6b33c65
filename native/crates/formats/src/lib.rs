//! The file formats that are read and written.

pub mod cf;
mod compression;
mod control;
pub mod cube;
pub mod features;
pub mod gdal;
pub mod geojson;
pub mod grib;
mod heights;
mod inflated;
mod json_geometry;
mod netcdf;
mod output;
mod pages;
pub mod png;
mod spool;
pub mod stac;
pub mod text;
pub mod tiff;
pub mod unplaced;
mod xml;
pub mod zarr;
mod zip;

use std::sync::Arc;

use sedonaj_reader::format::Format;

/// The raster formats of a new context, in the order in which a location is tried with them.
pub fn all() -> Vec<Arc<dyn Format>> {
    vec![
        // First, so that the requests for its sidecars go out with that for the header.
        Arc::new(tiff::TiffFormat),
        Arc::new(zarr::ZarrFormat),
        Arc::new(netcdf::NetCdfFormat),
        Arc::new(grib::GribFormat),
        Arc::new(zarr::ArchiveFormat),
        Arc::new(png::ChipFormat),
        // Last, since it takes whatever is left.
        Arc::new(gdal::GdalFormat::default()),
    ]
}
