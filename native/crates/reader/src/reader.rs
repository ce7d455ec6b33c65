//! What the queries of one context share.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::RwLock;
use sedonaj_model::memory::{Allowance, Memory};
use sedonaj_model::{Error, Result};

use crate::cache::Cache;
use crate::format::Format;
use crate::{BlockFunction, Loader};

/// What a key stands for.
#[derive(Clone)]
pub(crate) enum Provider {
    Format(Arc<dyn Format>),
    /// With the number of its registration, which cache keys hold.
    Loader(u64, Arc<dyn Loader>),
}

/// A context's formats, loaders, cache and memory pool.
pub struct Reader {
    /// In the order in which they are tried.
    formats: RwLock<Arc<[Arc<dyn Format>]>>,
    providers: RwLock<BTreeMap<String, Provider>>,
    registrations: AtomicU64,
    services: RwLock<Vec<Arc<dyn Any + Send + Sync>>>,
    block_functions: RwLock<BTreeMap<String, Arc<dyn BlockFunction>>>,
    pub(crate) cache: Arc<Cache>,
    memory: Arc<Memory>,
}

impl Reader {
    /// With no format, no loader and no room in the cache.
    pub fn new(memory_limit: Option<usize>) -> Self {
        Self::within(Allowance::new(memory_limit))
    }

    /// The same, under a limit that other readers may share.
    pub fn within(allowance: Arc<Allowance>) -> Self {
        let cache = Arc::<Cache>::default();
        let memory = Memory::new(allowance, Arc::<Cache>::downgrade(&cache));
        let (formats, providers, services, block_functions) = Default::default();
        Self { formats, providers, services, block_functions, registrations: AtomicU64::new(1), cache, memory }
    }

    /// A location is tried with the formats in this order.
    pub fn with_formats(self, formats: Vec<Arc<dyn Format>>) -> Self {
        for format in &formats {
            let keys = format.other_keys().iter().copied().chain([format.key()]);
            self.providers.write().extend(keys.map(|key| (key.to_owned(), Provider::Format(format.clone()))));
        }
        Self { formats: RwLock::new(formats.into()), ..self }
    }

    pub fn memory(&self) -> &Arc<Memory> {
        &self.memory
    }

    pub fn set_cache_capacity(&self, bytes: usize) {
        self.cache.set_capacity(bytes);
    }

    /// Replaces any format or loader of that key, and drops what that one loaded.
    pub fn register(&self, key: &str, loader: Arc<dyn Loader>) {
        let loader = Provider::Loader(self.registrations.fetch_add(1, Relaxed), loader);
        let earlier = match self.providers.write().insert(key.to_owned(), loader) {
            Some(Provider::Loader(registration, _)) => registration,
            Some(Provider::Format(_)) => 0,
            None => return,
        };
        // Computed pixels may have come from it too.
        self.cache.forget(|source| source.registration == earlier || source.computed);
    }

    /// Replaces any of that name.
    pub fn register_block_function(&self, function: Arc<dyn BlockFunction>) {
        self.block_functions.write().insert(function.signature().name.clone(), function);
    }

    pub(crate) fn block_function(&self, name: &str) -> Result<Arc<dyn BlockFunction>> {
        self.block_functions.read().get(name).cloned().ok_or_else(|| {
            Error::query(format!(
                "the raster is computed by the block function '{name}'; register it with registerFunction"
            ))
        })
    }

    /// Those of formats and of loaders, sorted.
    pub fn keys(&self) -> Vec<String> {
        self.providers.read().keys().cloned().collect()
    }

    /// The format of this type, for what it does beside rasters.
    pub fn format<F: Format>(&self) -> Option<Arc<F>> {
        self.formats().iter().find_map(|format| (format.clone() as Arc<dyn Any + Send + Sync>).downcast().ok())
    }

    /// Keeps something that the host does for functions.
    pub fn provide<S: Any + Send + Sync>(&self, service: S) {
        self.services.write().push(Arc::new(service));
    }

    pub fn service<S: Any + Send + Sync>(&self) -> Option<Arc<S>> {
        self.services.read().iter().find_map(|service| service.clone().downcast().ok())
    }

    pub(crate) fn formats(&self) -> Arc<[Arc<dyn Format>]> {
        self.formats.read().clone()
    }

    /// That of a band's format, which is its key or begins with its key and `:`.
    pub(crate) fn provider(&self, format: &str) -> Result<Provider> {
        let providers = self.providers.read();
        let key = format.split_once(':').map_or(format, |(key, _)| key);
        let found = providers.get(format).or_else(|| providers.get(key));
        found.cloned().ok_or_else(|| Error::unknown("raster format", key, providers.keys()))
    }

    /// Lets go of every format, loader, service and block.
    pub fn clear(&self) {
        self.providers.write().clear();
        self.services.write().clear();
        self.block_functions.write().clear();
        *self.formats.write() = Arc::default();
        self.cache.set_capacity(0);
    }
}
