//! Where the pixels of the output lie in the source.
//!
//! Transforming every pixel would cost more than all else together, so the output is covered with
//! patches inside which the transform is bilinear. They depend on the grids alone, never on a window.

mod parts;

use geo::{Coord, Rect};
use itertools::{Itertools, iproduct};
use sedonaj_model::crs::{Transformer, is_finite, nearest_turn};
use sedonaj_model::{Crs, GeoTransform, Grid, Result, Window};

use super::patch::{FARTHEST, Patch};
use super::{grids, halves};

/// The side of the largest patch.
const SQUARE: i64 = 256;
/// How far a patch may stray from the true transform where it is checked: in source pixels, and in its own.
const TOLERANCE: (f64, f64) = (1.0 / 32.0, 1.0 / 8.0);

pub struct Mapping {
    source: Grid,
    output: Grid,
    /// From the output's CRS to the source's.
    passage: Option<Transformer>,
    /// After how much of its x the source repeats.
    turn: Option<f64>,
    /// Whether the source's first column follows its last.
    is_closed: bool,
    keeps_totals: bool,
}

/// A patch through the corners of an area, and how well it meets the points between them.
struct Trial {
    patch: Patch,
    /// The true position of the middle.
    centre: Coord,
    has_place: bool,
    /// In source pixels, and in the patch's own. Infinite unless all points have a place.
    error: f64,
    own_error: f64,
}

impl Trial {
    fn fits(&self) -> bool {
        self.error <= TOLERANCE.0 && self.own_error <= TOLERANCE.1
    }

    /// Whether the area is only bent, and not on a pole, on a tear or on the rim of the projection.
    fn is_whole(&self) -> bool {
        self.own_error < 0.25
    }
}

impl Mapping {
    pub fn new(source: &Grid, output: &Grid) -> Result<Self> {
        source.transform.check_invertible()?;
        output.transform.check_invertible()?;
        let passage = Transformer::between(output.crs.as_ref(), source.crs.as_ref())?;
        let turn = source.crs.as_ref().and_then(Crs::turn);
        let (source, output) = (source.clone(), output.clone());
        Ok(Self { source, output, passage, turn, is_closed: false, keeps_totals: false })
    }

    /// For a source of exactly one turn, whose reader gives any column, however far off the grid.
    pub fn closed(self, is_closed: bool) -> Self {
        Self { is_closed, ..self }
    }

    /// For sums, whose patches must lie on each place of the source once.
    pub fn keeping_totals(self, keeps_totals: bool) -> Self {
        Self { keeps_totals, ..self }
    }

    /// The pixels that can be read.
    pub fn source_window(&self) -> Window {
        let (window, far) = (self.source.window(), FARTHEST as i64);
        if self.is_closed { Window::spanning(-far..far, window.rows()) } else { window }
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
        let pixel = Window::new(self.output.width / 2, self.output.height / 2, 1, 1);
        Ok(self.trial(pixel, area_of(pixel))?.patch.pixel_area().sqrt())
    }

