//! A memory limit, which one context has alone or several share.

use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::Memory;

#[derive(Debug, Default)]
pub struct Allowance {
    pub(super) limit: Option<usize>,
    pub(super) reserved: AtomicUsize,
    pub(super) queue: Queue,
    pub(super) members: Mutex<Vec<Weak<Memory>>>,
}

impl Allowance {
    /// `None` is no limit.
    pub fn new(limit: Option<usize>) -> Arc<Self> {
        Arc::new(Self { limit, ..Self::default() })
    }

    pub(super) fn take(&self, bytes: usize) -> bool {
        let limit = self.limit.unwrap_or(usize::MAX);
        let grown = |reserved: usize| reserved.checked_add(bytes).filter(|&total| total <= limit);
        self.reserved.fetch_update(SeqCst, SeqCst, grown).is_ok()
    }
}

/// Where the queries under one limit wait.
#[derive(Debug, Default)]
pub struct Queue {
    /// The queries that do not wait, and the running calls of loaders.
    pub working: AtomicIsize,
    pub waiters: AtomicUsize,
    pub changed: Notify,
}

impl Queue {
    /// Has the waiters try again, since memory was given back, or has entered a cache from which they can take it.
    pub fn wake(&self) {
        // Notifying takes a lock.
        if self.waiters.load(SeqCst) > 0 {
            self.changed.notify_waiters();
        }
    }
}
