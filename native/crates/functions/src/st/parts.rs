//! A geometry's members, rings and vertices. They count from 1, and keep their heights and measures.

use arrow::array::{BooleanArray, Float64Array, Int8Array, Int32Array, UInt32Array};
use sedonaj_model::Error;
use sedonaj_model::geometry::Kind;

use crate::function::Function;
use crate::geometry::Shape;

/// That of the highest part that is not empty.
fn dimension(shape: &Shape) -> Option<i8> {
    shape.leaves().into_iter().filter(|leaf| leaf.vertices().next().is_some()).map(|leaf| leaf.kind as i8 - 1).max()
}

fn nth<T>(items: &[T], number: f64) -> Option<&T> {
    items.get((number as usize).checked_sub(1)?)
}

fn rings(shape: &Shape) -> Option<impl Iterator<Item = Shape>> {
    (shape.kind == Kind::Polygon)
        .then(|| shape.paths.iter().map(|ring| shape.like(Kind::LineString, vec![ring.clone()])))
}

pub fn functions() -> Vec<Function> {
    let measure = |name: &str, which: &str, sql, result, pick: fn(f64, f64) -> f64| {
        let declared = Function::new(name, format!("The {which} measure, if there is one.")).example(sql, result);
        declared.tells::<Float64Array, _>(move |shape| {
            shape.vertices().map(|at| at[3]).reduce(pick).filter(|_| shape.dimensions.m)
        })
    };
    vec![
        Function::new("ST_NumGeometries", "The number of members; 1 for a single geometry, and 0 for an empty one.")
            .example("ST_NumGeometries(ST_GeomFromText('MULTIPOINT (1 2, 3 4)'))", "2")
            .tells::<UInt32Array, _>(|shape| Some(if shape.is_collection() { shape.parts.len() as u32 } else { dimension(shape).is_some().into() })),
        Function::new("ST_NRings", "The number of rings in all polygons.")
            .example("ST_NRings(ST_MakeEnvelope(0, 0, 1, 1))", "1")
            .tells::<Int32Array, _>(|shape| Some(shape.leaves().into_iter().filter(|leaf| leaf.kind == Kind::Polygon).map(|leaf| leaf.paths.len() as i32).sum())),
        Function::new("ST_Dimension", "0 for points, 1 for lines and 2 for polygons; of a collection, the highest.")
            .example("ST_Dimension(ST_MakeEnvelope(0, 0, 1, 1))", "2")
            .tells::<Int8Array, _>(|shape| Some(match shape.kind.part().unwrap_or(shape.kind) {
                Kind::GeometryCollection => dimension(shape).unwrap_or(0),
                kind => kind as i8 - 1,
            })),
        Function::new("ST_IsCollection", "Whether it is a multi-geometry or a collection.")
            .example("ST_IsCollection(ST_Point(1, 2))", "false")
            .tells::<BooleanArray, _>(|shape| Some(shape.is_collection())),
        Function::new("ST_HasZ", "Whether it has heights.").example("ST_HasZ(ST_PointZ(1, 2, 3))", "true").tells::<BooleanArray, _>(|shape| Some(shape.dimensions.z)),
        Function::new("ST_HasM", "Whether it has measures.").example("ST_HasM(ST_PointZ(1, 2, 3))", "false").tells::<BooleanArray, _>(|shape| Some(shape.dimensions.m)),
        Function::new("ST_ZMFlag", "1 with measures, 2 with heights, 3 with both, and else 0.")
            .example("ST_ZMFlag(ST_PointZ(1, 2, 3))", "2")
            .tells::<Int8Array, _>(|shape| Some(2 * i8::from(shape.dimensions.z) + i8::from(shape.dimensions.m))),
        measure("ST_MMin", "least", "ST_MMin(ST_PointM(1, 2, 3))", "3.0", f64::min),
        measure("ST_MMax", "greatest", "ST_MMax(ST_PointM(1, 2, 3))", "3.0", f64::max),
        Function::new("ST_GeometryN", "A member, or NULL. A single geometry is its own first.")
            .signature("g: geometry, n: int")
            .example("ST_AsText(ST_GeometryN(ST_GeomFromText('MULTIPOINT (1 2, 3 4)'), 2))", "POINT(3 4)")
            .reshapes(|shape, n| Ok(nth(if shape.is_collection() { &shape.parts } else { std::slice::from_ref(&shape) }, n[0]).cloned())),
        Function::new("ST_PointN", "A line's vertex; -1 is its last. NULL for other kinds.")
            .signature("g: geometry, n: int")
            .example("ST_AsText(ST_PointN(ST_GeomFromText('LINESTRING (0 1, 2 3)'), -1))", "POINT(2 3)")
            .reshapes(|shape, n| {
                let vertex = shape.line().and_then(|line| nth(line, if n[0] < 0.0 { n[0] + 1.0 + line.len() as f64 } else { n[0] }));
                Ok(vertex.map(|&at| shape.point(at)))
            }),
        Function::new("ST_ExteriorRing", "A polygon's shell as a line; NULL for other kinds.")
            .signature("g: geometry")
            .example("ST_Length(ST_ExteriorRing(ST_MakeEnvelope(0, 0, 1, 1)))", "4.0")
            .reshapes(|shape, _| Ok(rings(&shape).map(|mut rings| rings.next().unwrap_or(shape.like(Kind::LineString, vec![Vec::new()]))))),
        Function::new("ST_InteriorRingN", "A polygon's hole as a line, or NULL.")
            .signature("g: geometry, n: int")
            .example("ST_InteriorRingN(ST_MakeEnvelope(0, 0, 1, 1), 1) IS NULL", "true")
            .reshapes(|shape, n| Ok(rings(&shape).filter(|_| n[0] >= 1.0).and_then(|mut rings| rings.nth(n[0] as usize)))),
        Function::new("ST_Points", "Every vertex, as a multipoint.")
            .signature("g: geometry")
            .example("ST_NumGeometries(ST_Points(ST_MakeEnvelope(0, 0, 1, 1)))", "5")
            .reshapes(|shape, _| Ok(Some(Shape { parts: shape.vertices().map(|at| shape.point(at)).collect(), ..shape.like(Kind::MultiPoint, Vec::new()) }))),
        Function::new("ST_Multi", "A point, line or polygon as a multi-geometry of one.")
            .signature("g: geometry")
            .example("ST_AsText(ST_Multi(ST_Point(1, 2)))", "MULTIPOINT((1 2))")
            .reshapes(|shape, _| {
                let mut multi = if shape.is_collection() { shape } else { Shape::collection(vec![shape]) };
                multi.parts.retain(|part| dimension(part).is_some());
                Ok(Some(multi))
            }),
        Function::new("ST_CollectionExtract", "The points (1), lines (2) or polygons (3) in it, as a multi-geometry; by default the highest that it has.")
            .signature("g: geometry, [kind: int]")
            .example("ST_AsText(ST_CollectionExtract(ST_GeomFromText('GEOMETRYCOLLECTION (POINT (1 2), LINESTRING (0 0, 1 1))'), 1))", "MULTIPOINT((1 2))")
            .reshapes(|shape, kind| {
                let number = kind.first().map_or(dimension(&shape).unwrap_or(0) as usize + 1, |&kind| kind as usize);
                let multi = *nth(&Kind::ALL[3..6], number as f64).ok_or_else(|| Error::query(format!("the kind must be 1, 2 or 3, not {}", kind[0])))?;
                let parts = shape.leaves().into_iter().filter(|leaf| Some(leaf.kind) == multi.part() && dimension(leaf).is_some()).cloned().collect();
                Ok(Some(match shape.is_collection() {
                    true => Shape { parts, ..shape.like(multi, Vec::new()) },
                    false if multi.part() == Some(shape.kind) => shape,
                    false => shape.like(Kind::ALL[number - 1], vec![Vec::new(); usize::from(number < 3)]),
                }))
            }),
    ]
}
