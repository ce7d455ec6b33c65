//! Zarr 2 and 3. zarrs supplies the data types and most codecs; the bytes come through our own stores.

mod array;
mod chunks;
mod codecs;
mod compression;
mod element;
mod header;
mod json;
mod loader;
mod shard;
mod store;

pub use chunks::Chunks;
pub use loader::ZarrLoader;
pub use store::Store;

pub const FORMAT: &str = "zarr";
