//! Where a variable's numbers lie in the file, and reading blocks of them.

use std::ops::Range;

use arrow::buffer::Buffer;
use itertools::{Itertools, izip};
use sedonaj_model::{Block, Error, Nodata, PixelBuffer, PixelType, Region, Result, Shape, strides, with_pixel_type};
use sedonaj_reader::format::{Attributes, Container, Variable};
use sedonaj_reader::{Counter, Scope};
use serde_json::Value;

use super::index::Chunks;
use super::{NetCdf, filters};
use crate::cf;

const MOST_CHUNK_BYTES: usize = 1 << 30;
/// Of an array that has no chunks. A point in a remote one should cost little more than its request.
const LOCAL_BLOCK_BYTES: i64 = 256 << 10;
const REMOTE_BLOCK_BYTES: i64 = 32 << 10;

pub(super) struct Array {
    pub variable: Variable,
    /// As the variable's, but that letters are bytes on an axis of their own.
    pub shape: Shape,
    pub stored: PixelType,
    pub text: Option<Text>,
    pub is_big_endian: bool,
    pub storage: Storage,
    /// What was never written has this number, if the file states one.
    pub fill: Option<Nodata>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Text {
    Letters,
    Strings,
}

pub(super) enum Storage {
    Unwritten,
    /// In the header.
    Compact(Buffer),
    /// In C order. With a `record_bytes`, the steps of the first axis lie so far apart.
    Contiguous {
        start: u64,
        record_bytes: Option<u64>,
    },
    Chunked(Box<Chunks>),
}

/// What a file says that its array holds.
#[derive(Clone, Copy)]
pub(super) enum Element {
    Number(PixelType),
    Text(Text),
    Other,
}

impl Array {
    pub fn new(
        path: String,
        axes: Vec<(std::sync::Arc<str>, i64)>,
        element: Element,
        attributes: Attributes,
        storage: Storage,
    ) -> Self {
        let (pixel_type, text) = match element {
            Element::Number(pixel_type) => (Some(pixel_type), None),
            Element::Text(text) => (None, Some(text)),
            Element::Other => (None, None),
        };
        let stored_shape = axes.iter().map(|(_, length)| *length).collect();
        let rank = axes.len().saturating_sub(usize::from(text == Some(Text::Letters)));
        let (dimensions, shape) = axes.into_iter().take(rank).unzip();
        let variable =
            Variable { path, dimensions, shape, pixel_type, attributes, fill: None, container: Container::NetCdf };
        let stored = pixel_type.unwrap_or(PixelType::UInt8);
        Self { variable, shape: stored_shape, stored, text, is_big_endian: false, storage, fill: None }
    }

    pub fn bytes(&self) -> usize {
        let compact = if let Storage::Compact(numbers) = &self.storage { numbers.len() } else { 0 };
        2 * size_of::<Self>() + self.variable.attributes.bytes() + compact
    }

    /// Keeps coordinates that lie in the start of the file, each of which would cost a read.
    pub fn keep_from(&mut self, first: &[u8]) {
        if let (&Storage::Contiguous { start, record_bytes: None }, &[length @ (1..)]) =
            (&self.storage, &self.shape[..])
            && self.variable.pixel_type.is_some()
            && let Some(rest) = first.get(start as usize..)
            && let Some(numbers) = rest.get(..(length as usize).saturating_mul(self.stored.size()))
        {
            self.storage = Storage::Compact(numbers.into());
        }
    }

    pub fn block_shape(&self, is_remote: bool) -> Result<Shape> {
        if let Storage::Chunked(chunks) = &self.storage {
            filters::check(&chunks.filters)
                .map_err(|error| error.within(format_args!("the variable '{}'", self.variable.path)))?;
            return match Region::whole(&chunks.shape).bytes(self.stored) {
                Ok(..=MOST_CHUNK_BYTES) => Ok(chunks.shape.clone()),
                _ => Err(Error::data(format!(
                    "a chunk of {:?} is over the limit of {MOST_CHUNK_BYTES} bytes",
                    chunks.shape
                ))),
            };
        }
        let mut room = if is_remote { REMOTE_BLOCK_BYTES } else { LOCAL_BLOCK_BYTES } / self.stored.size() as i64;
        let mut block = self.shape.clone();
        for length in block.iter_mut().rev() {
            (*length, room) = ((*length).min(room).max(1), room / (*length).max(1));
        }
        Ok(block)
    }

    /// Each region lies in one block.
    pub async fn read(&self, owner: &NetCdf, regions: &[&Region], scope: &Scope) -> Result<Vec<Block>> {
        match &self.storage {
            Storage::Unwritten => regions.iter().map(|&region| self.unwritten(region)).collect(),
            Storage::Compact(numbers) => {
                let whole = self.decoded(Region::whole(&self.shape), numbers.clone())?;
                regions.iter().map(|&region| Block::assemble(&[&whole], region.clone(), self.stored)).collect()
            }
            &Storage::Contiguous { start, record_bytes } => {
                let runs = regions.iter().map(|region| self.runs(region, start, record_bytes)).collect_vec();
                let ranges = runs.concat();
                let (parts, mut next) = (owner.file.fetch(&ranges).await?, 0..);
                let read = |(&region, runs): (&&Region, &Vec<Range<u64>>)| {
                    let mut pixels = PixelBuffer::dirty(region.bytes(self.stored)?)?;
                    scope.metrics().add(Counter::BytesFetched, pixels.len());
                    let run_bytes = pixels.len() / runs.len();
                    pixels
                        .chunks_mut(run_bytes)
                        .zip(&mut next)
                        .try_for_each(|(run, index)| parts.copy_to(index, run))?;
                    Ok(Block { region: region.clone(), data: self.in_native_order(pixels) })
                };
                let blocks = regions.iter().zip(&runs).map(read).collect();
                parts.finish().and(blocks)
            }
            Storage::Chunked(chunks) => self.read_chunks(chunks, owner, regions, scope).await,
        }
    }

