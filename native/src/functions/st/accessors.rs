//! The parts and properties of a geometry. Most are geodatafusion's, behind one adapter.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryArray, Int32Builder, ListArray, ListBuilder, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, Fields, Float64Type};
use datafusion::logical_expr::{ColumnarValue, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDFImpl};
use geo_traits::{
    GeometryCollectionTrait, GeometryTrait, GeometryType, MultiLineStringTrait, MultiPointTrait, MultiPolygonTrait,
};
use geoarrow_array::GeoArrowArray;
use geoarrow_array::array::{WkbArray, from_arrow_array};
use geoarrow_array::cast::{from_wkb, to_wkb_view};
use geoarrow_schema::{Dimension, GeoArrowType, PointType};
use geodatafusion::udf::geohash::{Box2DFromGeoHash, GeoHash, PointFromGeoHash};
use geodatafusion::udf::native::{accessors as native, io};
use sedonaj_raster::geometry::{bounds, guarded, to_iso};
use sedonaj_raster::{Error, Result};
use wkb::writer::{WriteOptions, write_geometry};

use crate::error::from_datafusion;
use crate::function::{Args, Function, some};
use crate::geometry::{GeometryBuilder, GeometryColumn, geometry_type, with_crs, wkb_field};

pub fn functions() -> Vec<Function> {
    use DataType::{Boolean, Float64, UInt8, UInt32, Utf8};
    let holes = "The number of holes in a polygon; NULL for other kinds.";
    vec![
        adapt::<native::X>("ST_X", "A point's x; NULL for other kinds.", Float64, "ST_X(ST_Point(1, 2))", "1.0"),
        adapt::<native::Y>("ST_Y", "A point's y; NULL for other kinds.", Float64, "ST_Y(ST_Point(1, 2))", "2.0"),
        adapt::<native::M>("ST_M", "A point's measure, if it has one.", Float64, "ST_M(ST_PointM(1, 2, 3))", "3.0"),
        adapt::<native::NPoints>(
            "ST_NPoints",
            "The number of vertices.",
            UInt32,
            "ST_NPoints(ST_MakeEnvelope(0, 0, 1, 1))",
            "5",
        ),
        adapt::<native::NPoints>(
            "ST_NumPoints",
            "The number of vertices.",
            UInt32,
            "ST_NumPoints(ST_Point(1, 2))",
            "1",
        ),
        adapt::<native::CoordDim>(
            "ST_CoordDim",
            "The numbers in a vertex: 2 to 4.",
            UInt8,
            "ST_CoordDim(ST_PointZ(1, 2, 3))",
            "3",
        ),
        adapt::<native::NDims>("ST_NDims", "The numbers in a vertex: 2 to 4.", UInt8, "ST_NDims(ST_Point(1, 2))", "2"),
        adapt::<native::GeometryType>(
            "GeometryType",
            "The kind, as in WKT.",
            Utf8,
            "GeometryType(ST_Point(1, 2))",
            "POINT",
        ),
        adapt::<native::ST_GeometryType>(
            "ST_GeometryType",
            "The kind, as in SQL/MM.",
            Utf8,
            "ST_GeometryType(ST_Point(1, 2))",
            "ST_Point",
        ),
        adapt::<native::IsEmpty>(
            "ST_IsEmpty",
            "Whether it has no vertex.",
            Boolean,
            "ST_IsEmpty(ST_GeomFromText('POINT EMPTY'))",
            "true",
        ),
        adapt::<native::IsClosed>(
            "ST_IsClosed",
            "Whether each line ends where it starts.",
            Boolean,
            "ST_IsClosed(ST_GeomFromText('LINESTRING (0 0, 1 1)'))",
            "false",
        ),
        adapt::<native::NumInteriorRings>(
            "ST_NumInteriorRings",
            holes,
            UInt32,
            "ST_NumInteriorRings(ST_MakeEnvelope(0, 0, 1, 1))",
            "0",
        ),
        adapt::<native::NumInteriorRings>(
            "ST_NumInteriorRing",
            holes,
            UInt32,
            "ST_NumInteriorRing(ST_MakeEnvelope(0, 0, 1, 1))",
            "0",
        ),
        adapt::<native::StartPoint>(
            "ST_StartPoint",
            "A line's first vertex; NULL for other kinds.",
            geometry_type(),
            "ST_AsText(ST_StartPoint(ST_GeomFromText('LINESTRING (0 1, 2 3)')))",
            "POINT(0 1)",
        ),
        adapt::<native::EndPoint>(
            "ST_EndPoint",
            "A line's last vertex; NULL for other kinds.",
            geometry_type(),
            "ST_AsText(ST_EndPoint(ST_GeomFromText('LINESTRING (0 1, 2 3)')))",
            "POINT(2 3)",
        ),
        adapt::<io::AsText>(
            "ST_AsText",
            "Well-known text, without the CRS.",
            Utf8,
            "ST_AsText(ST_Point(1, 2.5))",
            "POINT(1 2.5)",
        ),
        Function::new("ST_AsBinary", "Little-endian ISO well-known binary, without the CRS.")
            .signature("g: geometry")
            .returns(DataType::Binary)
            .example("ST_AsBinary(ST_Point(1, 2))", "0101000000000000000000f03f0000000000000040")
            .computes(|args| Ok(Arc::new(sound_wkb(args, &args.geometries("g")?)?))),
        Function::new("ST_GeoHash", "The geohash, in 12 letters, of a point in longitude and latitude.")
            .signature("g: geometry")
            .returns(Utf8)
            .example("ST_GeoHash(ST_Point(-126, 48))", "c0w3hf1s70w3")
            .computes(geohash),
        from_geohash::<PointFromGeoHash>(
            "ST_PointFromGeoHash",
            "The centre of a geohash's cell, with no CRS.",
            "ST_AsText(ST_PointFromGeoHash('s'))",
            "POINT(22.5 22.5)",
        ),
        from_geohash::<Box2DFromGeoHash>(
            "ST_Box2DFromGeoHash",
            "A geohash's cell, as a polygon with no CRS.",
            "ST_Area(ST_Box2DFromGeoHash('s'))",
            "2025.0",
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

/// Calls a function of one argument, and gives its result with the field that explains it.
fn call(udf: &impl ScalarUDFImpl, argument: ArrayRef, field: Field) -> Result<(ArrayRef, Field)> {
    let (number_rows, arg_fields) = (argument.len(), vec![Arc::new(field)]);
    let result = guarded(|| {
        let return_field =
            udf.return_field_from_args(ReturnFieldArgs { arg_fields: &arg_fields, scalar_arguments: &[None] })?;
        let field = return_field.as_ref().clone();
        let args = vec![ColumnarValue::Array(argument)];
        let call = ScalarFunctionArgs { args, arg_fields, number_rows, return_field, config_options: Arc::default() };
        Ok((udf.invoke_with_args(call)?.into_array(number_rows)?, field))
    });
    result?.map_err(from_datafusion)
}

fn data_error(error: impl std::fmt::Display) -> Error {
    Error::data(error.to_string())
}

/// Any GeoArrow encoding as WKB.
fn as_wkb(array: &ArrayRef, field: &Field) -> Result<arrow::array::BinaryViewArray> {
    let wkb = from_arrow_array(array, field).and_then(|native| to_wkb_view(&native)).map_err(data_error)?;
    Ok(wkb.to_array_ref().as_binary_view().clone())
}

/// Gives geodatafusion plain WKB, and turns a geometry that it returns into WKB with the row's CRS.
fn adapt<F: ScalarUDFImpl + Default>(
    name: &str,
    description: &str,
    returns: DataType,
    sql: &'static str,
    result: &'static str,
) -> Function {
    let udf = F::default();
    Function::new(name, description).signature("g: geometry").returns(returns.clone()).example(sql, result).computes(
        move |args| {
            let geometries = args.geometries("g")?;
            let (values, field) =
                call(&udf, Arc::new(sound_wkb(args, &geometries)?), wkb_field("g", DataType::Binary, None))?;
            if returns == geometry_type() {
                return Ok(with_crs(as_wkb(&values, &field)?, |row| geometries.crs(row)));
            }
            Ok(cast(&values, &returns)?)
        },
    )
}

fn geohash(args: &Args) -> Result<ArrayRef> {
    let geometries = args.geometries("g")?;
    let points = args.each(|row| {
        let point = some!(sedonaj_raster::geometry::point_from_wkb(some!(geometries.get(row)).0)?);
        Ok(Some(sedonaj_raster::geometry::point_wkb(point.x, point.y)))
    })?;
    let point_type = GeoArrowType::Point(PointType::new(Dimension::XY, Arc::default()));
    let points = from_wkb(&WkbArray::new(BinaryArray::from_iter(points), Arc::default()), point_type.clone())
        .map_err(data_error)?;
    Ok(cast(&call(&GeoHash, points.to_array_ref(), point_type.to_field("g", true))?.0, &DataType::Utf8)?)
}

fn from_geohash<F: ScalarUDFImpl + Default>(
    name: &str,
    description: &str,
    sql: &'static str,
    result: &'static str,
) -> Function {
    let udf = F::default();
    Function::new(name, description).signature("hash: text").returns(geometry_type()).example(sql, result).computes(
        move |args| {
            let hashes = cast(&args.arrays("hash")[0].0, &DataType::Utf8)?;
            let (values, field) = call(&udf, hashes, Field::new("hash", DataType::Utf8, true))?;
            // GeoArrow's WKB of a box reads back as an empty polygon.
            let Some(boxes) = values.as_struct_opt().filter(|boxes| boxes.num_columns() == 4) else {
                return Ok(with_crs(as_wkb(&values, &field)?, |_| None));
            };
            args.build_geometries(|row| {
                let edge = |index: usize| boxes.column(index).as_primitive::<Float64Type>().value(row);
                let corners = || geo::Rect::new((edge(0), edge(1)), (edge(2), edge(3)));
                Ok(boxes.is_valid(row).then(|| (super::envelope(corners()), None)))
            })
        },
    )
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
