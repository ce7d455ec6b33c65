//! Where the pixels of the output lie in the source.
//!
//! Transforming every pixel would cost more than all else together, so the output is covered with
//! patches inside which the transform is bilinear. They depend on the grids alone, never on a window.

use geo::Coord;
use itertools::iproduct;

use super::halves;
use crate::crs::Transformer;
use crate::geometry::is_finite;
use crate::{Crs, GeoTransform, Grid, Result, Window};

/// The side of the largest patch.
const SQUARE: i64 = 256;
/// How far, in source pixels, a patch may stray from the true transform where it is checked.
const TOLERANCE: f64 = 1.0 / 32.0;
/// As in GDAL, a filter is not widened for a reduction smaller than this.
const LEAST_STRETCH: f64 = 1.0 / 0.95;
/// No grid is this large, so coordinates beyond it can be cut off before they overflow.
const FARTHEST: f64 = 1e15;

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

#[derive(Clone, Copy)]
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
}

impl Patch {
    /// From the upper left, upper right, lower left and lower right corner of `window`.
    fn between(window: Window, [origin, right, below, far]: [Coord; 4]) -> Self {
        let (width, height) = (window.width as f64, window.height as f64);
        let twist = (far - right - (below - origin)) / (width * height);
        Self::new(window, origin, (right - origin) / width, (below - origin) / height, twist)
    }

    fn new(window: Window, origin: Coord, across: Coord, down: Coord, twist: Coord) -> Self {
        let (columns, rows) = (across.x.hypot(down.x), across.y.hypot(down.y));
        let stretch = if columns.max(rows) > LEAST_STRETCH { (columns.max(1.0), rows.max(1.0)) } else { (1.0, 1.0) };
        Self { window, stretch, first: (window.x, window.y), origin, across, down, twist }
    }

