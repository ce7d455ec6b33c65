//! The pixels of points and along segments, chosen as GDAL's rasteriser chooses them.

use std::ops::Range;

use super::bits::Bits;
use super::outline::{Edge, Kind, Vertex};

/// A segment that is narrower than this, in pixels, counts as upright; likewise as level.
const STRAIGHT: f64 = 0.01;
/// A straight segment this near to a pixel's border does not reach over it.
const ON_BORDER: f64 = 1e-4;

/// The index of the pixel that owns a coordinate, small enough to add to and to multiply in 128 bits.
fn index(coordinate: f64) -> i64 {
    (coordinate.floor() as i64).clamp(-1 << 60, 1 << 60)
}

fn common(a: Range<i64>, b: Range<i64>) -> Range<i64> {
    a.start.max(b.start)..a.end.min(b.end)
}

pub(super) fn point(at: Vertex, selected: &mut Bits) {
    selected.set(index(at.y), index(at.x)..index(at.x) + 1);
}

/// Bresenham's line, one pixel for each step along the longer axis, in a form that can start anywhere.
/// A tie goes to the side of `to`.
pub(super) fn thin(from: Vertex, to: Vertex, selected: &mut Bits) {
    let (start, end) = ([index(to.x), index(to.y)], [index(from.x), index(from.y)]);
    let along = usize::from(start[0].abs_diff(end[0]) < start[1].abs_diff(end[1]));
    let (length, drift) =
        (i128::from(start[along].abs_diff(end[along])), i128::from(end[1 - along] - start[1 - along]));
    let visible = if along == 0 { selected.window.columns() } else { selected.window.rows() };
    for major in common(start[along].min(end[along])..start[along].max(end[along]) + 1, visible) {
        let steps = i128::from(major.abs_diff(start[along]));
        let offset = (2 * steps * drift.abs() + length - 1).checked_div(2 * length).unwrap_or(0);
        let minor = start[1 - along] + (offset * drift.signum()) as i64;
        let (column, row) = if along == 0 { (major, minor) } else { (minor, major) };
        selected.set(row, column..column + 1);
    }
}

/// Each pixel that owns a point of the segment, but for its right end. A ring's edge that runs along
/// the border between pixels touches neither.
pub(super) fn touched(a: Vertex, b: Vertex, kind: Kind, selected: &mut Bits) {
    let (left, right) = if b.x < a.x { (b, a) } else { (a, b) };
    let edge = Edge::new(a, b);
    let between_pixels =
        |ends: [f64; 2]| kind != Kind::Line && ends.iter().all(|end| (end - end.round()).abs() < ON_BORDER);
    let visible = selected.window.rows();
    if right.x - left.x < STRAIGHT {
        if !between_pixels([a.x, b.x]) {
            for row in common(index(edge.top.y)..index(edge.bottom.y - ON_BORDER) + 1, visible) {
                selected.set(row, index(right.x)..index(right.x) + 1);
            }
        }
    } else if edge.bottom.y - edge.top.y < STRAIGHT {
        if !between_pixels([a.y, b.y]) {
            selected.set(index(left.y), index(left.x)..index(right.x - ON_BORDER) + 1);
        }
    } else {
        let x_at = |y: i64| match y as f64 {
            y if y <= edge.top.y => edge.top.x,
            y if y >= edge.bottom.y => edge.bottom.x,
            y => edge.x_at(y),
        };
        for row in common(index(edge.top.y)..index(edge.bottom.y) + 1, visible) {
            let (upper, lower) = (x_at(row), x_at(row + 1));
            if left.y < right.y {
                if upper < lower {
                    selected.set(row, index(upper)..index(lower.ceil()));
                }
            } else {
                selected.set(row, index(lower)..(index(upper) + 1).min(index(right.x.ceil())));
            }
        }
    }
}
