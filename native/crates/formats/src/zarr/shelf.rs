//! Where a store's keys are: in a folder, in a zip file, or wherever Kerchunk's references say.

mod references;
mod zipped;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use crate::zip;
use bytes::Bytes;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Scope;
use sedonaj_store::{File, Part, Probe, is_remote, join, not_found, redact};

#[derive(Clone, Debug)]
pub(super) struct Shelf {
    pub location: Arc<str>,
    /// `None` for a folder.
    listing: Option<Arc<Listing>>,
}

#[derive(Debug)]
struct Listing {
    entries: BTreeMap<String, Entry>,
    is_remote: bool,
    /// Whether some entries can only be read whole.
    is_compressed: bool,
}

#[derive(Debug)]
enum Entry {
    Inline(Bytes),
    /// All of a file, or a range.
    Elsewhere(Arc<str>, Option<Range<u64>>),
    Zipped(zip::Member),
}

/// The value of a key, to be read in ranges.
#[derive(Debug)]
pub(super) struct Value {
    pub file: Arc<File>,
    /// Where in the file it lies.
    pub range: Range<u64>,
}

impl Shelf {
    pub fn folder(location: &str) -> Self {
        Self { location: location.into(), listing: None }
    }

    /// `None` if the file holds no store.
    pub async fn in_file(probe: &mut Probe, scope: &Scope) -> Result<Option<Self>> {
        let (head, location) = (probe.file().await?, probe.location().clone());
        // The members of a zip file read it under this query's settings, and so are not kept.
        let is_zip = head.1.starts_with(zip::SIGNATURE);
        let version = probe.version().filter(|_| !is_zip);
        let list = async {
            let entries =
                if is_zip { zipped::entries(head, scope).await? } else { references::entries(probe, scope).await? };
            let is_remote = |entry: &Entry| match entry {
                Entry::Inline(_) => false,
                Entry::Elsewhere(target, _) => is_remote(target),
                Entry::Zipped(_) => is_remote(&location),
            };
            let inline = |entry: &Entry| if let Entry::Inline(bytes) = entry { bytes.len() } else { 0 };
            let bytes =
                entries.iter().map(|(key, entry)| 2 * size_of::<(String, Entry)>() + key.len() + inline(entry)).sum();
            let is_compressed =
                entries.values().any(|entry| matches!(entry, Entry::Zipped(member) if member.is_compressed()));
            Ok((Listing { is_remote: entries.values().any(is_remote), is_compressed, entries }, bytes))
        };
        let listing = scope.remembered(&location, version.as_deref(), list).await?;
        Ok((!listing.entries.is_empty()).then(|| Self { location, listing: Some(listing) }))
    }

    pub fn is_folder(&self) -> bool {
        self.listing.is_none()
    }

    pub fn is_remote(&self) -> bool {
        self.listing.as_ref().map_or_else(|| is_remote(&self.location), |listing| listing.is_remote)
    }

    /// Whether a [`Value`] may be all in memory.
    pub fn is_compressed(&self) -> bool {
        self.listing.as_ref().is_some_and(|listing| listing.is_compressed)
    }

    /// For a folder, where a key is; and for messages.
    pub fn name_of(&self, key: &str) -> String {
        if key.is_empty() { self.location.to_string() } else { join(&self.location, key) }
    }

    /// All of a value, if there is one.
    pub async fn read(&self, key: &str, most: u64, scope: &Scope) -> Result<Option<Bytes>> {
        let Some(listing) = &self.listing else {
            return Ok(scope.stores().read(&self.name_of(key), Part::Whole { most }).await?.map(|piece| piece.bytes));
        };
        let too_long = || Error::data(format!("'{key}' is longer than the limit of {most} bytes"));
        Ok(Some(match listing.entries.get(key) {
            None => return Ok(None),
            Some(Entry::Inline(bytes)) => bytes.clone(),
            Some(Entry::Elsewhere(target, None)) => scope.stores().read_whole(target, most).await?,
            Some(Entry::Elsewhere(_, Some(range))) if range.end - range.start > most => return Err(too_long()),
            Some(Entry::Elsewhere(target, Some(range))) => {
                let piece =
                    scope.stores().read(target, Part::Range(range.clone())).await?.ok_or_else(|| not_found(target))?;
                if piece.info.size < range.end {
                    let (target, size) = (redact(target), piece.info.size);
                    return Err(Error::data(format!(
                        "{target}: the file is truncated: it has {size} bytes, not {}",
                        range.end
                    )));
                }
                piece.bytes
            }
            Some(Entry::Zipped(member)) if member.size > most => return Err(too_long()),
            Some(Entry::Zipped(member)) => member.read().await?,
        }))
    }

    /// A value, if there is one, and a first part of it.
    pub async fn open(&self, key: &str, first: Part, scope: &Scope) -> Result<Option<(Value, Bytes)>> {
        const MOST_HELD_BYTES: u64 = 1 << 30;
        let whole = |file: File| Value { range: 0..file.size(), file: Arc::new(file) };
        let value = match self.listing.as_ref().map(|listing| listing.entries.get(key)) {
            None => {
                return Ok(scope
                    .stores()
                    .try_open(&self.name_of(key), first)
                    .await?
                    .map(|(file, bytes)| (whole(file), bytes)));
            }
            Some(Some(Entry::Zipped(member))) if !member.is_compressed() => {
                member.stored().await.map(|(file, range)| Value { file, range })?
            }
            Some(Some(Entry::Elsewhere(target, range))) => {
                let all = whole(scope.stores().open(target, 0).await?.0);
                Value { range: range.clone().unwrap_or(all.range), file: all.file }
            }
            Some(_) => match self.read(key, MOST_HELD_BYTES, scope).await? {
                Some(bytes) => whole(File::of_bytes(&self.name_of(key), bytes)),
                None => return Ok(None),
            },
        };
        let part = first.within(value.range.end - value.range.start, &self.location)?;
        let bytes = value.file.read(value.range.start + part.start..value.range.start + part.end).await?;
        Ok(Some((value, bytes)))
    }

    /// The names of the folders in one.
    pub async fn folders(&self, group: &str, scope: &Scope) -> Result<BTreeSet<String>> {
        let Some(listing) = &self.listing else {
            let entries = scope.stores().list(&self.name_of(group)).await?;
            return Ok(entries.into_iter().filter(|entry| entry.is_folder).map(|entry| entry.name).collect());
        };
        let prefix = if group.is_empty() { String::new() } else { format!("{group}/") };
        let below = listing.entries.range(prefix.clone()..).map_while(|(key, _)| key.strip_prefix(&prefix));
        Ok(itertools::Itertools::dedup(below.filter_map(|key| Some(key.split_once('/')?.0)))
            .map(String::from)
            .collect())
    }
}
