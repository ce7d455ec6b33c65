//! Sending a file to a bucket, which itself decides whether the name is still free.

use std::fs::File;

use futures::{StreamExt, TryStreamExt};
use object_store::path::Path as Key;
use object_store::{Error as StoreError, MultipartUpload, ObjectStoreExt, PutMode, PutPayload};
use sedonaj_model::{Error, Result};

use super::{Provisional, beyond_cancelling, exists};
use crate::bucket::Client;
use crate::conditional::IS_CONDITIONAL;
use crate::place::Service;
use crate::{Stores, local};

/// S3 takes at most 10,000 parts, of 5 MiB or more.
const SMALLEST_PART: u64 = 8 << 20;
const MOST_PARTS: u64 = 10_000;
const PARTS_AT_ONCE: usize = 4;

pub(super) struct Object {
    pub client: Client,
    pub service: Service,
    pub key: Key,
    pub location: String,
    pub overwrite: bool,
}

impl Object {
    pub async fn send(self, file: &File, stores: &Stores) -> Result<()> {
        let size = local::info(file, &self.location)?.size;
        if size <= SMALLEST_PART {
            return self.put(self.part(file, 0, size)?).await;
        }
        // Only S3 takes our condition on an upload in parts. Elsewhere an empty object wins the name, and does so
        // first, because on Azure it would discard the parts.
        let mut claimed = Vec::new();
        if !self.overwrite && self.service != Service::S3 {
            self.put(PutPayload::new()).await?;
            claimed.push(self.location.clone());
        }
        let claim = Provisional::new(stores, claimed);
        let parts = self.put_parts(file, size).await;
        beyond_cancelling(async move { claim.settle(async { self.complete(parts?).await }.await).await }).await
    }

    fn part(&self, file: &File, start: u64, length: u64) -> Result<PutPayload> {
        let mut bytes = vec![0; length as usize];
        local::read_at(file, start, &mut bytes, &self.location).map(|()| bytes.into())
    }

    async fn put(&self, bytes: PutPayload) -> Result<()> {
        let mode = if self.overwrite { PutMode::Overwrite } else { PutMode::Create };
        self.client.store.put_opts(&self.key, bytes, mode.into()).await.map(drop).map_err(|error| self.refused(&error))
    }

    async fn put_parts(&self, file: &File, size: u64) -> Result<Unfinished> {
        let (part_size, refused) = (size.div_ceil(MOST_PARTS).max(SMALLEST_PART), |error| self.refused(&error));
        let mut parts = Unfinished(None);
        let upload = parts.0.insert(self.client.store.put_multipart(&self.key).await.map_err(refused)?);
        let put = |start| {
            let sending = self.part(file, start, part_size.min(size - start)).map(|bytes| upload.put_part(bytes));
            async move { sending?.await.map_err(refused) }
        };
        let starts = futures::stream::iter((0..size).step_by(part_size as usize));
        starts.map(put).buffer_unordered(PARTS_AT_ONCE).try_collect::<()>().await?;
        Ok(parts)
    }

    async fn complete(&self, mut parts: Unfinished) -> Result<()> {
        let is_conditional = !self.overwrite && self.service == Service::S3;
        IS_CONDITIONAL.scope(is_conditional, parts.complete()).await.map_err(|error| self.refused(&error))
    }

    fn refused(&self, error: &StoreError) -> Error {
        match error {
            StoreError::AlreadyExists { .. } | StoreError::Precondition { .. } if !self.overwrite => {
                exists(&self.location)
            }
            _ => self.client.error(&self.location, error),
        }
    }
}

/// Aborts an upload that fails or is cancelled, whose parts would otherwise stay and be charged for.
struct Unfinished(Option<Box<dyn MultipartUpload>>);

impl Unfinished {
    async fn complete(&mut self) -> object_store::Result<()> {
        if let Some(upload) = &mut self.0 {
            upload.complete().await?;
        }
        self.0 = None;
        Ok(())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        if let (Some(mut upload), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async move { upload.abort().await });
        }
    }
}
