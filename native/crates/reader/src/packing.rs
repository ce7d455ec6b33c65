//! Describing bands whose stored numbers are not yet their values.

pub mod hdf4;

use std::sync::Arc;

pub use sedonaj_model::packing::{Output, Packing, rounding, with_other_sign};
use sedonaj_model::{Band, Nodata, Result, Stored, Values};

/// A file's band of stored numbers as its user gets it. `unscale` is the option of that name.
pub fn apply(packing: Packing, band: Band, unscale: Option<bool>) -> Result<Band> {
    let Some(output) = packing.output(unscale) else { return Ok(band.with_nodata(packing.nodata())) };
    let nodata = if output == Output::Values { Some(Nodata::of(f64::NAN)) } else { packing.nodata() };
    let stored = band.source.as_ref().expect("a file's band has a source").stored()?.clone();
    let band = Band { pixel_type: packing.pixel_type(output), nodata, ..band };
    Ok(band.with_source(Stored { values: Values::Unpacked(Arc::new(packing), output), ..stored }))
}
