//! Writing a file such that it appears whole or not at all.

mod object;
mod removal;

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf, is_separator};

use futures::future::try_join_all;
use object_store::path::Path as Key;
use sedonaj_model::{Error, Result};
use sedonaj_system::{keeps_name, permissions_for, real_path};
use tempfile::{NamedTempFile, TempPath};

pub(super) use self::removal::{Provisional, beyond_cancelling};
use super::place::Bucket;
use super::{Place, Stores, failed, local_path, redact};

/// A file in the making, on the local disk until [`Self::commit`]. Dropping it leaves nothing.
pub struct Upload {
    file: std::fs::File,
    written: Written,
}

/// An [`Upload`] that holds no descriptor.
pub(super) struct Written {
    stores: Stores,
    pub location: String,
    overwrite: bool,
    temporary: TempPath,
    target: Target,
}

enum Target {
    Local(PathBuf),
    Object(Bucket, Key),
}

impl Stores {
    /// Begins a file, making missing folders. Unless `overwrite`, an existing one is an error.
    pub async fn create(&self, location: &str, overwrite: bool) -> Result<Upload> {
        let unwritable = |error| unwritable(location, error);
        let is_folder = || Error::query(format!("{} is a folder, not the name of a file", redact(location)));
        let (file, target) = match self.place(location)? {
            Place::Web(_) => return Err(Error::query(format!("{}: a web URL cannot be written", redact(location)))),
            _ if location.ends_with(is_separator) => return Err(is_folder()),
            Place::Local(path) if path.is_dir() => return Err(is_folder()),
            Place::Local(path) if !overwrite && path.exists() => return Err(exists(location)),
            Place::Local(path) => {
                check_names(&path).map_err(unwritable)?;
                // Like any other way of writing, this goes through a link rather than replacing it.
                let path = real_path(&path).or_else(|_| std::path::absolute(path)).map_err(unwritable)?;
                if path.exists() && !path.is_file() {
                    return Err(Error::query(format!("{} is a pipe or a device, not a file", redact(location))));
                }
                (file_beside(&path), Target::Local(path))
            }
            Place::Object(_, key) if key.is_root() => return Err(is_folder()),
            Place::Object(bucket, key) => (NamedTempFile::with_prefix("sedonaj-"), Target::Object(bucket, key)),
        };
        let (file, temporary) = file.map_err(unwritable)?.into_parts();
        let written = Written { stores: self.clone(), location: location.into(), overwrite, temporary, target };
        written.check_vacant().await?;
        Ok(Upload { file, written })
    }
}

fn check_names(path: &Path) -> std::io::Result<()> {
    path.components().try_for_each(|part| match part {
        Component::Normal(name) if !keeps_name(&name.to_string_lossy()) => {
            Err(std::io::Error::other(format!("this system would change the name '{}'", name.display())))
        }
        _ => Ok(()),
    })
}

fn file_beside(path: &Path) -> std::io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    if let Some(file) = folder.ancestors().find(|ancestor| ancestor.is_file()) {
        return Err(std::io::Error::other(format!("{} is a file, not a folder", file.display())));
    }
    std::fs::create_dir_all(folder)?;
    let mut name = hidden_name();
    if let Some(permissions) = permissions_for(path) {
        name.permissions(permissions);
    }
    name.tempfile_in(folder)
}

/// On Windows, `TempPath::persist` fails if the old file is open, and `rename` does not.
fn replace(temporary: TempPath, path: &Path) -> std::io::Result<()> {
    let kept = temporary.keep()?;
    std::fs::rename(&kept, path).inspect_err(|_| _ = std::fs::remove_file(&kept))
}

pub(super) fn hidden_name() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".sedonaj-").suffix(".part");
    builder
}

fn exists(location: &str) -> Error {
    Error::query(format!("{} exists already; the option overwrite=true replaces it", redact(location)))
}

pub(super) fn unwritable(location: &str, error: std::io::Error) -> Error {
    failed(location, format_args!("cannot write: {error}"))
}

impl Upload {
    /// Where to write the bytes.
    pub fn file(&self) -> &std::fs::File {
        &self.file
    }

    /// The file's path until it is committed, for a library that writes by name.
    pub fn path(&self) -> &Path {
        &self.written.temporary
    }

    /// A nameless file for passing data, on the same disk.
    pub fn scratch(&self) -> Result<std::fs::File> {
        tempfile::tempfile_in(self.path().parent().unwrap_or(self.path())).map_err(|error| self.error(error))
    }

    /// The error for a failure to write to [`Self::file`].
    pub fn error(&self, error: std::io::Error) -> Error {
        unwritable(&self.written.location, error)
    }

    pub(super) fn close(self) -> Written {
        self.written
    }

    /// Gives the file its name.
    pub async fn commit(self) -> Result<()> {
        self.close().commit().await
    }

    /// Commits, and deletes the files that described an earlier one. `sidecars` names them for a location.
    pub async fn commit_without(self, sidecars: impl Fn(&str) -> Vec<String>) -> Result<()> {
        let Written { stores, location, target, .. } = &self.written;
        let (stores, mut stale) = (stores.clone(), sidecars(location));
        if let Target::Local(path) = target
            && local_path(location).is_some_and(|named| named.is_symlink())
        {
            stale.extend(sidecars(&path.to_string_lossy()));
        }
        self.commit().await?;
        beyond_cancelling(async move {
            let removals: Vec<_> = stale.into_iter().map(|sidecar| stores.remove_sidecar(sidecar)).collect();
            try_join_all(removals).await.map(drop)
        })
        .await
    }
}

impl Written {
    /// Only spares the work of writing in vain: committing does not rely on it.
    async fn check_vacant(&self) -> Result<()> {
        if let (Target::Object(bucket, key), false) = (&self.target, self.overwrite)
            && self.stores.client(bucket).await?.head(key, &self.location).await?.is_some()
        {
            return Err(exists(&self.location));
        }
        Ok(())
    }

    pub async fn commit(self) -> Result<()> {
        let Self { stores, location, overwrite, temporary, target } = self;
        match target {
            Target::Local(path) => {
                let persisted = if overwrite {
                    replace(temporary, &path)
                } else {
                    temporary.persist_noclobber(path).map_err(Into::into)
                };
                persisted.map_err(|error| match error.kind() {
                    ErrorKind::AlreadyExists => exists(&location),
                    _ => unwritable(&location, error),
                })
            }
            Target::Object(bucket, key) => {
                let file = std::fs::File::open(&temporary).map_err(|error| unwritable(&location, error))?;
                let client = stores.client(&bucket).await?;
                let object =
                    object::Object { client, service: bucket.service, key, location: location.clone(), overwrite };
                object.send(&file, &stores).await.inspect(|()| stores.forget_absence(&location))
            }
        }
    }
}
