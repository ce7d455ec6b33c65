//! Keeps a wide edge that we computed from being taken for one that jumps the antimeridian, by a vertex in its middle.

use geo::Coord;

use super::seam::{has_jump, is_jump};
use super::{Header, WkbVisitor, bounds, rewrite, transform_wkb, visit, write_numbers};
use crate::crs::Transformer;
use crate::{Crs, Result};

/// Of a geometry that was made in the plane. `None` if it is right as it is.
pub fn literal(wkb: &[u8], crs: Option<&Crs>) -> Result<Option<Vec<u8>>> {
    let Some(bounds) = bounds(wkb)?.filter(|bounds| bounds.width() > 180.0) else { return Ok(None) };
    let may_be_degrees = || (bounds.min().y >= -100.0 && bounds.max().y <= 100.0).then_some(360.0);
    let Some(turn) = crs.map_or_else(may_be_degrees, Crs::full_turn) else { return Ok(None) };
    let jumps = Jumps::of(wkb, Some(turn))?.ends;
    (!jumps.is_empty()).then(|| with_middles(wkb, &jumps)).transpose()
}

/// [`transform_wkb`], after which each edge goes round the globe the way that it did.
pub fn transform_literally(wkb: &[u8], transformer: &Transformer, out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    transform_wkb(wkb, transformer, out)?;
    if bounds(&out[start..])?.is_none_or(|bounds| bounds.width() <= 180.0) || !transformer.target().is_geographic() {
        return Ok(());
    }
    let before = Jumps::of(wkb, transformer.source().full_turn())?;
    let after = Jumps::of(&out[start..], transformer.target().full_turn())?;
    let mut long = Vec::new();
    for &end in after.ends.iter().filter(|end| before.ends.binary_search(end).is_err()) {
        let middle = (before.positions[end - 1] + before.positions[end]) / 2.0;
        let (from, to) = (after.positions[end - 1].x, after.positions[end].x);
        let moved = transformer.transform_point(middle.x, middle.y)?;
        long.extend(moved.filter(|(x, _)| from.min(to) < *x && *x < from.max(to)).map(|_| end));
    }
    if long.is_empty() {
        return Ok(());
    }
    out.truncate(start);
    transform_wkb(&with_middles(wkb, &long)?, transformer, out)
}

struct Jumps {
    turn: Option<f64>,
    positions: Vec<Coord>,
    /// The places, ascending, of the positions at which a jump ends.
    ends: Vec<usize>,
}

impl Jumps {
    fn of(wkb: &[u8], turn: Option<f64>) -> Result<Self> {
        let mut jumps = Self { turn, positions: Vec::new(), ends: Vec::new() };
        visit(wkb, &mut jumps).map(|()| jumps)
    }
}

impl WkbVisitor for Jumps {
    fn positions(&mut self, header: Header, bytes: &[u8]) {
        let start = self.positions.len();
        self.positions.extend(header.coords(bytes));
        let all = &self.positions;
        if let Some(turn) = self.turn.filter(|turn| has_jump(&all[start..], *turn)) {
            self.ends.extend((start + 1..all.len()).filter(|&end| is_jump(all[end - 1].x, all[end].x, turn)));
        }
    }
}

fn with_middles(wkb: &[u8], ends: &[usize]) -> Result<Vec<u8>> {
    let (mut split, mut seen) = (Vec::new(), 0);
    rewrite(wkb, None, &mut split, |header, bytes, out| {
        let mut last = &bytes[..0];
        for position in bytes.chunks(8 * header.dimensions.count()) {
            if ends.binary_search(&seen).is_ok() {
                write_numbers(header.numbers(last).zip(header.numbers(position)).map(|(a, b)| a.midpoint(b)), out);
            }
            write_numbers(header.numbers(position), out);
            (last, seen) = (position, seen + 1);
        }
    })?;
    Ok(split)
}
