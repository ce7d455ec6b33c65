//! A user's source of pixels, whose URIs mean nothing to the reader.

use std::sync::Arc;

use async_trait::async_trait;
use sedonaj_model::{Block, Error, Raster, Result};

use crate::{Claimed, Layout, LoadRequest, OpenOptions, Scope};

/// Unlike a dataset, it is asked about many locations in one call. Calls run on tokio's workers, many at once, and
/// are cancelled by being dropped.
#[async_trait]
pub trait Loader: Send + Sync {
    /// A raster of unloaded bands.
    async fn describe(&self, _location: &str, _options: &OpenOptions, _scope: &Scope) -> Result<Raster> {
        Err(Error::query("this format cannot describe a raster; use RS_OutDb"))
    }

    /// A layout for each source, in order. Asked once per query and source.
    async fn layouts(&self, sources: &[Arc<Claimed>], scope: &Scope) -> Result<Vec<Layout>>;

    /// A block for each request, in order: its region, or the whole source. The reader checks the lengths.
    async fn load(&self, requests: &[LoadRequest], scope: &Scope) -> Result<Vec<Block>>;
}
