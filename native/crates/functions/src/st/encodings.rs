//! A geometry as text, as bytes, as a geohash and as a list of its parts.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BinaryArray, Int32Builder, ListBuilder, StringArray};
use arrow::datatypes::{DataType, Field, Fields};
use geo::{Geometry, Point, Rect};
use sedonaj_formats::geojson;
use sedonaj_model::geometry::{Kind, guarded, point_from_wkb, to_iso};
use sedonaj_model::{Crs, Error, Result};

use crate::function::nested::{lists, structs};
use crate::function::{Args, Declaration, Function, some};
use crate::geometry::{GeometryBuilder, GeometryColumn, Shape, geometry_type};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("ST_AsText", "Well-known text, without the CRS.")
            .also(&["ST_AsWKT"])
            .signature("g: geometry")
            .returns(DataType::Utf8)
            .example("ST_AsText(ST_Point(1, 2.5))", "POINT(1 2.5)")
            .computes(|args| as_text(args, false)),
        Function::new("ST_AsEWKT", "Well-known text after `SRID=n;`, if the CRS has an EPSG code.")
            .signature("g: geometry")
            .returns(DataType::Utf8)
            .example("ST_AsEWKT(ST_Point(1, 2, 4326))", "SRID=4326;POINT(1 2)")
            .computes(|args| as_text(args, true)),
        Function::new("ST_AsGeoJSON", "A GeoJSON geometry: in longitude and latitude, and cut at the antimeridian.")
            .signature("g: geometry")
            .returns(DataType::Utf8)
            .example("JSON_Get(ST_AsGeoJSON(ST_Point(1, 2)), 'type')", "Point")
            .computes(|args| {
                let geometries = args.geometries("g")?;
                args.build::<StringArray, _>(|row| {
                    let ((wkb, crs), mut json) = (some!(geometries.get(row)), Vec::new());
                    geojson::write_geometry(&geojson::in_degrees(wkb, crs)?, &mut json)?;
                    Ok(Some(String::from_utf8_lossy(&json).into_owned()))
                })
            }),
        Function::new("ST_AsEWKB", "PostGIS's binary, with the CRS's EPSG code if it has one.")
            .signature("g: geometry")
            .returns(DataType::Binary)
            .example("ST_SRID(ST_GeomFromEWKB(ST_AsEWKB(ST_Point(1, 2, 3857))))", "3857")
            .computes(|args| {
                let geometries = args.geometries("g")?;
                args.build::<BinaryArray, _>(|row| {
                    let (wkb, crs) = some!(geometries.get(row));
                    Ok(Some(Shape::read(wkb)?.to_extended_wkb(crs.and_then(Crs::srid))))
                })
            }),
        Function::new("ST_AsBinary", "Little-endian ISO well-known binary, without the CRS.")
            .also(&["ST_AsWKB"])
            .signature("g: geometry")
            .returns(DataType::Binary)
            .example("ST_AsBinary(ST_Point(1, 2))", "0101000000000000000000f03f0000000000000040")
            .computes(|args| Ok(Arc::new(sound_wkb(args, &args.geometries("g")?)?))),
        Function::new("ST_GeoHash", "The geohash, in 12 letters, of a point in longitude and latitude.")
            .signature("g: geometry")
            .returns(DataType::Utf8)
            .example("ST_GeoHash(ST_Point(-126, 48))", "c0w3hf1s70w3")
            .computes(geohash),
        from_geohash(
            Function::new("ST_PointFromGeoHash", "The centre of a geohash's cell, with no CRS.")
                .example("ST_AsText(ST_PointFromGeoHash('s'))", "POINT(22.5 22.5)"),
            |cell| Point(cell.center()).into(),
        ),
        from_geohash(
            Function::new("ST_Box2DFromGeoHash", "A geohash's cell, as a polygon with no CRS.")
                .example("ST_Area(ST_Box2DFromGeoHash('s'))", "2025.0"),
            super::envelope,
        ),
        Function::new(
            "ST_Dump",
            "A list of `{path, geom}`: each point, line or polygon, and its place among the parts, from 1.",
        )
        .signature("g: geometry")
        .returns(DataType::new_list(DataType::Struct(dump_fields()), true))
        .example("ST_AsText(ST_Dump(ST_GeomFromText('MULTIPOINT (1 2, 3 4)'))[2]['geom'])", "POINT(3 4)")
        .computes(|args| dump(args, leaves)),
        Function::new(
            "ST_DumpPoints",
            "A list of `{path, geom}`: each vertex, and its part, ring and place there, from 1.",
        )
        .signature("g: geometry")
        .returns(DataType::new_list(DataType::Struct(dump_fields()), true))
        .example("ST_DumpPoints(ST_MakeEnvelope(0, 0, 1, 1))[2]['path']", "[1, 2]")
        .computes(|args| dump(args, vertices)),
    ]
}