    /// Whether the two grids share some area. Meant for a small output.
    pub fn overlaps(&self) -> Result<bool> {
        let (width, height, rim) = (self.source.width as f64, self.source.height as f64, 1e-3);
        let inside = Rect::new((rim, rim), (width - rim, height - rim));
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

    /// Patches for those pixels of `window` that may lie on the source. A pixel has several where it lies on several
    /// turns of longitude, or has been cut up for a sum.
    pub(super) fn patches(&self, window: Window) -> Result<Vec<Patch>> {
        let mut patches = Vec::new();
        let width = self.output.width as f64;
        let end = grids::turn_in_columns(&self.output).filter(|_| self.keeps_totals).unwrap_or(width).min(width);
        let whole = Window { width: end as i64, ..self.output.window() };
        let squares = window.in_squares_of(SQUARE);
        for (row, column) in iproduct!(squares.rows(), squares.columns()) {
            match Window::new(column * SQUARE, row * SQUARE, SQUARE, SQUARE).intersection(&whole) {
                Some(cell) if self.passage.is_some() => self.refine(cell, &window, &mut patches)?,
                Some(cell) => self.add(self.affine(cell), &window, &mut patches),
                None => {}
            }
        }
        if end.fract() > 0.0 && window.columns().contains(&whole.width) {
            for row in window.rows() {
                let first_turn = Rect::new((end.floor(), row as f64), (end, row as f64 + 1.0));
                self.cut_up(Window::new(whole.width, row, 1, 1), first_turn, &mut patches)?;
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

    /// `area` is that of `cell`, or a part of its one pixel. The middle and the edges alone would not do: a map's
    /// errors north and south of the equator cancel there.
    fn trial(&self, cell: Window, area: Rect) -> Result<Trial> {
        let side: usize = if cell.pixels() == 1 { 3 } else { 5 };
        let shares = || {
            let share = move |step: usize| step as f64 / (side - 1) as f64;
            iproduct!(0..side, 0..side).map(move |(down, across)| (share(across), share(down)))
        };
        let in_output = |(across, down)| area.min() + Coord { x: area.width() * across, y: area.height() * down };
        let mut points = shares().map(|shares| self.in_world(in_output(shares))).collect_vec();
        let (corners, middle) = ([0, side - 1, side * (side - 1), side * side - 1], side * side / 2);
        if let Some(passage) = &self.passage {
            let starts = points.clone();
            passage.transform_coords(&mut points)?;
            // All of so small an area has a place if its corners do.
            let mut probes = corners.map(|corner| points[corner]);
            passage.discard_strays(&corners.map(|corner| starts[corner]), &mut probes)?;
            if !probes.iter().all(is_finite) {
                passage.discard_strays(&starts, &mut points)?;
            }
        }
        self.to_source_pixels(&mut points, middle);
        let patch = Patch::between(cell, corners.map(|corner| points[corner]));
        let miss = |((across, down), point): ((f64, f64), &Coord)| {
            *point
                - patch.at(cell.x as f64 + cell.width as f64 * across, cell.y as f64 + cell.height as f64 * down).into()
        };
        let worse = |(error, own): (f64, f64), miss: Coord| {
            (error.max(miss.x.abs()).max(miss.y.abs()), own.max(patch.in_own_pixels(miss)))
        };
        let (error, own_error) = match points.iter().all(is_finite) {
            true => shares().zip(&points).map(miss).fold((0.0, 0.0), worse),
            false => (f64::INFINITY, f64::INFINITY),
        };
        Ok(Trial { patch, centre: points[middle], has_place: points.iter().any(is_finite), error, own_error })
    }

    fn in_world(&self, pixel: Coord) -> Coord {
        self.output.transform.to_world(pixel.x, pixel.y).into()
    }

    /// From the source's CRS, all on the turn of longitude where the `leader` is.
    fn to_source_pixels(&self, points: &mut [Coord], leader: usize) {
        let leader = points[leader].x;
        let turn = self.turn.filter(|_| self.passage.is_some() && leader.is_finite());
        for point in points {
            *point = self.source.transform.to_pixel(nearest_turn(point.x, leader, turn), point.y).into();
        }
    }

    fn refine(&self, cell: Window, wanted: &Window, patches: &mut Vec<Patch>) -> Result<()> {
        if cell.intersection(wanted).is_none() {
            return Ok(());
        }
        if cell.pixels() == 1 && self.keeps_totals {
            return self.cut_up(cell, area_of(cell), patches);
        }
        let trial = self.trial(cell, area_of(cell))?;
        if trial.fits() && (!self.keeps_totals || self.keeps_total(&trial)) {
            self.add(trial.patch, wanted, patches);
        } else if cell.pixels() == 1 {
            if trial.is_whole() || trial.error <= TOLERANCE.0 {
                self.add(trial.patch.shifted(trial.centre - trial.patch.centre()), wanted, patches);
            } else if is_finite(&trial.centre) {
                self.add(self.dot(cell, trial.centre), wanted, patches);
            }
        } else if !self.is_hopeless(&trial) {
            let quarters = halves(cell).into_iter().flat_map(halves);
            for quarter in quarters.filter(|quarter| !quarter.is_empty()) {
                self.refine(quarter, wanted, patches)?;
            }
        }
        Ok(())
    }

    /// For a pixel that has no shape but its centre.
    fn dot(&self, pixel: Window, centre: Coord) -> Patch {
        const SIDE: f64 = 1e-3;
        // A pole is the far edge of the last row, which that row does not own.
        let last = self.source.height as f64;
        let y = if (centre.y - last).abs() < SIDE { last - SIDE } else { centre.y };
        Patch::new(pixel, Coord { y, ..centre }, Coord { x: SIDE, y: 0.0 }, Coord { x: 0.0, y: SIDE }, Coord::zero())
    }

    /// Whether no finer patch would find the source either.
    fn is_hopeless(&self, Trial { patch, has_place, error, .. }: &Trial) -> bool {
        let small = (self.output.width.min(self.output.height) / 32).min(16);
        match has_place {
            false => patch.window.width.max(patch.window.height) <= small,
            true => error.is_finite() && self.turns(patch, 4.0 * error).next().is_none(),
        }
    }

    fn add(&self, patch: Patch, wanted: &Window, patches: &mut Vec<Patch>) {
        let Some(window) = patch.window.intersection(wanted) else { return };
        let margin = 3.0 * patch.stretch.0.max(patch.stretch.1);
        patches.extend(self.turns(&patch, margin).map(|patch| patch.over(window)));
    }

    /// The patch on each turn of longitude where it comes within `margin` pixels of the source. A closed source has no
    /// ends, so there one turn does.
    fn turns(&self, patch: &Patch, margin: f64) -> impl Iterator<Item = Patch> + use<> {
        /// More than any grid spans.
        const MOST_TURNS: usize = 16;
        let (patch, source) = (patch.clone(), self.source_window());
        let near = move |patch: &Patch| patch.bounds(true, (0.0, 0.0)).grown(margin.min(FARTHEST) as i64 + 1);
        let (turns, shift) = match self.turn {
            _ if self.is_closed => {
                let width = self.source.width as f64;
                let back = -(patch.centre().x / width).floor() as i64;
                (back..=back, Coord { x: width, y: 0.0 })
            }
            None => (0..=0, Coord::zero()),
            Some(turn) => {
                let (own, extent) = (self.source.cropped(&near(&patch)).extent(), self.source.extent());
                let first = ((extent.min().x - own.max().x) / turn).ceil() as i64;
                (first..=((extent.max().x - own.min().x) / turn).floor() as i64, self.in_source_pixels(turn, 0.0))
            }
        };
        let moved = turns.take(MOST_TURNS).map(move |turns| patch.shifted(shift * turns as f64));
        moved.filter(move |patch| is_finite(&patch.centre()) && near(patch).intersection(&source).is_some())
    }
}

fn area_of(cell: Window) -> Rect {
    Rect::new((cell.x as f64, cell.y as f64), (cell.columns().end as f64, cell.rows().end as f64))
}
