//! Changing the pixel type.

use sedonaj_model::{Nodata, PixelBuffer, PixelType, Result, Tile};

use super::doubles::{read_doubles, write_doubles};
use super::fill::filled;

/// The tile in another type: cut toward zero for integers, and clamped. Invalid pixels become
/// `nodata`, or else NaN or 0, and valid ones never become `nodata`.
pub fn convert(tile: &Tile, pixel_type: PixelType, nodata: Option<Nodata>) -> Result<PixelBuffer> {
    let window = tile.window;
    let fill = nodata.or_else(|| Nodata::held(f64::NAN, pixel_type));
    let mut pixels = filled(&window, pixel_type, fill)?;
    let mut values = vec![0.0; window.width as usize];
    for (row, out) in window.rows().zip(pixels.chunks_mut(values.len() * pixel_type.size())) {
        read_doubles(tile, window.x, row, &mut values);
        if tile.pixel_type.is_float() && !pixel_type.is_float() {
            values.iter_mut().for_each(|value| *value = value.trunc());
        }
        write_doubles(&values, pixel_type, nodata, out);
        if matches!(
            (tile.pixel_type, pixel_type),
            (PixelType::Int64, PixelType::UInt64) | (PixelType::UInt64, PixelType::Int64)
        ) {
            copy_shared_range(tile.row_bytes(row), &values, nodata, out);
        }
    }
    Ok(pixels)
}

/// Doubles round 64-bit integers, but the values that both such types hold have the same bits.
fn copy_shared_range(pixels: &[u8], values: &[f64], nodata: Option<Nodata>, out: &mut [u8]) {
    let (pixels, out): (&[i64], &mut [i64]) = (bytemuck::cast_slice(pixels), bytemuck::cast_slice_mut(out));
    for ((out, &pixel), value) in out.iter_mut().zip(pixels).zip(values) {
        if pixel >= 0 && !value.is_nan() && Some(pixel) != nodata.map(Nodata::get) {
            *out = pixel;
        }
    }
}
