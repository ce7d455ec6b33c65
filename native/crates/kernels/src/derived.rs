//! Kernels that compute a window of one raster from windows of others.
//!
//! Each gives a pixel the same bits however the output is cut into windows.

pub mod area;
pub mod calc;
pub mod colors;
pub mod composite;
pub mod convert;
mod doubles;
pub mod fill;
pub mod focal;
pub mod mosaic;
pub mod terrain;
pub mod warp;

use sedonaj_model::{Error, Result};

/// The value that has this name, in any case. The error lists the names.
fn by_name<T: Copy>(what: &str, name: &str, known: &[(&str, T)]) -> Result<T> {
    let found = known.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
    found.map(|(_, value)| *value).ok_or_else(|| Error::unknown(what, name, known.iter().map(|(own, _)| own)))
}
