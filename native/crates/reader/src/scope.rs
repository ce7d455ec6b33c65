//! What formats and loaders get of a query: all but the reader.

mod once;

use std::sync::Arc;

use futures::future::BoxFuture;
use sedonaj_model::Result;
use sedonaj_store::Stores;

use self::once::Once;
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
}

impl Scope {
    pub(crate) fn new(stores: Arc<Stores>, account: Account, budget: usize) -> Self {
        let shared = Shared { stores, account: Arc::new(account), budget, once: Once::default() };
        Self { shared: Arc::new(shared), metrics: Arc::default() }
    }

    /// The same scope, with values of its own in [`Self::once`].
    pub(crate) fn forgetful(&self) -> Self {
        let Shared { stores, account, budget, .. } = &*self.shared;
        let shared =
            Shared { stores: stores.clone(), account: account.clone(), budget: *budget, once: Once::default() };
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
