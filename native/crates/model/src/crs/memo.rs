//! A process-wide table of answers that are slow to get.

use std::hash::Hash;

use foldhash::HashMap;
use parking_lot::RwLock;

/// Far more than the 120 UTM zones of a global archive.
const CAPACITY: usize = 1024;

pub struct Memo<K, V>(RwLock<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    /// `compute` runs outside the lock, so it may use this table too.
    pub fn get(&self, key: &K, compute: impl FnOnce() -> V) -> V {
        if let Some(value) = self.0.read().get(key) {
            return value.clone();
        }
        let value = compute();
        let mut table = self.0.write();
        if table.len() >= CAPACITY {
            table.clear();
        }
        table.entry(key.clone()).or_insert(value).clone()
    }
}
