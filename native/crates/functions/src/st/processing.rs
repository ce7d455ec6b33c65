//! Geometry made from geometry. Results have two dimensions, and the CRS of the first argument.

use geo::buffer::{BufferStyle, LineCap, LineJoin};
use geo::{
    BoundingRect, Buffer, Centroid, ConvexHull, CoordsIter, Geometry, GeometryCollection, HasDimensions, InteriorPoint,
    LineString, MinimumRotatedRect, MultiPolygon, Point, Polygon, SimplifyVw,
};
use itertools::Itertools;
use sedonaj_model::geometry::overlay::{Operation, Rings};
use sedonaj_model::geometry::{Strip, assemble, check_finite, guarded, into_crs, parts, simplify};
use sedonaj_model::{Crs, Error, Result};

use super::{envelope, whole_in};
use crate::function::{Declaration, Function, some};
use crate::geometry::geometry_type;

/// Eight segments to a quarter circle, as in PostGIS and JTS. The excess keeps rounding from adding one.
const ARC_STEP: f64 = std::f64::consts::FRAC_PI_2 / 8.0 + 1e-12;

pub fn functions() -> Vec<Function> {
    let bounding_box = |geometry: Geometry| geometry.bounding_rect().map_or_else(no_polygon, envelope);
    vec![
        with_distance(
            Function::new(
                "ST_Buffer",
                "Everything within `distance`, in the units of the CRS. A negative one shrinks a polygon.",
            )
            .example("round(ST_Area(ST_Buffer(ST_MakeEnvelope(0, 0, 10, 10), -1)))", "64.0"),
            buffer,
        ),
        unary(
            Function::new("ST_Centroid", "The centre of mass.")
                .example("ST_AsText(ST_Centroid(ST_MakeEnvelope(0, 0, 2, 4)))", "POINT(1 2)"),
            |geometry| point_or_empty(geometry.centroid()),
        ),
        unary(
            Function::new("ST_PointOnSurface", "A point that lies on the geometry.")
                .example("ST_AsText(ST_PointOnSurface(ST_MakeEnvelope(0, 0, 2, 4)))", "POINT(1 2)"),
            |geometry| point_or_empty(geometry.interior_point()),
        ),
        unary(
            Function::new("ST_ConvexHull", "The smallest convex shape around it.")
                .example("ST_Area(ST_ConvexHull(ST_GeomFromText('MULTIPOINT (0 0, 2 0, 0 2)')))", "2.0"),
            convex_hull,
        ),
        unary(
            Function::new("ST_Envelope", "The bounding box, as a polygon.")
                .example("ST_Area(ST_Envelope(ST_GeomFromText('LINESTRING (0 0, 2 3)')))", "6.0"),
            bounding_box,
        ),
        unary(
            Function::new("Box2D", "The bounding box, as a polygon.")
                .example("ST_XMax(Box2D(ST_GeomFromText('LINESTRING (0 0, 2 3)')))", "2.0"),
            bounding_box,
        ),
        unary(
            Function::new("ST_OrientedEnvelope", "The smallest rectangle around it, at any angle.").example(
                "round(ST_Area(ST_OrientedEnvelope(ST_GeomFromText('MULTIPOINT (0 1, 1 0, 2 1, 1 2)'))))",
                "2.0",
            ),
            |geometry| geometry.minimum_rotated_rect().map_or_else(no_polygon, Geometry::from),
        ),
        with_distance(
            Function::new("ST_Simplify", "Drops vertices within `distance` of the line, by Douglas and Peucker.")
                .example("ST_NPoints(ST_Simplify(ST_GeomFromText('LINESTRING (0 0, 5 0.1, 10 0)'), 1))", "2"),
            |geometry, distance| simplify(geometry, distance, false),
        ),
        with_distance(
            Function::new(
                "ST_SimplifyVW",
                "Drops vertices whose triangle has less area than `distance`, by Visvalingam and Whyatt.",
            )
            .example("ST_NPoints(ST_SimplifyVW(ST_GeomFromText('LINESTRING (0 0, 5 0.1, 10 0)'), 1))", "2"),
            simplify_by_area,
        ),
        with_distance(
            Function::new("ST_SimplifyPreserveTopology", "As `ST_Simplify`, but no line comes to cross another.")
                .example(
                    "ST_NPoints(ST_SimplifyPreserveTopology(ST_GeomFromText('LINESTRING (0 0, 5 0.1, 10 0)'), 1))",
                    "2",
                ),
            |geometry, distance| simplify(geometry, distance, true),
        ),
        overlay(
            Function::new("ST_Intersection", "The area that two polygonal geometries share.")
                .example("ST_Area(ST_Intersection(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3)))", "1.0"),
            Operation::Intersect,
        ),
        overlay(
            Function::new("ST_Union", "The area of either of two polygonal geometries.")
                .example("ST_Area(ST_Union(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3)))", "7.0"),
            Operation::Union,
        ),
        overlay(
            Function::new("ST_Difference", "The area of one polygonal geometry that another leaves free.")
                .example("ST_Area(ST_Difference(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3)))", "3.0"),
            Operation::Difference,
        ),
    ]
}

