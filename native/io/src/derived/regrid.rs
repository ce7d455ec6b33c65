//! Results on another grid.

use std::sync::Arc;

use sedonaj_raster::derived::warp::{Algorithm, Mapping, grids};
use sedonaj_raster::{Band, Grid, Nodata, PixelType, Raster, Result};

use super::Maker;
use super::maker::{all_valid, zero_as_nodata};
use super::recipe::{Recipe, Step};

/// What becomes of the pixels that a band without nodata or a mask does not reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Uncovered {
    Zero,
    /// NaN for floats, and masked for integers.
    Invalid,
}

impl Maker {
    pub fn warp(&mut self, raster: &Raster, grid: &Grid, algorithm: Algorithm, uncovered: Uncovered) -> Result<Raster> {
        Mapping::new(&raster.grid, grid)?;
        if algorithm != Algorithm::Sum
            && grids::coinciding(&raster.grid, grid) == Some(grid.window())
            && raster.grid.transform == grid.transform
        {
            return Ok(Raster { grid: grid.clone(), ..raster.clone() });
        }
        // Bands that share a mask go on sharing one, which for loaded pixels means one buffer.
        let mut masks = Vec::new();
        self.map_bands(raster, grid.clone(), |maker, band| {
            maker.warp_band(band, (&raster.grid, grid), algorithm, uncovered, &mut masks)
        })
    }

    /// `masks` holds each mask of the input that has been warped, or `None` for all of it, with the result.
    fn warp_band(
        &mut self,
        band: &Arc<Band>,
        (source, output): (&Grid, &Grid),
        algorithm: Algorithm,
        uncovered: Uncovered,
        masks: &mut Vec<(Option<Arc<Band>>, Arc<Band>)>,
    ) -> Result<Band> {
        let recipe = |band: &Arc<Band>, algorithm| {
            let step = Step::Warp { algorithm, source: source.clone(), output: output.clone() };
            Recipe::over(band, step).with_size(output.width, output.height)
        };
        let needs_marks = band.mask.is_some() || (uncovered == Uncovered::Invalid && !band.is_alpha());
        let (pixel_type, nodata) = match algorithm {
            Algorithm::Sum => (PixelType::Float64, Some(Nodata::of(f64::NAN))),
            _ => (band.pixel_type, band.nodata.or(Nodata::held(f64::NAN, band.pixel_type).filter(|_| needs_marks))),
        };
        let mut warped = self.band(Recipe { pixel_type, nodata, ..recipe(band, algorithm) }, band)?;
        if needs_marks && nodata.is_none() {
            let known =
                masks.iter().find(|(own, _)| own.as_ref().map(Arc::as_ptr) == band.mask.as_ref().map(Arc::as_ptr));
            warped.mask = known.map(|(_, mask)| mask.clone());
            if warped.mask.is_none() {
                let mask = zero_as_nodata(&band.mask.clone().unwrap_or_else(|| all_valid(band.window())));
                let algorithm = if algorithm.takes_areas() { Algorithm::Average } else { Algorithm::Nearest };
                let mask = Arc::new(self.band(recipe(&mask, algorithm), band)?.with_nodata(None));
                masks.push((band.mask.clone(), mask.clone()));
                warped.mask = Some(mask);
            }
        }
        Ok(warped)
    }

    /// See [`super::align`].
    pub fn align(&mut self, band: &Arc<Band>, from: &Grid, to: &Grid) -> Result<Arc<Band>> {
        let window = grids::coinciding(to, from).filter(|window| window.intersection(&from.window()) == Some(*window));
        match window {
            Some(window) if window == from.window() => Ok(band.clone()),
            Some(window) => Ok(Arc::new(band.cropped(&window))),
            None => {
                Mapping::new(from, to)?;
                self.warp_band(band, (from, to), Algorithm::Nearest, Uncovered::Invalid, &mut Vec::new()).map(Arc::new)
            }
        }
    }
}
