//! The native reader of TIFF, BigTIFF and cloud-optimised GeoTIFF.
//!
//! A `Dataset` is a file's parsed header, which a query reads once. It maps a band's URI to a `Plane`
//! of one `Image`, whose blocks `read` fetches and `samples` decodes.

mod codec;
mod crs;
mod dataset;
mod directory;
mod geokeys;
mod image;
mod input;
mod pam;
mod predictor;
mod properties;
mod pyramid;
mod read;
mod samples;
mod sidecar;
mod table;
pub mod write;

use std::borrow::Cow;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::future::try_join_all;
use futures::{FutureExt, StreamExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_model::{Band, Block, Error, PixelBuffer, Raster, Result, Source, Window};
use sedonaj_reader::open::OpenOptions;
use sedonaj_reader::{Access, Claimed, Layout, LoadRequest, Loader, Metadata, Query};
use sedonaj_store::{changed, redact};

use self::dataset::{Dataset, Levels, Planes};
use self::image::Readable;
use self::input::Input;
use self::read::Reading;

pub const FORMAT: &str = "tiff";

const HEADERS_AT_ONCE: usize = 128;

pub struct TiffLoader;

async fn open(location: &str, levels: Levels, query: &Query) -> Result<Arc<Readable<Arc<Dataset>>>> {
    // Boxed only when it runs, since every load passes through here.
    let parse = async { Ok(Box::pin(Dataset::open(location, levels, query)).await?.map(Arc::new)) };
    let key = if levels == Levels::All { Cow::from(format!("\0{location}")) } else { location.into() };
    query.once(&key, parse).await.map_err(|error| error.within(redact(location)))
}

async fn dataset(location: &str, needs_overviews: bool, query: &Query) -> Result<Arc<Dataset>> {
    let refuse =
        |what| Error::data(format!("{}: the format '{FORMAT}' cannot read {what}; 'gdal' may", redact(location)));
    let dataset = Result::clone(&*open(location, Levels::AtHand, query).await?).map_err(refuse)?;
    if !(needs_overviews && dataset.may_have_more_levels) {
        return Ok(dataset);
    }
    Result::clone(&*open(location, Levels::All, query).await?).map_err(refuse)
}

/// The planes behind a source, which must be as its band claims, and their version.
async fn resolve(source: &Claimed, query: &Query) -> Result<(Planes, Option<Arc<str>>)> {
    let uri = source.stored()?;
    let dataset = dataset(&uri.location, uri.band()?.overview > 0, query).await?;
    let planes = dataset.planes(uri).map_err(|error| error.within(redact(&uri.location)))?;
    let (shape, pixel_type) = ([planes[0].image.height as i64, planes[0].image.width as i64], planes[0].pixel_type());
    if source.shape[..] != shape || source.pixel_type != pixel_type {
        return Err(Error::data(format!(
            "{}: the file has {shape:?} {} pixels, but the band claims {:?} {}",
            redact(source.uri()),
            pixel_type.name(),
            source.shape,
            source.pixel_type.name()
        )));
    }
    Ok((planes, dataset.version.clone()))
}

async fn layout(source: &Claimed, query: &Query) -> Result<Layout> {
    tokio::task::consume_budget().await;
    let (planes, version) = resolve(source, query).await?;
    let image = &planes[0].image;
    let block = smallvec::smallvec![image.block_height as i64, image.encoding.width as i64];
    Ok(Layout { version, access: Access::Blocks(block), remote: image.input.is_remote() })
}

/// Answers requests for bands of one file.
async fn load_file(location: &str, requests: &[(usize, &LoadRequest)], query: &Query) -> Result<Vec<(usize, Block)>> {
    let mut resolved: Vec<(Planes, Window)> = Vec::with_capacity(requests.len());
    for (at, (_, request)) in requests.iter().enumerate() {
        let planes = match resolved.last() {
            Some((planes, _)) if Arc::ptr_eq(&requests[at - 1].1.source, &request.source) => planes.clone(),
            _ => match resolve(&request.source, query).await? {
                (planes, version) if version == request.version => planes,
                _ => return Err(changed(location)),
            },
        };
        resolved.push((planes, request.region.window()));
    }
    let pixels = read_combined(&resolved, query).await.map_err(|error| error.within(redact(location)))?;
    Ok(requests.iter().zip(pixels).map(|((index, request), pixels)| (*index, request.answer(pixels))).collect())
}

/// Only masks have several planes, and a pixel is valid where all of them say so. With a nodata for all bands
/// at once, it is valid where any does.
async fn read_combined(windows: &[(Planes, Window)], query: &Query) -> Result<Vec<PixelBuffer>> {
    let each =
        windows.iter().flat_map(|(planes, window)| planes.iter().map(move |plane| (plane, *window))).collect_vec();
    let mut pixels = read::read(&each, query).await?.into_iter();
    let combine = |(planes, _): &(Planes, Window)| {
        let needs_all = !matches!(planes[0].reading, Reading::OtherThan(_));
        pixels.by_ref().take(planes.len()).reduce(|mut mask, other| {
            for (valid, also) in mask.iter_mut().zip(other.iter()) {
                *valid = if needs_all { *valid & also } else { *valid | also };
            }
            mask
        })
    };
    Ok(windows.iter().filter_map(combine).collect())
}

#[async_trait]
impl Loader for TiffLoader {
    async fn serves(&self, location: &str, query: &Query) -> Result<bool> {
        Ok(open(location, Levels::AtHand, query).await?.is_ok())
    }

    async fn describe(&self, location: &str, options: &OpenOptions, query: &Query) -> Result<Raster> {
        dataset(location, options.overview > 0, query).await?.raster(location, options)
    }

    async fn metadata(&self, source: &Source, query: &Query) -> Result<Metadata> {
        let uri = source.stored()?;
        dataset(&uri.location, true, query).await?.metadata(uri).map_err(|error| error.within(redact(&uri.location)))
    }

    async fn layouts(&self, sources: &[Arc<Claimed>], query: &Query) -> Result<Vec<Layout>> {
        let layouts = sources.iter().map(|source| layout(source, query).boxed()).collect_vec();
        futures::stream::iter(layouts).buffered(HEADERS_AT_ONCE).try_collect().await
    }

    async fn load(&self, requests: &[LoadRequest], query: &Query) -> Result<Vec<Block>> {
        let by_file = requests
            .iter()
            .enumerate()
            .map(|(index, request)| Result::<_>::Ok((&*request.source.stored()?.location, (index, request))));
        let by_file = by_file.process_results(|requests| requests.into_group_map())?;
        let loads = by_file.iter().map(|(location, requests)| load_file(location, requests, query)).collect_vec();
        let blocks = try_join_all(loads).await?.into_iter().flatten();
        Ok(blocks.sorted_unstable_by_key(|(index, _)| *index).map(|(_, block)| block).collect())
    }
}

/// `None` if the bytes are not a TIFF that we read.
fn describe_bytes(bytes: &Bytes) -> Result<Option<(Dataset, Raster)>> {
    let parsed = Dataset::parse(Input::Memory(bytes.clone()), bytes.clone()).now_or_never();
    let Ok(dataset) = parsed.expect("reading from memory never waits")? else { return Ok(None) };
    let raster = dataset.raster("the given TIFF", &OpenOptions::default())?;
    Ok(Some((dataset, raster)))
}

/// The bytes of pixels that [`decode`] would give; `None` if it would give none.
pub fn decoded_bytes(bytes: &Bytes) -> Option<usize> {
    describe_bytes(bytes).ok()??.1.estimated_bytes().ok()
}

/// The raster of loaded bands in a whole TIFF; `None` if the bytes are for another reader. The caller
/// accounts for the result's memory.
pub async fn decode(bytes: Bytes, query: &Query) -> Result<Option<Raster>> {
    let Some((dataset, raster)) = describe_bytes(&bytes)? else { return Ok(None) };
    let masks = raster.masks();
    let window = |band: &Arc<Band>| {
        Band::loadable_bytes(&band.source_shape, band.pixel_type)?;
        let uri = band.source.as_ref().expect("a file's band has a source").stored()?;
        Result::<_>::Ok((dataset.planes(uri)?, band.window()))
    };
    let windows: Vec<_> = masks.iter().copied().chain(&raster.bands).map(window).try_collect()?;
    let mut pixels = read_combined(&windows, query).await?.into_iter();
    let loaded_masks =
        masks.iter().zip(&mut pixels).map(|(mask, pixels)| Arc::new(mask.with_new_pixels(pixels))).collect_vec();
    let loaded = |(band, pixels): (&Arc<Band>, PixelBuffer)| {
        let mask = band.mask.as_ref().and_then(|own| masks.iter().position(|mask| Arc::ptr_eq(mask, own)));
        Band { mask: mask.map(|index| loaded_masks[index].clone()), ..band.with_new_pixels(pixels) }
    };
    Ok(Some(raster.with_bands(raster.bands.iter().zip(pixels).map(loaded))))
}
