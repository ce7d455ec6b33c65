//! The latest rasters that some calls have parsed. A cross join gives one column again for each row of its other
//! side, and other joins give the same rows in many batches.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayData, ArrayRef};
use parking_lot::Mutex;
use sedonaj_model::layout::SeenRasters;
use sedonaj_model::{Raster, Result};

/// A batch may come in many parts.
const MOST_COLUMNS: usize = 64;
const MOST_ROWS: usize = 1 << 14;

type Rasters = Result<Vec<Option<Arc<Raster>>>>;

#[derive(Default)]
pub struct Parsed {
    columns: Mutex<VecDeque<(ArrayData, Arc<OnceLock<Rasters>>)>>,
    /// A thread takes one out while it parses.
    rows: Mutex<Vec<SeenRasters>>,
}

impl Parsed {
    pub(super) fn rasters(&self, column: &ArrayRef) -> Rasters {
        let (data, mut latest) = (column.to_data(), self.columns.lock());
        let known = latest.iter().position(|(known, _)| known.ptr_eq(&data)).and_then(|place| latest.remove(place));
        let rasters = known.map(|(_, rasters)| rasters).unwrap_or_default();
        let mut rows = data.len();
        latest.truncate(MOST_COLUMNS - 1);
        latest.retain(|(known, _)| {
            rows += known.len();
            rows <= MOST_ROWS
        });
        latest.push_front((data, rasters.clone()));
        drop(latest);
        rasters.get_or_init(|| self.read(column)).clone()
    }

    fn read(&self, column: &ArrayRef) -> Rasters {
        let mut seen = self.rows.lock().pop().unwrap_or_default();
        let rasters = seen.read(column);
        let mut rows = self.rows.lock();
        if rows.iter().chain([&seen]).map(SeenRasters::count).sum::<usize>() <= MOST_ROWS {
            rows.push(seen);
        }
        rasters
    }
}
