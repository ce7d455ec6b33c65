//! The file formats that are read and written.

pub mod cf;
pub mod gdal;
pub mod geojson;
mod heights;
mod json_geometry;
mod output;
pub mod png;
pub mod stac;
pub mod text;
pub mod tiff;
pub mod unplaced;
mod xml;
pub mod zarr;

use std::sync::Arc;

use sedonaj_reader::format::Format;

/// The raster formats of a new context, in the order in which a location is tried with them.
pub fn all() -> Vec<Arc<dyn Format>> {
    vec![
        // First, so that the requests for its sidecars go out with that for the header.
        Arc::new(tiff::TiffFormat),
        Arc::new(zarr::ZarrFormat),
        // Last, since it takes whatever is left.
        Arc::new(gdal::GdalFormat::default()),
    ]
}