fn unary(declared: Declaration, make: fn(Geometry) -> Geometry) -> Function {
    declared.signature("g: geometry").returns(geometry_type()).computes(move |args| {
        let geometries = args.geometries("g")?;
        args.build_geometries(|row| {
            let (geometry, crs) = some!(geometries.decode(row)?);
            Ok(Some((guarded(|| make(geometry))?, crs.cloned())))
        })
    })
}

fn with_distance(declared: Declaration, make: fn(Geometry, f64) -> Geometry) -> Function {
    declared.signature("g: geometry, distance: double").returns(geometry_type()).computes(move |args| {
        let (geometries, distances) = (args.geometries("g")?, args.doubles("distance")?);
        args.build_geometries(|row| {
            let ((geometry, crs), distance) = (some!(geometries.decode(row)?), some!(distances.at(row)));
            if !(distance * distance).is_finite() {
                return Err(Error::query(format!("the distance {distance:e} is out of range")));
            }
            Ok(Some((guarded(|| make(as_meant(geometry, crs), distance))?, crs.cloned())))
        })
    })
}

fn overlay(declared: Declaration, operation: Operation) -> Function {
    declared.signature("a: geometry, b: geometry").returns(geometry_type()).computes(move |args| {
        let (first, second) = (args.geometries("a")?, args.geometries("b")?);
        args.build_geometries(|row| {
            let ((one, crs), (other, other_crs)) = (some!(first.decode(row)?), some!(second.decode(row)?));
            let (one, other) =
                (as_meant(one, crs), if Crs::same(crs, other_crs) { as_meant(other, crs) } else { other });
            let other = match operation {
                Operation::Union => whole_in(crs, (other, other_crs))?,
                _ => into_crs(other, other_crs, crs)?.geometry,
            };
            let (one, other) = (rings(one)?, rings(other)?);
            let result = MultiPolygon(guarded(|| one.combined(operation, &other))?);
            Ok(Some((area(result), crs.or(other_crs).cloned())))
        })
    })
}

/// A shape that jumps the antimeridian is cut there, or its result would go the long way round.
fn as_meant(geometry: Geometry, crs: Option<&Crs>) -> Geometry {
    match crs.filter(|crs| crs.is_geographic()).and_then(Strip::of) {
        Some(strip) if check_finite(&geometry).is_ok() => strip.read(geometry),
        _ => geometry,
    }
}

fn rings(geometry: Geometry) -> Result<Rings> {
    check_finite(&geometry)?;
    let polygon = |part: Geometry| {
        Polygon::try_from(part).map_err(|_| Error::query("the geometries must be polygons or multipolygons"))
    };
    parts(geometry).into_iter().map(polygon).process_results(|polygons| Rings::of(polygons))
}

fn no_polygon() -> Geometry {
    Polygon::new(LineString(Vec::new()), Vec::new()).into()
}

fn area(polygons: MultiPolygon) -> Geometry {
    if polygons.is_empty() { no_polygon() } else { assemble(parts(polygons.into())) }
}

/// WKB spells an empty point with NaN.
fn point_or_empty(point: Option<Point>) -> Geometry {
    point.unwrap_or(Point::new(f64::NAN, f64::NAN)).into()
}

fn buffer(geometry: Geometry, distance: f64) -> Geometry {
    if geometry.is_empty() {
        return no_polygon();
    }
    let style = BufferStyle::new(distance).line_join(LineJoin::Round(ARC_STEP)).line_cap(LineCap::Round(ARC_STEP));
    area(geometry.buffer_with_style(style))
}

fn convex_hull(geometry: Geometry) -> Geometry {
    let hull = geometry.convex_hull();
    let mut corners: Vec<_> = hull.exterior_coords_iter().skip(1).collect();
    corners.dedup();
    match corners[..] {
        [] | [_] => geometry.coords_iter().next().map_or_else(no_polygon, |only| Point(only).into()),
        [_, _] => LineString(corners).into(),
        _ => hull.into(),
    }
}

fn simplify_by_area(geometry: Geometry, area: f64) -> Geometry {
    match geometry {
        Geometry::LineString(line) => line.simplify_vw(area).into(),
        Geometry::MultiLineString(lines) => lines.simplify_vw(area).into(),
        Geometry::Polygon(polygon) => polygon.simplify_vw(area).into(),
        Geometry::MultiPolygon(polygons) => polygons.simplify_vw(area).into(),
        Geometry::GeometryCollection(members) => Geometry::GeometryCollection(GeometryCollection(
            members.into_iter().map(|member| simplify_by_area(member, area)).collect(),
        )),
        points => points,
    }
}
