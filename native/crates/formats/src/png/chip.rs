//! Small, plain PNGs, which come by the thousand, and which GDAL takes far longer to open than to decode.
//!
//! They are given as GDAL gives them, and all other PNGs are left to it.

use std::io::{BufRead, Cursor, Seek};
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use png::{BitDepth, ColorType, Decoder, DecodingError, Reader};
use sedonaj_model::{
    Axis, Band, Block, Error, GeoTransform, Grid, PixelBuffer, PixelType, Raster, Result, Stored, Values,
};
use sedonaj_reader::format::{Claim, Dataset, Format, Opened, Wanted};
use sedonaj_reader::{Access, Claimed, Counter, Layout, LoadRequest, Metadata, OpenOptions, Scope};
use sedonaj_store::{File, Probe};

const KEY: &str = "png";
const MOST_PIXELS: u64 = 1 << 20;
const MOST_BYTES: u64 = 16 << 20;

pub(crate) struct ChipFormat;

struct Chip {
    file: Arc<File>,
    /// The height and the width.
    shape: [i64; 2],
    pixel_type: PixelType,
    bands: usize,
    has_alpha: bool,
    metadata: Metadata,
}

fn has_sidecar(path: &Path) -> bool {
    let after_name = [".aux.xml", ".aux", ".ovr", ".msk"].map(|ending| ("png", ending));
    let instead = ["aux", "pgw", "pngw", "wld"].map(|ending| ("", ending));
    let spellings = |(kept, ending): (&str, &str)| [kept.to_owned() + ending, kept.to_owned() + &ending.to_uppercase()];
    after_name.into_iter().chain(instead).flat_map(spellings).any(|extension| path.with_extension(extension).exists())
}

fn damaged(error: DecodingError) -> Error {
    Error::data(format!("the PNG is damaged or cut short: {error}"))
}

fn reader<R: BufRead + Seek>(bytes: R) -> Result<Reader<R>> {
    let mut decoder = Decoder::new(bytes);
    decoder.set_ignore_iccp_chunk(true);
    decoder.read_info().map_err(damaged)
}

#[async_trait]
impl Format for ChipFormat {
    fn key(&self) -> &'static str {
        KEY
    }

    fn claims(&self, probe: &Probe, wanted: Wanted) -> Claim {
        let is_plain = |path: &Path| path.extension().is_some_and(|own| own == "png") && !has_sidecar(path);
        if wanted == Wanted::Raster && probe.path().is_some_and(is_plain) { Claim::Maybe } else { Claim::No }
    }

    async fn open(&self, probe: &mut Probe, _: &Scope) -> Result<Opened> {
        let (file, head) = probe.file().await?;
        // Long texts and profiles push the first pixels out of the head.
        let Ok(reader) = reader(Cursor::new(head)) else { return Ok(Opened::Foreign) };
        let info = reader.info();
        let pixel_type = match info.bit_depth {
            BitDepth::Eight => PixelType::UInt8,
            BitDepth::Sixteen => PixelType::UInt16,
            _ => return Ok(Opened::Foreign),
        };
        let is_small = u64::from(info.width) * u64::from(info.height) <= MOST_PIXELS && file.size() <= MOST_BYTES;
        let has_other_texts = !info.compressed_latin1_text.is_empty() || !info.utf8_text.is_empty();
        if !is_small || has_other_texts || info.trns.is_some() || info.animation_control.is_some() {
            return Ok(Opened::Foreign);
        }
        let tags = info.uncompressed_latin1_text.iter();
        let colours = info.palette.as_deref().filter(|_| info.color_type == ColorType::Indexed).unwrap_or_default();
        let metadata = Metadata {
            file_tags: tags.map(|tag| (tag.keyword.replace([' ', '=', ':'], "_"), tag.text.clone())).collect(),
            palette: colours.iter().tuples().map(|(&red, &green, &blue)| [red, green, blue, u8::MAX]).collect(),
            ..Metadata::default()
        };
        Ok(Opened::Dataset(Arc::new(Chip {
            file,
            shape: [info.height.into(), info.width.into()],
            pixel_type,
            bands: info.color_type.samples(),
            has_alpha: matches!(info.color_type, ColorType::GrayscaleAlpha | ColorType::Rgba),
            metadata,
        })))
    }
}

