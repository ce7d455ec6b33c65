//! The block reader, its caches, and rasters that are computed as they are read. It knows no format by name.

mod block_function;
mod cache;
pub mod derived;
pub mod format;
mod loader;
mod memory;
mod metrics;
mod options;
pub mod packing;
mod query;
mod reader;
mod request;
mod scope;

pub use block_function::{BlockFunction, BlockInput, BlockSignature};
pub use cache::hash_of;
pub use loader::Loader;
pub use memory::{Account, PATIENCE, default_limit};
pub use metrics::{Counter, Metrics};
pub use options::{OpenOptions, Options};
pub use query::Query;
pub use reader::Reader;
pub use request::{Access, Bed, Claimed, Layout, LoadRequest, Metadata};
pub use scope::Scope;
pub use sedonaj_model::packing::Scaling;
pub use tempfile::tempfile as scratch_file;
