//! The bands that a query uses of a file that interleaves many. A block is loaded for them all at once, however the
//! query comes to them.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use itertools::Itertools;
use parking_lot::Mutex;
use sedonaj_model::Shape;

use super::resolved::{Resolved, Supplier};

/// Fewer fit one bundle anyway.
const LEAST_BANDS: usize = 5;
const MOST_FILES: usize = 1 << 12;

type Family = (u64, Shape, Option<Shape>);

#[derive(Default)]
pub(super) struct Siblings(Mutex<HashMap<Family, Vec<Weak<Resolved>>>>);

impl Resolved {
    pub(super) fn has_siblings(&self) -> bool {
        self.layout.interleaved >= LEAST_BANDS && matches!(self.supplier, Supplier::Dataset(..))
    }

    fn family(&self) -> Family {
        (self.dataset, self.source.shape.clone(), self.block_shape().cloned())
    }
}

impl Siblings {
    pub fn add(&self, source: &Arc<Resolved>) {
        if source.has_siblings() {
            let mut families = self.0.lock();
            if families.len() > MOST_FILES {
                families.clear();
            }
            families.entry(source.family()).or_default().push(Arc::downgrade(source));
        }
    }

    /// Gives `claim` the means to find a source's family. Two callers that claimed at once would each get some of it.
    pub fn while_claiming<T>(&self, claim: impl FnOnce(&dyn Fn(&Resolved) -> Vec<Arc<Resolved>>) -> T) -> T {
        let families = self.0.lock();
        claim(&|source| families.get(&source.family()).into_iter().flatten().filter_map(Weak::upgrade).collect_vec())
    }
}
