//! Listing folders, and matching globs one path segment at a time.

use std::path::Path;

use futures::{StreamExt, TryStreamExt};
use glob::{MatchOptions, Pattern};
use object_store::list::PaginatedListOptions;
use object_store::path::Path as Key;
use sedonaj_model::{Error, Result};

use super::place::Bucket;
use super::{Place, Stores, failed, join, local, not_found, redact};

const WILDCARDS: [char; 3] = ['*', '?', '['];
const LISTINGS_AT_ONCE: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub name: String,
    pub is_folder: bool,
    is_link: bool,
}

/// What a file's name, a folder or a glob stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    File(String),
    /// The files directly in it, sorted, without hidden ones.
    Folder(Vec<String>),
    /// One or more files, sorted.
    Matches(Vec<String>),
}

impl Found {
    pub fn into_locations(self) -> Vec<String> {
        match self {
            Self::File(location) => vec![location],
            Self::Folder(locations) | Self::Matches(locations) => locations,
        }
    }
}

impl Stores {
    /// What lies directly in a folder, by name. A missing folder is empty; a web server's is an error.
    pub async fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        self.list_beginning(folder, "").await
    }

    async fn list_beginning(&self, folder: &str, beginning: &str) -> Result<Vec<Entry>> {
        let mut entries = match self.place(if folder.is_empty() { "." } else { folder })? {
            Place::Local(path) => list_local(&path).map_err(|error| failed(folder, error))?,
            Place::Object(bucket, key) => self.list_bucket(&bucket, &key, beginning, folder).await?,
            Place::Web(_) => {
                return Err(Error::query(format!("{}: a web server's folders cannot be listed", redact(folder))));
            }
        };
        entries.sort_unstable();
        Ok(entries)
    }

    async fn list_bucket(&self, bucket: &Bucket, folder: &Key, beginning: &str, location: &str) -> Result<Vec<Entry>> {
        let prefix = if folder.is_root() { beginning.to_owned() } else { format!("{folder}/{beginning}") };
        let (mut entries, mut page_token) = (Vec::new(), None);
        loop {
            let client = self.client(bucket).await?;
            let options = PaginatedListOptions { delimiter: Some("/".into()), page_token, ..Default::default() };
            let page = client.store.list_paginated(Some(prefix.as_str()).filter(|prefix| !prefix.is_empty()), options);
            let page = page.await.map_err(|error| client.error(location, &error))?;
            let files = page.result.objects.into_iter().map(|object| (object.location, false));
            let folders = page.result.common_prefixes.into_iter().map(|key| (key, true));
            // Consoles mark a folder with an empty object of its own name.
            for (key, is_folder) in files.chain(folders).filter(|(key, _)| key != folder) {
                entries.extend(key.filename().map(|name| Entry { name: name.into(), is_folder, is_link: false }));
            }
            page_token = page.page_token;
            if page_token.is_none() {
                return Ok(entries);
            }
        }
    }

    /// The files that a location stands for. An existing file or folder beats a glob, in which `**`
    /// is any number of folders. Finding nothing is an error. A web URL is always one file.
    pub async fn find(&self, location: &str) -> Result<Found> {
        let is_glob = location.contains(WILDCARDS);
        let is_file = match self.place(location)? {
            Place::Web(_) => true,
            Place::Local(path) => path.exists() && !path.is_dir(),
            Place::Object(_, key) if key.is_root() || location.ends_with('/') || location.contains('*') => false,
            Place::Object(bucket, key) => self.client(&bucket).await?.head(&key, location).await?.is_some(),
        };
        if is_file {
            return Ok(Found::File(location.into()));
        }
        let path = super::local_path(location);
        let entries = if path.is_none() && location.contains('*') { Vec::new() } else { self.list(location).await? };
        if !entries.is_empty() || path.as_ref().is_some_and(|path| path.is_dir()) {
            let files = entries.iter().filter(|entry| !entry.is_folder && !entry.name.starts_with('.'));
            return Ok(Found::Folder(files.map(|entry| join(location, &entry.name)).collect()));
        }
        if !is_glob {
            return Err(not_found(location));
        }
        match self.glob(&path.map_or(location.into(), |path| sedonaj_system::path_text(&path).into_owned())).await? {
            files if files.is_empty() => Err(Error::data(format!("{}: no file matches", redact(location)))),
            files => Ok(Found::Matches(files)),
        }
    }

    async fn glob(&self, glob: &str) -> Result<Vec<String>> {
        let literal = &glob[..glob.find(WILDCARDS).unwrap_or(glob.len())];
        let (root, rest) = glob.split_at(literal.rfind('/').map_or(0, |slash| slash + 1));
        let mut segments: Vec<_> = rest.split('/').filter(|segment| !segment.is_empty()).collect();
        if segments.last() == Some(&"**") || rest.ends_with('/') {
            segments.push("*");
        }
        let mut found = vec![root.to_owned()];
        for (index, &segment) in segments.iter().enumerate() {
            let is_last = index + 1 == segments.len();
            if segment == "**" {
                let mut level = found.clone();
                while !level.is_empty() {
                    // A link could lead in a circle.
                    level = self.matching(&level, "*", |entry| entry.is_folder && !entry.is_link).await?;
                    found.extend_from_slice(&level);
                }
            } else if is_last || segment.contains(WILDCARDS) {
                found = self.matching(&found, segment, move |entry| entry.is_folder != is_last).await?;
            } else {
                found = found.iter().map(|folder| join(folder, segment)).collect();
            }
        }
        found.sort_unstable();
        found.dedup();
        Ok(found)
    }

    /// The `wanted` entries of all `folders` that are named `segment`, or match it.
    async fn matching(
        &self,
        folders: &[String],
        segment: &str,
        wanted: impl Fn(&Entry) -> bool + Send,
    ) -> Result<Vec<String>> {
        let pattern = Pattern::new(segment).ok();
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let matches = |name: &str| name == segment || pattern.as_ref().is_some_and(|it| it.matches_with(name, options));
        let beginning = segment.split(WILDCARDS).next().unwrap_or_default();
        let listings: Vec<_> = folders.iter().map(|folder| self.list_beginning(folder, beginning)).collect();
        let listings: Vec<_> = futures::stream::iter(listings).buffered(LISTINGS_AT_ONCE).try_collect().await?;
        let mut found = Vec::new();
        for (folder, entries) in folders.iter().zip(listings) {
            let entries = entries.iter().filter(|entry| wanted(entry) && matches(&entry.name));
            found.extend(entries.map(|entry| join(folder, &entry.name)));
        }
        Ok(found)
    }
}

fn list_local(folder: &Path) -> std::io::Result<Vec<Entry>> {
    let entry = |entry: std::io::Result<std::fs::DirEntry>| {
        let entry = entry?;
        let kind = entry.file_type()?;
        let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
        Ok(Entry { name: entry.file_name().to_string_lossy().into_owned(), is_folder, is_link: kind.is_symlink() })
    };
    match folder.read_dir() {
        Ok(entries) => entries.map(entry).collect(),
        Err(error) if local::is_absent(&error) => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}
