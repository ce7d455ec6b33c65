//! Results that keep their input's lattice and values: clipping, padding, and changes of type or nodata.

use std::sync::Arc;

use sedonaj_kernels::selection::{Rule, Selection};
use sedonaj_model::geometry::to_wkb;
use sedonaj_model::step::{Bytes, Step, Zone};
use sedonaj_model::{Band, Error, Grid, Layer, Nodata, PixelType, Raster, Recipe, Result, Window};

use super::Maker;
use super::maker::{Masks, spare_value};

fn fill_of(band: &Band, nodata: Option<f64>) -> Result<Option<Nodata>> {
    let given = nodata.map(|nodata| Nodata::fit(nodata, band.pixel_type)).transpose()?;
    Ok(given.or(spare_value(band)))
}

pub(super) fn zone_of(selection: &Selection) -> Zone {
    Zone { wkb: Bytes(to_wkb(&selection.geometry())), all_touched: selection.rule() == Rule::Touched }
}

impl Maker {
    /// The raster on `grid`, with each band, its axes ending in y and x, replaced and its name kept.
    pub(super) fn map_bands(
        &mut self,
        raster: &Raster,
        grid: Grid,
        mut make: impl FnMut(&mut Self, &Arc<Band>) -> Result<Band>,
    ) -> Result<Raster> {
        let named = |band: &Arc<Band>| Ok(Band { name: band.name.clone(), ..make(self, &raster.spatial_last(band))? });
        let bands = raster.bands.iter().map(named).collect::<Result<Vec<_>>>()?;
        Ok(Raster { grid, ..raster.with_bands(bands) })
    }

    /// The raster on `grid`, with each band a window of the [`Step::Fill`] that `recipe` gives for it.
    fn fill(
        &mut self,
        raster: &Raster,
        (grid, window): (Grid, Window),
        nodata: Option<f64>,
        recipe: impl Fn(&Arc<Band>) -> Recipe,
    ) -> Result<Raster> {
        let mut masks = Masks::default();
        self.map_bands(raster, grid, |maker, band| {
            let nodata = fill_of(band, nodata)?;
            let beneath_mask = if band.is_alpha() { Nodata::of(0_u8) } else { Nodata::lowest(band.pixel_type) };
            let filled = Recipe { nodata: nodata.or(Some(beneath_mask)), ..recipe(band) };
            let filled = maker.window_of(filled, band, &window)?.with_nodata(nodata);
            masks.mark(band, filled, |mask| maker.window_of(recipe(mask), band, &window))
        })
    }

    /// See [`super::pad`].
    pub fn pad(&mut self, raster: &Raster, window: &Window, nodata: Option<f64>) -> Result<Raster> {
        let grid = raster.grid.cropped(window);
        let whole = grid.window();
        self.fill(raster, (grid, whole), nodata, |band| {
            let part = band.window().intersection(window).unwrap_or_default();
            let layers = vec![Layer::at(Arc::new(band.cropped(&part)), part.x - window.x, part.y - window.y)];
            Recipe { layers, ..Recipe::over(band, Step::Fill { zone: None }) }.with_size(window.width, window.height)
        })
    }

    /// The pixels of a selection on its grid, with the others filled as by [`super::pad`]; `None` if it
    /// selects none.
    pub fn clip(
        &mut self,
        raster: &Raster,
        selection: &Selection,
        nodata: Option<f64>,
        crop: bool,
    ) -> Result<Option<Raster>> {
        raster.bands.iter().try_for_each(|band| fill_of(band, nodata).map(drop))?;
        // A point or line on the edge of a pixel has a box of no pixels, and yet selects some.
        let Some(outer) = selection.outer_box().or(selection.bounds()).filter(|_| !selection.is_empty()) else {
            return Ok(None);
        };
        let window = if crop { outer } else { raster.grid.window() };
        let zone = zone_of(selection);
        // The recipe spans the whole input, so that the cells of all clips of a file match its blocks.
        let recipe = |band: &Arc<Band>| Recipe::over(band, Step::Fill { zone: Some(zone.clone()) });
        self.fill(raster, (raster.grid.cropped(&window), window), nodata, recipe).map(Some)
    }

    /// The raster with the nodata pixels of one band, counted from 1, rewritten as its new nodata.
    pub fn replace_nodata(&mut self, raster: &Raster, number: i64, value: f64) -> Result<Raster> {
        let plane = raster.plane(number)?;
        if plane.nodata.is_none() {
            return Err(Error::query(format!(
                "band {number} has no nodata value to replace; use RS_SetBandNoDataValue"
            )));
        }
        let unmasked = Arc::new(Band { mask: None, ..Band::clone(&plane) });
        let recipe =
            Recipe { nodata: fill_of(&plane, Some(value))?, ..Recipe::over(&unmasked, Step::Fill { zone: None }) };
        let band = Band { name: plane.name.clone(), mask: plane.mask.clone(), ..self.band(recipe, &plane)? };
        let mut raster = raster.clone();
        let index = raster.band_index(number)?;
        raster.bands[index] = Arc::new(band);
        Ok(raster)
    }

    pub fn set_pixel_type(&mut self, raster: &Raster, pixel_type: PixelType) -> Result<Raster> {
        self.map_bands(raster, raster.grid.clone(), |maker, band| maker.convert(band, pixel_type))
    }

    /// Where the new type cannot hold the nodata, no value can be spared for one, so a mask takes over.
    pub(super) fn convert(&mut self, band: &Arc<Band>, pixel_type: PixelType) -> Result<Band> {
        if band.pixel_type == pixel_type {
            return Ok(Band::clone(band));
        }
        let held = band.nodata.and_then(|nodata| Nodata::held(nodata.to_f64(band.pixel_type), pixel_type));
        let has_invalid_values = band.nodata.is_some() || band.pixel_type.is_float();
        let (nodata, mask) = match held {
            Some(_) => (held, None),
            None if pixel_type.is_float() => (band.nodata.and(Nodata::held(f64::NAN, pixel_type)), None),
            None if !has_invalid_values => (None, band.mask.clone()),
            None if band.axes.len() == 2 => (None, Some(self.validity(band)?)),
            // One mask could not tell the planes apart.
            None => (Some(Nodata::lowest(pixel_type)), None),
        };
        Ok(Band { mask, ..self.band(Recipe { pixel_type, nodata, ..Recipe::over(band, Step::Convert) }, band)? })
    }
}
