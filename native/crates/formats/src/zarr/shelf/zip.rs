//! The members of a zip file, read by ranges.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipLocator};
use sedonaj_model::{Error, Result};
use sedonaj_reader::Scope;
use sedonaj_store::{File, Head};

use super::super::ROOT_DOCUMENTS;
use super::{Entry, Value};
use crate::pages::Pages;

pub(super) const SIGNATURE: &[u8] = b"PK\x03\x04";
/// A member's own header: its fixed part, and room for what usually follows, so that one request brings all.
const HEADER_BYTES: u64 = 30;
const USUAL_NAME_BYTES: u64 = 256;

#[derive(Debug)]
pub(super) struct Member {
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

/// By their keys in the store, which may lie in a folder of the archive. None, if there is no store.
pub(super) async fn entries((file, head): Head, scope: &Scope) -> Result<BTreeMap<String, Entry>> {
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
            members
                .insert(String::from_utf8_lossy(entry.file_path().as_ref()).replace('\\', "/"), Entry::Zipped(member));
        }
        Ok::<_, rawzip::Error>(members)
    };
    let members = pages.parse(list).await?.map_err(damaged)?;
    let folder_of = |name: &String| ROOT_DOCUMENTS.iter().find_map(|root| name.strip_suffix(root)).map(String::from);
    let roots = members.keys().filter_map(folder_of).filter(|folder| folder.is_empty() || folder.ends_with('/'));
    let roots = itertools::Itertools::min_set_by_key(roots, |folder| folder.matches('/').count());
    let Some(root) = roots.first() else { return Ok(BTreeMap::new()) };
    if let Some(other) = roots.iter().find(|other| *other != root) {
        return Err(Error::data(format!("the zip file holds several stores, such as {root} and {other}")));
    }
    Ok(members.into_iter().filter_map(|(name, entry)| Some((name.strip_prefix(root)?.to_owned(), entry))).collect())
}

impl Member {
    pub fn is_compressed(&self) -> bool {
        self.method != CompressionMethod::STORE
    }

    /// Where it is stored, and as much from its header on as `ahead` asks for.
    async fn locate(&self, ahead: u64) -> Result<(Value, Bytes)> {
        let least = self.header.saturating_add(HEADER_BYTES);
        let bytes = self.file.read(self.header..least.saturating_add(ahead).min(self.file.size()).max(least)).await?;
        if !bytes.starts_with(SIGNATURE) {
            return Err(damaged("a member is not where the directory says"));
        }
        let length = |at: usize| u64::from(u16::from_le_bytes([bytes[at], bytes[at + 1]]));
        let start = least + length(26) + length(28);
        Ok((Value { file: self.file.clone(), range: start..start.saturating_add(self.stored_size) }, bytes))
    }

    pub async fn value(&self) -> Result<Value> {
        Ok(self.locate(0).await?.0)
    }

    pub async fn read(&self) -> Result<Bytes> {
        if self.stored_size > 2 * self.size + 4096 {
            return Err(damaged("a member is longer than what it holds"));
        }
        let (Value { range, .. }, bytes) = self.locate(USUAL_NAME_BYTES + self.stored_size).await?;
        let stored = match bytes.get((range.start - self.header) as usize..(range.end - self.header) as usize) {
            Some(stored) => bytes.slice_ref(stored),
            None => self.file.read(range).await?,
        };
        let content = match self.method {
            CompressionMethod::STORE => stored,
            CompressionMethod::DEFLATE => {
                let mut content = vec![0; self.size as usize];
                libdeflater::Decompressor::new().deflate_decompress(&stored, &mut content).map_err(damaged)?;
                content.into()
            }
            other => return Err(Error::data(format!("zip's compression {other} is not supported; only Deflate is"))),
        };
        (libdeflater::crc32(&content) == self.checksum).then_some(content).ok_or_else(|| damaged("a checksum is wrong"))
    }
}
