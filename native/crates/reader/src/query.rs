//! One execution's view of the reader.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use sedonaj_model::Result;
use sedonaj_store::Stores;

use crate::cache::Retention;
use crate::once::Once;
use crate::reader::Sources;
use crate::{Memory, Metrics, Reader};

/// A cheap handle. All reading goes through it: see `read`, `load` and `scan`.
#[derive(Clone)]
pub struct Query {
    pub shared: Arc<Shared>,
    metrics: Arc<Metrics>,
    /// Of the blocks that a read uses only in part.
    pub retention: Retention,
    /// How many computed sources lie between this read and the query.
    pub depth: usize,
}

pub struct Shared {
    pub id: u64,
    pub reader: Arc<Reader>,
    pub sources: Sources,
    stores: Arc<Stores>,
    budget: usize,
    once: Once,
    _running: Arc<()>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.reader.cache.forget_query(self.id);
    }
}

impl Query {
    /// `budget` is the most bytes of pixels to load for one batch; 0 is no bound.
    pub fn new(reader: Arc<Reader>, stores: Arc<Stores>, budget: usize) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let budget = if budget == 0 { usize::MAX } else { budget };
        let (sources, once, metrics) = Default::default();
        let (id, _running) = (NEXT_ID.fetch_add(1, Relaxed), reader.memory().queries.clone());
        let shared = Shared { id, reader, sources, stores, budget, once, _running };
        Self { shared: Arc::new(shared), metrics, retention: Retention::Keep, depth: 0 }
    }

    /// The same query, counting for one operator as well.
    pub fn for_operator(&self) -> Self {
        Self { metrics: Arc::new(Metrics::within(self.metrics.clone())), ..self.clone() }
    }

    /// The same query, for a caller that passes over a large raster once: what it reads does not
    /// push other blocks out of the cache.
    pub fn streaming(&self) -> Self {
        Self { retention: Retention::Passing, ..self.clone() }
    }

    pub fn reader(&self) -> &Reader {
        &self.shared.reader
    }

    pub fn stores(&self) -> &Arc<Stores> {
        &self.shared.stores
    }

    pub fn memory(&self) -> &Arc<Memory> {
        self.shared.reader.memory()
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

impl std::fmt::Debug for Query {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Query({})", self.shared.id)
    }
}
