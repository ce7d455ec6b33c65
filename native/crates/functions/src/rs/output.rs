//! Rasters to and from files' bytes: GeoTIFF, COG and PNG.

use std::sync::Arc;

use arrow::array::builder::make_view;
use arrow::array::{ArrayRef, BinaryViewArray, StringArray};
use arrow::buffer::Buffer;
use arrow::datatypes::DataType;
use itertools::{Either, Itertools};
use sedonaj_formats::png::Picture;
use sedonaj_formats::tiff::write::{Compression, Layout, Tiff, TiffOptions};
use sedonaj_model::{Error, Result};
use sedonaj_reader::{Options, Query};
use sedonaj_store::{split_query, tasks};

use crate::function::{Args, Declaration, Function, Work, some};

/// Enough to hide the waits of small files in buckets.
const MOST_ROWS_AT_ONCE: usize = 16;

pub fn functions() -> Vec<Function> {
    vec![as_geotiff(), as_cog(), as_png(), write()]
}

fn as_geotiff() -> Function {
    let declared = Function::new(
        "RS_AsGeoTiff",
        "The bytes of a GeoTIFF without overviews, in strips unless a tile size (a multiple of 16) is given. \
         `compression` is `None` (the default), `PackBits`, `Deflate`, `LZW`, `ZSTD` or `JPEG`; only JPEG uses \
         `quality`, from 0 to 1. A NULL option is its default.",
    )
    .signature("r: raster, [tileSize: int]")
    .signature("r: raster, compression: text, quality: double, [tileSize: int]")
    .signature("r: raster, compression: text, quality: double, tileWidth: int, tileHeight: int")
    .example("RS_Width(RS_FromGDALRaster(RS_AsGeoTiff(RS_Example(), 'Deflate', 1.0, 32)))", "64");
    tiff_function(declared, |args| {
        let (rasters, compressions) =
            (args.rasters("r")?, args.texts("compression")?.parse(|name| Compression::parse(name))?);
        let qualities = args.doubles("quality")?.parse(|&quality| match quality {
            0.0..=1.0 => Ok(((quality * 100.0).round() as i32).max(1)),
            _ => Err(Error::query(format!("the quality must be from 0 to 1, not {quality}"))),
        })?;
        let (sizes, widths, heights) = (args.ints("tileSize")?, args.ints("tileWidth")?, args.ints("tileHeight")?);
        args.each(|row| {
            let compression = match (compressions.at(row), qualities.at(row)) {
                (Some(Compression::Jpeg(_)), Some(quality)) => Compression::Jpeg(quality),
                (compression, _) => compression.unwrap_or(Compression::None),
            };
            let side = sizes.at(row).or(widths.at(row)).or(heights.at(row));
            let layout =
                side.map_or(Layout::Strips, |width| Layout::Tiles { width, height: heights.at(row).unwrap_or(width) });
            Tiff::new(some!(rasters.get(row)), TiffOptions { compression, layout }).map(Some)
        })
    })
}

fn as_cog() -> Function {
    let declared = Function::new(
        "RS_AsCOG",
        "The bytes of a cloud-optimised GeoTIFF, as `RS_Write` makes it. `compression` is `deflate` (the default, \
         also for NULL), `zstd`, `lzw`, `packbits`, `jpeg` or `none`.",
    )
    .signature("r: raster, [compression: text]")
    .example("RS_Height(RS_FromGDALRaster(RS_AsCOG(RS_Example(), 'zstd')))", "32");
    tiff_function(declared, |args| {
        let (rasters, compressions) = (args.rasters("r")?, args.texts("compression")?);
        args.each(|row| {
            let compression = Compression::parse(compressions.get(row).map_or("deflate", String::as_str))?;
            Tiff::new(some!(rasters.get(row)), TiffOptions::cog(compression)).map(Some)
        })
    })
}

fn tiff_function(declared: Declaration, tiffs: fn(&Args) -> Result<Vec<Option<Tiff>>>) -> Function {
    declared
        .returns(DataType::BinaryView)
        .estimates(move |args| tiffs(args)?.iter().map(|tiff| tiff.as_ref().map_or(Ok(0), Tiff::value_bytes)).collect())
        .awaits(Work::Reads, move |args, query| async move {
            let tiffs = tiffs(&args)?;
            let at_once = rows_at_once(tiffs.iter().flatten(), &query);
            binaries(each(tiffs, at_once, &query, |tiff, query| async move { tiff.into_bytes(&query).await }).await?)
        })
}

