//! The plans that a context keeps, by their text and the types of their parameters.

use std::num::NonZeroUsize;

use arrow::datatypes::DataType;
use lru::LruCache;
use parking_lot::Mutex;

use super::frame::Frame;
use crate::statement::Parameters;

const MOST_PLANS: NonZeroUsize = NonZeroUsize::new(256).unwrap();
const DROP_STACK_BYTES: usize = 64 << 20;
const MOST_TEXT_BYTES: usize = 16 << 10;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key(String, Vec<(String, DataType)>);

impl Key {
    pub fn of(text: &str, values: &Parameters) -> Option<Self> {
        let types = values.iter().map(|(name, value)| (name.clone(), value.data_type()));
        (text.len() <= MOST_TEXT_BYTES).then(|| Self(text.to_owned(), types.collect()))
    }
}

/// `None` for a query whose plan depends on its values.
struct Kept(Option<Frame>);

/// Frames outlive this, and must then neither find old rows nor keep them in memory.
impl Drop for Kept {
    fn drop(&mut self) {
        self.0.iter().for_each(Frame::retire);
    }
}

/// With the number of changes to the catalogue and the settings.
pub struct Plans(Mutex<(LruCache<Key, Kept>, u64)>);

impl Default for Plans {
    fn default() -> Self {
        Self(Mutex::new((LruCache::new(MOST_PLANS), 0)))
    }
}

impl Plans {
    pub fn get(&self, key: &Key) -> Option<Option<Frame>> {
        self.0.lock().0.get(key).map(|kept| kept.0.clone())
    }

    pub fn changes(&self) -> u64 {
        self.0.lock().1
    }

    /// Unless there has been a change since planning began.
    pub fn keep(&self, key: Key, frame: Option<Frame>, changes: u64) {
        let (kept, mut plans) = (Kept(frame), self.0.lock());
        if plans.1 == changes {
            plans.0.put(key, kept);
        }
    }

    /// Hold it during a change. However that ends, all plans are forgotten.
    pub fn changing(&self) -> Change<'_> {
        Change(self)
    }
}

pub struct Change<'a>(&'a Plans);

impl Drop for Change<'_> {
    fn drop(&mut self) {
        let mut plans = self.0.0.lock();
        plans.1 += 1;
        if !plans.0.is_empty() {
            // Dropping a plan recurses as deep as the plan is, and this may be one of Java's threads.
            let (thread, kept) = (std::thread::Builder::new().stack_size(DROP_STACK_BYTES), &mut plans.0);
            if std::thread::scope(|scope| thread.spawn_scoped(scope, || kept.clear()).is_err()) {
                kept.clear();
            }
        }
    }
}
