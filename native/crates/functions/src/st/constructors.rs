//! Geometry from numbers, text and bytes.

use std::str::FromStr;

use geo::Rect;
use itertools::Itertools;
use sedonaj_formats::geojson::read_geometry;
use sedonaj_model::geometry::{Dimensions, Header, Kind, MAX_DEPTH, into_crs, point_from_wkb, to_iso, write_header};
use sedonaj_model::{Crs, Error, Result};
use wkb::writer::{WriteOptions, write_geometry};

use super::crs::crs_argument;
use super::envelope;
use crate::function::{Args, Declaration, Function, some};
use crate::geometry::{GeometryBuilder, geometry_type};

pub fn functions() -> Vec<Function> {
    let from_text = |declared: Declaration, kind| {
        parser(declared.signature("wkt: text, [crs: crs]"), Srid::Refused("ST_GeomFromEWKT"), kind)
    };
    let from_bytes = |declared: Declaration, kind| {
        parser(declared.signature("wkb: bytes, [crs: crs]"), Srid::Refused("ST_GeomFromEWKB"), kind)
    };
    let typed_text = |name: &str, aliases, kind, sql| {
        let declared = Function::new(name, format!("`ST_GeomFromText` of a {kind:?}; any other kind is an error."));
        from_text(declared.also(aliases).example(sql, "true"), Some(kind))
    };
    let of_numbers = |name: &str, description: &str, signature, sql, result| {
        point(Function::new(name, description).signature(signature).example(sql, result))
    };
    vec![
        of_numbers(
            "ST_Point",
            "A point; x is east.",
            "x: double, y: double, [crs: crs]",
            "ST_AsText(ST_Point(1, 2, 4326))",
            "POINT(1 2)",
        ),
        of_numbers(
            "ST_PointZ",
            "A point with a height.",
            "x: double, y: double, z: double, [crs: crs]",
            "ST_Z(ST_PointZ(1, 2, 3))",
            "3.0",
        ),
        of_numbers(
            "ST_PointM",
            "A point with a measure.",
            "x: double, y: double, m: double, [crs: crs]",
            "ST_M(ST_PointM(1, 2, 3))",
            "3.0",
        ),
        of_numbers(
            "ST_PointZM",
            "A point with a height and a measure.",
            "x: double, y: double, z: double, m: double, [crs: crs]",
            "ST_M(ST_PointZM(1, 2, 3, 4))",
            "4.0",
        ),
        of_numbers(
            "ST_MakePoint",
            "A point with no CRS.",
            "x: double, y: double, [z: double], [m: double]",
            "ST_Z(ST_MakePoint(1, 2, 3))",
            "3.0",
        ),
        of_numbers(
            "ST_MakePointM",
            "A point with a measure and no CRS.",
            "x: double, y: double, m: double",
            "ST_M(ST_MakePointM(1, 2, 3))",
            "3.0",
        ),
        from_text(
            Function::new("ST_GeomFromText", "A geometry from well-known text.")
                .also(&["ST_GeomFromWKT", "ST_GeometryFromText", "ST_WKTToSQL"])
                .example("ST_AsText(ST_GeomFromText('POINT (1 2)', 4326))", "POINT(1 2)"),
            None,
        ),
        typed_text("ST_PointFromText", &[], Kind::Point, "ST_IsEmpty(ST_PointFromText('POINT EMPTY'))"),
        typed_text(
            "ST_LineFromText",
            &["ST_LineStringFromText"],
            Kind::LineString,
            "ST_IsEmpty(ST_LineFromText('LINESTRING EMPTY'))",
        ),
        typed_text("ST_PolygonFromText", &[], Kind::Polygon, "ST_IsEmpty(ST_PolygonFromText('POLYGON EMPTY'))"),
        typed_text("ST_MPointFromText", &[], Kind::MultiPoint, "ST_IsEmpty(ST_MPointFromText('MULTIPOINT EMPTY'))"),
        typed_text(
            "ST_MLineFromText",
            &[],
            Kind::MultiLineString,
            "ST_IsEmpty(ST_MLineFromText('MULTILINESTRING EMPTY'))",
        ),
        typed_text("ST_MPolyFromText", &[], Kind::MultiPolygon, "ST_IsEmpty(ST_MPolyFromText('MULTIPOLYGON EMPTY'))"),
        typed_text(
            "ST_GeomCollFromText",
            &[],
            Kind::GeometryCollection,
            "ST_IsEmpty(ST_GeomCollFromText('GEOMETRYCOLLECTION EMPTY'))",
        ),
        from_bytes(
            Function::new("ST_GeomFromWKB", "A geometry from well-known binary.")
                .also(&["ST_WKBToSQL", "ST_GeomFromWKBUnchecked"])
                .example("ST_AsText(ST_GeomFromWKB(ST_AsBinary(ST_Point(1, 2)), 4326))", "POINT(1 2)"),
            None,
        ),
        from_bytes(
            Function::new("ST_PointFromWKB", "`ST_GeomFromWKB` of a Point; any other kind is an error.")
                .example("ST_X(ST_PointFromWKB(ST_AsBinary(ST_Point(1, 2))))", "1.0"),
            Some(Kind::Point),
        ),
        from_bytes(
            Function::new("ST_LineFromWKB", "`ST_GeomFromWKB` of a LineString; any other kind is an error.")
                .also(&["ST_LineStringFromWKB"])
                .example("ST_Length(ST_LineFromWKB(ST_AsBinary(ST_GeomFromText('LINESTRING (0 0, 3 4)'))))", "5.0"),
            Some(Kind::LineString),
        ),
        Function::new(
            "ST_GeomFromGeoJSON",
            "The geometry of GeoJSON, of a feature, or of a collection of one: in longitude and latitude, unless it names a CRS.",
        )
        .signature("json: text")
        .returns(geometry_type())
        .example("ST_SRID(ST_GeomFromGeoJSON('{\"type\": \"Point\", \"coordinates\": [1, 2]}'))", "4326")
        .computes(|args| {
            let (read, mut builder) =
                (args.texts("json")?.parse(|json| read_geometry(json))?, GeometryBuilder::default());
            for row in 0..args.rows() {
                match read.get(row) {
                    Some(Some((wkb, crs))) => builder.push(wkb, crs.as_ref()),
                    _ => builder.push_null(),
                }
            }
            Ok(builder.finish())
        }),
        parser(
            Function::new("ST_GeomFromEWKT", "A geometry from text that may begin with `SRID=n;`.")
                .signature("wkt: text")
                .example("ST_SRID(ST_GeomFromEWKT('SRID=3857;POINT (1 2)'))", "3857"),
            Srid::Taken,
            None,
        ),
        parser(
            Function::new("ST_GeomFromEWKB", "A geometry from PostGIS's binary, which may hold an SRID.")
                .signature("wkb: bytes")
                .example("ST_SRID(ST_GeomFromEWKB(X'0101000020110F0000000000000000F03F0000000000000040'))", "3857"),
            Srid::Taken,
            None,
        ),
        Function::new("ST_MakeEnvelope", "A box, as a polygon.")
            .signature("xmin: double, ymin: double, xmax: double, ymax: double, [crs: crs]")
            .returns(geometry_type())
            .example("ST_AsText(ST_MakeEnvelope(0, 0, 2, 1))", "POLYGON((0 0,2 0,2 1,0 1,0 0))")
            .computes(|args| {
                let edges: Vec<_> =
                    ["xmin", "ymin", "xmax", "ymax"].iter().map(|name| args.doubles(name)).try_collect()?;
                let crs = crs_argument(args, "crs")?;
                args.build_geometries(|row| {
                    let (min, max) = (
                        (some!(edges[0].at(row)), some!(edges[1].at(row))),
                        (some!(edges[2].at(row)), some!(edges[3].at(row))),
                    );
                    Ok(Some((envelope(Rect::new(min, max)), some!(crs.get(row)).clone())))
                })
            }),
        Function::new("ST_MakeBox2D", "The box between two corners, as a polygon.")
            .signature("a: geometry, b: geometry")
            .returns(geometry_type())
            .example("ST_Area(ST_MakeBox2D(ST_Point(0, 0), ST_Point(2, 3)))", "6.0")
            .computes(|args| {
                let (first, second) = (args.geometries("a")?, args.geometries("b")?);
                args.build_geometries(|row| {
                    let ((one, crs), (other, other_crs)) = (some!(first.get(row)), some!(second.get(row)));
                    let (one, other) = (some!(point_from_wkb(one)?), geo::Point(some!(point_from_wkb(other)?)));
                    let other = some!(geo::Point::try_from(into_crs(other.into(), other_crs, crs)?.geometry).ok());
                    Ok(Some((envelope(Rect::new(one, other.0)), crs.or(other_crs).cloned())))
                })
            }),
    ]
}

