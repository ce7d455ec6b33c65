//! Summary, zonal and coverage statistics.

use std::sync::Arc;

use sedonaj_model::packing::Scaling;
use sedonaj_model::{Band, Outcome, Pixel, Result, Tile, with_pixel_type};

use super::gather::{RUN, gather, gather_weighed};
use super::lanes::Summand;
use super::moments::{self, Moments};
use super::reduction::{Kernel, reduce};
use super::{Needs, Population, Summary, counts};

pub fn summary(population: &Population, needs: Needs) -> Result<Arc<dyn Outcome<Summary>>> {
    if needs.distribution {
        return counts::summary(population, needs);
    }
    let kernel = Summarise { needs, only_valid: population.only_valid, scaling: None };
    // The stored integers are a quarter of the bytes of their values, or less.
    match population.only_valid.then(|| population.plane.stored_integers()).flatten() {
        Some((stored, scaling)) => {
            let population = Population { plane: Arc::new(stored), ..population.clone() };
            reduce(&population, None, Summarise { scaling: Some(scaling), ..kernel })
        }
        None => reduce(population, None, kernel),
    }
}

/// Each pixel weighs the fraction of it that is selected, times its value in `weights`, a plane on the
/// same grid. All but the median and the mode are worked out.
pub fn coverage_summary(population: &Population, weights: Option<Arc<Band>>) -> Result<Arc<dyn Outcome<Summary>>> {
    let needs = Needs { sum: true, spread: true, extremes: true, ..Needs::default() };
    reduce(population, weights, Summarise { needs, only_valid: true, scaling: None })
}

struct Summarise {
    needs: Needs,
    only_valid: bool,
    /// From the pixels that are read to the values.
    scaling: Option<Scaling>,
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
        let summary = self.scaling.map_or(moments.summary(), |scaling| moments.summary().scaled(scaling));
        if self.only_valid { summary } else { summary.of_every(pixels) }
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
    let mut weighted = Weighted::default();
    gather_weighed::<T>(population, tile, weights, |value, weight| weighted.push(value, weight));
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
