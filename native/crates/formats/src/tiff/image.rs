//! One directory's image: how its pixels are cut into blocks, and where those are.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::{Error, PixelType, Result, Window};
use sedonaj_store::File;

use super::codec::{Codec, Encoding, Predictor};
use super::directory::{ByteOrder, Directory, Parser, range_in, tag};
use super::table::Table;

/// Of one tile or strip, decoded, with all its bands.
const MOST_BLOCK_BYTES: u64 = 1 << 30;
/// Longer uncompressed strips are read in parts of this size.
const PART_BYTES: u64 = 256 << 10;

const CMYK: u64 = 5;
const YCBCR: u64 = 6;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BlockId {
    pub row: u64,
    pub column: u64,
    /// The band, from 0, where each has blocks of its own; otherwise 0.
    pub layer: u64,
}

pub(super) struct Image {
    pub file: Arc<File>,
    pub width: u64,
    pub height: u64,
    pub bands: usize,
    pub encoding: Encoding,
    pub block_height: u64,
    /// Of a tile or strip, of which a block may be a part.
    stored_height: u64,
    offsets: Table,
    /// Early writers left these out.
    lengths: Option<Table>,
}

/// An image, or why it is left to another reader.
pub(super) type Readable<T> = std::result::Result<T, String>;

impl Image {
    pub async fn parse(parser: &mut Parser, directory: &Directory) -> Result<Readable<Self>> {
        let mut encoding = match sample_encoding(parser, directory).await? {
            Ok(encoding) => encoding,
            Err(reason) => return Ok(Err(reason)),
        };
        let width = side(parser.integer(directory, tag::WIDTH).await?, "width")?;
        let height = side(parser.integer(directory, tag::HEIGHT).await?, "height")?;
        let bands = band_count(parser, directory).await?;
        let tile_width = parser.integer(directory, tag::TILE_WIDTH).await?;
        let (block_width, stated_height) = match tile_width {
            Some(_) => {
                let tile_height = parser.integer(directory, tag::TILE_HEIGHT).await?;
                (side(tile_width, "tile width")?, side(tile_height, "tile height")?)
            }
            None => (
                width,
                parser.integer(directory, tag::ROWS_PER_STRIP).await?.filter(|&rows| rows > 0).unwrap_or(height),
            ),
        };
        encoding.width = block_width as usize;
        let row_bytes = encoding.row_bytes() as u64;
        let is_plain = matches!(encoding.codec, Codec::None);
        let may_be_padded =
            tile_width.is_some() || (!is_plain && stated_height.saturating_mul(row_bytes) <= PART_BYTES);
        let stored_height = if may_be_padded { stated_height } else { stated_height.min(height) };
        // A strip that the file is far too small for is corrupt, and must not become a billion parts.
        let strip_bytes = stored_height.saturating_mul(row_bytes);
        let is_cut = is_plain && tile_width.is_none() && strip_bytes <= parser.file.size().max(MOST_BLOCK_BYTES);
        let block_height = if is_cut { part_height(stored_height, height, row_bytes) } else { stored_height };

        let pixel_bytes = (encoding.samples * encoding.pixel_type.size()) as u64;
        if (block_width * block_height).saturating_mul(pixel_bytes) > MOST_BLOCK_BYTES {
            return Err(Error::data(format!(
                "a block of {block_width} by {block_height} pixels is larger than the limit of {MOST_BLOCK_BYTES} bytes; \
                 rewrite the file with tiles"
            )));
        }
        encoding.rows = block_height as usize;

        let blocks = (width.div_ceil(block_width) * height.div_ceil(stored_height))
            .saturating_mul((bands / encoding.samples) as u64);
        let table = |tiles, strips| {
            let field = directory.field(tiles).or(directory.field(strips));
            field.map(|field| Table::new(parser, field, blocks)).transpose()
        };
        let offsets = table(tag::TILE_OFFSETS, tag::STRIP_OFFSETS)?;
        let offsets = offsets.ok_or_else(|| Error::data("the image does not say where its pixels are"))?;
        // The length of a sole uncompressed strip is often wrong, and follows from the image.
        let lengths =
            if is_plain && blocks == 1 { None } else { table(tag::TILE_BYTE_COUNTS, tag::STRIP_BYTE_COUNTS)? };
        let file = parser.file.clone();
        Ok(Ok(Self { file, width, height, bands, encoding, block_height, stored_height, offsets, lengths }))
    }

    /// About the most memory that it takes.
    pub fn bytes(&self) -> usize {
        let tables = if let Codec::Jpeg { tables, .. } = &self.encoding.codec { tables.len() } else { 0 };
        size_of::<Self>() + tables + self.offsets.bytes() + self.lengths.as_ref().map_or(0, Table::bytes)
    }

