//! The files of one statement, which get their names only once it has succeeded.
//!
//! DataFusion's writers finish their files even when the query beneath them fails.

use std::io::Write;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use futures::{FutureExt, StreamExt, TryStreamExt};
use object_store::{MultipartUpload, PutPayload, PutResult, Result as StoreResult, UploadPart};
use parking_lot::Mutex;
use sedonaj_raster::{Error, Result};

use super::tables::wrap;
use super::upload::Written;
use super::{Stores, Upload};

const COMMITTED_AT_ONCE: usize = 4;

/// Dropping it removes the files.
#[derive(Default)]
pub struct Staged {
    files: Mutex<Vec<Written>>,
    failure: OnceLock<Error>,
}

impl Staged {
    pub(super) async fn create(self: Arc<Self>, stores: &Stores, location: &str) -> Result<StagedFile> {
        let upload = stores.create(location, true).await.map_err(|error| self.failed(error))?;
        Ok(StagedFile { upload: Some(upload), staged: self })
    }

    fn failed(&self, error: Error) -> Error {
        self.failure.get_or_init(|| error).clone()
    }

    /// Why a file could not be written, which DataFusion's text writers do not pass on.
    pub fn failure(&self) -> Option<Error> {
        self.failure.get().cloned()
    }

    pub async fn commit(&self) -> Result<()> {
        let commits: Vec<_> = self.files.lock().drain(..).map(Written::commit).collect();
        futures::stream::iter(commits).buffer_unordered(COMMITTED_AT_ONCE).try_collect().await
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
