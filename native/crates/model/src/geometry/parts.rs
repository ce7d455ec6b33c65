//! Taking a geometry apart, and putting it together.

use geo::{Geometry, GeometryCollection, LineString, MultiLineString, MultiPoint, MultiPolygon, Point, Polygon};

/// A geometry's parts, by dimension.
#[derive(Default)]
pub(crate) struct Parts {
    pub points: Vec<Point>,
    pub lines: Vec<LineString>,
    pub polygons: Vec<Polygon>,
}

impl From<Geometry> for Parts {
    fn from(geometry: Geometry) -> Self {
        let mut sorted = Self::default();
        for part in parts(geometry) {
            match part {
                Geometry::Point(point) => sorted.points.push(point),
                Geometry::LineString(line) => sorted.lines.push(line),
                other => sorted.polygons.extend(Polygon::try_from(other)),
            }
        }
        sorted
    }
}

impl From<Parts> for Geometry {
    fn from(Parts { points, lines, polygons }: Parts) -> Self {
        let flat = points.into_iter().map(Self::from).chain(lines.into_iter().map(Self::from));
        assemble(flat.chain(polygons.into_iter().map(Self::from)).collect())
    }
}

/// The points, lines and polygons of a geometry.
pub fn parts(geometry: Geometry) -> Vec<Geometry> {
    match geometry {
        Geometry::MultiPoint(points) => points.into_iter().map(Geometry::from).collect(),
        Geometry::MultiLineString(lines) => lines.into_iter().map(Geometry::from).collect(),
        Geometry::MultiPolygon(polygons) => polygons.into_iter().map(Geometry::from).collect(),
        Geometry::GeometryCollection(members) => members.into_iter().flat_map(parts).collect(),
        Geometry::Line(line) => vec![LineString::from(line).into()],
        Geometry::Rect(rect) => vec![rect.to_polygon().into()],
        Geometry::Triangle(triangle) => vec![triangle.to_polygon().into()],
        part => vec![part],
    }
}

/// The simplest geometry that holds these parts.
pub fn assemble(mut parts: Vec<Geometry>) -> Geometry {
    fn all<T: TryFrom<Geometry>>(parts: Vec<Geometry>) -> Vec<T> {
        parts.into_iter().filter_map(|part| part.try_into().ok()).collect()
    }
    let is_uniform = parts.windows(2).all(|pair| std::mem::discriminant(&pair[0]) == std::mem::discriminant(&pair[1]));
    match parts.as_slice() {
        [_] => parts.remove(0),
        [Geometry::Point(_), ..] if is_uniform => MultiPoint(all::<Point>(parts)).into(),
        [Geometry::LineString(_), ..] if is_uniform => MultiLineString(all::<LineString>(parts)).into(),
        [Geometry::Polygon(_), ..] if is_uniform => MultiPolygon(all::<Polygon>(parts)).into(),
        _ => Geometry::GeometryCollection(GeometryCollection(parts)),
    }
}
