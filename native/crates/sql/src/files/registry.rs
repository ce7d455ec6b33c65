//! DataFusion's registry of object stores, answered by ours.

use std::sync::Arc;

use datafusion::error::Result;
use datafusion::execution::object_store::ObjectStoreRegistry;
use datafusion::execution::{SessionState, TaskContext};
use object_store::ObjectStore;
use parking_lot::RwLock;
use sedonaj_store::{Staged, Stores};
use url::Url;

use crate::session::query_of;

#[derive(Default)]
pub struct Registry {
    stores: RwLock<Stores>,
    staged: Option<Arc<Staged>>,
}

impl Registry {
    /// From now on tables are reached through these stores, with their settings.
    pub fn follow(&self, stores: Stores) {
        *self.stores.write() = stores;
    }
}

/// A context in which a plan may write files, and those files, for the caller to commit.
pub fn staging(state: &SessionState, staged: Staged) -> (Arc<TaskContext>, Arc<Staged>) {
    let staged = Arc::new(staged);
    let stores = RwLock::new(Stores::clone(query_of(state.config()).stores()));
    let mut runtime = Arc::unwrap_or_clone(state.runtime_env().clone());
    runtime.object_store_registry = Arc::new(Registry { stores, staged: Some(staged.clone()) });
    (Arc::new(TaskContext::from(state).with_runtime(Arc::new(runtime))), staged)
}

impl ObjectStoreRegistry for Registry {
    /// No store may be put in the place of ours, which keep to the allowed locations.
    fn register_store(&self, _: &Url, _: Arc<dyn ObjectStore>) -> Option<Arc<dyn ObjectStore>> {
        None
    }

    fn get_store(&self, url: &Url) -> Result<Arc<dyn ObjectStore>> {
        Ok(self.stores.read().object_store(url, self.staged.clone()))
    }
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Registry")
    }
}
