//! Turns the short spans of a zone into long runs of valid values, on which vector loops pay.

use std::ops::Range;

use multiversion::multiversion;
use sedonaj_model::{Pixel, Tile, with_pixel_type};

use super::Population;

/// A run stays in the first-level cache, and the sum of its 16-bit values fits 32 bits.
pub(super) const RUN: usize = 2048;
/// Invalid pixels come in patches, so most groups of this many are kept or dropped whole.
const GROUP: usize = 32;
/// A span of this many pixels is a run by itself.
const LONG: i64 = 256;

/// Gives `whole` the valid values of the pixels that the population has all of, in runs of at most
/// [`RUN`], and `partly` each other valid value with its fraction. Returns the number of whole pixels,
/// valid or not.
#[inline]
pub(super) fn gather<T: Pixel>(
    population: &Population,
    tile: &Tile,
    whole: &mut dyn FnMut(&[T]),
    mut partly: impl FnMut(T, f64),
) -> u64 {
    let mut run =
        Run { values: Vec::with_capacity(tile.window.pixels().min(RUN)), nodata: tile.nodata(), consume: whole };
    if population.zone.is_none() && tile.mask.is_none() && tile.has_adjacent_rows() {
        run.add(tile, tile.window.y, tile.window.x..tile.window.x + tile.window.pixels() as i64);
        run.flush();
        return tile.window.pixels() as u64;
    }
    tile.prefetch();
    let mut pixels = 0;
    population.for_each_fraction(
        tile.window,
        #[inline(always)]
        |row, columns, fraction| {
            if fraction == 1.0 {
                pixels += (columns.end - columns.start) as u64;
                run.add(tile, row, columns);
            } else {
                let mask = tile.mask_span(row, columns.clone());
                for (place, &value) in tile.span::<T>(row, columns).iter().enumerate() {
                    if value.is_valid(run.nodata) && mask.is_none_or(|mask| mask[place] != 0) {
                        partly(value, fraction);
                    }
                }
            }
        },
    );
    run.flush();
    pixels
}

/// Gives each value that is valid and has a valid weight, with that weight times its fraction.
#[inline]
pub(super) fn gather_weighed<T: Pixel>(
    population: &Population,
    tile: &Tile,
    weights: &Tile,
    mut take: impl FnMut(f64, f64),
) {
    let weight_at: fn(&Tile, i64, i64) -> Option<f64> =
        with_pixel_type!(weights.pixel_type, W => |tile, column, row| tile.valid::<W>(column, row).map(W::to_f64));
    population.for_each_fraction(tile.window, |row, columns, fraction| {
        for column in columns {
            if let (Some(value), Some(weight)) = (tile.valid::<T>(column, row), weight_at(weights, column, row)) {
                take(value.to_f64(), fraction * weight);
            }
        }
    });
}

struct Run<'a, T> {
    values: Vec<T>,
    nodata: Option<T>,
    consume: &'a mut dyn FnMut(&[T]),
}

impl<T: Pixel> Run<'_, T> {
    #[inline(always)]
    fn add(&mut self, tile: &Tile, row: i64, mut columns: Range<i64>) {
        while tile.mask.is_none() && columns.end - columns.start >= LONG {
            let values = tile.span(row, columns.start..columns.end.min(columns.start + RUN as i64));
            if !are_valid(values, self.nodata) {
                break;
            }
            (self.consume)(values);
            columns.start += values.len() as i64;
        }
        while !columns.is_empty() {
            let start = self.values.len();
            let end = columns.end.min(columns.start + (RUN - start) as i64);
            self.values.extend_from_slice(tile.span(row, columns.start..end));
            if let Some(mask) = tile.mask_span(row, columns.start..end) {
                let kept = keep_unmasked(&mut self.values[start..], mask);
                self.values.truncate(start + kept);
            }
            if self.values.len() > RUN - GROUP {
                self.flush();
            }
            columns.start = end;
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        let kept = keep_valid(&mut self.values, self.nodata);
        if kept > 0 {
            (self.consume)(&self.values[..kept]);
        }
        self.values.clear();
    }
}

/// The value to leave out besides NaN, or `None` if every value is valid.
#[inline(always)]
fn unwanted<T: Pixel>(nodata: Option<T>) -> Option<T> {
    nodata.or_else(|| T::TYPE.is_float().then(|| T::from_f64(f64::NAN)))
}

#[multiversion(targets("x86_64+avx2"))]
fn are_valid<T: Pixel>(values: &[T], nodata: Option<T>) -> bool {
    let Some(nodata) = unwanted(nodata) else { return true };
    count(values, |value| value.is_valid(Some(nodata))) == values.len()
}

/// Moves the valid values to the front, and counts them.
#[multiversion(targets("x86_64+avx2"))]
fn keep_valid<T: Pixel>(values: &mut [T], nodata: Option<T>) -> usize {
    let Some(nodata) = unwanted(nodata) else { return values.len() };
    compact(values, |values, places| count(&values[places], |value| value.is_valid(Some(nodata))))
}

#[multiversion(targets("x86_64+avx2"))]
fn keep_unmasked<T: Pixel>(values: &mut [T], mask: &[u8]) -> usize {
    compact(values, |_, places| count(&mask[places], |byte| byte != 0))
}

/// Of at most one run. A narrow counter keeps more of them in a vector.
#[inline(always)]
fn count<T: Copy>(items: &[T], test: impl Fn(T) -> bool) -> usize {
    match size_of::<T>() {
        ..=2 => items.iter().map(|&item| u16::from(test(item))).sum::<u16>().into(),
        _ => items.iter().map(|&item| u32::from(test(item))).sum::<u32>() as usize,
    }
}

/// `wanted` counts the values to keep in some places.
#[inline(always)]
fn compact<T: Copy>(values: &mut [T], wanted: impl Fn(&[T], Range<usize>) -> usize) -> usize {
    let all = wanted(values, 0..values.len());
    if all == 0 || all == values.len() {
        return all;
    }
    let mut kept = 0;
    for start in (0..values.len()).step_by(GROUP) {
        match (start + GROUP <= values.len()).then(|| wanted(values, start..start + GROUP)) {
            Some(0) => {}
            Some(GROUP) => {
                values.copy_within(start..start + GROUP, kept);
                kept += GROUP;
            }
            _ => {
                for place in start..values.len().min(start + GROUP) {
                    let keep = wanted(values, place..place + 1);
                    values[kept] = values[place];
                    kept += keep;
                }
            }
        }
    }
    kept
}
