//! One array, open for reading its chunks.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow::array::{ArrayRef, StringArray};
use arrow::buffer::Buffer;
use futures::future::try_join_all;
use itertools::Itertools;
use sedonaj_model::{Block, Error, PixelBuffer, PixelType, Region, Result, Shape, with_pixel_type};
use sedonaj_reader::{Counter, Scope};
use sedonaj_store::{File, Part, redact};
use serde::Deserialize;
use serde_json::Value;
use zarrs::array::{DataType, FillValue, FillValueMetadata};
use zarrs::metadata::v3::MetadataV3;

use super::codecs::Codecs;
use super::element::Element;
use super::header::{CodecSpec, Header};
use super::shard::Shards;
use super::shelf::Shelf;
use crate::cf::{missing_value, nodata};

const MOST_CHUNK_BYTES: usize = 1 << 30;
/// The most that one axis's labels may take.
const MOST_LABEL_BYTES: usize = 256 << 20;

#[derive(Debug)]
pub(super) struct Array {
    pub header: Arc<Header>,
    shelf: Shelf,
    /// What one file holds: a chunk, or a shard.
    pub file_shape: Shape,
    /// What is decoded in one piece.
    pub chunk_shape: Shape,
    codecs: Codecs,
    shards: Option<Shards>,
    /// One element of an absent chunk.
    fill: FillValue,
}

impl Array {
    pub fn new(header: Arc<Header>, shelf: Shelf) -> Result<Self> {
        let unsupported = || Error::data(format!("the data type {} is not supported", header.data_type));
        let data_type = DataType::from_metadata(&MetadataV3::new(header.element.stored_as().ok_or_else(unsupported)?));
        let data_type = data_type.map_err(|_| unsupported())?;
        let fill = fill_value(&header, &data_type)?;

        let rank = header.variable.shape.len();
        let file_shape = chunk_shape(&header.chunk_shape, rank)?;
        let (chunk_shape, specs, shards) = match &header.codecs[..] {
            [CodecSpec { name, configuration }] if name == "sharding_indexed" => {
                let inner = chunk_shape(&configuration["chunk_shape"], rank)?;
                let shards = Shards::new(configuration, &file_shape, &inner, shelf.is_compressed())?;
                (inner, CodecSpec::list(&configuration["codecs"]), Some(shards))
            }
            specs => (file_shape.clone(), specs.to_vec(), None),
        };
        let elements = Region::whole(&chunk_shape).bytes(PixelType::UInt8).unwrap_or(usize::MAX);
        if elements.saturating_mul(data_type.fixed_size().unwrap_or(size_of::<String>())) > MOST_CHUNK_BYTES {
            return Err(Error::data(format!(
                "a chunk of {chunk_shape:?} is over the limit of {MOST_CHUNK_BYTES} bytes"
            )));
        }
        let codecs = Codecs::new(&specs, &chunk_shape, data_type, fill.clone())?;
        Ok(Self { header, shelf, file_shape, chunk_shape, codecs, shards, fill })
    }

    pub fn is_remote(&self) -> bool {
        self.shelf.is_remote()
    }

    /// The pixels of regions that each lie in one chunk, which they may overhang the array with.
    pub async fn read(&self, regions: &[Region], pixel_type: PixelType, scope: &Scope) -> Result<Vec<Buffer>> {
        let positions = regions
            .iter()
            .map(|region| region.start.iter().zip(&self.chunk_shape).map(|(at, size)| at / size).collect());
        let pixels = |index: usize, stored: Option<Buffer>| {
            let region = &regions[index];
            let Some(stored) = stored else {
                let fill = self.widened(self.fill.as_ne_bytes().into())?;
                let count = region.bytes(PixelType::UInt8)?;
                return Ok(with_pixel_type!(pixel_type, T => PixelBuffer::filled::<T>(count, bytemuck::pod_read_unaligned(&fill))?).into());
            };
            let start = region.start.iter().zip(&self.chunk_shape).map(|(at, size)| at / size * size).collect();
            let data = self.widened(self.codecs.decode(stored)?)?;
            let chunk = Block { region: Region { start, shape: self.chunk_shape.clone() }, data };
            Ok(Block::assemble(&[&chunk], region.clone(), pixel_type)?.data)
        };
        self.visit(&positions.collect_vec(), scope, pixels).await
    }

