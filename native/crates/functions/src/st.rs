//! The `ST_` functions. All measures and predicates are planar.

mod accessors;
mod boxes;
mod constructors;
mod crs;
mod encodings;
mod measures;
mod predicates;
mod processing;

use geo::{Geometry, LineString, Polygon, Rect};
use sedonaj_model::geometry::{Moved, into_crs};
use sedonaj_model::{Crs, Error, Result};

pub use self::boxes::aggregates;
pub use self::predicates::relates;
use crate::function::Function;

pub fn functions() -> Vec<Function> {
    let modules = [
        constructors::functions,
        crs::functions,
        accessors::functions,
        encodings::functions,
        measures::functions,
        predicates::functions,
        processing::functions,
        boxes::functions,
    ];
    modules.iter().flat_map(|functions| functions()).collect()
}

/// A box as a polygon, counter-clockwise from its least corner.
pub fn envelope(bounds: Rect) -> Geometry {
    let (min, max) = (bounds.min(), bounds.max());
    Polygon::new(LineString::from(vec![(min.x, min.y), (max.x, min.y), (max.x, max.y), (min.x, max.y)]), Vec::new())
        .into()
}

/// The second argument in the first one's CRS, for a result that is wrong unless all of it gets there.
fn whole_in(crs: Option<&Crs>, (geometry, own): (Geometry, Option<&Crs>)) -> Result<Geometry> {
    match (into_crs(geometry, own, crs)?, crs) {
        (Moved { is_whole: false, .. }, Some(crs)) => {
            Err(Error::data(format!("the second geometry cannot be transformed whole to the first one's CRS, {crs}")))
        }
        (moved, _) => Ok(moved.geometry),
    }
}
