//! Reading and writing bytes in files, on web servers and in buckets.
//!
//! A location is a path or a `file`, `http(s)`, `s3`, `gs` or `az` URL. Every access resolves it
//! through [`Stores::place`], which is where a context is confined to its allowed locations.

mod allowed;
mod beside;
mod bucket;
mod conditional;
mod credentials;
mod encoding;
mod file;
mod http;
mod list;
mod local;
mod place;
mod probe;
mod redact;
mod retry;
mod settings;
mod staged;
mod tables;
pub mod tasks;
mod transport;
mod upload;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::stream::BoxStream;
use sedonaj_model::{Error, Result};
use sedonaj_system::most_descriptors;
use tempfile::TempPath;
use tokio::sync::Semaphore;

pub use allowed::Allowed;
pub use beside::{Beside, Owner};
pub use credentials::{CredentialSupplier, Credentials};
pub use file::{File, Parts};
pub use http::Request;
pub use list::{Entry, Found};
use place::Place;
pub use place::{is_remote, join, local_path, resolve, split_query};
pub use probe::{Evidence, Head, Probe};
pub use redact::{is_signed, redact, redact_text};
pub use settings::{Setting, StoreSettings};
pub use staged::Staged;
pub use upload::Upload;

/// Enough to hide a bucket's latency, and few enough for a limit of 256 descriptors.
const MOST_REQUESTS_IN_FLIGHT: usize = 128;
/// With more in flight, a needless request delays others by more than it may save.
const FEW_REQUESTS: usize = 8;

pub type Chunks = BoxStream<'static, Result<Bytes>>;

/// The clients, credentials and confinement of one context. Clones share their connections.
#[derive(Clone, Default)]
pub struct Stores {
    shared: Arc<Shared>,
    settings: Arc<StoreSettings>,
}

struct Shared {
    allowed: Allowed,
    web: http::Clients,
    buckets: bucket::Clients,
    supplied: credentials::Supplied,
    absences: beside::Absences,
    in_flight: Semaphore,
    sidecars_in_flight: Semaphore,
}

impl Default for Shared {
    fn default() -> Self {
        let (allowed, web, buckets, supplied, absences) = Default::default();
        let in_flight = Semaphore::new(MOST_REQUESTS_IN_FLIGHT);
        let sidecars_in_flight = Semaphore::new((most_descriptors() / 8).clamp(1, 2 * MOST_REQUESTS_IN_FLIGHT));
        Self { allowed, web, buckets, supplied, absences, in_flight, sidecars_in_flight }
    }
}

/// Where a request waits for its turn. Sidecars have their own, so that they run beside the headers.
#[derive(Clone, Copy)]
enum Lane {
    Files,
    Sidecars,
}

/// Which bytes of a file to read. A range or suffix is cut short where the file ends.
#[derive(Clone, Debug)]
pub enum Part {
    /// All of a file, which is refused if it has more bytes than this.
    Whole {
        most: u64,
    },
    Range(Range<u64>),
    Suffix(u64),
}

impl Part {
    /// The bytes that it is of a file of this size.
    pub fn within(&self, size: u64, location: &str) -> Result<Range<u64>> {
        match *self {
            Self::Whole { most } if size > most => Err(too_large(location, most)),
            Self::Whole { .. } => Ok(0..size),
            Self::Range(Range { start, end }) => Ok(start.min(size)..end.max(start).min(size)),
            Self::Suffix(length) => Ok(size.saturating_sub(length)..size),
        }
    }
}

/// The state of a file when it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Info {
    pub size: u64,
    /// Changes whenever the file does. Some web servers give nothing to tell that by.
    pub version: Option<Arc<str>>,
}

impl Info {
    fn remote(size: u64, validator: Option<&str>) -> Self {
        Self { size, version: validator.map(|validator| format!("{size}:{validator}").into()) }
    }
}

/// Some bytes of a file.
#[derive(Clone, Debug)]
pub struct Piece {
    pub info: Info,
    pub bytes: Bytes,
    ranges: Ranges,
}

/// How other parts of a file can be had.
#[derive(Clone, Debug)]
enum Ranges {
    Served,
    /// The server sent the file from its start although a range was asked for.
    Ignored,
    /// It had to be downloaded whole.
    Copied(Arc<TempPath>),
}

impl Stores {
    pub fn new(allowed: Allowed) -> Self {
        Self { shared: Arc::new(Shared { allowed, ..Shared::default() }), settings: Arc::default() }
    }

    /// The same stores under other `sedona.s3.*`, `sedona.gcs.*` and `sedona.azure.*` settings.
    pub fn with_settings(&self, settings: Arc<StoreSettings>) -> Self {
        Self { shared: self.shared.clone(), settings }
    }