    /// All of an array of text with one axis.
    pub async fn labels(&self, scope: &Scope) -> Result<ArrayRef> {
        let shape = &self.header.variable.shape;
        let regions = Region::whole(shape).blocks(&self.chunk_shape, shape).filter(|_| shape[0] > 0).collect_vec();
        let total = AtomicUsize::new(0);
        let labels = |index: usize, stored: Option<Buffer>| {
            let mut labels = match (stored, &self.header.element) {
                (None, _) => Vec::new(),
                (Some(stored), Element::Text) => self.codecs.decode_text(stored)?,
                (Some(stored), element) => element.padded_labels(&self.codecs.decode(stored)?),
            };
            labels.resize(regions[index].shape[0] as usize, String::new());
            let bytes = labels.iter().map(String::len).sum();
            if total.fetch_add(bytes, Ordering::Relaxed) + bytes > MOST_LABEL_BYTES {
                return Err(Error::data(format!("the labels are over the limit of {MOST_LABEL_BYTES} bytes")));
            }
            Ok(labels)
        };
        let positions = (0..regions.len() as i64).map(|index| Shape::from_slice(&[index])).collect_vec();
        let labels = self.visit(&positions, scope, labels).await?.concat();
        Ok(Arc::new(StringArray::from(labels)))
    }

    fn widened(&self, elements: Buffer) -> Result<Buffer> {
        if self.header.element != Element::Half {
            return Ok(elements);
        }
        let mut wide = PixelBuffer::dirty(elements.len() * 2)?;
        for (wide, narrow) in wide.pixels_mut::<f32>().iter_mut().zip(elements.as_chunks().0) {
            *wide = half::f16::from_le_bytes(*narrow).to_f32();
        }
        Ok(wide.into())
    }

