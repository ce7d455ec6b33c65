//! Reading windows of bands. Each block is fetched and decoded once, for all the windows that touch it.

use std::sync::Arc;

use futures::future::try_join_all;
use itertools::Itertools;
use sedonaj_model::{Nodata, Pixel, PixelBuffer, PixelType, Region, Result, Window, with_pixel_type};
use sedonaj_reader::packing::rounding::is_near;
use sedonaj_reader::{Counter, Scope};

use super::image::{BlockId, Image};
use super::samples::{decode, pick};

/// How much is decoded before a cancel, or another query, gets its turn.
const BYTES_PER_TURN: usize = 4 << 20;
/// So much of a block stays in the processor's cache while each band takes its samples.
const STRIPE_BYTES: usize = 256 << 10;

/// What a URI stands for: one plane or, for a mask, all the planes that must not be 0.
pub(super) type Planes = smallvec::SmallVec<[Plane; 1]>;

#[derive(Clone)]
pub(super) struct Plane {
    pub image: Arc<Image>,
    /// Counted from 0.
    pub band: usize,
    /// In the image's own type.
    pub nodata: Option<Nodata>,
    /// Whether a float that is the nodata but for rounding is read as nodata.
    pub is_nodata_rounded: bool,
    pub reading: Reading,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Stored,
    /// 0 for 0, and 255 for all else.
    Mask,
    /// 0 for this number, and 255 for all else.
    OtherThan(Nodata),
}

impl Plane {
    pub fn pixel_type(&self) -> PixelType {
        match self.reading {
            Reading::Stored => self.image.encoding.pixel_type,
            Reading::Mask | Reading::OtherThan(_) => PixelType::UInt8,
        }
    }

    /// Converts this plane's samples in a run of pixels that have `samples` each.
    fn convert(&self, pixels: &[u8], samples: usize, target: &mut [u8]) {
        use bytemuck::{cast_slice, cast_slice_mut};
        let (sample, stored) = (self.band % samples, self.image.encoding.pixel_type);
        match self.reading {
            Reading::Stored if samples == 1 => target.copy_from_slice(pixels),
            Reading::Stored => match stored.size() {
                1 => pick(pixels, samples, sample, target, |value| value),
                2 => pick(cast_slice(pixels), samples, sample, cast_slice_mut(target), |value: u16| value),
                4 => pick(cast_slice(pixels), samples, sample, cast_slice_mut(target), |value: u32| value),
                _ => pick(cast_slice(pixels), samples, sample, cast_slice_mut(target), |value: u64| value),
            },
            Reading::Mask => with_pixel_type!(stored, T => {
                pick(cast_slice(pixels), samples, sample, target, |value: T| if value == T::default() { 0 } else { u8::MAX })
            }),
            Reading::OtherThan(number) => with_pixel_type!(stored, T => {
                let number = Some(number.get::<T>());
                pick(cast_slice(pixels), samples, sample, target, |value: T| if value.is_valid(number) { u8::MAX } else { 0 })
            }),
        }
    }

    /// Makes the stored numbers that are the nodata but for rounding exactly that.
    fn settle_nodata(&self, pixels: &mut PixelBuffer) {
        fn settle<T: Pixel>(pixels: &mut [T], nodata: T) {
            pixels.iter_mut().for_each(|pixel| *pixel = if is_near(*pixel, nodata) { nodata } else { *pixel });
        }
        match (self.nodata.filter(|_| self.is_nodata_rounded && self.reading == Reading::Stored), self.pixel_type()) {
            (Some(nodata), PixelType::Float32) => settle::<f32>(pixels.pixels_mut(), nodata.get()),
            (Some(nodata), PixelType::Float64) => settle::<f64>(pixels.pixels_mut(), nodata.get()),
            _ => {}
        }
    }
}

/// A window of a plane, and its pixels so far.
struct Output<'a> {
    plane: &'a Plane,
    window: Window,
    /// Allocated when the first block arrives, unless that block is all of it.
    pixels: Option<PixelBuffer>,
}

impl Output<'_> {
    /// Calls `write` with each row of `part`, a window inside this one, and its number in the image.
    fn write_rows(&mut self, part: &Window, mut write: impl FnMut(i64, &mut [u8])) -> Result<()> {
        let (Window { x, y, width, height }, pixel_type) = (self.window, self.plane.pixel_type());
        let pixels = match &mut self.pixels {
            Some(pixels) => pixels,
            absent => absent.insert(PixelBuffer::dirty(Region::whole(&[height, width]).bytes(pixel_type)?)?),
        };
        for row in part.rows() {
            let start = ((row - y) * width + part.x - x) as usize * pixel_type.size();
            write(row, &mut pixels[start..][..part.width as usize * pixel_type.size()]);
        }
        Ok(())
    }

    /// Takes its part of a stripe of a block, which holds `window` of the image. An absent block is nodata, or else 0.
    fn take_from(&mut self, block: Option<&[u8]>, window: &Window, stripe: &Window) -> Result<()> {
        let Some(part) = self.window.intersection(stripe) else { return Ok(()) };
        let (plane, encoding) = (self.plane, &self.plane.image.encoding);
        let Some(block) = block else {
            let mut stored = PixelBuffer::zeroed(part.width as usize * encoding.pixel_type.size())?;
            if let Some(nodata) = plane.nodata {
                with_pixel_type!(encoding.pixel_type, T => stored.pixels_mut::<T>().fill(nodata.get()));
            }
            return self.write_rows(&part, |_, target| plane.convert(&stored, 1, target));
        };
        let pixel_bytes = encoding.samples * encoding.pixel_type.size();
        self.write_rows(&part, |row, target| {
            let start = ((row - window.y) as usize * encoding.width + (part.x - window.x) as usize) * pixel_bytes;
            plane.convert(&block[start..][..part.width as usize * pixel_bytes], encoding.samples, target);
        })
    }

    fn is_exactly(&self, block: &[u8], window: &Window) -> bool {
        let is_whole = self.window == *window && block.len() == window.pixels() * self.plane.pixel_type().size();
        is_whole && self.plane.reading == Reading::Stored
    }
}

