//! Numbers and verdicts about a geometry, in the units of its CRS.

use arrow::array::{BooleanArray, Float64Array, StringArray};
use arrow::datatypes::DataType;
use geo::{Area, Euclidean, Geometry, Length, Rect};
use itertools::Itertools;
use sedonaj_model::geometry::{
    Figure, Header, Kind, LARGE_WKB_BYTES, WkbVisitor, bounds, check_finite, flaw, from_wkb, into_crs, parts, visit,
};
use sedonaj_model::{Crs, Result};

use crate::function::{Args, Function, some};

pub fn functions() -> Vec<Function> {
    let edge = |name: &str, which: &str, pick: fn(Rect) -> f64, sql, result| {
        measure(name, &format!("The {which}; NULL if empty."), sql, result, move |wkb| Ok(bounds(wkb)?.map(pick)))
    };
    let lines = "The length of the lines; 0 for points and polygons.";
    vec![
        measure(
            "ST_Area",
            "The area, in the plane of the CRS.",
            "ST_Area(ST_MakeEnvelope(0, 0, 2, 3))",
            "6.0",
            |wkb| Ok(Some(from_wkb(wkb)?.unsigned_area())),
        ),
        measure("ST_Length", lines, "ST_Length(ST_GeomFromText('LINESTRING (0 0, 3 4)'))", "5.0", length),
        measure("ST_Length2D", lines, "ST_Length2D(ST_GeomFromText('LINESTRING (0 0, 3 4)'))", "5.0", length),
        edge("ST_XMin", "least x", |bounds| bounds.min().x, "ST_XMin(ST_MakeEnvelope(1, 2, 3, 4))", "1.0"),
        edge("ST_YMin", "least y", |bounds| bounds.min().y, "ST_YMin(ST_MakeEnvelope(1, 2, 3, 4))", "2.0"),
        edge("ST_XMax", "greatest x", |bounds| bounds.max().x, "ST_XMax(ST_MakeEnvelope(1, 2, 3, 4))", "3.0"),
        edge("ST_YMax", "greatest y", |bounds| bounds.max().y, "ST_YMax(ST_MakeEnvelope(1, 2, 3, 4))", "4.0"),
        measure("ST_Z", "A point's height, if it has one.", "ST_Z(ST_PointZ(1, 2, 3))", "3.0", |wkb| {
            if Header::of(wkb)?.kind == Kind::Point { height(wkb, f64::min) } else { Ok(None) }
        }),
        measure("ST_ZMin", "The least height, if there is one.", "ST_ZMin(ST_PointZ(1, 2, 3))", "3.0", |wkb| {
            height(wkb, f64::min)
        }),
        measure("ST_ZMax", "The greatest height, if there is one.", "ST_ZMax(ST_PointZ(1, 2, 3))", "3.0", |wkb| {
            height(wkb, f64::max)
        }),
        Function::new(
            "ST_Distance",
            "The least distance, in the units of the first one's CRS; NULL if either is empty.",
        )
        .signature("a: geometry, b: geometry")
        .returns(DataType::Float64)
        .example("ST_Distance(ST_Point(0, 0), ST_Point(3, 4))", "5.0")
        .computes(|args| Ok(std::sync::Arc::new(Float64Array::from(distances(args)?)))),
        Function::new("ST_IsValid", "Whether the geometry is valid by the rules of the OGC.")
            .signature("g: geometry")
            .returns(DataType::Boolean)
            .example("ST_IsValid(ST_GeomFromText('POLYGON ((0 0, 1 1, 1 0, 0 1, 0 0))'))", "false")
            .computes(|args| {
                let geometries = args.geometries("g")?;
                args.build::<BooleanArray, _>(|row| Ok(Some(fault(some!(geometries.get(row)).0)?.is_none())))
            }),
        Function::new("ST_IsValidReason", "Why the geometry is not valid, or `Valid Geometry`.")
            .signature("g: geometry")
            .returns(DataType::Utf8)
            .example("ST_IsValidReason(ST_Point(1, 2))", "Valid Geometry")
            .computes(|args| {
                let geometries = args.geometries("g")?;
                args.build::<StringArray, _>(|row| {
                    Ok(fault(some!(geometries.get(row)).0)?.or_else(|| Some("Valid Geometry".to_owned())))
                })
            }),
    ]
}

