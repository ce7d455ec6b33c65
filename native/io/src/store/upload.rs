//! Writing a file such that it appears whole or not at all.

use std::fs::Permissions;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use futures::{StreamExt, TryStreamExt};
use object_store::path::Path as Key;
use object_store::{MultipartUpload, ObjectStoreExt};
use sedonaj_raster::{Error, Result};
use tempfile::NamedTempFile;

use super::place::Bucket;
use super::{Place, Stores, failed, local, redact};

/// S3 takes at most 10,000 parts, of 5 MiB or more.
const SMALLEST_PART: u64 = 8 << 20;
const MOST_PARTS: u64 = 10_000;
const PARTS_AT_ONCE: usize = 4;

/// A file in the making, on the local disk until [`Self::commit`]. Dropping it leaves nothing.
pub struct Upload {
    stores: Stores,
    location: String,
    overwrite: bool,
    target: Target,
}

enum Target {
    Local(NamedTempFile, PathBuf),
    Object(std::fs::File, Bucket, Key),
}

impl Stores {
    /// Begins a file, making missing folders. Unless `overwrite`, an existing one is an error.
    pub async fn create(&self, location: &str, overwrite: bool) -> Result<Upload> {
        let unwritable = |error| failed(location, format_args!("cannot write: {error}"));
        let is_folder = || Error::query(format!("{} is a folder, not the name of a file", redact(location)));
        let target = match self.place(location)? {
            Place::Web(_) => return Err(Error::query(format!("{}: a web URL cannot be written", redact(location)))),
            _ if location.ends_with('/') => return Err(is_folder()),
            Place::Local(path) if path.is_dir() => return Err(is_folder()),
            Place::Local(path) if !overwrite && path.exists() => return Err(exists(location)),
            Place::Local(path) => {
                // Like any other way of writing, this goes through a link rather than replacing it.
                let path = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(unwritable)?;
                if path.exists() && !path.is_file() {
                    return Err(Error::query(format!("{} is a pipe or a device, not a file", redact(location))));
                }
                Target::Local(file_beside(&path).map_err(unwritable)?, path)
            }
            Place::Object(_, key) if key.is_root() => return Err(is_folder()),
            Place::Object(bucket, key) => Target::Object(tempfile::tempfile().map_err(unwritable)?, bucket, key),
        };
        let upload = Upload { stores: self.clone(), location: location.into(), overwrite, target };
        upload.check_vacant().await?;
        Ok(upload)
    }
}

fn file_beside(path: &Path) -> std::io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    // The umask narrows this to what any new file gets.
    let permissions = path.metadata().map_or(Permissions::from_mode(0o666), |old| old.permissions());
    tempfile::Builder::new().prefix(".sedonaj-").suffix(".part").permissions(permissions).tempfile_in(folder)
}

fn exists(location: &str) -> Error {
    Error::query(format!("{} exists already; the option overwrite=true replaces it", redact(location)))
}

impl Upload {
    /// Where to write the bytes.
    pub fn file(&self) -> &std::fs::File {
        match &self.target {
            Target::Local(file, _) => file.as_file(),
            Target::Object(file, ..) => file,
        }
    }

    /// A nameless file for passing data, on the same disk.
    pub fn scratch(&self) -> Result<std::fs::File> {
        let file = match &self.target {
            Target::Local(_, path) => tempfile::tempfile_in(path.parent().unwrap_or(path)),
            Target::Object(..) => tempfile::tempfile(),
        };
        file.map_err(|error| failed(&self.location, error))
    }

    async fn check_vacant(&self) -> Result<()> {
        if let (Target::Object(_, bucket, key), false) = (&self.target, self.overwrite)
            && self.stores.client(bucket).await?.head(key, &self.location).await?.is_some()
        {
            return Err(exists(&self.location));
        }
        Ok(())
    }

    /// Gives the file its name.
    pub async fn commit(self) -> Result<()> {
        self.check_vacant().await?;
        let location = &self.location;
        match self.target {
            Target::Local(file, path) => {
                let persisted = if self.overwrite { file.persist(path) } else { file.persist_noclobber(path) };
                persisted.map(drop).map_err(|failure| match failure.error.kind() {
                    ErrorKind::AlreadyExists => exists(location),
                    _ => failed(location, failure.error),
                })
            }
            Target::Object(file, bucket, key) => send(&self.stores, &file, &bucket, &key, location).await,
        }
    }
}

async fn send(stores: &Stores, file: &std::fs::File, bucket: &Bucket, key: &Key, location: &str) -> Result<()> {
    let client = stores.client(bucket).await?;
    let refused = |error| client.error(location, &error);
    let size = local::info(file, location)?.size;
    let part_size = size.div_ceil(MOST_PARTS).max(SMALLEST_PART);
    let part = |start: u64| {
        let mut bytes = vec![0; part_size.min(size - start) as usize];
        local::read_at(file, start, &mut bytes, location).map(|()| bytes.into())
    };
    if size <= part_size {
        return client.store.put(key, part(0)?).await.map(drop).map_err(refused);
    }
    let mut unfinished = Unfinished(None);
    let upload = unfinished.0.insert(client.store.put_multipart(key).await.map_err(refused)?);
    let put = |start| {
        let sending = part(start).map(|bytes| upload.put_part(bytes));
        async move { sending?.await.map_err(refused) }
    };
    let starts = futures::stream::iter((0..size).step_by(part_size as usize));
    starts.map(put).buffer_unordered(PARTS_AT_ONCE).try_collect::<()>().await?;
    upload.complete().await.map_err(refused)?;
    unfinished.0 = None;
    Ok(())
}

/// Aborts an upload that fails or is cancelled, whose parts would otherwise stay and be charged for.
struct Unfinished(Option<Box<dyn MultipartUpload>>);

impl Drop for Unfinished {
    fn drop(&mut self) {
        if let (Some(mut upload), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move { upload.abort().await });
        }
    }
}