/// The pixels of each window, which lies inside its planes and is not empty. Only masks have several planes, and a
/// pixel is valid where all of them say so. With a nodata for all bands at once, it is valid where any does.
pub(super) async fn read(windows: &[(Planes, Window)], scope: &Scope) -> Result<Vec<PixelBuffer>> {
    let each =
        windows.iter().flat_map(|(planes, window)| planes.iter().map(move |plane| (plane, *window))).collect_vec();
    let mut pixels = read_planes(&each, scope).await?.into_iter();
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

async fn read_planes(windows: &[(&Plane, Window)], scope: &Scope) -> Result<Vec<PixelBuffer>> {
    let by_image = (0..windows.len()).into_group_map_by(|&index| Arc::as_ptr(&windows[index].0.image).addr());
    let reads = by_image.into_values().map(|indices| async move {
        let output = |&index: &usize| Output { plane: windows[index].0, window: windows[index].1, pixels: None };
        let mut outputs = indices.iter().map(output).collect_vec();
        read_image(&windows[indices[0]].0.image, &mut outputs, scope).await?;
        for Output { plane, pixels, .. } in &mut outputs {
            pixels.iter_mut().for_each(|pixels| plane.settle_nodata(pixels));
        }
        Result::<_>::Ok(
            indices.into_iter().zip(outputs.into_iter().map(|output| output.pixels.unwrap_or_default())).collect_vec(),
        )
    });
    let pixels = try_join_all(reads.collect_vec()).await?.into_iter().flatten();
    Ok(pixels.sorted_unstable_by_key(|(index, _)| *index).map(|(_, pixels)| pixels).collect())
}

async fn read_image(image: &Image, outputs: &mut [Output<'_>], scope: &Scope) -> Result<()> {
    let mut uses: Vec<(BlockId, usize)> = Vec::new();
    for (index, output) in outputs.iter().enumerate() {
        uses.extend(image.blocks(output.plane.band, &output.window).map(|block| (block, index)));
    }
    uses.sort_unstable();
    let uses = uses.chunk_by(|one, other| one.0 == other.0).collect_vec();
    let ranges = image.locate(&uses.iter().map(|uses| uses[0].0).collect_vec()).await?;
    let stored_bytes = ranges.iter().map(|range| (range.end - range.start) as usize);
    let held =
        if image.file.is_remote() { stored_bytes.clone().sum() } else { stored_bytes.clone().max().unwrap_or(0) };
    let _stored = scope.memory().overdraw(held, "decoding a block")?;
    scope.metrics().add(Counter::BytesFetched, stored_bytes.sum());

    let fetched = image.file.fetch(&ranges).await?;
    let mut decoded_bytes = 0;
    for (index, uses) in uses.into_iter().enumerate() {
        if decoded_bytes >= BYTES_PER_TURN {
            decoded_bytes = 0;
            tokio::task::yield_now().await;
        }
        decoded_bytes += image.encoding.block_bytes();
        let (id, window) = (uses[0].0, image.window(uses[0].0));
        let block =
            (!ranges[index].is_empty()).then(|| decode(&image.encoding, &fetched, index, window.height as usize));
        let block = match block.transpose() {
            Ok(block) => block,
            // A file that is being rewritten looks corrupt, and the change is what to report.
            Err(error) => return fetched.finish().and(Err(image.in_block(error, id))),
        };
        let heir = uses
            .iter()
            .position(|&(_, output)| block.as_ref().is_some_and(|block| outputs[output].is_exactly(block, &window)));
        let rows = (STRIPE_BYTES / image.encoding.row_bytes().max(1)).max(1);
        for y in window.rows().step_by(rows) {
            let stripe = Window::spanning(window.columns(), y..window.rows().end.min(y + rows as i64));
            for (_, &(_, output)) in uses.iter().enumerate().filter(|(at, _)| Some(*at) != heir) {
                outputs[output].take_from(block.as_deref(), &window, &stripe)?;
            }
        }
        if let Some(heir) = heir {
            outputs[uses[heir].1].pixels = block;
        }
    }
    fetched.finish()
}
