//! Writes little-endian ISO WKB.

use geo::{Coord, Geometry, LineString, Polygon};

use super::{Dimensions, Kind};

pub fn to_wkb(geometry: &Geometry) -> Vec<u8> {
    let mut out = Vec::new();
    write_wkb(geometry, &mut out);
    out
}

pub fn point_wkb(x: f64, y: f64) -> [u8; 21] {
    let mut out = [0; 21];
    out[..2].copy_from_slice(&[1, Kind::Point as u8]);
    out[5..13].copy_from_slice(&x.to_le_bytes());
    out[13..].copy_from_slice(&y.to_le_bytes());
    out
}

pub fn write_header(kind: Kind, dimensions: Dimensions, out: &mut Vec<u8>) {
    out.push(1);
    out.extend((kind as u32 + 1000 * u32::from(dimensions.z) + 2000 * u32::from(dimensions.m)).to_le_bytes());
}

/// Appends to `out`.
pub fn write_wkb(geometry: &Geometry, out: &mut Vec<u8>) {
    match geometry {
        Geometry::Point(point) => out.extend(point_wkb(point.x(), point.y())),
        Geometry::Line(line) => write_line(&LineString::from(*line), out),
        Geometry::LineString(line) => write_line(line, out),
        Geometry::Polygon(polygon) => write_polygon(polygon, out),
        Geometry::Rect(rect) => write_polygon(&rect.to_polygon(), out),
        Geometry::Triangle(triangle) => write_polygon(&triangle.to_polygon(), out),
        Geometry::MultiPoint(points) => {
            write_parts(Kind::MultiPoint, &points.0, out, |point, out| out.extend(point_wkb(point.x(), point.y())));
        }
        Geometry::MultiLineString(lines) => write_parts(Kind::MultiLineString, &lines.0, out, write_line),
        Geometry::MultiPolygon(polygons) => write_parts(Kind::MultiPolygon, &polygons.0, out, write_polygon),
        Geometry::GeometryCollection(parts) => write_parts(Kind::GeometryCollection, &parts.0, out, write_wkb),
    }
}

fn write_parts<T>(kind: Kind, parts: &[T], out: &mut Vec<u8>, write: impl Fn(&T, &mut Vec<u8>)) {
    write_header(kind, Dimensions::XY, out);
    out.extend((parts.len() as u32).to_le_bytes());
    parts.iter().for_each(|part| write(part, out));
}

fn write_line(line: &LineString, out: &mut Vec<u8>) {
    write_header(Kind::LineString, Dimensions::XY, out);
    write_coords(&line.0, out);
}

fn write_polygon(polygon: &Polygon, out: &mut Vec<u8>) {
    write_header(Kind::Polygon, Dimensions::XY, out);
    let rings = if polygon.exterior().0.is_empty() { 0 } else { 1 + polygon.interiors().len() };
    out.extend((rings as u32).to_le_bytes());
    for ring in std::iter::once(polygon.exterior()).chain(polygon.interiors()).take(rings) {
        write_coords(&ring.0, out);
    }
}

fn write_coords(coords: &[Coord], out: &mut Vec<u8>) {
    out.reserve(4 + 16 * coords.len());
    out.extend((coords.len() as u32).to_le_bytes());
    for coord in coords {
        out.extend(coord.x.to_le_bytes());
        out.extend(coord.y.to_le_bytes());
    }
}
