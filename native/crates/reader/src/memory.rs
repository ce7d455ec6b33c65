//! The one pool in which a context counts its memory.

mod allowance;

use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use arrow::buffer::Buffer;
use sedonaj_model::{Error, Result};

use crate::cache::Cache;
pub use allowance::{Allowance, default_limit};

/// How long a reservation waits while nothing is freed or loaded. Whoever holds the memory is then
/// waiting too, or is a reader in Java that has stopped.
const PATIENCE_ALONE: Duration = Duration::from_secs(3);
const PATIENCE_IN_COMPANY: Duration = Duration::from_secs(30);
/// A loader may be slow, but it may also be waiting for this very query.
const PATIENCE_WITH_LOADS: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub struct Memory {
    allowance: Arc<Allowance>,
    reserved: AtomicUsize,
    peak: AtomicUsize,
    cache: Weak<Cache>,
    pub queries: Arc<()>,
    /// Held by each running call of a loader.
    pub loads: Arc<()>,
}

impl Memory {
    pub fn new(allowance: Arc<Allowance>, cache: Weak<Cache>) -> Arc<Self> {
        let (reserved, peak, queries, loads) = Default::default();
        let memory = Arc::new(Self { allowance, reserved, peak, cache, queries, loads });
        memory.allowance.join(&memory);
        memory
    }

    pub fn limit(&self) -> Option<usize> {
        self.allowance.limit
    }

    pub fn reserved(&self) -> usize {
        self.reserved.load(SeqCst)
    }

    pub fn peak(&self) -> usize {
        self.peak.load(SeqCst)
    }

    /// About what is free, or held by caches alone.
    pub fn available(&self) -> usize {
        let Some(limit) = self.limit() else { return usize::MAX };
        let cached: usize = self.caches().iter().map(|cache| cache.bytes()).sum();
        limit.saturating_sub(self.allowance.reserved.load(SeqCst).saturating_sub(cached))
    }

    /// Those of all contexts that share the limit.
    fn caches(&self) -> Vec<Arc<Cache>> {
        self.allowance.members().iter().filter_map(|member| member.cache.upgrade()).collect()
    }

    /// How many queries, or loads, run in all contexts that share the limit.
    fn running(&self, kind: fn(&Self) -> &Arc<()>) -> usize {
        self.allowance.members().iter().map(|member| Arc::strong_count(kind(member)) - 1).sum()
    }

    /// Whether no task of any query is left.
    pub fn is_idle(&self) -> bool {
        Arc::strong_count(&self.queries) == 1
    }

    /// Takes `bytes` if they are free or a cache can free them.
    pub fn try_reserve(self: &Arc<Self>, bytes: usize) -> Option<Reservation> {
        while !self.allowance.take(bytes) {
            let fullest = self.caches().into_iter().max_by_key(|cache| cache.bytes());
            if bytes > self.limit()? || !fullest?.evict_one() {
                return None;
            }
        }
        Some(self.count(bytes))
    }

    /// Counts memory that is already in use, even past the limit.
    pub fn force_reserve(self: &Arc<Self>, bytes: usize) -> Reservation {
        self.try_reserve(bytes).unwrap_or_else(|| {
            self.allowance.reserved.fetch_add(bytes, SeqCst);
            self.count(bytes)
        })
    }

    /// Notes, as this context's, bytes that the allowance has given.
    fn count(self: &Arc<Self>, bytes: usize) -> Reservation {
        self.peak.fetch_max(self.reserved.fetch_add(bytes, SeqCst) + bytes, SeqCst);
        Reservation { memory: self.clone(), bytes }
    }

    /// Takes `bytes`, waiting for others to free theirs. `purpose` completes "n bytes for …".
    pub async fn reserve(self: &Arc<Self>, bytes: usize, purpose: &str) -> Result<Reservation> {
        let Allowance { releases, released, .. } = &*self.allowance;
        let mut stalled = (releases.load(SeqCst), Instant::now());
        let mut last_load = stalled.1;
        loop {
            let released = released.notified();
            if let Some(reservation) = self.try_reserve(bytes) {
                return Ok(reservation);
            }
            if stalled.0 != releases.load(SeqCst) {
                stalled = (releases.load(SeqCst), Instant::now());
            }
            if self.running(|memory| &memory.loads) > 0 && stalled.1.elapsed() < PATIENCE_WITH_LOADS {
                last_load = Instant::now();
            }
            let patience =
                if self.running(|memory| &memory.queries) > 1 { PATIENCE_IN_COMPANY } else { PATIENCE_ALONE };
            if self.limit().is_none_or(|limit| bytes > limit) || stalled.1.max(last_load).elapsed() > patience {
                return Err(self.exhausted(bytes, purpose));
            }
            // Blocks that enter the cache become free to take without any release.
            _ = tokio::time::timeout(Duration::from_millis(50), released).await;
        }
    }

    pub fn exhausted(&self, bytes: usize, purpose: &str) -> Error {
        let limit = self.limit().unwrap_or(usize::MAX);
        Error::memory(format!(
            "needed {bytes} bytes for {purpose}, but the memory limit is {limit} bytes, with {} in use; raise the \
             memory limit, lower sedona.raster.max_batch_bytes, or cut large rasters with RS_Tile",
            self.allowance.reserved.load(SeqCst)
        ))
    }
}

/// Bytes of the pool, given back on drop.
#[derive(Debug)]
pub struct Reservation {
    memory: Arc<Memory>,
    bytes: usize,
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Moves up to `bytes` into a reservation of their own.
    pub fn split(&mut self, bytes: usize) -> Self {
        let bytes = bytes.min(self.bytes);
        self.bytes -= bytes;
        Self { memory: self.memory.clone(), bytes }
    }

    pub fn merge(&mut self, mut other: Self) {
        self.bytes += std::mem::take(&mut other.bytes);
    }

    /// The same bytes, counted for as long as any slice of them lives.
    pub fn attach(self, buffer: Buffer) -> Buffer {
        let (start, length) = (NonNull::from(buffer.as_slice()).cast(), buffer.len());
        let owner = std::panic::AssertUnwindSafe((buffer, self));
        // SAFETY: the owner holds the buffer, which keeps these bytes alive and unchanged.
        unsafe { Buffer::from_custom_allocation(start, length, Arc::new(owner)) }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.memory.reserved.fetch_sub(self.bytes, SeqCst);
            self.memory.allowance.give_back(self.bytes);
        }
    }
}
