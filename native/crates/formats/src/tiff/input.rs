//! The bytes of a TIFF, in a file or in memory.

use std::ops::Range;

use bytes::Bytes;
use sedonaj_model::{Error, Result};
use sedonaj_store::{File, Parts};

pub(super) enum Input {
    File(File),
    Memory(Bytes),
}

/// Ranges of an input that can be had without waiting.
pub(super) enum Fetched<'a> {
    File(Parts<'a>),
    Memory(&'a [u8], &'a [Range<u64>]),
}

impl Input {
    pub fn size(&self) -> u64 {
        match self {
            Self::File(file) => file.size(),
            Self::Memory(bytes) => bytes.len() as u64,
        }
    }

    pub fn is_remote(&self) -> bool {
        matches!(self, Self::File(file) if file.is_remote())
    }

    /// The range of `length` bytes at `offset`, which must lie inside the input.
    pub fn range(&self, offset: u64, length: u64, what: &str) -> Result<Range<u64>> {
        match offset.checked_add(length) {
            Some(end) if end <= self.size() => Ok(offset..end),
            _ => Err(Error::data(format!(
                "the file is truncated or corrupt: it has {} bytes, but {what} takes {length} from byte {offset}",
                self.size()
            ))),
        }
    }

    /// Takes a result of [`Self::range`].
    pub async fn read(&self, range: Range<u64>) -> Result<Bytes> {
        match self {
            Self::File(file) => file.read(range).await,
            Self::Memory(bytes) => Ok(bytes.slice(indices(&range))),
        }
    }

    /// Takes results of [`Self::range`].
    pub async fn fetch<'a>(&'a self, ranges: &'a [Range<u64>]) -> Result<Fetched<'a>> {
        Ok(match self {
            Self::File(file) => Fetched::File(file.fetch(ranges).await?),
            Self::Memory(bytes) => Fetched::Memory(bytes, ranges),
        })
    }
}

impl Fetched<'_> {
    /// The range with this index, in `scratch` unless it is in memory already.
    pub fn get<'a>(&'a self, index: usize, scratch: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        match self {
            Self::File(parts) => parts.get(index, scratch),
            Self::Memory(bytes, ranges) => Ok(&bytes[indices(&ranges[index])]),
        }
    }

    /// Fills `target`, which is as long as the range with this index.
    pub fn copy_to(&self, index: usize, target: &mut [u8]) -> Result<()> {
        match self {
            Self::File(parts) => parts.copy_to(index, target)?,
            Self::Memory(bytes, ranges) => target.copy_from_slice(&bytes[indices(&ranges[index])]),
        }
        Ok(())
    }

    /// Fails if the file was written to meanwhile.
    pub fn finish(self) -> Result<()> {
        match self {
            Self::File(parts) => parts.finish(),
            Self::Memory(..) => Ok(()),
        }
    }
}

fn indices(range: &Range<u64>) -> Range<usize> {
    range.start as usize..range.end as usize
}
