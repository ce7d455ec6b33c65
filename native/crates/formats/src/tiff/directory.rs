//! Directories and their fields. No count in a file is trusted further than the file's size and a limit.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use sedonaj_model::{Error, Result};
use sedonaj_store::File;

const MOST_FIELDS: u64 = 4096;
/// Of one field's values, such as GDAL's metadata. Block offsets are read in parts, and have no limit.
pub(super) const MOST_FIELD_BYTES: u64 = 16 << 20;
/// Of all the values that opening one file reads.
const MOST_HEADER_BYTES: u64 = 64 << 20;
/// A directory's values mostly follow it, so that one request gets both.
const READ_AHEAD: u64 = 16 << 10;

/// The numbers of the fields that we read.
pub(super) mod tag {
    pub const SUBFILE_TYPE: u16 = 254;
    pub const WIDTH: u16 = 256;
    pub const HEIGHT: u16 = 257;
    pub const BITS_PER_SAMPLE: u16 = 258;
    pub const COMPRESSION: u16 = 259;
    pub const PHOTOMETRIC: u16 = 262;
    pub const FILL_ORDER: u16 = 266;
    pub const STRIP_OFFSETS: u16 = 273;
    pub const SAMPLES_PER_PIXEL: u16 = 277;
    pub const ROWS_PER_STRIP: u16 = 278;
    pub const STRIP_BYTE_COUNTS: u16 = 279;
    pub const PLANAR_CONFIGURATION: u16 = 284;
    pub const RESOLUTION_UNIT: u16 = 296;
    pub const PREDICTOR: u16 = 317;
    pub const COLOR_MAP: u16 = 320;
    pub const TILE_WIDTH: u16 = 322;
    pub const TILE_HEIGHT: u16 = 323;
    pub const TILE_OFFSETS: u16 = 324;
    pub const TILE_BYTE_COUNTS: u16 = 325;
    pub const SUBDIRECTORIES: u16 = 330;
    pub const EXTRA_SAMPLES: u16 = 338;
    pub const SAMPLE_FORMAT: u16 = 339;
    pub const JPEG_TABLES: u16 = 347;
    pub const PIXEL_SCALE: u16 = 33550;
    pub const TIE_POINTS: u16 = 33922;
    pub const TRANSFORMATION: u16 = 34264;
    pub const GEO_KEYS: u16 = 34735;
    pub const GEO_DOUBLES: u16 = 34736;
    pub const GEO_TEXT: u16 = 34737;
    pub const GDAL_METADATA: u16 = 42112;
    pub const GDAL_NODATA: u16 = 42113;
    pub const LERC_PARAMETERS: u16 = 50674;
    pub const RPC_COEFFICIENTS: u16 = 50844;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    /// The number in up to eight bytes.
    pub fn unsigned(self, bytes: &[u8]) -> u64 {
        let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        match self {
            Self::Little => bytes.iter().rev().fold(0, append),
            Self::Big => bytes.iter().fold(0, append),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Unsigned,
    Signed,
    Fraction,
    Float,
}

#[derive(Clone)]
pub(super) struct Field {
    kind: Kind,
    /// Of one value.
    pub size: u64,
    pub count: u64,
    pub place: Place,
}

#[derive(Clone)]
pub(super) enum Place {
    Inline(Bytes),
    At(u64),
}

pub(super) struct Directory {
    fields: BTreeMap<u16, Field>,
    /// Where the next one is; 0 after the last.
    pub next: u64,
}

impl Directory {
    pub fn field(&self, tag: u16) -> Option<&Field> {
        self.fields.get(&tag)
    }
}

/// Reads the directories of one file. It lives only while the file is opened.
pub(super) struct Parser {
    pub file: Arc<File>,
    pub order: ByteOrder,
    /// Where the first directory is.
    pub first: u64,
    /// Of an offset: 8 in a BigTIFF, and otherwise 4.
    word: usize,
    /// What has been read so far, with its offsets.
    known: Vec<(u64, Bytes)>,
    spent: u64,
}

impl Parser {
    /// `None` if `head`, the start of the file, is not that of a TIFF.
    pub fn new(file: Arc<File>, head: Bytes) -> Result<Option<Self>> {
        let (order, word) = match head.get(..4) {
            Some(b"II*\0") => (ByteOrder::Little, 4),
            Some(b"MM\0*") => (ByteOrder::Big, 4),
            Some(b"II+\0") => (ByteOrder::Little, 8),
            Some(b"MM\0+") => (ByteOrder::Big, 8),
            _ => return Ok(None),
        };
        range_in(&file, 0, 2 * word as u64, "the header")?;
        let first = order.unsigned(&head[word..2 * word]);
        Ok(Some(Self { file, order, first, word, known: vec![(0, head)], spent: 0 }))
    }

    /// These bytes, if they have been read already.
    pub fn at_hand(&self, range: &Range<u64>) -> Option<Bytes> {
        let holds = |(start, bytes): &&(u64, Bytes)| *start <= range.start && range.end - start <= bytes.len() as u64;
        let (start, bytes) = self.known.iter().find(holds)?;
        Some(bytes.slice((range.start - start) as usize..(range.end - start) as usize))
    }

    async fn read(&mut self, offset: u64, length: u64, what: &str) -> Result<Bytes> {
        let range = range_in(&self.file, offset, length, what)?;
        self.spent += length;
        if self.spent > MOST_HEADER_BYTES {
            return Err(Error::data(format!("the header is larger than the limit of {MOST_HEADER_BYTES} bytes")));
        }
        if let Some(bytes) = self.at_hand(&range) {
            return Ok(bytes);
        }
        let bytes = self.file.read(offset..range.end.saturating_add(READ_AHEAD).min(self.file.size())).await?;
        self.known.push((offset, bytes.clone()));
        Ok(bytes.slice(..length as usize))
    }

    pub async fn directory(&mut self, offset: u64) -> Result<Directory> {
        let (order, word) = (self.order, self.word);
        let (count_bytes, entry_bytes) = (if word == 8 { 8 } else { 2 }, 4 + 2 * word);
        let count = order.unsigned(&self.read(offset, count_bytes, "a directory").await?);
        if offset == 0 || !(1..=MOST_FIELDS).contains(&count) {
            return Err(Error::data(format!(
                "the directory at byte {offset} is corrupt: it claims {count} fields, and may have 1 to {MOST_FIELDS}"
            )));
        }
        let (start, length) = (offset + count_bytes, count * entry_bytes as u64);
        let entries = self.read(start, length, "a directory").await?;
        // Some writers end the file without the link that says so.
        let has_link = start + length + word as u64 <= self.file.size();
        let next =
            if has_link { order.unsigned(&self.read(start + length, word as u64, "a directory").await?) } else { 0 };

        let mut fields = BTreeMap::new();
        for entry in entries.chunks_exact(entry_bytes) {
            let Some((kind, size)) = value_type(order.unsigned(&entry[2..4])) else { continue };
            let (count, value) = (order.unsigned(&entry[4..4 + word]), &entry[4 + word..]);
            let place = match count.saturating_mul(size) {
                0 => continue,
                length if length <= word as u64 => Place::Inline(Bytes::copy_from_slice(&value[..length as usize])),
                _ => Place::At(order.unsigned(value)),
            };
            fields.entry(order.unsigned(&entry[..2]) as u16).or_insert(Field { kind, size, count, place });
        }
        Ok(Directory { fields, next })
    }

    /// A field's values as they are stored; empty if it is absent.
    pub async fn bytes(&mut self, directory: &Directory, tag: u16) -> Result<Bytes> {
        let Some(field) = directory.field(tag) else { return Ok(Bytes::new()) };
        match (&field.place, field.count.saturating_mul(field.size)) {
            (Place::Inline(bytes), _) => Ok(bytes.clone()),
            (Place::At(offset), length @ ..=MOST_FIELD_BYTES) => {
                self.read(*offset, length, &format!("tag {tag}")).await
            }
            (_, length) => {
                Err(Error::data(format!("tag {tag} has {length} bytes, more than the limit of {MOST_FIELD_BYTES}")))
            }
        }
    }

    /// A field's values, of whichever numeric type; empty if it is absent. No field that is read so has
    /// more values than a 16-bit palette.
    pub async fn numbers(&mut self, directory: &Directory, tag: u16) -> Result<Vec<f64>> {
        let Some(field) = directory.field(tag) else { return Ok(Vec::new()) };
        let order = self.order;
        let number = |bytes: &[u8]| {
            let (bits, unused) = (order.unsigned(bytes), 64 - 8 * bytes.len());
            match field.kind {
                Kind::Unsigned => bits as f64,
                Kind::Signed => ((bits << unused) as i64 >> unused) as f64,
                Kind::Fraction => order.unsigned(&bytes[..4]) as f64 / order.unsigned(&bytes[4..]) as f64,
                Kind::Float if bytes.len() == 4 => f32::from_bits(bits as u32).into(),
                Kind::Float => f64::from_bits(bits),
            }
        };
        Ok(self.bytes(directory, tag).await?.chunks_exact(field.size as usize).take(3 << 16).map(number).collect())
    }

    pub async fn integers(&mut self, directory: &Directory, tag: u16) -> Result<Vec<u64>> {
        Ok(self.numbers(directory, tag).await?.into_iter().map(|number| number as u64).collect())
    }

    pub async fn integer(&mut self, directory: &Directory, tag: u16) -> Result<Option<u64>> {
        Ok(self.integers(directory, tag).await?.first().copied())
    }

    pub async fn text(&mut self, directory: &Directory, tag: u16) -> Result<Option<String>> {
        let bytes = self.bytes(directory, tag).await?;
        Ok(bytes.split(|&byte| byte == 0).next().filter(|text| !text.is_empty()).map(decode_text))
    }
}

/// The range of `length` bytes at `offset`, which must lie inside the file.
pub(super) fn range_in(file: &File, offset: u64, length: u64, what: &str) -> Result<Range<u64>> {
    match offset.checked_add(length) {
        Some(end) if end <= file.size() => Ok(offset..end),
        _ => Err(Error::data(format!(
            "the file is truncated or corrupt: it has {} bytes, but {what} takes {length} from byte {offset}",
            file.size()
        ))),
    }
}

/// UTF-8, or else the code page that older programs on Windows wrote.
pub(super) fn decode_text(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.trim_start_matches('\u{feff}').to_owned(),
        Err(_) => encoding_rs::WINDOWS_1252.decode(bytes).0.into_owned(),
    }
}

/// A reader must skip a field of an unknown type.
fn value_type(code: u64) -> Option<(Kind, u64)> {
    Some(match code {
        1 | 2 | 7 => (Kind::Unsigned, 1),
        3 => (Kind::Unsigned, 2),
        4 | 13 => (Kind::Unsigned, 4),
        16 | 18 => (Kind::Unsigned, 8),
        6 => (Kind::Signed, 1),
        8 => (Kind::Signed, 2),
        9 => (Kind::Signed, 4),
        17 => (Kind::Signed, 8),
        5 | 10 => (Kind::Fraction, 8),
        11 => (Kind::Float, 4),
        12 => (Kind::Float, 8),
        _ => return None,
    })
}
