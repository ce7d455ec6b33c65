//! Results on another grid.

use std::sync::Arc;

use sedonaj_kernels::derived::warp::{Algorithm, Mapping, grids};
use sedonaj_model::step::Step;
use sedonaj_model::{Band, Grid, Layer, Raster, Recipe, Result, Window};

use super::Maker;
use super::maker::{Masks, doubles, spare_value};

impl Maker {
    /// Pixels that the raster does not reach are invalid.
    pub fn warp(&mut self, raster: &Raster, grid: &Grid, algorithm: Algorithm) -> Result<Raster> {
        Mapping::new(&raster.grid, grid)?;
        if algorithm != Algorithm::Sum
            && grids::coinciding(&raster.grid, grid) == Some(grid.window())
            && raster.grid.transform == grid.transform
        {
            return Ok(Raster { grid: grid.clone(), ..raster.clone() });
        }
        let mut warp = Warp::new(&raster.grid, grid, algorithm);
        self.map_bands(raster, grid.clone(), |maker, band| warp.band(maker, band))
    }

    /// See [`super::align`].
    pub fn align(&mut self, band: &Arc<Band>, from: &Grid, to: &Grid) -> Result<Arc<Band>> {
        let window = grids::coinciding(to, from).filter(|window| window.intersection(&from.window()) == Some(*window));
        match window {
            Some(window) if window == from.window() => Ok(band.clone()),
            Some(window) => Ok(Arc::new(band.cropped(&window))),
            None => {
                Mapping::new(from, to)?;
                Warp::new(from, to, Algorithm::Nearest).band(self, band).map(Arc::new)
            }
        }
    }
}

/// From one grid to another, for any number of bands.
struct Warp<'a> {
    /// Without the columns that repeat earlier ones.
    source: Grid,
    output: &'a Grid,
    algorithm: Algorithm,
    leaves_gaps: bool,
    masks: Masks,
}

impl<'a> Warp<'a> {
    fn new(source: &Grid, output: &'a Grid, algorithm: Algorithm) -> Self {
        let width = grids::columns_for_turn(source).map_or(source.width, |columns| columns.min(source.width));
        let leaves_gaps = !grids::holds(source, output);
        Self { source: Grid { width, ..source.clone() }, output, algorithm, leaves_gaps, masks: Masks::default() }
    }

    fn band(&mut self, maker: &mut Maker, band: &Arc<Band>) -> Result<Band> {
        let Self { source, output, algorithm, leaves_gaps, masks } = self;
        let recipe = |band: &Arc<Band>, algorithm| {
            let step = Step::Warp { algorithm, source: source.clone(), output: Grid::clone(output) };
            let first_turn = Arc::new(band.cropped(&Window { width: source.width, ..band.window() }));
            let layers = vec![Layer::round(first_turn, source)];
            Recipe { layers, ..Recipe::over(band, step) }.with_size(output.width, output.height)
        };
        let has_gaps = *leaves_gaps || band.mask.is_some();
        let (pixel_type, nodata) = match algorithm {
            Algorithm::Sum => (doubles().0, Some(doubles().1)),
            _ => (band.pixel_type, if has_gaps { spare_value(band) } else { band.nodata }),
        };
        let warped = maker.band(Recipe { pixel_type, nodata, ..recipe(band, *algorithm) }, band)?;
        if !has_gaps {
            return Ok(warped);
        }
        let of_mask = if algorithm.takes_areas() { Algorithm::Average } else { Algorithm::Nearest };
        masks.mark(band, warped, |mask| maker.band(recipe(mask, of_mask), band))
    }
}
