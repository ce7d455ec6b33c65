//! The task that reads scattered pixels of one plane, with one window for each block that holds some.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, AtomicU64, Ordering::Relaxed};

use geo::Coord;
use parking_lot::RwLock;
use sedonaj_model::{Band, BlockTask, Cut, Pixel, Result, Tile, Window, with_pixel_type};

/// A column and a row on the grid, if there is a pixel to read.
pub(super) type Place = Option<(i64, i64)>;

/// Where pixels are paid for one by one, a request costs about as much as this many of them.
const PIXELS_PER_REQUEST: usize = 1024;
/// There, places are grouped only within squares of this side.
const NEIGHBOURHOOD: i64 = 256;

pub(super) struct Pixels {
    plane: [Arc<Band>; 1],
    places: Vec<Place>,
    /// The bits of a double for each place; NaN until a valid pixel is read.
    values: Vec<AtomicU64>,
    plan: RwLock<Plan>,
    growth: AtomicIsize,
}

#[derive(Default)]
struct Plan {
    /// Window by window, so that a visit reads adjacent memory.
    spots: Vec<Spot>,
    windows: Vec<Range<usize>>,
}

struct Spot {
    column: i64,
    row: i64,
    /// Among the places.
    index: usize,
}

fn window_around(spots: &[Spot]) -> Window {
    spots.iter().map(|spot| Window::new(spot.column, spot.row, 1, 1)).reduce(|a, b| a.union(&b)).unwrap_or_default()
}

impl Pixels {
    pub fn new(plane: Arc<Band>, places: Vec<Place>) -> Self {
        let values = places.iter().map(|_| AtomicU64::new(f64::NAN.to_bits())).collect();
        let bytes = size_of::<Self>() + places.len() * size_of::<(Place, AtomicU64, Spot, Coord)>();
        Self { plane: [plane], places, values, plan: RwLock::default(), growth: (bytes as isize).into() }
    }

    pub fn value(&self, index: usize) -> Option<f64> {
        Some(f64::from_bits(self.values[index].load(Relaxed))).filter(|value| !value.is_nan())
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
        // The far corner of a cell, or of its part in a neighbourhood, names it in one sortable number.
        let end = |cell_end: i64, index: i64| match cut.pays_per_pixel {
            true => cell_end.min((index | (NEIGHBOURHOOD - 1)).saturating_add(1)),
            false => cell_end,
        } as u128;
        let group = |(column, row)| end(cut.rows.cell_end(row), row) << 64 | end(cut.columns.cell_end(column), column);
        let mut sorted: Vec<_> =
            self.places.iter().zip(0..).filter_map(|(place, index)| Some((group((*place)?), index))).collect();
        sorted.sort_unstable_by_key(|(group, _)| *group);

        let spot = |&(_, index): &(u128, usize)| self.places[index].map(|(column, row)| Spot { column, row, index });
        let mut plan = Plan { spots: Vec::with_capacity(sorted.len()), windows: Vec::new() };
        plan.spots.extend(sorted.iter().filter_map(spot));
        let mut start = 0;
        for members in sorted.chunk_by(|a, b| a.0 == b.0) {
            let all = start..start + members.len();
            start = all.end;
            if cut.pays_per_pixel && window_around(&plan.spots[all.clone()]).pixels() > PIXELS_PER_REQUEST * all.len() {
                plan.windows.extend(all.map(|one| one..one + 1));
            } else {
                plan.windows.push(all);
            }
        }
        let windows = plan.windows.iter().map(|members| window_around(&plan.spots[members.clone()])).collect();
        *self.plan.write() = plan;
        windows
    }

    fn visit(&self, index: usize, tiles: &[Tile]) -> Result<()> {
        let plan = self.plan.read();
        with_pixel_type!(tiles[0].pixel_type, T => self.read::<T>(&plan.spots[plan.windows[index].clone()], &tiles[0]))
    }

    fn take_growth(&self) -> isize {
        self.growth.swap(0, Relaxed)
    }
}
