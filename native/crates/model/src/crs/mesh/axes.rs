//! Uneven axes: each is stretched, piece by piece, until its cells are even.

use geo::Coord;
use itertools::Itertools;

use super::damaged;
use crate::{Error, Result};

/// An edge that goes round more often is that of a box which was meant to hold everything.
const MOST_TURNS: f64 = 8.0;

/// The cells along one axis, in the order of the grid.
#[derive(Clone, Debug)]
pub struct Cells {
    pub centres: Vec<f64>,
    /// One more than there are centres.
    pub edges: Vec<f64>,
    pub is_even: bool,
}

impl Cells {
    pub(crate) fn edge_and_step(&self) -> (f64, f64) {
        (self.edges[0], (self.edges[self.centres.len()] - self.edges[0]) / self.centres.len() as f64)
    }

    /// Edges and centres in turn, ascending.
    pub(super) fn knots(&self) -> Result<Option<Vec<f64>>> {
        if self.is_even {
            return Ok(None);
        }
        let mut knots = vec![self.edges[0]];
        for ((&from, &to), &centre) in self.edges.iter().tuple_windows().zip(&self.centres) {
            // The centre of a half cell lies on its pole.
            let is_inside = (centre - from) * (to - centre) > 0.0;
            knots.extend([if is_inside { centre } else { from + (to - from) * nudged(centre, from, to) }, to]);
        }
        if self.edge_and_step().1 < 0.0 {
            knots.reverse();
        }
        ascends(&knots).then_some(Some(knots)).ok_or_else(|| Error::data("they neither rise nor fall throughout"))
    }
}

/// The share of a cell at which a centre on or beyond its edge is put.
fn nudged(centre: f64, from: f64, to: f64) -> f64 {
    ((centre - from) / (to - from)).clamp(1e-6, 1.0 - 1e-6)
}

fn ascends(knots: &[f64]) -> bool {
    knots.len() > 1 && knots.iter().all(|knot| knot.is_finite()) && knots.is_sorted_by(|one, next| one < next)
}

/// Real coordinates that are evenly spaced in the mesh. The first and the last stay, and so does all beyond them.
pub(crate) struct Knots {
    real: Vec<f64>,
    step: f64,
    turn: Option<f64>,
}

impl Knots {
    pub fn new(real: Vec<f64>, turn: Option<f64>) -> Result<Self> {
        if !ascends(&real) {
            return Err(damaged());
        }
        let span = real[real.len() - 1] - real[0];
        Ok(Self { step: span / (real.len() - 1) as f64, turn: turn.filter(|turn| span < turn * 1.000_001), real })
    }

    /// Moves a coordinate by what `change` does to it on the turn of the knots.
    fn moved(&self, at: f64, change: impl FnOnce(f64) -> f64) -> f64 {
        let shift = self.turn.map_or(0.0, |turn| ((at - self.real[0]) / turn).floor() * turn);
        if self.real[0] < at - shift && at - shift < self.real[self.real.len() - 1] {
            change(at - shift) + shift
        } else {
            at
        }
    }

    pub fn real(&self, evened: f64) -> f64 {
        self.moved(evened, |evened| {
            let position = (evened - self.real[0]) / self.step;
            let knot = (position as usize).min(self.real.len() - 2);
            self.real[knot] + (self.real[knot + 1] - self.real[knot]) * (position - knot as f64)
        })
    }

    pub fn evened(&self, real: f64) -> f64 {
        self.moved(real, |real| {
            let knot = self.real.partition_point(|&knot| knot <= real) - 1;
            let share = (real - self.real[knot]) / (self.real[knot + 1] - self.real[knot]);
            self.real[0] + (knot as f64 + share) * self.step
        })
    }

    /// The shares of the way between two coordinates at which a knot is passed.
    pub fn passed(&self, from: f64, to: f64, are_evened: bool, shares: &mut Vec<f64>) {
        let (low, high) = (from.min(to), from.max(to));
        let turn_of = |at: f64| self.turn.map_or(0.0, |turn| ((at - self.real[0]) / turn).floor());
        for turns in turn_of(low).max(-MOST_TURNS) as i64..=turn_of(high).min(MOST_TURNS) as i64 {
            let shift = turns as f64 * self.turn.unwrap_or(0.0);
            let real = |at: f64| if are_evened { self.real(at) } else { at } - shift;
            let [first, end] = [real(low), real(high)].map(|at| self.real.partition_point(|&knot| knot <= at));
            let at = |knot: usize| if are_evened { self.real[0] + knot as f64 * self.step } else { self.real[knot] };
            shares.extend((first..end).map(|knot| (at(knot) + shift - from) / (to - from)));
        }
    }
}

pub(crate) fn move_points([x, y]: &[Option<Knots>; 2], points: &mut [Coord], way: fn(&Knots, f64) -> f64) {
    for point in points {
        point.x = x.as_ref().map_or(point.x, |knots| way(knots, point.x));
        point.y = y.as_ref().map_or(point.y, |knots| way(knots, point.y));
    }
}
