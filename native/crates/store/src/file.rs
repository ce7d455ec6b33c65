//! One version of a file, read in ranges.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::future::try_join_all;
use sedonaj_model::{Error, Result};
use tempfile::TempPath;
use tokio::sync::OnceCell;

use super::{Info, Lane, Part, Place, Ranges, Stores, changed, encoding, failed, http, local, not_found, redact};

/// Fetching this many bytes for nothing is cheaper than another request.
const LARGEST_GAP: u64 = 32 << 10;
/// Beyond this, requests side by side are faster than one.
const LARGEST_MERGED: u64 = 8 << 20;

/// Holds no descriptor or connection. Reading fails once the file has been changed or replaced.
#[derive(Debug)]
pub struct File {
    location: Arc<str>,
    info: Info,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Stored(Stores, Place),
    /// Where ranges cannot be had, the file is downloaded once, at the latest when it is first read.
    Downloaded(Stores, Place, OnceCell<Arc<TempPath>>),
    Given(Bytes),
    /// What was made of another file, on the local disk.
    Copy(Arc<TempPath>),
}

impl Stores {
    /// Opens a file that must exist, and gives up to `head` bytes of its start, with one request.
    pub async fn open(&self, location: &str, head: u64) -> Result<(File, Bytes)> {
        self.try_open(location, Part::Range(0..head)).await?.ok_or_else(|| not_found(location))
    }

    /// Opens a file and reads a first part of it, with one request. `None` means no such file.
    pub async fn try_open(&self, location: &str, first: Part) -> Result<Option<(File, Bytes)>> {
        self.open_in(Lane::Files, location, first).await
    }

    pub(super) async fn open_in(&self, lane: Lane, location: &str, first: Part) -> Result<Option<(File, Bytes)>> {
        let place = self.place(location)?;
        let Some(piece) = self.read_place(lane, &place, location, first).await? else { return Ok(None) };
        let content = match piece.ranges {
            Ranges::Served => Content::Stored(self.clone(), place),
            Ranges::Ignored => Content::Downloaded(self.clone(), place, OnceCell::new()),
            Ranges::Copied(copy) => Content::Downloaded(self.clone(), place, copy.into()),
        };
        Ok(Some((File { location: location.into(), info: piece.info, content }, piece.bytes)))
    }
}

impl File {
    /// A whole file in memory. `name` is for messages.
    pub fn of_bytes(name: &str, bytes: Bytes) -> Self {
        let info = Info { size: bytes.len() as u64, version: None };
        Self { location: name.into(), info, content: Content::Given(bytes) }
    }

    /// What `content` gives, such as this file inflated, kept on disk. It has this file's location and version.
    pub async fn with_content(&self, content: super::Chunks) -> Result<Self> {
        let copy = encoding::temporary_copy(content, &self.location).await?;
        let size = copy.metadata().map_err(|error| failed(&self.location, error))?.len();
        let info = Info { size, version: self.info.version.clone() };
        Ok(Self { location: self.location.clone(), info, content: Content::Copy(copy) })
    }

    /// Where what [`Self::with_content`] made lies, for a library that reads by name.
    pub fn path_of_copy(&self) -> Option<&std::path::Path> {
        if let Content::Copy(copy) = &self.content { Some(copy) } else { None }
    }

    /// All of it, piece by piece.
    pub fn stream(self: Arc<Self>) -> super::Chunks {
        const PIECE: u64 = 1 << 20;
        let read = move |start: u64| {
            let file = self.clone();
            async move {
                Ok((start < file.size())
                    .then_some(file.read(start.min(file.size())..file.size().min(start + PIECE)).await?)
                    .map(|piece| (piece, start + PIECE)))
            }
        };
        Box::pin(futures::stream::try_unfold(0, read))
    }

    pub(super) fn given(&self) -> Option<&Bytes> {
        if let Content::Given(bytes) = &self.content { Some(bytes) } else { None }
    }

    pub(super) fn place(&self) -> Option<&Place> {
        if let Content::Stored(_, place) | Content::Downloaded(_, place, _) = &self.content {
            Some(place)
        } else {
            None
        }
    }

    pub(super) fn is_downloaded(&self) -> bool {
        matches!(self.content, Content::Downloaded(..))
    }

    /// As it was given, secrets included.
    pub fn location(&self) -> &str {
        &self.location
    }

    pub(super) fn info(&self) -> &Info {
        &self.info
    }

    pub fn size(&self) -> u64 {
        self.info.size
    }

