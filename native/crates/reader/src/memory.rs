//! A query's way to the memory pool: it waits for memory for as long as waiting can help.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use arrow::array::ArrayRef;
use sedonaj_model::Result;
use sedonaj_model::memory::{Memory, Queue, Reservation, uncounted_bytes};

/// How long to wait while nothing is freed and every query waits. Java may yet close a batch.
pub const PATIENCE: Duration = Duration::from_secs(3);
/// A query that neither waits nor frees anything may be an idle cursor, or in a loader that runs the waiting query.
const MOST_ROUNDS: usize = 40;

/// Half of what `total` leaves beside a heap.
pub fn default_limit(total: usize, heap_bytes: usize) -> usize {
    /// A heap is often allowed all of the machine, or more, and then this fraction of it is taken all the same.
    const LEAST_SHARE: usize = 32;
    (total.saturating_sub(heap_bytes) / 2).max(total / LEAST_SHARE)
}

/// A query in the pool, from its start until its last task has ended.
pub struct Account {
    memory: Arc<Memory>,
    waiters: AtomicUsize,
}

impl Account {
    pub fn open(memory: Arc<Memory>) -> Self {
        memory.queries.fetch_add(1, SeqCst);
        memory.queue().working.fetch_add(1, SeqCst);
        Self { memory, waiters: AtomicUsize::new(0) }
    }

    /// Takes `bytes`, waiting for others to free theirs. `purpose` completes "n bytes for …".
    pub async fn reserve(&self, bytes: usize, purpose: &str) -> Result<Reservation> {
        if let Some(reservation) = self.try_reserve(bytes) {
            return Ok(reservation);
        }
        let (_wait, mut rounds) = (Wait::begin(self), 0);
        while rounds < MOST_ROUNDS && self.limit().is_some_and(|limit| bytes <= limit) {
            let change = self.queue().changed.notified();
            if let Some(reservation) = self.try_reserve(bytes) {
                return Ok(reservation);
            }
            match tokio::time::timeout(PATIENCE, change).await {
                Ok(()) => rounds = 0,
                Err(_) if self.queue().working.load(SeqCst) > 0 => rounds += 1,
                Err(_) => break,
            }
        }
        self.try_reserve(bytes).ok_or_else(|| self.exhausted(bytes, purpose))
    }

    /// The same columns, counted for as long as they live.
    pub async fn count(&self, columns: &[ArrayRef], purpose: &str) -> Result<Vec<ArrayRef>> {
        let room = self.reserve(uncounted_bytes(columns), purpose).await?;
        Ok(columns.iter().map(|column| room.attach_to_array(column)).collect())
    }

    /// While the result lives the query is at work, although others of its tasks may wait.
    pub(crate) fn loading(&self) -> Load<'_> {
        self.queue().working.fetch_add(1, SeqCst);
        Load(self.queue())
    }
}

impl Deref for Account {
    type Target = Arc<Memory>;

    fn deref(&self) -> &Arc<Memory> {
        &self.memory
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.queue().working.fetch_sub(1, SeqCst);
        self.queries.fetch_sub(1, SeqCst);
    }
}

pub(crate) struct Load<'a>(&'a Queue);

impl Drop for Load<'_> {
    /// What was loaded is about to be used and freed, so waiters start their patience anew.
    fn drop(&mut self) {
        self.0.wake();
        self.0.working.fetch_sub(1, SeqCst);
    }
}

struct Wait<'a>(&'a Account);

impl<'a> Wait<'a> {
    fn begin(account: &'a Account) -> Self {
        account.queue().waiters.fetch_add(1, SeqCst);
        account.queue().working.fetch_sub(isize::from(account.waiters.fetch_add(1, SeqCst) == 0), SeqCst);
        Self(account)
    }
}

impl Drop for Wait<'_> {
    fn drop(&mut self) {
        self.0.queue().working.fetch_add(isize::from(self.0.waiters.fetch_sub(1, SeqCst) == 1), SeqCst);
        self.0.queue().waiters.fetch_sub(1, SeqCst);
    }
}
