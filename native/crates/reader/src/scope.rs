//! What formats and loaders get of a query: all but the reader.

mod once;

use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;
use sedonaj_model::Result;
use sedonaj_model::memory::Reservation;
use sedonaj_store::Stores;

use self::once::Once;
use crate::cache::Cache;
use crate::{Account, Metrics};

/// A cheap handle.
#[derive(Clone)]
pub struct Scope {
    shared: Arc<Shared>,
    metrics: Arc<Metrics>,
}

struct Shared {
    stores: Arc<Stores>,
    account: Arc<Account>,
    budget: usize,
    once: Once,
    cache: Arc<Cache>,
    disabled: OnceLock<&'static str>,
}

impl Scope {
    pub(crate) fn new(stores: Arc<Stores>, account: Account, budget: usize, cache: Arc<Cache>) -> Self {
        let (account, (once, disabled)) = (Arc::new(account), Default::default());
        let shared = Shared { stores, account, budget, once, cache, disabled };
        Self { shared: Arc::new(shared), metrics: Arc::default() }
    }

    /// The same scope, with values of its own in [`Self::once`] and [`Self::remembered`].
    pub(crate) fn forgetful(&self) -> Self {
        let Shared { stores, account, budget, disabled, .. } = &*self.shared;
        let (stores, account, (once, cache)) = (stores.clone(), account.clone(), Default::default());
        let shared = Shared { stores, account, budget: *budget, once, cache, disabled: disabled.clone() };
        Self { shared: Arc::new(shared), metrics: self.metrics.clone() }
    }

    /// The same scope, counting for one operator as well.
    pub(crate) fn for_operator(&self) -> Self {
        Self { shared: self.shared.clone(), metrics: Arc::new(Metrics::within(self.metrics.clone())) }
    }

    pub fn stores(&self) -> &Arc<Stores> {
        &self.shared.stores
    }

    pub fn memory(&self) -> &Account {
        &self.shared.account
    }

    pub fn metrics(&self) -> &Arc<Metrics> {
        &self.metrics
    }

    pub fn budget(&self) -> usize {
        self.shared.budget
    }

    /// Keeps this query from the format with this key.
    pub fn disable(&self, key: &'static str) {
        self.shared.disabled.get_or_init(|| key);
    }

    pub fn is_disabled(&self, key: &str) -> bool {
        self.shared.disabled.get().is_some_and(|disabled| *disabled == key)
    }

    /// As [`Self::once`], for what follows from one version of a file. The context keeps it for later queries, if
    /// there is a version. `make` also gives about the bytes that the value takes.
    pub async fn remembered<T: Send + Sync + 'static>(
        &self,
        key: &str,
        version: Option<&str>,
        make: impl Future<Output = Result<(T, usize)>> + Send,
    ) -> Result<Arc<T>> {
        let name = format!("{}\0{key}\0{}", std::any::type_name::<T>(), version.unwrap_or_default());
        let recall_or_make = async {
            if let Some(kept) = self.shared.cache.header::<(Arc<T>, Reservation)>(&name) {
                return Ok(kept.0.clone());
            }
            let (value, bytes) = Box::pin(make).await.map(|(value, bytes)| (Arc::new(value), bytes + name.len()))?;
            if version.is_some() {
                self.shared
                    .cache
                    .keep_header(&name, bytes, || Some((value.clone(), self.memory().try_reserve(bytes)?)));
            }
            Ok(value)
        };
        Ok(Arc::clone(&*self.once(&name, recall_or_make).await?))
    }

    pub(crate) fn forget<T: 'static>(&self) {
        self.shared.once.forget::<T>();
    }

    /// The value of this type for `key`, made by the first caller in this query while others wait.
    /// The least recently used of several thousand values is forgotten.
    pub fn once<'a, T: Send + Sync + 'static>(
        &'a self,
        key: &'a str,
        make: impl Future<Output = Result<T>> + Send + 'a,
    ) -> BoxFuture<'a, Result<Arc<T>>> {
        // Unboxed, each level holds several copies of `make`, and a few nested calls take megabytes of stack.
        Box::pin(self.shared.once.get(key, Box::pin(make)))
    }
}
