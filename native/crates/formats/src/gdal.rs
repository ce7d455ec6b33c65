//! The formats that only GDAL reads. Java calls the library; this side decides what it may open, under which name
//! and with which options, counts its memory, and makes rasters, cubes and tables of its answers.

mod arrays;
mod confinement;
mod copy;
mod dataset;
mod describe;
mod file;
mod inner_names;
mod known;
mod options;
mod package;
mod protocol;
mod remote;
mod vectors;

use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock, Weak};

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::buffer::Buffer;
use async_trait::async_trait;
use lru::LruCache;
use parking_lot::Mutex;
use sedonaj_model::memory::Reservation;
use sedonaj_model::{Error, Result};
use sedonaj_reader::format::{Claim, Format, Opened, Wanted};
use sedonaj_reader::{Query, Scope};
use sedonaj_store::{Probe, redact_text};
use serde::de::DeserializeOwned;

pub use self::package::Package;
pub use self::protocol::Service;
use self::protocol::{Handle, Question, Request};
pub use self::vectors::Layer;

/// The key of 2-D bands, as GDAL's raster drivers show them.
const FORMAT: &str = "gdal";
/// The key of whole N-dimensional variables.
const ARRAY_FORMAT: &str = "gdal-array";
const VRT: &str = "VRT";

const MOST_CACHE_BYTES: usize = 128 << 20;
const MOST_KNOWN: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

/// It claims nothing until it is served.
#[derive(Default)]
pub struct GdalFormat(OnceLock<Arc<Gdal>>);

struct Gdal {
    service: Box<dyn Service>,
    /// The room for GDAL's block cache, which the queries that use GDAL at one time share.
    cache: Mutex<Weak<Reservation>>,
    mounts: Arc<remote::Mounts>,
    /// By GDAL's path.
    known: Mutex<LruCache<String, Arc<known::Known>>>,
}

impl GdalFormat {
    pub const KEY: &str = FORMAT;

    /// GDAL comes to [`Self::read_remote`] for the paths that begin with `mounts`.
    pub fn serve(&self, service: Box<dyn Service>, mounts: String) {
        let (mounts, known) = (Arc::new(remote::Mounts::new(mounts)), Mutex::new(LruCache::new(MOST_KNOWN)));
        self.0.get_or_init(|| Arc::new(Gdal { service, cache: Mutex::default(), mounts, known }));
    }

    /// Answers GDAL, which wants a part of a remote file that a query has it read.
    pub async fn read_remote(&self, request: &[u8]) -> Result<Vec<u8>> {
        self.served()?.mounts.answer(parse(request)?).await
    }

    fn served(&self) -> Result<&Arc<Gdal>> {
        self.0.get().ok_or_else(|| Error::query("this context has no GDAL"))
    }
}

#[async_trait]
impl Format for GdalFormat {
    fn key(&self) -> &'static str {
        FORMAT
    }

    fn other_keys(&self) -> &'static [&'static str] {
        &[ARRAY_FORMAT]
    }

    /// It is sure of what is no file at all: a name such as `NETCDF:"a.nc":tas` or `/vsizip/a.zip/b.tif`.
    fn claims(&self, probe: &Probe, _: Wanted) -> Claim {
        let location = probe.location();
        let is_driver =
            |name: &str| name.len() > 1 && name.bytes().all(|letter| letter.is_ascii_alphanumeric() || letter == b'_');
        let has_driver =
            location.split_once(':').is_some_and(|(name, rest)| is_driver(name) && !rest.starts_with("//"));
        let is_special = has_driver || location.starts_with("/vsi") || location.starts_with("vrt://");
        match self.0.get() {
            None => Claim::No,
            Some(_) if is_special && probe.path().is_none_or(|path| !path.exists()) => Claim::Yes,
            Some(_) => Claim::Maybe,
        }
    }

    async fn open(&self, probe: &mut Probe, scope: &Scope) -> Result<Opened> {
        if let Err(reason) = check_enabled(scope) {
            return Ok(Opened::Declined(reason));
        }
        Ok(Opened::Dataset(file::File::probed(self.served()?, probe, scope).await?))
    }
}

impl Gdal {
    fn of(query: &Query) -> Result<Arc<Self>> {
        check_enabled(query)?;
        query.reader().format::<GdalFormat>().unwrap_or_default().served().cloned()
    }

    async fn send(&self, request: &Request<'_>, rows: &[ArrayRef]) -> Result<Vec<u8>> {
        self.service.bytes(call(request, rows)?).await.map_err(without_secrets)
    }

    async fn ask<T: DeserializeOwned>(&self, request: &Request<'_>) -> Result<T> {
        parse(&self.send(request, &[]).await?)
    }

    async fn inspect<T: DeserializeOwned>(&self, file: Handle, question: Question) -> Result<T> {
        self.ask(&Request::Inspect { file, question }).await
    }

    async fn buffers(&self, request: &Request<'_>) -> Result<Vec<Buffer>> {
        self.service.buffers(call(request, &[])?).await.map_err(without_secrets)
    }

    fn reserve_cache(&self, scope: &Scope) -> Arc<Reservation> {
        let mut shared = self.cache.lock();
        shared.upgrade().unwrap_or_else(|| {
            let bytes = scope.memory().limit().map_or(usize::MAX, |limit| limit / 8).min(MOST_CACHE_BYTES);
            let room = Arc::new(scope.memory().force_reserve(bytes));
            *shared = Arc::downgrade(&room);
            room
        })
    }
}

fn check_enabled(scope: &Scope) -> Result<()> {
    match scope.is_disabled(FORMAT) {
        true => Err(Error::query("this format needs GDAL, and sedona.gdal.enabled is false")),
        false => Ok(()),
    }
}

fn call(request: &Request, rows: &[ArrayRef]) -> Result<RecordBatch> {
    let text = serde_json::to_string(request).expect("its maps have keys of text");
    let count = rows.first().map_or(1, |column| column.len());
    let first: ArrayRef = Arc::new((0..count).map(|row| (row == 0).then_some(&text)).collect::<StringArray>());
    let columns = [&first].into_iter().chain(rows).enumerate();
    Ok(RecordBatch::try_from_iter(columns.map(|(index, column)| (index.to_string(), column.clone())))?)
}

/// GDAL's messages quote whole URLs.
fn without_secrets(error: Error) -> Error {
    let message = error.to_string();
    let shown = redact_text(&message);
    if shown == message { error } else { Error::new(error.kind(), shown) }
}

fn unwritable(error: std::io::Error) -> Error {
    Error::io(format!("cannot keep a temporary copy: {error}"))
}

fn parse<T: DeserializeOwned>(answer: &[u8]) -> Result<T> {
    serde_json::from_slice(answer).map_err(|error| Error::data(format!("GDAL's answer is malformed: {error}")))
}
