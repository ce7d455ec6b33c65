//! Unions, intersections and differences. Those of areas alone are ours, and JTS has those with lines and points.

use arrow::array::ArrayRef;
use geo::{BoundingRect, CoordsIter, Geometry, LineString, MultiPoint, MultiPolygon, Polygon, Rect};
use itertools::{Either, Itertools};
use sedonaj_model::geometry::overlay::{Operation, Rings};
use sedonaj_model::geometry::{area_flaw, assemble, from_wkb, guarded, into_crs, parts, to_wkb};
use sedonaj_model::{Crs, Error, Result};
use sedonaj_reader::Query;

use super::bodies::{build_lists, geometry_list};
use super::jts::{Question, ask};
use super::{area, as_meant, whole_in};
use crate::function::{Args, Declaration, Function, Work, some};
use crate::geometry::geometry_type;

pub fn functions() -> Vec<Function> {
    let of_two = |name: &str, description: &str, sql, result, operation| {
        Function::new(name, description).signature("a: geometry, b: geometry").example(sql, result).overlays(operation)
    };
    vec![
        of_two(
            "ST_Intersection",
            "What two geometries share. Two areas give only the area that they share.",
            "ST_Area(ST_Intersection(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3)))",
            "1.0",
            Operation::Intersect,
        ),
        of_two(
            "ST_Union",
            "What lies in either.",
            "ST_Area(ST_Union(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3)))",
            "7.0",
            Operation::Union,
        ),
        of_two(
            "ST_Difference",
            "What of one the other leaves free.",
            "ST_Area(ST_Difference(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3)))",
            "3.0",
            Operation::Difference,
        ),
        of_two(
            "ST_SymDifference",
            "What lies in just one of two.",
            "ST_Area(ST_SymDifference(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3)))",
            "6.0",
            Operation::Xor,
        ),
        Function::new("ST_UnaryUnion", "The union of a geometry's members.")
            .signature("a: geometry")
            .example(
                "ST_Area(ST_UnaryUnion(ST_Collect(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3))))",
                "7.0",
            )
            .overlays(Operation::Union),
        Function::new("ST_UnaryIntersection", "What all of a geometry's members share.")
            .signature("a: geometry")
            .example(
                "ST_Area(ST_UnaryIntersection(ST_Collect(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3))))",
                "1.0",
            )
            .overlays(Operation::Intersect),
        Function::new(
            "ST_Subdivide",
            "A list of pieces, each with at most so many vertices: 256 by default, and at least 5.",
        )
        .signature("g: geometry, [vertices: int]")
        .returns(geometry_list())
        .example("cardinality(ST_Subdivide(ST_Buffer(ST_Point(0, 0), 1), 20))", "2")
        .computes(|args| {
            let (geometries, limits) = (args.geometries("g")?, args.ints("vertices")?.or(256));
            build_lists(args, |row, items| {
                let ((geometry, crs), most) = (some!(geometries.decode(row)?), some!(limits.at(row)));
                let most = usize::try_from(most)
                    .ok()
                    .filter(|&most| most >= 5)
                    .ok_or_else(|| Error::query(format!("a piece needs at least 5 vertices, not {most}")))?;
                let pieces = guarded(|| subdivide(as_meant(geometry, crs), most))?;
                pieces.iter().for_each(|piece| items.push_geometry(piece, crs));
                Ok(Some(pieces.len()))
            })
        }),
    ]
}

impl Declaration {
    fn overlays(self, operation: Operation) -> Function {
        self.returns(geometry_type()).awaits(Work::Opens, move |args, query| overlay(args, query, operation))
    }
}

/// One that crosses itself would wind backwards in places, and so cancel others there.
fn mended(polygon: Polygon) -> Vec<Polygon> {
    if area_flaw(std::slice::from_ref(&polygon)).is_none() { vec![polygon] } else { Rings::of([polygon]).dissolved() }
}

/// Its polygons, mended, and all else.
fn sorted(geometry: Geometry) -> (Vec<Polygon>, Vec<Geometry>) {
    let (polygons, rest): (Vec<_>, _) = parts(geometry).into_iter().partition_map(|part| match part {
        Geometry::Polygon(polygon) => Either::Left(polygon),
        other => Either::Right(other),
    });
    (if polygons.len() > 1 { polygons.into_iter().flat_map(mended).collect() } else { polygons }, rest)
}

/// The result, or else what JTS is to be asked.
fn of_operands(operands: Vec<Geometry>, operation: Operation) -> Either<Geometry, Question> {
    let operands = operands.into_iter().map(sorted).collect_vec();
    if operands.iter().all(|(_, rest)| rest.is_empty()) {
        let mut areas = operands.into_iter().map(|(polygons, _)| Rings::of(polygons));
        let (first, second) = (areas.next().unwrap_or_default(), areas.next());
        let start = second.map_or_else(|| first.dissolved(), |second| first.combined(operation, &second));
        return Either::Left(area(MultiPolygon(
            areas.fold(start, |so_far, next| Rings::of(so_far).combined(operation, &next)),
        )));
    }
    let valid = |(polygons, rest): (Vec<Polygon>, Vec<Geometry>)| {
        assemble(Rings::of(polygons).dissolved().into_iter().map(Geometry::from).chain(rest).collect())
    };
    Either::Right(Question {
        a: to_wkb(&Geometry::GeometryCollection(operands.into_iter().map(valid).collect())),
        b: None,
        numbers: Vec::new(),
    })
}

