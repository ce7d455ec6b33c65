//! The `ST_` functions. All measures and predicates are planar.

mod accessors;
mod boxes;
mod constructors;
mod crs;
mod measures;
mod predicates;
mod processing;

use geo::{Geometry, LineString, Polygon, Rect};

pub use self::boxes::aggregates;
pub use self::predicates::relates;
use crate::function::Function;

pub fn functions() -> Vec<Function> {
    let modules = [
        constructors::functions,
        crs::functions,
        accessors::functions,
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
