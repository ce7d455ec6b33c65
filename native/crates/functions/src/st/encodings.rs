//! A geometry as text, as bytes, as a geohash and as a list of its parts.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BinaryArray, Int32Builder, ListArray, ListBuilder, StringArray, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field, Fields};
use geo::{Geometry, Point, Rect};
use geo_traits::{
    GeometryCollectionTrait, GeometryTrait, GeometryType, MultiLineStringTrait, MultiPointTrait, MultiPolygonTrait,
};
use sedonaj_model::geometry::{bounds, guarded, point_from_wkb, to_iso};
use sedonaj_model::{Error, Result};
use wkb::writer::{WriteOptions, write_geometry};

use crate::function::{Args, Declaration, Function, some};
use crate::geometry::{GeometryBuilder, GeometryColumn, geometry_type};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("ST_AsText", "Well-known text, without the CRS.")
            .signature("g: geometry")
            .returns(DataType::Utf8)
            .example("ST_AsText(ST_Point(1, 2.5))", "POINT(1 2.5)")
            .computes(as_text),
        Function::new("ST_AsBinary", "Little-endian ISO well-known binary, without the CRS.")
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
        .computes(dump),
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

fn as_text(args: &Args) -> Result<ArrayRef> {
    let sound = sound_wkb(args, &args.geometries("g")?)?;
    args.build::<StringArray, _>(|row| {
        let wkb = some!(sound.is_valid(row).then(|| sound.value(row)));
        let (geometry, mut text) = (wkb::reader::read_wkb(wkb).map_err(data_error)?, String::new());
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

fn dump(args: &Args) -> Result<ArrayRef> {
    let geometries = args.geometries("g")?;
    let sound = sound_wkb(args, &geometries)?;
    let (mut paths, mut parts, mut counts) =
        (ListBuilder::new(Int32Builder::new()), GeometryBuilder::default(), Vec::new());
    for (row, wkb) in sound.iter().enumerate() {
        let mut found = Vec::new();
        if let Some(wkb) = wkb {
            leaves(&wkb::reader::read_wkb(wkb).map_err(data_error)?, &[], &mut found)?;
        }
        counts.push(found.len());
        for (path, wkb) in found {
            paths.append_value(path.into_iter().map(Some));
            parts.push(&wkb, geometries.crs(row));
        }
    }
    let items = StructArray::try_new(dump_fields(), vec![Arc::new(paths.finish()), parts.finish()], None)?;
    let item = Arc::new(Field::new_list_field(items.data_type().clone(), true));
    let nulls: Option<NullBuffer> = sound.nulls().cloned();
    Ok(Arc::new(ListArray::try_new(item, OffsetBuffer::from_lengths(counts), Arc::new(items), nulls)?))
}

type Leaves = Vec<(Vec<i32>, Vec<u8>)>;

fn leaves(geometry: &impl GeometryTrait<T = f64>, path: &[i32], found: &mut Leaves) -> Result<()> {
    let below = |place: i32| [path, &[place]].concat();
    match geometry.as_type() {
        GeometryType::MultiPoint(all) => all.points().zip(1..).try_for_each(|(part, i)| leaf(&part, below(i), found)),
        GeometryType::MultiLineString(all) => {
            all.line_strings().zip(1..).try_for_each(|(part, i)| leaf(&part, below(i), found))
        }
        GeometryType::MultiPolygon(all) => {
            all.polygons().zip(1..).try_for_each(|(part, i)| leaf(&part, below(i), found))
        }
        GeometryType::GeometryCollection(all) => {
            all.geometries().zip(1..).try_for_each(|(part, i)| leaves(&part, &below(i), found))
        }
        _ => leaf(geometry, path.to_vec(), found),
    }
}

fn leaf(geometry: &impl GeometryTrait<T = f64>, path: Vec<i32>, found: &mut Leaves) -> Result<()> {
    let mut wkb = Vec::new();
    write_geometry(&mut wkb, geometry, &WriteOptions { endianness: wkb::Endianness::LittleEndian })
        .map_err(data_error)?;
    if bounds(&wkb)?.is_some() {
        found.push((path, wkb));
    }
    Ok(())
}
