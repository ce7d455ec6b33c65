//! The one pool in which a context counts its memory.
//!
//! Work that knows its needs waits for a [`Reservation`], and [spends](Reservation::spend) it. Whatever it allocates
//! meanwhile as a [`crate::PixelBuffer`] is counted until it is freed, whether it was foreseen or not.

mod allowance;
mod ledger;
mod reservation;

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use crate::{Error, Result};
pub use allowance::{Allowance, Queue};
pub(crate) use ledger::counted;
pub use ledger::{uncounted, uncounted_bytes};
pub use reservation::{Charge, Reservation, inheriting};

/// What cannot wait may pass the limit by a quarter, or by this if that is more.
const LEAST_OVERDRAFT: usize = 32 << 20;

/// Counted memory that gives way to any other use.
pub trait Evictable: Send + Sync {
    fn bytes(&self) -> usize;

    /// Whether there was anything to drop.
    fn evict_one(&self) -> bool;
}

#[derive(Debug)]
pub struct Memory {
    allowance: Arc<Allowance>,
    reserved: AtomicUsize,
    peak: AtomicUsize,
    pub queries: AtomicUsize,
    cache: Weak<dyn Evictable>,
}

impl Memory {
    pub fn new(allowance: Arc<Allowance>, cache: Weak<dyn Evictable>) -> Arc<Self> {
        let (reserved, peak, queries) = Default::default();
        let memory = Arc::new(Self { allowance: allowance.clone(), reserved, peak, queries, cache });
        let mut members = allowance.members.lock();
        members.retain(|member| member.upgrade().is_some());
        members.push(Arc::downgrade(&memory));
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
    fn caches(&self) -> Vec<Arc<dyn Evictable>> {
        self.allowance.members.lock().iter().filter_map(|member| member.upgrade()?.cache.upgrade()).collect()
    }

    /// Whether no task of any query is left.
    pub fn is_idle(&self) -> bool {
        self.queries.load(SeqCst) == 0
    }

    pub fn queue(&self) -> &Queue {
        &self.allowance.queue
    }

    /// Takes `bytes` if they are free or a cache can free them.
    pub fn try_reserve(self: &Arc<Self>, bytes: usize) -> Option<Reservation> {
        while bytes > 0 && !self.allowance.take(bytes) {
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

    /// For a caller that must not wait, since others may be waiting for what it holds. It may pass the limit a little.
    pub fn overdraw(self: &Arc<Self>, bytes: usize, purpose: &str) -> Result<Reservation> {
        let beyond = || {
            let limit = self.limit().filter(|limit| bytes <= *limit)?;
            let most = limit.saturating_add(LEAST_OVERDRAFT.max(limit / 4));
            (self.allowance.reserved.load(SeqCst) <= most - bytes).then(|| self.force_reserve(bytes))
        };
        self.try_reserve(bytes).or_else(beyond).ok_or_else(|| self.exhausted(bytes, purpose))
    }

    /// Notes, as this context's, bytes that the allowance has given.
    fn count(self: &Arc<Self>, bytes: usize) -> Reservation {
        self.peak.fetch_max(self.reserved.fetch_add(bytes, SeqCst) + bytes, SeqCst);
        Reservation::of(self.clone(), bytes)
    }

    fn give_back(&self, bytes: usize) {
        self.reserved.fetch_sub(bytes, SeqCst);
        self.allowance.reserved.fetch_sub(bytes, SeqCst);
        self.queue().wake();
    }

    /// `purpose` completes "n bytes for …".
    pub fn exhausted(&self, bytes: usize, purpose: &str) -> Error {
        let limit = self.limit().unwrap_or(usize::MAX);
        Error::memory(format!(
            "needed {bytes} bytes for {purpose}, but the memory limit is {limit} bytes, with {} in use; raise the \
             memory limit, lower sedona.raster.max_batch_bytes, or cut large rasters with RS_Tile",
            self.allowance.reserved.load(SeqCst)
        ))
    }
}