    pub fn size(&self) -> (u64, u64) {
        (self.width, self.height)
    }

    /// The blocks that hold a window of a band, which is counted from 0.
    pub fn blocks(&self, band: usize, window: &Window) -> impl Iterator<Item = BlockId> + use<> {
        let cells = |range: Range<i64>, size: u64| range.start as u64 / size..(range.end as u64).div_ceil(size);
        let layer = (band / self.encoding.samples) as u64;
        let columns = cells(window.columns(), self.encoding.width as u64);
        cells(window.rows(), self.block_height).cartesian_product(columns).map(move |(row, column)| BlockId {
            row,
            column,
            layer,
        })
    }

    /// The part of the image that a block holds.
    pub fn window(&self, block: BlockId) -> Window {
        let span = |index: u64, size: u64, end: u64| (index * size) as i64..((index + 1) * size).min(end) as i64;
        Window::spanning(
            span(block.column, self.encoding.width as u64, self.width),
            span(block.row, self.block_height, self.height),
        )
    }

    /// Where each block is stored. The range of an absent block is empty.
    pub async fn locate(&self, blocks: &[BlockId]) -> Result<Vec<Range<u64>>> {
        let (across, down) =
            (self.width.div_ceil(self.encoding.width as u64), self.height.div_ceil(self.stored_height));
        let index = |block: &BlockId| {
            (block.layer * down + block.row * self.block_height / self.stored_height) * across + block.column
        };
        let indices = blocks.iter().map(index).collect_vec();
        let lengths = async {
            match &self.lengths {
                Some(lengths) => lengths.get(&indices, &self.file).await.map(Some),
                None => Ok(None),
            }
        };
        let (offsets, lengths) = futures::try_join!(self.offsets.get(&indices, &self.file), lengths)?;
        let range = |(at, (&block, offset))| {
            let range = self.range(block, offset, lengths.as_ref().map(|lengths: &Vec<u64>| lengths[at]));
            range.map_err(|error| self.in_block(error, block))
        };
        blocks.iter().zip(offsets).enumerate().map(range).collect()
    }

    fn range(&self, block: BlockId, offset: u64, length: Option<u64>) -> Result<Range<u64>> {
        if offset == 0 || length == Some(0) {
            return Ok(0..0);
        }
        if !matches!(self.encoding.codec, Codec::None) {
            let length = length.unwrap_or(self.file.size().saturating_sub(offset).max(1));
            // No codec makes its input this much longer, so that the rest can only be padding.
            return range_in(
                &self.file,
                offset,
                length.min(2 * self.encoding.block_bytes() as u64 + (1 << 20)),
                "the block",
            );
        }
        let row_bytes = self.encoding.row_bytes() as u64;
        let skipped = block.row * self.block_height % self.stored_height * row_bytes;
        let needed = self.window(block).height as u64 * row_bytes;
        match length {
            Some(length) if length < skipped + needed => {
                Err(Error::data(format!("it has {length} bytes, but its pixels take {}", skipped + needed)))
            }
            _ => range_in(&self.file, offset.saturating_add(skipped), needed, "the block"),
        }
    }

    pub fn in_block(&self, error: Error, block: BlockId) -> Error {
        let Window { x, y, .. } = self.window(block);
        let band =
            if self.encoding.samples < self.bands { format!(" of band {}", block.layer + 1) } else { String::new() };
        error.within(format_args!("the block{band} at column {x}, row {y}"))
    }
}

fn side(length: Option<u64>, what: &str) -> Result<u64> {
    match length {
        Some(length @ 1..=0x7fff_ffff) => Ok(length),
        Some(length) => Err(Error::data(format!("the image's {what} is {length}, and must be from 1 to {}", i32::MAX))),
        None => Err(Error::data(format!("the image has no {what}"))),
    }
}

/// About [`PART_BYTES`] of rows, such that no part lies in two strips.
fn part_height(strip_height: u64, height: u64, row_bytes: u64) -> u64 {
    let most = (PART_BYTES / row_bytes).clamp(1, strip_height);
    if strip_height == height {
        most
    } else {
        (1..=most).rev().find(|&rows| strip_height.is_multiple_of(rows)).unwrap_or(1)
    }
}

async fn band_count(parser: &mut Parser, directory: &Directory) -> Result<usize> {
    match parser.integer(directory, tag::SAMPLES_PER_PIXEL).await?.unwrap_or(1) {
        bands @ 1..=0xffff => Ok(bands as usize),
        bands => Err(Error::data(format!("the image has {bands} bands, and may have 1 to {}", u16::MAX))),
    }
}

