//! What a raster says of its size and its bands. No pixel is read.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, BooleanArray, Float64Array, Int32Array, Int64Array, StringArray, StructArray, UInt32Array,
    UInt64Array,
};
use arrow::datatypes::{DataType, Field, Fields};
use sedonaj_model::{Band, Crs, Grid, Pixel, Raster, Result, with_pixel_type};
use sedonaj_store::{is_signed, redact};

use crate::function::{Args, Column, Function, some};

/// What `RS_MetaData` gives as a tile's side at most: a good size for `RS_Tile`.
const TILE_SIDE: i64 = 256;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("is_signed_url", "Whether text holds a URL with a password, a signature or a token.")
            .signature("text: text")
            .returns(DataType::Boolean)
            .example("is_signed_url('https://example.com/a.tif?sig=abc')", "true")
            .computes(|args| {
                let texts = args.texts("text")?;
                args.build::<BooleanArray, _>(|row| Ok(texts.get(row).map(|text| is_signed(text))))
            }),
        property::<Int64Array, _>(
            "RS_Width",
            "The number of columns.",
            DataType::Int64,
            ["RS_Width(RS_Example())", "64"],
            |raster| Ok(raster.grid.width),
        ),
        property::<Int64Array, _>(
            "RS_Height",
            "The number of rows.",
            DataType::Int64,
            ["RS_Height(RS_Example())", "32"],
            |raster| Ok(raster.grid.height),
        ),
        property::<UInt32Array, _>(
            "RS_NumBands",
            "The number of bands. A mask is not counted.",
            DataType::UInt32,
            ["RS_NumBands(RS_Example())", "3"],
            |raster| Ok(raster.bands.len() as u32),
        ),
        property::<BooleanArray, _>(
            "RS_IsEmpty",
            "Whether there is no band, or a band has an axis of length 0.",
            DataType::Boolean,
            ["RS_IsEmpty(RS_Example())", "false"],
            |raster| Ok(raster.bands.is_empty() || raster.bands.iter().any(|band| band.is_empty())),
        ),
        Function::new("RS_MetaData", "The grid, SRID (0 if unknown) and number of bands, as one struct.")
            .signature("r: raster")
            .returns(DataType::Struct(summary_fields()))
            .example("RS_MetaData(RS_Example())['gridWidth']", "64")
            .computes(summary),
        band_property::<StringArray, _>(
            "RS_BandPixelType",
            "A band's pixel type.",
            DataType::Utf8,
            ["RS_BandPixelType(RS_Example(), 2)", "UNSIGNED_8BITS"],
            |band| Ok(Some(band.pixel_type.sql_name())),
        ),
        band_property::<Float64Array, _>(
            "RS_BandNoDataValue",
            "A band's nodata, or NULL if it has none.",
            DataType::Float64,
            ["RS_BandNoDataValue(RS_Example())", "127.0"],
            |band| with_pixel_type!(band.pixel_type, T => some!(band.nodata).get::<T>().to_exact_f64().map(Some)),
        ),
        band_property::<StringArray, _>(
            "RS_BandPath",
            "Where a band is loaded from, or NULL once it is loaded. The signature of a URL is hidden.",
            DataType::Utf8,
            ["RS_BandPath(RS_OutDb('dem.tif#band=2', 'tiff', 'F', 8, 8))", "dem.tif"],
            |band| Ok(band.source.as_ref().filter(|_| band.data.is_none()).map(|source| shown(source.path()))),
        )
        .telling_if_loaded(),
    ]
}

/// A function of one raster. `example` is its SQL and its result.
pub fn property<A: Array + FromIterator<Option<T>> + 'static, T>(
    name: &str,
    description: &str,
    returns: DataType,
    [sql, result]: [&'static str; 2],
    get: impl Fn(&Raster) -> Result<T> + Send + Sync + 'static,
) -> Function {
    Function::new(name, description).signature("r: raster").returns(returns).example(sql, result).computes(
        move |args| {
            let rasters = args.rasters("r")?;
            args.build::<A, _>(|row| get(some!(rasters.get(row))).map(Some))
        },
    )
}

