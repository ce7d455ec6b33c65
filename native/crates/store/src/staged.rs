//! The files of one statement, which get their names only once it has succeeded.
//!
//! DataFusion's writers finish their files even when the query beneath them fails.

mod folder;

use std::io::Write;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use futures::{FutureExt, StreamExt, TryStreamExt};
use object_store::{MultipartUpload, PutPayload, PutResult, Result as StoreResult, UploadPart};
use parking_lot::Mutex;
use sedonaj_model::{Error, Result};

use self::folder::Folder;
use super::upload::{Provisional, Written, beyond_cancelling};
use super::{Stores, Upload, wrap};

const COMMITTED_AT_ONCE: usize = 4;

/// Dropping it removes the files.
#[derive(Default)]
pub struct Staged {
    files: Mutex<Vec<Written>>,
    failure: OnceLock<Error>,
    folder: Option<Folder>,
    keeps_existing: bool,
}

impl Staged {
    /// For one file, which is an error if it exists, unless `overwrite`.
    pub fn for_file(overwrite: bool) -> Self {
        Self { keeps_existing: !overwrite, ..Self::default() }
    }

    /// For files that will be all that a folder holds. Unless `overwrite`, it must be empty. With
    /// `writes_rasters`, what the statement itself puts there stays too.
    pub async fn for_folder(location: &str, overwrite: bool, writes_rasters: bool, stores: &Stores) -> Result<Self> {
        let mut folder = Folder { location: location.into(), overwrite, earlier: None };
        folder.check_apart_from_work()?;
        let contents = folder.contents(stores).await?;
        if writes_rasters {
            folder.remember(contents, stores).await;
        }
        Ok(Self { folder: Some(folder), ..Self::default() })
    }

    pub(super) async fn create(self: Arc<Self>, stores: &Stores, location: &str) -> Result<StagedFile> {
        let upload = stores.create(location, !self.keeps_existing).await.map_err(|error| self.failed(error))?;
        Ok(StagedFile { upload: Some(upload), staged: self })
    }

    /// Adds a whole file.
    pub async fn put(&self, stores: &Stores, location: &str, bytes: &[u8]) -> Result<()> {
        let upload = stores.create(location, !self.keeps_existing).await?;
        upload.file().write_all(bytes).map_err(|error| upload.error(error))?;
        self.files.lock().push(upload.close());
        Ok(())
    }

    fn failed(&self, error: Error) -> Error {
        self.failure.get_or_init(|| error).clone()
    }

    /// Why a file could not be written, which DataFusion's text writers do not pass on.
    pub fn failure(&self) -> Option<Error> {
        self.failure.get().cloned()
    }

    /// Names all the files or none, and only then deletes those that they replace.
    pub async fn commit(&self, stores: &Stores) -> Result<()> {
        let replaced = match &self.folder {
            Some(folder) => Some(folder.vacate(stores).await?),
            None => None,
        };
        let files = std::mem::take(&mut *self.files.lock());
        // Only a lone file takes a name that may be an older one's, and it fails or succeeds whole.
        let fresh = files.iter().filter(|_| files.len() > 1).map(|file| file.location.clone());
        let provisional = Provisional::new(stores, fresh.collect());
        let commits: Vec<_> = files.into_iter().map(Written::commit).collect();
        let committed = futures::stream::iter(commits).buffer_unordered(COMMITTED_AT_ONCE).try_collect().await;
        provisional.settle(committed).await?;
        let (Some(replaced), stores) = (replaced, stores.clone()) else { return Ok(()) };
        beyond_cancelling(async move { replaced.delete(&stores).await }).await
    }
}

pub(super) struct StagedFile {
    /// `None` once it is complete or aborted.
    upload: Option<Upload>,
    staged: Arc<Staged>,
}

#[async_trait]
impl MultipartUpload for StagedFile {
    fn put_part(&mut self, payload: PutPayload) -> UploadPart {
        let append = |upload: &Upload| {
            let written = payload.iter().try_for_each(|bytes| upload.file().write_all(bytes));
            written.map_err(|error| wrap(self.staged.failed(upload.error(error))))
        };
        std::future::ready(self.upload.as_ref().map_or(Ok(()), append)).boxed()
    }

    async fn complete(&mut self) -> StoreResult<PutResult> {
        self.staged.files.lock().extend(self.upload.take().map(Upload::close));
        Ok(PutResult { e_tag: None, version: None })
    }

    async fn abort(&mut self) -> StoreResult<()> {
        self.upload = None;
        Ok(())
    }
}

impl std::fmt::Debug for StagedFile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("StagedFile")
    }
}
