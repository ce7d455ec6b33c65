//! How often each value occurs. Memory follows the number of different values, not of pixels.

use std::cmp::Ordering;

use itertools::Itertools;
use sedonaj_model::{Error, Result, Tile};

use super::Population;
use super::gather::{gather, gather_weighed};
use super::lanes::Summand;

/// Values with their counts, ascending. Doubles count exactly up to 2^53, and also hold fractions.
pub type Counts = Vec<(f64, f64)>;

/// At 16 bytes each.
const MOST_VALUES: usize = 100_000_000;
const BATCH: usize = 1 << 18;

#[derive(Default)]
pub(super) struct Tally {
    /// Each is less than half as long as the one before, so a value is merged few times.
    layers: Vec<Counts>,
    /// Whole pixels seen, valid or not.
    pub pixels: u64,
}

impl Tally {
    pub fn of_tile<T: Summand>(population: &Population, tile: &Tile) -> Result<Self> {
        let (mut tally, mut outcome) = (Self::default(), Ok(()));
        let (mut batch, mut partly) = (Vec::with_capacity(tile.window.pixels().min(BATCH)), Counts::new());
        let mut add_run = |run: &[T]| {
            if batch.len() + run.len() > BATCH {
                if outcome.is_ok() {
                    outcome = tally.add(counted(&mut batch));
                }
                batch.clear();
            }
            batch.extend_from_slice(run);
        };
        let pixels =
            gather(population, tile, &mut add_run, |value, fraction| partly.push((value.to_f64() + 0.0, fraction)));
        outcome?;
        tally.add(counted(&mut batch))?;
        partly.sort_by(|a, b| a.0.total_cmp(&b.0));
        tally.add(joined(partly.into_iter()))?;
        Ok(Self { pixels, ..tally })
    }

    pub fn of_weighed<T: Summand>(population: &Population, tile: &Tile, weights: &Tile) -> Result<Self> {
        let (mut tally, mut runs) = (Self::default(), Counts::new());
        gather_weighed::<T>(population, tile, weights, |value, weight| match runs.last_mut() {
            Some(last) if last.0 == value => last.1 += weight,
            _ => runs.push((value + 0.0, weight)),
        });
        runs.sort_by(|a, b| a.0.total_cmp(&b.0));
        tally.add(joined(runs.into_iter())).map(|()| tally)
    }

    pub fn merge(&mut self, later: Self) -> Result<()> {
        self.pixels += later.pixels;
        later.layers.into_iter().try_for_each(|counts| self.add(counts))
    }

    pub fn bytes(&self) -> usize {
        self.layers.iter().map(|counts| counts.capacity() * size_of::<(f64, f64)>()).sum()
    }

    pub fn into_counts(self) -> Counts {
        self.layers.into_iter().rev().reduce(|later, earlier| merged(earlier, &later)).unwrap_or_default()
    }

    fn add(&mut self, mut counts: Counts) -> Result<()> {
        if counts.is_empty() {
            return Ok(());
        }
        let crowded = self.layers.iter().map(Vec::len).sum::<usize>() + counts.len() > MOST_VALUES * 5 / 4;
        while let Some(earlier) = self.layers.pop_if(|earlier| crowded || earlier.len() <= 2 * counts.len()) {
            counts = merged(earlier, &counts);
        }
        if counts.len() > MOST_VALUES {
            return Err(Error::memory(format!(
                "the pixels have more than {MOST_VALUES} different values, too many to rank or count; \
                 round them, or use RS_Histogram"
            )));
        }
        self.layers.push(counts);
        Ok(())
    }
}

fn counted<T: Summand>(values: &mut [T]) -> Counts {
    if !T::TYPE.is_float() && size_of::<T>() <= 4 && !values.is_empty() {
        let (min, max) = T::extremes(values);
        let (min, max) = (min.to_f64(), max.to_f64());
        if max - min < 8.0 * values.len() as f64 {
            let mut table = vec![0_u32; (max - min) as usize + 1];
            values.iter().for_each(|value| table[(value.to_f64() - min) as u32 as usize] += 1);
            let found = table.iter().zip(0_u32..).filter(|(count, _)| **count > 0);
            return found.map(|(&count, above)| (min + f64::from(above), f64::from(count))).collect();
        }
    }
    values.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
    // Adding zero makes -0 the same as 0.
    joined(values.iter().map(|value| (value.to_f64() + 0.0, 1.0)))
}

fn joined(sorted: impl Iterator<Item = (f64, f64)>) -> Counts {
    sorted.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) }).collect()
}

/// Merges from the end, in place, because `counts` may be most of the memory there is.
fn merged(mut counts: Counts, other: &[(f64, f64)]) -> Counts {
    let (mut own, mut others) = (counts.len(), other.len());
    counts.reserve_exact(others);
    counts.resize(own + others, (0.0, 0.0));
    let mut free = counts.len();
    while own > 0 && others > 0 {
        let (a, b) = (counts[own - 1], other[others - 1]);
        let (takes_a, takes_b) = (a.0 >= b.0, b.0 >= a.0);
        free -= 1;
        counts[free] = (if a.0 > b.0 { a.0 } else { b.0 }, a.1 * f64::from(takes_a) + b.1 * f64::from(takes_b));
        (own, others) = (own - usize::from(takes_a), others - usize::from(takes_b));
    }
    counts[..others].copy_from_slice(&other[..others]);
    counts.drain(own + others..free);
    counts.shrink_to_fit();
    counts
}
