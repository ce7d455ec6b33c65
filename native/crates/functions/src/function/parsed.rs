//! The latest columns of rasters that some calls have parsed. A cross join gives one batch again for each row of its
//! other side.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayData, ArrayRef};
use parking_lot::Mutex;
use sedonaj_model::layout::read_rasters;
use sedonaj_model::{Raster, Result};

/// A batch may come in many parts.
const MOST_COLUMNS: usize = 64;
const MOST_ROWS: usize = 1 << 14;

type Rasters = Result<Vec<Option<Arc<Raster>>>>;

#[derive(Default)]
pub struct Parsed(Mutex<VecDeque<(ArrayData, Arc<OnceLock<Rasters>>)>>);

impl Parsed {
    pub(super) fn rasters(&self, column: &ArrayRef) -> Rasters {
        let (data, mut latest) = (column.to_data(), self.0.lock());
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
        rasters.get_or_init(|| read_rasters(column)).clone()
    }
}
