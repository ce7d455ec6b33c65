//! A statistic of each pixel's valid values over a stack of tiles.

use itertools::izip;
use multiversion::multiversion;
use num_traits::{AsPrimitive, Float};
pub use sedonaj_model::step::Composite as Statistic;
use sedonaj_model::{PixelBuffer, PixelType, Result, Tile, Window};

use super::doubles::read_doubles;

/// Any statistic but the median, which need not hold the stack: tiles are added one at a time.
pub struct Running {
    statistic: Statistic,
    window: Window,
    counts: PixelBuffer,
    /// The sum, the extreme or the mean so far.
    values: PixelBuffer,
    /// The squared deviations from that mean.
    squares: PixelBuffer,
}

impl Running {
    pub fn new(statistic: Statistic, window: Window) -> Result<Self> {
        let start = if matches!(statistic, Statistic::Min | Statistic::Max) { f64::NAN } else { 0.0 };
        let plane = |value: f64| PixelBuffer::filled(window.pixels(), value);
        Ok(Self { statistic, window, counts: plane(0.0)?, values: plane(start)?, squares: plane(0.0)? })
    }

    /// The tile lies inside the window.
    pub fn add(&mut self, tile: &Tile) {
        let mut new = vec![0.0; tile.window.width as usize];
        for row in tile.window.rows() {
            read_doubles(tile, tile.window.x, row, &mut new);
            let start = ((row - self.window.y) * self.window.width + tile.window.x - self.window.x) as usize;
            let [counts, values, squares] =
                [&mut self.counts, &mut self.values, &mut self.squares].map(|plane| &mut plane.pixels_mut()[start..]);
            add_row(self.statistic, &new, counts, values, squares);
        }
    }

    pub fn finish(mut self) -> PixelBuffer {
        for (value, &count, &squares) in
            izip!(self.values.pixels_mut::<f64>(), self.counts.pixels::<f64>(), self.squares.pixels::<f64>())
        {
            *value = match self.statistic {
                Statistic::Count => count,
                _ if count == 0.0 => f64::NAN,
                Statistic::Mean => *value / count,
                Statistic::Stddev => (squares / count).sqrt(),
                _ => *value,
            };
        }
        self.values
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn add_row(statistic: Statistic, new: &[f64], counts: &mut [f64], values: &mut [f64], squares: &mut [f64]) {
    izip!(new, &mut *counts).for_each(|(new, count)| *count += if new.is_nan() { 0.0 } else { 1.0 });
    match statistic {
        Statistic::Count | Statistic::Median => {}
        Statistic::Sum | Statistic::Mean => {
            izip!(new, values).for_each(|(&new, sum)| *sum += if new.is_nan() { 0.0 } else { new })
        }
        Statistic::Min => izip!(new, values).for_each(|(&new, least)| *least = least.min(new)),
        Statistic::Max => izip!(new, values).for_each(|(&new, most)| *most = most.max(new)),
        // Welford's update, which stays accurate where the mean dwarfs the spread.
        Statistic::Stddev => {
            for (&new, count, mean, squares) in izip!(new, counts, values, squares) {
                let new = if new.is_nan() { *mean } else { new };
                let deviation = new - *mean;
                *mean += deviation / count.max(1.0);
                *squares += deviation * (new - *mean);
            }
        }
    }
}

/// How many pixels' stacks are sorted side by side.
const LANES: usize = 64;

/// Writes the medians of `window` to `out`. A tile may cover only part of it.
pub fn median(tiles: &[Tile], window: Window, out: &mut [f64]) {
    // Twice as many singles as doubles fit a vector.
    match tiles.iter().all(|tile| tile.pixel_type.size() <= 2 || tile.pixel_type == PixelType::Float32) {
        true => median_as::<f32>(tiles, window, out),
        false => median_as::<f64>(tiles, window, out),
    }
}

/// `F` holds every value of the tiles exactly.
fn median_as<F: Float + Into<f64> + 'static>(tiles: &[Tile], window: Window, out: &mut [f64])
where
    f64: AsPrimitive<F>,
{
    let (mut stack, mut values) = (vec![[F::zero(); LANES]; tiles.len()], [0.0; LANES]);
    for (row, out) in window.rows().zip(out.chunks_mut(window.width as usize)) {
        for (x, out) in window.columns().step_by(LANES).zip(out.chunks_mut(LANES)) {
            let mut counts = [0; LANES];
            for (tile, lanes) in tiles.iter().zip(&mut stack) {
                read_doubles(tile, x, row, &mut values);
                fill_lanes(&values, lanes, &mut counts);
            }
            sort_lanes(&mut stack);
            for (lane, (out, count)) in out.iter_mut().zip(counts).enumerate() {
                *out = match count as usize {
                    0 => f64::NAN,
                    count => f64::midpoint(stack[(count - 1) / 2][lane].into(), stack[count / 2][lane].into()),
                };
            }
        }
    }
}

/// Counts the valid values, and makes the others sort last.
#[multiversion(targets("x86_64+avx2"))]
fn fill_lanes<F: Float + 'static>(values: &[f64; LANES], lanes: &mut [F; LANES], counts: &mut [u64; LANES])
where
    f64: AsPrimitive<F>,
{
    for (&value, lane, count) in izip!(values, lanes, counts) {
        *count += u64::from(!value.is_nan());
        *lane = if value.is_nan() { f64::INFINITY } else { value }.as_();
    }
}

/// Batcher's merge exchange compares the same places whatever the values are, so it runs on all lanes at once.
#[multiversion(targets("x86_64+avx2"))]
fn sort_lanes<F: Float>(stack: &mut [[F; LANES]]) {
    let half = stack.len().next_power_of_two() / 2;
    let mut bit = half;
    while bit > 0 {
        let (mut span, mut wanted, mut distance) = (half, 0, bit);
        loop {
            let mut index = wanted;
            while index + distance < stack.len() {
                let (low, high) = stack.split_at_mut(index + distance);
                for (low, high) in low[index].iter_mut().zip(&mut high[0]) {
                    // A plain comparison would compile to masked stores, which are slow on AMD.
                    (*low, *high) = (low.min(*high), low.max(*high));
                }
                // The next index whose `bit` is as wanted.
                index = ((index | bit) + 1) & !bit | wanted;
            }
            if span == bit {
                break;
            }
            (distance, span, wanted) = (span - bit, span / 2, bit);
        }
        bit /= 2;
    }
}
