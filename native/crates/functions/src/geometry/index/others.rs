//! An index of the argument that is brought into the other's CRS.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use sedonaj_model::Result;
use sedonaj_model::geometry::{BoxIndex, Brought, Space};

use super::{Test, keep};
use crate::geometry::relation::Operand;

/// The second of two geometry arguments, moved into each CRS that a probe turns out to have.
pub struct Others {
    column: Operand,
    rows: usize,
    test: Test,
    by_space: Mutex<HashMap<Space, Arc<Moved>>>,
    /// Accounts for the memory of one more copy.
    reserve: Box<dyn Fn() -> Result<()> + Send + Sync>,
}

struct Moved {
    shapes: Vec<Option<Brought>>,
    boxes: BoxIndex,
}

impl Others {
    pub fn new(
        column: Operand,
        rows: usize,
        test: Test,
        reserve: impl Fn() -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { column, rows, test, by_space: Mutex::default(), reserve: Box::new(reserve) }
    }

    fn moved_into(&self, space: &Space) -> Result<Arc<Moved>> {
        let mut by_space = self.by_space.lock();
        if let Some(moved) = by_space.get(space) {
            return Ok(moved.clone());
        }
        (self.reserve)()?;
        let shapes = (0..self.rows).map(|row| self.column.bring(row, space)).collect::<Result<Vec<_>>>()?;
        if shapes.iter().flatten().any(Brought::keeps_original) {
            (self.reserve)()?;
        }
        let boxes: Vec<_> =
            shapes.iter().zip(0..).filter_map(|(shape, row)| Some((shape.as_ref()?.bounds()?, row))).collect();
        let moved = Arc::new(Moved { boxes: BoxIndex::new(&boxes), shapes });
        Ok(by_space.entry(space.clone()).or_insert(moved).clone())
    }

    pub(super) fn find(&self, frames: &Operand, row: usize, found: &mut Vec<u32>) -> Result<()> {
        let Some(frame) = frames.frame(row)? else { return Ok(()) };
        let Some(bounds) = frame.bounds() else { return Ok(()) };
        let moved = self.moved_into(frame.space())?;
        moved.boxes.find(self.test.search_box(bounds), found);
        keep(found, 0, |row| moved.shapes[row].as_ref().map_or(Ok(false), |other| self.test.passes(&frame, other)))
    }
}
