//! The task that reads scattered pixels of one plane, with one window for each block that holds some.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;
use parking_lot::RwLock;
use sedonaj_model::{Band, BlockTask, Cut, Pixel, Result, Tile, Window, with_pixel_type};

use super::groups::grouped;

/// Where pixels are paid for one by one, a request costs about as much as this many of them.
const PIXELS_PER_REQUEST: usize = 1024;
/// There, spots are grouped only within squares of this side.
const NEIGHBOURHOOD: i64 = 256;

/// The bits of doubles, which many tasks fill in. Each is NaN until a valid pixel is read.
pub(super) type Values = Arc<[AtomicU64]>;

/// A pixel of the grid, and the index of its value.
#[derive(Clone, Copy, Default)]
pub(super) struct Spot {
    pub column: i64,
    pub row: i64,
    pub index: usize,
}

pub(super) struct Pixels {
    plane: [Arc<Band>; 1],
    values: Values,
    plan: RwLock<Plan>,
    growth: AtomicIsize,
}

struct Plan {
    /// Window by window, so that a visit reads adjacent memory.
    spots: Vec<Spot>,
    windows: Vec<Range<usize>>,
}

fn window_around(spots: &[Spot]) -> Window {
    let span = |of: fn(&Spot) -> i64| {
        let (first, last) = spots.iter().map(of).fold((i64::MAX, 0), |(first, last), at| (first.min(at), last.max(at)));
        first..last + 1
    };
    Window::spanning(span(|spot| spot.column), span(|spot| spot.row))
}

impl Plan {
    /// Gives the range of each cell, or of each of its parts in a neighbourhood.
    fn sort_by_cell(&mut self, cut: &Cut) -> Vec<Range<usize>> {
        let near = |index: i64| if cut.pays_per_pixel { index / NEIGHBOURHOOD } else { 0 };
        let cell = |column: i64, row: i64| (cut.columns.cell(column), cut.rows.cell(row), near(column), near(row));
        let all = window_around(&self.spots);
        if cell(all.x, all.y) == cell(all.columns().end - 1, all.rows().end - 1) {
            return std::iter::once(0..self.spots.len()).collect();
        }
        let mut numbers = HashMap::default();
        let number = |spot: &Spot| {
            let next = numbers.len() as u32;
            *numbers.entry(cell(spot.column, spot.row)).or_insert(next)
        };
        let cells: Vec<_> = self.spots.iter().map(number).collect();
        let ranges;
        (self.spots, ranges) = grouped(self.spots.iter().copied(), &cells, numbers.len());
        ranges
    }
}

impl Pixels {
    /// Of at least one spot.
    pub fn new(plane: Arc<Band>, spots: Vec<Spot>, values: Values) -> Self {
        let growth = AtomicIsize::new((size_of::<Self>() + spots.capacity() * size_of::<Spot>()) as isize);
        Self { plane: [plane], values, plan: RwLock::new(Plan { spots, windows: Vec::new() }), growth }
    }

    fn read<T: Pixel>(&self, spots: &[Spot], tile: &Tile) -> Result<()> {
        for &Spot { column, row, index } in spots {
            if let Some(pixel) = tile.valid::<T>(column, row) {
                self.values[index].store(pixel.to_exact_f64()?.to_bits(), Relaxed);
            }
        }
        Ok(())
    }
}

impl BlockTask for Pixels {
    fn planes(&self) -> &[Arc<Band>] {
        &self.plane
    }

    fn windows(&self, cut: &Cut) -> Vec<Window> {
        let plan = &mut *self.plan.write();
        plan.windows.clear();
        for all in plan.sort_by_cell(cut) {
            if cut.pays_per_pixel && window_around(&plan.spots[all.clone()]).pixels() > PIXELS_PER_REQUEST * all.len() {
                plan.windows.extend(all.map(|one| one..one + 1));
            } else {
                plan.windows.push(all);
            }
        }
        plan.windows.iter().map(|members| window_around(&plan.spots[members.clone()])).collect()
    }

    fn visit(&self, index: usize, tiles: &[Tile]) -> Result<()> {
        let plan = self.plan.read();
        with_pixel_type!(tiles[0].pixel_type, T => self.read::<T>(&plan.spots[plan.windows[index].clone()], &tiles[0]))
    }

    fn take_growth(&self) -> isize {
        self.growth.swap(0, Relaxed)
    }
}
