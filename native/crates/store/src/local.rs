//! Local files. Reads are short, so they run on the calling thread.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;

use bytes::Bytes;
use futures::StreamExt;
use futures::stream::BoxStream;
use sedonaj_model::{Error, Result};
use sedonaj_system::{FileAt, stamp};

use super::{Info, Part, Piece, Ranges, changed, failed, redact};

const STREAMED_BYTES: u64 = 256 << 10;

pub(super) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename)
}

pub(super) fn open(path: &Path, location: &str) -> Result<Option<(std::fs::File, Info)>> {
    let file = match sedonaj_system::open(path) {
        Ok(file) => file,
        Err(error) if is_absent(&error) => return Ok(None),
        Err(error) => return Err(failed(location, error)),
    };
    let info = info(&file, location)?;
    Ok(Some((file, info)))
}

pub(super) fn info(file: &std::fs::File, location: &str) -> Result<Info> {
    let metadata = file.metadata().map_err(|error| failed(location, error))?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() { "a folder" } else { "a pipe or a device" };
        return Err(Error::data(format!("{} is {what}, not a file", redact(location))));
    }
    let version = stamp(file, &metadata).map_err(|error| failed(location, error))?;
    Ok(Info { size: metadata.len(), version: Some(version.into()) })
}

/// Fills `bytes` from a part of the file that it had when it was opened.
pub(super) fn read_at(file: &std::fs::File, offset: u64, bytes: &mut [u8], location: &str) -> Result<()> {
    file.read_exact_at(bytes, offset).map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => changed(location),
        _ => failed(location, error),
    })
}

fn read_range(file: &std::fs::File, range: Range<u64>, location: &str) -> Result<Bytes> {
    let length = (range.end - range.start) as usize;
    let mut bytes = bytemuck::allocation::try_zeroed_vec::<u8>(length)
        .map_err(|()| Error::memory(format!("{}: the system has no room for {length} bytes", redact(location))))?;
    read_at(file, range.start, &mut bytes, location)?;
    Ok(bytes.into())
}

pub(super) fn read(path: &Path, location: &str, part: &Part) -> Result<Option<Piece>> {
    let Some((file, info)) = open(path, location)? else { return Ok(None) };
    let bytes = read_range(&file, part.within(info.size, location)?, location)?;
    Ok(Some(Piece { info, bytes, ranges: Ranges::Served }))
}

pub(super) fn stream(path: &Path, location: &str) -> Result<Option<BoxStream<'static, Result<Bytes>>>> {
    let Some((file, opened)) = open(path, location)? else { return Ok(None) };
    let (location, size) = (location.to_owned(), opened.size);
    let piece = move |start: u64| {
        let bytes = read_range(&file, start..size.min(start + STREAMED_BYTES), &location)?;
        if info(&file, &location)? == opened { Ok(bytes) } else { Err(changed(&location)) }
    };
    Ok(Some(futures::stream::iter((0..size).step_by(STREAMED_BYTES as usize).map(piece)).boxed()))
}
