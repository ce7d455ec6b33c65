//! Counts of values between given edges.

use std::sync::Arc;

use sedonaj_model::{Error, Outcome, Result, Tile, with_pixel_type};

use super::Population;
use super::gather::gather;
use super::lanes::Summand;
use super::reduction::{Kernel, reduce};
use super::tally::Tally;

/// A bin holds its lower edge, and the last bin its upper edge too. Values outside are not counted.
pub fn histogram(population: &Population, edges: &[f64]) -> Result<Arc<dyn Outcome<Vec<i64>>>> {
    if edges.len() < 2 {
        return Err(Error::query(format!("a histogram needs at least two edges, but has {}", edges.len())));
    }
    if let Some(pair) = edges.windows(2).find(|pair| !pair.is_sorted()) {
        return Err(Error::query(format!(
            "the edges must be sorted in ascending order, but {} follows {}",
            pair[1], pair[0]
        )));
    }
    reduce(population, None, Histogram { edges: edges.to_vec() })
}

struct Histogram {
    edges: Vec<f64>,
}

impl Histogram {
    fn of_tile<T: Summand>(&self, population: &Population, tile: &Tile) -> Result<Vec<i64>> {
        let last = self.edges.len() - 1;
        let (range, inner) = (self.edges[0]..=self.edges[last], &self.edges[1..last]);
        let mut bins = vec![0; last];
        let mut add = |value: f64, count: i64| {
            bins[inner.partition_point(|&edge| edge <= value)] += count * i64::from(range.contains(&value))
        };
        if size_of::<T>() <= 2 {
            // There are few different values, and each need be looked up only once.
            Tally::of_tile::<T>(population, tile)?
                .into_counts()
                .into_iter()
                .for_each(|(value, count)| add(value, count as i64));
        } else {
            gather(population, tile, &mut |run: &[T]| run.iter().for_each(|value| add(value.to_f64(), 1)), |_, _| {});
        }
        Ok(bins)
    }
}

impl Kernel for Histogram {
    type Part = Vec<i64>;
    type Output = Vec<i64>;

    fn part(&self, population: &Population, tiles: &[Tile]) -> Result<Vec<i64>> {
        with_pixel_type!(tiles[0].pixel_type, T => self.of_tile::<T>(population, &tiles[0]))
    }

    fn merge(&self, merged: &mut Vec<i64>, later: Vec<i64>) -> Result<()> {
        merged.iter_mut().zip(later).for_each(|(count, more)| *count += more);
        Ok(())
    }

    fn merges_in_any_order(&self) -> bool {
        true
    }

    fn finish(&self, mut bins: Vec<i64>) -> Vec<i64> {
        bins.resize(self.edges.len() - 1, 0);
        bins
    }
}
