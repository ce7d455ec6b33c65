//! Finding, among many rows, those that a spatial predicate links with one more. It moves geometries between CRSs just
//! as [`super::Relation`] does, so that a join and the scalar function agree.

mod frames;
mod nearby;
mod others;
mod reach;
mod shapes;

use geo::{Coord, Rect};
use sedonaj_model::Result;
use sedonaj_model::geometry::{Brought, Frame, Predicate, Way};

use super::relation::Operand;
pub use frames::Frames;
pub use nearby::{Nearby, Search};
pub use others::Others;
pub use shapes::Shapes;

#[derive(Clone, Copy, Debug)]
pub enum Test {
    /// Of the frame and the other, in that order.
    Holds(Predicate),
    /// Only that the boxes lie within this distance, in the frame's units.
    Near(f64),
    Ranked(Search),
}

impl Test {
    fn passes(self, frame: &Frame, other: &Brought) -> Result<bool> {
        if let Self::Holds(predicate) = self { frame.test(predicate, other) } else { Ok(true) }
    }

    fn search_box(self, bounds: Rect) -> Rect {
        // A little more, since the distance is rounded.
        if let Self::Near(distance) = self { grown(bounds, distance.max(0.0) * (1.0 + 1e-9)) } else { bounds }
    }
}

fn grown(bounds: Rect, margin: f64) -> Rect {
    let margin = geo::coord! { x: margin, y: margin };
    Rect::new(bounds.min() - margin, bounds.max() + margin)
}

pub enum SpatialIndex {
    Frames(Frames),
    Others(Others),
    Nearby(Nearby),
}

/// A batch of the opposite argument.
pub struct Probes {
    operand: Operand,
    /// For each group of frames, the rows as points in its CRS. Any other row is not finite here.
    points: Vec<(Way, Vec<Coord>)>,
}

impl SpatialIndex {
    pub fn probes(&self, operand: Operand, rows: usize) -> Probes {
        let points = match (self, &operand) {
            (Self::Frames(frames), Operand::Geometries(column)) => frames.move_points(column, rows),
            _ => None,
        };
        Probes { operand, points: points.unwrap_or_default() }
    }

    /// Replaces `found` by the indexed rows, ascending, that pass with this row of the opposite argument.
    pub fn find(&self, probes: &Probes, row: usize, found: &mut Vec<u32>) -> Result<()> {
        found.clear();
        match self {
            Self::Frames(frames) => frames.find(probes, row, found)?,
            Self::Nearby(nearby) => nearby.find(&probes.operand, row, found)?,
            Self::Others(others) => others.find(&probes.operand, row, found)?,
        }
        found.sort_unstable();
        Ok(())
    }
}

/// Keeps those of `found[start..]` that pass.
fn keep(found: &mut Vec<u32>, start: usize, mut passes: impl FnMut(usize) -> Result<bool>) -> Result<()> {
    let mut kept = start;
    for place in start..found.len() {
        if passes(found[place] as usize)? {
            found[kept] = found[place];
            kept += 1;
        }
    }
    found.truncate(kept);
    Ok(())
}
