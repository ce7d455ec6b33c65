//! Decoded blocks, bounded in bytes, each loaded by one caller at a time; and the headers of open files.

mod identity;

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use lru::LruCache;
use parking_lot::Mutex;
use sedonaj_model::memory::Evictable;
use sedonaj_model::{Block, Region};
use tokio::sync::watch;

pub use self::identity::{Identity, Name, hash_of};

/// Enough for a few rows of blocks of a wide raster, which is what a warp comes back to.
const USUAL_PASSING_BYTES: usize = 96 << 20;
/// Headers take an eighth of the capacity, up to this.
const MOST_HEADER_BYTES: usize = 32 << 20;
const MOST_REMEMBERED: usize = 1 << 16;
/// What an entry costs beside its pixels, so that tiny blocks are bounded too.
const ENTRY_BYTES: usize = 512;

/// How likely a block is to be wanted again. Keeping what is not costs fresh pages, which about
/// doubles the time of a scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Retention {
    /// Kept only if it has been loaded before.
    Once,
    /// Wanted again by several other recipes: passing, and kept if that was not long enough.
    Shared,
    /// Wanted again soon, by the neighbouring windows of the same pass.
    Passing,
    Keep,
    /// Kept however much the query has read, since it will pass over the block once more.
    Again,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Key {
    pub source: Arc<Identity>,
    pub region: Region,
}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.source.hash, &self.region).hash(state);
    }
}

pub enum Lookup {
    Hit(Block),
    /// Gives the block, or closes if its loader fails or is cancelled.
    Pending(watch::Receiver<Option<Block>>),
    Missing(Claim),
}

/// The duty to load a block. Dropping it passes the duty on to whoever waits.
pub struct Claim {
    cache: Arc<Cache>,
    key: Key,
}

struct Shelf<K, V> {
    /// Each with its cost.
    entries: LruCache<K, (V, usize)>,
    bytes: usize,
}

impl<K: Hash + Eq, V> Default for Shelf<K, V> {
    fn default() -> Self {
        Self { entries: LruCache::unbounded(), bytes: 0 }
    }
}

impl<K: Hash + Eq, V> Shelf<K, V> {
    fn put(&mut self, key: K, value: V, cost: usize) {
        self.bytes += cost;
        self.bytes -= self.entries.put(key, (value, cost)).map_or(0, |(_, cost)| cost);
    }

    /// Whether there was anything to drop.
    fn evict(&mut self) -> bool {
        self.entries.pop_lru().map(|(_, (_, cost))| self.bytes -= cost).is_some()
    }
}

impl Shelf<Key, Block> {
    fn forget(&mut self, unwanted: impl Fn(&Identity) -> bool) {
        let keys: Vec<_> =
            self.entries.iter().map(|(key, _)| key).filter(|key| unwanted(&key.source)).cloned().collect();
        self.bytes -= keys.iter().filter_map(|key| self.entries.pop(key)).map(|(_, cost)| cost).sum::<usize>();
    }
}

#[derive(Default)]
struct State {
    capacity: usize,
    kept: Shelf<Key, Block>,
    passing: Shelf<Key, Block>,
    /// The most that one read has passed over since a query last ended.
    widest_read: usize,
    headers: Shelf<String, Arc<dyn Any + Send + Sync>>,
    /// Hashes of the blocks that were loaded and not kept.
    seen: HashSet<u64>,
    /// The queries that have put blocks without a version.
    owners: HashSet<u64>,
    flights: HashMap<Key, Option<watch::Sender<Option<Block>>>>,
}

impl State {
    fn get(&mut self, key: &Key) -> Option<Block> {
        self.kept.entries.get(key).or_else(|| self.passing.entries.get(key)).map(|(block, _)| block.clone())
    }

    fn admit(&mut self, key: Key, block: Block, retention: Retention) {
        let cost = block.data.len() + ENTRY_BYTES;
        if cost > self.capacity {
            return;
        }
        if self.seen.len() >= MOST_REMEMBERED {
            self.seen.clear();
        }
        self.owners.extend(key.source.query);
        match retention {
            Retention::Once if self.seen.insert(hash_of(&key)) => {}
            // No later query can use it, and some steps pass over their input exactly twice.
            Retention::Once
                if key.source.computed && key.source.query.is_some() && self.seen.insert(!hash_of(&key)) => {}
            Retention::Shared if self.seen.insert(hash_of(&key)) && cost <= USUAL_PASSING_BYTES => {
                self.passing.put(key, block, cost)
            }
            Retention::Passing if cost <= USUAL_PASSING_BYTES => self.passing.put(key, block, cost),
            _ => self.kept.put(key, block, cost),
        }
        self.trim();
    }

