//! Windows in which some pixels are kept and the rest get one value.

use std::ops::Range;

use multiversion::multiversion;
use sedonaj_model::{Nodata, Pixel, PixelBuffer, PixelType, Result, Tile, Window, with_pixel_type};

use super::doubles::rows_mut;

/// A window in which every pixel is `fill`, or 0.
pub fn filled(window: &Window, pixel_type: PixelType, fill: Option<Nodata>) -> Result<PixelBuffer> {
    with_pixel_type!(pixel_type, T => PixelBuffer::filled::<T>(window.pixels(), fill.map(Nodata::get).unwrap_or_default()))
}

/// A window of `fill`, but for the tile's pixels in `spans`, which are rows and columns inside both.
/// The tile's own nodata, and what its mask hides, become `fill` too.
pub fn keep_spans(
    tile: &Tile,
    spans: impl Iterator<Item = (i64, Range<i64>)>,
    window: &Window,
    fill: Nodata,
) -> Result<PixelBuffer> {
    let mut pixels = filled(window, tile.pixel_type, Some(fill))?;
    with_pixel_type!(tile.pixel_type, T => {
        for (row, columns) in spans {
            let start = ((row - window.y) * window.width + columns.start - window.x) as usize;
            let (mask, out) = (tile.mask_span(row, columns.clone()), &mut pixels.pixels_mut()[start..]);
            copy_replacing::<T>(tile.span(row, columns), tile.nodata(), mask, fill.get(), out);
        }
    });
    Ok(pixels)
}

#[multiversion(targets("x86_64+avx2"))]
fn copy_replacing<T: Pixel>(pixels: &[T], nodata: Option<T>, mask: Option<&[u8]>, fill: T, out: &mut [T]) {
    let nodata = nodata.unwrap_or(fill);
    for (out, &pixel) in out.iter_mut().zip(pixels) {
        *out = if (pixel == nodata) | (pixel.is_nan() & nodata.is_nan()) { fill } else { pixel };
    }
    for (out, &mask) in out.iter_mut().zip(mask.unwrap_or_default()) {
        *out = if mask == 0 { fill } else { *out };
    }
}

/// One tile of `window` from those that make it up from left to right, wherever they were read.
pub fn side_by_side(tiles: &[&Tile], window: Window) -> Result<Tile> {
    let Tile { pixel_type, nodata, .. } = *tiles[0];
    let mut pixels = PixelBuffer::dirty(window.pixels().saturating_mul(pixel_type.size()))?;
    let mut start = 0;
    for (row, tile) in itertools::iproduct!(0..window.height, tiles) {
        let bytes = tile.row_bytes(tile.window.y + row);
        pixels[start..start + bytes.len()].copy_from_slice(bytes);
        start += bytes.len();
    }
    let masks: Option<Vec<_>> = tiles.iter().map(|tile| tile.mask.as_deref()).collect();
    let mut joined = Tile::new(window, pixel_type, nodata, pixels);
    joined.mask = masks.map(|masks| side_by_side(&masks, window)).transpose()?.map(Box::new);
    Ok(joined)
}

/// A mask of the tile: 255 where it is valid, and 0 elsewhere.
pub fn validity(tile: &Tile) -> Result<PixelBuffer> {
    let mut mask = PixelBuffer::dirty(tile.window.pixels())?;
    for (row, out) in rows_mut::<u8>(&mut mask, &tile.window) {
        mark_valid(tile, row, tile.window.columns(), out);
    }
    Ok(mask)
}

/// [`validity`] of some columns of one row.
pub(super) fn mark_valid(tile: &Tile, row: i64, columns: Range<i64>, out: &mut [u8]) {
    let mask = tile.mask_span(row, columns.clone());
    with_pixel_type!(tile.pixel_type, T => mark::<T>(tile.span(row, columns), tile.nodata(), mask, out));
}

#[multiversion(targets("x86_64+avx2"))]
fn mark<T: Pixel>(pixels: &[T], nodata: Option<T>, mask: Option<&[u8]>, out: &mut [u8]) {
    for (out, &pixel) in out.iter_mut().zip(pixels) {
        *out = if pixel.is_valid(nodata) { u8::MAX } else { 0 };
    }
    for (out, &mask) in out.iter_mut().zip(mask.unwrap_or_default()) {
        *out = if mask == 0 { 0 } else { *out };
    }
}
