//! The functions that JTS works out. The second geometry moves into the first one's CRS, which results have.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Float64Array, StringArray};
use arrow::datatypes::DataType;
use sedonaj_model::geometry::{to_iso, to_wkb};
use sedonaj_model::{Crs, Error, Result};
use sedonaj_reader::Query;

use super::jts::{Question, ask};
use super::{as_meant, whole_in};
use crate::function::{Args, Declaration, Function, Work, some};
use crate::geometry::{GeometryBuilder, geometry_type};

const ONE: &str = "a: geometry";
const TWO: &str = "a: geometry, b: geometry";

pub fn functions() -> Vec<Function> {
    let of = |name: &str, signature, description: &str, sql, result| {
        Function::new(name, description).signature(signature).example(sql, result)
    };
    let shapes = [
        of(
            "ST_MakeValid",
            ONE,
            "A valid geometry of the same places. Parts that overlap are joined, and those that collapse dropped.",
            "ST_Area(ST_MakeValid(ST_GeomFromText('POLYGON ((0 0, 2 2, 2 0, 0 2, 0 0))')))",
            "2.0",
        ),
        of(
            "ST_Boundary",
            ONE,
            "The rings of polygons, and the loose ends of lines.",
            "ST_Length(ST_Boundary(ST_MakeEnvelope(0, 0, 1, 1)))",
            "4.0",
        ),
        of(
            "ST_Normalize",
            ONE,
            "The same, with parts, rings and vertices in a fixed order.",
            "ST_AsText(ST_Normalize(ST_GeomFromText('LINESTRING (2 2, 0 0)')))",
            "LINESTRING(0 0,2 2)",
        ),
        of(
            "ST_LineMerge",
            "a: geometry, [directed: bool]",
            "Joins lines where just two meet; if `directed`, only end to start.",
            "ST_NPoints(ST_LineMerge(ST_GeomFromText('MULTILINESTRING ((0 0, 1 0), (1 0, 1 1))')))",
            "3",
        ),
        of(
            "ST_Polygonize",
            ONE,
            "A collection of the polygons that lines enclose, which must meet only at their ends.",
            "ST_Area(ST_Polygonize(ST_GeomFromText('LINESTRING (0 0, 2 0, 0 2, 0 0)')))",
            "2.0",
        ),
        of(
            "ST_BuildArea",
            ONE,
            "The area that such lines enclose, where a ring within a ring is a hole.",
            "ST_Area(ST_BuildArea(ST_Boundary(ST_Collect(ST_MakeEnvelope(0, 0, 3, 3), ST_MakeEnvelope(1, 1, 2, 2)))))",
            "8.0",
        ),
        of(
            "ST_ConcaveHull",
            "a: geometry, ratio: double, [holes: bool]",
            "A polygon around the vertices: from the tightest at a `ratio` of 0 to the convex hull at 1.",
            "ST_Area(ST_ConcaveHull(ST_GeomFromText('MULTIPOINT (0 0, 2 0, 0 2)'), 0.5))",
            "2.0",
        ),
        of(
            "ST_DelaunayTriangles",
            "a: geometry, [tolerance: double], [edges: int]",
            "The triangles between the vertices or, if `edges` is 1, their sides.",
            "ST_NumGeometries(ST_DelaunayTriangles(ST_MakeEnvelope(0, 0, 1, 1)))",
            "2",
        ),
        of(
            "ST_ReducePrecision",
            "a: geometry, size: double",
            "Rounds to multiples of `size`, and stays valid.",
            "ST_AsText(ST_ReducePrecision(ST_Point(1.26, 2.31), 0.1))",
            "POINT(1.3 2.3)",
        ),
        of(
            "ST_Snap",
            "a: geometry, b: geometry, tolerance: double",
            "Moves the vertices and edges of `a` onto vertices of `b` that are near.",
            "ST_AsText(ST_Snap(ST_Point(0.1, 0), ST_Point(0, 0), 0.5))",
            "POINT(0 0)",
        ),
        of(
            "ST_ClosestPoint",
            TWO,
            "The point of `a` that is nearest to `b`; NULL if either is empty, as in the next four.",
            "ST_AsText(ST_ClosestPoint(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(5, 1)))",
            "POINT(2 1)",
        ),
        of(
            "ST_ShortestLine",
            TWO,
            "The shortest line from `a` to `b`.",
            "ST_Length(ST_ShortestLine(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(5, 1)))",
            "3.0",
        ),
        of(
            "ST_LongestLine",
            TWO,
            "The longest line from `a` to `b`.",
            "ST_Length(ST_LongestLine(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(3, 4)))",
            "5.0",
        ),
    ];
    let numbers = [
        of(
            "ST_MaxDistance",
            TWO,
            "The length of `ST_LongestLine`.",
            "ST_MaxDistance(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(3, 4))",
            "5.0",
        ),
        of(
            "ST_HausdorffDistance",
            "a: geometry, b: geometry, [fraction: double]",
            "The farthest that a vertex of one is from the other. With `fraction`, edges are first cut into pieces of that share.",
            "ST_HausdorffDistance(ST_GeomFromText('LINESTRING (0 0, 2 0)'), ST_GeomFromText('LINESTRING (0 1, 2 3)'))",
            "3.0",
        ),
        of(
            "ST_LineLocatePoint",
            TWO,
            "The fraction of a line's length at which it is nearest to a point.",
            "ST_LineLocatePoint(ST_GeomFromText('LINESTRING (0 0, 8 0)'), ST_Point(2, 5))",
            "0.25",
        ),
        of(
            "ST_MinimumClearance",
            ONE,
            "How far a vertex may move before the geometry can become invalid.",
            "ST_MinimumClearance(ST_MakeEnvelope(0, 0, 2, 3))",
            "2.0",
        ),
    ];
    let clearance = of(
        "ST_MinimumClearanceLine",
        ONE,
        "The line whose length that is.",
        "ST_Length(ST_MinimumClearanceLine(ST_MakeEnvelope(0, 0, 2, 3)))",
        "2.0",
    );
    let truths = [
        of(
            "ST_IsSimple",
            ONE,
            "Whether it neither crosses nor touches itself.",
            "ST_IsSimple(ST_GeomFromText('LINESTRING (0 0, 2 2, 2 0, 0 2)'))",
            "false",
        ),
        of(
            "ST_IsRing",
            ONE,
            "Whether it is a closed and simple line.",
            "ST_IsRing(ST_GeomFromText('LINESTRING (0 0, 2 0, 0 2, 0 0)'))",
            "true",
        ),
    ];
    let relate = of(
        "ST_Relate",
        TWO,
        "The DE-9IM matrix of two geometries or, with a `pattern`, whether it matches that.",
        "ST_Relate(ST_Point(1, 1), ST_MakeEnvelope(0, 0, 2, 2))",
        "0FFFFF212",
    )
    .signature("a: geometry, b: geometry, pattern: text")
    .returns_by_overload(vec![DataType::Utf8, DataType::Boolean]);
    let typed = |to: DataType| move |declared: Declaration| declared.returns(to.clone());
    let all = shapes.into_iter().map(typed(geometry_type())).chain(numbers.map(typed(DataType::Float64)));
    let all =
        all.chain([clearance.returns(geometry_type())]).chain(truths.map(typed(DataType::Boolean))).chain([relate]);
    all.map(|declared| declared.asking_java().awaits(Work::Opens, answer)).collect()
}

