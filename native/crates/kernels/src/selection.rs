//! The pixels that a geometry selects on a grid, as spans of a row.
//!
//! A selection holds only the geometry's vertices near its grid. Spans are worked out for one window at a time,
//! from the edges near it, and do not depend on where windows are cut.

mod bits;
mod cache;
mod coverage;
mod memo;
mod outline;
mod overlap;
mod scan;
mod stroke;
mod windows;
mod zones;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use geo::Geometry;
use sedonaj_model::Window;

pub use cache::SelectionCache;
use memo::Memo;
use outline::Outline;
pub use zones::Zones;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// Pixels whose centre is inside a polygon, the pixel of a point, and a thin run along a line.
    Centre,
    /// Also every pixel that an edge or a line reaches into.
    Touched,
    /// Pixels that share some area with a polygon.
    Coverage,
}

impl Rule {
    pub fn all_touched(all_touched: bool) -> Self {
        if all_touched { Self::Touched } else { Self::Centre }
    }
}

#[derive(Debug)]
pub struct Selection {
    outline: Outline,
    rule: Rule,
    grid: Window,
    bounds: Option<Window>,
    is_counted: AtomicBool,
    memo: OnceLock<Box<Memo>>,
}

impl Selection {
    /// Of a geometry in fractional columns and rows.
    pub fn in_pixels(geometry: &Geometry, grid: Window, rule: Rule) -> Self {
        Self::of(geometry, grid, rule, rule == Rule::Coverage)
    }

    fn of(geometry: &Geometry, grid: Window, rule: Rule, may_overlap: bool) -> Self {
        let dissolved = (may_overlap && overlap::has_overlaps(geometry)).then(|| overlap::dissolved(geometry));
        let outline = Outline::new(dissolved.as_ref().unwrap_or(geometry));
        let bounds = outline.extent.pixels(rule == Rule::Centre && outline.has_only_rings(), grid);
        Self { outline: outline.near(grid), rule, grid, bounds, is_counted: false.into(), memo: OnceLock::new() }
    }

    /// A geometry in fractional columns and rows whose centres, or touched pixels, are the same on this grid.
    pub fn geometry(&self) -> Geometry {
        self.outline.geometry()
    }

    /// Its bytes for the first who asks, and 0 for the others that share it.
    pub(crate) fn take_bytes(&self) -> usize {
        if self.is_counted.swap(true, Relaxed) { 0 } else { size_of::<Self>() + self.outline.bytes() }
    }

    #[inline]
    pub fn prefetch(&self) {
        std::hint::black_box((self.bounds, self.outline.extent.left));
        self.outline.prefetch();
    }

    pub fn rule(&self) -> Rule {
        self.rule
    }

    /// A window of the grid outside which nothing is selected.
    pub fn bounds(&self) -> Option<Window> {
        self.bounds
    }

    /// The geometry's bounding box, rounded outward to whole pixels and cut at the grid's edges.
    pub fn outer_box(&self) -> Option<Window> {
        self.outline.extent.rounded_outward(self.grid)
    }

    /// Whether the geometry and the grid's footprint have a point in common.
    pub fn meets_grid(&self) -> bool {
        // If no edge reaches the grid, the geometry holds all of it or none.
        let corner = Window { width: 1, height: 1, ..self.grid };
        self.outline.reaches(self.grid) || self.tight(corner).is_some()
    }

    /// Gives the row and the columns of each run of selected pixels in `window`. They come in any order, and no two overlap.
    #[inline]
    pub fn for_each_span(&self, window: Window, mut span: impl FnMut(i64, Range<i64>)) {
        let Some(window) = self.bounds.and_then(|bounds| bounds.intersection(&window)) else { return };
        match self.rule {
            Rule::Coverage => coverage::fractions(&self.outline, window, |row, columns, _| span(row, columns)),
            rule => scan::spans(&self.outline, rule == Rule::Touched, window, span),
        }
    }

    /// Likewise, with the fraction of each of a run's pixels that is selected: above 0, at most 1.
    #[inline]
    pub fn for_each_fraction(&self, window: Window, mut run: impl FnMut(i64, Range<i64>, f64)) {
        let Some(window) = self.bounds.and_then(|bounds| bounds.intersection(&window)) else { return };
        match self.rule {
            Rule::Coverage => coverage::fractions(&self.outline, window, run),
            rule => scan::spans(&self.outline, rule == Rule::Touched, window, |row, columns| run(row, columns, 1.0)),
        }
    }

    /// The runs of [`Self::for_each_fraction`], in its order, if enough planes share the selection to keep them.
    #[inline]
    pub(crate) fn shared_runs(self: &Arc<Self>, window: Window) -> Option<Arc<[memo::Run]>> {
        const LEAST_SHARERS: usize = 8;
        (Arc::strong_count(self) >= LEAST_SHARERS).then(|| self.kept_runs(window)).flatten()
    }

    fn kept_runs(&self, window: Window) -> Option<Arc<[memo::Run]>> {
        self.memo.get_or_init(Box::default).runs(window, || {
            let mut runs = Vec::new();
            self.for_each_fraction(window, |row, columns, fraction| runs.push((row, columns, fraction)));
            runs
        })
    }

    /// The smallest window that holds what is selected in `window`.
    pub fn tight(&self, window: Window) -> Option<Window> {
        let mut tight: Option<Window> = None;
        self.for_each_span(window, |row, columns| {
            let span = Window::spanning(columns, row..row + 1);
            tight = Some(tight.map_or(span, |tight| tight.union(&span)));
        });
        tight
    }
}

/// `window` in parts of at most `pixels` pixels, which bounds the scratch memory of a scan. Their columns fit 16 bits.
fn pieces(window: Window, pixels: i64) -> impl Iterator<Item = Window> {
    let width = window.width.clamp(1, 8192);
    let height = if window.height.saturating_mul(width) <= pixels { window.height.max(1) } else { pixels / width };
    let (right, bottom) = (window.columns().end, window.rows().end);
    std::iter::successors(Some((window.x, window.y)), move |&(x, y)| {
        if x + width < right { Some((x + width, y)) } else { (y + height < bottom).then_some((window.x, y + height)) }
    })
    .map(move |(x, y)| Window::new(x, y, width.min(right - x), height.min(bottom - y)))
}