fn as_png() -> Function {
    fn pictures(args: &Args) -> Result<Vec<Option<Picture>>> {
        let (rasters, widths) = (args.rasters("r")?, args.ints("maxWidth")?);
        args.each(|row| Picture::new(some!(rasters.get(row)), widths.at(row)).map(Some))
    }
    Function::new(
        "RS_AsPNG",
        "The bytes of a PNG: the first three bands as red, green and blue, or else the first in grey or through its \
         palette. A band of another type than UInt8 is stretched from its least to its greatest value. Invalid pixels \
         are transparent. A raster wider than `maxWidth` is shrunk, from its overviews if it has any.",
    )
    .signature("r: raster, [maxWidth: int]")
    .returns(DataType::BinaryView)
    .example("substr(encode(RS_AsPNG(RS_FromPath('examples/dem.tif'), 100), 'hex'), 1, 8)", "89504e47")
    .estimates(|args| {
        pictures(args)?.iter().map(|picture| picture.as_ref().map_or(Ok(0), Picture::value_bytes)).collect()
    })
    .awaits(Work::Reads, |args, query| async move {
        let draw = |picture: Picture, query: Query| async move { picture.into_bytes(&query).await };
        binaries(each(pictures(&args)?, MOST_ROWS_AT_ONCE, &query, draw).await?)
    })
}

fn write() -> Function {
    Function::new(
        "RS_Write",
        "Streams a cloud-optimised GeoTIFF of any size to a file or a bucket, all or nothing, and gives the location. \
         A name that ends in `.png` gets the picture of `RS_AsPNG` instead. The options are `compression`, `level`, `blocksize`, `resampling` and `overwrite`: see \
         [Writing rasters](output.md).",
    )
    .signature("r: raster, location: text, [options: text]")
    .returns(DataType::Utf8)
    .example("RS_Write(RS_Example(), 'out/example.tif', 'compression=zstd;overwrite=true')", "out/example.tif")
    .awaits(Work::Writes, |args, query| async move {
        let (rasters, locations) = (args.rasters("r")?, args.texts("location")?);
        let options = args.texts("options")?.or("").parse(|text| {
            let options = Options::parse(text, &[&TiffOptions::COG_KEYS[..], &["overwrite"]].concat())?;
            Ok((TiffOptions::cog_from(&options)?, options.flag("overwrite")?.unwrap_or(false)))
        })?;
        let files = args.each(|row| {
            let (raster, location, (options, overwrite)) =
                (some!(rasters.get(row)), some!(locations.get(row)), some!(options.at(row)));
            let file = match split_query(location).0.to_ascii_lowercase().ends_with(".png") {
                true => Either::Right(Picture::new(raster, None)?),
                false => Either::Left(Tiff::new(raster, options)?),
            };
            Ok(Some((file, location.clone(), overwrite)))
        })?;
        let at_once = rows_at_once(files.iter().flatten().filter_map(|(file, ..)| file.as_ref().left()), &query);
        let write = |(file, location, overwrite): (Either<Tiff, Picture>, String, bool), query: Query| async move {
            match file {
                Either::Left(tiff) => tiff.write(&location, overwrite, &query).await?,
                Either::Right(picture) => picture.write(&location, overwrite, &query).await?,
            }
            Ok(location)
        };
        Ok(Arc::new(StringArray::from(each(files, at_once, &query, write).await?)) as ArrayRef)
    })
}

/// A large raster keeps all cores busy by itself.
fn rows_at_once<'a>(tiffs: impl Iterator<Item = &'a Tiff>, query: &Query) -> usize {
    let largest = tiffs.map(Tiff::working_bytes).max().unwrap_or(1);
    (query.budget().min(32 << 20) / largest).clamp(1, MOST_ROWS_AT_ONCE)
}

/// The result of `work` for each row that is not NULL.
async fn each<T: Send + 'static, U: Send + 'static, F: Future<Output = Result<U>> + Send + 'static>(
    rows: Vec<Option<T>>,
    at_once: usize,
    query: &Query,
    work: fn(T, Query) -> F,
) -> Result<Vec<Option<U>>> {
    let row = |row: Option<T>| {
        let query = query.clone();
        async move { work(some!(row), query).await.map(Some) }
    };
    tasks::all(rows.into_iter().map(row).collect_vec(), at_once).await
}

/// Each value stays in its own buffer, so that none is copied.
fn binaries(values: Vec<Option<Vec<u8>>>) -> Result<ArrayRef> {
    let nulls = values.iter().map(Option::is_some).collect();
    let (mut views, mut buffers) = (Vec::new(), Vec::new());
    for mut value in values.into_iter().map(Option::unwrap_or_default) {
        value.shrink_to_fit();
        views.push(make_view(&value, buffers.len() as u32, 0));
        buffers.push(Buffer::from_vec(value));
    }
    Ok(Arc::new(BinaryViewArray::try_new(views.into(), buffers, Some(nulls))?))
}
