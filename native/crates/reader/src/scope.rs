//! What formats and loaders get of a query: all but the reader.

mod once;

use std::sync::Arc;

use sedonaj_model::Result;
use sedonaj_store::Stores;

use self::once::Once;
use crate::{Memory, Metrics};

/// A cheap handle.
#[derive(Clone)]
pub struct Scope {
    shared: Arc<Shared>,
    metrics: Arc<Metrics>,
}

struct Shared {
    stores: Arc<Stores>,
    memory: Arc<Memory>,
    budget: usize,
    once: Once,
    _running: Arc<()>,
}

impl Scope {
    pub(crate) fn new(stores: Arc<Stores>, memory: Arc<Memory>, budget: usize, metrics: Arc<Metrics>) -> Self {
        let _running = memory.queries.clone();
        Self { shared: Arc::new(Shared { stores, memory, budget, once: Once::default(), _running }), metrics }
    }

    /// The same scope, counting for one operator as well.
    pub(crate) fn for_operator(&self) -> Self {
        Self { shared: self.shared.clone(), metrics: Arc::new(Metrics::within(self.metrics.clone())) }
    }

    pub fn stores(&self) -> &Arc<Stores> {
        &self.shared.stores
    }

    pub fn memory(&self) -> &Arc<Memory> {
        &self.shared.memory
    }

    pub fn metrics(&self) -> &Arc<Metrics> {
        &self.metrics
    }

    pub fn budget(&self) -> usize {
        self.shared.budget
    }

    /// The value of this type for `key`, made by the first caller in this query while others wait.
    /// The least recently used of several thousand values is forgotten.
    pub async fn once<T: Send + Sync + 'static>(
        &self,
        key: &str,
        make: impl Future<Output = Result<T>>,
    ) -> Result<Arc<T>> {
        self.shared.once.get(key, make).await
    }
}
