//! The exact fraction of each pixel that polygons cover, from the signed areas right of their edges.

use std::cell::Cell;
use std::ops::Range;

use multiversion::multiversion;

use super::bits::Bits;
use super::outline::{Edge, Extent, Kind, Outline};
use super::pieces;
use super::scan::clamp;
use crate::Window;

const PIXELS_PER_PIECE: i64 = 1 << 15;
/// A smaller fraction is the rounding of a vertex that was meant to lie on a pixel's border.
const SLIVER: f64 = 1e-9;

/// What the edges that pass through a pixel add to its coverage, and to that of all to its right.
#[derive(Clone, Copy, Default)]
struct Passage {
    own: f64,
    beyond: f64,
}

thread_local! {
    /// All zero between scans, so that a scan costs the pixels on its edges and not those inside.
    static PASSAGES: Cell<Vec<Passage>> = const { Cell::new(Vec::new()) };
}

/// Has a column to the left of the window, for all edges on that side.
struct Sheet<'a> {
    passages: &'a mut [Passage],
    passed: Bits,
}

#[inline]
pub(super) fn fractions(outline: &Outline, window: Window, mut run: impl FnMut(i64, Range<i64>, f64)) {
    let Extent { left, top, right, bottom } = outline.extent;
    let sliver = SLIVER * ((right - left) * (bottom - top)).min(1.0);
    let mut passages = PASSAGES.take();
    for piece in pieces(window, PIXELS_PER_PIECE) {
        let widened = Window { x: piece.x - 1, width: piece.width + 1, ..piece };
        passages.resize(passages.len().max(widened.pixels()), Passage::default());
        let mut sheet = Sheet { passages: &mut passages, passed: Bits::new(widened) };
        draw(outline, &Extent::of_window(piece), &mut sheet);
        sheet.drain(
            #[inline(always)]
            |row, columns, area| {
                // A ring that crosses itself has lobes of either sign.
                if area.abs() > sliver {
                    run(row, columns, if area.abs() > 1.0 - SLIVER { 1.0 } else { area.abs() });
                }
            },
        );
    }
    PASSAGES.set(passages);
}

#[multiversion(targets("x86_64+avx2"))]
fn draw(outline: &Outline, window: &Extent, sheet: &mut Sheet) {
    for chain in outline.chains_between(window.top, window.bottom) {
        if let Kind::Ring(sign) = chain.kind {
            outline.for_each_edge_around(chain, window, |a, b| {
                sheet.edge(Edge::new(a, b), sign * (b.y - a.y).signum(), window);
            });
        }
    }
}

impl Sheet<'_> {
    #[inline(always)]
    fn edge(&mut self, edge: Edge, sign: f64, window: &Extent) {
        let mut y = clamp(edge.top.y, window.top, window.bottom);
        let end = clamp(edge.bottom.y, window.top, window.bottom);
        if y == end {
            return;
        }
        let mut x = if y == edge.top.y { edge.top.x } else { edge.x_at(y) };
        let (mut row, mut border) = ((y.floor() - window.top) as i32 as usize, y.floor() + 1.0);
        while y < end {
            let next_y = if border < end { border } else { end };
            let next_x = if next_y == edge.bottom.y { edge.bottom.x } else { edge.x_at(next_y) };
            let (left, right) = (if x < next_x { x } else { next_x }, if x > next_x { x } else { next_x });
            self.in_row(row, left - window.left, right - window.left, sign * (next_y - y), window.right - window.left);
            (x, y, row, border) = (next_x, next_y, row + 1, border + 1.0);
        }
    }

    /// A part of an edge that falls by `fall` within one row, its ends measured from the window's left.
    #[inline(always)]
    fn in_row(&mut self, row: usize, left: f64, right: f64, fall: f64, width: f64) {
        let mut column = clamp(left.floor(), -1.0, width);
        if column == width {
            return;
        }
        if right <= column + 1.0 {
            return self.add(row, column, (left + right) / 2.0, fall);
        }
        let (slope, mut x) = (fall / (right - left), left);
        while x < right && column < width {
            let next = if column + 1.0 < right { column + 1.0 } else { right };
            self.add(row, column, (x + next) / 2.0, slope * (next - x));
            (x, column) = (next, column + 1.0);
        }
    }

    #[inline(always)]
    fn add(&mut self, row: usize, column: f64, middle: f64, fall: f64) {
        let index = (column + 1.0) as i32 as usize;
        let passage = &mut self.passages[row * self.passed.window.width as usize + index];
        passage.own += fall * (column + 1.0 - middle);
        passage.beyond += fall;
        self.passed.words[row * self.passed.stride + index / 64] |= 1 << (index % 64);
    }

    /// Gives the signed area in each pixel that an edge passes, and in each run between those.
    #[inline(always)]
    fn drain(&mut self, mut run: impl FnMut(i64, Range<i64>, f64)) {
        let Window { x, y, width, .. } = self.passed.window;
        let rows =
            self.passed.words.chunks_exact(self.passed.stride).zip(self.passages.chunks_exact_mut(width as usize));
        for ((words, passages), row) in rows.zip(y..) {
            let (mut area, mut next) = (std::mem::take(&mut passages[0]).beyond, 1);
            for (&word, base) in words.iter().zip((0..).step_by(64)) {
                let mut passed = if base == 0 { word & !1 } else { word };
                while passed != 0 {
                    let column = base + i64::from(passed.trailing_zeros());
                    passed &= passed - 1;
                    if next < column {
                        run(row, x + next..x + column, area);
                    }
                    let passage = std::mem::take(&mut passages[column as usize]);
                    run(row, x + column..x + column + 1, area + passage.own);
                    (area, next) = (area + passage.beyond, column + 1);
                }
            }
            if next < width {
                run(row, x + next..x + width, area);
            }
        }
    }
}
