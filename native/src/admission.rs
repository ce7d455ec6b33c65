//! The queue in which a context's fetches wait for their turn, first come, first served.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;

/// Far more than the workers, because most of a remote query's time is spent waiting.
const PLACES_PER_WORKER: usize = 32;
/// A fetch that takes longer goes on without its place. So neither a long query nor a stalled one keeps
/// others out, and a query that a callback runs gets past the one that called it.
const TURN: Duration = Duration::from_millis(250);

pub struct Admission(Arc<Semaphore>);

impl Admission {
    pub fn new(workers: usize) -> Self {
        Self(Arc::new(Semaphore::new(workers * PLACES_PER_WORKER)))
    }

    pub async fn admit<T>(&self, work: impl Future<Output = T>) -> T {
        let place = self.0.clone().acquire_owned().await;
        // A task of its own, because `work` may block this one.
        let _turn = AbortOnDropHandle::new(tokio::spawn(async move {
            tokio::time::sleep(TURN).await;
            drop(place);
        }));
        work.await
    }
}
