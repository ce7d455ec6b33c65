//! Nodata that lost digits on its way through text, or through Float32.

use crate::{Nodata, Pixel, PixelType};

/// Printing keeps six digits or more, so a whole number below this is what the pixels hold.
const FIRST_OF_SIX_DIGITS: f64 = 1e5;

/// Whether the pixels may hold a slightly different number than the one that their file states.
pub fn may_be_rounded(nodata: Nodata, pixel_type: PixelType) -> bool {
    let value = nodata.to_f64(pixel_type);
    pixel_type.is_float() && value.is_finite() && (value.fract() != 0.0 || value.abs() >= FIRST_OF_SIX_DIGITS)
}

/// The test of GDAL's nodata mask: within about four steps of Float32. It is made in the band's own type, so that
/// near the ends of that type, where the sum overflows, any number of the same magnitude passes.
#[inline(always)]
pub fn is_near<T: Pixel>(number: T, nodata: T) -> bool {
    const TOLERANCE: f32 = 2.0 * f32::EPSILON;
    if T::TYPE == PixelType::Float32 {
        let (number, nodata) = (number.to_f64() as f32, nodata.to_f64() as f32);
        (number == nodata) | ((number - nodata).abs() < TOLERANCE * (number + nodata).abs())
    } else {
        let (number, nodata) = (number.to_f64(), nodata.to_f64());
        (number == nodata) | ((number - nodata).abs() < f64::from(TOLERANCE) * (number + nodata).abs())
    }
}