/// The libraries trust their WKB, and mind neither mixed byte orders nor SRIDs.
fn sound_wkb(args: &Args, geometries: &GeometryColumn) -> Result<BinaryArray> {
    let (mut builder, mut iso) = (arrow::array::BinaryBuilder::new(), Vec::new());
    for row in 0..args.rows() {
        iso.clear();
        let copied = geometries.get(row).map(|(wkb, _)| to_iso(wkb, &mut iso)).transpose()?;
        if builder.values_slice().len() + iso.len() > i32::MAX as usize {
            return Err(Error::memory("a batch holds over 2 GiB of geometry; lower datafusion.execution.batch_size"));
        }
        builder.append_option(copied.map(|()| &iso));
    }
    Ok(builder.finish())
}

fn data_error(error: impl std::fmt::Display) -> Error {
    Error::data(error.to_string())
}

fn as_text(args: &Args, with_srid: bool) -> Result<ArrayRef> {
    let geometries = args.geometries("g")?;
    let sound = sound_wkb(args, &geometries)?;
    args.build::<StringArray, _>(|row| {
        let wkb = some!(sound.is_valid(row).then(|| sound.value(row)));
        let srid = geometries.crs(row).filter(|_| with_srid).and_then(Crs::srid).map(|srid| format!("SRID={srid};"));
        let (geometry, mut text) = (wkb::reader::read_wkb(wkb).map_err(data_error)?, srid.unwrap_or_default());
        guarded(|| wkt::to_wkt::write_geometry(&mut text, &geometry))?.map_err(data_error)?;
        Ok(Some(text))
    })
}

fn geohash(args: &Args) -> Result<ArrayRef> {
    let geometries = args.geometries("g")?;
    args.build::<StringArray, _>(|row| {
        let point = some!(point_from_wkb(some!(geometries.get(row)).0)?);
        geohash::encode(point, 12).map(Some).map_err(data_error)
    })
}

fn from_geohash(declared: Declaration, shape: fn(Rect) -> Geometry) -> Function {
    declared.signature("hash: text").returns(geometry_type()).computes(move |args| {
        let cells = args.texts("hash")?.parse(|hash| guarded(|| geohash::decode_bbox(hash))?.map_err(data_error))?;
        args.build_geometries(|row| Ok(cells.at(row).map(|cell| (shape(cell), None))))
    })
}

fn dump_fields() -> Fields {
    Fields::from(vec![
        Field::new("path", DataType::new_list(DataType::Int32, true), true),
        Field::new("geom", geometry_type(), true),
    ])
}

/// Takes a piece's path, and the piece.
type Found<'a> = &'a mut dyn FnMut(&[i32], &Shape);

fn dump(args: &Args, walk: fn(&Shape, &[i32], Found)) -> Result<ArrayRef> {
    let (geometries, mut paths, mut pieces) =
        (args.geometries("g")?, ListBuilder::new(Int32Builder::new()), GeometryBuilder::default());
    let lengths = args.each(|row| {
        let ((wkb, crs), mut count) = (some!(geometries.get(row)), 0);
        walk(&Shape::read(wkb)?, &[], &mut |path, piece| {
            paths.append_value(path.iter().copied().map(Some));
            pieces.push(&piece.to_wkb(), crs);
            count += 1;
        });
        Ok(Some(count))
    })?;
    lists(structs(dump_fields(), vec![Arc::new(paths.finish()), pieces.finish()], None)?, lengths.into_iter())
}

fn leaves(shape: &Shape, path: &[i32], found: Found) {
    if shape.paths.iter().any(|own| !own.is_empty()) {
        found(path, shape);
    }
    shape.parts.iter().zip(1..).for_each(|(part, place)| leaves(part, &[path, &[place]].concat(), found));
}

fn vertices(shape: &Shape, path: &[i32], found: Found) {
    leaves(shape, path, &mut |path, leaf| {
        for (ring, own) in (1..).zip(&leaf.paths) {
            let ring = if leaf.kind == Kind::Polygon { &[ring][..] } else { &[] };
            (1..).zip(own).for_each(|(place, &at)| found(&[path, ring, &[place]].concat(), &leaf.point(at)));
        }
    });
}
