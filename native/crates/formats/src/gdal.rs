//! The formats that only GDAL reads. Java calls the library; this side decides what it may open, counts its
//! memory, and makes cubes and tables of its answers.

mod arrays;
mod classic_netcdf;
mod confinement;
mod describe;
mod inner_names;
mod loader;
mod package;
mod remote;
mod vectors;

use std::sync::{Arc, Weak};

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use async_trait::async_trait;
use parking_lot::Mutex;
use sedonaj_model::{Error, Result};
use sedonaj_reader::{Loader, Query, Reader, Reservation, Scope};
use sedonaj_store::{Part, Piece, changed, is_remote, local_path, not_found, redact, redact_text};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use loader::GdalFormat;
pub use package::Package;
pub use vectors::Layer;

/// The loader of 2-D bands, as GDAL's raster drivers show them.
pub const FORMAT: &str = "gdal";
/// The loader of whole N-dimensional variables. Its URIs are `<location>#array=<path>`.
pub const ARRAY_FORMAT: &str = "gdal-array";

const SIGNATURE_BYTES: usize = 8;
const MOST_CACHE_BYTES: usize = 128 << 20;

/// Java's `GdalService`.
#[async_trait]
pub trait Service: Send + Sync {
    /// The first value of the first column is a request in JSON. Other columns are rows to write.
    async fn call(&self, request: RecordBatch) -> Result<Vec<u8>>;
}

pub(crate) struct Gdal {
    service: Arc<dyn Service>,
    /// The room for GDAL's block cache, which the queries that use GDAL at one time share.
    cache: Mutex<Weak<Reservation>>,
    mounts: Arc<remote::Mounts>,
    bands: Arc<dyn Loader>,
    arrays: Arc<dyn Loader>,
}

/// Answers GDAL, which wants a part of a remote file that a query has it read.
pub async fn read_remote(reader: &Reader, request: &[u8]) -> Result<Vec<u8>> {
    Gdal::serving(reader)?.mounts.answer(parse(request)?).await
}

impl Gdal {
    fn of(query: &Query) -> Result<Arc<Self>> {
        Self::serving(query.reader())
    }

    fn serving(reader: &Reader) -> Result<Arc<Self>> {
        reader.format::<GdalFormat>().unwrap_or_default().served()
    }

    async fn send(&self, request: &Value, rows: &[ArrayRef]) -> Result<Vec<u8>> {
        let (text, count) = (request.to_string(), rows.first().map_or(1, |column| column.len()));
        let first: ArrayRef = Arc::new((0..count).map(|row| (row == 0).then_some(&text)).collect::<StringArray>());
        let columns = [&first].into_iter().chain(rows).enumerate();
        let batch = RecordBatch::try_from_iter(columns.map(|(index, column)| (index.to_string(), column.clone())))?;
        self.service.call(batch).await.map_err(without_secrets)
    }

    fn reserve_cache(&self, query: &Scope) -> Arc<Reservation> {
        let mut shared = self.cache.lock();
        shared.upgrade().unwrap_or_else(|| {
            let bytes = query.memory().limit().map_or(usize::MAX, |limit| limit / 8).min(MOST_CACHE_BYTES);
            let room = Arc::new(query.memory().force_reserve(bytes));
            *shared = Arc::downgrade(&room);
            room
        })
    }
}

/// GDAL's messages quote whole URLs.
fn without_secrets(error: Error) -> Error {
    let message = error.to_string();
    let shown = redact_text(&message);
    if shown == message { error } else { Error::new(error.kind(), shown) }
}

/// A location that GDAL may open in this query, and of which it holds nothing out of date.
struct Admitted {
    gdal: Arc<Gdal>,
    location: String,
    version: Option<Arc<str>>,
    signature: Vec<u8>,
    /// While this lasts, GDAL can read a remote location.
    mount: Option<Arc<remote::Mount>>,
    _cache: Arc<Reservation>,
}

impl Admitted {
    async fn of(location: &str, query: &Query) -> Result<Arc<Self>> {
        Self::by(Gdal::of(query)?, location, confinement::Origin::User, query).await
    }

    async fn by(gdal: Arc<Gdal>, location: &str, origin: confinement::Origin, query: &Scope) -> Result<Arc<Self>> {
        query.once(location, Self::new(gdal, location, origin, query)).await
    }

    async fn new(gdal: Arc<Gdal>, location: &str, origin: confinement::Origin, query: &Scope) -> Result<Self> {
        confinement::check_name(location, origin, query)?;
        let (version, signature, mount) = if is_remote(location) && !location.starts_with("vrt://") {
            let mount = gdal.mounts.mount(location, query.stores()).await?;
            (mount.version(), mount.head()[..mount.head().len().min(SIGNATURE_BYTES)].to_vec(), Some(mount))
        } else {
            let start = local_start(location, query).await?;
            let (version, signature) =
                start.map(|piece| (piece.info.version, piece.bytes.to_vec())).unwrap_or_default();
            (version, signature, None)
        };
        let cache = gdal.reserve_cache(query);
        let request = json!({"op": "refresh", "version": version, "cache_bytes": cache.bytes()});
        let admitted = Self { gdal, location: location.to_owned(), version, signature, mount, _cache: cache };
        admitted.ask::<Value>(request, query).await?;
        confinement::check_contents(&admitted.gdal, location, origin, query).await.map(|()| admitted)
    }

    async fn ask_for_bytes(&self, mut request: Value, query: &Scope) -> Result<Vec<u8>> {
        request["location"] = self.location.as_str().into();
        request["options"] = json!(query.stores().options(&self.location).await?);
        self.gdal.send(&request, &[]).await.map_err(|error| error.within(redact(&self.location)))
    }

    async fn ask<T: DeserializeOwned>(&self, request: Value, query: &Scope) -> Result<T> {
        parse(&self.ask_for_bytes(request, query).await?)
    }

    /// GDAL itself would mix the blocks of a file that is replaced while it is open. A mount minds that too.
    async fn check_unchanged(&self, query: &Scope) -> Result<()> {
        if self.mount.is_none()
            && self.version.is_some()
            && local_start(&self.location, query).await?.and_then(|piece| piece.info.version) != self.version
        {
            return Err(changed(&self.location));
        }
        Ok(())
    }
}

/// `None` for a folder or a connection string.
async fn local_start(location: &str, query: &Scope) -> Result<Option<Piece>> {
    if !local_path(location).is_some_and(|path| path.is_file()) {
        return Ok(None);
    }
    let piece = query.stores().read(location, Part::Range(0..SIGNATURE_BYTES as u64)).await?;
    piece.ok_or_else(|| not_found(location)).map(Some)
}

fn parse<T: DeserializeOwned>(answer: &[u8]) -> Result<T> {
    serde_json::from_slice(answer).map_err(|error| Error::data(format!("GDAL's answer is malformed: {error}")))
}
