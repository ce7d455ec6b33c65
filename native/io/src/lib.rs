//! Stores, loaders, the block reader and raster writers. Nothing here knows of DataFusion.

mod cache;
pub mod cube;
pub mod derived;
pub mod gdal;
pub mod geojson;
mod heights;
mod loader;
mod memory;
mod metrics;
mod once;
pub mod open;
mod options;
mod packing;
mod query;
mod reader;
pub mod stac;
pub mod store;
pub mod tasks;
pub mod tiff;
pub mod unplaced;
mod uri;
pub mod write;
pub mod zarr;

pub use loader::{Access, Layout, LoadRequest, Loader, Metadata, Scaling, Source};
pub use memory::{Allowance, Memory, Reservation, default_limit};
pub use metrics::{Counter, Metrics};
pub use options::Options;
pub use packing::UnpackLoader;
pub use query::Query;
pub use reader::Reader;
pub use tempfile::tempfile as scratch_file;
pub use uri::BandUri;
