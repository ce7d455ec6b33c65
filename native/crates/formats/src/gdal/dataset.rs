//! The pixels and the tags of a file that GDAL reads.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use sedonaj_model::packing::{Packing, Scaling};
use sedonaj_model::{Axis, BandItem, Block, Crs, Error, ErrorKind, PixelBuffer, Raster, Result, Shape, Stored, Values};
use sedonaj_reader::format::{Dataset, Variables};
use sedonaj_reader::{Access, Claimed, Layout, LoadRequest, Metadata, OpenOptions, Scope};
use sedonaj_store::is_remote;
use serde::Deserialize;

use super::ARRAY_FORMAT;
use super::describe::{StatedBand, describe};
use super::file::File;
use super::protocol::{About, Item, Question, Request, Window};
use crate::{cf, heights};

/// Smaller chunks and strips are read several at a time, since each call crosses to Java.
const FEWEST_BLOCK_PIXELS: i64 = 1 << 16;
/// Interleaved bands are read together, and share so many, as long as each has the second.
const SHARED_BLOCK_PIXELS: (i64, i64) = (1 << 20, 1 << 11);
/// A buffer of its own costs more than a copy of so many bytes.
const MOST_SHARED_BYTES: usize = 32 << 10;

#[derive(Deserialize)]
struct Stated {
    file_tags: BTreeMap<String, String>,
    band_tags: BTreeMap<String, String>,
    band: StatedBand,
    palette: Vec<[u8; 4]>,
    overviews: Vec<(i64, i64)>,
    unit: String,
    /// Only one with a vertical part.
    crs: Option<String>,
}

fn item(source: &Stored) -> Result<Item<'_>> {
    if source.format.as_deref() == Some(ARRAY_FORMAT) || source.band().is_err() {
        return Ok(Item::Array { path: &source.array()?.path });
    }
    let &BandItem { number, overview, ref variable } = source.band()?;
    Ok(Item::Band { number, overview, variable: variable.as_deref(), mask: source.values == Values::Mask })
}

fn window(LoadRequest { source, region, .. }: &LoadRequest) -> Result<Window<'_>> {
    let (item, axes) = (item(source.stored()?)?, &source.dim_names);
    let is_across = |name: &str| ["x", "lon", "longitude"].iter().any(|across| name.eq_ignore_ascii_case(across));
    if matches!(item, Item::Band { .. }) && (axes.len() != 2 || is_across(&axes[0])) {
        return Err(Error::data(format!("GDAL's bands have the axes [y, x], but the band says [{}]", axes.join(", "))));
    }
    let pixel_type = source.pixel_type.code();
    Ok(Window {
        item,
        siblings: Vec::new(),
        pixel_type,
        shape: &source.shape,
        start: &region.start,
        length: &region.shape,
    })
}

/// The index of a request's window, and its own among the bands of that.
type Place = (usize, usize);

/// The windows to ask for, and a place for each request.
fn windows(requests: &[LoadRequest]) -> Result<(Vec<Window<'_>>, Vec<Place>)> {
    let (mut windows, mut places, mut shared) = (Vec::<Window>::new(), Vec::new(), HashMap::new());
    for request in requests {
        let own = window(request)?;
        if let Item::Band { number, overview, variable, mask } = own.item
            && request.region.bytes(request.source.pixel_type)? <= MOST_SHARED_BYTES
        {
            let alike = (overview, variable, mask, own.pixel_type, own.shape, &request.region);
            let place = *shared.entry(alike).or_insert(windows.len());
            if let Some(first) = windows.get_mut(place) {
                first.siblings.push(number);
                places.push((place, first.siblings.len()));
                continue;
            }
        }
        places.push((windows.len(), 0));
        windows.push(own);
    }
    Ok((windows, places))
}

impl File {
    async fn stated(&self, source: &Stored, scope: &Scope) -> Result<Stated> {
        let band = item(source)?;
        Ok(self.ask(|file| Request::Metadata { file, band }, scope).await?.answer)
    }

    /// GDAL's pool of a VRT's sources remembers one that did not open, and then fails without a word.
    async fn with_missing_source(&self, error: Error, scope: &Scope) -> Error {
        if error.kind() == ErrorKind::Data
            && self.known.is_vrt.load(Relaxed)
            && self.mount.is_none()
            && let Ok(file) = self.original(scope).await
            && let Ok(names) = self.gdal.inspect::<Vec<String>>(file, Question::References).await
            && let Some(name) = names.iter().find(|name| !Path::new(name).exists())
        {
            return Error::data(format!("{error}; the source {name} is missing"));
        }
        error
    }
}

