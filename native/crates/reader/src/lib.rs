//! The block reader, its caches, and rasters that are computed as they are read. It knows no format by name.

mod cache;
pub mod derived;
mod loader;
mod memory;
mod metrics;
mod once;
pub mod open;
mod options;
pub mod packing;
mod query;
mod reader;

pub use loader::{Access, Claimed, Layout, LoadRequest, Loader, Metadata};
pub use memory::{Allowance, Memory, Reservation, default_limit};
pub use metrics::{Counter, Metrics};
pub use options::Options;
pub use packing::UnpackLoader;
pub use query::Query;
pub use reader::{Reader, hash_of};
pub use sedonaj_model::packing::Scaling;
pub use tempfile::tempfile as scratch_file;
