//! The algorithms that look at a few source pixels around each output pixel's centre.

use itertools::izip;
use multiversion::multiversion;
use sedonaj_model::{Pixel, Tile, Window};

use super::filter::{Filter, Taps, Weighted};
use super::patch::{Line, Patch, index_at};
use crate::derived::doubles::Doubles;
use crate::float::{clamp, low_bits};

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
            *across = low_bits(clamp((x + Line::EDGE).floor() - reach.x as f64, -1.0, reach.width as f64)) as i32;
            *down = low_bits(clamp((y + Line::EDGE).floor() - reach.y as f64, -1.0, reach.height as f64)) as i32;
        }
        for (out, &across, &down) in izip!(out, &across, &down) {
            if let Some(&pixel) = rows.get(down as usize).and_then(|row| row.get(across as usize)) {
                *out = pixel;
            }
        }
    }
}

/// Interpolates along a line. `source` has an invalid border wherever the line leaves the plane.
#[multiversion(targets("x86_64+avx2"))]
pub fn interpolate(filter: Filter, source: &Doubles, line: Line, out: &mut [f64]) {
    if filter == Filter::Triangle {
        bilinear(source, line, out);
        if out.iter().map(|value| u64::from(value.is_nan())).sum::<u64>() == 0 {
            return;
        }
    } else {
        out.fill(f64::NAN);
    }
    let mut taps = Default::default();
    for (step, out) in (0..).zip(out).filter(|(_, out)| out.is_nan()) {
        let (x, y) = line.at(step);
        let nearest = source.at(index_at(x), index_at(y));
        if !nearest.is_nan() {
            *out = convolve(filter, source, (x, y), nearest, &mut taps);
        }
    }
}

/// NaN wherever one of the four pixels is invalid.
#[inline(always)]
fn bilinear(source: &Doubles, line: Line, out: &mut [f64]) {
    const LANES: usize = 4;
    let (window, upper) = (source.window, source.values());
    let lower = &upper[window.width as usize..];
    let (mut offsets, mut across, mut down, mut values) = ([0; RUN], [0.0; RUN], [0.0; RUN], [0.0; RUN]);
    for (first, out) in (0..).step_by(RUN).zip(out.chunks_mut(RUN)) {
        for (step, offset, across, down) in izip!(0..RUN as i32, &mut offsets, &mut across, &mut down) {
            let (x, y) = line.at(first + step);
            let (left, top) = ((x - 0.5).floor(), (y - 0.5).floor());
            (*across, *down) = (x - 0.5 - left, y - 0.5 - top);
            let column = clamp(left - window.x as f64, 0.0, (window.width - 2) as f64);
            let row = clamp(top - window.y as f64, 0.0, (window.height - 2) as f64);
            *offset = low_bits(row * window.width as f64 + column) as u32;
        }
        let groups = izip!(
            values.as_chunks_mut::<LANES>().0,
            offsets.as_chunks::<LANES>().0,
            across.as_chunks::<LANES>().0,
            down.as_chunks::<LANES>().0
        );
        for (values, offsets, across, down) in groups.take(out.len().div_ceil(LANES)) {
            // Where the resolution is kept, neighbours mostly come from neighbours, and load as one vector.
            let first = offsets[0];
            if *offsets == [first, first + 1, first + 2, first + 3] {
                let (upper, lower) = (&upper[first as usize..][..=LANES], &lower[first as usize..][..=LANES]);
                for lane in 0..LANES {
                    values[lane] = blend(&upper[lane..], &lower[lane..], across[lane], down[lane]);
                }
            } else {
                for (value, &offset, &across, &down) in izip!(values, offsets, across, down) {
                    *value = blend(&upper[offset as usize..][..2], &lower[offset as usize..][..2], across, down);
                }
            }
        }
        out.copy_from_slice(&values[..out.len()]);
    }
}

#[inline(always)]
fn blend(upper: &[f64], lower: &[f64], across: f64, down: f64) -> f64 {
    let (left, right) = (upper[0] + (lower[0] - upper[0]) * down, upper[1] + (lower[1] - upper[1]) * down);
    left + (right - left) * across
}

/// The filter over the valid pixels, of which `nearest` is the one under the point.
fn convolve(filter: Filter, source: &Doubles, (x, y): (f64, f64), nearest: f64, taps: &mut (Taps, Taps)) -> f64 {
    taps.0.filter(filter, x, 1.0, source.window.columns());
    taps.1.filter(filter, y, 1.0, source.window.rows());
    let total = Weighted::of(source, &taps.0, &taps.1);
    // As in GDAL, because this filter overshoots when some of its pixels are missing.
    if filter == Filter::CatmullRom && total.invalid {
        return convolve(Filter::Triangle, source, (x, y), nearest, taps);
    }
    total.interpolated(nearest)
}
