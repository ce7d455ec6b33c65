//! Metres on the ellipsoid, and the join of nearest neighbours.

use arrow::array::{BooleanArray, Float64Array};
use arrow::datatypes::DataType;
use geo::{Geometry, MultiPolygon};
use sedonaj_model::geometry::{guarded, into_crs};
use sedonaj_model::{Crs, Error, Result};

use super::area;
use super::buffer::Style;
use crate::function::{Args, Declaration, Function, some};
use crate::geometry::spheroid::{self, Round, in_degrees};
use crate::geometry::{GeometryColumn, Link, geometry_type};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("ST_AreaSpheroid", "The square metres [on the ellipsoid](vectors.md#metres), for a geometry in any CRS.")
            .example("round(ST_AreaSpheroid(ST_MakeEnvelope(0, 0, 1, 1, 4326)) / 1e6)", "12309.0")
            .on_spheroid(spheroid::area),
        Function::new("ST_LengthSpheroid", "The metres along its lines, and around its polygons.")
            .example("round(ST_LengthSpheroid(ST_GeomFromText('LINESTRING (0 0, 1 0)', 4326)))", "111319.0")
            .on_spheroid(spheroid::length),
        Function::new("ST_DistanceSpheroid", "The least distance in metres; NULL if either is empty.")
            .signature("a: geometry, b: geometry")
            .returns(DataType::Float64)
            .example("round(ST_DistanceSpheroid(ST_Point(179.5, 0, 4326), ST_Point(-179.5, 0, 4326)))", "111319.0")
            .computes(|args| Ok(std::sync::Arc::new(Float64Array::from(distances(args)?)))),
        Function::new("ST_DWithinSpheroid", "Whether `ST_DistanceSpheroid(a, b)` is at most `metres`.")
            .signature("a: geometry, b: geometry, metres: double")
            .returns(DataType::Boolean)
            .example("ST_DWithinSpheroid(ST_Point(0, 60, 4326), ST_Point(1, 60, 4326), 56000)", "true")
            .links(Some(Link::WithinMetres))
            .computes(|args| {
                let (first, second, found, most) = (args.geometries("a")?, args.geometries("b")?, distances(args)?, args.doubles("metres")?);
                args.build::<BooleanArray, _>(|row| {
                    let most = some!(first.get(row).and(second.get(row)).and(most.at(row)));
                    Ok(Some(found[row].is_some_and(|distance| distance <= most)))
                })
            }),
        Function::new("ST_BufferSpheroid", "Everything within so many metres, up to 5,000 km, in the geometry's CRS. A negative distance shrinks a polygon.")
            .signature("g: geometry, metres: double")
            .returns(geometry_type())
            .example("round(ST_YMax(ST_BufferSpheroid(ST_Point(0, 0, 4326), 110574)), 3)", "1.0")
            .computes(|args| {
                let (geometries, distances) = (args.geometries("g")?, args.doubles("metres")?);
                args.build_geometries(|row| {
                    let ((geometry, crs), metres) = (some!(geometries.decode(row)?), some!(distances.at(row)));
                    let degrees = in_degrees(geometry, crs)?;
                    let wide = guarded(|| spheroid::buffer(degrees, metres, |flat, by| Style::USUAL.buffer(flat, by)))??;
                    Ok(Some((into_crs(area(MultiPolygon(wide)), Some(&Crs::lon_lat()), crs)?.geometry, crs.cloned())))
                })
            }),
        Function::new(
            "ST_KNN",
            "In [the condition of a join](vectors.md#spatial-joins): pairs each row of `a`'s side with the `k` nearest of `b`'s; with `spheroid`, by metres.",
        )
        .signature("a: geometry, b: geometry, [k: int], [spheroid: bool]")
        .returns(DataType::Boolean)
        .example("SELECT y FROM (VALUES (4)) a(x) JOIN (VALUES (1), (5), (9)) b(y) ON ST_KNN(ST_Point(x, 0), ST_Point(y, 0), 1)", "5")
        .links(Some(Link::Nearest))
        .computes(|_| {
            Err(Error::query("it must be a condition of a join that has no equality, with a geometry from each side and a constant k of 1 or more"))
        }),
    ]
}

impl Declaration {
    fn on_spheroid(self, measure: fn(Geometry) -> f64) -> Function {
        self.signature("g: geometry").returns(DataType::Float64).computes(move |args| {
            let geometries = args.geometries("g")?;
            args.build::<Float64Array, _>(|row| {
                geometries.decode(row)?.map(|(geometry, crs)| in_degrees(geometry, crs).map(measure)).transpose()
            })
        })
    }
}

/// An argument's latest geometry, since a constant and the repeats of a join are prepared once.
struct Latest<'a> {
    column: &'a GeometryColumn,
    known: Option<(*const [u8], Option<&'a Crs>)>,
    round: Option<Round>,
}

impl Latest<'_> {
    fn get(&mut self, row: usize) -> Result<Option<&Round>> {
        let wanted = self.column.get(row).map(|(wkb, crs)| (std::ptr::from_ref(wkb), crs));
        if wanted != self.known {
            let degrees = self.column.decode(row)?.map(|(geometry, crs)| in_degrees(geometry, crs)).transpose()?;
            (self.known, self.round) = (wanted, degrees.map(Round::new).transpose()?.flatten());
        }
        Ok(self.round.as_ref())
    }
}

fn distances(args: &Args) -> Result<Vec<Option<f64>>> {
    let columns = [args.geometries("a")?, args.geometries("b")?];
    let [mut first, mut second] = columns.each_ref().map(|column| Latest { column, known: None, round: None });
    args.each(|row| some!(first.get(row)?).distance(some!(second.get(row)?)).map(Some))
}
