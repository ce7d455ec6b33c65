//! Resampling a plane onto another grid, in any CRS.
//!
//! [`Mapping`] covers a window of the output with patches. [`plan`] gathers those into pieces of the
//! source, each small enough to hold, and a [`Canvas`] is painted from one piece after another.

mod canvas;
mod filter;
pub mod grids;
mod mapping;
mod outline;
mod patch;
mod point;
mod totals;

use std::collections::BTreeMap;

pub use sedonaj_model::step::Algorithm;
use sedonaj_model::{Error, Result, Window};

pub use canvas::Canvas;
use filter::Filter;
pub use grids::in_one_crs;
pub use mapping::Mapping;
use patch::Patch;

/// The side of the squares in which the source is read.
const PIECE: i64 = 512;
/// As many as a source of half a million by half a million pixels has.
const MOST_PIECES: usize = 1 << 20;

/// What an algorithm needs of the source.
trait Reach {
    fn filter(self) -> Option<Filter>;

    /// Whether the pixels of a patch may each draw on any number of source pixels.
    fn accumulates(self, patch: &Patch) -> bool;

    /// The source pixels that a patch draws on, whether the source has them or not.
    fn reach(self, patch: &Patch) -> Window;
}

impl Reach for Algorithm {
    fn filter(self) -> Option<Filter> {
        match self {
            Self::Bilinear => Some(Filter::Triangle),
            Self::Cubic => Some(Filter::CatmullRom),
            Self::CubicSpline => Some(Filter::Spline),
            Self::Lanczos => Some(Filter::Lanczos),
            Self::Nearest | Self::Average | Self::Mode | Self::Sum => None,
        }
    }

    fn accumulates(self, patch: &Patch) -> bool {
        self.takes_areas() || (self.filter().is_some() && patch.stretch != (1.0, 1.0))
    }

    fn reach(self, patch: &Patch) -> Window {
        let radius = self.filter().map_or(0.0, |filter| filter.radius() - 0.5);
        let margin = |stretch: f64| if radius == 0.0 { 0.0 } else { (radius + 0.5) * stretch - 0.5 };
        patch.bounds(self.takes_areas(), (margin(patch.stretch.0), margin(patch.stretch.1)))
    }
}

/// A window of the source, and the patches that draw on it.
pub struct Piece {
    pub source: Window,
    patches: Vec<Patch>,
}

/// What to read for a window of the output, in the order in which to paint it.
pub fn plan(mapping: &Mapping, algorithm: Algorithm, window: Window) -> Result<Vec<Piece>> {
    let mut parts = Vec::new();
    for patch in mapping.patches(window)? {
        split(patch, algorithm, &mapping.source_window(), &mut parts);
    }
    let Some(all) = parts.iter().map(|(_, reach)| *reach).reduce(|a, b| a.union(&b)) else { return Ok(Vec::new()) };
    let mut pieces: BTreeMap<(bool, i64, i64), Piece> = BTreeMap::new();
    let mut add = |key, source: Window, patch| {
        let piece = pieces.entry(key).or_insert(Piece { source, patches: Vec::new() });
        piece.source = piece.source.union(&source);
        piece.patches.push(patch);
    };
    let mut visits: usize = 0;
    for (patch, reach) in parts {
        if !algorithm.accumulates(&patch) {
            add((false, (reach.y - all.y) / PIECE, (reach.x - all.x) / PIECE), reach, patch);
            continue;
        }
        // These squares are fixed to the source, so that sums are taken in one order for any window.
        let squares = reach.in_squares_of(PIECE);
        visits = visits.saturating_add(squares.pixels());
        if visits > MOST_PIECES {
            let (width, height) = (all.width, all.height);
            return Err(Error::memory(format!(
                "one window of the output draws on {width} by {height} pixels; resample in two steps"
            )));
        }
        for (row, column) in itertools::iproduct!(squares.rows(), squares.columns()) {
            if let Some(source) = reach.intersection(&Window::new(column * PIECE, row * PIECE, PIECE, PIECE)) {
                add((true, row, column), source, patch.clone());
            }
        }
    }
    Ok(pieces.into_values().collect())
}

/// Halves a patch until each part is one pixel or reaches no more of the source than a piece has.
fn split(patch: Patch, algorithm: Algorithm, source: &Window, parts: &mut Vec<(Patch, Window)>) {
    let Some(reach) = algorithm.reach(&patch).intersection(source) else { return };
    if patch.window.pixels() == 1 || (reach.width <= PIECE && reach.height <= PIECE) {
        return parts.push((patch, reach));
    }
    for window in halves(patch.window) {
        split(patch.over(window), algorithm, source, parts);
    }
}

/// Cuts across the longer side of a window of several pixels.
fn halves(window: Window) -> [Window; 2] {
    let Window { x, y, width, height } = window;
    if width >= height {
        [Window::new(x, y, width / 2, height), Window::new(x + width / 2, y, width - width / 2, height)]
    } else {
        [Window::new(x, y, width, height / 2), Window::new(x, y + height / 2, width, height - height / 2)]
    }
}