fn band_property<A: Array + FromIterator<Option<T>> + 'static, T: 'static>(
    name: &str,
    description: &str,
    returns: DataType,
    [sql, result]: [&'static str; 2],
    get: fn(&Band) -> Result<Option<T>>,
) -> Function {
    Function::new(name, format!("{description} `band` is 1 by default; one that the raster lacks gives NULL."))
        .signature("r: raster, [band: int]")
        .returns(returns)
        .example(sql, result)
        .computes(move |args| {
            let (rasters, bands) = (args.rasters("r")?, args.ints("band")?);
            args.build::<A, _>(|row| get(some!(some!(rasters.get(row)).band(bands.at(row).unwrap_or(1)).ok())))
        })
}

fn shown(path: &str) -> String {
    if is_signed(path) { redact(path).into_owned() } else { path.to_owned() }
}

/// A struct column that is NULL where the raster is.
pub fn raster_struct(
    fields: Fields,
    columns: Vec<ArrayRef>,
    rasters: &Column<Arc<Raster>>,
    args: &Args,
) -> Result<ArrayRef> {
    let present = (0..args.rows()).map(|row| rasters.get(row).is_some()).collect();
    Ok(Arc::new(StructArray::try_new(fields, columns, Some(present))?))
}

fn summary_fields() -> Fields {
    use DataType::*;
    let fields = [
        ("upperLeftX", Float64),
        ("upperLeftY", Float64),
        ("gridWidth", Int64),
        ("gridHeight", Int64),
        ("scaleX", Float64),
        ("scaleY", Float64),
        ("skewX", Float64),
        ("skewY", Float64),
        ("srid", Int32),
        ("numSampleDimensions", UInt32),
        ("tileWidth", UInt64),
        ("tileHeight", UInt64),
    ];
    fields.into_iter().map(|(name, data_type)| Field::new(name, data_type, true)).collect()
}

fn summary(args: &Args) -> Result<ArrayRef> {
    let rasters = args.rasters("r")?;
    let grid = |row| rasters.get(row).map(|raster| &raster.grid);
    let double = |get: fn(&Grid) -> f64| args.build::<Float64Array, _>(|row| Ok(grid(row).map(get)));
    let side = |get: fn(&Grid) -> i64| args.build::<Int64Array, _>(|row| Ok(grid(row).map(get)));
    let tile_side = |get: fn(&Grid) -> i64| {
        let side = |raster: &Raster| if raster.bands.is_empty() { 0 } else { get(&raster.grid).clamp(1, TILE_SIDE) };
        args.build::<UInt64Array, _>(|row| Ok(rasters.get(row).map(|raster| side(raster) as u64)))
    };
    let srid = |grid: &Grid| grid.crs.as_ref().and_then(Crs::srid).and_then(|srid| i32::try_from(srid).ok());
    let columns = vec![
        double(|grid| grid.transform.origin_x)?,
        double(|grid| grid.transform.origin_y)?,
        side(|grid| grid.width)?,
        side(|grid| grid.height)?,
        double(|grid| grid.transform.scale_x)?,
        double(|grid| grid.transform.scale_y)?,
        double(|grid| grid.transform.skew_x)?,
        double(|grid| grid.transform.skew_y)?,
        args.build::<Int32Array, _>(|row| Ok(grid(row).map(|grid| srid(grid).unwrap_or(0))))?,
        args.build::<UInt32Array, _>(|row| Ok(rasters.get(row).map(|raster| raster.bands.len() as u32)))?,
        tile_side(|grid| grid.width)?,
        tile_side(|grid| grid.height)?,
    ];
    raster_struct(summary_fields(), columns, &rasters, args)
}
