//! The task that all statistics share: a partial result for each window, merged in a fixed order.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use parking_lot::Mutex;
use sedonaj_model::{Band, BlockTask, Cut, Error, ErrorKind, Outcome, Result, Tile, Window};
use smallvec::SmallVec;

use super::Population;

pub(super) trait Kernel: Send + Sync + 'static {
    type Part: Default + Send;
    type Output: Clone + Send;

    /// The share of one window: a tile of the population's plane, then one of the further plane.
    fn part(&self, population: &Population, tiles: &[Tile]) -> Result<Self::Part>;

    fn merge(&self, merged: &mut Self::Part, later: Self::Part) -> Result<()>;

    /// Whether merging is exact, so that no part need wait for those before it.
    fn merges_in_any_order(&self) -> bool;

    /// The memory of a part that can grow with the data.
    fn bytes(_part: &Self::Part) -> usize {
        0
    }

    fn finish(&self, merged: Self::Part) -> Self::Output;
}

pub(super) fn reduce<K: Kernel>(
    population: &Population,
    further: Option<Arc<Band>>,
    kernel: K,
) -> Result<Arc<dyn Outcome<K::Output>>> {
    population.check_size()?;
    let planes = std::iter::once(population.plane_to_read()).chain(further).collect();
    let progress =
        Mutex::new(Progress::Merging { windows: 0, done: 0, merged: Default::default(), waiting: BTreeMap::new() });
    let bytes = size_of::<Reduction<K>>() + population.zone.as_ref().map_or(0, |zone| zone.take_bytes());
    let growth = AtomicIsize::new(bytes as isize);
    Ok(Arc::new(Reduction { population: population.clone(), planes, kernel, progress, growth }))
}

struct Reduction<K: Kernel> {
    population: Population,
    planes: SmallVec<[Arc<Band>; 2]>,
    kernel: K,
    progress: Mutex<Progress<K>>,
    growth: AtomicIsize,
}

/// The last visit finishes the task, so that only zones under way hold their values.
enum Progress<K: Kernel> {
    Merging { windows: usize, done: usize, merged: K::Part, waiting: BTreeMap<usize, K::Part> },
    Finished(K::Output),
}

impl<K: Kernel> BlockTask for Reduction<K> {
    fn planes(&self) -> &[Arc<Band>] {
        &self.planes
    }

    fn windows(&self, cut: &Cut) -> Vec<Window> {
        let planned = self.population.windows(cut);
        if let Progress::Merging { windows, .. } = &mut *self.progress.lock() {
            *windows = planned.len();
        }
        planned
    }

    fn prefetch(&self) {
        std::hint::black_box(self.progress.is_locked());
        self.population.zone.iter().for_each(|zone| zone.prefetch());
    }

    fn visit(&self, index: usize, tiles: &[Tile]) -> Result<()> {
        let part = self.kernel.part(&self.population, tiles)?;
        let mut progress = self.progress.lock();
        let Progress::Merging { windows, done, merged, waiting } = &mut *progress else { return Ok(()) };
        let bytes = |part: &K::Part| K::bytes(part) as isize;
        if index != *done && !self.kernel.merges_in_any_order() {
            self.growth.fetch_add(bytes(&part), Relaxed);
            waiting.insert(index, part);
            return Ok(());
        }
        let (mut next, mut growth) = (Some(part), -bytes(merged));
        while let Some(part) = next {
            match *done {
                0 => *merged = part,
                _ => self.kernel.merge(merged, part)?,
            }
            *done += 1;
            next = waiting.remove(done).inspect(|part| growth -= bytes(part));
        }
        if done == windows {
            *progress = Progress::Finished(self.kernel.finish(std::mem::take(merged)));
        } else {
            growth += bytes(merged);
        }
        self.growth.fetch_add(growth, Relaxed);
        Ok(())
    }

    fn take_growth(&self) -> isize {
        self.growth.swap(0, Relaxed)
    }
}

impl<K: Kernel> Outcome<K::Output> for Reduction<K> {
    fn result(&self) -> Result<K::Output> {
        match &*self.progress.lock() {
            Progress::Finished(output) => Ok(output.clone()),
            Progress::Merging { windows: 0, .. } => Ok(self.kernel.finish(Default::default())),
            Progress::Merging { .. } => Err(Error::new(ErrorKind::Internal, "a statistic has unvisited windows")),
        }
    }
}
