//! Pixels of any type as doubles, with NaN for the invalid ones, so that arithmetic is written once.

use std::ops::Range;

use multiversion::multiversion;
use sedonaj_model::{Nodata, Pixel, PixelBuffer, PixelType, Result, Tile, Window, with_pixel_type};

use crate::float::{clamp, low_bits};

/// Fills `out` with a row from the column `x` on. What lies outside the tile is invalid.
pub fn read_doubles(tile: &Tile, x: i64, row: i64, out: &mut [f64]) {
    let Some(inside) = tile.window.intersection(&Window::new(x, row, out.len() as i64, 1)) else {
        return out.fill(f64::NAN);
    };
    let (before, rest) = out.split_at_mut((inside.x - x) as usize);
    let (out, after) = rest.split_at_mut(inside.width as usize);
    before.fill(f64::NAN);
    after.fill(f64::NAN);
    let mask = tile.mask_span(row, inside.columns());
    with_pixel_type!(tile.pixel_type, T => widen::<T>(tile.span(row, inside.columns()), tile.nodata(), mask, out));
}

/// Fills `out` with the window's pixels from the `first` on, row after row.
pub fn read_run(tile: &Tile, window: &Window, first: i64, mut out: &mut [f64]) {
    if tile.window == *window && tile.has_adjacent_rows() && tile.mask.is_none() {
        let columns = window.x + first..window.x + first + out.len() as i64;
        return with_pixel_type!(tile.pixel_type, T => widen::<T>(tile.span(window.y, columns), tile.nodata(), None, out));
    }
    let (mut column, mut row) = (first % window.width, window.y + first / window.width);
    while !out.is_empty() {
        let (part, rest) = out.split_at_mut(out.len().min((window.width - column) as usize));
        read_doubles(tile, window.x + column, row, part);
        (out, column, row) = (rest, 0, row + 1);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn widen<T: Pixel>(pixels: &[T], nodata: Option<T>, mask: Option<&[u8]>, out: &mut [f64]) {
    let pairs = out.iter_mut().zip(pixels);
    match nodata {
        Some(nodata) => pairs.for_each(|(out, &pixel)| *out = if pixel == nodata { f64::NAN } else { pixel.to_f64() }),
        None => pairs.for_each(|(out, &pixel)| *out = pixel.to_f64()),
    }
    for (out, &mask) in out.iter_mut().zip(mask.unwrap_or_default()) {
        *out = if mask == 0 { f64::NAN } else { *out };
    }
}

/// Rounds and clamps `values` into pixels, and leaves the pixel of a NaN as it is. A value that would
/// become nodata moves to its neighbour, so that it stays valid.
pub fn write_doubles(values: &[f64], pixel_type: PixelType, nodata: Option<Nodata>, out: &mut [u8]) {
    with_pixel_type!(pixel_type, T => narrow::<T>(values, nodata.map(Nodata::get), bytemuck::cast_slice_mut(out)));
}

#[multiversion(targets("x86_64+avx2"))]
fn narrow<T: Pixel>(values: &[f64], nodata: Option<T>, out: &mut [T]) {
    let (avoided, instead) = nodata.map_or_else(Default::default, |nodata| (nodata, beside(nodata)));
    let avoids = nodata.is_some();
    for (out, &value) in out.iter_mut().zip(values) {
        let pixel = rounded::<T>(value);
        let pixel = if avoids & (pixel == avoided) { instead } else { pixel };
        *out = if value.is_nan() { *out } else { pixel };
    }
}

/// `T::from_f64` for a value that is not NaN, without the saturating cast that does not vectorise.
#[inline(always)]
fn rounded<T: Pixel>(value: f64) -> T {
    if T::TYPE.is_float() || size_of::<T>() == 8 {
        return T::from_f64(value);
    }
    let whole = (value + 0.5_f64.next_down().copysign(value)).trunc();
    let bits = low_bits(clamp(whole, T::LOWEST.to_f64(), T::HIGHEST.to_f64())).to_le_bytes();
    bytemuck::pod_read_unaligned(&bits[..size_of::<T>()])
}

/// The next value toward zero, or above it.
fn beside<T: Pixel>(pixel: T) -> T {
    let value = pixel.to_f64();
    T::from_f64(match (T::TYPE, value > 0.0) {
        (PixelType::Float32, true) => (value as f32).next_down().into(),
        (PixelType::Float32, false) => (value as f32).next_up().into(),
        (PixelType::Float64, true) => value.next_down(),
        (PixelType::Float64, false) => value.next_up(),
        (_, true) => (value - 1.0).min(value.next_down()),
        (_, false) => (value + 1.0).max(value.next_up()),
    })
}

/// A buffer for the doubles of a window, of arbitrary content.
pub fn buffer_for(window: &Window) -> Result<PixelBuffer> {
    PixelBuffer::dirty(window.pixels().saturating_mul(size_of::<f64>()))
}

/// The rows of a buffer that holds `window`, with their numbers.
pub fn rows_mut<'a, T: Pixel>(
    pixels: &'a mut PixelBuffer,
    window: &Window,
) -> impl Iterator<Item = (i64, &'a mut [T])> + use<'a, T> {
    window.rows().zip(pixels.pixels_mut().chunks_mut(window.width.max(1) as usize))
}

/// A window of a plane as doubles. It may overhang the plane.
pub struct Doubles {
    pub window: Window,
    buffer: PixelBuffer,
}

impl Doubles {
    pub fn of(tile: &Tile, window: Window) -> Result<Self> {
        let mut buffer = buffer_for(&window)?;
        rows_mut(&mut buffer, &window).for_each(|(row, out)| read_doubles(tile, window.x, row, out));
        Ok(Self { window, buffer })
    }

    /// The window, inside a border of invalid pixels.
    pub fn bordered(tile: &Tile, window: Window) -> Result<Self> {
        let outer = window.grown(1);
        let mut buffer = buffer_for(&outer)?;
        for (row, out) in rows_mut::<f64>(&mut buffer, &outer) {
            match out {
                [first, inner @ .., last] if window.rows().contains(&row) => {
                    (*first, *last) = (f64::NAN, f64::NAN);
                    read_doubles(tile, window.x, row, inner);
                }
                _ => out.fill(f64::NAN),
            }
        }
        Ok(Self { window: outer, buffer })
    }

    #[inline]
    pub fn values(&self) -> &[f64] {
        self.buffer.pixels()
    }

    /// Some columns of a row, all inside the window.
    #[inline]
    pub fn span(&self, row: i64, columns: Range<i64>) -> &[f64] {
        let start = (row - self.window.y) * self.window.width - self.window.x;
        &self.values()[(start + columns.start) as usize..(start + columns.end) as usize]
    }

    /// NaN outside the window.
    #[inline]
    pub fn at(&self, column: i64, row: i64) -> f64 {
        let inside = self.window.columns().contains(&column) && self.window.rows().contains(&row);
        if inside { self.span(row, column..column + 1)[0] } else { f64::NAN }
    }
}
