//! Transforms the vertices of a shape without tearing it at the antimeridian.

use geo::{Coord, Geometry, GeometryCollection, LineString, Polygon};

use crate::Result;
use crate::crs::Transformer;

/// Vertices outside the domain come back not finite. Longitudes may come back beyond ±180.
pub(super) fn reproject(geometry: &mut Geometry, transformer: &Transformer) -> Result<()> {
    Reprojection { transformer, turn: transformer.target().full_turn() }.geometry(geometry)
}

struct Reprojection<'a> {
    transformer: &'a Transformer,
    turn: Option<f64>,
}

impl Reprojection<'_> {
    fn geometry(&self, geometry: &mut Geometry) -> Result<()> {
        match geometry {
            Geometry::Point(point) => self.transformer.transform_coords(std::slice::from_mut(&mut point.0)),
            Geometry::MultiPoint(points) => points
                .iter_mut()
                .try_for_each(|point| self.transformer.transform_coords(std::slice::from_mut(&mut point.0))),
            Geometry::LineString(line) => self.line(line),
            Geometry::MultiLineString(lines) => lines.iter_mut().try_for_each(|line| self.line(line)),
            Geometry::Polygon(polygon) => self.polygon(polygon),
            Geometry::MultiPolygon(polygons) => polygons.iter_mut().try_for_each(|polygon| self.polygon(polygon)),
            Geometry::GeometryCollection(GeometryCollection(members)) => {
                members.iter_mut().try_for_each(|member| self.geometry(member))
            }
            Geometry::Line(line) => {
                *geometry = LineString::from(*line).into();
                self.geometry(geometry)
            }
            Geometry::Rect(rect) => {
                *geometry = rect.to_polygon().into();
                self.geometry(geometry)
            }
            Geometry::Triangle(triangle) => {
                *geometry = triangle.to_polygon().into();
                self.geometry(geometry)
            }
        }
    }

    fn line(&self, line: &mut LineString) -> Result<()> {
        let Some(turn) = self.turn else { return self.transformer.transform_coords(&mut line.0) };
        let before = line.0.clone();
        self.transformer.transform_coords(&mut line.0)?;
        if let Some(source_turn) = self.transformer.source().full_turn() {
            // A change of datum moves little, so each longitude stays on the turn that it was written on.
            for (after, before) in line.0.iter_mut().zip(before) {
                after.x = nearest_turn(after.x, before.x * turn / source_turn, turn);
            }
            return Ok(());
        }
        for i in 1..before.len() {
            let previous = line.0[i - 1].x;
            if (line.0[i].x - previous).abs() > turn / 2.0 {
                // The edge's middle tells whether it really runs the long way round.
                let middle = (before[i - 1] + before[i]) / 2.0;
                let middle = self.transformer.transform_point(middle.x, middle.y)?;
                let near = middle.map_or(previous, |(x, _)| nearest_turn(x, previous, turn));
                line.0[i].x = nearest_turn(line.0[i].x, near, turn);
            }
        }
        Ok(())
    }

    fn polygon(&self, polygon: &mut Polygon) -> Result<()> {
        let empty = Polygon::new(LineString(Vec::new()), Vec::new());
        let (mut shell, mut holes) = std::mem::replace(polygon, empty).into_inner();
        self.ring(&mut shell)?;
        holes.iter_mut().try_for_each(|hole| self.ring(hole))?;
        if let Some(turn) = self.turn {
            for hole in &mut holes {
                let shift = nearest_turn(middle_x(hole), middle_x(&shell), turn) - middle_x(hole);
                hole.0.iter_mut().for_each(|coord| coord.x += (shift / turn).round() * turn);
            }
        }
        *polygon = Polygon::new(shell, holes);
        Ok(())
    }

    fn ring(&self, ring: &mut LineString) -> Result<()> {
        self.line(ring)?;
        // A ring around a pole ends a full turn from where it began, and closes by way of that pole.
        if let (Some(turn), Some(&first), Some(&last)) = (self.turn, ring.0.first(), ring.0.last())
            && (first.x - last.x).abs() > turn / 2.0
        {
            let y = (turn / 4.0).copysign(ring.0.iter().map(|coord| coord.y).sum());
            ring.0.extend([Coord { x: last.x, y }, Coord { x: first.x, y }, first]);
        }
        Ok(())
    }
}

/// The longitude, moved by whole turns to lie closest to `near`.
pub(super) fn nearest_turn(longitude: f64, near: f64, turn: f64) -> f64 {
    longitude + ((near - longitude) / turn).round() * turn
}

fn middle_x(ring: &LineString) -> f64 {
    let (west, east) =
        ring.0.iter().fold((f64::MAX, f64::MIN), |(west, east), coord| (west.min(coord.x), east.max(coord.x)));
    west / 2.0 + east / 2.0
}
