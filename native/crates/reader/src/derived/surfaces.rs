//! Convolution, gaps, classes, distances, regions and interpolation.

use geo::Coord;
use itertools::Itertools;
use sedonaj_kernels::derived::plan::Plan;
use sedonaj_model::crs::{Transformer, is_finite};
use sedonaj_model::step::Step;
use sedonaj_model::{Band, Crs, Error, Grid, Layer, Raster, Recipe, Result};

use super::Maker;
use super::maker::doubles;

/// Refuses now what following the step would.
fn checked(step: Step, grid: &Grid, layers: &[Layer]) -> Result<Step> {
    Plan::new(Recipe::plane(grid, doubles(), step.clone(), layers.to_vec()).into()).map(|_| step)
}

fn blank(grid: &Grid) -> [Layer; 1] {
    [std::sync::Arc::new(Band::plane(doubles().0, grid.width, grid.height)).into()]
}

impl Maker {
    pub fn convolve(&mut self, raster: &Raster, weights: Vec<Vec<f64>>) -> Result<Raster> {
        self.each_band(raster, &checked(Step::Convolve(weights), &raster.grid, &blank(&raster.grid))?)
    }

    pub fn fill_gaps(&mut self, raster: &Raster, radius: i64) -> Result<Raster> {
        if !(1..=Step::LARGEST_RADIUS).contains(&radius) {
            return Err(Error::query(format!("the reach {radius} must be from 1 to {} pixels", Step::LARGEST_RADIUS)));
        }
        self.each_band(raster, &Step::FillGaps { radius })
    }

    pub fn reclassify(&mut self, raster: &Raster, from: &[f64], to: &[f64], otherwise: Option<f64>) -> Result<Raster> {
        if from.len() != to.len() {
            return Err(Error::query(format!("there are {} old values, but {} new ones", from.len(), to.len())));
        }
        if let Some(value) = from.iter().chain(to).chain(&otherwise).find(|value| !value.is_finite()) {
            return Err(Error::query(format!("the value {value} is not finite")));
        }
        if let Some(value) = from.iter().duplicates_by(|value| (**value + 0.0).to_bits()).next() {
            return Err(Error::query(format!("the old value {value} is listed twice")));
        }
        self.each_band(
            raster,
            &Step::Reclassify { classes: from.iter().copied().zip(to.iter().copied()).collect(), otherwise },
        )
    }

    /// Of band 1.
    pub fn distance(&mut self, raster: &Raster, most: Option<f64>) -> Result<Raster> {
        if let Some(most) = most.filter(|most| !(0.0..).contains(most)) {
            return Err(Error::query(format!("the greatest distance must be 0 or more, not {most}")));
        }
        let step = Step::Distance { grid: raster.grid.clone(), most: most.filter(|most| most.is_finite()) };
        self.of_first_band(raster, step)
    }

    /// Of band 1.
    pub fn region_size(&mut self, raster: &Raster) -> Result<Raster> {
        self.of_first_band(raster, Step::RegionSize)
    }

    fn of_first_band(&mut self, raster: &Raster, step: Step) -> Result<Raster> {
        let (grid, layers) = (&raster.grid, vec![Layer::round(raster.plane(1)?, &raster.grid)]);
        let recipe = Recipe::plane(grid, doubles(), checked(step, grid, &layers)?, layers);
        Ok(Raster::new(grid.clone(), [self.plane(recipe)?]))
    }

    pub fn sieve(&mut self, raster: &Raster, pixels: i64) -> Result<Raster> {
        let least = u64::try_from(pixels).map_err(|_| Error::query(format!("a region cannot have {pixels} pixels")))?;
        let sieved = |number: i64| {
            let plane = raster.plane(number)?;
            let recipe = Recipe {
                layers: vec![Layer::round(plane.clone(), &raster.grid)],
                ..Recipe::over(&plane, Step::Sieve { least })
            };
            match plane.is_alpha() {
                true => Ok(Band::clone(&plane)),
                false => Ok(Band { name: plane.name.clone(), mask: plane.mask.clone(), ..self.band(recipe, &plane)? }),
            }
        };
        Ok(raster.with_bands((1..=raster.bands.len() as i64).map(sieved).collect::<Result<Vec<_>>>()?))
    }

    pub fn interpolate<'a>(
        &mut self,
        grid: &Grid,
        stations: impl Iterator<Item = (Coord, Option<&'a Crs>, f64)>,
    ) -> Result<Raster> {
        let mesh = grid.crs.as_ref().map(Crs::mesh).transpose()?.flatten();
        let target = mesh.as_ref().map_or(grid.crs.as_ref(), |mesh| mesh.base());
        let mut points = Vec::new();
        for (crs, alike) in &stations.chunk_by(|(_, crs, _)| *crs) {
            let (mut places, values): (Vec<_>, Vec<_>) = alike.map(|(place, _, value)| (place, value)).unzip();
            Transformer::between(crs, target)?.iter().try_for_each(|way| way.transform_coords(&mut places))?;
            if !places.iter().all(is_finite) {
                return Err(Error::data("a point has no place in the reference's CRS"));
            }
            points.extend(places.into_iter().zip(values).map(|(place, value)| [place.x, place.y, value]));
        }
        // Rows come in any order, and the twelfth nearest may be a tie.
        points.sort_by(|one, other| one.partial_cmp(other).unwrap_or(std::cmp::Ordering::Equal));
        let step = checked(Step::Interpolate { grid: grid.clone(), points }, grid, &[])?;
        Ok(Raster::new(grid.clone(), [self.plane(Recipe::plane(grid, doubles(), step, Vec::new()))?]))
    }
}
