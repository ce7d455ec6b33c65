//! How many of a query's recipes draw on each plane. Those of a moving window share theirs with their neighbours, and
//! those of anomalies all share the mean.

use itertools::Itertools;
use lru::LruCache;
use parking_lot::Mutex;
use sedonaj_model::{Band, Recipe, Source};

use crate::cache::hash_of;

const MOST_COUNTED: usize = 1 << 16;

/// By hashes, since a wrong count costs only time.
pub(super) struct Users(Mutex<LruCache<u64, usize>>);

impl Default for Users {
    fn default() -> Self {
        Self(Mutex::new(LruCache::unbounded()))
    }
}

fn key(band: &Band) -> Option<u64> {
    Some(match band.source.as_ref()? {
        derived @ Source::Derived(_) => hash_of(&**derived.uri()),
        stored => hash_of((stored.uri(), &band.pinned, &band.axes)),
    })
}

impl Users {
    pub fn count(&self, user: &Recipe) {
        let keys = user.layers.iter().filter_map(|layer| key(&layer.band)).sorted_unstable().dedup();
        let mut counts = self.0.lock();
        for key in keys {
            *counts.get_or_insert_mut(key, || 0) += 1;
            if counts.len() > MOST_COUNTED {
                counts.pop_lru();
            }
        }
    }

    pub fn of_plane(&self, plane: &Band) -> usize {
        key(plane).map_or(0, |key| self.of(key))
    }

    pub fn of_recipe(&self, uri: &str) -> usize {
        self.of(hash_of(uri))
    }

    fn of(&self, key: u64) -> usize {
        self.0.lock().get(&key).copied().unwrap_or(0)
    }
}
