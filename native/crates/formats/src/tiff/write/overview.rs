//! Halving blocks into the overview block above them.

use multiversion::multiversion;
use sedonaj_model::{Pixel, PixelBuffer, PixelType, Result, Tile, Window, with_pixel_type};

use super::Resampling;
use super::image::{Image, Position};
use super::samples::Pixels;

/// An overview block that has some of its quarters.
#[derive(Default)]
pub(super) struct Unfinished {
    planes: Vec<PixelBuffer>,
    mask: Option<PixelBuffer>,
    pixels_done: usize,
}

impl Unfinished {
    /// Takes a block from beneath `position`, and gives the block there once it is whole.
    pub fn add(&mut self, image: &Image, position: Position, block: &Pixels) -> Result<Option<Pixels>> {
        let (window, samples) = (image.window(position), &image.samples);
        if self.planes.is_empty() {
            let plane = |_| PixelBuffer::dirty(window.pixels() * samples.pixel_type.size());
            self.planes = samples.planes.iter().map(plane).collect::<Result<_>>()?;
            self.mask = samples.has_mask.then(|| PixelBuffer::dirty(window.pixels())).transpose()?;
        }
        for (index, (tile, out)) in block.planes.iter().zip(&mut self.planes).enumerate() {
            let (is_alpha, chosen) = (samples.planes[index].is_alpha(), image.resampling(index));
            with_pixel_type!(samples.pixel_type, T => {
                // Leaving the transparent pixels out keeps a lone visible one from fading away.
                let nodata = if is_alpha { Some(T::default()) } else { samples.nodata.map(|nodata| nodata.get()) };
                let mask = block.mask.as_ref().filter(|_| !is_alpha);
                let resampling = chosen.unwrap_or_else(|| fitting_resampling::<T>(tile, mask, nodata));
                halve::<T>(tile, mask, nodata, resampling, out.pixels_mut(), window);
            });
        }
        if let (Some(mask), Some(out)) = (&block.mask, &mut self.mask) {
            // A pixel is valid if any beneath it is.
            halve(mask, None, Some(0_u8), Resampling::Nearest, out, window);
        }
        self.pixels_done += halved(block.planes[0].window).pixels();
        Ok((self.pixels_done == window.pixels()).then(|| Pixels {
            planes: self
                .planes
                .drain(..)
                .map(|pixels| Tile::new(window, samples.pixel_type, samples.nodata, pixels))
                .collect(),
            mask: self.mask.take().map(|pixels| Tile::new(window, PixelType::UInt8, None, pixels)),
        }))
    }
}

/// Whole numbers may be classes, of which an average would invent others. Band maths gives them as floats.
fn fitting_resampling<T: Pixel>(tile: &Tile, mask: Option<&Tile>, nodata: Option<T>) -> Resampling {
    let has_fraction = |row: i64| {
        let mask = mask.map(|mask| mask.row::<u8>(row));
        tile.row::<T>(row).iter().enumerate().any(|(column, pixel)| {
            pixel.is_valid(nodata) && pixel.to_f64().fract().abs() > 0.0 && mask.is_none_or(|mask| mask[column] != 0)
        })
    };
    if T::TYPE.is_float() && tile.window.rows().any(has_fraction) { Resampling::Average } else { Resampling::Nearest }
}

/// Of a window that begins at an even column and row.
fn halved(window: Window) -> Window {
    Window::new(window.x / 2, window.y / 2, (window.width + 1) / 2, (window.height + 1) / 2)
}

trait Average: Pixel {
    fn of_four(pixels: [Self; 4]) -> Self;
}

macro_rules! averages {
    ($($narrow:ty => $wide:ty),*; $($float:ty),*) => {
        $(impl Average for $narrow {
            #[inline(always)]
            fn of_four([a, b, c, d]: [Self; 4]) -> Self {
                ((<$wide>::from(a) + <$wide>::from(b) + <$wide>::from(c) + <$wide>::from(d) + 2) >> 2) as Self
            }
        })*
        $(impl Average for $float {
            #[inline(always)]
            fn of_four([a, b, c, d]: [Self; 4]) -> Self {
                // Quartered first, so that the sum cannot overflow.
                (a * 0.25 + b * 0.25) + (c * 0.25 + d * 0.25)
            }
        })*
    };
}

averages!(u8 => u16, i8 => i16, u16 => u32, i16 => i32, u32 => u64, i32 => i64, u64 => u128, i64 => i128; f32, f64);

