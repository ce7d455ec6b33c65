//! Rasters made from other rasters.
//!
//! Each band is a recipe: one step over some input bands. Where the inputs are loaded, the [`Maker`]
//! follows the recipe at once. Otherwise the band stays unloaded and carries the recipe as its format,
//! and the reader computes any window of it from windows of the inputs.

mod analysis;
mod combine;
mod maker;
mod overviews;
mod refill;
mod regrid;
mod surfaces;

use std::sync::Arc;

use sedonaj_model::{Band, Grid, Raster, Result, Window};

pub use maker::Maker;
pub use overviews::overviews;

/// A window of the raster that may overhang it. The overhang, and every invalid pixel, gets the fill, which
/// becomes the nodata: `nodata`, else the band's own, else NaN. Integers that have none get a mask.
pub fn pad(raster: &Raster, window: &Window, nodata: Option<f64>) -> Result<Raster> {
    Maker::default().pad(raster, window, nodata)
}

/// A plane that lies on `from`, on the grid `to` by nearest pixel, and invalid where it does not reach.
pub fn align(plane: &Arc<Band>, from: &Grid, to: &Grid) -> Result<Arc<Band>> {
    Maker::sparing().align(plane, from, to)
}