    /// Calls `decode` with the index and the stored bytes, if any, of the chunk at each position of the chunk grid.
    async fn visit<T: Send>(
        &self,
        positions: &[Shape],
        scope: &Scope,
        decode: impl Fn(usize, Option<Buffer>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let file_of = |&index: &usize| match &self.shards {
            Some(shards) => positions[index].iter().zip(&shards.chunks).map(|(at, count)| at / count).collect(),
            None => positions[index].clone(),
        };
        let decode = |index: usize, stored: Option<Buffer>| {
            let length = stored.as_ref().map_or(0, Buffer::len);
            scope.metrics().add(Counter::BytesFetched, length);
            let _counted = scope.memory().try_reserve(length);
            decode(index, stored).map(|decoded| (index, decoded))
        };
        let read_file = |(file, indices): (Shape, Vec<usize>)| {
            let (header, decode) = (&self.header, &decode);
            // Zarr 2 numbers the one chunk of an array without axes.
            let indices_text = if file.is_empty() && header.key_prefix.is_empty() {
                "0".into()
            } else {
                file.iter().join(&header.key_separator)
            };
            let key =
                format!("{}/{}{indices_text}", header.variable.path, header.key_prefix).trim_matches('/').to_owned();
            async move {
                let decoded = match &self.shards {
                    Some(shards) => self.read_shard(shards, &key, positions, &indices, scope, decode).await,
                    None => self
                        .read_chunk(&key, scope)
                        .await
                        .and_then(|stored| indices.iter().map(|&index| decode(index, stored.clone())).collect()),
                };
                decoded.map_err(|error| error.within(redact(&self.shelf.name_of(&key))))
            }
        };
        let files = (0..positions.len()).into_group_map_by(file_of).into_iter().map(read_file).collect_vec();
        let decoded = try_join_all(files).await?.into_iter().flatten();
        Ok(decoded.sorted_by_key(|(index, _)| *index).map(|(_, decoded)| decoded).collect())
    }

    async fn read_chunk(&self, key: &str, scope: &Scope) -> Result<Option<Buffer>> {
        if self.is_remote() || !self.shelf.is_folder() {
            let stored = self.shelf.read(key, self.codecs.most_stored_bytes() as u64, scope).await?;
            // Part of a larger buffer may lie at any address, and a chunk that is not compressed stays where it is.
            let aligned = |bytes: bytes::Bytes| match bytes.as_ptr().addr() % 8 {
                0 => Ok(bytes.into()),
                _ => PixelBuffer::copy_of(&bytes).map(Buffer::from),
            };
            return stored.map(aligned).transpose();
        }
        let Some((value, _)) = self.shelf.open(key, Part::Range(0..0), scope).await? else { return Ok(None) };
        Ok(self.read_ranges(&value.file, &[value.range], |_, stored| Ok(stored)).await?.pop())
    }

    async fn read_shard<T: Send>(
        &self,
        shards: &Shards,
        key: &str,
        positions: &[Shape],
        indices: &[usize],
        scope: &Scope,
        decode: &(impl Fn(usize, Option<Buffer>) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        let shard = shards.open(&self.shelf, key, scope).await?;
        let (mut decoded, mut present, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
        for &index in indices {
            let number =
                positions[index].iter().zip(&shards.chunks).fold(0, |number, (at, count)| number * count + at % count);
            match shard.as_ref().and_then(|shard| shard.range(number as usize)) {
                Some(range) => {
                    present.push(index);
                    ranges.push(range);
                }
                None => decoded.push(decode(index, None)?),
            }
        }
        if let Some(shard) = shard {
            decoded.extend(
                self.read_ranges(&shard.value.file, &ranges, |at, stored| decode(present[at], Some(stored))).await?,
            );
        }
        Ok(decoded)
    }

    /// Takes each range into a recycled buffer, which an uncompressed chunk then stays in.
    async fn read_ranges<T>(
        &self,
        file: &File,
        ranges: &[std::ops::Range<u64>],
        take: impl Fn(usize, Buffer) -> Result<T>,
    ) -> Result<Vec<T>> {
        if ranges.iter().any(|range| range.end - range.start > self.codecs.most_stored_bytes() as u64) {
            return Err(Error::data(format!("the stored chunk is too long for one of {:?}", self.chunk_shape)));
        }
        let parts = file.fetch(ranges).await?;
        let read = |(at, range): (usize, &std::ops::Range<u64>)| {
            let mut stored = PixelBuffer::dirty((range.end - range.start) as usize)?;
            parts.copy_to(at, &mut stored)?;
            take(at, stored.into())
        };
        let taken = ranges.iter().enumerate().map(read).collect::<Result<_>>();
        parts.finish().and(taken)
    }
}

fn chunk_shape(stated: &Value, rank: usize) -> Result<Shape> {
    let shape = Vec::<i64>::deserialize(stated)
        .ok()
        .filter(|shape| shape.len() == rank && shape.iter().all(|&length| length > 0));
    shape.map(Into::into).ok_or_else(|| Error::data(format!("the chunks are not a regular grid on {rank} axes")))
}

fn fill_value(header: &Header, data_type: &DataType) -> Result<FillValue> {
    let zero = || FillValue::new(vec![0; data_type.fixed_size().unwrap_or(0)]);
    let Some(pixel_type) = header.variable.pixel_type else { return Ok(zero()) };
    // zarrs reads what the specification allows; writers also leave `-9999.0` in integer arrays, and the like.
    let lenient = match &header.fill_value {
        Value::Null => nodata(&header.variable),
        Value::Bool(flag) => missing_value(&u8::from(*flag).into(), pixel_type),
        stated if stated == "NaT" => missing_value(&i64::MIN.into(), pixel_type),
        stated => missing_value(stated, pixel_type),
    };
    let lenient =
        lenient.filter(|_| header.element != Element::Half).map(|held| FillValue::new(held.bytes(pixel_type).to_vec()));
    let strict = FillValueMetadata::deserialize(&header.fill_value)
        .ok()
        .and_then(|stated| data_type.fill_value_v3(&stated).ok());
    let unsuitable = || Error::data(format!("the fill value {} does not suit {}", header.fill_value, header.data_type));
    strict.or(lenient).or_else(|| header.fill_value.is_null().then(zero)).ok_or_else(unsuitable)
}
