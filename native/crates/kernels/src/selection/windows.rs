//! Which parts of a plane must be read for a selection.

use std::ops::Range;

use itertools::Itertools;
use sedonaj_model::{Cut, Window};
use smallvec::SmallVec;

use super::Selection;
use super::outline::{Extent, Kind};

/// Scattered parts are sought in bands of this many rows, and asked for apart if this far apart.
const APART: i64 = 256;

impl Selection {
    /// Windows that hold all that is selected, each in one cell of `cut`; none for a cell that a
    /// larger selection only passes by.
    pub fn windows(&self, cut: &Cut) -> Vec<Window> {
        let Some(bounds) = self.bounds else { return Vec::new() };
        let apart = cut.pays_per_pixel && self.box_pixels() < bounds.pixels() / 4;
        let in_one_cell =
            cut.columns.cell_end(bounds.x) >= bounds.columns().end && cut.rows.cell_end(bounds.y) >= bounds.rows().end;
        if in_one_cell && !apart {
            return vec![bounds];
        }
        let mut windows = Vec::new();
        let height = if apart { APART } else { i64::MAX };
        for rows in cut.rows.split(bounds.rows()).flat_map(|rows| in_steps(rows, height)) {
            let cells = self.reached_columns(rows.clone()).into_iter().flat_map(|columns| cut.columns.split(columns));
            let tight = cells.filter_map(|columns| self.tight(Window::spanning(columns, rows.clone())));
            windows.extend(tight.coalesce(|a, b| match !apart && cut.columns.cell(a.x) == cut.columns.cell(b.x) {
                true => Ok(a.union(&b)),
                false => Err((a, b)),
            }));
            if windows.len() > Cut::MOST_WINDOWS {
                break;
            }
        }
        windows
    }

    /// Whether no pixel at all is selected. The search ends with the first.
    pub fn is_empty(&self) -> bool {
        let mut bands = self.bounds.into_iter().flat_map(|bounds| in_steps(bounds.rows(), APART));
        bands.all(|rows| {
            let mut steps =
                self.reached_columns(rows.clone()).into_iter().flat_map(|columns| in_steps(columns, 8 * APART));
            steps.all(|columns| self.tight(Window::spanning(columns, rows.clone())).is_none())
        })
    }

    /// An upper limit on the selected pixels: those in the box of each part, or of all.
    pub fn box_pixels(&self) -> usize {
        let Some(bounds) = self.bounds else { return 0 };
        if self.outline.chains().iter().map(|chain| chain.part).all_equal() {
            return bounds.pixels();
        }
        let chains = self.outline.chains_between(f64::MIN, f64::MAX);
        let parts = chains.chunk_by(|a, b| a.part == b.part);
        let extents = parts.map(|part| Extent::of_chains(part.iter().copied()));
        let boxes = extents.filter_map(|extent| extent.pixels(false, bounds));
        boxes.fold(0_usize, |pixels, window| pixels.saturating_add(window.pixels())).min(bounds.pixels())
    }

    /// Separate ranges, in order, outside which nothing in these rows is selected.
    fn reached_columns(&self, rows: Range<i64>) -> SmallVec<[Range<i64>; 2]> {
        let Some(bounds) = self.bounds else { return SmallVec::new() };
        // A thin line may stray from its true course by a pixel, and an edge's crossing by rounding.
        let (top, bottom) = ((rows.start - 2) as f64, (rows.end + 2) as f64);
        let chains = self.outline.chains_between(top, bottom);
        let parts = chains.chunk_by(|a, b| a.part == b.part && matches!(a.kind, Kind::Ring(_)));
        let reached = parts.filter_map(|part| {
            let edges = part.iter().flat_map(|chain| self.outline.edges(chain));
            let extent = edges.fold(Extent::EMPTY, |extent, edge| extent.union(edge.between(top, bottom)));
            Extent { left: extent.left - 2.0, right: extent.right + 2.0, ..extent }.pixels(false, bounds)
        });
        let mut ranges: SmallVec<[Range<i64>; 2]> = reached.map(|window| window.columns()).collect();
        ranges.sort_unstable_by_key(|columns| columns.start);
        let joined = |a: Range<i64>, b: Range<i64>| {
            if b.start < a.end + APART { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) }
        };
        ranges.into_iter().coalesce(joined).collect()
    }
}

fn in_steps(range: Range<i64>, step: i64) -> impl Iterator<Item = Range<i64>> {
    let end = range.end;
    range.step_by(step as usize).map(move |start| start..start.saturating_add(step).min(end))
}
