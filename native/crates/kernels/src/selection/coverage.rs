//! The exact fraction of each pixel that polygons cover, from the signed areas right of their edges.

use std::cell::Cell;
use std::ops::Range;

use multiversion::multiversion;
use sedonaj_model::Window;

use super::bits::Bits;
use super::outline::{Edge, Extent, Kind, Outline};
use super::pieces;
use crate::float::{as_index, clamp};

const PIXELS_PER_PIECE: i64 = 1 << 15;
/// A smaller fraction is the rounding of a vertex that was meant to lie on a pixel's border.
const SLIVER: f64 = 1e-9;

/// What the edges that pass through a pixel add to its coverage, and to that of all to its right.
#[derive(Clone, Copy, Default)]
struct Passage {
    own: f64,
    beyond: f64,
}

/// Some columns of a row of a sheet, with the signed area in each.
#[derive(Clone, Copy, Default)]
struct Stretch {
    row: u32,
    start: u16,
    end: u16,
    area: f64,
}

/// A list that takes or leaves a stretch without a branch, which would often be mispredicted.
#[derive(Default)]
struct Stretches {
    room: Vec<Stretch>,
    length: usize,
}

impl Stretches {
    fn clear_for(&mut self, offers: usize) {
        self.room.resize(self.room.len().max(offers), Stretch::default());
        self.length = 0;
    }

    #[inline(always)]
    fn offer(&mut self, stretch: Stretch, sliver: f64) {
        self.room[self.length] = stretch;
        self.length += usize::from((stretch.start < stretch.end) & (stretch.area.abs() > sliver));
    }

    fn taken(&self) -> &[Stretch] {
        &self.room[..self.length]
    }
}

#[derive(Default)]
struct Scratch {
    /// All zero between scans, so that a scan costs the pixels on its edges and not those inside.
    passages: Vec<Passage>,
    /// The pixels that an edge passes, and the runs between those.
    passed: Stretches,
    between: Stretches,
}

thread_local!(static SCRATCH: Cell<Scratch> = Cell::default());

/// Has a column to the left of the window, for all edges on that side.
struct Sheet<'a> {
    passages: &'a mut [Passage],
    passed: Bits,
}

#[inline]
pub(super) fn fractions(outline: &Outline, window: Window, mut run: impl FnMut(i64, Range<i64>, f64)) {
    let Extent { left, top, right, bottom } = outline.extent;
    // A small zone has a smaller sliver, but a ring of no width still leaves the rounding of its edges' falls.
    let sliver = SLIVER * ((right - left).max(1e-4) * (bottom - top)).min(1.0);
    let fraction = |area: f64| if area.abs() > 1.0 - SLIVER { 1.0 } else { area.abs() };
    let mut scratch = SCRATCH.take();
    for piece in pieces(window, PIXELS_PER_PIECE) {
        measure(outline, piece, sliver, &mut scratch);
        let (row_of, column_of) = (|row: u32| piece.y + i64::from(row), |column: u16| piece.x - 1 + i64::from(column));
        for &Stretch { row, start, end, area } in scratch.between.taken() {
            run(row_of(row), column_of(start)..column_of(end), fraction(area));
        }
        for &Stretch { row, start, area, .. } in scratch.passed.taken() {
            run(row_of(row), column_of(start)..column_of(start) + 1, fraction(area));
        }
    }
    SCRATCH.set(scratch);
}

#[multiversion(targets("x86_64+avx2+popcnt"))]
fn measure(outline: &Outline, piece: Window, sliver: f64, scratch: &mut Scratch) {
    let (window, widened) = (Extent::of_window(piece), Window { x: piece.x - 1, width: piece.width + 1, ..piece });
    scratch.passages.resize(scratch.passages.len().max(widened.pixels()), Passage::default());
    let mut sheet = Sheet { passages: &mut scratch.passages, passed: Bits::new(widened) };
    for chain in outline.chains_between(window.top, window.bottom) {
        if let Kind::Ring(sign) = chain.kind {
            outline.for_each_edge_around(chain, &window, |a, b| {
                sheet.edge(Edge::new(a, b), sign * (b.y - a.y).signum(), &window);
            });
        }
    }
    sheet.drain(sliver, &mut scratch.passed, &mut scratch.between);
}

