//! Regions of equal pixels that share sides, and their outlines.

use std::ops::Range;

use sedonaj_model::{GeoTransform, Window};

use super::{begin_polygon, write_ring};

/// Equal pixels of a row, which end where the next run begins. Invalid pixels are NaN.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub row: u32,
    pub column: u32,
    pub value: f64,
}

impl Run {
    #[inline]
    pub fn alike(a: f64, b: f64) -> bool {
        a == b || (a.is_nan() && b.is_nan())
    }
}

/// A step along the border of a pixel, in columns and rows.
type Heading = (i64, i64);
const UP: Heading = (0, -1);

pub struct Regions {
    grid: Window,
    runs: Vec<Run>,
    /// The first run of each row, and then the number of runs.
    row_starts: Vec<usize>,
    /// For each run, the first run of its region.
    firsts: Vec<u32>,
}

impl Regions {
    /// `runs` cover the grid, in any order, and may be cut anywhere.
    pub(super) fn new(mut runs: Vec<Run>, grid: Window) -> Self {
        runs.sort_unstable_by_key(|run| (run.row, run.column));
        runs.dedup_by(|later, earlier| later.row == earlier.row && Run::alike(later.value, earlier.value));
        let starts = runs.iter().enumerate().filter(|(_, run)| run.column == 0).map(|(index, _)| index);
        let row_starts = starts.chain([runs.len()]).collect();
        let mut regions = Self { grid, firsts: (0..runs.len() as u32).collect(), runs, row_starts };
        regions.connect();
        regions
    }

    fn runs_of(&self, row: usize) -> Range<usize> {
        self.row_starts[row]..self.row_starts[row + 1]
    }

    fn connect(&mut self) {
        for row in 1..self.row_starts.len() - 1 {
            let (mut above, mut below) = (self.runs_of(row - 1), self.runs_of(row));
            while !above.is_empty() && !below.is_empty() {
                if Run::alike(self.runs[above.start].value, self.runs[below.start].value) {
                    let (a, b) = (self.first_of(above.start), self.first_of(below.start));
                    self.firsts[a.max(b)] = a.min(b) as u32;
                }
                let end =
                    |runs: &Range<usize>| if runs.len() > 1 { self.runs[runs.start + 1].column } else { u32::MAX };
                let (upper_end, lower_end) = (end(&above), end(&below));
                above.start += usize::from(upper_end <= lower_end);
                below.start += usize::from(lower_end <= upper_end);
            }
        }
        // Every link points backward, so one pass in order resolves them all.
        for run in 0..self.firsts.len() {
            self.firsts[run] = self.firsts[self.firsts[run] as usize];
        }
    }

    fn first_of(&mut self, mut run: usize) -> usize {
        while self.firsts[run] as usize != run {
            self.firsts[run] = self.firsts[self.firsts[run] as usize];
            run = self.firsts[run] as usize;
        }
        run
    }

    /// The run that holds a pixel, if that is on the grid and in `region`.
    fn run_at(&self, (column, row): (i64, i64), region: u32) -> Option<usize> {
        if !self.grid.columns().contains(&column) || !self.grid.rows().contains(&row) {
            return None;
        }
        let runs = self.runs_of(row as usize);
        let run = runs.start + self.runs[runs].partition_point(|run| i64::from(run.column) <= column) - 1;
        (self.firsts[run] == region).then_some(run)
    }

    /// Gives each valid region's polygon as WKB, and its value, in the order of their first pixels.
    pub fn trace(&self, transform: &GeoTransform, polygon: &mut dyn FnMut(&[u8], f64)) {
        let mut order: Vec<u32> = (0..self.runs.len() as u32).collect();
        order.sort_by_key(|&run| self.firsts[run as usize]);
        let (mut traced, mut corners, mut wkb) = (vec![false; self.runs.len()], Vec::new(), Vec::new());
        for region in order.chunk_by(|&a, &b| self.firsts[a as usize] == self.firsts[b as usize]) {
            let value = self.runs[region[0] as usize].value;
            if value.is_nan() {
                continue;
            }
            begin_polygon(0, &mut wkb);
            let (count_at, mut rings) = (wkb.len() - size_of::<u32>(), 0_u32);
            // Every ring passes the left side of some run, and the shell that of the first.
            for &run in region {
                if !traced[run as usize] {
                    self.ring(run as usize, &mut traced, &mut corners);
                    write_ring(&corners, transform, &mut wkb);
                    rings += 1;
                }
            }
            wkb[count_at..count_at + size_of::<u32>()].copy_from_slice(&rings.to_le_bytes());
            polygon(&wkb, value);
        }
    }

    /// Walks up the left side of `run` and on, with the region to the right. Where the region touches itself
    /// at a corner the walk crosses over, so that no ring touches itself and the polygon is valid.
    fn ring(&self, run: usize, traced: &mut [bool], corners: &mut Vec<(f64, f64)>) {
        let region = self.firsts[run];
        let start = (i64::from(self.runs[run].column), i64::from(self.runs[run].row));
        let (mut at, mut heading) = (start, UP);
        corners.clear();
        loop {
            let (left, right) = ((heading.1, -heading.0), (-heading.1, heading.0));
            let ahead = |side: Heading| (at.0 + (heading.0 + side.0).min(0), at.1 + (heading.1 + side.1).min(0));
            let (next, beside) = match (self.run_at(ahead(left), region), self.run_at(ahead(right), region)) {
                (Some(run), _) => (left, Some(run)),
                (None, Some(run)) => (heading, Some(run)),
                (None, None) if right == UP => (right, self.run_at((at.0, at.1 - 1), region)),
                (None, None) => (right, None),
            };
            if next != heading {
                corners.push((at.0 as f64, at.1 as f64));
            }
            if let (UP, Some(run)) = (next, beside) {
                traced[run] = true;
            }
            (at, heading) = ((at.0 + next.0, at.1 + next.1), next);
            if (at, heading) == (start, UP) {
                return;
            }
        }
    }
}
