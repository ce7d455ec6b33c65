//! The statistics that can be asked for, what each needs, and their results.

use std::ops::BitOr;

use sedonaj_model::Result;
use sedonaj_model::packing::Scaling;
use sedonaj_model::step::statistic;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    Count,
    Sum,
    Mean,
    Median,
    Quantile(f64),
    Mode,
    PopulationStddev,
    SampleStddev,
    SampleVariance,
    Min,
    Max,
}

impl Statistic {
    /// Looks a name up among `known`, in any case, unless it is a percentile's.
    pub fn parse(name: &str, known: &[(&str, Self)]) -> Result<Self> {
        statistic(name, known, Self::Quantile)
    }

    pub fn needs(self) -> Needs {
        let none = Needs::default();
        match self {
            Self::Count => none,
            Self::Sum | Self::Mean => Needs { sum: true, ..none },
            Self::Median => Needs { distribution: true, ..none },
            Self::Quantile(fraction) => Needs { distribution: true, quantile: Some(fraction.to_bits()), ..none },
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
    pub(super) distribution: bool,
    pub(super) exact: bool,
    /// The bits of a fraction. A summary has room for one.
    pub(super) quantile: Option<u64>,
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
            quantile: self.quantile.or(other.quantile),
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
    pub(super) quantile: f64,
    pub(super) mode: f64,
}

impl Summary {
    pub(super) const EMPTY: Self = {
        let nan = f64::NAN;
        Self { count: 0.0, sum: 0.0, squares: nan, min: nan, max: nan, median: nan, quantile: nan, mode: nan }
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
            Statistic::Quantile(_) => self.quantile,
            Statistic::Mode => self.mode,
            Statistic::PopulationStddev => (self.squares / self.count).sqrt(),
            Statistic::SampleStddev => sample_variance().sqrt(),
            Statistic::SampleVariance => sample_variance(),
            Statistic::Min => self.min,
            Statistic::Max => self.max,
        }
    }

    /// Of the values, from the moments of their stored numbers.
    pub(super) fn scaled(self, Scaling { scale, offset }: Scaling) -> Self {
        let (one, other) = (self.min * scale + offset, self.max * scale + offset);
        let (min, max) = if scale < 0.0 { (other, one) } else { (one, other) };
        let sum = if self.is_empty() { 0.0 } else { self.sum * scale + self.count * offset };
        Self { sum, squares: self.squares * scale * scale, min, max, ..self }
    }

    /// For a population that takes invalid pixels too. Any that were left out all the same are NaN.
    pub(super) fn of_every(self, pixels: u64) -> Self {
        match pixels as f64 {
            count if count == self.count => self,
            count => Self { count, sum: f64::NAN, ..Self::EMPTY },
        }
    }
}