    /// A block is one run of bytes, or one in each of its records.
    fn runs(&self, region: &Region, start: u64, record_bytes: Option<u64>) -> Vec<Range<u64>> {
        let (size, skipped) = (self.stored.size() as u64, usize::from(record_bytes.is_some()));
        let strides = strides(&Region::whole(&self.shape));
        let offset: i64 = region.start.iter().zip(&strides).skip(skipped).map(|(at, stride)| at * stride).sum();
        let length = region.shape.iter().skip(skipped).product::<i64>() as u64 * size;
        let records = region.ranges().next().filter(|_| record_bytes.is_some()).unwrap_or(0..1);
        let first = |record: i64| start + record as u64 * record_bytes.unwrap_or(0) + offset as u64 * size;
        records.map(|record| first(record)..first(record) + length).collect()
    }

    async fn read_chunks(
        &self,
        chunks: &Chunks,
        owner: &NetCdf,
        regions: &[&Region],
        scope: &Scope,
    ) -> Result<Vec<Block>> {
        let origin =
            |region: &&Region| region.start.iter().zip(&chunks.shape).map(|(at, size)| at / size * size).collect();
        let origins: Vec<Shape> = regions.iter().map(origin).collect();
        let entries = chunks.find(&origins, owner, scope).await?;
        let bytes = Region::whole(&chunks.shape).bytes(self.stored)?;
        let ranges = entries.iter().flatten().map(|entry| entry.range.clone()).collect_vec();
        if ranges.iter().any(|range| range.end - range.start > filters::most_stored_bytes(bytes) as u64) {
            return Err(Error::data(format!("a stored chunk is too long for one of {:?}", chunks.shape)));
        }
        let (parts, mut next) = (owner.file.fetch(&ranges).await?, 0..);
        let read = |(&region, start, entry): (&&Region, Shape, &Option<super::index::Entry>)| {
            let Some(entry) = entry else { return self.unwritten(region) };
            let mut stored = PixelBuffer::dirty((entry.range.end - entry.range.start) as usize)?;
            scope.metrics().add(Counter::BytesFetched, stored.len());
            parts.copy_to(next.next().unwrap_or_default(), &mut stored)?;
            let numbers =
                filters::undo(&chunks.filters, entry.skipped_filters, stored.into(), bytes, self.stored.size());
            let chunk =
                numbers.and_then(|numbers| self.decoded(Region { start, shape: chunks.shape.clone() }, numbers));
            let chunk =
                chunk.map_err(|error| error.within(format_args!("the chunk at {:?} is damaged", region.start)))?;
            Block::assemble(&[&chunk], region.clone(), self.stored)
        };
        let blocks = izip!(regions, origins, &entries).map(read).collect();
        parts.finish().and(blocks)
    }

    fn decoded(&self, region: Region, numbers: Buffer) -> Result<Block> {
        let (found, wanted) = (numbers.len(), region.bytes(self.stored)?);
        if found != wanted {
            return Err(Error::data(format!("it holds {found} bytes, not {wanted}")));
        }
        let is_ready = !self.is_big_endian && numbers.as_ptr().addr().is_multiple_of(self.stored.size());
        Ok(Block {
            region,
            data: if is_ready { numbers } else { self.in_native_order(PixelBuffer::copy_of(&numbers)?) },
        })
    }

    fn in_native_order(&self, mut pixels: PixelBuffer) -> Buffer {
        if self.is_big_endian {
            filters::swap_bytes(&mut pixels, self.stored.size());
        }
        pixels.into()
    }

    fn unwritten(&self, region: &Region) -> Result<Block> {
        let (fill, count) = (self.fill.or_else(|| cf::nodata(&self.variable)), region.bytes(PixelType::UInt8)?);
        let pixels = match fill {
            Some(fill) => with_pixel_type!(self.stored, T => PixelBuffer::filled::<T>(count, fill.get())?),
            None => PixelBuffer::zeroed(region.bytes(self.stored)?)?,
        };
        Ok(Block { region: region.clone(), data: pixels.into() })
    }
}

/// An attribute's numbers: one as it is, and any other count as a list.
pub(super) fn numbers(bytes: &[u8], pixel_type: PixelType, is_big_endian: bool) -> Value {
    let number = |bytes: &[u8]| {
        let mut bytes = bytes.to_vec();
        if is_big_endian {
            bytes.reverse();
        }
        cf::number_of(Nodata::from_bytes(&bytes, pixel_type).expect("it has the type's length"), pixel_type)
    };
    one_or_list(bytes.chunks_exact(pixel_type.size()).map(number).collect())
}

pub(super) fn one_or_list(mut items: Vec<Value>) -> Value {
    if items.len() == 1 { items.remove(0) } else { items.into() }
}
