//! The algorithms that look at a few source pixels around each output pixel's centre.

use itertools::izip;
use multiversion::multiversion;

use super::filter::{Filter, Taps, Weighted};
use super::mapping::{Line, Patch, index_at};
use crate::derived::doubles::Doubles;
use crate::{Pixel, Tile, Window};

/// Pixels located at once, before their values are fetched.
const RUN: usize = 64;

/// Copies the pixel under each centre that the tile has. `out` holds `window`.
pub fn nearest<T: Pixel>(tile: &Tile, reach: &Window, patch: &Patch, window: &Window, out: &mut [T]) {
    let rows: Vec<&[T]> = reach.rows().map(|row| tile.span(row, reach.columns())).collect();
    for row in patch.window.rows() {
        let start = ((row - window.y) * window.width + patch.window.x - window.x) as usize;
        copy_line(&rows, reach, patch.line(row), &mut out[start..][..patch.window.width as usize]);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn copy_line<T: Pixel>(rows: &[&[T]], reach: &Window, line: Line, out: &mut [T]) {
    let (mut across, mut down) = ([0; RUN], [0; RUN]);
    for (first, out) in (0..).step_by(RUN).zip(out.chunks_mut(RUN)) {
        for (step, across, down) in izip!(0..RUN as i32, &mut across, &mut down) {
            let (x, y) = line.at(first + step);
            *across = offset_in((x + Line::EDGE).floor() - reach.x as f64, -1.0, reach.width as f64);
            *down = offset_in((y + Line::EDGE).floor() - reach.y as f64, -1.0, reach.height as f64);
        }
        for (out, &across, &down) in izip!(out, &across, &down) {
            if let Some(&pixel) = rows.get(down as usize).and_then(|row| row.get(across as usize)) {
                *out = pixel;
            }
        }
    }
}

/// A whole number, clamped to small bounds. Unlike `as`, this vectorises.
#[inline(always)]
fn offset_in(whole: f64, least: f64, most: f64) -> i32 {
    let above = if whole > least { whole } else { least };
    // Adding 1.5 × 2^52 leaves the number in the low bits, as two's complement.
    ((if above < most { above } else { most }) + (3_u64 << 51) as f64).to_bits() as i32
}

/// Interpolates along a line. `source` has an invalid border wherever the line leaves the plane.
pub fn interpolate(filter: Filter, source: &Doubles, line: Line, out: &mut [f64]) {
    let mut taps = Default::default();
    if filter == Filter::Triangle {
        bilinear(source, line, out);
        if !out.iter().fold(false, |any, value| any | value.is_nan()) {
            return;
        }
    } else {
        out.fill(f64::NAN);
    }
    for (step, out) in (0..).zip(out).filter(|(_, out)| out.is_nan()) {
        *out = convolve(filter, source, line.at(step), &mut taps);
    }
}

/// NaN wherever one of the four pixels is invalid.
#[multiversion(targets("x86_64+avx2"))]
fn bilinear(source: &Doubles, line: Line, out: &mut [f64]) {
    let (window, values) = (source.window, source.values());
    let stride = window.width as usize;
    let (mut offsets, mut across, mut down) = ([0; RUN], [0.0; RUN], [0.0; RUN]);
    for (first, out) in (0..).step_by(RUN).zip(out.chunks_mut(RUN)) {
        for (step, offset, across, down) in izip!(0..RUN as i32, &mut offsets, &mut across, &mut down) {
            let (x, y) = line.at(first + step);
            let (left, top) = ((x - 0.5).floor(), (y - 0.5).floor());
            (*across, *down) = (x - 0.5 - left, y - 0.5 - top);
            let column = offset_in(left - window.x as f64, 0.0, (window.width - 2) as f64);
            *offset = offset_in(top - window.y as f64, 0.0, (window.height - 2) as f64) * window.width as i32 + column;
        }
        for (out, &offset, &across, &down) in izip!(out, &offsets, &across, &down) {
            let square = &values[offset as usize..][..stride + 2];
            let left = square[0] + (square[stride] - square[0]) * down;
            let right = square[1] + (square[stride + 1] - square[1]) * down;
            *out = left + (right - left) * across;
        }
    }
}

/// The filter over the valid pixels, if the one under the point is valid.
fn convolve(filter: Filter, source: &Doubles, (x, y): (f64, f64), taps: &mut (Taps, Taps)) -> f64 {
    let nearest = source.at(index_at(x), index_at(y));
    if nearest.is_nan() {
        return nearest;
    }
    taps.0.filter(filter, x, 1.0, source.window.columns());
    taps.1.filter(filter, y, 1.0, source.window.rows());
    let total = Weighted::of(source, &taps.0, &taps.1);
    // As in GDAL, because this filter overshoots when some of its pixels are missing.
    if filter == Filter::CatmullRom && total.invalid {
        return convolve(Filter::Triangle, source, (x, y), taps);
    }
    total.interpolated(nearest)
}
