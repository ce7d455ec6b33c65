//! The distance of each pixel to the nearest target.
//!
//! Along a row the nearest target is the one with the fewest columns between, on a plane and on an ellipsoid alike. So
//! each row offers one candidate to a column, and the nearest of those changes only forwards down that column.

use geographiclib_rs::{Geodesic, InverseGeodesic};
use itertools::Itertools;
use sedonaj_model::{Error, GeoTransform, Grid, PixelBuffer, Result, Tile, Window};

use super::doubles::{Doubles, buffer_for, rows_mut};

/// Below this many metres, a chord that is bent by the mean radius is a geodesic to one part in a million.
const LONGEST_CHORD: f64 = 200_000.0;

/// A row and a column.
pub type Target = (i64, i64);

/// A row as a circle around an axis. On a plane, all have the radius 1.
#[derive(Clone, Copy)]
struct Ring {
    radius: f64,
    height: f64,
}

impl Ring {
    #[inline]
    fn squared(self, other: Self, across: f64) -> f64 {
        (self.radius - other.radius).powi(2)
            + (self.height - other.height).powi(2)
            + self.radius * other.radius * across
    }
}

pub struct Metric {
    transform: GeoTransform,
    /// With the radians in a unit of the grid.
    earth: Option<(Geodesic, f64)>,
    /// After how many columns places repeat.
    pub turn: Option<f64>,
}

impl Metric {
    pub fn of(grid: &Grid) -> Result<Self> {
        let (t, crs) = (grid.transform, grid.crs.as_ref());
        t.check_invertible()?;
        let degrees = crs.filter(|crs| crs.is_geographic());
        let is_sheared = (t.scale_x * t.skew_x + t.skew_y * t.scale_y).abs() > 1e-9 * t.determinant().abs();
        if is_sheared || degrees.is_some() && t.is_skewed() || crs.is_some_and(|crs| crs.is_mesh()) {
            return Err(Error::query("distances need cells that are equal rectangles; use RS_Transform first"));
        }
        let earth = degrees.map(|crs| {
            let shape = crs.ellipsoid()?;
            Ok::<_, Error>((Geodesic::new(shape.semi_major, 1.0 - shape.semi_minor / shape.semi_major), crs.unit()?))
        });
        let turn = degrees.and_then(|crs| crs.full_turn()).map(|turn| turn / t.scale_x.abs());
        Ok(Self {
            transform: t,
            earth: earth.transpose()?,
            turn: turn.or(grid.columns_in_turn().map(|turn| turn as f64)),
        })
    }

    fn latitude(&self, row: i64, unit: f64) -> f64 {
        let pole = std::f64::consts::FRAC_PI_2;
        (self.transform.to_world(0.0, row as f64 + 0.5).1 * unit).clamp(-pole, pole)
    }

    fn ring(&self, row: i64) -> Ring {
        let Some((earth, unit)) = &self.earth else {
            return Ring {
                radius: 1.0,
                height: row as f64 * libm::hypot(self.transform.skew_x, self.transform.scale_y),
            };
        };
        let ((sine, cosine), squeeze) = (libm::sincos(self.latitude(row, *unit)), (1.0 - earth.f).powi(2));
        let normal = earth.a / (cosine * cosine + squeeze * sine * sine).sqrt();
        Ring { radius: normal * cosine, height: normal * squeeze * sine }
    }

    /// The columns between two, the short way round.
    #[inline]
    fn gap(&self, one: i64, other: i64) -> f64 {
        let gap = one.abs_diff(other) as f64;
        self.turn.filter(|turn| gap > turn / 2.0).map_or(gap, |turn| (gap - (gap / turn).round() * turn).abs())
    }

    /// The squared length of a gap on a ring of radius 1.
    #[inline]
    fn across(&self, gap: f64) -> f64 {
        let t = &self.transform;
        match &self.earth {
            Some((_, unit)) => (2.0 * libm::sin(gap * t.scale_x * unit / 2.0)).powi(2),
            None => gap * gap * (t.scale_x * t.scale_x + t.skew_y * t.skew_y),
        }
    }

    /// No pixel of one is nearer to any of the other than the root of this.
    pub fn least_squared(&self, one: Window, other: Window) -> f64 {
        let ends = |window: Window| [window.x, window.columns().end - 1];
        let copies = self.turn.into_iter().flat_map(|turn| [-turn, turn]).chain([0.0]);
        let apart = |shift: f64| {
            ((other.x - ends(one)[1]) as f64 + shift).max((one.x - ends(other)[1]) as f64 - shift).max(0.0)
        };
        let gap = copies.map(apart).fold(f64::INFINITY, f64::min);
        let row = one.y.clamp(other.y, other.rows().end - 1);
        let narrowest = |window: Window| self.ring(window.y).radius.min(self.ring(window.rows().end - 1).radius);
        self.ring(row).squared(self.ring(row.clamp(one.y, one.rows().end - 1)), 0.0)
            + narrowest(one) * narrowest(other) * self.across(gap)
    }

    fn distance(&self, row: i64, nearest: &Found) -> f64 {
        let chord = nearest.squared.sqrt();
        match &self.earth {
            Some((earth, _)) if chord < LONGEST_CHORD => 2.0 * earth.a * libm::asin(chord / (2.0 * earth.a)),
            Some((earth, unit)) if chord.is_finite() => {
                let [from, to] = [row, nearest.row].map(|row| self.latitude(row, *unit).to_degrees());
                earth.inverse(from, 0.0, to, (nearest.gap * self.transform.scale_x * unit).to_degrees())
            }
            _ => chord,
        }
    }
}

