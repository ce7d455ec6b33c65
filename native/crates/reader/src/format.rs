//! What a file format provides: a [`Format`] opens a location as a [`Dataset`], which gives its pixels.
//!
//! Calls run on tokio's workers, many at once, and are cancelled by being dropped. They may read local files and
//! decode on the calling thread, since the reader spreads bundles over the cores. The reader adds the location to
//! their errors.

mod attributes;
mod variables;

use std::any::Any;
use std::sync::Arc;

use async_trait::async_trait;
use sedonaj_model::packing::Packing;
use sedonaj_model::{Axis, Block, Error, Raster, Result, Stored};
use sedonaj_store::Probe;

pub use self::attributes::Attributes;
pub use self::variables::{Container, Variable, Variables, arrow_type};
use crate::{Claimed, Layout, LoadRequest, Metadata, OpenOptions, Scope};

/// What a location is opened for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    Raster,
    /// A dataset that has [`Dataset::variables`].
    Cube,
}

/// What a format can tell of a location before anything is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    No,
    /// It is tried in the order of the list of formats, unless another format is sure.
    Maybe,
    Yes,
}

#[derive(Clone)]
pub enum Opened {
    Dataset(Arc<dyn Dataset>),
    /// The location is not in this format at all.
    Foreign,
    /// The location is left to the next format. If none opens it, this is part of the error.
    Declined(Error),
}

#[async_trait]
pub trait Format: Any + Send + Sync {
    /// What bands and the option `format` call it. Stored bands hold it, so it never changes.
    fn key(&self) -> &'static str;

    /// Further keys that its bands may hold.
    fn other_keys(&self) -> &'static [&'static str] {
        &[]
    }

    /// Makes no request. The default suits a format whose files are told by their first bytes.
    fn claims(&self, probe: &Probe, _wanted: Wanted) -> Claim {
        if probe.is_folder() { Claim::No } else { Claim::Maybe }
    }

    /// Reads the header, at most once in a query. All formats that are tried share the probe, and so one request.
    async fn open(&self, probe: &mut Probe, scope: &Scope) -> Result<Opened>;
}

/// An open file or store. It may outlive the query that opened it, so it must not hold the [`Scope`].
#[async_trait]
pub trait Dataset: Any + Send + Sync {
    /// What `RS_FromPath` gives: a raster of unloaded bands.
    async fn raster(&self, options: &OpenOptions, scope: &Scope) -> Result<Raster>;

    /// What the file says of a source's stored numbers. `pinned` are the axes on which the band is one step of it.
    async fn metadata(&self, source: &Stored, pinned: &[Axis], scope: &Scope) -> Result<Metadata>;

    /// Asked once per query and source. It refuses a source that is not as its band claims.
    async fn layout(&self, source: &Claimed, scope: &Scope) -> Result<Layout>;

    /// The stored numbers, or the mask, for each request, in order. Those that are needed together come in one call.
    async fn load(&self, requests: &[LoadRequest], scope: &Scope) -> Result<Vec<Block>>;

    /// How the reader makes values of the stored numbers, for a band whose URI has `unscale=true`.
    async fn packing(&self, _source: &Stored, _scope: &Scope) -> Result<Packing> {
        Err(Error::data("the band's URI has unscale=true, which this format does not know"))
    }

    /// A format that knows more ways in which these files state their place. It is asked for a raster that has no
    /// CRS here, or that cannot be had with the given options.
    fn adviser(&self) -> Option<&'static str> {
        None
    }

    /// The named arrays of a format that can hold cubes.
    fn variables(&self) -> Option<&dyn Variables> {
        None
    }

    /// About the most memory that it will hold, if it depends only on files that were opened through the probe.
    /// The context then keeps it for later queries, for as long as those files stay the same.
    fn kept_bytes(&self) -> Option<usize> {
        None
    }
}
