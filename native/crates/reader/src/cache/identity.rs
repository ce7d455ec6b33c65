//! What cached blocks are known by.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use sedonaj_model::{Band, PixelType, Shape, Source};

/// All that makes two reads give the same pixels.
#[derive(PartialEq, Eq)]
pub struct Identity {
    pub hash: u64,
    /// That of its loader, or else 0.
    pub registration: u64,
    /// The only query that may use the blocks of a source that has no version.
    pub query: Option<u64>,
    pub computed: bool,
    pub version: Option<Arc<str>>,
    pub name: Name,
}

/// A source as a band names it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Name {
    uri: Arc<str>,
    /// A hash, because the cache outlives the query, and must not keep a recipe alive.
    format: u64,
    shape: Shape,
    pixel_type: PixelType,
}

impl Name {
    pub fn of(band: &Band, source: &Source) -> Self {
        let (uri, format) = (source.uri().clone(), hash_of(source.format()));
        Self { uri, format, shape: band.source_shape.clone(), pixel_type: band.pixel_type }
    }
}

pub fn hash_of(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}