fn is_target(value: f64) -> bool {
    !value.is_nan() && value != 0.0
}

/// The targets that can be nearest to a pixel which is none, row by row.
pub fn shore(tile: &Tile) -> Result<Vec<Target>> {
    let (values, mut shore) = (Doubles::bordered(tile, tile.window)?, Vec::new());
    for y in tile.window.rows() {
        for (x, _) in
            tile.window.columns().zip(values.span(y, tile.window.columns())).filter(|(_, own)| is_target(**own))
        {
            if ![(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)].into_iter().all(|(x, y)| is_target(values.at(x, y))) {
                shore.push((y, x));
            }
        }
    }
    Ok(shore)
}

#[derive(Clone, Copy)]
struct Found {
    squared: f64,
    row: i64,
    gap: f64,
}

/// What a row offers to a column.
#[derive(Clone, Copy)]
struct Candidate {
    ring: Ring,
    across: f64,
    row: i64,
    gap: f64,
}

/// The nearest targets of a window's pixels, so far.
pub struct Nearest<'a> {
    metric: &'a Metric,
    window: Window,
    rings: Vec<Ring>,
    /// Column by column.
    found: Vec<Found>,
}

impl<'a> Nearest<'a> {
    pub const PLANES: usize = size_of::<Found>() / size_of::<f64>();

    /// The tile holds the window.
    pub fn new(metric: &'a Metric, window: Window, tile: &Tile) -> Result<Self> {
        let values = Doubles::of(tile, window)?;
        let own =
            |(x, row)| Found { squared: if is_target(values.at(x, row)) { 0.0 } else { f64::INFINITY }, row, gap: 0.0 };
        let found = itertools::iproduct!(window.columns(), window.rows()).map(own).collect();
        Ok(Self { metric, window, rings: window.rows().map(|row| metric.ring(row)).collect(), found })
    }

    /// The greatest squared chord.
    pub fn farthest(&self) -> f64 {
        self.found.iter().fold(0.0, |most, found| most.max(found.squared))
    }

    pub fn add(&mut self, shore: &[Target]) {
        let (metric, rings) = (self.metric, &self.rings);
        let rows = shore.chunk_by(|one, next| one.0 == next.0).map(|row| (metric.ring(row[0].0), row)).collect_vec();
        let narrowest = rings[0].radius.min(rings[rings.len() - 1].radius);
        let (top, bottom) = (rings[0].height, rings[rings.len() - 1].height);
        let rise = |ring: &Ring| (ring.height - ring.height.clamp(top.min(bottom), top.max(bottom))).powi(2);
        let pixels = shore.iter().map(|&(row, column)| Window::new(column, row, 1, 1));
        let Some(bounds) = pixels.reduce(|all, own| all.union(&own)) else { return };
        // Each candidate that is nearest somewhere, with the first row where it is.
        let mut owners: Vec<(Candidate, usize)> = Vec::new();
        for (x, column) in self.window.columns().zip(self.found.chunks_mut(rings.len())) {
            let farthest = column.iter().fold(0.0, |most: f64, found| most.max(found.squared));
            if metric.least_squared(Window { x, width: 1, ..self.window }, bounds) > farthest {
                continue;
            }
            let at = |own: &Candidate, row: usize| own.ring.squared(rings[row], own.across);
            for &(ring, targets) in rows.iter().filter(|(ring, _)| rise(ring) <= farthest) {
                let next = targets.partition_point(|target| target.1 < x);
                let places = [next.saturating_sub(1), next.min(targets.len() - 1), 0, targets.len() - 1];
                let gap = places.into_iter().map(|place| metric.gap(targets[place].1, x)).fold(f64::INFINITY, f64::min);
                let new = Candidate { ring, across: metric.across(gap), row: targets[0].0, gap };
                if rise(&ring) + ring.radius * narrowest * new.across > farthest {
                    continue;
                }
                while owners.pop_if(|(old, from)| at(&new, *from) < at(old, *from)).is_some() {}
                let from = owners
                    .last()
                    .map_or(Some(0), |(old, from)| first(*from, rings.len(), |row| at(&new, row) < at(old, row)));
                owners.extend(from.map(|from| (new, from)));
            }
            let mut end = rings.len();
            for (owner, from) in owners.drain(..).rev() {
                for (row, found) in (from..).zip(&mut column[from..end]) {
                    let squared = at(&owner, row);
                    if squared < found.squared {
                        *found = Found { squared, row: owner.row, gap: owner.gap };
                    }
                }
                end = from;
            }
        }
    }

    pub fn finish(self, most: f64) -> Result<PixelBuffer> {
        let mut pixels = buffer_for(&self.window)?;
        for (row, out) in rows_mut::<f64>(&mut pixels, &self.window) {
            for (out, found) in
                out.iter_mut().zip(self.found[(row - self.window.y) as usize..].iter().step_by(self.rings.len()))
            {
                let distance = self.metric.distance(row, found);
                *out = if distance.is_finite() && distance <= most { distance } else { f64::NAN };
            }
        }
        Ok(pixels)
    }
}

/// The first index after `low` and before `end` from which on a test holds. It is usually near.
#[inline]
fn first(mut low: usize, end: usize, holds: impl Fn(usize) -> bool) -> Option<usize> {
    let (mut high, mut step) = (Some(end - 1).filter(|&last| last > low && holds(last))?, 1);
    while high - low > 1 {
        let middle = (low + step).min(low.midpoint(high));
        (low, high, step) = if holds(middle) { (low, middle, step) } else { (middle, high, 2 * step) };
    }
    Some(high)
}
