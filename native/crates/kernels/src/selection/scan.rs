//! The centre rule and the all-touched rule, on one window.

use std::ops::Range;

use multiversion::multiversion;
use sedonaj_model::Window;

use super::bits::Bits;
use super::outline::{Edge, Extent, Kind, Outline};
use super::{pieces, stroke};
use crate::float::{as_index, clamp};

const PIXELS_PER_PIECE: i64 = 1 << 19;

#[inline]
pub(super) fn spans(outline: &Outline, touched: bool, window: Window, mut span: impl FnMut(i64, Range<i64>)) {
    for piece in pieces(window, PIXELS_PER_PIECE) {
        let mut selected = Bits::new(piece);
        select(outline, touched, &mut selected);
        selected.for_each_run(&mut span);
    }
}

// Without SSE4, `floor` is a library call.
#[multiversion(targets("x86_64+avx2"))]
fn select(outline: &Outline, touched: bool, selected: &mut Bits) {
    let window = Extent::of_window(selected.window);
    let mut crossings = Bits::new(selected.window);
    let chains = outline.chains_between(window.top, window.bottom);
    for part in chains.chunk_by(|a, b| a.part == b.part) {
        let extent = Extent::of_chains(part.iter().copied());
        if !extent.meets(&window) {
            continue;
        }
        let kind = part[0].kind;
        if let Kind::Ring(_) = kind {
            for chain in part {
                outline.for_each_edge_around(chain, &window, |a, b| cross(Edge::new(a, b), &window, &mut crossings));
            }
            let row = |y: f64| (y.clamp(window.top, window.bottom) - window.top) as usize;
            selected.take_runs(&mut crossings, row(extent.top)..row(extent.bottom.ceil()));
            if !touched {
                continue;
            }
        }
        for chain in part.iter().filter(|chain| chain.extent.meets(&window)) {
            match outline.vertices(chain) {
                [point] if kind == Kind::Point => stroke::point(*point, selected),
                path if touched => path.windows(2).for_each(|ends| stroke::touched(ends[0], ends[1], kind, selected)),
                path => path.windows(2).for_each(|ends| stroke::thin(ends[0], ends[1], selected)),
            }
        }
    }
}

/// In each row whose middle the edge crosses, flips the first pixel whose centre is right of it.
/// A centre on an edge thus goes to the zone below it or to its left, and never to both sides.
#[inline(always)]
fn cross(edge: Edge, window: &Extent, crossings: &mut Bits) {
    let first_row = |y: f64| clamp((y - 0.5).ceil(), window.top, window.bottom);
    let (first, end) = (first_row(edge.top.y), first_row(edge.bottom.y));
    let (stride, words) = (crossings.stride, crossings.words.as_mut_slice());
    let mut middle = first + 0.5;
    for row in as_index(first - window.top)..as_index(end - window.top) {
        let column = as_index(clamp((edge.x_at(middle) + 0.5).floor(), window.left, window.right) - window.left);
        words[row * stride + column / 64] ^= 1 << (column % 64);
        middle += 1.0;
    }
}