async fn answer(args: Args, query: Query) -> Result<ArrayRef> {
    let (first, second, numbers, patterns) =
        (args.geometries("a")?, args.geometries("b")?, args.all_numbers()?, args.texts("pattern")?);
    let question = |row: usize| {
        let ((wkb, crs), (one, _), numbers) = (some!(first.get(row)), some!(first.decode(row)?), some!(numbers(row)));
        // Heights stay, unless the geometry has to be cut.
        let (meant, mut a) = (as_meant(one.clone(), crs), Vec::new());
        if meant == one {
            to_iso(wkb, &mut a)?
        } else {
            a = to_wkb(&meant)
        }
        let b = match args.has("b") {
            true => match some!(second.decode(row)?) {
                (other, own) if Crs::same(crs, own) => Some(as_meant(other, crs)),
                other => Some(whole_in(crs, other)?),
            },
            false => None,
        };
        Ok(Some(Question { a, b: b.as_ref().map(to_wkb), numbers }))
    };
    let declared = &args.function().declared;
    let answers = ask(declared.name.trim_start_matches("ST_"), args.each(question)?, &query).await?;
    let numbers = || answers.iter().map(|answer| Some(f64::from_le_bytes(*answer.as_ref()?.first_chunk()?)));
    Ok(match declared.returns.data_type() {
        _ if patterns.is_given() => {
            args.build::<BooleanArray, _>(|row| matches(some!(&answers[row]), some!(patterns.get(row))).map(Some))?
        }
        DataType::Utf8 => Arc::new(StringArray::from_iter(
            answers.iter().map(|answer| answer.as_deref().map(String::from_utf8_lossy)),
        )),
        DataType::Float64 => Arc::new(Float64Array::from_iter(numbers())),
        DataType::Boolean => Arc::new(BooleanArray::from_iter(numbers().map(|number| Some(number? == 1.0)))),
        _ => {
            let mut builder = GeometryBuilder::default();
            for (row, answer) in answers.iter().enumerate() {
                let mut iso = Vec::new();
                match answer.as_ref().map(|wkb| to_iso(wkb, &mut iso)).transpose()? {
                    Some(()) => builder.push_planar(&iso, first.crs(row).or(second.crs(row))),
                    None => builder.push_null(),
                }
            }
            builder.finish()
        }
    })
}

fn matches(matrix: &[u8], pattern: &str) -> Result<bool> {
    let wanted = pattern.to_ascii_uppercase().into_bytes();
    if wanted.len() != 9 || !wanted.iter().all(|letter| b"012TF*".contains(letter)) {
        return Err(Error::query(format!("the pattern '{pattern}' must be nine of 0, 1, 2, T, F and *")));
    }
    Ok(matrix.iter().zip(wanted).all(|(&own, wanted)| wanted == b'*' || wanted == own || wanted == b'T' && own != b'F'))
}
