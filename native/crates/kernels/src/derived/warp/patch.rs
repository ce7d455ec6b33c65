//! A window of the output inside which the way to the source is bilinear.

use std::sync::Arc;

use geo::{Coord, LineString, Vector2DOps};
use sedonaj_model::Window;

/// As in GDAL, a filter is not widened for a reduction smaller than this.
const LEAST_STRETCH: f64 = 1.0 / 0.95;
/// No grid is this large, so coordinates beyond it can be cut off before they overflow.
pub const FARTHEST: f64 = 1e15;

/// The column or row that holds a coordinate.
#[inline]
pub fn index_at(coordinate: f64) -> i64 {
    (coordinate + Line::EDGE).floor() as i64
}

/// The source positions of the centres of one row of a patch.
#[derive(Clone, Copy)]
pub struct Line {
    start: Coord,
    step: Coord,
    /// Counting from the patch's own first column keeps every bit the same for any window.
    skipped: i32,
}

impl Line {
    /// A position that rounding has left this much short of a pixel's edge is on that edge.
    pub const EDGE: f64 = 1e-7;

    #[inline(always)]
    pub fn at(&self, step: i32) -> (f64, f64) {
        let steps = f64::from(self.skipped.wrapping_add(step));
        (self.start.x + self.step.x * steps, self.start.y + self.step.y * steps)
    }
}

#[derive(Clone)]
pub struct Patch {
    /// The pixels to paint.
    pub window: Window,
    /// How many source columns and rows make one output pixel, and 1 at least.
    pub stretch: (f64, f64),
    /// The column and row of the output that lie at `origin`.
    first: (i64, i64),
    origin: Coord,
    across: Coord,
    down: Coord,
    twist: Coord,
    /// From `origin`, the outline of a pixel that is no quadrilateral. The patch is then the box around it.
    ring: Option<Arc<[Coord]>>,
}

impl Patch {
    /// From the upper left, upper right, lower left and lower right corner of `window`.
    pub fn between(window: Window, [origin, right, below, far]: [Coord; 4]) -> Self {
        let (width, height) = (window.width as f64, window.height as f64);
        let twist = (far - right - (below - origin)) / (width * height);
        Self::new(window, origin, (right - origin) / width, (below - origin) / height, twist)
    }

    pub fn new(window: Window, origin: Coord, across: Coord, down: Coord, twist: Coord) -> Self {
        let (columns, rows) = (libm::hypot(across.x, down.x), libm::hypot(across.y, down.y));
        let stretch = if columns.max(rows) > LEAST_STRETCH { (columns.max(1.0), rows.max(1.0)) } else { (1.0, 1.0) };
        Self { window, stretch, first: (window.x, window.y), origin, across, down, twist, ring: None }
    }

    /// For a sum over what a ring holds.
    pub fn inside(pixel: Window, LineString(ring): LineString) -> Self {
        let (left, right) = extremes(ring.iter().map(|at| at.x));
        let (top, bottom) = extremes(ring.iter().map(|at| at.y));
        let around =
            Self::between(pixel, [(left, top), (right, top), (left, bottom), (right, bottom)].map(Coord::from));
        Self { ring: Some(ring.iter().map(|at| *at - around.origin).collect()), ..around }
    }

    /// Replaces `corners` with those of a pixel, in the source.
    #[inline]
    pub fn outline(&self, column: i64, row: i64, corners: &mut Vec<(f64, f64)>) {
        corners.clear();
        match &self.ring {
            Some(ring) => corners.extend(ring.iter().map(|at| (self.origin + *at).x_y())),
            None => corners
                .extend([(0, 0), (1, 0), (1, 1), (0, 1)].map(|(x, y)| self.at((column + x) as f64, (row + y) as f64))),
        }
    }

    pub fn over(&self, window: Window) -> Self {
        Self { window, ..self.clone() }
    }

    pub fn shifted(&self, by: Coord) -> Self {
        Self { origin: self.origin + by, ..self.clone() }
    }

    /// The source position of the window's middle.
    pub fn centre(&self) -> Coord {
        let Window { x, y, width, height } = self.window;
        self.at(x as f64 + width as f64 / 2.0, y as f64 + height as f64 / 2.0).into()
    }

    /// What a column and a row of the output are in the source, at the window's middle.
    fn sides(&self) -> (Coord, Coord) {
        let (width, height) = (self.window.width as f64, self.window.height as f64);
        (self.across + self.twist * (height / 2.0), self.down + self.twist * (width / 2.0))
    }

    /// The source pixels under one of the output.
    pub fn pixel_area(&self) -> f64 {
        let (across, down) = self.sides();
        across.wedge_product(down).abs()
    }

    /// A step in the source as columns or rows of the output, whichever are more.
    pub fn in_own_pixels(&self, step: Coord) -> f64 {
        let (across, down) = self.sides();
        step.wedge_product(across).abs().max(step.wedge_product(down).abs()) / self.pixel_area().max(f64::MIN_POSITIVE)
    }

    /// The source position of a fractional column and row of the output.
    #[inline]
    pub fn at(&self, column: f64, row: f64) -> (f64, f64) {
        let (right, below) = (column - self.first.0 as f64, row - self.first.1 as f64);
        (self.origin + self.down * below + (self.across + self.twist * below) * right).x_y()
    }

    pub fn line(&self, row: i64) -> Line {
        let below = (row - self.first.1) as f64 + 0.5;
        let step = self.across + self.twist * below;
        Line {
            start: self.origin + self.down * below + step * 0.5,
            step,
            skipped: (self.window.x - self.first.0) as i32,
        }
    }

    /// The source pixels under the window's `areas`, or else within a margin of its centres.
    pub fn bounds(&self, areas: bool, margin: (f64, f64)) -> Window {
        let inset = if areas { 0.0 } else { 0.5 };
        let ends = |range: std::ops::Range<i64>| [range.start as f64 + inset, range.end as f64 - inset];
        let ([left, right], [top, bottom]) = (ends(self.window.columns()), ends(self.window.rows()));
        let corners = [self.at(left, top), self.at(right, top), self.at(left, bottom), self.at(right, bottom)];
        let along = |coordinates: [f64; 4], margin: f64| {
            let (low, high) = extremes(coordinates);
            let slack = if margin > 0.0 { -Line::EDGE } else { Line::EDGE / 2.0 };
            let first = (low - margin + slack).floor();
            let end = if areas { (high - slack).ceil() } else { (high + margin + 2.0 * Line::EDGE).floor() + 1.0 };
            first.clamp(-FARTHEST, FARTHEST) as i64..end.max(first + 1.0).clamp(-FARTHEST, FARTHEST) as i64
        };
        Window::spanning(
            along(corners.map(|corner| corner.0), margin.0),
            along(corners.map(|corner| corner.1), margin.1),
        )
    }
}

pub fn extremes(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values.into_iter().fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
}
