//! Counters of a query's reading, for `EXPLAIN ANALYZE` and for progress.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, Debug)]
pub enum Counter {
    /// Parts into which batches were cut or gathered.
    Slices,
    /// Regions asked of loaders.
    Requests,
    /// Stored bytes read from files and servers by native loaders.
    BytesFetched,
    /// Pixel bytes that loaders returned.
    BytesDecoded,
    CacheHits,
    /// Windows that block functions have planned to visit, and have visited.
    WindowsPlanned,
    WindowsVisited,
}

impl Counter {
    /// With the names that users see.
    pub const ALL: [(Self, &str); 7] = [
        (Self::Slices, "slices"),
        (Self::Requests, "requests"),
        (Self::BytesFetched, "bytes_fetched"),
        (Self::BytesDecoded, "bytes_decoded"),
        (Self::CacheHits, "cache_hits"),
        (Self::WindowsPlanned, "windows_planned"),
        (Self::WindowsVisited, "windows_visited"),
    ];
}

#[derive(Debug, Default)]
pub struct Metrics {
    counts: [AtomicU64; Counter::WindowsVisited as usize + 1],
    parent: Option<Arc<Metrics>>,
}

impl Metrics {
    /// Counters of one operator, which also count toward `parent`.
    pub fn within(parent: Arc<Metrics>) -> Self {
        Self { counts: Default::default(), parent: Some(parent) }
    }

    pub fn add(&self, counter: Counter, amount: usize) {
        self.counts[counter as usize].fetch_add(amount as u64, Relaxed);
        if let Some(parent) = &self.parent {
            parent.add(counter, amount);
        }
    }

    pub fn get(&self, counter: Counter) -> u64 {
        self.counts[counter as usize].load(Relaxed)
    }
}