/// All of an encoding but the size of its blocks.
async fn sample_encoding(parser: &mut Parser, directory: &Directory) -> Result<Readable<Encoding>> {
    let bands = band_count(parser, directory).await?;
    let bits = parser.integers(directory, tag::BITS_PER_SAMPLE).await?;
    let formats = parser.integers(directory, tag::SAMPLE_FORMAT).await?;
    if !bits.iter().take(bands).all_equal() || !formats.iter().take(bands).all_equal() {
        return Err(Error::data("the image's bands have different pixel types"));
    }
    let bits = bits.first().copied().unwrap_or(1);
    let pixel_type = pixel_type(formats.first().copied().unwrap_or(1), bits)?;
    let is_planar = parser.integer(directory, tag::PLANAR_CONFIGURATION).await? == Some(2);
    let samples = if is_planar { 1 } else { bands };

    let photometric = parser.integer(directory, tag::PHOTOMETRIC).await?.unwrap_or(1);
    let compression = parser.integer(directory, tag::COMPRESSION).await?.unwrap_or(1);
    let codec = match (compression, bits) {
        (1, _) => Codec::None,
        (5, _) => Codec::Lzw,
        (8 | 32946, _) => Codec::Deflate,
        (32773, _) => Codec::PackBits,
        (34925, _) => Codec::Lzma,
        (50000 | 34926, _) => Codec::Zstd,
        (50001 | 34927, 8) if matches!(samples, 3 | 4) => Codec::WebP,
        (7, 8) if samples <= 4 => Codec::Jpeg {
            tables: parser.bytes(directory, tag::JPEG_TABLES).await?.to_vec(),
            to_rgb: photometric == YCBCR,
        },
        (34887, 8 | 16 | 32 | 64)
            if bits == 8 || (parser.order == ByteOrder::Little && bits == 8 * pixel_type.size() as u64) =>
        {
            let outer = match parser.integers(directory, tag::LERC_PARAMETERS).await?.get(1) {
                Some(1) => Some(Codec::Deflate),
                Some(2) => Some(Codec::Zstd),
                _ => None,
            };
            Codec::Lerc { outer: outer.map(Box::new) }
        }
        _ => return Ok(Err(format!("compression {compression} of {bits}-bit samples"))),
    };
    // GDAL gives these as red, green and blue, and the same file must not have two readings.
    let is_converted = match photometric {
        CMYK => bits == 8,
        YCBCR => !matches!(codec, Codec::Jpeg { .. }) || samples != 3,
        8 | 32844 | 32845 => true,
        _ => false,
    };
    if is_converted {
        return Ok(Err(format!("the colour model {photometric}")));
    }

    let takes_predictor = matches!(codec, Codec::Lzw | Codec::Deflate | Codec::Lzma | Codec::Zstd);
    let predictor = match parser.integer(directory, tag::PREDICTOR).await?.filter(|_| takes_predictor) {
        None | Some(1) => Predictor::None,
        Some(2) if matches!(bits, 8 | 16 | 32 | 64) => Predictor::Horizontal,
        Some(3) if pixel_type.is_float() => Predictor::FloatingPoint,
        Some(predictor) => {
            return Ok(Err(format!("predictor {predictor} on {bits}-bit {} samples", pixel_type.name())));
        }
    };
    let reversed_bits =
        parser.integer(directory, tag::FILL_ORDER).await? == Some(2) && !matches!(codec, Codec::Jpeg { .. });
    let (order, bits) = (parser.order, bits as usize);
    Ok(Ok(Encoding { codec, predictor, order, reversed_bits, bits, pixel_type, samples, width: 0, rows: 0 }))
}

/// The smallest type that holds the samples.
fn pixel_type(format: u64, bits: u64) -> Result<PixelType> {
    Ok(match (format, bits) {
        (1 | 4, 1..=8) => PixelType::UInt8,
        (1 | 4, 9..=16) => PixelType::UInt16,
        (1 | 4, 17..=32) => PixelType::UInt32,
        (1 | 4, 33..=64) => PixelType::UInt64,
        (2, 1..=8) => PixelType::Int8,
        (2, 9..=16) => PixelType::Int16,
        (2, 17..=32) => PixelType::Int32,
        (2, 33..=64) => PixelType::Int64,
        (3, 16 | 24 | 32) => PixelType::Float32,
        (3, 64) => PixelType::Float64,
        (5 | 6, _) => return Err(Error::data("the pixels are complex numbers, which no pixel type holds")),
        _ => return Err(Error::data(format!("no pixel type holds {bits}-bit samples of format {format}"))),
    })
}
