//! The `ST_` functions. Measures and predicates are planar, but for those on the spheroid.

mod accessors;
mod affine;
mod bodies;
mod boxes;
mod buffer;
mod cells;
mod collecting;
mod constructors;
mod crs;
mod encodings;
mod jts;
mod lines;
mod measures;
mod overlays;
mod parts;
mod predicates;
mod processing;
mod spheroid;
mod topology;

use geo::{Geometry, HasDimensions, LineString, MultiPolygon, Polygon, Rect};
use sedonaj_model::geometry::{self, Moved, Strip, assemble, check_finite, into_crs};
use sedonaj_model::{Crs, Error, Result};

pub use self::jts::Jts;
pub use self::predicates::relates;
use crate::function::Function;

pub fn functions() -> Vec<Function> {
    let modules = [
        constructors::functions,
        crs::functions,
        accessors::functions,
        parts::functions,
        collecting::functions,
        affine::functions,
        lines::functions,
        encodings::functions,
        measures::functions,
        predicates::functions,
        processing::functions,
        overlays::functions,
        topology::functions,
        spheroid::functions,
        cells::functions,
        boxes::functions,
    ];
    modules.iter().flat_map(|functions| functions()).collect()
}

/// Each whose name ends in `_Aggr` is also known by `_Agg`.
pub fn aggregates() -> Vec<Function> {
    let mut all: Vec<_> = [boxes::aggregates(), collecting::aggregates()].into_iter().flatten().collect();
    for Function { declared, .. } in &mut all {
        declared.aliases.extend(declared.name.strip_suffix("_Aggr").map(|stem| format!("{stem}_Agg")));
    }
    all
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

/// A shape that jumps the antimeridian is cut there, or its result would go the long way round.
fn as_meant(geometry: Geometry, crs: Option<&Crs>) -> Geometry {
    match crs.filter(|crs| crs.is_geographic()).and_then(Strip::of) {
        Some(strip) if check_finite(&geometry).is_ok() => strip.read(geometry),
        _ => geometry,
    }
}

fn no_polygon() -> Geometry {
    Polygon::new(LineString(Vec::new()), Vec::new()).into()
}

fn area(polygons: MultiPolygon) -> Geometry {
    if polygons.is_empty() { no_polygon() } else { assemble(geometry::parts(polygons.into())) }
}