fn point(declared: Declaration) -> Function {
    declared.returns(geometry_type()).computes(|args| {
        let dimensions = Dimensions { z: args.has("z"), m: args.has("m") };
        let axes: Vec<_> =
            ["x", "y", "z", "m"].iter().filter(|axis| args.has(axis)).map(|axis| args.doubles(axis)).try_collect()?;
        let crs = crs_argument(args, "crs")?;
        let (mut builder, mut wkb) = (GeometryBuilder::default(), Vec::new());
        write_header(Kind::Point, dimensions, &mut wkb);
        let header = wkb.len();
        for row in 0..args.rows() {
            wkb.truncate(header);
            let is_whole =
                axes.iter().all(|axis| axis.at(row).map(|value| wkb.extend_from_slice(&value.to_le_bytes())).is_some());
            match crs.get(row) {
                Some(crs) if is_whole => builder.push(&wkb, crs.as_ref()),
                _ => builder.push_null(),
            }
        }
        Ok(builder.finish())
    })
}

/// What becomes of an SRID inside the input, when the call names no CRS.
#[derive(Clone, Copy)]
enum Srid {
    Taken,
    /// The result is known to have no CRS. This function would take it.
    Refused(&'static str),
}

fn parser(declared: Declaration, policy: Srid, kind: Option<Kind>) -> Function {
    declared.returns(geometry_type()).computes(move |args| parse(args, policy, kind))
}

fn parse(args: &Args, policy: Srid, kind: Option<Kind>) -> Result<arrow::array::ArrayRef> {
    let (texts, binaries, given) = (args.texts("wkt")?, args.geometries("wkb")?, crs_argument(args, "crs")?);
    let (mut builder, mut wkb) = (GeometryBuilder::default(), Vec::new());
    for row in 0..args.rows() {
        wkb.clear();
        let (crs, srid) = match (given.get(row), texts.get(row), binaries.get(row)) {
            (Some(crs), Some(text), _) => (crs, read_text(text, &mut wkb)?),
            (Some(crs), _, Some((bytes, _))) => (crs, to_iso(bytes, &mut wkb).and(Header::of(bytes))?.srid),
            _ => {
                builder.push_null();
                continue;
            }
        };
        if let Some((wanted, own)) = kind.zip(Some(Header::of(&wkb)?.kind)).filter(|(wanted, own)| wanted != own) {
            return Err(Error::data(format!("the geometry is a {own:?}, not a {wanted:?}")));
        }
        match (srid.filter(|srid| *srid != 0 && !args.has("crs")), policy) {
            (None, _) => builder.push(&wkb, crs.as_ref()),
            (Some(srid), Srid::Taken) => builder.push(&wkb, Some(&Crs::epsg(srid))),
            (Some(srid), Srid::Refused(instead)) => {
                return Err(Error::query(format!(
                    "the input has the SRID {srid}: pass a CRS as well, or use {instead}"
                )));
            }
        }
    }
    Ok(builder.finish())
}

/// Appends the WKB of `[SRID=n;]WKT`, and gives that SRID.
fn read_text(text: &str, out: &mut Vec<u8>) -> Result<Option<u32>> {
    let refuse = |reason: &dyn std::fmt::Display| {
        let start: String = text.chars().take(60).collect();
        Error::data(format!("'{start}{}' is not valid WKT: {reason}", if start.len() < text.len() { "…" } else { "" }))
    };
    let (srid, wkt) = match text.trim().split_once(';') {
        Some((head, wkt)) => {
            let srid = head.to_ascii_uppercase().strip_prefix("SRID=").and_then(|srid| srid.trim().parse().ok());
            (Some(srid.ok_or_else(|| refuse(&"expected SRID=n before the semicolon"))?), wkt)
        }
        None => (None, text.trim()),
    };
    check_brackets(wkt).map_err(|reason| refuse(&reason))?;
    let geometry = wkt::Wkt::<f64>::from_str(wkt).map_err(|reason| refuse(&reason))?;
    write_geometry(out, &geometry, &WriteOptions { endianness: wkb::Endianness::LittleEndian })
        .map_err(|reason| refuse(&reason))?;
    Ok(srid)
}

/// The parser recurses without limit, and ignores whatever follows the geometry.
fn check_brackets(wkt: &str) -> Result<(), String> {
    let mut depth = 0_usize;
    for (place, byte) in wkt.bytes().enumerate() {
        match byte {
            b'(' if depth == MAX_DEPTH => return Err(format!("it nests more than {MAX_DEPTH} deep")),
            b'(' => depth += 1,
            b')' if depth <= 1 && place + 1 < wkt.len() => return Err("text follows the geometry".to_owned()),
            b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}
