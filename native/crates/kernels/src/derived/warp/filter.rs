//! The weights of the interpolating algorithms, and weighted sums.

use std::f64::consts::PI;
use std::ops::Range;

use super::patch::index_at;
use crate::derived::doubles::Doubles;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filter {
    Triangle,
    CatmullRom,
    Spline,
    Lanczos,
}

impl Filter {
    pub fn radius(self) -> f64 {
        match self {
            Self::Triangle => 1.0,
            Self::CatmullRom | Self::Spline => 2.0,
            Self::Lanczos => 3.0,
        }
    }

    /// For a distance from 0 to the radius.
    #[inline]
    fn weight(self, distance: f64) -> f64 {
        let x = distance;
        match self {
            Self::Triangle => 1.0 - x,
            Self::CatmullRom if x <= 1.0 => x * x * (1.5 * x - 2.5) + 1.0,
            Self::CatmullRom => x * x * (2.5 - 0.5 * x) - 4.0 * x + 2.0,
            Self::Spline => ((2.0 - x).powi(3) - 4.0 * (1.0 - x).max(0.0).powi(3)) / 6.0,
            Self::Lanczos if x < 1e-9 => 1.0,
            Self::Lanczos => {
                // The sine of three times an angle follows from the angle's own.
                let sine = libm::sin(PI * x / 3.0);
                3.0 * sine * sine * (3.0 - 4.0 * sine * sine) / (PI * x * PI * x)
            }
        }
    }
}

/// The weights of some neighbouring columns or rows.
#[derive(Default)]
pub struct Taps {
    pub range: Range<i64>,
    pub weights: Vec<f64>,
}

impl Taps {
    fn set(&mut self, wanted: Range<i64>, within: Range<i64>, weight: impl Fn(f64) -> f64) {
        self.range = wanted.start.clamp(within.start, within.end)..wanted.end.clamp(within.start, within.end);
        self.weights.clear();
        self.weights.extend(self.range.clone().map(|index| weight(index as f64)));
    }

    /// Those of `within` that a filter reaches from `centre`, once it is `stretch` times as wide.
    pub fn filter(&mut self, filter: Filter, centre: f64, stretch: f64, within: Range<i64>) {
        let (centre, radius, shrink) = (centre - 0.5, filter.radius() * stretch, stretch.recip());
        let wanted = (centre - radius).floor() as i64 + 1..(centre + radius).ceil() as i64;
        self.set(wanted, within, |index| filter.weight((index - centre).abs() * shrink));
    }

    /// Those of `within` that lie between `a` and `b`, weighted by how much of each does.
    pub fn overlap(&mut self, a: f64, b: f64, within: Range<i64>) {
        let wanted = between(a, b);
        let (low, high, alone) = (a.min(b), a.max(b), wanted.end - wanted.start == 1);
        self.set(wanted, within, |index| if alone { 1.0 } else { high.min(index + 1.0) - low.max(index) });
    }
}

/// The indices, one at least, that lie between two coordinates by more than a rounding error.
pub fn between(a: f64, b: f64) -> Range<i64> {
    let first = index_at(a.min(b));
    first..(-index_at(-a.max(b))).max(first + 1)
}

/// Of the valid values only.
#[derive(Clone, Copy, Default)]
pub struct Weighted {
    pub sum: f64,
    pub weight: f64,
    pub invalid: bool,
}

impl Weighted {
    pub fn of(source: &Doubles, columns: &Taps, rows: &Taps) -> Self {
        let mut total = Self::default();
        for (row, &weight) in rows.range.clone().zip(&rows.weights) {
            let mut line = Self::default();
            source
                .span(row, columns.range.clone())
                .iter()
                .zip(&columns.weights)
                .for_each(|(&value, &weight)| line.add(value, weight));
            total.merge(line, weight);
        }
        total
    }

    #[inline(always)]
    pub fn add(&mut self, value: f64, weight: f64) {
        if value.is_nan() {
            self.invalid = true;
        } else if weight != 0.0 {
            self.sum += value * weight;
            self.weight += weight;
        }
    }

    #[inline(always)]
    pub fn merge(&mut self, other: Self, weight: f64) {
        self.invalid |= other.invalid;
        if weight != 0.0 {
            self.sum += other.sum * weight;
            self.weight += other.weight * weight;
        }
    }

    /// The interpolated value. Where the valid pixels' weights cancel, the nearest one stands in.
    pub fn interpolated(&self, nearest: f64) -> f64 {
        let value = self.sum / self.weight;
        if nearest.is_nan() || value.is_nan() || self.weight < 1e-6 { nearest } else { value }
    }
}
