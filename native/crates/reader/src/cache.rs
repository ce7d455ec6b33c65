//! Decoded blocks, bounded in bytes, each loaded by one caller at a time.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use lru::LruCache;
use parking_lot::Mutex;
use sedonaj_model::{Block, Region};
use tokio::sync::watch;

use crate::reader::Identity;

/// Enough for a few rows of blocks of a wide raster, which is what a warp comes back to.
const MOST_PASSING_BYTES: usize = 96 << 20;
const MOST_REMEMBERED: usize = 1 << 16;
/// What an entry costs beside its pixels, so that tiny blocks are bounded too.
const ENTRY_BYTES: usize = 512;

/// How likely a block is to be wanted again. Keeping what is not costs fresh pages, which about
/// doubles the time of a scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Retention {
    /// Kept only if it has been loaded before.
    Once,
    /// Wanted again soon, by the neighbouring windows of the same pass.
    Passing,
    Keep,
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

struct Shelf {
    blocks: LruCache<Key, Block>,
    bytes: usize,
}

impl Shelf {
    fn put(&mut self, key: Key, block: Block) {
        self.bytes += cost(&block);
        self.bytes -= self.blocks.put(key, block).as_ref().map_or(0, cost);
    }

    fn evict(&mut self) -> Option<Block> {
        let (_, block) = self.blocks.pop_lru()?;
        self.bytes -= cost(&block);
        Some(block)
    }

    fn forget(&mut self, unwanted: impl Fn(&Identity) -> bool) {
        let keys: Vec<_> =
            self.blocks.iter().map(|(key, _)| key).filter(|key| unwanted(&key.source)).cloned().collect();
        self.bytes -= keys.iter().filter_map(|key| self.blocks.pop(key)).map(|block| cost(&block)).sum::<usize>();
    }
}

fn cost(block: &Block) -> usize {
    block.data.len() + ENTRY_BYTES
}

struct State {
    capacity: usize,
    kept: Shelf,
    passing: Shelf,
    /// Hashes of the blocks that were loaded and not kept.
    seen: HashSet<u64>,
    /// The queries that have put blocks without a version.
    owners: HashSet<u64>,
    flights: HashMap<Key, Option<watch::Sender<Option<Block>>>>,
}

impl State {
    fn get(&mut self, key: &Key) -> Option<Block> {
        self.kept.blocks.get(key).or_else(|| self.passing.blocks.get(key)).cloned()
    }

    fn admit(&mut self, key: Key, block: Block, retention: Retention) {
        if cost(&block) > self.capacity {
            return;
        }
        if self.seen.len() >= MOST_REMEMBERED {
            self.seen.clear();
        }
        self.owners.extend(key.source.query);
        match retention {
            Retention::Once if self.seen.insert(crate::reader::hash_of(&key)) => {}
            Retention::Passing if cost(&block) <= MOST_PASSING_BYTES => self.passing.put(key, block),
            _ => self.kept.put(key, block),
        }
        self.trim();
    }

    fn trim(&mut self) {
        while self.passing.bytes > MOST_PASSING_BYTES {
            self.passing.evict();
        }
        while self.kept.bytes + self.passing.bytes > self.capacity {
            self.kept.evict().or_else(|| self.passing.evict());
        }
    }
}

pub struct Cache(Mutex<State>);

impl Cache {
    pub fn new() -> Self {
        let shelf = || Shelf { blocks: LruCache::unbounded(), bytes: 0 };
        let (seen, owners, flights) = Default::default();
        Self(Mutex::new(State { capacity: 0, kept: shelf(), passing: shelf(), seen, owners, flights }))
    }

    pub fn set_capacity(&self, bytes: usize) {
        let mut state = self.0.lock();
        state.capacity = bytes;
        state.trim();
    }

    /// `wider` is a region that may be cached and holds the key's.
    pub fn look_up(self: &Arc<Self>, key: Key, wider: Option<Region>) -> Lookup {
        let mut state = self.0.lock();
        let hit = state.get(&key).or_else(|| state.get(&Key { source: key.source.clone(), region: wider? }));
        if let Some(block) = hit {
            return Lookup::Hit(block);
        }
        if let Some(flight) = state.flights.get_mut(&key) {
            return Lookup::Pending(flight.get_or_insert_default().subscribe());
        }
        state.flights.insert(key.clone(), None);
        Lookup::Missing(Claim { cache: self.clone(), key })
    }

    pub fn bytes(&self) -> usize {
        let state = self.0.lock();
        state.kept.bytes + state.passing.bytes
    }

    /// Whether there was anything to drop.
    pub fn evict_one(&self) -> bool {
        let mut state = self.0.lock();
        state.kept.evict().or_else(|| state.passing.evict()).is_some()
    }

    pub fn forget(&self, unwanted: impl Fn(&Identity) -> bool) {
        let mut state = self.0.lock();
        state.kept.forget(&unwanted);
        state.passing.forget(&unwanted);
    }

    /// Drops the blocks that only this query could trust.
    pub fn forget_query(&self, id: u64) {
        if self.0.lock().owners.remove(&id) {
            self.forget(|source| source.query == Some(id));
        }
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
