//! A polynomial that stands in for a smooth transformation over a box, at a tenth of the cost for each point.

use geo::{Coord, Rect};
use itertools::iproduct;
use multiversion::multiversion;

use super::{Transformer, is_finite};
use crate::Result;

/// The extrema of the Chebyshev polynomial of degree 5, on which interpolation errs least.
const NODES: [f64; 6] = [-1.0, -0.809_016_994_375, -0.309_016_994_375, 0.309_016_994_375, 0.809_016_994_375, 1.0];
/// The ends, and the places between the nodes where the error peaks.
const CHECKS: [f64; 7] = [-1.0, -0.95, -0.59, 0.0, 0.59, 0.95, 1.0];
/// How many times the largest error found at the checks is allowed for elsewhere.
const SAFETY: f64 = 8.0;

pub struct Fit {
    centre: Coord,
    /// Scales the box to -1..1.
    scale: Coord,
    /// Newton's coefficients, by degree in y and then in x.
    terms: [[Coord; 6]; 6],
    /// A bound on the error of each coordinate inside the box.
    pub error: Coord,
}

impl Fit {
    /// `None` if the transformation may jump from place to place, or fails somewhere in the box.
    pub fn new(transformer: &Transformer, bounds: Rect) -> Result<Option<Self>> {
        if !transformer.is_one_formula()? {
            return Ok(None);
        }
        let (centre, half) = (bounds.center(), Coord { x: bounds.width() / 2.0, y: bounds.height() / 2.0 });
        let lattice = |steps: &[f64]| -> Vec<Coord> {
            iproduct!(steps, steps).map(|(y, x)| centre + Coord { x: x * half.x, y: y * half.y }).collect()
        };
        let (mut nodes, mut exact, mut fitted) = (lattice(&NODES), lattice(&CHECKS), lattice(&CHECKS));
        transformer.transform_coords(&mut nodes)?;
        transformer.transform_coords(&mut exact)?;
        if !nodes.iter().chain(&exact).all(is_finite) {
            return Ok(None);
        }
        let rows: [_; 6] =
            std::array::from_fn(|row| divided_differences(std::array::from_fn(|column| nodes[row * 6 + column])));
        let columns: [_; 6] = std::array::from_fn(|column| divided_differences(rows.map(|row| row[column])));
        let inverse = |half: f64| if half.is_normal() { 1.0 / half } else { 0.0 };
        let scale = Coord { x: inverse(half.x), y: inverse(half.y) };
        let terms = std::array::from_fn(|row| columns.map(|column| column[row]));
        let mut fit = Self { centre, scale, terms, error: Coord::zero() };
        fit.apply(&mut fitted);
        for (fitted, exact) in fitted.iter().zip(exact) {
            let bound = |fitted: f64, exact: f64| SAFETY * (fitted - exact).abs() + 1e-12 * exact.abs();
            fit.error =
                Coord { x: fit.error.x.max(bound(fitted.x, exact.x)), y: fit.error.y.max(bound(fitted.y, exact.y)) };
        }
        Ok(Some(fit))
    }

    pub fn apply(&self, points: &mut [Coord]) {
        evaluate(self, points);
    }
}

fn divided_differences(mut values: [Coord; 6]) -> [Coord; 6] {
    for order in 1..6 {
        for index in (order..6).rev() {
            values[index] = (values[index] - values[index - 1]) / (NODES[index] - NODES[index - order]);
        }
    }
    values
}

#[multiversion(targets("x86_64+avx2"))]
fn evaluate(fit: &Fit, points: &mut [Coord]) {
    for point in points {
        let (across, down) = ((point.x - fit.centre.x) * fit.scale.x, (point.y - fit.centre.y) * fit.scale.y);
        let mut sum = Coord { x: 0.0, y: 0.0 };
        for row in (0..6).rev() {
            let mut inner = fit.terms[row][5];
            for column in (0..5).rev() {
                inner = inner * (across - NODES[column]) + fit.terms[row][column];
            }
            sum = sum * (down - NODES[row]) + inner;
        }
        *point = sum;
    }
}
