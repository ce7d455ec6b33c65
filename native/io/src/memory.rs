//! The one pool in which a context counts its memory.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use arrow::buffer::Buffer;
use sedonaj_raster::{Error, Result};
use tokio::sync::Notify;

use crate::cache::Cache;

/// How long a reservation waits while nothing is freed or loaded. Whoever holds the memory is then
/// waiting too, or is a reader in Java that has stopped.
const PATIENCE_ALONE: Duration = Duration::from_secs(3);
const PATIENCE_IN_COMPANY: Duration = Duration::from_secs(30);
/// A loader may be slow, but it may also be waiting for this very query.
const PATIENCE_WITH_LOADS: Duration = Duration::from_secs(120);

#[derive(Debug)]
pub struct Memory {
    limit: Option<usize>,
    reserved: AtomicUsize,
    peak: AtomicUsize,
    releases: AtomicUsize,
    released: Notify,
    cache: Weak<Cache>,
    pub(crate) queries: Arc<()>,
    /// Held by each running call of a loader.
    pub(crate) loads: Arc<()>,
}

impl Memory {
    pub(crate) fn new(limit: Option<usize>, cache: Weak<Cache>) -> Self {
        let (reserved, peak, releases, released, queries, loads) = Default::default();
        Self { limit, reserved, peak, releases, released, cache, queries, loads }
    }

    pub fn limit(&self) -> Option<usize> {
        self.limit
    }

    pub fn reserved(&self) -> usize {
        self.reserved.load(SeqCst)
    }

    pub fn peak(&self) -> usize {
        self.peak.load(SeqCst)
    }

    /// About what is free, or held by the cache alone.
    pub fn available(&self) -> usize {
        let Some(limit) = self.limit else { return usize::MAX };
        let cached = self.cache.upgrade().map_or(0, |cache| cache.bytes());
        limit.saturating_sub(self.reserved().saturating_sub(cached))
    }

    /// Whether no task of any query is left.
    pub fn is_idle(&self) -> bool {
        Arc::strong_count(&self.queries) == 1
    }

    /// Takes `bytes` if they are free or the cache can free them.
    pub fn try_reserve(self: &Arc<Self>, bytes: usize) -> Option<Reservation> {
        let limit = self.limit.unwrap_or(usize::MAX);
        let grown = |reserved: usize| reserved.checked_add(bytes).filter(|&total| total <= limit || bytes == 0);
        loop {
            if let Ok(before) = self.reserved.fetch_update(SeqCst, SeqCst, grown) {
                self.peak.fetch_max(before + bytes, SeqCst);
                return Some(Reservation { memory: self.clone(), bytes });
            }
            if bytes > limit || !self.cache.upgrade()?.evict_one() {
                return None;
            }
        }
    }

    /// Counts memory that is already in use, even past the limit.
    pub fn force_reserve(self: &Arc<Self>, bytes: usize) -> Reservation {
        self.try_reserve(bytes).unwrap_or_else(|| {
            self.peak.fetch_max(self.reserved.fetch_add(bytes, SeqCst) + bytes, SeqCst);
            Reservation { memory: self.clone(), bytes }
        })
    }

    /// Takes `bytes`, waiting for others to free theirs. `purpose` completes "n bytes for …".
    pub async fn reserve(self: &Arc<Self>, bytes: usize, purpose: &str) -> Result<Reservation> {
        let mut stalled = (self.releases.load(SeqCst), Instant::now());
        let mut last_load = stalled.1;
        loop {
            let released = self.released.notified();
            if let Some(reservation) = self.try_reserve(bytes) {
                return Ok(reservation);
            }
            if stalled.0 != self.releases.load(SeqCst) {
                stalled = (self.releases.load(SeqCst), Instant::now());
            }
            if Arc::strong_count(&self.loads) > 1 && stalled.1.elapsed() < PATIENCE_WITH_LOADS {
                last_load = Instant::now();
            }
            let patience = if Arc::strong_count(&self.queries) > 2 { PATIENCE_IN_COMPANY } else { PATIENCE_ALONE };
            if self.limit.is_none_or(|limit| bytes > limit) || stalled.1.max(last_load).elapsed() > patience {
                return Err(self.exhausted(bytes, purpose));
            }
            // Blocks that enter the cache become free to take without any release.
            _ = tokio::time::timeout(Duration::from_millis(50), released).await;
        }
    }

    pub fn exhausted(&self, bytes: usize, purpose: &str) -> Error {
        let limit = self.limit.unwrap_or(usize::MAX);
        Error::memory(format!(
            "needed {bytes} bytes for {purpose}, but the memory limit is {limit} bytes, with {} in use; raise the \
             memory limit, lower sedona.raster.max_batch_bytes, or cut large rasters with RS_Tile",
            self.reserved()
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
            if self.memory.limit.is_some() {
                self.memory.releases.fetch_add(1, SeqCst);
                self.memory.released.notify_waiters();
            }
        }
    }
}
