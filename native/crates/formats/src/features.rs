//! Shapefiles and GeoPackages. What is rare in them, such as arcs or a DOS code page, is left to GDAL.

mod cells;
mod geopackage;
mod shapefile;

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::Field;
use futures::stream::BoxStream;
use geo::{Intersects, Rect};
use itertools::Itertools;
use sedonaj_model::geometry::Strip;
use sedonaj_model::{Crs, Error, Result};
use sedonaj_reader::Scope;
use sedonaj_store::{Head, redact};

const BATCH_ROWS: usize = 8192;
/// A batch ends once it has this many.
const BATCH_BYTES: usize = 16 << 20;

pub struct Layer {
    /// The attributes. The place after them is that of the geometry, as WKB.
    pub fields: Vec<Field>,
    pub crs: Option<Crs>,
    pub rows: Option<usize>,
    pub source: Arc<dyn Source>,
}

pub trait Source: Send + Sync {
    /// The columns at these places, of at least the features that are sought. Each batch comes with its length.
    fn read(
        self: Arc<Self>,
        places: Arc<[usize]>,
        sought: Option<Sought>,
    ) -> BoxStream<'static, Result<(usize, Vec<ArrayRef>)>>;
}

/// What meets a box.
#[derive(Clone, Copy)]
pub struct Sought {
    pub bounds: Rect,
    /// Where x repeats, what reaches beyond this may be anywhere.
    pub strip: Option<Strip>,
}

impl Sought {
    /// A box that is no number could be anywhere too.
    pub fn may_meet(&self, [west, south, east, north]: [f64; 4]) -> bool {
        let bounds = Rect::new((west, south), (east, north));
        (west + south + east + north).is_nan()
            || self.bounds.intersects(&bounds)
            || self.strip.is_some_and(|strip| !strip.holds(bounds))
    }
}

/// `None` if the file is for GDAL.
pub async fn open(head: Head, layer: Option<&str>, scope: &Scope) -> Result<Option<Layer>> {
    let location = redact(head.0.location()).into_owned();
    let opened = match &head.1 {
        start if start.starts_with(shapefile::SIGNATURE) => shapefile::open(head, layer, scope).await,
        start if start.starts_with(crate::zip::SIGNATURE) => shapefile::open_zipped(head, layer, scope).await,
        start if start.starts_with(geopackage::SIGNATURE) => geopackage::open(head, layer).await,
        _ => Ok(None),
    };
    opened.map_err(|error| error.within(location))
}

/// The place of the named layer, or else of the only one, or of the only one that has geometry.
fn choose(layers: &[(&str, bool)], wanted: Option<&str>) -> Result<usize> {
    let fits = |(name, has_geometry): &(&str, bool)| {
        wanted.map_or(layers.len() == 1 || *has_geometry, |wanted| wanted.eq_ignore_ascii_case(name))
    };
    layers.iter().positions(fits).exactly_one().map_err(|_| {
        let known = layers.iter().map(|(name, _)| name).join(", ");
        Error::query(match wanted {
            Some(wanted) => format!("there is no layer '{wanted}'; the layers are {known}"),
            None => format!("it has several layers; choose with layer= among {known}"),
        })
    })
}
