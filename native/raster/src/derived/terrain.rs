//! Slope, aspect and hillshade, from Horn's gradient over 3 × 3 heights.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, PI};

use itertools::izip;
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::area::metres_per_degree;
use super::doubles::{read_doubles, write_doubles};
use super::fill::filled;
use crate::{GeoTransform, Nodata, PixelBuffer, PixelType, Result, Tile, Window};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    /// Degrees from the horizontal.
    Slope,
    /// Degrees clockwise from north to where the ground faces. Flat ground has none.
    Aspect,
    /// From 1 to 255, lit from the north-west at 45 degrees.
    Hillshade,
}

impl Measure {
    pub fn pixels(self) -> (PixelType, Nodata) {
        match self {
            Self::Hillshade => (PixelType::UInt8, Nodata::of(0_u8)),
            _ => (PixelType::Float64, Nodata::of(f64::NAN)),
        }
    }
}

/// Measures `window`, from a tile that has what the plane has within one pixel of it. A pixel is
/// invalid if any of its nine heights is. On a grid `in_degrees`, heights are metres.
pub fn measure(
    tile: &Tile,
    window: Window,
    measure: Measure,
    transform: &GeoTransform,
    in_degrees: bool,
) -> Result<PixelBuffer> {
    let (pixel_type, nodata) = measure.pixels();
    let mut pixels = filled(&window, pixel_type, Some(nodata))?;
    let width = window.width as usize;
    let mut heights = [-2, -1, 0].map(|offset| {
        let mut heights = vec![0.0; width + 2];
        read_doubles(tile, window.x - 1, window.y + offset, &mut heights);
        heights
    });
    let (mut east, mut north) = (vec![0.0; width], vec![0.0; width]);
    for (row, out) in window.rows().zip(pixels.chunks_mut(width * pixel_type.size())) {
        heights.rotate_left(1);
        read_doubles(tile, window.x - 1, row + 1, &mut heights[2]);
        gradient(&heights, transform, &mut east, &mut north);
        if in_degrees {
            per_metre(transform, window.x, row, &mut east, &mut north);
        }
        from_gradient(measure, &mut east, &north);
        write_doubles(&east, pixel_type, None, out);
    }
    Ok(pixels)
}

/// The rise per unit of the CRS toward east and north, whichever way the grid lies.
#[multiversion(targets("x86_64+avx2"))]
fn gradient(heights: &[Vec<f64>; 3], transform: &GeoTransform, east: &mut [f64], north: &mut [f64]) {
    let scale = 1.0 / (8.0 * transform.determinant());
    let GeoTransform { scale_x, skew_x, skew_y, scale_y, .. } = *transform;
    let width = east.len();
    let ([above, level, below], north) = (heights.each_ref().map(|row| &row[..width + 2]), &mut north[..width]);
    for x in 0..width {
        let along = (above[x + 2] + 2.0 * level[x + 2] + below[x + 2]) - (above[x] + 2.0 * level[x] + below[x]);
        let down = (below[x] + 2.0 * below[x + 1] + below[x + 2]) - (above[x] + 2.0 * above[x + 1] + above[x + 2]);
        east[x] = if level[x + 1].is_nan() { f64::NAN } else { (along * scale_y - down * skew_y) * scale };
        north[x] = (down * scale_x - along * skew_x) * scale;
    }
}

fn per_metre(transform: &GeoTransform, x: i64, row: i64, east: &mut [f64], north: &mut [f64]) {
    let metres_at = |column: i64| metres_per_degree(transform.to_world(column as f64 + 0.5, row as f64 + 0.5).1);
    let of_row = (transform.skew_y == 0.0).then(|| metres_at(0));
    for (column, east, north) in izip!(x.., east, north) {
        let (of_longitude, of_latitude) = of_row.unwrap_or_else(|| metres_at(column));
        (*east, *north) = (*east / of_longitude, *north / of_latitude);
    }
}

/// Leaves the measure in `east`.
#[multiversion(targets("x86_64+avx2"))]
fn from_gradient(measure: Measure, east: &mut [f64], north: &[f64]) {
    let pairs = east.iter_mut().zip(north);
    match measure {
        Measure::Slope => {
            pairs.for_each(|(east, north)| *east = angle((*east * *east + north * north).sqrt(), 1.0).to_degrees())
        }
        Measure::Aspect => pairs.for_each(|(east, &north)| {
            let from_meridian = angle(east.abs(), north.abs());
            let from_north = if north > 0.0 { PI - from_meridian } else { from_meridian };
            *east = (if *east > 0.0 { 2.0 * PI - from_north } else { from_north }).to_degrees();
        }),
        Measure::Hillshade => pairs.for_each(|(east, north)| {
            let light = (FRAC_1_SQRT_2 + 0.5 * (*east - north)) / (1.0 + *east * *east + north * north).sqrt();
            *east = if light <= 0.0 { 1.0 } else { 1.0 + 254.0 * light };
        }),
    }
}

/// `atan2` of two lengths within 1e-13, and NaN if both are 0. Unlike the library's, it vectorises.
#[inline(always)]
fn angle(opposite: f64, adjacent: f64) -> f64 {
    let steep = opposite > adjacent;
    let (short, long) = if steep { (adjacent, opposite) } else { (opposite, adjacent) };
    // Turning by 45 degrees brings the tangent under tan 22.5, where its series converges quickly.
    let turned = short > long * (std::f64::consts::SQRT_2 - 1.0);
    let (rise, run, base) = if turned { (short - long, short + long, FRAC_PI_4) } else { (short, long, 0.0) };
    let tangent = rise / run;
    let mut series = 0.0;
    for term in (0..15).rev() {
        series = 1.0 / f64::from(2 * term + 1) - series * (tangent * tangent);
    }
    let shallow = base + tangent * series;
    if steep { FRAC_PI_2 - shallow } else { shallow }
}
