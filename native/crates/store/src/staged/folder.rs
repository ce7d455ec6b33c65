//! A folder that a statement fills anew.

use std::path::{Path, PathBuf};

use futures::{StreamExt, TryStreamExt};
use sedonaj_model::{Error, Result};
use tempfile::TempPath;

use crate::upload::{hidden_name, unwritable};
use crate::{Info, Part, Stores, join, local_path, redact};

const DELETED_AT_ONCE: usize = 16;

pub(super) struct Folder {
    pub location: String,
    pub overwrite: bool,
    /// What it held at the start, if the statement may write rasters into it too. Only that is replaced, if unchanged.
    pub earlier: Option<Contents<(String, Option<Info>)>>,
}

/// The files and the subfolders.
type Contents<File> = (Vec<File>, Vec<String>);

async fn state_of(file: String, stores: &Stores) -> (String, Option<Info>) {
    let info = stores.read(&file, Part::Range(0..1)).await.ok().flatten().map(|piece| piece.info);
    (file, info)
}

async fn states_of(files: Vec<String>, stores: &Stores) -> Vec<(String, Option<Info>)> {
    let states: Vec<_> = files.into_iter().map(|file| state_of(file, stores)).collect();
    futures::stream::iter(states).buffered(DELETED_AT_ONCE).collect().await
}

/// What a folder held. Local files wait under hidden names, and get their own back if this is dropped.
#[derive(Default)]
pub(super) struct Replaced {
    hidden: Vec<(TempPath, PathBuf)>,
    objects: Vec<String>,
    /// Each after the one that holds it.
    subfolders: Vec<String>,
}

impl Folder {
    /// The files at any depth, and the subfolders. Hidden ones do not count, and links are not followed.
    pub async fn contents(&self, stores: &Stores) -> Result<Contents<String>> {
        let (mut files, mut subfolders, mut pending) = (Vec::new(), Vec::new(), vec![self.location.clone()]);
        while let Some(folder) = pending.pop() {
            for entry in stores.list(&folder).await?.into_iter().filter(|entry| !entry.name.starts_with('.')) {
                let location = join(&folder, &entry.name);
                if entry.is_folder && !local_path(&location).is_some_and(|path| path.is_symlink()) {
                    subfolders.push(location.clone());
                    pending.push(location);
                } else {
                    self.check_replaceable(&entry.name)?;
                    files.push(location);
                }
            }
        }
        Ok((files, subfolders))
    }

    pub async fn remember(&mut self, (files, subfolders): Contents<String>, stores: &Stores) {
        self.earlier = Some((states_of(files, stores).await, subfolders));
    }

    async fn replaceable(&self, stores: &Stores) -> Result<Contents<String>> {
        let Some((earlier, subfolders)) = &self.earlier else { return self.contents(stores).await };
        let states = states_of(earlier.iter().map(|(file, _)| file.clone()).collect(), stores).await;
        let unchanged = states.into_iter().zip(earlier).filter(|(now, then)| now == *then);
        Ok((unchanged.map(|((file, _), _)| file).collect(), subfolders.clone()))
    }

    fn check_replaceable(&self, file: &str) -> Result<()> {
        if self.overwrite {
            return Ok(());
        }
        Err(Error::query(format!(
            "{} is not empty: it holds {file}; OPTIONS (overwrite true) deletes all that is in it",
            redact(&self.location)
        )))
    }

    /// A slip such as `TO ''` with a variable unset must not empty a project or a disk.
    pub fn check_apart_from_work(&self) -> Result<()> {
        let path = local_path(&self.location).and_then(|path| sedonaj_system::real_path(path).ok());
        if self.overwrite && path.zip(std::env::current_dir().ok()).is_some_and(|(path, work)| work.starts_with(path)) {
            return Err(Error::query(format!(
                "{} holds the working directory, and is never overwritten",
                self.location
            )));
        }
        Ok(())
    }

    pub async fn vacate(&self, stores: &Stores) -> Result<Replaced> {
        let mut replaced = Replaced::default();
        let files;
        (files, replaced.subfolders) = self.replaceable(stores).await?;
        for file in files {
            match local_path(&file) {
                Some(path) => replaced.hidden.push((hide(&path).map_err(|error| unwritable(&file, error))?, path)),
                None => replaced.objects.push(file),
            }
        }
        Ok(replaced)
    }
}

fn hide(path: &Path) -> std::io::Result<TempPath> {
    let hidden = hidden_name().tempfile_in(path.parent().unwrap_or(path))?.into_temp_path();
    std::fs::rename(path, &hidden).map(|()| hidden)
}

impl Replaced {
    pub async fn delete(mut self, stores: &Stores) -> Result<()> {
        self.hidden.clear();
        // Only the empty ones go.
        self.subfolders
            .iter()
            .rev()
            .filter_map(|folder| local_path(folder))
            .for_each(|path| _ = std::fs::remove_dir(path));
        let removals: Vec<_> = self.objects.iter().map(|object| stores.remove(object)).collect();
        futures::stream::iter(removals).buffer_unordered(DELETED_AT_ONCE).try_collect().await
    }
}

impl Drop for Replaced {
    fn drop(&mut self) {
        for (hidden, path) in self.hidden.drain(..) {
            if let Err(failure) = hidden.persist(&path) {
                log::error!("{} stays as {}: {}", path.display(), failure.path.display(), failure.error);
                _ = failure.path.keep();
            }
        }
    }
}
