//! Searching outwards from a window, square by square, until no nearer target can remain.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use sedonaj_model::{Grid, PixelBuffer, Recipe, Result, Tile, Window};

use super::job::{Allowance, Job, Operation, Squares, Want, doubles};
use crate::derived::distance::{Metric, Nearest, Target, shore};

/// Read with the window, and enough where targets are dense.
const MARGIN: i64 = 48;
/// Of one square and of all. A square with more ends the search so soon that few windows ask for it.
const MOST_KEPT_TARGETS: (usize, usize) = (4096, 1 << 20);

type Shores = HashMap<usize, Arc<[Target]>>;

pub struct Distances {
    metric: Metric,
    squares: Squares,
    most: f64,
    /// The shores of squares, which all windows share, and how many targets those have.
    kept: Mutex<(Shores, usize)>,
}

impl Distances {
    pub fn new(grid: &Grid, whole: Window, most: Option<f64>) -> Result<Self> {
        Ok(Self {
            metric: Metric::of(grid)?,
            squares: Squares::of(whole)?,
            most: most.unwrap_or(f64::INFINITY),
            kept: Mutex::default(),
        })
    }
}

impl Operation for Distances {
    fn side(&self) -> Option<i64> {
        Some(Squares::SIDE)
    }

    fn footprint(&self, _: &Recipe, window: Window, _: usize) -> (usize, usize) {
        let read = window.union(&Window::new(window.x, window.y, Squares::SIDE, Squares::SIDE)).grown(MARGIN);
        (doubles(window, Nearest::PLANES + 1) + doubles(read, 2), doubles(read, 1))
    }

    fn start<'a>(&'a self, _: &'a Recipe, window: Window, _: Allowance) -> Result<Box<dyn Job + 'a>> {
        let (queue, seen) = Default::default();
        Ok(Box::new(Search { shared: self, window, nearest: None, reach: 0.0, queue, seen, wanted: 0 }))
    }
}

struct Search<'a> {
    shared: &'a Distances,
    window: Window,
    nearest: Option<Nearest<'a>>,
    /// The squared chord within which a target would still matter.
    reach: f64,
    /// Squares by the bits of their least squared chord, which sort as that does.
    queue: BinaryHeap<Reverse<(u64, usize)>>,
    seen: HashSet<usize>,
    wanted: usize,
}

impl Search<'_> {
    fn enqueue(&mut self, squares: impl Iterator<Item = usize>) {
        let Distances { metric, squares: all, .. } = self.shared;
        let new = squares.filter(|&square| self.seen.insert(square));
        self.queue.extend(
            new.map(|square| Reverse((metric.least_squared(self.window, all.window(square)).to_bits(), square))),
        );
    }

    fn add(&mut self, shore: &[Target]) {
        if let Some(nearest) = self.nearest.as_mut().filter(|_| !shore.is_empty()) {
            nearest.add(shore);
            self.reach = self.reach.min(nearest.farthest());
        }
    }

    /// Whether a target that matters may lie beyond what was read first.
    fn reaches_beyond(&self, read: Window) -> bool {
        let whole = self.shared.squares.whole;
        let beyond = [
            Window::spanning(whole.columns(), 0..read.y),
            Window::spanning(whole.columns(), read.rows().end..whole.height),
            Window::spanning(0..read.x, read.rows()),
            Window::spanning(read.columns().end..whole.width, read.rows()),
        ];
        beyond
            .into_iter()
            .any(|rest| !rest.is_empty() && self.shared.metric.least_squared(self.window, rest) <= self.reach)
    }
}

impl Job for Search<'_> {
    fn wants(&mut self) -> Vec<Want> {
        let Distances { squares, metric, kept, .. } = self.shared;
        if self.nearest.is_none() {
            return Vec::from_iter(self.window.grown(MARGIN).intersection(&squares.whole).map(|first| (0, first)));
        }
        while let Some(Reverse((_, square))) = self.queue.pop().filter(|next| f64::from_bits(next.0.0) <= self.reach) {
            self.enqueue(squares.beside(square, metric.turn.is_some()).into_iter().flatten());
            let Some(shore) = kept.lock().0.get(&square).cloned() else {
                self.wanted = square;
                return vec![(0, squares.window(square))];
            };
            self.add(&shore);
        }
        Vec::new()
    }

    fn take(&mut self, tiles: Vec<(usize, Tile)>) -> Result<()> {
        let (tile, shared) = (&tiles[0].1, self.shared);
        let (shore, is_first) = (shore(tile)?, self.nearest.is_none());
        if is_first {
            (self.nearest, self.reach) =
                (Some(Nearest::new(&shared.metric, self.window, tile)?), shared.most.powi(2) * (1.0 + 1e-9));
        }
        self.add(&shore);
        let mut kept = shared.kept.lock();
        if is_first && self.reaches_beyond(tile.window) {
            self.enqueue(shared.squares.under(self.window));
        } else if !is_first && shore.len() <= MOST_KEPT_TARGETS.0.min(MOST_KEPT_TARGETS.1 - kept.1) {
            kept.1 += shore.len();
            kept.0.insert(self.wanted, shore.into());
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<PixelBuffer> {
        self.nearest.map_or_else(|| PixelBuffer::dirty(0), |nearest| nearest.finish(self.shared.most))
    }
}
