//! From pixels to places by least squares, and what that leaves over on a lattice of points.

use geo::{Coord, Vector2DOps};
use itertools::Itertools;

use super::MOST_RESIDUAL;

const TERMS: usize = 6;

pub(super) struct Polynomial {
    /// Of the scene, by which positions are divided.
    size: Coord,
    factors: [Coord; TERMS],
}

fn terms(pixel: Coord, size: Coord) -> [f64; TERMS] {
    let (x, y) = (pixel.x / size.x - 0.5, pixel.y / size.y - 0.5);
    [1.0, x, y, x * x, x * y, y * y]
}

impl Polynomial {
    /// Of the second degree if the pairs of a pixel and its place settle that, and else of the first.
    pub fn fit(pairs: &[(Coord, Coord)], size: Coord) -> Option<Self> {
        [TERMS, 3].into_iter().find_map(|count| Some(Self { size, factors: solve(pairs, size, count)? }))
    }

    pub fn at(&self, pixel: Coord) -> Coord {
        terms(pixel, self.size).iter().zip(self.factors).fold(Coord::zero(), |sum, (&term, factor)| sum + factor * term)
    }

    /// The length of a small step on the map, near a pixel.
    pub fn in_pixels(&self, pixel: Coord, step: Coord) -> f64 {
        let [across, down] = [(1.0, 0.0), (0.0, 1.0)].map(|way| self.at(pixel + way.into()) - self.at(pixel));
        step.wedge_product(down).hypot(step.wedge_product(across)) / across.wedge_product(down).abs()
    }

    /// `None` unless the pixels are all the nodes of a lattice, and some are missed.
    pub fn residuals(&self, pairs: &[(Coord, Coord)]) -> Option<Residuals> {
        let lines = |of: fn(&Coord) -> f64| {
            pairs.iter().map(|(pixel, _)| of(pixel)).sorted_by(f64::total_cmp).dedup().collect_vec()
        };
        let (columns, rows) = (lines(|pixel| pixel.x), lines(|pixel| pixel.y));
        let nodes =
            pairs.iter().sorted_by(|one, other| one.0.y.total_cmp(&other.0.y).then(one.0.x.total_cmp(&other.0.x)));
        let misses =
            nodes.dedup_by(|one, other| one.0 == other.0).map(|&(pixel, place)| place - self.at(pixel)).collect_vec();
        let is_missed =
            |&(pixel, place): &(Coord, Coord)| self.in_pixels(pixel, place - self.at(pixel)) > MOST_RESIDUAL / 2.0;
        let is_lattice = columns.len().min(rows.len()) > 3 && columns.len() * rows.len() == misses.len();
        (is_lattice && pairs.iter().any(is_missed)).then_some(Residuals { columns, rows, misses })
    }
}

/// The normal equations, by elimination. `None` if they have no one solution.
fn solve(pairs: &[(Coord, Coord)], size: Coord, count: usize) -> Option<[Coord; TERMS]> {
    let (mut matrix, mut sums) = ([[0.0; TERMS]; TERMS], [Coord::zero(); TERMS]);
    for &(pixel, place) in pairs {
        let terms = terms(pixel, size);
        for row in 0..count {
            (0..count).for_each(|column| matrix[row][column] += terms[row] * terms[column]);
            sums[row] = sums[row] + place * terms[row];
        }
    }
    let diagonal: [f64; TERMS] = std::array::from_fn(|row| matrix[row][row]);
    for pivot in 0..count {
        let (leading, sum) = (matrix[pivot], sums[pivot]);
        (leading[pivot] > 1e-9 * diagonal[pivot]).then_some(())?;
        for row in (0..count).filter(|&row| row != pivot) {
            let share = matrix[row][pivot] / leading[pivot];
            (0..count).for_each(|column| matrix[row][column] -= share * leading[column]);
            sums[row] = sums[row] - sum * share;
        }
    }
    Some(std::array::from_fn(|row| if row < count { sums[row] / matrix[row][row] } else { Coord::zero() }))
}

pub(super) struct Residuals {
    columns: Vec<f64>,
    rows: Vec<f64>,
    misses: Vec<Coord>,
}

impl Residuals {
    /// Bilinear between the nodes.
    pub fn at(&self, pixel: Coord) -> Coord {
        let between = |lines: &[f64], at: f64| {
            let first = lines.partition_point(|&line| line <= at).clamp(1, lines.len() - 1) - 1;
            (first, (at - lines[first]) / (lines[first + 1] - lines[first]))
        };
        let ((column, across), (row, down)) = (between(&self.columns, pixel.x), between(&self.rows, pixel.y));
        let along = |row: usize| {
            let pair = &self.misses[row * self.columns.len() + column..];
            pair[0] + (pair[1] - pair[0]) * across
        };
        along(row) + (along(row + 1) - along(row)) * down
    }
}