fn members(geometry: Geometry) -> Vec<Geometry> {
    if let Geometry::GeometryCollection(members) = geometry { members.0 } else { parts(geometry) }
}

async fn overlay(args: Args, query: Query, operation: Operation) -> Result<ArrayRef> {
    let (first, second) = (args.geometries("a")?, args.geometries("b")?);
    let operands = |row: usize| -> Result<Option<(Vec<Geometry>, Option<Crs>)>> {
        let (one, crs) = some!(first.decode(row)?);
        if !args.has("b") {
            let each = if operation == Operation::Union { vec![one] } else { members(one) };
            return Ok(Some((each.into_iter().map(|own| as_meant(own, crs)).collect(), crs.cloned())));
        }
        let (other, own) = some!(second.decode(row)?);
        let other = if Crs::same(crs, own) { as_meant(other, crs) } else { other };
        let other = match operation {
            Operation::Union | Operation::Xor => whole_in(crs, (other, own))?,
            _ => into_crs(other, own, crs)?.geometry,
        };
        Ok(Some((vec![as_meant(one, crs), other], crs.or(own).cloned())))
    };
    let (mut made, mut questions) = (Vec::new(), Vec::new());
    for row in 0..args.rows() {
        let (operands, crs) = operands(row)?.unzip();
        let outcome = operands.map(|operands| guarded(|| of_operands(operands, operation))).transpose()?;
        let (geometry, question) =
            outcome.map_or((None, None), |outcome| outcome.either(|own| (Some(own), None), |own| (None, Some(own))));
        made.push((geometry, crs.flatten()));
        questions.push(question);
        tokio::task::consume_budget().await;
    }
    let name = match operation {
        Operation::Union => "Union",
        Operation::Intersect => "Intersection",
        Operation::Xor => "SymDifference",
        _ => "Difference",
    };
    let answers = ask(name, questions, &query).await?;
    args.build_geometries(|row| {
        let (own, crs) = std::mem::take(&mut made[row]);
        Ok(own.or(answers[row].as_deref().map(from_wkb).transpose()?).map(|geometry| (geometry, crs)))
    })
}

fn subdivide(geometry: Geometry, most: usize) -> Vec<Geometry> {
    /// Each cut halves a side, so by then a piece is too small to be cut.
    const DEEPEST: usize = 100;
    let (polygons, rest) = sorted(geometry);
    let (mut open, mut pieces, mut points) =
        (polygons.into_iter().map(|polygon| (polygon, 0)).collect_vec(), Vec::new(), Vec::new());
    while let Some((polygon, depth)) = open.pop() {
        let Some(bounds) = polygon.bounding_rect().filter(|_| polygon.coords_count() > most && depth < DEEPEST) else {
            pieces.push(polygon.into());
            continue;
        };
        // A cut through the vertex nearest the middle parts that vertex's corner, which any other cut might only shrink.
        let is_wide = bounds.width() >= bounds.height();
        let along = |at: geo::Coord| if is_wide { at.x } else { at.y };
        let (middle, inner) = (
            along(bounds.center()),
            polygon.coords_iter().map(along).filter(|&at| along(bounds.min()) < at && at < along(bounds.max())),
        );
        let cut = inner.min_by(|one, other| (one - middle).abs().total_cmp(&(other - middle).abs())).unwrap_or(middle);
        let on_cut = |corner: geo::Coord| {
            if is_wide { geo::Coord { x: cut, ..corner } } else { geo::Coord { y: cut, ..corner } }
        };
        let rings = Rings::of([polygon]);
        for half in [Rect::new(bounds.min(), on_cut(bounds.max())), Rect::new(on_cut(bounds.min()), bounds.max())] {
            open.extend(
                rings
                    .combined(Operation::Intersect, &Rings::of([half.to_polygon()]))
                    .into_iter()
                    .map(|piece| (piece, depth + 1)),
            );
        }
    }
    for part in rest {
        match part {
            Geometry::LineString(LineString(path)) => {
                let starts = (0..path.len().saturating_sub(1)).step_by(most - 1);
                pieces.extend(
                    starts.map(|start| Geometry::from(LineString(path[start..path.len().min(start + most)].to_vec()))),
                );
            }
            other => points.extend(geo::Point::try_from(other)),
        }
    }
    pieces.extend(points.chunks(most).map(|points| assemble(parts(MultiPoint(points.to_vec()).into()))));
    pieces
}
