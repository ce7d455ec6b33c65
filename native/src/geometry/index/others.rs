//! An index of the argument that is brought into the other's CRS.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use sedonaj_raster::geometry::{BoxIndex, Figure};
use sedonaj_raster::{Crs, Result};

use super::{Test, keep};
use crate::geometry::relation::{Frame, Operand};

/// The second of two geometry arguments, moved into each CRS that a probe turns out to have.
pub struct Others {
    column: Operand,
    rows: usize,
    test: Test,
    by_crs: Mutex<HashMap<Option<Crs>, Arc<Moved>>>,
    /// Accounts for the memory of one more copy.
    reserve: Box<dyn Fn() -> Result<()> + Send + Sync>,
}

struct Moved {
    figures: Vec<Option<Figure>>,
    boxes: BoxIndex,
}

impl Others {
    pub fn new(
        column: Operand,
        rows: usize,
        test: Test,
        reserve: impl Fn() -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { column, rows, test, by_crs: Mutex::default(), reserve: Box::new(reserve) }
    }

    fn moved_into(&self, frame: &Frame) -> Result<Arc<Moved>> {
        let mut by_crs = self.by_crs.lock();
        if let Some(moved) = by_crs.get(&frame.crs) {
            return Ok(moved.clone());
        }
        (self.reserve)()?;
        let figures = (0..self.rows).map(|row| frame.bring(&self.column, row)).collect::<Result<Vec<_>>>()?;
        let boxes: Vec<_> =
            figures.iter().zip(0..).filter_map(|(figure, row)| Some((figure.as_ref()?.bounds()?, row))).collect();
        Ok(by_crs.entry(frame.crs.clone()).or_insert(Arc::new(Moved { boxes: BoxIndex::new(&boxes), figures })).clone())
    }

    pub(super) fn find(&self, frames: &Operand, row: usize, found: &mut Vec<u32>) -> Result<()> {
        let Some(frame) = frames.frame(row)? else { return Ok(()) };
        let Some(bounds) = frame.figure.bounds() else { return Ok(()) };
        let moved = self.moved_into(&frame)?;
        moved.boxes.find(self.test.search_box(bounds), found);
        keep(found, 0, |row| {
            moved.figures[row].as_ref().map_or(Ok(false), |other| self.test.passes(&frame.figure, other))
        })
    }
}
