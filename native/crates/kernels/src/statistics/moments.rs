//! Count, sum, spread and extremes, in a form that merges without losing digits.

use multiversion::multiversion;
use sedonaj_model::Result;

use super::lanes::{Summand, sum, weighted_sum};
use super::{Needs, Summary};

#[derive(Clone, Copy, Debug)]
pub(super) struct Moments {
    /// The number of values, or the sum of their weights.
    count: f64,
    /// The sum is these two together.
    integers: i128,
    reals: Sum,
    /// The mean is `pivot + offset`. Far from zero, one double could not tell close means apart.
    pivot: f64,
    offset: f64,
    /// The sum of squared deviations from the mean.
    squares: f64,
    min: f64,
    max: f64,
}

impl Default for Moments {
    fn default() -> Self {
        let (min, max) = (f64::INFINITY, f64::NEG_INFINITY);
        Self { count: 0.0, integers: 0, reals: Sum::default(), pivot: 0.0, offset: 0.0, squares: 0.0, min, max }
    }
}

impl Moments {
    pub fn merge(&mut self, later: &Self) {
        let count = self.count + later.count;
        if self.count == 0.0 {
            (self.pivot, self.offset) = (later.pivot, later.offset);
        } else if later.count != 0.0 && count != 0.0 {
            let apart = (later.pivot - self.pivot) + (later.offset - self.offset);
            let share = later.count / count;
            self.offset += apart * share;
            self.squares += apart * apart * share * self.count;
        }
        self.count = count;
        self.integers += later.integers;
        self.reals.add(later.reals.rounded);
        self.reals.lost += later.reals.lost;
        self.squares += later.squares;
        (self.min, self.max) = (self.min.min(later.min), self.max.max(later.max));
    }

    pub fn summary(&self) -> Summary {
        let Self { count, squares, min, max, .. } = *self;
        let sum = self.integers as f64 + self.reals.value();
        if count == 0.0 { Summary::EMPTY } else { Summary { count, sum, squares, min, max, ..Summary::EMPTY } }
    }

    /// Takes the weighted sums of the deviations from `pivot` and of their squares.
    fn with_spread(self, pivot: f64, deviations: f64, squares: f64) -> Self {
        let offset = deviations / self.count;
        let squares = squares - deviations * offset;
        Self { pivot, offset, squares: if squares < 0.0 { 0.0 } else { squares }, ..self }
    }
}

/// Of a run of valid values. Only what `needs` names is right.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn of_run<T: Summand>(values: &[T], needs: Needs) -> Moments {
    let mut moments = Moments { count: values.len() as f64, ..Moments::default() };
    if needs.sum || needs.spread {
        (moments.integers, moments.reals.rounded) = T::total(values);
    }
    if needs.spread {
        let total = moments.integers as f64 + moments.reals.rounded;
        // With a whole pivot, the deviations of narrow integers follow exactly from their sum.
        let is_narrow = size_of::<T>() <= 4 && !T::TYPE.is_float();
        let pivot = if is_narrow { (total / moments.count + 0.5).floor() } else { total / moments.count };
        let deviation = |value: T| value.to_f64() - pivot;
        let deviations = if is_narrow { total - pivot * moments.count } else { sum(values, deviation) };
        moments = moments.with_spread(pivot, deviations, sum(values, |value| deviation(value) * deviation(value)));
    }
    if needs.extremes {
        let (min, max) = T::extremes(values);
        (moments.min, moments.max) = (min.to_f64(), max.to_f64());
    }
    moments
}

/// All moments of at least one value.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn of_weighted(values: &[f64], weights: &[f64]) -> Moments {
    let (min, max) = f64::extremes(values);
    let reals = Sum { rounded: weighted_sum(values, weights, |value| value), lost: 0.0 };
    let moments = Moments { count: sum(weights, |weight| weight), reals, min, max, ..Moments::default() };
    if moments.count == 0.0 {
        return moments;
    }
    let pivot = if min == max { min } else { reals.rounded / moments.count };
    let squares = weighted_sum(values, weights, |value| (value - pivot) * (value - pivot));
    moments.with_spread(pivot, weighted_sum(values, weights, |value| value - pivot), squares)
}

/// Refuses a 64-bit integer that a double would round.
pub(super) fn check_exact<T: Summand>(values: &[T]) -> Result<()> {
    if size_of::<T>() == 8 && !T::TYPE.is_float() {
        let (min, max) = T::extremes(values);
        min.to_exact_f64().and(max.to_exact_f64())?;
    }
    Ok(())
}

/// A sum that keeps what each addition rounds away.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sum {
    rounded: f64,
    lost: f64,
}

impl Sum {
    #[inline]
    pub fn add(&mut self, term: f64) {
        let rounded = self.rounded + term;
        let taken = rounded - self.rounded;
        self.lost += (self.rounded - (rounded - taken)) + (term - taken);
        self.rounded = rounded;
    }

    pub fn value(&self) -> f64 {
        if self.rounded.is_finite() { self.rounded + self.lost } else { self.rounded }
    }
}
