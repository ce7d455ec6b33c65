//! Relations between two geometries.

use std::sync::Arc;

use arrow::array::BooleanArray;
use arrow::datatypes::DataType;
use sedonaj_model::geometry::Predicate;

use super::measures::distances;
use crate::function::{Declaration, Function, some};
use crate::geometry::{Link, Operand, Relation};

pub fn functions() -> Vec<Function> {
    let predicate = |predicate: Predicate, meaning: &str, sql| {
        let declared = Function::new(format!("ST_{predicate:?}"), format!("Whether {meaning}."));
        relates(declared.signature("a: geometry, b: geometry").example(sql, "true"), predicate)
    };
    vec![
        predicate(
            Predicate::Intersects,
            "they share a point",
            "ST_Intersects(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(2, 2))",
        ),
        predicate(
            Predicate::Disjoint,
            "they share no point",
            "ST_Disjoint(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(3, 3))",
        ),
        predicate(
            Predicate::Contains,
            "`b` lies in `a`, and not only on its boundary",
            "ST_Contains(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(1, 1))",
        ),
        predicate(Predicate::Within, "`b` contains `a`", "ST_Within(ST_Point(1, 1), ST_MakeEnvelope(0, 0, 2, 2))"),
        predicate(
            Predicate::Covers,
            "no point of `b` lies outside `a`",
            "ST_Covers(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(2, 2))",
        ),
        predicate(Predicate::CoveredBy, "`b` covers `a`", "ST_CoveredBy(ST_Point(2, 2), ST_MakeEnvelope(0, 0, 2, 2))"),
        predicate(
            Predicate::Equals,
            "they hold the same points",
            "ST_Equals(ST_Point(1, 2), ST_GeomFromText('MULTIPOINT (1 2)'))",
        ),
        predicate(
            Predicate::Touches,
            "they meet, but their interiors do not",
            "ST_Touches(ST_MakeEnvelope(0, 0, 2, 2), ST_Point(2, 1))",
        ),
        predicate(
            Predicate::Crosses,
            "their interiors meet in fewer dimensions than the larger has, and neither covers the other",
            "ST_Crosses(ST_GeomFromText('LINESTRING (0 0, 2 2)'), ST_GeomFromText('LINESTRING (0 2, 2 0)'))",
        ),
        predicate(
            Predicate::Overlaps,
            "their interiors meet in as many dimensions as each has, and neither covers the other",
            "ST_Overlaps(ST_MakeEnvelope(0, 0, 2, 2), ST_MakeEnvelope(1, 1, 3, 3))",
        ),
        Function::new("ST_DWithin", "Whether `ST_Distance(a, b)` is at most `distance`.")
            .signature("a: geometry, b: geometry, distance: double")
            .returns(DataType::Boolean)
            .example("ST_DWithin(ST_Point(0, 0), ST_Point(3, 4), 5)", "true")
            .links(Some(Link::WithinDistance))
            .computes(|args| {
                let (first, second) = (args.geometries("a")?, args.geometries("b")?);
                let (found, most) = (distances(args)?, args.doubles("distance")?);
                args.build::<BooleanArray, _>(|row| {
                    let most = some!(first.get(row).and(second.get(row)).and(most.at(row)));
                    Ok(Some(found[row].is_some_and(|distance| distance <= most)))
                })
            }),
    ]
}

/// Ends the declaration of a predicate of the arguments `a` and `b`.
pub fn relates(declared: Declaration, predicate: Predicate) -> Function {
    // Empty geometries, which no index holds, equal each other.
    let link = (!matches!(predicate, Predicate::Disjoint | Predicate::Equals)).then_some(Link::Related(predicate));
    declared.returns(DataType::Boolean).links(link).computes(move |args| {
        let operand = |name| {
            args.arrays(name).iter().map(|(array, field)| Operand::new(array, field)).next().expect("it is required")
        };
        Ok(Arc::new(Relation(predicate).evaluate(&operand("a")?, &operand("b")?, args.rows())?))
    })
}
