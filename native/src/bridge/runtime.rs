//! The threads, which all contexts of one class loader share.

use std::sync::OnceLock;

use sedonaj_model::{Error, ErrorKind, Result};
use tokio::runtime::{Builder, Handle, Runtime};

// Only the pages that a thread touches cost memory.
const WORKER_STACK_BYTES: usize = 64 << 20;
const PLANNER_STACK_BYTES: usize = 256 << 20;
/// Threads that block are made on demand. Under any cap, those that wait for other work could keep it from
/// starting: a worker that blocks needs another to take its place, and a loader may plan a query of its own.
const UNCAPPED: usize = 1 << 30;

static THREADS: OnceLock<Threads> = OnceLock::new();

pub struct Threads {
    workers: Runtime,
    /// Only its pool of blocking threads is used.
    planners: Runtime,
}

impl Threads {
    pub fn start(workers: usize) -> Result<()> {
        let failed = |error| Error::new(ErrorKind::Internal, format!("cannot start the engine's threads: {error}"));
        let threads = Self {
            workers: Builder::new_multi_thread()
                .worker_threads(workers)
                .max_blocking_threads(UNCAPPED)
                .thread_name("sedonaj-worker")
                .thread_stack_size(WORKER_STACK_BYTES)
                .enable_io()
                .enable_time()
                .build()
                .map_err(failed)?,
            planners: Builder::new_current_thread()
                .max_blocking_threads(UNCAPPED)
                .thread_name("sedonaj-planner")
                .thread_stack_size(PLANNER_STACK_BYTES)
                .build()
                .map_err(failed)?,
        };
        threads.workers.spawn(super::memory::release_when_quiet());
        THREADS.get_or_init(|| threads);
        Ok(())
    }

    pub fn get() -> Result<&'static Self> {
        THREADS.get().ok_or_else(|| Error::new(ErrorKind::Internal, "the engine's threads were not started"))
    }

    pub fn workers(&self) -> &Handle {
        self.workers.handle()
    }

    /// Runs work that may block or recurse deeply on a thread of its own. What it spawns goes to the workers.
    pub fn plan(&'static self, work: impl Future<Output = ()> + Send + 'static) {
        self.planners.spawn_blocking(move || self.workers.block_on(work));
    }
}
