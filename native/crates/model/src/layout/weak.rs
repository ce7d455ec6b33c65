//! A process-wide table that finds a large value for as long as anything holds it.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

type Entries<T> = BTreeMap<Box<str>, Weak<T>>;

/// The number is how many entries survived the last sweep.
pub struct WeakTable<T>(Mutex<(Entries<T>, usize)>);

impl<T> WeakTable<T> {
    pub const fn new() -> Self {
        Self(Mutex::new((BTreeMap::new(), 0)))
    }

    pub fn get(&self, key: &str) -> Option<Arc<T>> {
        self.0.lock().0.get(key)?.upgrade()
    }

    pub fn insert(&self, key: &str, value: &Arc<T>) {
        let (entries, living) = &mut *self.0.lock();
        // Sweeping at each doubling costs an insertion no more than a constant.
        if entries.len() > 2 * *living {
            entries.retain(|_, value| value.strong_count() > 0);
            *living = entries.len();
        }
        entries.insert(key.into(), Arc::downgrade(value));
    }
}
