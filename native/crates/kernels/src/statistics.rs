//! Statistics of a plane or a zone of it, as block tasks.
//!
//! Every task is made by a plain function of this crate, so that its loops are compiled here.

mod counts;
mod gather;
mod histogram;
mod lanes;
mod moments;
mod reduction;
mod statistic;
mod summary;
mod tally;
mod valid_box;

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use sedonaj_model::{Band, Cut, Error, Result, Window};

use crate::selection::Selection;
pub(crate) use counts::between;
pub use counts::{quantiles, value_counts, weighed_counts};
pub use histogram::histogram;
pub use statistic::{Needs, Statistic, Summary};
pub use summary::{coverage_summary, summary};
pub use tally::Counts;
pub use valid_box::valid_box;

/// More would take days, and merely listing their blocks would take minutes.
const MOST_PIXELS: usize = 1 << 40;

/// The pixels that a statistic is taken of. Two are equal if they share their plane and selection.
#[derive(Clone, Debug)]
pub struct Population {
    pub plane: Arc<Band>,
    /// `None` is the whole plane.
    pub zone: Option<Arc<Selection>>,
    /// Whether invalid pixels are left out.
    pub only_valid: bool,
}

impl Population {
    pub fn new(plane: Arc<Band>, zone: Option<Arc<Selection>>) -> Self {
        Self { plane, zone, only_valid: true }
    }

    fn identity(&self) -> (*const Band, Option<*const Selection>, bool) {
        (Arc::as_ptr(&self.plane), self.zone.as_ref().map(Arc::as_ptr), self.only_valid)
    }

    fn plane_to_read(&self) -> Arc<Band> {
        match self.only_valid {
            true => self.plane.clone(),
            false => Arc::new(Band { nodata: None, mask: None, ..Band::clone(&self.plane) }),
        }
    }

    pub fn check_size(&self) -> Result<()> {
        let pixels = self.zone.as_ref().map_or_else(|| self.plane.window().pixels(), |zone| zone.box_pixels());
        if pixels > MOST_PIXELS {
            return Err(Error::query(format!(
                "{pixels} pixels are more than the limit of {MOST_PIXELS} for one statistic"
            )));
        }
        Ok(())
    }

    fn windows(&self, cut: &Cut) -> Vec<Window> {
        match &self.zone {
            Some(zone) => zone.windows(cut),
            None => cut.split(self.plane.window()).take(Cut::MOST_WINDOWS + 1).collect(),
        }
    }

    #[inline]
    fn for_each_fraction(&self, window: Window, mut run: impl FnMut(i64, Range<i64>, f64)) {
        match &self.zone {
            Some(zone) if let Some(runs) = zone.shared_runs(window) => {
                runs.iter().for_each(|(row, columns, fraction)| run(*row, columns.clone(), *fraction));
            }
            Some(zone) => zone.for_each_fraction(window, run),
            None => window.rows().for_each(|row| run(row, window.columns(), 1.0)),
        }
    }
}

impl PartialEq for Population {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Population {}

impl Hash for Population {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
