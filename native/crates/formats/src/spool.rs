//! What a cube's writer hands to a format: arrays, and a file that has their compressed chunks.

use std::ops::Range;

use sedonaj_model::{Error, Nodata, PixelType, Region, Result, Shape};
use sedonaj_reader::format::Attributes;
use sedonaj_system::FileAt;

/// An array whose chunks are in the spool.
pub(crate) struct Array {
    pub name: String,
    pub axes: Vec<(String, i64)>,
    pub attributes: Attributes,
    pub content: Content,
}

pub(crate) enum Content {
    Numbers(Numbers),
    Labels(Vec<String>),
}

pub(crate) struct Numbers {
    pub pixel_type: PixelType,
    /// What a chunk that is absent holds.
    pub fill: Option<Nodata>,
    pub chunk_shape: Shape,
    /// Each with its position among the chunks.
    pub chunks: Vec<(Shape, Range<u64>)>,
}

/// Compresses a whole chunk of numbers of this size.
pub(crate) type Encode = fn(&[u8], usize) -> Result<Vec<u8>>;

/// Compressed chunks, one after another.
pub(crate) struct Spool {
    pub file: std::fs::File,
    pub length: u64,
    pub encode: Encode,
}

impl Spool {
    pub fn append(&mut self, bytes: &[u8]) -> Result<Range<u64>> {
        self.file.write_all_at(bytes, self.length).map_err(unwritable)?;
        self.length += bytes.len() as u64;
        Ok(self.length - bytes.len() as u64..self.length)
    }

    /// An array of one chunk.
    pub fn small(
        &mut self,
        name: &str,
        axes: Vec<(String, i64)>,
        pixel_type: PixelType,
        bytes: &[u8],
        attributes: Attributes,
    ) -> Result<Array> {
        let chunk_shape: Shape = axes.iter().map(|(_, length)| *length).collect();
        let chunks = vec![(Region::whole(&chunk_shape).start, self.append(&(self.encode)(bytes, pixel_type.size())?)?)];
        Ok(Array {
            name: name.to_owned(),
            axes,
            attributes,
            content: Content::Numbers(Numbers { pixel_type, fill: None, chunk_shape, chunks }),
        })
    }
}

pub(crate) fn unwritable(error: std::io::Error) -> Error {
    Error::io(format!("cannot write: {error}"))
}
