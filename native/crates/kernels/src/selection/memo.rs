//! The runs of a selection that many planes share, so that each further plane costs only its pixels.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::HashMap;
use parking_lot::RwLock;
use sedonaj_model::Window;

/// For the whole process, since the pool does not count them.
const MOST_BYTES: usize = 32 << 20;
const WINDOW_BYTES: usize = 128;

static BYTES: AtomicUsize = AtomicUsize::new(0);

/// A row, its columns, and the fraction of each pixel.
pub(super) type Run = (i64, Range<i64>, f64);

#[derive(Debug, Default)]
pub(super) struct Memo(RwLock<HashMap<Window, Arc<[Run]>>>);

fn bytes(runs: &[Run]) -> usize {
    WINDOW_BYTES + size_of_val(runs)
}

impl Memo {
    /// `None` if they are not known, and there is no room for more.
    pub fn runs(&self, window: Window, find: impl FnOnce() -> Vec<Run>) -> Option<Arc<[Run]>> {
        if let Some(known) = self.0.read().get(&window) {
            return Some(known.clone());
        }
        let found = (BYTES.load(Relaxed) < MOST_BYTES).then(find)?;
        let keep = || {
            BYTES.fetch_add(bytes(&found), Relaxed);
            found.into()
        };
        Some(self.0.write().entry(window).or_insert_with(keep).clone())
    }
}

impl Drop for Memo {
    fn drop(&mut self) {
        BYTES.fetch_sub(self.0.get_mut().values().map(|runs| bytes(runs)).sum(), Relaxed);
    }
}
