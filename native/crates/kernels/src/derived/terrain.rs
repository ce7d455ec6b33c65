//! Slope, aspect and hillshade, from Horn's gradient over 3 × 3 heights.

mod ground;

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

use itertools::izip;
use multiversion::multiversion;
pub use sedonaj_model::step::Measure;
use sedonaj_model::{GeoTransform, PixelBuffer, Result, Tile, Window};

use super::doubles::{buffer_for, read_doubles, write_doubles};
use super::fill::filled;
pub use ground::Ground;

/// Measures `window`, from a tile that has what the plane has within one pixel of it. A pixel is
/// invalid if any of its nine heights is.
pub fn measure(tile: &Tile, window: Window, measure: Measure, ground: &Ground) -> Result<PixelBuffer> {
    let (pixel_type, nodata) = measure.pixels();
    let mut pixels =
        if measure == Measure::Hillshade { filled(&window, pixel_type, Some(nodata))? } else { buffer_for(&window)? };
    let width = window.width as usize;
    let mut heights = [-2, -1, 0].map(|offset| {
        let mut heights = vec![0.0; width + 2];
        read_doubles(tile, window.x - 1, window.y + offset, &mut heights);
        heights
    });
    let scales = ground.under(window)?;
    let (mut east, mut north) = (vec![0.0; width], vec![0.0; width]);
    for (row, out) in window.rows().zip(pixels.chunks_mut(width * pixel_type.size())) {
        heights.rotate_left(1);
        read_doubles(tile, window.x - 1, row + 1, &mut heights[2]);
        gradient(&heights, &ground.transform, ground.height_unit, &mut east, &mut north);
        scales.apply(row, &mut east, &mut north)?;
        from_gradient(measure, &mut east, &mut north);
        match measure {
            Measure::Hillshade => write_doubles(&east, pixel_type, None, out),
            Measure::Slope | Measure::Aspect => degrees(&east, &north, bytemuck::cast_slice_mut(out)),
        }
    }
    Ok(pixels)
}

/// The rise per unit of the CRS toward east and north, whichever way the grid lies.
#[multiversion(targets("x86_64+avx2"))]
fn gradient(heights: &[Vec<f64>; 3], transform: &GeoTransform, height_unit: f64, east: &mut [f64], north: &mut [f64]) {
    let scale = height_unit / (8.0 * transform.determinant());
    let GeoTransform { scale_x, skew_x, skew_y, scale_y, .. } = *transform;
    let [above, level, below] = heights.each_ref().map(|row| izip!(row, &row[1..], &row[2..]));
    for (east, north, (a, b, c), (d, e, f), (g, h, i)) in izip!(east, north, above, level, below) {
        let (falling, rising) = (i - a, c - g);
        let (along, down) = ((falling + rising) + 2.0 * (f - d), (falling - rising) + 2.0 * (h - b));
        // Horn's formula does not use the centre, so its being invalid has to be brought in.
        let scale = if e.is_nan() { f64::NAN } else { scale };
        *east = (along * scale_y - down * skew_y) * scale;
        *north = (down * scale_x - along * skew_x) * scale;
    }
}

/// Leaves a shade in `east`; or an angle in both, as [`degrees`] takes it.
#[multiversion(targets("x86_64+avx2"))]
fn from_gradient(measure: Measure, east: &mut [f64], north: &mut [f64]) {
    let pairs = east.iter_mut().zip(north);
    match measure {
        Measure::Slope => {
            pairs.for_each(|(east, north)| (*east, *north) = angle((*east * *east + *north * *north).sqrt(), 1.0))
        }
        Measure::Aspect => pairs.for_each(|(east, north)| {
            let (base, tangent) = angle(east.abs(), north.abs());
            let (base, tangent) = if *north > 0.0 { (180.0 - base, -tangent) } else { (base, tangent) };
            (*east, *north) = if *east > 0.0 { (360.0 - base, -tangent) } else { (base, tangent) };
        }),
        Measure::Hillshade => pairs.for_each(|(east, &mut north)| {
            let light = (FRAC_1_SQRT_2 + 0.5 * (*east - north)) / (1.0 + *east * *east + north * north).sqrt();
            *east = if light <= 0.0 { 1.0 } else { 1.0 + 254.0 * light };
        }),
    }
}

/// `atan2` of two lengths, as the nearest multiple of 45 degrees and the tangent of the rest, which is NaN if
/// both are 0.
#[inline(always)]
fn angle(opposite: f64, adjacent: f64) -> (f64, f64) {
    const TAN_22_5: f64 = SQRT_2 - 1.0;
    let turned = (45.0, opposite - adjacent, opposite + adjacent);
    let steep = if adjacent < opposite * TAN_22_5 { (90.0, -adjacent, opposite) } else { turned };
    let (base, rise, run) = if opposite < adjacent * TAN_22_5 { (0.0, opposite, adjacent) } else { steep };
    (base, rise / run)
}

/// Adds to each base an arc tangent of at most 22.5 degrees, within 1e-13 radians. Unlike the library's, it
/// vectorises. It is a loop of its own, and sums in pairs, because one long chain of steps would stall the processor.
#[multiversion(targets("x86_64+avx2"))]
fn degrees(bases: &[f64], tangents: &[f64], out: &mut [f64]) {
    /// Of `(atan(t) / t - 1) / t²` in `t²`, interpolated at Chebyshev's nodes.
    const TERMS: [f64; 8] = [
        -0.333_333_333_332_661_96,
        0.199_999_999_498_547_94,
        -0.142_857_081_103_604,
        0.111_108_197_167_456_76,
        -0.090_841_018_953_464_29,
        0.076_048_000_460_782_92,
        -0.060_273_074_609_466_72,
        0.032_956_795_418_701_314,
    ];
    for (out, base, tangent) in izip!(out, bases, tangents) {
        let square = tangent * tangent;
        let fourth = square * square;
        let two = |first: usize| TERMS[first] + TERMS[first + 1] * square;
        let series = (two(0) + two(2) * fourth) + (two(4) + two(6) * fourth) * (fourth * fourth);
        let linear = tangent.to_degrees();
        *out = if tangent.is_nan() { f64::NAN } else { (base + linear) + (linear * square) * series };
    }
}
