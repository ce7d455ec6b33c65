//! Deleting what a write replaces, and what a failed one leaves.

use object_store::ObjectStoreExt;
use sedonaj_model::{Error, ErrorKind, Result};

use crate::{Place, Stores, failed, local, local_path};

impl Stores {
    /// Deletes a file if it is there, and a link rather than what it leads to.
    pub(crate) async fn remove(&self, location: &str) -> Result<()> {
        if let Some(path) = local_path(location) {
            return match std::fs::remove_file(path) {
                Err(error) if !local::is_absent(&error) => {
                    Err(failed(location, format_args!("cannot delete: {error}")))
                }
                _ => Ok(()),
            };
        }
        let Place::Object(bucket, key) = self.place(location)? else { return Ok(()) };
        let client = self.client(&bucket).await?;
        match client.store.delete(&key).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(client.error(location, &error)),
        }
    }

    /// Asks first, so that only whoever has something to delete needs the right to.
    pub(super) async fn remove_sidecar(&self, location: String) -> Result<()> {
        let is_there = match self.place(&location) {
            Ok(Place::Local(path)) => path.is_file(),
            Ok(Place::Object(bucket, key)) => {
                let client = self.client(&bucket).await?;
                match client.store.head(&key).await {
                    Ok(_) => true,
                    // S3 denies an absent key to those who may not list.
                    Err(object_store::Error::NotFound { .. } | object_store::Error::PermissionDenied { .. }) => false,
                    Err(error) => return Err(client.error(&location, &error)),
                }
            }
            Ok(Place::Web(_)) | Err(_) => false,
        };
        if is_there { self.remove(&location).await } else { Ok(()) }
    }
}

/// Runs to its end even if the query is cancelled, for work that must not be left half done.
pub(crate) async fn beyond_cancelling(work: impl Future<Output = Result<()>> + Send + 'static) -> Result<()> {
    tokio::spawn(work).await.map_err(|error| Error::new(ErrorKind::Internal, error.to_string()))?
}

/// Files that are deleted again if the work that they belong to fails or is cancelled.
pub(crate) struct Provisional {
    stores: Stores,
    locations: Vec<String>,
}

impl Provisional {
    pub fn new(stores: &Stores, locations: Vec<String>) -> Self {
        Self { stores: stores.clone(), locations }
    }

    pub async fn settle(mut self, outcome: Result<()>) -> Result<()> {
        match outcome {
            Ok(()) => self.locations.clear(),
            Err(_) => _ = beyond_cancelling(self.removal()).await,
        }
        outcome
    }

    fn removal(&mut self) -> impl Future<Output = Result<()>> + use<> {
        let (stores, locations) = (self.stores.clone(), std::mem::take(&mut self.locations));
        async move {
            for location in locations {
                if let Err(error) = stores.remove(&location).await {
                    log::warn!("a file of a failed write may remain: {error}");
                }
            }
            Ok(())
        }
    }
}

impl Drop for Provisional {
    fn drop(&mut self) {
        if let (false, Ok(runtime)) = (self.locations.is_empty(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(self.removal());
        }
    }
}
