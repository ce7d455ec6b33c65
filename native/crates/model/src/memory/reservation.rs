//! Bytes of the pool, and the allocations that draw on them.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use super::Memory;
use crate::Result;

tokio::task_local! {
    /// What the running work spends.
    static ROOM: Option<Arc<Reservation>>;
}

/// Bytes of the pool, given back on drop.
#[derive(Debug)]
pub struct Reservation {
    memory: Arc<Memory>,
    bytes: AtomicUsize,
}

impl Reservation {
    pub(super) fn of(memory: Arc<Memory>, bytes: usize) -> Self {
        Self { memory, bytes: bytes.into() }
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(SeqCst)
    }

    fn take(&self, bytes: usize) -> usize {
        let taken = self.bytes.fetch_update(SeqCst, SeqCst, |held| (held > 0).then(|| held.saturating_sub(bytes)));
        taken.map_or(0, |held| held.min(bytes))
    }

    /// Moves up to `bytes` into a reservation of their own.
    pub fn split(&self, bytes: usize) -> Self {
        Self::of(self.memory.clone(), self.take(bytes))
    }

    /// The same for memory that is already in use. What is lacking comes from the reservation that is being spent, and
    /// then from the pool, even past the limit.
    pub(super) fn force_split(&self, bytes: usize) -> Self {
        let part = self.split(bytes);
        if part.bytes() < bytes {
            room().inspect(|room| part.merge(room.split(bytes - part.bytes())));
            part.merge(self.memory.force_reserve(bytes - part.bytes()));
        }
        part
    }

    pub fn merge(&self, mut other: Self) {
        self.bytes.fetch_add(std::mem::take(other.bytes.get_mut()), SeqCst);
    }

    /// Runs `work`, whose every [`Charge`] draws on these bytes, and then on the pool. What it leaves stays here.
    pub async fn spend<T>(&self, work: impl Future<Output = T>) -> T {
        let room = Arc::new(self.split(usize::MAX));
        let result = ROOM.scope(Some(room.clone()), work).await;
        self.merge(room.split(usize::MAX));
        result
    }

    /// The same for work that does not wait.
    pub fn spend_now<T>(self, work: impl FnOnce() -> T) -> T {
        ROOM.sync_scope(Some(Arc::new(self)), work)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if *self.bytes.get_mut() > 0 {
            self.memory.give_back(*self.bytes.get_mut());
        }
    }
}

fn room() -> Option<Arc<Reservation>> {
    ROOM.try_get().ok().flatten()
}

/// `work` for another task, where it spends what the caller does.
pub fn inheriting<T>(work: impl Future<Output = T>) -> impl Future<Output = T> {
    ROOM.scope(room(), work)
}

/// The count of one allocation.
#[derive(Debug)]
pub struct Charge {
    held: Reservation,
    /// Gets back what it gave, so that scratch buffers do not use up the room that results will need.
    room: Weak<Reservation>,
    drawn: usize,
}

impl Charge {
    /// `None` where no reservation is being spent, which is outside queries. It never waits.
    pub fn new(bytes: usize, purpose: &str) -> Result<Option<Self>> {
        let Some(room) = room() else { return Ok(None) };
        let held = room.split(bytes);
        let charge = Self { drawn: held.bytes(), held, room: Arc::downgrade(&room) };
        if charge.drawn < bytes {
            charge.held.merge(room.memory.overdraw(bytes - charge.drawn, purpose)?);
        }
        Ok(Some(charge))
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        if let Some(room) = self.room.upgrade() {
            room.bytes.fetch_add(self.held.take(self.drawn), SeqCst);
        }
    }
}
