//! Ways along lines and rings. Heights and measures are interpolated.

use std::f64::consts::TAU;

use arrow::array::Float64Array;
use arrow::datatypes::DataType;
use geo::Point;
use itertools::Itertools;
use sedonaj_model::geometry::{Kind, point_from_wkb};
use sedonaj_model::{Error, Result};

use super::whole_in;
use crate::function::{Function, some};
use crate::geometry::{Shape, Vertex};

const MOST_VERTICES: f64 = (1 << 24) as f64;

fn lengths(path: &[Vertex]) -> impl Iterator<Item = f64> {
    path.iter().tuple_windows().map(|(from, to)| (to[0] - from[0]).hypot(to[1] - from[1]))
}

fn between(from: Vertex, to: Vertex, share: f64) -> Vertex {
    if share >= 1.0 { to } else { std::array::from_fn(|axis| from[axis] + (to[axis] - from[axis]) * share) }
}

/// The vertices of a line from one fraction of its length to another; none if it is empty.
fn stretch(shape: &Shape, [start, end]: [f64; 2]) -> Result<Vec<Vertex>> {
    let line = match &shape.leaves()[..] {
        [only] => only.line(),
        _ => None,
    };
    let line = line.ok_or_else(|| Error::query("the geometry must be one line; ST_LineMerge joins several"))?;
    if !(0.0 <= start && start <= end && end <= 1.0) {
        return Err(Error::query(format!(
            "a fraction must be from 0 to 1, and the first no greater than the second: {start}, {end}"
        )));
    }
    let marks = lengths(line).fold(vec![0.0], |mut marks, length| {
        marks.push(marks[marks.len() - 1] + length);
        marks
    });
    let [start, end] = [start, end].map(|fraction| fraction * marks[marks.len() - 1]);
    let at = |mark: f64| match marks.partition_point(|&own| own < mark).min(marks.len() - 1) {
        0 => line.first().copied(),
        next => Some(between(line[next - 1], line[next], (mark - marks[next - 1]) / (marks[next] - marks[next - 1]))),
    };
    let inner = line.iter().zip(&marks).filter(|(_, mark)| start < **mark && **mark < end).map(|(at, _)| *at);
    Ok(at(start).into_iter().chain(inner).chain(at(end).filter(|_| end > start)).collect())
}

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("ST_Perimeter", "The length of the polygons' rings; 0 for points and lines.")
            .example("ST_Perimeter(ST_MakeEnvelope(0, 0, 2, 3))", "10.0")
            .tells::<Float64Array, _>(|shape| {
                let rings = shape.leaves().into_iter().filter(|leaf| leaf.kind == Kind::Polygon).flat_map(|leaf| &leaf.paths);
                Some(rings.flat_map(|ring| lengths(ring)).fold(0.0, |sum, length| sum + length))
            }),
        Function::new("ST_Reverse", "With the vertices of each line and ring in the other order.")
            .signature("g: geometry")
            .example("ST_AsText(ST_Reverse(ST_GeomFromText('LINESTRING (0 1, 2 3)')))", "LINESTRING(2 3,0 1)")
            .reshapes(|shape, _| Ok(Some(shape.with_paths(&|path| path.reverse())))),
        Function::new("ST_Segmentize", "Cuts each edge into equal pieces no longer than `length`.")
            .signature("g: geometry, length: double")
            .example("ST_NPoints(ST_Segmentize(ST_GeomFromText('LINESTRING (0 0, 10 0)'), 3))", "5")
            .reshapes(|shape, most| {
                let pieces = |length: f64| (length / most[0]).ceil().max(1.0);
                let count: f64 = shape.leaves().into_iter().flat_map(|leaf| &leaf.paths).flat_map(|path| lengths(path)).map(pieces).sum();
                match most[0] > 0.0 {
                    false => return Err(Error::query(format!("the length must be more than 0, not {}", most[0]))),
                    true if count > MOST_VERTICES => return Err(Error::query(format!("{count} vertices are over the limit of {MOST_VERTICES}"))),
                    true => {}
                }
                let cut = |((&from, &to), pieces): ((&Vertex, &Vertex), f64)| (1..=pieces as usize).map(move |piece| between(from, to, piece as f64 / pieces));
                Ok(Some(shape.with_paths(&|path| {
                    *path = path.first().copied().into_iter().chain(path.iter().tuple_windows().zip(lengths(path).map(pieces)).flat_map(cut)).collect();
                })))
            }),
        Function::new("ST_LineInterpolatePoint", "The point at a fraction of a line's length.")
            .signature("g: geometry, fraction: double")
            .example("ST_AsText(ST_LineInterpolatePoint(ST_GeomFromText('LINESTRING (0 0, 8 0)'), 0.25))", "POINT(2 0)")
            .reshapes(|shape, fraction| Ok(Some(shape.like(Kind::Point, vec![stretch(&shape, [fraction[0]; 2])?])))),
        Function::new("ST_LineSubstring", "The part of a line between two fractions of its length; a point if they are equal.")
            .signature("g: geometry, start: double, end: double")
            .example("ST_AsText(ST_LineSubstring(ST_GeomFromText('LINESTRING (0 0, 8 0)'), 0.25, 0.5))", "LINESTRING(2 0,4 0)")
            .reshapes(|shape, fractions| {
                let path = stretch(&shape, [fractions[0], fractions[1]])?;
                Ok(Some(shape.like(if path.len() == 1 { Kind::Point } else { Kind::LineString }, vec![path])))
            }),
        Function::new("ST_Azimuth", "The direction from one point to another, in radians clockwise from the map's north; NULL if they are the same.")
            .signature("a: geometry, b: geometry")
            .returns(DataType::Float64)
            .example("degrees(ST_Azimuth(ST_Point(0, 0), ST_Point(-1, 0)))", "270.0")
            .computes(|args| {
                let (first, second) = (args.geometries("a")?, args.geometries("b")?);
                args.build::<Float64Array, _>(|row| {
                    let ((from, crs), (to, own)) = (some!(first.get(row)), some!(second.get(row)));
                    let (from, to) = (some!(point_from_wkb(from)?), Point(some!(point_from_wkb(to)?)));
                    let step = some!(Point::try_from(whole_in(crs, (to.into(), own))?).ok()).0 - from;
                    Ok((step.x != 0.0 || step.y != 0.0).then(|| step.x.atan2(step.y).rem_euclid(TAU)))
                })
            }),
    ]
}