impl Chip {
    /// Counted from 0. A mask is the alpha band, cut to a byte.
    fn channel(&self, source: &Stored) -> Result<usize> {
        let (band, bands) = (source.band()?, self.bands);
        match band.number as usize {
            _ if band.overview > 0 => Err(Error::query(format!("there is no overview {}: it has 0", band.overview))),
            _ if band.variable.is_some() => Err(Error::query("a PNG has no variables")),
            _ if source.values == Values::Mask => {
                self.has_alpha.then_some(bands - 1).ok_or_else(|| Error::data("the file has no mask"))
            }
            number if (1..=bands).contains(&number) => Ok(number - 1),
            number => Err(Error::data(format!("band {number} is out of range: it has {bands}"))),
        }
    }
}

#[async_trait]
impl Dataset for Chip {
    async fn raster(&self, options: &OpenOptions, _: &Scope) -> Result<Raster> {
        let ([height, width], location) = (self.shape, Arc::<str>::from(self.file.location()));
        self.channel(&Stored::new(KEY, location.clone(), options.band(1)))?;
        let plane = |pixel_type, number, values| {
            let source = Stored { values, ..Stored::new(KEY, location.clone(), options.band(number)) };
            Band::plane(pixel_type, width, height).with_source(source)
        };
        let mask = (self.has_alpha && options.mask).then(|| Arc::new(plane(PixelType::UInt8, 1, Values::Mask)));
        let band = |number: usize| {
            let own = plane(self.pixel_type, number as u32, Values::Raw);
            if self.has_alpha && number == self.bands {
                Band { name: Some(Band::ALPHA.into()), ..own }
            } else {
                Band { mask: mask.clone(), ..own }
            }
        };
        Ok(Raster::new(Grid { width, height, transform: GeoTransform::UNIT, crs: None }, (1..=self.bands).map(band)))
    }

    async fn metadata(&self, _: &Stored, _: &[Axis], _: &Scope) -> Result<Metadata> {
        Ok(self.metadata.clone())
    }

    async fn layout(&self, source: &Claimed, _: &Scope) -> Result<Layout> {
        let stored = source.stored()?;
        self.channel(stored)?;
        source.check(&self.shape, if stored.values == Values::Mask { PixelType::UInt8 } else { self.pixel_type })?;
        let whole =
            Layout::new(self.file.version().cloned(), Access::Blocks(self.shape[..].into()), self.file.is_remote());
        Ok(Layout { interleaved: self.bands, ..whole })
    }

    async fn load(&self, requests: &[LoadRequest], scope: &Scope) -> Result<Vec<Block>> {
        let stored = self.file.read(0..self.file.size()).await?;
        scope.metrics().add(Counter::BytesFetched, stored.len());
        let (pixels, size) = ((self.shape[0] * self.shape[1]) as usize, self.pixel_type.size());
        let mut samples = PixelBuffer::dirty(pixels * self.bands * size)?;
        reader(Cursor::new(stored))?.next_frame(&mut samples).map_err(damaged)?;
        let answer = |request: &LoadRequest| {
            let start = self.channel(request.source.stored()?)? * size;
            let own = samples.chunks_exact(self.bands * size).map(|pixel| &pixel[start..start + size]);
            let mut plane = PixelBuffer::dirty(pixels * request.source.pixel_type.size())?;
            let wide = |sample: &[u8]| u16::from_be_bytes([sample[0], sample[1]]);
            match (size, request.source.pixel_type) {
                (1, _) => plane.iter_mut().zip(own).for_each(|(out, sample)| *out = sample[0]),
                (_, PixelType::UInt8) => {
                    plane.iter_mut().zip(own).for_each(|(out, sample)| *out = wide(sample).min(255) as u8)
                }
                _ => plane.pixels_mut().iter_mut().zip(own).for_each(|(out, sample)| *out = wide(sample)),
            }
            Ok(request.answer(plane))
        };
        requests.iter().map(answer).collect()
    }
}
