//! Statistics that need the whole distribution: value counts, quantiles, median and mode.

use std::sync::Arc;

use sedonaj_model::{Band, Error, Outcome, PixelType, Result, Tile, with_pixel_type};

use super::gather::gather;
use super::lanes::Summand;
use super::moments::{Sum, check_exact};
use super::reduction::{Kernel, reduce};
use super::tally::{Counts, Tally};
use super::{Needs, Population, Summary};
use crate::selection::Rule;

/// Each value with its number of pixels, or of fractions of pixels, by ascending value. Refuses a
/// 64-bit integer that a double would round, and so merge with its neighbour.
pub fn value_counts(population: &Population) -> Result<Arc<dyn Outcome<Arc<Counts>>>> {
    distribution(population, true, |counts, _| Arc::new(counts))
}

/// As [`value_counts`], with each pixel times its value in `weights`, a plane on the same grid.
pub fn weighed_counts(population: &Population, weights: Arc<Band>) -> Result<Arc<dyn Outcome<Arc<Counts>>>> {
    reduce(
        population,
        Some(weights),
        Distribution { has_fractions: true, exact: true, finish: |counts, _| Arc::new(counts) },
    )
}

/// Interpolated between the two nearest ranks. `None` if there is no valid pixel.
pub fn quantiles(population: &Population, fractions: &[f64]) -> Result<Arc<dyn Outcome<Option<Vec<f64>>>>> {
    if let Some(fraction) = fractions.iter().find(|fraction| !(0.0..=1.0).contains(*fraction)) {
        return Err(Error::query(format!("the fraction {fraction} is not between 0 and 1")));
    }
    let fractions = fractions.to_vec();
    distribution(population, false, move |counts, _| {
        let ranks = Ranks::new(counts)?;
        Some(fractions.iter().map(|&fraction| ranks.quantile(fraction)).collect())
    })
}

pub(super) fn summary(population: &Population, needs: Needs) -> Result<Arc<dyn Outcome<Summary>>> {
    let only_valid = population.only_valid;
    distribution(population, needs.exact, move |counts, pixels| {
        let summary = summarise(counts, needs.quantile.map_or(0.5, f64::from_bits)).unwrap_or(Summary::EMPTY);
        if only_valid { summary } else { summary.of_every(pixels) }
    })
}

fn summarise(counts: Counts, fraction: f64) -> Option<Summary> {
    let (min, max) = (counts.first()?.0, counts.last()?.0);
    let (count, sum) = (counts.iter().map(|(_, count)| count).sum(), total(&counts, |value| value));
    let mean = if min == max { min } else { sum / count };
    let squares = total(&counts, |value| (value - mean) * (value - mean));
    // Of equal counts this takes the last, which has the largest value.
    let mode = counts.iter().max_by(|a, b| a.1.total_cmp(&b.1))?.0;
    let ranks = Ranks::new(counts)?;
    Some(Summary {
        count,
        sum,
        squares,
        min,
        max,
        mode,
        median: ranks.quantile(0.5),
        quantile: ranks.quantile(fraction),
    })
}

fn total(counts: &Counts, term: impl Fn(f64) -> f64) -> f64 {
    let mut sum = Sum::default();
    counts.iter().for_each(|&(value, count)| sum.add(term(value) * count));
    sum.value()
}

/// Each value, with the number of pixels up to and including it.
struct Ranks {
    cumulative: Counts,
    count: f64,
}

impl Ranks {
    fn new(mut cumulative: Counts) -> Option<Self> {
        let mut count = 0.0;
        for (_, own) in &mut cumulative {
            count += *own;
            *own = count;
        }
        (count > 0.0).then_some(Self { cumulative, count })
    }

    fn quantile(&self, fraction: f64) -> f64 {
        let value = |rank: f64| self.cumulative[self.cumulative.partition_point(|(_, up_to)| *up_to <= rank)].0;
        let rank = (self.count - 1.0) * fraction;
        between(value(rank.floor()), value(rank.ceil()), rank.fract())
    }
}

/// A share of the way from one value to another.
#[inline]
pub(crate) fn between(below: f64, above: f64, share: f64) -> f64 {
    match above - below {
        _ if below == above => below,
        step if step.is_finite() => below + step * share,
        _ => below * (1.0 - share) + above * share,
    }
}

fn distribution<T: Clone + Send + 'static>(
    population: &Population,
    exact: bool,
    finish: impl Fn(Counts, u64) -> T + Send + Sync + 'static,
) -> Result<Arc<dyn Outcome<T>>> {
    let has_fractions = population.zone.as_ref().is_some_and(|zone| zone.rule() == Rule::Coverage);
    reduce(population, None, Distribution { has_fractions, exact, finish })
}

fn check_tile_exact<T: Summand>(population: &Population, tile: &Tile) -> Result<()> {
    let (mut whole, mut partly) = (Ok(()), Ok(()));
    if matches!(T::TYPE, PixelType::Int64 | PixelType::UInt64) {
        let mut check_run = |run: &[T]| whole = whole.clone().and(check_exact(run));
        gather(population, tile, &mut check_run, |value, _| partly = partly.clone().and(check_exact(&[value])));
    }
    whole.and(partly)
}

struct Distribution<F> {
    has_fractions: bool,
    exact: bool,
    /// Also takes the number of pixels seen.
    finish: F,
}

impl<T: Clone + Send, F: Fn(Counts, u64) -> T + Send + Sync + 'static> Kernel for Distribution<F> {
    type Part = Tally;
    type Output = T;

    fn part(&self, population: &Population, tiles: &[Tile]) -> Result<Tally> {
        with_pixel_type!(tiles[0].pixel_type, P => {
            if self.exact {
                check_tile_exact::<P>(population, &tiles[0])?;
            }
            match tiles.get(1) {
                Some(weights) => Tally::of_weighed::<P>(population, &tiles[0], weights),
                None => Tally::of_tile::<P>(population, &tiles[0]),
            }
        })
    }

    fn merge(&self, merged: &mut Tally, later: Tally) -> Result<()> {
        merged.merge(later)
    }

    fn merges_in_any_order(&self) -> bool {
        !self.has_fractions
    }

    fn bytes(part: &Tally) -> usize {
        part.bytes()
    }

    fn finish(&self, merged: Tally) -> T {
        let pixels = merged.pixels;
        (self.finish)(merged.into_counts(), pixels)
    }
}
