//! The algorithms for which one output pixel may cover any number of source pixels, and so gathers
//! them from one piece of the source after another.

use std::collections::HashMap;

use sedonaj_model::Window;

use super::Algorithm;
use super::Reach;
use super::filter::{Taps, Weighted, between};
use super::patch::{Patch, extremes, index_at};
use crate::derived::doubles::Doubles;

type Point = (f64, f64);

pub struct Totals {
    algorithm: Algorithm,
    window: Window,
    weighted: Vec<Weighted>,
    /// The source pixel under each centre or, for the mode, the winner so far.
    values: Vec<f64>,
    /// For the mode, of the pixels that lie on several pieces.
    votes: HashMap<usize, Vec<Vote>>,
}

#[derive(Clone, Copy)]
struct Vote {
    value: f64,
    weight: f64,
    /// The last row and column that has the value. Of equal weights, the first complete wins.
    last: (i64, i64),
}

impl Totals {
    pub fn new(algorithm: Algorithm, window: Window) -> Self {
        let (weighted, values) = (vec![Weighted::default(); window.pixels()], vec![f64::NAN; window.pixels()]);
        Self { algorithm, window, weighted, values, votes: HashMap::new() }
    }

    pub fn add(&mut self, source: &Doubles, patch: &Patch) {
        let (mut columns, mut rows, mut votes) = (Taps::default(), Taps::default(), Vec::new());
        let (mut corners, mut edges) = (Vec::new(), Vec::new());
        for row in patch.window.rows() {
            let line = patch.line(row);
            for (step, column) in (0..).zip(patch.window.columns()) {
                let index = ((row - self.window.y) * self.window.width + column - self.window.x) as usize;
                let corner = |right, down| patch.at((column + right) as f64, (row + down) as f64);
                if let Some(filter) = self.algorithm.filter() {
                    let (x, y) = line.at(step);
                    columns.filter(filter, x, patch.stretch.0, source.window.columns());
                    rows.filter(filter, y, patch.stretch.1, source.window.rows());
                    self.weighted[index].merge(Weighted::of(source, &columns, &rows), 1.0);
                    self.values[index] = self.values[index].max(source.at(index_at(x), index_at(y)));
                } else if self.algorithm == Algorithm::Sum {
                    patch.outline(column, row, &mut corners);
                    self.weighted[index].merge(share_inside(source, &corners, &mut edges), 1.0);
                } else {
                    // As in GDAL, the box between two opposite corners stands for the pixel.
                    let (first, last) = (corner(0, 0), corner(1, 1));
                    columns.overlap(first.0, last.0, source.window.columns());
                    rows.overlap(first.1, last.1, source.window.rows());
                    if self.algorithm == Algorithm::Average {
                        self.weighted[index].merge(Weighted::of(source, &columns, &rows), 1.0);
                    } else if !columns.range.is_empty() && !rows.range.is_empty() {
                        let whole = columns.range == between(first.0, last.0) && rows.range == between(first.1, last.1);
                        votes.clear();
                        let votes = if whole { &mut votes } else { self.votes.entry(index).or_default() };
                        count_votes(source, &columns, &rows, votes);
                        self.values[index] = winner(votes);
                    }
                }
            }
        }
    }

    /// Row by row, with NaN for a pixel that has gathered nothing.
    pub fn finish(mut self) -> Vec<f64> {
        for (value, total) in self.values.iter_mut().zip(&self.weighted) {
            *value = match self.algorithm {
                Algorithm::Mode => *value,
                Algorithm::Average => total.sum / total.weight,
                Algorithm::Sum if total.weight == 0.0 => f64::NAN,
                Algorithm::Sum => total.sum,
                _ => total.interpolated(*value),
            };
        }
        self.values
    }
}

/// Adds to `votes`, which has each value once.
fn count_votes(source: &Doubles, columns: &Taps, rows: &Taps, votes: &mut Vec<Vote>) {
    let absorb = |vote: &mut Vote, into: &mut Vote| {
        let same = vote.value == into.value;
        if same {
            (into.weight, into.last) = (into.weight + vote.weight, into.last.max(vote.last));
        }
        same
    };
    for (row, of_row) in rows.range.clone().zip(&rows.weights) {
        let values = source.span(row, columns.range.clone());
        for (column, &value, of_column) in itertools::izip!(columns.range.clone(), values, &columns.weights) {
            let mut vote = Vote { value, weight: of_row * of_column, last: (row, column) };
            if !value.is_nan() && !votes.last_mut().is_some_and(|last| absorb(&mut vote, last)) {
                votes.push(vote);
            }
        }
    }
    votes.sort_by(|a, b| a.value.total_cmp(&b.value));
    votes.dedup_by(absorb);
}

fn winner(votes: &[Vote]) -> f64 {
    let most = votes.iter().map(|vote| vote.weight).fold(0.0, f64::max);
    let tied = votes.iter().filter(|vote| vote.weight >= most * (1.0 - 1e-9));
    tied.min_by_key(|vote| vote.last).map_or(f64::NAN, |vote| vote.value)
}

/// The sum of the pixels, each weighted by the exact share of it inside a ring. `edges` is scratch space.
fn share_inside(source: &Doubles, corners: &[Point], edges: &mut Vec<(f64, f64, f64)>) -> Weighted {
    let extent = |(low, high)| between(low, high);
    let columns = extent(extremes(corners.iter().map(|corner| corner.0)));
    let bounds = Window::spanning(columns, extent(extremes(corners.iter().map(|corner| corner.1))));
    let mut total = Weighted::default();
    let Some(bounds) = bounds.intersection(&source.window) else { return total };
    for row in bounds.rows() {
        edges.clear();
        let mut from = corners[corners.len() - 1];
        edges.extend(corners.iter().filter_map(|&to| part_in_row(std::mem::replace(&mut from, to), to, row as f64)));
        for (column, &value) in bounds.columns().zip(source.span(row, bounds.columns())) {
            // Each edge adds or takes away the part of the pixel on its right.
            let right = (column + 1) as f64;
            let share: f64 =
                edges.iter().map(|&(from, to, height)| height * mean_width(right - from, right - to)).sum();
            total.add(value, if share.abs() > 1e-12 { share.abs() } else { 0.0 });
        }
    }
    total
}

/// The columns at which an edge enters and leaves a row, and its signed height there.
fn part_in_row(from: Point, to: Point, top: f64) -> Option<(f64, f64, f64)> {
    let (enters, leaves) = (from.1.clamp(top, top + 1.0), to.1.clamp(top, top + 1.0));
    let column_at = |y: f64| from.0 + (to.0 - from.0) * ((y - from.1) / (to.1 - from.1));
    (enters != leaves).then(|| (column_at(enters), column_at(leaves), leaves - enters))
}

/// The mean, as a width goes evenly from `a` to `b`, of that width clamped to one pixel.
fn mean_width(a: f64, b: f64) -> f64 {
    let (low, high) = (a.min(b), a.max(b));
    if high <= 0.0 || low >= 1.0 || low == high {
        return low.clamp(0.0, 1.0);
    }
    let (from, to) = (low.max(0.0), high.min(1.0));
    ((to - from) * from.midpoint(to) + (high - to)) / (high - low)
}