    fn trim(&mut self) {
        while self.passing.bytes > USUAL_PASSING_BYTES.max(self.widest_read.saturating_mul(2)) {
            self.passing.evict();
        }
        while self.headers.bytes > self.most_header_bytes() {
            self.headers.evict();
        }
        while self.bytes() > self.capacity {
            self.evict();
        }
    }

    fn most_header_bytes(&self) -> usize {
        (self.capacity / 8).min(MOST_HEADER_BYTES)
    }

    fn bytes(&self) -> usize {
        self.kept.bytes + self.passing.bytes + self.headers.bytes
    }

    fn evict(&mut self) -> bool {
        self.kept.evict() || self.passing.evict() || self.headers.evict()
    }
}

#[derive(Default)]
pub struct Cache(Mutex<State>);

impl Cache {
    pub fn set_capacity(&self, bytes: usize) {
        let mut state = self.0.lock();
        state.capacity = bytes;
        state.trim();
    }

    /// Makes room for the blocks of one read, which the next may want again: a square of long strips takes them all.
    pub fn expect_passing(&self, bytes: usize) {
        if bytes > USUAL_PASSING_BYTES / 2 {
            let mut state = self.0.lock();
            state.widest_read = state.widest_read.max(bytes);
        }
    }

    pub fn capacity(&self) -> usize {
        self.0.lock().capacity
    }

    /// What one read may load ahead, beside a few others.
    pub fn passing_room(&self) -> usize {
        self.0.lock().capacity.min(USUAL_PASSING_BYTES) / 3
    }

    /// `wider` is a region that may be cached or on its way, and holds the key's.
    pub fn look_up(self: &Arc<Self>, key: Key, wider: Option<Region>) -> Lookup {
        let mut state = self.0.lock();
        let wider = wider.map(|region| Key { source: key.source.clone(), region });
        for key in std::iter::once(&key).chain(&wider) {
            if let Some(block) = state.get(key) {
                return Lookup::Hit(block);
            }
            if let Some(flight) = state.flights.get_mut(key) {
                return Lookup::Pending(flight.get_or_insert_default().subscribe());
            }
        }
        state.flights.insert(key.clone(), None);
        Lookup::Missing(Claim { cache: self.clone(), key })
    }

    /// What an earlier query kept under this name, which may be out of date.
    pub fn header<T: Send + Sync + 'static>(&self, name: &str) -> Option<Arc<T>> {
        self.0.lock().headers.entries.get(name)?.0.clone().downcast().ok()
    }

    /// `make` is called only if a header of this size has room, and may itself evict.
    pub fn keep_header<T: Send + Sync + 'static>(&self, name: &str, bytes: usize, make: impl FnOnce() -> Option<T>) {
        let fits = bytes <= self.0.lock().most_header_bytes();
        if let Some(header) = fits.then(make).flatten() {
            let mut state = self.0.lock();
            state.headers.put(name.to_owned(), Arc::new(header), bytes);
            state.trim();
        }
    }

    pub fn forget(&self, unwanted: impl Fn(&Identity) -> bool) {
        let mut state = self.0.lock();
        state.kept.forget(&unwanted);
        state.passing.forget(&unwanted);
    }

    /// Drops the blocks that only this query could trust.
    pub fn forget_query(&self, id: u64) {
        let mut state = self.0.lock();
        state.widest_read = 0;
        if state.owners.remove(&id) {
            drop(state);
            self.forget(|source| source.query == Some(id));
        }
    }
}

impl Evictable for Cache {
    fn bytes(&self) -> usize {
        self.0.lock().bytes()
    }

    fn evict_one(&self) -> bool {
        self.0.lock().evict()
    }
}

impl Claim {
    pub fn fulfil(self, block: &Block, retention: Retention) {
        let mut state = self.cache.0.lock();
        if let Some(Some(waiters)) = state.flights.get(&self.key) {
            waiters.send_replace(Some(block.clone()));
        }
        state.admit(Key { source: self.key.source.clone(), region: block.region.clone() }, block.clone(), retention);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.cache.0.lock().flights.remove(&self.key);
    }
}