    pub fn over(self, window: Window) -> Self {
        Self { window, ..self }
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

fn extremes(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values.into_iter().fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
}

pub struct Mapping {
    source: Grid,
    output: Grid,
    /// From the output's CRS to the source's.
    transformer: Option<Transformer>,
    /// After how much of its x the source repeats.
    turn: Option<f64>,
}

impl Mapping {
    pub fn new(source: &Grid, output: &Grid) -> Result<Self> {
        source.transform.check_invertible()?;
        output.transform.check_invertible()?;
        let transformer = Transformer::between(output.crs.as_ref(), source.crs.as_ref())?;
        let turn = source.crs.as_ref().and_then(super::grids::period);
        Ok(Self { source: source.clone(), output: output.clone(), transformer, turn })
    }

    pub fn source_window(&self) -> Window {
        self.source.window()
    }

    /// About how many source pixels lie along the side of an output pixel, and 1 at least. It is
    /// measured in the middle of the smaller grid, where both CRSs are likeliest to hold.
    pub fn reduction(&self) -> Result<f64> {
        let backward = Self::new(&self.output, &self.source).and_then(|backward| backward.middle_pixel_side());
        let (forward, backward) = (self.middle_pixel_side()?, backward.map_or(f64::NAN, f64::recip));
        let source_is_smaller =
            (self.source.width.max(self.source.height) as f64) < backward * self.output.width as f64;
        let side = if source_is_smaller || !forward.is_finite() { backward } else { forward };
        Ok(if side.is_finite() { side.max(1.0) } else { 1.0 })
    }

    fn middle_pixel_side(&self) -> Result<f64> {
        let [origin, _, right, _, _, _, below, ..] =
            self.samples(Window::new(self.output.width / 2, self.output.height / 2, 1, 1))?;
        let (across, down) = (right - origin, below - origin);
        Ok((across.x * down.y - across.y * down.x).abs().sqrt())
    }

    /// Whether the two grids share some area. Meant for a small output.
    pub fn overlaps(&self) -> Result<bool> {
        let (width, height, rim) = (self.source.width as f64, self.source.height as f64, 1e-3);
        let inside = geo::Rect::new((rim, rim), (width - rim, height - rim));
        Ok(self.patches(self.output.window())?.iter().any(|patch| {
            let (columns, rows) = (patch.window.columns(), patch.window.rows());
            let ring = [
                (columns.start, rows.start),
                (columns.end, rows.start),
                (columns.end, rows.end),
                (columns.start, rows.end),
            ];
            let ring = ring.map(|(column, row)| patch.at(column as f64, row as f64));
            geo::Intersects::intersects(&geo::Polygon::new(ring.to_vec().into(), Vec::new()), &inside)
        }))
    }

    /// Patches for those pixels of `window` that may lie on the source. Where longitude wraps, a pixel
    /// has one for each turn on which it does.
    pub(super) fn patches(&self, window: Window) -> Result<Vec<Patch>> {
        let mut patches = Vec::new();
        let squares = window.in_squares_of(SQUARE);
        for (row, column) in iproduct!(squares.rows(), squares.columns()) {
            let square = Window::new(column * SQUARE, row * SQUARE, SQUARE, SQUARE);
            match square.intersection(&self.output.window()) {
                Some(cell) if self.transformer.is_some() => self.refine(cell, &window, &mut patches)?,
                Some(cell) => self.add(self.affine(cell), &window, &mut patches),
                None => {}
            }
        }
        Ok(patches)
    }

    /// Composed in pixels, because large world coordinates would round an edge away.
    fn affine(&self, cell: Window) -> Patch {
        let GeoTransform { origin_x, scale_x, skew_x, origin_y, skew_y, scale_y } = self.output.transform;
        let (across, down) = (self.in_source_pixels(scale_x, skew_y), self.in_source_pixels(skew_x, scale_y));
        let origin = Coord::from(self.source.transform.to_pixel(origin_x, origin_y));
        Patch::new(cell, origin + across * cell.x as f64 + down * cell.y as f64, across, down, Coord::zero())
    }

    fn in_source_pixels(&self, east: f64, north: f64) -> Coord {
        GeoTransform { origin_x: 0.0, origin_y: 0.0, ..self.source.transform }.to_pixel(east, north).into()
    }

    /// The source positions of the corners, the middles of the sides and the centre, row by row, all on
    /// one turn of longitude.
    fn samples(&self, cell: Window) -> Result<[Coord; 9]> {
        let mut points: [Coord; 9] = std::array::from_fn(|index| {
            let column = cell.x as f64 + cell.width as f64 * (index % 3) as f64 / 2.0;
            self.output.transform.to_world(column, cell.y as f64 + cell.height as f64 * (index / 3) as f64 / 2.0).into()
        });
        if let Some(transformer) = &self.transformer {
            transformer.transform_coords(&mut points)?;
            if let (Some(turn), centre) = (self.turn, points[4].x)
                && centre.is_finite()
            {
                points.iter_mut().for_each(|point| point.x -= ((point.x - centre) / turn).round() * turn);
            }
        }
        Ok(points.map(|point| self.source.transform.to_pixel(point.x, point.y).into()))
    }

    fn refine(&self, cell: Window, wanted: &Window, patches: &mut Vec<Patch>) -> Result<()> {
        if cell.intersection(wanted).is_none() {
            return Ok(());
        }
        let points = self.samples(cell)?;
        let placed = points.iter().filter(|point| is_finite(point)).count();
        let patch = Patch::between(cell, [points[0], points[2], points[6], points[8]]);
        let miss = |index: usize| {
            let column = cell.x as f64 + cell.width as f64 * (index % 3) as f64 / 2.0;
            points[index] - patch.at(column, cell.y as f64 + cell.height as f64 * (index / 3) as f64 / 2.0).into()
        };
        let error = match placed {
            9 => (0..9).map(miss).map(|miss| miss.x.abs().max(miss.y.abs())).fold(0.0, f64::max),
            _ => f64::INFINITY,
        };
        if error <= TOLERANCE {
            self.add(patch, wanted, patches);
        } else if cell.pixels() == 1 {
            // A pixel on a pole, on a tear or on the rim of the projection has no shape but its centre.
            let is_sound = placed == 9 && error < patch.stretch.0.max(patch.stretch.1) / 4.0;
            let dot = Coord { x: 1e-3, y: 0.0 };
            if is_sound {
                self.add(Patch { origin: patch.origin + miss(4), ..patch }, wanted, patches);
            } else if is_finite(&points[4]) {
                self.add(Patch::new(cell, points[4], dot, Coord { x: 0.0, y: dot.x }, Coord::zero()), wanted, patches);
            }
        } else if !self.is_hopeless(&patch, placed, error) {
            let quarters = halves(cell).into_iter().flat_map(halves);
            for quarter in quarters.filter(|quarter| !quarter.is_empty()) {
                self.refine(quarter, wanted, patches)?;
            }
        }
        Ok(())
    }

    /// Whether no finer patch would find the source either.
    fn is_hopeless(&self, patch: &Patch, placed: usize, error: f64) -> bool {
        let small = (self.output.width.min(self.output.height) / 32).min(16);
        match placed {
            0 => patch.window.width.max(patch.window.height) <= small,
            9 => self.turns(patch, 4.0 * error).next().is_none(),
            _ => false,
        }
    }

    fn add(&self, patch: Patch, wanted: &Window, patches: &mut Vec<Patch>) {
        let Some(window) = patch.window.intersection(wanted) else { return };
        let margin = 3.0 * patch.stretch.0.max(patch.stretch.1);
        patches.extend(self.turns(&patch, margin).map(|patch| patch.over(window)));
    }

    /// The patch on each turn of longitude where it comes within `margin` pixels of the source.
    fn turns(&self, patch: &Patch, margin: f64) -> impl Iterator<Item = Patch> + use<> {
        /// More than any grid spans.
        const MOST_TURNS: usize = 16;
        let (patch, source) = (*patch, self.source.window());
        let near = move |patch: &Patch| patch.bounds(true, (0.0, 0.0)).grown(margin.min(FARTHEST) as i64 + 1);
        let (turns, shift) = match self.turn {
            None => (0..=0, Coord::zero()),
            Some(turn) => {
                let (own, extent) = (self.source.cropped(&near(&patch)).extent(), self.source.extent());
                let first = ((extent.min().x - own.max().x) / turn).ceil() as i64;
                (first..=((extent.max().x - own.min().x) / turn).floor() as i64, self.in_source_pixels(turn, 0.0))
            }
        };
        let moved =
            turns.take(MOST_TURNS).map(move |turns| Patch { origin: patch.origin + shift * turns as f64, ..patch });
        moved.filter(move |patch| is_finite(&patch.origin) && near(patch).intersection(&source).is_some())
    }
}

/// Whether two grids can be compared coordinate by coordinate. One without a CRS is in the other's.
pub fn in_one_crs(one: &Grid, other: &Grid) -> bool {
    one.crs.is_none() || other.crs.is_none() || Crs::same(one.crs.as_ref(), other.crs.as_ref())
}
