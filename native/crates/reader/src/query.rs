//! One execution's view of the reader: every pixel that is not loaded yet passes through here.

mod calls;
mod detect;
mod fetch;
mod load;
mod open;
mod read;
mod recipes;
mod resolved;
mod scan;
mod siblings;
mod sources;
mod stacks;
mod unpack;
mod users;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use sedonaj_store::Stores;

pub(crate) use self::recipes::CELL;
use self::sources::Sources;
use crate::cache::{Cache, Retention};
use crate::{Account, Reader, Scope};

/// A cheap handle. All reading goes through it: see `open`, `read`, `load` and `scan`.
#[derive(Clone)]
pub struct Query {
    scope: Scope,
    shared: Arc<Shared>,
    /// Of the blocks that a read uses only in part.
    retention: Retention,
    /// How many computed sources lie between this read and the query.
    depth: usize,
}

struct Shared {
    id: u64,
    reader: Arc<Reader>,
    cache: Arc<Cache>,
    sources: Sources,
    /// The file that [`Query::decode`] reads.
    given: Option<Bytes>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.cache.forget_query(self.id);
    }
}

impl Query {
    /// `budget` is the most bytes of pixels to load for one batch; 0 is no bound.
    pub fn new(reader: Arc<Reader>, stores: Arc<Stores>, budget: usize) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let budget = if budget == 0 { usize::MAX } else { budget };
        let scope = Scope::new(stores, Account::open(reader.memory().clone()), budget, reader.cache.clone());
        let (id, cache) = (NEXT_ID.fetch_add(1, Relaxed), reader.cache.clone());
        let shared = Arc::new(Shared { id, reader, cache, sources: Sources::default(), given: None });
        Self { scope, shared, retention: Retention::Keep, depth: 0 }
    }

    /// A part of this query that reads a file in memory, and leaves nothing of it behind.
    fn given(&self, file: Bytes) -> Self {
        let scope = self.scope.forgetful();
        let (id, reader, cache) = (self.shared.id, self.shared.reader.clone(), Arc::<Cache>::default());
        let shared = Arc::new(Shared { id, reader, cache, sources: Sources::default(), given: Some(file) });
        Self { scope, shared, ..*self }
    }

    /// The same query, counting for one operator as well.
    pub fn for_operator(&self) -> Self {
        Self { scope: self.scope.for_operator(), shared: self.shared.clone(), ..*self }
    }

    /// The same query, for a caller that passes over a large raster once: what it reads does not
    /// push other blocks out of the cache.
    pub fn streaming(&self) -> Self {
        Self { retention: Retention::Passing, ..self.clone() }
    }

    pub fn reader(&self) -> &Reader {
        &self.shared.reader
    }
}

impl std::ops::Deref for Query {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        &self.scope
    }
}

impl std::fmt::Debug for Query {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Query({})", self.shared.id)
    }
}