fn measure(
    name: &str,
    description: &str,
    sql: &'static str,
    result: &'static str,
    of: impl Fn(&[u8]) -> Result<Option<f64>> + Send + Sync + 'static,
) -> Function {
    Function::new(name, description).signature("g: geometry").returns(DataType::Float64).example(sql, result).computes(
        move |args| {
            let geometries = args.geometries("g")?;
            args.build::<Float64Array, _>(|row| of(some!(geometries.get(row)).0))
        },
    )
}

fn length(wkb: &[u8]) -> Result<Option<f64>> {
    let add = |sum: f64, part: &Geometry| {
        if let Geometry::LineString(line) = part { sum + Euclidean.length(line) } else { sum }
    };
    Ok(Some(parts(from_wkb(wkb)?).iter().fold(0.0, add)))
}

pub(super) fn height(wkb: &[u8], pick: fn(f64, f64) -> f64) -> Result<Option<f64>> {
    struct Height(f64, fn(f64, f64) -> f64);
    impl WkbVisitor for Height {
        fn positions(&mut self, header: Header, bytes: &[u8]) {
            if header.dimensions.z {
                self.0 = header.numbers(bytes).skip(2).step_by(header.dimensions.count()).fold(self.0, self.1);
            }
        }
    }
    let mut height = Height(f64::NAN, pick);
    visit(wkb, &mut height)?;
    Ok(Some(height.0).filter(|z| !z.is_nan()))
}

fn fault(wkb: &[u8]) -> Result<Option<String>> {
    let geometry = from_wkb(wkb)?;
    Ok(match check_finite(&geometry) {
        Err(error) => Some(error.to_string()),
        Ok(()) => flaw(&geometry).map(|flaw| flaw.to_string()),
    })
}

/// Between the arguments `a` and `b`.
pub(super) fn distances(args: &Args) -> Result<Vec<Option<f64>>> {
    let (first, second) = (args.geometries("a")?, args.geometries("b")?);
    let (mut one, mut other) = (Latest::default(), Latest::default());
    let mut measure = |row: usize| {
        let ((wkb, crs), (other_wkb, other_crs)) = (some!(first.get(row)), some!(second.get(row)));
        one.get(wkb, crs, crs).and_then(|one| Ok(one.distance(other.get(other_wkb, other_crs, crs)?)))
    };
    // A join repeats its polygons in any order. Side by side, each is decoded and indexed once.
    let large = |wkb: &[u8]| (wkb.len() >= LARGE_WKB_BYTES).then_some(wkb.as_ptr().addr());
    let repeated = |row: &usize| [&first, &second].map(|column| large(column.get(*row)?.0));
    let mut found = vec![None; args.rows()];
    for row in (0..args.rows()).sorted_by_cached_key(repeated) {
        found[row] = measure(row)?;
    }
    Ok(found)
}

/// The figure that was asked for last, with the address and length of its WKB, its own CRS, and the one that it is in.
#[derive(Default)]
struct Latest<'a>(Option<(Identity<'a>, Figure)>);

type Identity<'a> = (*const [u8], Option<&'a Crs>, Option<&'a Crs>);

impl<'a> Latest<'a> {
    fn get(&mut self, wkb: &[u8], crs: Option<&'a Crs>, target: Option<&'a Crs>) -> Result<&Figure> {
        let wanted = (std::ptr::from_ref(wkb), crs, target);
        let figure = match self.0.take() {
            Some((known, figure)) if known == wanted => figure,
            _ => Figure::new(into_crs(from_wkb(wkb)?, crs, target)?.geometry)?,
        };
        Ok(&self.0.insert((wanted, figure)).1)
    }
}
