//! Geometry made from geometry. Results have two dimensions, and the CRS of the first argument.

use arrow::array::ArrayRef;
use geo::{
    BoundingRect, Centroid, ConvexHull, CoordsIter, Geometry, GeometryCollection, InteriorPoint, LineString,
    MinimumRotatedRect, Point, SimplifyVw,
};
use sedonaj_model::geometry::{guarded, simplify};
use sedonaj_model::{Error, Result};

use super::buffer::Style;
use super::{as_meant, envelope, no_polygon};
use crate::function::{Args, Declaration, Function, some};
use crate::geometry::geometry_type;

pub fn functions() -> Vec<Function> {
    let bounding_box = |geometry: Geometry| geometry.bounding_rect().map_or_else(no_polygon, envelope);
    vec![
        Function::new(
            "ST_Buffer",
            "Everything within `distance`, in the units of the CRS. A negative one shrinks a polygon. `style` is as in \
             PostGIS: `quad_segs=8 endcap=round join=round mitre_limit=5`, with the caps `flat` and `square`, and the joins `mitre` and `bevel`.",
        )
        .signature("g: geometry, distance: double, [style: text]")
        .returns(geometry_type())
        .example("round(ST_Area(ST_Buffer(ST_MakeEnvelope(0, 0, 10, 10), -1)))", "64.0")
        .computes(|args| {
            let styles = args.texts("style")?.or("").parse(|text| Style::parse(text))?;
            by_distance(args, |row, geometry, distance| Some(styles.get(row)?.buffer(geometry, distance)))
        }),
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
    let body = move |args: &Args| by_distance(args, |_, geometry, distance| Some(make(geometry, distance)));
    declared.signature("g: geometry, distance: double").returns(geometry_type()).computes(body)
}

fn by_distance(args: &Args, make: impl Fn(usize, Geometry, f64) -> Option<Geometry>) -> Result<ArrayRef> {
    let (geometries, distances) = (args.geometries("g")?, args.doubles("distance")?);
    args.build_geometries(|row| {
        let ((geometry, crs), distance) = (some!(geometries.decode(row)?), some!(distances.at(row)));
        if !(distance * distance).is_finite() {
            return Err(Error::query(format!("the distance {distance:e} is out of range")));
        }
        Ok(guarded(|| make(row, as_meant(geometry, crs), distance))?.map(|made| (made, crs.cloned())))
    })
}

/// WKB spells an empty point with NaN.
fn point_or_empty(point: Option<Point>) -> Geometry {
    point.unwrap_or(Point::new(f64::NAN, f64::NAN)).into()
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