impl Sheet<'_> {
    #[inline(always)]
    fn edge(&mut self, edge: Edge, sign: f64, window: &Extent) {
        let Edge { top, bottom } = edge;
        // The margins keep rounding from leading a walk out of the window.
        let is_within = |x: f64| (window.left <= x) & (x < window.right - 1e-3);
        let falls_within = (window.top <= top.y) & (top.y + SLIVER < bottom.y) & (bottom.y < window.bottom - 1e-3);
        if falls_within & is_within(top.x) & is_within(bottom.x) {
            self.walk(top.x - window.left, top.y - window.top, bottom.x - top.x, bottom.y - top.y, sign);
        } else {
            self.clipped(edge, sign, window);
        }
    }

    /// Follows an edge from pixel to pixel with no branch but the loop's, where going by rows would mispredict in each.
    #[inline(always)]
    fn walk(&mut self, x: f64, y: f64, across: f64, down: f64, sign: f64) {
        let (mut column, mut row, step) = (x.floor(), y.floor(), 1.0_f64.copysign(across));
        let (half_drift, per_column) = (across / down / 2.0, down / across.abs().max(1e-100));
        // How far the edge has fallen now, and will have at the next row and the next column.
        let (mut fallen, mut at_row) = (0.0, row + 1.0 - y);
        let mut at_column = (column + (step + 1.0) / 2.0 - x).abs() * per_column;
        while fallen < down {
            let next = if at_row < at_column { at_row } else { at_column };
            let next = if next < down { next } else { down };
            self.add(as_index(row), column, x + (fallen + next) * half_drift, sign * (next - fallen));
            let rows = if at_row < at_column { 1.0 } else { 0.0 };
            let columns = 1.0 - rows;
            (fallen, row, at_row) = (next, row + rows, at_row + rows);
            (column, at_column) = (column + columns * step, at_column + columns * per_column);
        }
    }

    #[inline(always)]
    fn clipped(&mut self, edge: Edge, sign: f64, window: &Extent) {
        let mut y = clamp(edge.top.y, window.top, window.bottom);
        let end = clamp(edge.bottom.y, window.top, window.bottom);
        if y == end {
            return;
        }
        let mut x = if y == edge.top.y { edge.top.x } else { edge.x_at(y) };
        let (mut row, mut border) = (as_index(y.floor() - window.top), y.floor() + 1.0);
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
        let index = as_index(column + 1.0);
        let passage = &mut self.passages[row * self.passed.window.width as usize + index];
        passage.own += fall * (column + 1.0 - middle);
        passage.beyond += fall;
        self.passed.words[row * self.passed.stride + index / 64] |= 1 << (index % 64);
    }

    #[inline(always)]
    fn drain(&mut self, sliver: f64, passed: &mut Stretches, between: &mut Stretches) {
        let Window { width, height, .. } = self.passed.window;
        let count = self.passed.words.iter().map(|word| word.count_ones() as usize).sum();
        passed.clear_for(count);
        between.clear_for(count + height as usize);
        let rows =
            self.passed.words.chunks_exact(self.passed.stride).zip(self.passages.chunks_exact_mut(width as usize));
        for ((words, passages), row) in rows.zip(0..) {
            let (mut area, mut start) = (std::mem::take(&mut passages[0]).beyond, 1);
            for (index, &word) in words.iter().enumerate() {
                let mut left = if index == 0 { word & !1 } else { word };
                while left != 0 {
                    let column = index * 64 + left.trailing_zeros() as usize;
                    left &= left - 1;
                    let (passage, column) = (std::mem::take(&mut passages[column]), column as u16);
                    between.offer(Stretch { row, start, end: column, area }, sliver);
                    passed.offer(Stretch { row, start: column, end: column + 1, area: area + passage.own }, sliver);
                    (area, start) = (area + passage.beyond, column + 1);
                }
            }
            between.offer(Stretch { row, start, end: width as u16, area }, sliver);
        }
    }
}
