//! What looks at each neighbour of a pixel by itself: ranks and spreads, convolution, and filling gaps.

use itertools::{iproduct, izip};
use multiversion::multiversion;
use sedonaj_model::step::{Composite, Focal, Step};
use sedonaj_model::{Error, PixelBuffer, Result, Tile, Window};

use super::composite::of_sorted;
use super::doubles::{Doubles, buffer_for, rows_mut};
use crate::statistics::between;

/// As [`super::focal::focal`], for the statistics that are not separable.
pub fn focal(tile: &Tile, window: Window, statistic: Focal, radius: i64, turn: Option<i64>) -> Result<PixelBuffer> {
    let (source, mut pixels, mut values) = (Doubles::of(tile, window.grown(radius))?, buffer_for(&window)?, Vec::new());
    let columns = (2 * radius + 1).min(turn.unwrap_or(i64::MAX));
    for (y, out) in rows_mut::<f64>(&mut pixels, &window) {
        for (x, out, centre) in izip!(window.columns(), out, source.span(y, window.columns())) {
            values.clear();
            for row in (y - radius..=y + radius).filter(|_| !centre.is_nan()) {
                values
                    .extend(source.span(row, x - radius..x - radius + columns).iter().filter(|value| !value.is_nan()));
            }
            *out = if values.is_empty() { f64::NAN } else { of_values(statistic, &mut values) };
        }
    }
    Ok(pixels)
}

fn of_values(statistic: Focal, values: &mut [f64]) -> f64 {
    let count = values.len() as f64;
    match statistic {
        Focal::Quantile(fraction) => {
            let rank = (count - 1.0) * fraction;
            let (_, &mut below, above) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
            let next = above.iter().copied().filter(|_| rank.fract() > 0.0).reduce(f64::min);
            between(below, next.unwrap_or(below), rank.fract())
        }
        Focal::Mode => {
            values.sort_unstable_by(f64::total_cmp);
            of_sorted(Composite::Mode, values.len(), |rank| values[rank])
        }
        _ => {
            let mean = values[0] + values.iter().map(|value| value - values[0]).sum::<f64>() / count;
            (values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>() / count).sqrt()
        }
    }
}

/// How far a kernel reaches, if it is one.
pub fn radius_of(weights: &[Vec<f64>]) -> Result<i64> {
    let (height, width, most) =
        (weights.len(), weights.first().map_or(0, Vec::len), 2 * Step::LARGEST_RADIUS as usize + 1);
    if weights.iter().any(|row| row.len() != width || !row.iter().all(|weight| weight.is_finite())) {
        return Err(Error::query("the rows of a kernel must have one length, and hold finite numbers"));
    }
    match [width, height].iter().all(|side| side % 2 == 1 && *side <= most) {
        true => Ok(width.max(height) as i64 / 2),
        false => Err(Error::query(format!("the kernel is {width} by {height}; both must be odd, and at most {most}"))),
    }
}

pub fn convolve(tile: &Tile, window: Window, weights: &[Vec<f64>], radius: i64) -> Result<PixelBuffer> {
    let (source, mut pixels) = (Doubles::of(tile, window.grown(radius))?, PixelBuffer::filled(window.pixels(), 0.0)?);
    let left = window.x - weights[0].len() as i64 / 2;
    for (y, out) in rows_mut::<f64>(&mut pixels, &window) {
        for (row, weights) in (y - weights.len() as i64 / 2..).zip(weights) {
            (left..)
                .zip(weights)
                .for_each(|(x, &weight)| add_weighed(source.span(row, x..x + window.width), weight, out));
        }
    }
    Ok(pixels)
}

#[multiversion(targets("x86_64+avx2"))]
fn add_weighed(values: &[f64], weight: f64, out: &mut [f64]) {
    out.iter_mut().zip(values).for_each(|(out, value)| *out += weight * value);
}

pub fn fill_gaps(tile: &Tile, window: Window, radius: i64) -> Result<PixelBuffer> {
    let (source, mut pixels) = (Doubles::of(tile, window.grown(radius))?, buffer_for(&window)?);
    let has_any = source.values().iter().any(|value| !value.is_nan());
    for (y, out) in rows_mut::<f64>(&mut pixels, &window) {
        out.copy_from_slice(source.span(y, window.columns()));
        for (x, out) in window.columns().zip(out).filter(|(_, out)| has_any && out.is_nan()) {
            let (mut sum, mut weights) = (0.0, 0.0);
            for (down, across) in iproduct!(-radius..=radius, -radius..=radius) {
                let (squared, value) = (down * down + across * across, source.at(x + across, y + down));
                if squared <= radius * radius && !value.is_nan() {
                    (sum, weights) = (sum + value / squared as f64, weights + 1.0 / squared as f64);
                }
            }
            *out = sum / weights;
        }
    }
    Ok(pixels)
}
