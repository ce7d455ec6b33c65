//! How a block function tells the reader what it needs, and receives it.

use std::ops::Range;
use std::sync::Arc;

use crate::{Axis, Band, Result, Tile, Window};

/// Work on some pixels of a raster. Many tasks are scanned together, so that each block is read
/// once for all of them; visits come from any thread and in any order.
pub trait BlockTask: Send + Sync {
    /// The 2-D bands to read, all of one size. The blocks of the first decide the cut.
    fn planes(&self) -> &[Arc<Band>];

    /// The windows to visit, each as small as it can be and inside one cell of `cut`. This may be
    /// called again, with a finer cut, before the first visit; the last answer counts.
    fn windows(&self, cut: &Cut) -> Vec<Window>;

    /// Called for all the tasks of a block before any is visited. Zones come in any order, and a loop
    /// that does nothing but touch their memory waits for many at once.
    fn prefetch(&self) {}

    /// Receives the window that had this index, a tile for each plane. A task whose result depends
    /// on the order of merging keeps partial results by index.
    fn visit(&self, index: usize, tiles: &[Tile]) -> Result<()>;

    /// By how many bytes the task's own memory has grown since this was last asked; at first, all that it
    /// holds. Whoever asks charges them to the memory pool.
    fn take_growth(&self) -> isize {
        0
    }
}

/// A task with a result, which is there once all its windows have been visited.
pub trait Outcome<T>: BlockTask {
    fn result(&self) -> Result<T>;
}

/// The cells into which a source's blocks divide a plane.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    pub columns: AxisCut,
    pub rows: AxisCut,
    /// Whether a window costs only its own pixels, so that scattered ones are best asked for apart.
    pub pays_per_pixel: bool,
}

impl Cut {
    /// A scan refuses more windows than this, so a task need not list any beyond the first that exceeds it.
    pub const MOST_WINDOWS: usize = 1 << 23;

    /// `block` is on the axes of the plane's source.
    pub fn new(plane: &Band, block: &[i64], pays_per_pixel: bool) -> Self {
        let (rows, columns) = plane.plane_axes();
        let along = |axis: &Axis| AxisCut {
            start: axis.start,
            step: axis.step,
            length: axis.length,
            block: block[axis.source_axis].max(1),
        };
        Self { columns: along(columns), rows: along(rows), pays_per_pixel }
    }

    /// The parts of `window` in each cell, row by row.
    pub fn split(&self, window: Window) -> impl Iterator<Item = Window> + use<> {
        let cut = self.columns;
        self.rows.split(window.rows()).flat_map(move |rows| {
            cut.split(window.columns()).map(move |columns| Window::spanning(columns, rows.clone()))
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct AxisCut {
    start: i64,
    step: i64,
    length: i64,
    block: i64,
}

impl AxisCut {
    /// A number that the visible indices of one cell share.
    #[inline]
    pub fn cell(&self, index: i64) -> i64 {
        (self.start + index * self.step) / self.block
    }

    /// The first visible index after `index` that lies in another cell, or the end of the axis.
    #[inline]
    pub fn cell_end(&self, index: i64) -> i64 {
        let within = (self.start + index * self.step) % self.block;
        let further = match self.step {
            0 => return self.length,
            step if step > 0 => (self.block - 1 - within) / step,
            step => within / -step,
        };
        index.saturating_add(further + 1).min(self.length)
    }

    /// The parts of `range`, which lies on the axis, in each cell.
    pub fn split(self, range: Range<i64>) -> impl Iterator<Item = Range<i64>> {
        let (mut next, end) = (range.start, range.end.min(self.length));
        std::iter::from_fn(move || {
            let start = next;
            (start < end).then(|| {
                next = self.cell_end(start).min(end);
                start..next
            })
        })
    }
}