#[async_trait]
impl Dataset for File {
    async fn raster(&self, options: &OpenOptions, scope: &Scope) -> Result<Raster> {
        describe(self, options, scope).await
    }

    async fn metadata(&self, source: &Stored, pinned: &[Axis], scope: &Scope) -> Result<Metadata> {
        if let Item::Array { path } = item(source)? {
            return cf::Arrays::new(self, scope).plane_metadata(path, pinned).await;
        }
        let Stated { file_tags, band_tags, band, palette, overviews, unit, crs } = self.stated(source, scope).await?;
        let scaling = band.scaling([&band_tags, &file_tags]).unless_none().filter(|_| source.values != Values::Mask);
        let of_crs = crs.and_then(|crs| heights::of_crs(&Crs::stored(&crs)?));
        let (description, metres_per_height_unit) = (band.name, of_crs.or_else(|| heights::of_unit(&unit)));
        Ok(Metadata { file_tags, band_tags, description, palette, overviews, scaling, metres_per_height_unit })
    }

    /// A claim that is wrong is refused by `load`, which can say what the file has.
    async fn layout(&self, source: &Claimed, scope: &Scope) -> Result<Layout> {
        let (item, location) = (item(source.stored()?)?, &self.location);
        // Any window of a band can be read, so one band's blocks will do for its siblings.
        let key = match item {
            Item::Band { overview, variable, mask, .. } => format!("{location}\0{overview} {mask} {variable:?}"),
            Item::Array { path } => format!("{location}\0\0{path}"),
        };
        let about = scope.once(&key, self.ask(|file| Request::Layout { file, item }, scope)).await?;
        let About::<(Option<Vec<i64>>, i64)> { answer: (block, interleaved), version, .. } = &*about;
        let pixels = (SHARED_BLOCK_PIXELS.0 / (*interleaved).max(1)).clamp(SHARED_BLOCK_PIXELS.1, FEWEST_BLOCK_PIXELS);
        let grown = |block, shape| grown(block, shape, pixels);
        let access = match block.as_deref().map(Shape::from) {
            Some(block) if block.len() != source.shape.len() => Access::Windows(None),
            // A chunk that spans many planes is decoded once for all of them.
            Some(chunk) if matches!(item, Item::Array { .. }) => Access::Blocks(grown(chunk, &source.shape)),
            block => {
                let block = block.unwrap_or_else(|| smallvec::smallvec![1; source.shape.len()]);
                Access::Windows(Some(grown(block, &source.shape)))
            }
        };
        let interleaved = if matches!(item, Item::Band { mask: true, .. }) { 1 } else { *interleaved as usize };
        Ok(Layout { interleaved, ..Layout::new(version.clone(), access, is_remote(location)) })
    }

    async fn load(&self, requests: &[LoadRequest], scope: &Scope) -> Result<Vec<Block>> {
        let ((windows, places), (file, _copy)) = (windows(requests)?, self.handle(scope).await?);
        let read = self.gdal.buffers(&Request::Read { file, windows }).await;
        self.check_unchanged(scope).await?;
        let buffers = match read {
            Ok(buffers) => buffers,
            Err(error) => return Err(self.blame(self.with_missing_source(error, scope).await)),
        };
        let answer = |(request, (window, place)): (&LoadRequest, Place)| {
            let (pixels, bytes) = (&buffers[window], request.region.bytes(request.source.pixel_type)?);
            if pixels.len() == bytes {
                return Ok(request.answer(pixels.clone()));
            }
            Ok(request.answer(PixelBuffer::copy_of(&pixels[place * bytes..][..bytes])?))
        };
        requests.iter().zip(places).map(answer).collect()
    }

    async fn packing(&self, source: &Stored, scope: &Scope) -> Result<Packing> {
        let band = self.stated(source, scope).await?.band;
        let scaling = Scaling { scale: band.scale.unwrap_or(1.0), offset: band.offset.unwrap_or(0.0) };
        Ok(Packing { rounded: false, ..band.packing(scaling)? })
    }

    fn variables(&self) -> Option<&dyn Variables> {
        Some(self)
    }
}

/// As many blocks along the last two axes as make it worth a call.
fn grown(mut block: Shape, source: &[i64], fewest_pixels: i64) -> Shape {
    for axis in (0..block.len()).rev().take(2) {
        let pixels = block.iter().fold(1_i64, |pixels, &length| pixels.saturating_mul(length)).max(1);
        let needed = (source[axis].max(1) as u64).div_ceil(block[axis].max(1) as u64) as i64;
        block[axis] *= (fewest_pixels / pixels).clamp(1, needed);
    }
    block
}
