//! Summary, zonal and coverage statistics.

use std::ops::BitOr;
use std::sync::Arc;

use super::gather::{RUN, gather};
use super::lanes::Summand;
use super::moments::{self, Moments};
use super::reduction::{Kernel, reduce};
use super::{Population, counts};
use crate::{Band, Error, Outcome, Pixel, Result, Tile, with_pixel_type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Count,
    Sum,
    Mean,
    Median,
    Mode,
    PopulationStddev,
    SampleStddev,
    SampleVariance,
    Min,
    Max,
}

impl Statistic {
    /// Looks a name up among `known`, in any case.
    pub fn parse(name: &str, known: &[(&str, Self)]) -> Result<Self> {
        let found = known.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found
            .map(|(_, statistic)| *statistic)
            .ok_or_else(|| Error::unknown("statistic", name, known.iter().map(|(name, _)| name)))
    }

    pub fn needs(self) -> Needs {
        let none = Needs::default();
        match self {
            Self::Count => none,
            Self::Sum | Self::Mean => Needs { sum: true, ..none },
            Self::Median => Needs { distribution: true, ..none },
            // Rounding would merge different values, and name one that no pixel has.
            Self::Mode => Needs { distribution: true, exact: true, ..none },
            Self::PopulationStddev | Self::SampleStddev | Self::SampleVariance => Needs { spread: true, ..none },
            Self::Min | Self::Max => Needs { extremes: true, ..none },
        }
    }
}

/// What must be worked out besides the count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Needs {
    pub(super) sum: bool,
    pub(super) spread: bool,
    pub(super) extremes: bool,
    distribution: bool,
    exact: bool,
}

impl Needs {
    pub fn of(statistics: impl IntoIterator<Item = Statistic>) -> Self {
        statistics.into_iter().map(Statistic::needs).fold(Self::default(), BitOr::bitor)
    }

    /// Asks for an error, in place of rounding, if a 64-bit integer beyond 2^53 bears on the result.
    pub fn exact(self) -> Self {
        Self { exact: self != Self::default(), ..self }
    }
}

impl BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            sum: self.sum | other.sum,
            spread: self.spread | other.spread,
            extremes: self.extremes | other.extremes,
            distribution: self.distribution | other.distribution,
            exact: self.exact | other.exact,
        }
    }
}

/// Right for the statistics whose [`Needs`] it was made with.
#[derive(Clone, Copy, Debug)]
pub struct Summary {
    pub(super) count: f64,
    pub(super) sum: f64,
    /// The sum of squared deviations from the mean.
    pub(super) squares: f64,
    pub(super) min: f64,
    pub(super) max: f64,
    pub(super) median: f64,
    pub(super) mode: f64,
}

impl Summary {
    pub(super) const EMPTY: Self = {
        let nan = f64::NAN;
        Self { count: 0.0, sum: 0.0, squares: nan, min: nan, max: nan, median: nan, mode: nan }
    };

    pub fn is_empty(&self) -> bool {
        self.count == 0.0
    }

    /// Of no pixel, the count and the sum are 0 and the others NaN.
    pub fn get(&self, statistic: Statistic) -> f64 {
        let sample_variance = || self.squares / (self.count - 1.0).max(1.0);
        match statistic {
            Statistic::Count => self.count,
            Statistic::Sum => self.sum,
            Statistic::Mean if self.is_empty() => f64::NAN,
            Statistic::Mean => self.sum / self.count,
            Statistic::Median => self.median,
            Statistic::Mode => self.mode,
            Statistic::PopulationStddev => (self.squares / self.count).sqrt(),
            Statistic::SampleStddev => sample_variance().sqrt(),
            Statistic::SampleVariance => sample_variance(),
            Statistic::Min => self.min,
            Statistic::Max => self.max,
        }
    }

    /// For a population that takes invalid pixels too. Any that were left out all the same are NaN.
    pub(super) fn of_every(self, pixels: u64) -> Self {
        match pixels as f64 {
            count if count == self.count => self,
            count => Self { count, sum: f64::NAN, ..Self::EMPTY },
        }
    }
}

