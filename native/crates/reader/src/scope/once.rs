//! Values that a query works out once, such as a parsed header.

use std::any::{Any, TypeId};
use std::sync::Arc;

use futures::future::BoxFuture;
use lru::LruCache;
use parking_lot::Mutex;
use sedonaj_model::Result;
use tokio::sync::OnceCell;

/// Bounded, so that a query over a million files does not keep a million headers.
const MOST_VALUES: usize = 8192;

type Cell = Arc<dyn Any + Send + Sync>;

pub struct Once(Mutex<LruCache<(TypeId, String), Cell>>);

impl Default for Once {
    fn default() -> Self {
        Self(Mutex::new(LruCache::unbounded()))
    }
}

impl Once {
    /// Drops all values of this type.
    pub fn forget<T: 'static>(&self) {
        let mut cells = self.0.lock();
        let keys: Vec<_> = cells.iter().map(|(key, _)| key).filter(|key| key.0 == TypeId::of::<T>()).cloned().collect();
        keys.iter().for_each(|key| drop(cells.pop(key)));
    }

    pub async fn get<T: Send + Sync + 'static>(&self, key: &str, make: BoxFuture<'_, Result<T>>) -> Result<Arc<T>> {
        let new = || Arc::new(OnceCell::<Result<Arc<T>>>::new()) as Cell;
        let cell = {
            let mut cells = self.0.lock();
            if cells.len() > MOST_VALUES {
                cells.pop_lru();
            }
            cells.get_or_insert((TypeId::of::<T>(), key.to_owned()), new).clone()
        };
        let cell = cell.downcast::<OnceCell<Result<Arc<T>>>>().expect("the key holds the type");
        cell.get_or_init(|| async { make.await.map(Arc::new) }).await.clone()
    }
}
