//! DataFusion's operators as users of the context's one memory pool.

use std::sync::Arc;
use std::time::{Duration, Instant};

use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::{MemoryLimit, MemoryPool, MemoryReservation};
use parking_lot::Mutex;
use sedonaj_model::memory::{Memory, Reservation};
use sedonaj_reader::PATIENCE;

#[derive(Debug)]
pub struct OperatorPool {
    memory: Arc<Memory>,
    held: Mutex<Reservation>,
}

impl OperatorPool {
    pub fn new(memory: Arc<Memory>) -> Self {
        Self { held: Mutex::new(memory.force_reserve(0)), memory }
    }

    /// A sort takes all that it may before it spills, so some is kept back for the loads that feed it.
    fn share(&self) -> Option<usize> {
        self.memory.limit().map(|limit| limit / 4 * 3)
    }

    fn fits_share(&self, held: &Reservation, additional: usize) -> bool {
        self.share().is_none_or(|share| held.bytes().saturating_add(additional) <= share)
    }

    fn take(&self, additional: usize) -> bool {
        let held = self.held.lock();
        let granted = self.fits_share(&held, additional).then(|| self.memory.try_reserve(additional)).flatten();
        granted.map(|granted| held.merge(granted)).is_some()
    }

    /// It sleeps without the runtime's timers, because the caller may hold a lock on which every worker waits.
    fn take_later(&self, additional: usize) -> bool {
        let start = Instant::now();
        while !self.memory.is_idle() && self.fits_share(&self.held.lock(), additional) && start.elapsed() < PATIENCE {
            if self.take(additional) {
                return true;
            }
            tokio::task::block_in_place(|| std::thread::sleep(Duration::from_millis(2)));
        }
        self.take(additional)
    }
}

impl MemoryPool for OperatorPool {
    fn name(&self) -> &str {
        "sedonaj"
    }

    fn grow(&self, _: &MemoryReservation, additional: usize) {
        self.held.lock().merge(self.memory.force_reserve(additional));
    }

    fn shrink(&self, _: &MemoryReservation, bytes: usize) {
        drop(self.held.lock().split(bytes));
    }

    fn try_grow(&self, reservation: &MemoryReservation, additional: usize) -> Result<()> {
        let consumer = reservation.consumer();
        if self.take(additional) || !consumer.can_spill() && self.take_later(additional) {
            return Ok(());
        }
        let needed = reservation.size().saturating_add(additional);
        Err(DataFusionError::ResourcesExhausted(self.memory.exhausted(needed, consumer.name()).to_string()))
    }

    fn reserved(&self) -> usize {
        self.held.lock().bytes()
    }

    fn memory_limit(&self) -> MemoryLimit {
        self.share().map_or(MemoryLimit::Infinite, MemoryLimit::Finite)
    }
}

impl std::fmt::Display for OperatorPool {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}