/// Fills the tile's part of `out`, which holds `window` of the next level.
fn halve<T: Average>(
    tile: &Tile,
    mask: Option<&Tile>,
    nodata: Option<T>,
    resampling: Resampling,
    out: &mut [T],
    window: Window,
) {
    const STRETCH: usize = 32;
    let (part, last_row) = (halved(tile.window), tile.window.rows().end - 1);
    for row in part.rows() {
        let start = ((row - window.y) * window.width + part.x - window.x) as usize;
        let out = &mut out[start..start + part.width as usize];
        // At an odd edge the last row or column stands for both.
        let beneath = [2 * row, (2 * row + 1).min(last_row)];
        let (rows, masks) =
            (beneath.map(|row| tile.row::<T>(row)), mask.map(|mask| beneath.map(|row| mask.row::<u8>(row))));
        let by_stretch = |out: &mut [T], first: usize| {
            let columns = 2 * first..2 * (first + out.len());
            columns.end <= rows[0].len()
                && masks.is_none_or(|masks| masks.iter().all(|mask| !mask[columns.clone()].contains(&0)))
                && halve_if_uniform(&rows[0][columns.clone()], &rows[1][columns], nodata, resampling, out)
        };
        if by_stretch(out, 0) {
            continue;
        }
        for (first, out) in (0..).step_by(STRETCH).zip(out.chunks_mut(STRETCH)) {
            if by_stretch(out, first) {
                continue;
            }
            for (column, out) in (first..).zip(out) {
                let (left, right) = (2 * column, (2 * column + 1).min(rows[0].len() - 1));
                let shown = [(0, left), (0, right), (1, left), (1, right)].map(|(row, column): (usize, usize)| {
                    masks.is_none_or(|masks| masks[row][column] != 0).then(|| rows[row][column])
                });
                let valid = shown.map(|pixel| pixel.filter(|pixel| pixel.is_valid(nodata)));
                // The overview's mask shows this pixel if it shows any of them, so a hidden value must not come up.
                *out = of_valid(valid, nodata, resampling)
                    .or_else(|| shown.into_iter().flatten().next())
                    .unwrap_or(rows[0][left]);
            }
        }
    }
}

/// Halves two rows, and says whether that is right: whether all their pixels are valid, or none.
#[multiversion(targets("x86_64+avx2"))]
fn halve_if_uniform<T: Average>(
    upper: &[T],
    lower: &[T],
    nodata: Option<T>,
    resampling: Resampling,
    out: &mut [T],
) -> bool {
    let (has_nodata, nodata) = (nodata.is_some(), nodata.unwrap_or_default());
    let is_invalid = |pixel: T| pixel.is_nan() | (has_nodata & (pixel == nodata));
    let (mut any_invalid, mut any_valid) = (false, false);
    for (&a, &b) in upper.iter().zip(lower) {
        any_invalid |= is_invalid(a) | is_invalid(b);
        any_valid |= !is_invalid(a) | !is_invalid(b);
    }
    if any_invalid {
        out.fill(upper[0]);
        return !any_valid;
    }
    if resampling == Resampling::Nearest {
        out.iter_mut().zip(upper.as_chunks::<2>().0).for_each(|(out, &[first, _])| *out = first);
        return true;
    }
    for ((out, &[a, b]), &[c, d]) in out.iter_mut().zip(upper.as_chunks::<2>().0).zip(lower.as_chunks::<2>().0) {
        let average = T::of_four([a, b, c, d]);
        *out = if is_invalid(average) { a } else { average };
    }
    true
}

/// An average that would read as nodata gives way to the first valid pixel.
#[inline]
fn of_valid<T: Average>(pixels: [Option<T>; 4], nodata: Option<T>, resampling: Resampling) -> Option<T> {
    let first = pixels.into_iter().flatten().next()?;
    let average = match pixels {
        _ if resampling == Resampling::Nearest => first,
        [Some(a), Some(b), Some(c), Some(d)] => T::of_four([a, b, c, d]),
        _ => {
            let (sum, count) = pixels
                .into_iter()
                .flatten()
                .fold((0.0, 0.0), |(sum, count), pixel| (sum + pixel.to_f64() / 4.0, count + 0.25));
            T::from_f64(sum / count)
        }
    };
    Some(if average.is_valid(nodata) { average } else { first })
}
