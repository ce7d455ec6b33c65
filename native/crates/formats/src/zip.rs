//! The members of a zip file, read by ranges.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipLocator};
use sedonaj_model::{Error, Result};
use sedonaj_reader::Scope;
use sedonaj_store::{File, Head};

use crate::pages::Pages;

pub(crate) const SIGNATURE: &[u8] = b"PK\x03\x04";
/// A member's own header: its fixed part, and room for what usually follows, so that one request brings all.
const HEADER_BYTES: u64 = 30;
const USUAL_NAME_BYTES: u64 = 256;

#[derive(Debug)]
pub(crate) struct Member {
    file: Arc<File>,
    header: u64,
    stored_size: u64,
    pub size: u64,
    method: CompressionMethod,
    checksum: u32,
}

struct Reader<'a>(&'a Pages);

impl ReaderAt for Reader<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let length = buffer.len().min(self.0.size().saturating_sub(offset) as usize);
        buffer[..length]
            .copy_from_slice(&self.0.at_hand(offset.min(self.0.size()), length).ok_or(io::ErrorKind::WouldBlock)?);
        Ok(length)
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::data(format!("the zip file is truncated or damaged: {cause}"))
}

/// By their names.
pub(crate) async fn members((file, head): Head, scope: &Scope) -> Result<BTreeMap<String, Member>> {
    let pages = Pages::new(file.clone(), head, scope);
    let list = || {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let archive =
            ZipLocator::new().locate_in_reader(Reader(&pages), &mut buffer, file.size()).map_err(|(_, error)| error)?;
        // All of the directory comes in one go.
        pages.at_hand(archive.directory_offset(), file.size().saturating_sub(archive.directory_offset()) as usize);
        let (mut entries, mut members) = (archive.entries(&mut buffer), BTreeMap::new());
        while let Some(entry) = entries.next_entry()? {
            let member = Member {
                file: file.clone(),
                header: entry.local_header_offset(),
                stored_size: entry.compressed_size_hint(),
                size: entry.uncompressed_size_hint(),
                method: entry.compression_method(),
                checksum: entry.crc32(),
            };
            // Of two with one name, the later was written over the earlier.
            members.insert(String::from_utf8_lossy(entry.file_path().as_ref()).replace('\\', "/"), member);
        }
        Ok::<_, rawzip::Error>(members)
    };
    pages.parse(list).await?.map_err(damaged)
}

impl Member {
    pub fn is_compressed(&self) -> bool {
        self.method != CompressionMethod::STORE
    }

    /// Where it is stored, and as much from its header on as `ahead` asks for.
    async fn locate(&self, ahead: u64) -> Result<(Range<u64>, Bytes)> {
        let least = self.header.saturating_add(HEADER_BYTES);
        let bytes = self.file.read(self.header..least.saturating_add(ahead).min(self.file.size()).max(least)).await?;
        if !bytes.starts_with(SIGNATURE) {
            return Err(damaged("a member is not where the directory says"));
        }
        let length = |at: usize| u64::from(u16::from_le_bytes([bytes[at], bytes[at + 1]]));
        let start = least + length(26) + length(28);
        Ok((start..start.saturating_add(self.stored_size), bytes))
    }

    pub async fn stored(&self) -> Result<(Arc<File>, Range<u64>)> {
        Ok((self.file.clone(), self.locate(0).await?.0))
    }

    /// What it holds, in a temporary file.
    pub async fn unpacked(&self) -> Result<File> {
        /// Inflates to at most a thousand times as much.
        const PIECE_BYTES: u64 = 64 << 10;
        let (file, range) = self.stored().await?;
        let (size, checksum, mut total, mut sum) = (self.size, self.checksum, 0, libdeflater::Crc::new());
        let mut inflater = self.is_deflated()?.then(|| flate2::write::DeflateDecoder::new(Vec::new()));
        let (reader, end) = (file.clone(), range.end);
        let read = move |start: u64| {
            let file = reader.clone();
            async move {
                tokio::task::yield_now().await;
                Ok::<_, Error>((
                    file.read(start..end.min(start + 16 * PIECE_BYTES)).await?,
                    start + 16 * PIECE_BYTES >= end,
                ))
            }
        };
        let pieces = futures::stream::iter(range.step_by(16 * PIECE_BYTES as usize)).then(read).map_ok(
            |(bytes, is_last): (Bytes, bool)| {
                let piece = move |start: usize| {
                    let stop = bytes.len().min(start + PIECE_BYTES as usize);
                    (start < stop).then(|| Ok::<_, Error>((bytes.slice(start..stop), is_last && stop == bytes.len())))
                };
                futures::stream::iter((0..).step_by(PIECE_BYTES as usize).map_while(piece))
            },
        );
        let content = pieces.try_flatten().map(move |piece| {
            let (mut piece, is_last) = piece?;
            if let Some(inflater) = &mut inflater {
                inflater.write_all(&piece).and_then(|()| inflater.flush()).map_err(damaged)?;
                piece = std::mem::take(inflater.get_mut()).into();
            }
            sum.update(&piece);
            total += piece.len() as u64;
            if total > size || is_last && sum.sum() != checksum {
                Err(damaged("a checksum is wrong"))
            } else {
                Ok(piece)
            }
        });
        file.with_content(content.boxed()).await
    }

    fn is_deflated(&self) -> Result<bool> {
        match self.method {
            CompressionMethod::STORE | CompressionMethod::DEFLATE => Ok(self.is_compressed()),
            other => Err(Error::data(format!("zip's compression {other} is not supported; only Deflate is"))),
        }
    }

    pub async fn read(&self) -> Result<Bytes> {
        if self.stored_size > 2 * self.size + 4096 {
            return Err(damaged("a member is longer than what it holds"));
        }
        let (range, bytes) = self.locate(USUAL_NAME_BYTES + self.stored_size).await?;
        let stored = match bytes.get((range.start - self.header) as usize..(range.end - self.header) as usize) {
            Some(stored) => bytes.slice_ref(stored),
            None => self.file.read(range).await?,
        };
        let content = match self.is_deflated()? {
            false => stored,
            true => {
                let mut content = vec![0; self.size as usize];
                libdeflater::Decompressor::new().deflate_decompress(&stored, &mut content).map_err(damaged)?;
                content.into()
            }
        };
        (libdeflater::crc32(&content) == self.checksum).then_some(content).ok_or_else(|| damaged("a checksum is wrong"))
    }
}
