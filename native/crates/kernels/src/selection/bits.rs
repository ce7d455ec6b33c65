//! One bit for each pixel of a small window.

use std::ops::Range;

use sedonaj_model::Window;
use smallvec::SmallVec;

/// Rows start on a word, and have room for a bit after their last column.
pub(super) struct Bits {
    pub window: Window,
    pub stride: usize,
    pub words: SmallVec<[u64; 64]>,
}

impl Bits {
    #[inline(always)]
    pub fn new(window: Window) -> Self {
        let stride = window.width as usize / 64 + 1;
        Self { window, stride, words: smallvec::smallvec![0; stride * window.height as usize] }
    }

    /// Takes a row and columns of the grid, and leaves out what is not in the window.
    #[inline]
    pub fn set(&mut self, row: i64, columns: Range<i64>) {
        let Window { x, y, width, .. } = self.window;
        let (start, end) = (columns.start.clamp(x, x + width) - x, columns.end.clamp(x, x + width) - x);
        if start < end && self.window.rows().contains(&row) {
            let words = &mut self.words[(row - y) as usize * self.stride..];
            for word in start / 64..=(end - 1) / 64 {
                let (from, to) = ((start - word * 64).max(0), (end - word * 64).min(64));
                words[word as usize] |= u64::MAX >> (64 - (to - from)) << from;
            }
        }
    }

    /// Moves in the rows of `crossings`, in each of which every set bit begins or ends a run.
    #[inline(always)]
    pub fn take_runs(&mut self, crossings: &mut Self, rows: Range<usize>) {
        let words = rows.start * self.stride..rows.end * self.stride;
        let sources = crossings.words[words.clone()].chunks_exact_mut(self.stride);
        for (target, source) in self.words[words].chunks_exact_mut(self.stride).zip(sources) {
            let mut inside = 0;
            for (target, source) in target.iter_mut().zip(source) {
                let mut parity = std::mem::take(source);
                for shift in [1, 2, 4, 8, 16, 32] {
                    parity ^= parity << shift;
                }
                parity ^= inside;
                *target |= parity;
                inside = (parity.cast_signed() >> 63).cast_unsigned();
            }
        }
    }

    /// Gives each run of set bits, in the grid's rows and columns.
    #[inline(always)]
    pub fn for_each_run(&self, mut run: impl FnMut(i64, Range<i64>)) {
        let right = self.window.columns().end;
        for (words, row) in self.words.chunks_exact(self.stride).zip(self.window.y..) {
            let (mut start, mut before) = (None, 0);
            for (&word, base) in words.iter().zip((self.window.x..).step_by(64)) {
                let mut changes = word ^ (word << 1 | before);
                before = word >> 63;
                while changes != 0 {
                    let column = base + i64::from(changes.trailing_zeros());
                    changes &= changes - 1;
                    match start.take() {
                        Some(start) => run(row, start..column.min(right)),
                        None => start = (column < right).then_some(column),
                    }
                }
            }
            if let Some(start) = start {
                run(row, start..right);
            }
        }
    }
}