    pub fn version(&self) -> Option<&Arc<str>> {
        self.info.version.as_ref()
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.place(), Some(Place::Web(_) | Place::Object(..)))
    }

    /// Exactly this range. One that leaves the file is an error.
    pub async fn read(&self, range: Range<u64>) -> Result<Bytes> {
        Ok(self.read_ranges(&[range]).await?.remove(0))
    }

    /// Exactly these ranges. Neighbours share a request, and the requests run side by side.
    pub async fn read_ranges(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let parts = self.fetch(ranges).await?;
        if let Fetched::InMemory(parts) = parts.fetched {
            return Ok(parts);
        }
        let read = |index| {
            let mut bytes = Vec::new();
            parts.get(index, &mut bytes)?;
            Ok(bytes.into())
        };
        let bytes = (0..ranges.len()).map(read).collect::<Result<_>>()?;
        parts.finish().map(|()| bytes)
    }

    /// As [`Self::read_ranges`], but a local file is read later, into the caller's own buffers.
    pub async fn fetch<'a>(&'a self, ranges: &'a [Range<u64>]) -> Result<Parts<'a>> {
        let (location, size) = (&*self.location, self.info.size);
        if let Some(range) = ranges.iter().find(|range| range.end > size || range.start > range.end) {
            let location = redact(location);
            return Err(Error::data(format!(
                "{location}: the file is truncated: it has {size} bytes, not {}",
                range.end
            )));
        }
        let fetched = match &self.content {
            Content::Stored(_, Place::Local(path)) => match local::open(path, location)? {
                Some((file, info)) if info == self.info => Fetched::Local(file),
                _ => return Err(changed(location)),
            },
            Content::Downloaded(stores, place, download) => {
                let path = download.get_or_try_init(|| self.download(stores, place)).await?;
                Fetched::Local(std::fs::File::open(&**path).map_err(|error| failed(location, error))?)
            }
            Content::Copy(path) => {
                Fetched::Local(std::fs::File::open(&**path).map_err(|error| failed(location, error))?)
            }
            Content::Stored(stores, place) => Fetched::InMemory(self.request(stores, place, ranges).await?),
            Content::Given(bytes) => Fetched::InMemory(
                ranges.iter().map(|range| bytes.slice(range.start as usize..range.end as usize)).collect(),
            ),
        };
        Ok(Parts { file: self, ranges, fetched })
    }

    async fn request(&self, stores: &Stores, place: &Place, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let merged = merge(ranges);
        let request = |range: &Range<u64>| {
            let piece = stores.read_place(Lane::Files, place, &self.location, Part::Range(range.clone()));
            let length = range.end - range.start;
            async move {
                match piece.await? {
                    Some(piece) if piece.info == self.info && piece.bytes.len() as u64 == length => Ok(piece.bytes),
                    _ => Err(changed(&self.location)),
                }
            }
        };
        let answers = try_join_all(merged.iter().map(request).collect::<Vec<_>>()).await?;
        let cut = |range: &Range<u64>| {
            if range.is_empty() {
                return Bytes::new();
            }
            let index = merged.partition_point(|merged| merged.start <= range.start) - 1;
            let start = merged[index].start;
            answers[index].slice((range.start - start) as usize..(range.end - start) as usize)
        };
        Ok(ranges.iter().map(cut).collect())
    }

    async fn download(&self, stores: &Stores, place: &Place) -> Result<Arc<TempPath>> {
        let location = &*self.location;
        let Place::Web(url) = place else { unreachable!("only web servers ignore ranges") };
        let _turn = stores.shared.in_flight.acquire().await;
        let stream = http::stream(stores, url, location, Some(&self.info)).await?;
        let copy = encoding::temporary_copy(stream.ok_or_else(|| changed(location))?, location).await?;
        match copy.metadata().map_err(|error| failed(location, error))?.len() {
            size if size == self.info.size => Ok(copy),
            size => Err(failed(location, format_args!("the server sent {size} bytes of {}", self.info.size))),
        }
    }
}

/// Ascending ranges that do not overlap, each of which holds some of `ranges` whole.
fn merge(ranges: &[Range<u64>]) -> Vec<Range<u64>> {
    let mut sorted: Vec<_> = ranges.iter().filter(|range| !range.is_empty()).collect();
    sorted.sort_unstable_by_key(|range| range.start);
    let mut merged: Vec<Range<u64>> = Vec::new();
    for range in sorted {
        let joins = |last: &Range<u64>| {
            range.start < last.end
                || (range.start - last.end <= LARGEST_GAP && range.end - last.start <= LARGEST_MERGED)
        };
        match merged.last_mut() {
            Some(last) if joins(last) => last.end = last.end.max(range.end),
            _ => merged.push(range.clone()),
        }
    }
    merged
}

/// Ranges that can be had without waiting. It may hold a descriptor, so it should be short-lived.
pub struct Parts<'a> {
    file: &'a File,
    ranges: &'a [Range<u64>],
    fetched: Fetched,
}

enum Fetched {
    Local(std::fs::File),
    InMemory(Vec<Bytes>),
}

impl Parts<'_> {
    /// The range with this index, in `scratch` unless it is in memory already.
    pub fn get<'a>(&'a self, index: usize, scratch: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        if let Fetched::InMemory(parts) = &self.fetched {
            return Ok(&parts[index]);
        }
        let length = (self.ranges[index].end - self.ranges[index].start) as usize;
        if scratch.len() < length {
            scratch.resize(length, 0);
        }
        self.copy_to(index, &mut scratch[..length])?;
        Ok(&scratch[..length])
    }

    /// Fills `bytes`, which is as long as the range with this index.
    pub fn copy_to(&self, index: usize, bytes: &mut [u8]) -> Result<()> {
        match &self.fetched {
            Fetched::Local(file) => local::read_at(file, self.ranges[index].start, bytes, &self.file.location)?,
            Fetched::InMemory(parts) => bytes.copy_from_slice(&parts[index]),
        }
        Ok(())
    }

    /// Fails if a local file was written to while its parts were read.
    pub fn finish(self) -> Result<()> {
        let File { location, info, content } = self.file;
        match (&self.fetched, content) {
            (Fetched::Local(file), Content::Stored(..)) if local::info(file, location)? != *info => {
                Err(changed(location))
            }
            _ => Ok(()),
        }
    }
}
