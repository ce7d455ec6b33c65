//! DataFusion's operators as users of the context's one memory pool.

use std::sync::Arc;

use datafusion::error::{DataFusionError, Result};
use datafusion::execution::memory_pool::{MemoryLimit, MemoryPool, MemoryReservation};
use parking_lot::Mutex;
use sedonaj_io::{Memory, Reservation};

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
        let mut held = self.held.lock();
        let allowed = self.share().is_none_or(|share| held.bytes().saturating_add(additional) <= share);
        let granted = allowed.then(|| self.memory.try_reserve(additional)).flatten().ok_or_else(|| {
            let needed = reservation.size().saturating_add(additional);
            DataFusionError::ResourcesExhausted(
                self.memory.exhausted(needed, reservation.consumer().name()).to_string(),
            )
        })?;
        held.merge(granted);
        Ok(())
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
