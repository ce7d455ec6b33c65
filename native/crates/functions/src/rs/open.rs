//! Opening a raster, and asking its file what it holds.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, MapBuilder, StringArray, StringBuilder};
use arrow::datatypes::DataType;
use futures::{FutureExt, StreamExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_model::layout::write_rasters;
use sedonaj_model::{Band, Result};
use sedonaj_reader::OpenOptions;
use sedonaj_reader::{Metadata, Query};
use sedonaj_store::tasks;

use crate::function::{Args, Function, Work, some};

/// Enough to hide the latency of a bucket.
const HEADERS_AT_ONCE: usize = 128;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "RS_FromPath",
            "Opens a file or URL by reading its header, and gives a raster of unloaded bands. `options` is \
             `'key=value;key=value'`, of `format` (a loader's key), `unscale=false` (the stored numbers, without their scale and \
             offset), `mask=false`, `overview=n` (1 is the first reduced level) and `variable` (in NetCDF and HDF).",
        )
        .signature("location: text, [options: text]")
        .returns_raster()
        .example("RS_NumBands(RS_FromPath('examples/dem.tif'))", "1")
        .awaits(Work::Opens, from_path),
        Function::new("RS_BandName", "The name or description of a band; NULL if it has none, or there is no such band.")
            .signature("r: raster, [band: int]")
            .returns(DataType::Utf8)
            .example("RS_BandName(RS_FromPath('examples/dem.tif'), 1)", "elevation")
            .awaits(Work::Opens, band_names),
        Function::new(
            "RS_Tags",
            "A map of the metadata in a raster's file or, with `band`, of that band's. It is empty for a raster that \
             was computed.",
        )
        .signature("r: raster, [band: int]")
        .returns(finish(tags_builder()).data_type().clone())
        .example("RS_Tags(RS_FromPath('examples/dem.tif'))['AREA_OR_POINT']", "Area")
        .awaits(Work::Opens, tags),
    ]
}

async fn from_path(args: Args, query: Query) -> Result<ArrayRef> {
    let (locations, options) = (args.texts("location")?, args.texts("options")?.or(""));
    let parsed = options.parse(|text| OpenOptions::parse(text))?;
    let call = |row| Some((locations.get(row)?, parsed.get(row)?));
    // After a join, many rows name the same file.
    let distinct = (0..args.rows()).filter_map(call).unique().collect_vec();
    let open = |&(location, options): &(&String, &OpenOptions)| {
        let (location, options, query) = (location.clone(), options.clone(), query.clone());
        async move { query.open(&location, &options).await }.boxed()
    };
    let rasters = tasks::all(distinct.iter().map(open).collect_vec(), HEADERS_AT_ONCE).await?;
    let rasters: HashMap<_, _> = distinct.into_iter().zip(&rasters).collect();
    write_rasters((0..args.rows()).map(|row| rasters.get(&call(row)?).copied()))
}

async fn band_names(args: Args, query: Query) -> Result<ArrayRef> {
    let (rasters, numbers) = (args.rasters("r")?, args.ints("band")?.or(1));
    let bands = args.each(|row| Ok(some!(rasters.get(row)).band(some!(numbers.at(row))).ok().cloned()))?;
    // An alpha band's name is taken by its role, and only its file knows the other.
    let alphas = bands.iter().map(|band| band.clone().filter(|band| band.is_alpha())).collect();
    let name = |(band, alpha): (&Option<Arc<Band>>, Option<Metadata>)| match alpha {
        Some(alpha) => alpha.description,
        None => band.as_ref()?.name.as_deref().map(str::to_owned),
    };
    Ok(Arc::new(bands.iter().zip(metadata(alphas, &query).await?).map(name).collect::<StringArray>()))
}

async fn tags(args: Args, query: Query) -> Result<ArrayRef> {
    let (rasters, numbers) = (args.rasters("r")?, args.ints("band")?);
    let bands = args.each(|row| {
        let raster = some!(rasters.get(row));
        Ok(if numbers.is_given() {
            Some(raster.band(some!(numbers.at(row)))?.clone())
        } else {
            raster.bands.first().cloned()
        })
    })?;
    let mut builder = tags_builder();
    for (row, metadata) in metadata(bands, &query).await?.into_iter().enumerate() {
        let is_valid = metadata.is_some() || (!numbers.is_given() && rasters.get(row).is_some());
        let Metadata { file_tags, band_tags, .. } = metadata.unwrap_or_default();
        for (key, value) in if numbers.is_given() { band_tags } else { file_tags } {
            builder.keys().append_value(key);
            builder.values().append_value(value);
        }
        builder.append(is_valid)?;
    }
    Ok(finish(builder))
}

async fn metadata(bands: Vec<Option<Arc<Band>>>, query: &Query) -> Result<Vec<Option<Metadata>>> {
    let of = |band: Option<Arc<Band>>| async move { query.metadata(&*some!(band)).await.map(Some) }.boxed();
    futures::stream::iter(bands.into_iter().map(of).collect_vec()).buffered(HEADERS_AT_ONCE).try_collect().await
}

fn tags_builder() -> MapBuilder<StringBuilder, StringBuilder> {
    MapBuilder::new(None, StringBuilder::new(), StringBuilder::new())
}

fn finish(mut builder: MapBuilder<StringBuilder, StringBuilder>) -> ArrayRef {
    Arc::new(builder.finish())
}