pub fn summary(population: &Population, needs: Needs) -> Result<Arc<dyn Outcome<Summary>>> {
    match needs.distribution {
        true => counts::summary(population, needs.exact),
        false => reduce(population, None, Summarise { needs, only_valid: population.only_valid }),
    }
}

/// Each pixel weighs the fraction of it that is selected, times its value in `weights`, a plane on the
/// same grid. All but the median and the mode are worked out.
pub fn coverage_summary(population: &Population, weights: Option<Arc<Band>>) -> Result<Arc<dyn Outcome<Summary>>> {
    let needs = Needs { sum: true, spread: true, extremes: true, ..Needs::default() };
    reduce(population, weights, Summarise { needs, only_valid: true })
}

struct Summarise {
    needs: Needs,
    only_valid: bool,
}

impl Kernel for Summarise {
    /// With the number of pixels seen.
    type Part = (Moments, u64);
    type Output = Summary;

    fn part(&self, population: &Population, tiles: &[Tile]) -> Result<Self::Part> {
        with_pixel_type!(tiles[0].pixel_type, T => match tiles.get(1) {
            None => unweighted::<T>(population, &tiles[0], self.needs),
            Some(weights) => Ok((weighted::<T>(population, &tiles[0], weights), 0)),
        })
    }

    fn merge(&self, merged: &mut Self::Part, later: Self::Part) -> Result<()> {
        merged.0.merge(&later.0);
        merged.1 += later.1;
        Ok(())
    }

    fn merges_in_any_order(&self) -> bool {
        false
    }

    fn finish(&self, (moments, pixels): Self::Part) -> Summary {
        if self.only_valid { moments.summary() } else { moments.summary().of_every(pixels) }
    }
}

fn unweighted<T: Summand>(population: &Population, tile: &Tile, needs: Needs) -> Result<(Moments, u64)> {
    let (mut whole, mut partly, mut exact) = (Moments::default(), Weighted::default(), Ok(()));
    let mut add_run = |run: &[T]| {
        if needs.exact && exact.is_ok() {
            exact = moments::check_exact(run);
        }
        whole.merge(&moments::of_run(run, needs));
    };
    let pixels = gather(population, tile, &mut add_run, |value, fraction| partly.push(value.to_f64(), fraction));
    if let Some(partly) = partly.finish() {
        whole.merge(&partly);
    }
    exact.map(|()| (whole, pixels))
}

fn weighted<T: Pixel>(population: &Population, tile: &Tile, weights: &Tile) -> Moments {
    let weight_at: fn(&Tile, i64, i64) -> Option<f64> =
        with_pixel_type!(weights.pixel_type, W => |tile, column, row| tile.valid::<W>(column, row).map(W::to_f64));
    let mut weighted = Weighted::default();
    population.for_each_fraction(tile.window, |row, columns, fraction| {
        for column in columns {
            if let (Some(value), Some(weight)) = (tile.valid::<T>(column, row), weight_at(weights, column, row)) {
                weighted.push(value.to_f64(), fraction * weight);
            }
        }
    });
    weighted.finish().unwrap_or_default()
}

/// Values with weights, folded into moments a run at a time.
#[derive(Default)]
struct Weighted {
    values: Vec<f64>,
    weights: Vec<f64>,
    moments: Option<Moments>,
}

impl Weighted {
    const RUN: usize = RUN / 8;

    #[inline]
    fn push(&mut self, value: f64, weight: f64) {
        if self.values.len() == self.values.capacity() {
            self.flush();
            self.values.reserve(Self::RUN);
            self.weights.reserve(Self::RUN);
        }
        self.values.push(value);
        self.weights.push(weight);
    }

    fn flush(&mut self) {
        if !self.values.is_empty() {
            self.moments.get_or_insert_default().merge(&moments::of_weighted(&self.values, &self.weights));
        }
        self.values.clear();
        self.weights.clear();
    }

    fn finish(mut self) -> Option<Moments> {
        self.flush();
        self.moments
    }
}
