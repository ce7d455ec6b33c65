//! An index of the argument that is brought into the other's CRS.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use sedonaj_model::Result;
use sedonaj_model::geometry::{BoxIndex, Brought, Space};

use super::{Shapes, Test, keep};
use crate::geometry::relation::Operand;

/// The second of two geometry arguments, moved into each CRS that a probe turns out to have.
pub struct Others {
    column: Operand,
    rows: usize,
    test: Test,
    by_space: Mutex<HashMap<Space, Arc<Moved>>>,
    /// Accounts for so many more bytes.
    reserve: Box<dyn Fn(usize) -> Result<()> + Send + Sync>,
}

struct Moved {
    shapes: Shapes<Brought>,
    boxes: BoxIndex,
}

impl Others {
    pub fn new(
        column: Operand,
        rows: usize,
        test: Test,
        reserve: impl Fn(usize) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { column, rows, test, by_space: Mutex::default(), reserve: Box::new(reserve) }
    }

    fn moved_into(&self, space: &Space) -> Result<Arc<Moved>> {
        let mut by_space = self.by_space.lock();
        if let Some(moved) = by_space.get(space) {
            return Ok(moved.clone());
        }
        let (mut shapes, mut reserved) = (Shapes::default(), 0);
        let reserve = |bytes| (self.reserve)(bytes).map(|()| reserved = bytes);
        shapes.extend((&self.column, self.rows), reserve, |row| self.column.bring(row, space))?;
        if shapes.iter().any(|(shape, _)| shape.keeps_original()) {
            (self.reserve)(reserved)?;
        }
        let boxes: Vec<_> = shapes.iter().filter_map(|(shape, row)| Some((shape.bounds()?, row))).collect();
        let moved = Arc::new(Moved { boxes: BoxIndex::new(&boxes), shapes });
        Ok(by_space.entry(space.clone()).or_insert(moved).clone())
    }

    pub(super) fn find(&self, frames: &Operand, row: usize, found: &mut Vec<u32>) -> Result<()> {
        let Some(frame) = frames.frame(row)? else { return Ok(()) };
        let Some(bounds) = frame.bounds() else { return Ok(()) };
        let moved = self.moved_into(frame.space())?;
        moved.boxes.find(self.test.search_box(bounds), found);
        keep(found, 0, |row| moved.shapes.get(row).map_or(Ok(false), |other| self.test.passes(&frame, other)))
    }
}
