//! The block reader: every pixel that comes from a loader passes through here.

mod fetch;
mod load;
mod read;
mod scan;
mod sources;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::RwLock;
use sedonaj_model::{Error, Result};

use crate::cache::Cache;
use crate::{Allowance, Loader, Memory};
pub use sources::{Identity, Sources};

/// A loader, with the number of its registration, which cache keys hold.
type Registered = (u64, Arc<dyn Loader>);

/// A context's loaders, cache and memory pool.
pub struct Reader {
    loaders: RwLock<BTreeMap<String, Registered>>,
    registrations: AtomicU64,
    pub cache: Arc<Cache>,
    memory: Arc<Memory>,
    pub gdal: RwLock<Option<Arc<dyn std::any::Any + Send + Sync>>>,
}

impl Reader {
    /// With no loader and no room in the cache.
    pub fn new(memory_limit: Option<usize>) -> Self {
        Self::within(Allowance::new(memory_limit))
    }

    /// The same, under a limit that other readers may share.
    pub fn within(allowance: Arc<Allowance>) -> Self {
        let cache = Arc::new(Cache::new());
        let memory = Memory::new(allowance, Arc::downgrade(&cache));
        Self { loaders: RwLock::default(), registrations: AtomicU64::new(0), cache, memory, gdal: RwLock::default() }
    }

    pub fn memory(&self) -> &Arc<Memory> {
        &self.memory
    }

    pub fn set_cache_capacity(&self, bytes: usize) {
        self.cache.set_capacity(bytes);
    }

    /// Replaces any earlier loader of the format, and drops what that one loaded.
    pub fn register(&self, format: &str, loader: Arc<dyn Loader>) {
        let registration = self.registrations.fetch_add(1, Relaxed);
        let earlier = self.loaders.write().insert(format.to_owned(), (registration, loader));
        if let Some((earlier, _)) = earlier {
            // Computed pixels may have come from it too.
            self.cache.forget(|source| source.registration == earlier || source.computed);
        }
    }

    pub fn formats(&self) -> Vec<String> {
        self.loaders.read().keys().cloned().collect()
    }

    /// The loader of a band's format, which is its key or begins with its key and `:`.
    pub fn loader(&self, format: &str) -> Result<Arc<dyn Loader>> {
        Ok(self.registered(format)?.1)
    }

    fn registered(&self, format: &str) -> Result<Registered> {
        let loaders = self.loaders.read();
        let key = format.split_once(':').map_or(format, |(key, _)| key);
        let found = loaders.get(format).or_else(|| loaders.get(key));
        found.cloned().ok_or_else(|| Error::unknown("raster format", key, loaders.keys()))
    }

    /// Lets go of every loader and block.
    pub fn clear(&self) {
        self.loaders.write().clear();
        self.gdal.write().take();
        self.cache.set_capacity(0);
    }
}

pub fn hash_of(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}
