//! Results that measure or picture one raster: terrain, neighbourhoods, areas, zones and colours.

use std::sync::Arc;

use sedonaj_kernels::derived::area::PixelAreas;
use sedonaj_kernels::derived::colors::ColorMap;
use sedonaj_kernels::derived::focal::Statistic;
use sedonaj_kernels::derived::terrain::Measure;
use sedonaj_kernels::selection::{Rule, Selection};
use sedonaj_model::geometry::{Placement, from_wkb};
use sedonaj_model::step::Step;
use sedonaj_model::{Band, Crs, Error, Grid, Layer, Nodata, PixelType, Raster, Recipe, Result};

use super::Maker;
use super::maker::doubles;
use super::refill::zone_of;

impl Maker {
    /// A plane with the axes y and x. Without inputs it is never computed at once, as it costs nothing to keep.
    pub(super) fn plane(&mut self, recipe: Recipe) -> Result<Band> {
        let plain = Band::plane(recipe.pixel_type, 1, 1);
        let like = if recipe.layers.is_empty() { plain } else { plain.with_data(Vec::<u8>::new()) };
        self.band(recipe, &like)
    }

    /// Of band 1, whose heights may have a stated unit.
    pub fn terrain(&mut self, raster: &Raster, measure: Measure, metres_per_height: Option<f64>) -> Result<Raster> {
        let grid = &raster.grid;
        grid.transform.check_invertible()?;
        // A CRS that PROJ does not know says no more of the ground than none.
        let crs = grid.crs.as_ref().filter(|crs| crs.check().is_ok()).cloned();
        let step = Step::Terrain { measure, transform: grid.transform, in_degrees: false, crs, metres_per_height };
        let recipe = Recipe::plane(grid, measure.pixels(), step, vec![Layer::round(raster.plane(1)?, grid)]);
        Ok(Raster::new(grid.clone(), [self.plane(recipe)?]))
    }

    /// Of every band, over squares with this side.
    pub fn focal(&mut self, raster: &Raster, statistic: Statistic, size: i64) -> Result<Raster> {
        let most = 2 * Step::LARGEST_RADIUS + 1;
        if !(1..=most).contains(&size) || size % 2 == 0 {
            return Err(Error::query(format!("the size {size} must be an odd number from 1 to {most}")));
        }
        self.each_band(raster, &Step::Focal { statistic, radius: size / 2 })
    }

    /// A step that makes doubles of each band.
    pub(super) fn each_band(&mut self, raster: &Raster, step: &Step) -> Result<Raster> {
        let (pixel_type, nodata) = doubles();
        self.map_bands(raster, raster.grid.clone(), |maker, band| {
            let layers = vec![Layer::round(band.clone(), &raster.grid)];
            maker.band(Recipe { pixel_type, nodata: Some(nodata), layers, ..Recipe::over(band, step.clone()) }, band)
        })
    }

    pub fn pixel_area(&mut self, grid: &Grid) -> Result<Raster> {
        PixelAreas::new(grid)?;
        Ok(Raster::new(
            grid.clone(),
            [self.plane(Recipe::plane(grid, doubles(), Step::Area(grid.clone()), Vec::new()))?],
        ))
    }

    /// Each pixel gets the value of the last zone that holds its centre.
    pub fn rasterize<'a>(
        &mut self,
        grid: &Grid,
        zones: impl Iterator<Item = ((&'a [u8], Option<&'a Crs>), f64)>,
    ) -> Result<Raster> {
        let mut kept = Vec::new();
        for ((wkb, crs), value) in zones {
            if !value.is_finite() {
                return Err(Error::query(format!("the value {value} of a zone is not finite")));
            }
            let selection = Selection::in_pixels(
                &Placement::new(grid, crs)?.to_pixels(from_wkb(wkb)?)?,
                grid.window(),
                Rule::Centre,
            );
            kept.extend(selection.bounds().map(|_| (zone_of(&selection), value)));
        }
        Ok(Raster::new(grid.clone(), [self.plane(Recipe::plane(grid, doubles(), Step::Rasterize(kept), Vec::new()))?]))
    }

    /// Red, green, blue and alpha for band 1. The alpha band is the mask of the others.
    pub fn colorize(&mut self, raster: &Raster, map: &str, min: f64, max: f64) -> Result<Raster> {
        ColorMap::parse(map)?;
        if !(min < max && (max - min).is_finite()) {
            return Err(Error::query(format!("the range from {min} to {max} must be finite and rise")));
        }
        let plane = raster.plane(1)?;
        let mut channel = |channel| {
            let step = Step::Color { map: map.to_owned(), channel, min, max };
            let recipe =
                Recipe::plane(&raster.grid, (PixelType::UInt8, Nodata::of(0_u8)), step, vec![plane.clone().into()]);
            self.plane(Recipe { nodata: None, ..recipe })
        };
        let (colors, alpha) = ([channel(0)?, channel(1)?, channel(2)?], channel(3)?);
        let mask = Arc::new(alpha.clone());
        let colors = colors.map(|band| Band { mask: Some(mask.clone()), ..band });
        Ok(Raster::new(
            raster.grid.clone(),
            colors.into_iter().chain([Band { name: Some(Band::ALPHA.into()), ..alpha }]),
        ))
    }
}