    /// From now on, buckets' credentials come from `supplier` where it has any.
    pub fn supply_credentials(&self, supplier: Arc<dyn CredentialSupplier>) {
        self.shared.supplied.set_supplier(supplier);
    }

    /// Whether only some locations are allowed.
    pub fn is_confined(&self) -> bool {
        self.shared.allowed.is_confined()
    }

    /// Refuses a location that other code, such as GDAL, must not read. When confined, that includes
    /// any path that does not exist, since GDAL would take it for a connection string.
    pub fn check(&self, location: &str) -> Result<()> {
        if !self.is_confined() {
            return Ok(());
        }
        match self.place(location)? {
            Place::Local(path) if !path.exists() => Err(not_found(location)),
            _ => Ok(()),
        }
    }

    /// Whether many requests are in flight.
    pub fn is_busy(&self) -> bool {
        self.shared.in_flight.available_permits() + FEW_REQUESTS < MOST_REQUESTS_IN_FLIGHT
    }

    fn place(&self, location: &str) -> Result<Place> {
        self.shared.allowed.admit(Place::parse(location)?, location)
    }

    /// Reads with one request. `None` means that there is no such file.
    pub async fn read(&self, location: &str, part: Part) -> Result<Option<Piece>> {
        self.read_place(Lane::Files, &self.place(location)?, location, part).await
    }

    async fn read_place(&self, lane: Lane, place: &Place, location: &str, part: Part) -> Result<Option<Piece>> {
        let turn = match lane {
            Lane::Files => self.shared.in_flight.acquire(),
            Lane::Sidecars => self.shared.sidecars_in_flight.acquire(),
        };
        match place {
            Place::Local(path) => local::read(path, location, &part),
            Place::Web(url) => {
                let _turn = turn.await;
                http::read(self, url, location, part).await
            }
            Place::Object(bucket, key) => {
                let client = self.client(bucket).await?;
                let _turn = turn.await;
                client.read(key, location, part).await
            }
        }
    }

    /// All of a file that must exist, and have at most `most` bytes.
    pub async fn read_whole(&self, location: &str, most: u64) -> Result<Bytes> {
        Ok(self.read(location, Part::Whole { most }).await?.ok_or_else(|| not_found(location))?.bytes)
    }

    /// As [`Self::read_whole`], and where the document really lies, after redirects. Only a web server takes `request`.
    pub async fn read_document(&self, location: &str, request: &Request, most: u64) -> Result<(String, Bytes)> {
        let Place::Web(url) = self.place(location)? else {
            return Ok((location.to_owned(), self.read_whole(location, most).await?));
        };
        let _turn = self.shared.in_flight.acquire().await;
        http::read_document(self, &url, location, request, most).await?.ok_or_else(|| not_found(location))
    }

    /// All of a file that must exist, piece by piece. A broken download is resumed.
    pub async fn stream(&self, location: &str) -> Result<BoxStream<'static, Result<Bytes>>> {
        let stream = match self.place(location)? {
            Place::Local(path) => local::stream(&path, location)?,
            Place::Web(url) => http::stream(self, &url, location, None).await?,
            Place::Object(bucket, key) => self.client(&bucket).await?.stream(&key, location).await?,
        };
        stream.ok_or_else(|| not_found(location))
    }

    /// The settings and credentials for the bucket that holds `location`, named as after
    /// `sedona.s3.` and its like. Empty for anything else, a loader's own kind of URI included.
    pub async fn options(&self, location: &str) -> Result<BTreeMap<String, String>> {
        match Place::parse(location) {
            Ok(Place::Object(bucket, _)) => self.bucket_options(&bucket).await,
            _ => Ok(BTreeMap::new()),
        }
    }
}

impl std::fmt::Debug for Stores {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Stores")
    }
}

/// The error for a file that must exist.
pub fn not_found(location: &str) -> Error {
    Error::data(format!("{}: no such file", redact(location)))
}

/// The error for a file whose version is no longer the one that the query began with.
pub fn changed(location: &str) -> Error {
    Error::io(format!("{}: the file changed while the query was reading it; run it again", redact(location)))
}

fn too_large(location: &str, most: u64) -> Error {
    Error::data(format!("{}: the file is larger than the limit of {most} bytes", redact(location)))
}

fn failed(location: &str, cause: impl std::fmt::Display) -> Error {
    Error::io(format!("{}: {cause}", redact(location)))
}

fn wrap(error: Error) -> object_store::Error {
    object_store::Error::Generic { store: "storage", source: Box::new(error) }
}

/// The cause of an error that a server gave as its considered answer.
struct Denial;

fn denied(location: &str, cause: impl std::fmt::Display) -> Error {
    failed(location, cause).with_cause(Arc::new(Denial))
}

fn is_denial(error: &Error) -> bool {
    error.cause().is_some_and(|cause| cause.is::<Denial>())
}
