//! A statistic of each pixel's valid values over a stack of tiles.

use itertools::izip;
use multiversion::multiversion;
use serde::{Deserialize, Serialize};

use super::by_name;
use super::doubles::read_doubles;
use crate::{PixelBuffer, Result, Tile, Window};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Statistic {
    Count,
    Sum,
    Mean,
    Median,
    Min,
    Max,
    Stddev,
}

impl Statistic {
    pub fn parse(name: &str) -> Result<Self> {
        use Statistic::*;
        let known = [
            ("count", Count),
            ("sum", Sum),
            ("mean", Mean),
            ("median", Median),
            ("min", Min),
            ("max", Max),
            ("stddev", Stddev),
        ];
        by_name("statistic", name, &known)
    }
}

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
type Lanes = [f64; LANES];

/// Writes the medians of `window` to `out`. A tile may cover only part of it.
pub fn median(tiles: &[Tile], window: Window, out: &mut [f64]) {
    let mut stack = vec![[0.0; LANES]; tiles.len()];
    for (row, out) in window.rows().zip(out.chunks_mut(window.width as usize)) {
        for (x, out) in window.columns().step_by(LANES).zip(out.chunks_mut(LANES)) {
            tiles.iter().zip(&mut stack).for_each(|(tile, lanes)| read_doubles(tile, x, row, lanes));
            for (lane, (out, count)) in out.iter_mut().zip(sort_lanes(&mut stack)).enumerate() {
                *out = match count as usize {
                    0 => f64::NAN,
                    count => stack[(count - 1) / 2][lane].midpoint(stack[count / 2][lane]),
                };
            }
        }
    }
}

/// Sorts each lane with its invalid values last, and counts the valid ones. Batcher's merge exchange
/// compares the same places whatever the values are, so it runs on all lanes at once.
#[multiversion(targets("x86_64+avx2"))]
fn sort_lanes(stack: &mut [Lanes]) -> [u64; LANES] {
    let mut counts = [0; LANES];
    for lanes in stack.iter_mut() {
        for (value, count) in lanes.iter_mut().zip(&mut counts) {
            *count += u64::from(!value.is_nan());
            *value = if value.is_nan() { f64::INFINITY } else { *value };
        }
    }
    let half = stack.len().next_power_of_two() / 2;
    let mut bit = half;
    while bit > 0 {
        let (mut span, mut wanted, mut distance) = (half, 0, bit);
        loop {
            for index in (0..stack.len() - distance).filter(|index| index & bit == wanted) {
                let (low, high) = stack.split_at_mut(index + distance);
                for (low, high) in low[index].iter_mut().zip(&mut high[0]) {
                    (*low, *high) = (if *low < *high { *low } else { *high }, if *low > *high { *low } else { *high });
                }
            }
            if span == bit {
                break;
            }
            (distance, span, wanted) = (span - bit, span / 2, bit);
        }
        bit /= 2;
    }
    counts
}
