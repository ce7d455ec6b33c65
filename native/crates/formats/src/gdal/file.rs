//! A location that GDAL may open in one query, and of which it holds nothing out of date.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use sedonaj_model::memory::Reservation;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Scope;
use sedonaj_store::{Head, Part, Probe, changed, redact};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::copy::{Copy, GZIP, Original, PAM};
use super::known::Known;
use super::protocol::{About, Handle, Request};
use super::remote::Mount;
use super::{Gdal, VRT, confinement, inner_names, options, unwritable};
use crate::xml::{self, Element};

const GIVEN: &str = "bytes";
const MOST_SIDECAR_BYTES: u64 = 64 << 20;

pub(super) struct File {
    pub gdal: Arc<Gdal>,
    pub location: Arc<str>,
    /// As GDAL names it.
    pub path: String,
    /// A folder or a connection string has none.
    pub head: Option<Head>,
    /// While this lasts, GDAL can read a remote location.
    pub mount: Option<Arc<Mount>>,
    /// Where bytes that were given in memory lie, since the libraries of NetCDF and HDF read only real files.
    pub given: Option<TempDir>,
    pub known: Arc<Known>,
    reaches_hdf4: bool,
    _cache: Arc<Reservation>,
}

fn write_given(bytes: &[u8]) -> std::io::Result<TempDir> {
    let folder = TempDir::with_prefix("sedonaj-")?;
    std::fs::write(folder.path().join(GIVEN), bytes).map(|()| folder)
}

impl File {
    pub async fn of(gdal: &Arc<Gdal>, location: &str, scope: &Scope) -> Result<Arc<Self>> {
        Self::probed(gdal, &mut Probe::new(scope.stores(), location), scope).await
    }

    pub async fn probed(gdal: &Arc<Gdal>, probe: &mut Probe, scope: &Scope) -> Result<Arc<Self>> {
        let location = probe.location().clone();
        let file = scope.once(&location, Self::new(gdal, probe, scope)).await;
        file.map_err(|error| error.within(redact(&location)))
    }

    async fn new(gdal: &Arc<Gdal>, probe: &mut Probe, scope: &Scope) -> Result<Self> {
        let location = probe.location().clone();
        if location.contains('\0') {
            return Err(Error::query("a location cannot hold a NUL"));
        }
        let given = probe.given().map(|bytes| write_given(bytes)).transpose().map_err(unwritable)?;
        if given.is_none() {
            confinement::check_name(&location, scope)?;
        }
        let is_remote = probe.is_remote() && !location.starts_with("vrt://");
        let is_file = is_remote || given.is_some() || probe.path().is_some_and(Path::is_file);
        let head = if is_file { Some(probe.file().await?) } else { None };
        let version = head.as_ref().and_then(|(file, _)| file.version().cloned());
        let mount =
            head.clone().filter(|_| is_remote).map(|(file, head)| gdal.mounts.mount(file, head, scope.stores()));
        let path = match (&mount, &given) {
            (Some(mount), _) => mount.path(),
            (_, Some(folder)) => folder.path().join(GIVEN).to_string_lossy().into_owned(),
            _ => options::local_name(&location),
        };
        let cache = gdal.reserve_cache(scope);
        let current = || {
            let known = gdal.known.lock().get(&path).cloned();
            known.ok_or(false).and_then(|known| match known.is_current(&version, mount.is_some()) {
                true => Ok(known),
                false => Err(known.is_vrt.load(Relaxed)),
            })
        };
        let known = match current() {
            Ok(known) => known,
            Err(was_vrt) => {
                let downloads = was_vrt || path.to_ascii_lowercase().ends_with(".vrt");
                gdal.ask::<()>(&Request::Forget { path: &path, downloads, cache_bytes: cache.bytes() }).await?;
                // Another query may have done the same meanwhile, and need not be followed in making a copy.
                current().unwrap_or_else(|_| Arc::new(Known::new(version.clone())))
            }
        };
        if given.is_none() {
            gdal.known.lock().put(path.clone(), known.clone());
        }
        let reaches_hdf4 = mount.is_none() && inner_names::reaches_hdf4(&path);
        let file = Self { gdal: gdal.clone(), location, path, head, mount, given, known, reaches_hdf4, _cache: cache };
        if scope.stores().is_confined() {
            file.check_contents(scope).await.map_err(|error| file.blame(error))?;
        }
        Ok(file)
    }

    async fn check_contents(&self, scope: &Scope) -> Result<()> {
        let named = match self.given {
            // We wrote those ourselves, alone in a folder. What they hold is still a user's.
            Some(_) => Vec::new(),
            None => confinement::check_sidecars(&self.gdal, &self.location, scope).await?,
        };
        let (handle, copy) = self.handle(scope).await?;
        let is_in_place = copy.is_none() && self.mount.is_none();
        confinement::check_contents(&self.gdal, &self.location, handle, is_in_place, named, scope).await
    }

    pub fn starts_with(&self, signature: &[u8]) -> bool {
        self.head.as_ref().is_some_and(|(_, head)| head.starts_with(signature))
    }

    /// The file itself, whether GDAL can read that or not.
    pub async fn original(&self, scope: &Scope) -> Result<Handle> {
        let options = match self.mount {
            Some(_) => options::remote(&self.location, scope.stores()).await?,
            None if self.is_in_large_folder(scope).await? => options::without_listing(),
            None => options::local(),
        };
        let mount = self.mount.as_ref().map(|mount| mount.id.clone());
        Ok(Handle { path: self.path.clone(), options, mount, reaches_hdf4: self.reaches_hdf4 })
    }

    async fn is_in_large_folder(&self, scope: &Scope) -> Result<bool> {
        struct IsLarge(bool);
        let Some(folder) = Path::new(&self.path).parent().filter(|_| self.head.is_some()) else { return Ok(false) };
        let count =
            async { Ok(IsLarge(folder.read_dir().is_ok_and(|mut all| all.nth(options::MOST_LISTED).is_some()))) };
        Ok(scope.once(&folder.to_string_lossy(), count).await?.0)
    }

    /// What GDAL reads rasters from. It is good for as long as the copy is held.
    pub async fn handle(&self, scope: &Scope) -> Result<(Handle, Option<Arc<Copy>>)> {
        let (handle, is_gzip) = (self.original(scope).await?, self.starts_with(GZIP));
        let (gdal, mount, is_confined) = (&*self.gdal, self.mount.as_deref(), scope.stores().is_confined());
        let original = Original { gdal, handle: &handle, mount, is_gzip, is_confined };
        let Some(copy) = original.copy(&self.known.copy).await? else { return Ok((handle, None)) };
        self.known.watch(&copy.originals);
        Ok((Handle { path: copy.path.clone(), reaches_hdf4: copy.reaches_hdf4, ..handle }, Some(copy)))
    }

    pub async fn ask<'a, T: DeserializeOwned>(
        &self,
        request: impl FnOnce(Handle) -> Request<'a>,
        scope: &Scope,
    ) -> Result<About<T>> {
        let (handle, copy) = self.handle(scope).await?;
        let mut about: About<T> = self.gdal.ask(&request(handle)).await.map_err(|error| self.blame(error))?;
        if about.driver == VRT {
            self.known.is_vrt.store(true, Relaxed);
        } else if self.mount.is_some() {
            about.version = self.known.version.clone();
        } else {
            about.version = self.known.watch(copy.as_ref().map_or(&about.files, |copy| &copy.originals));
        }
        Ok(about)
    }

    /// The `.aux.xml` file beside it.
    pub async fn sidecar(&self, scope: &Scope) -> Result<Option<Element>> {
        let (path, mut bytes) = (format!("{}{PAM}", self.path), Vec::new());
        if let Some(mount) = &self.mount {
            mount.download(&path, MOST_SIDECAR_BYTES, || Ok(&mut bytes)).await?;
        } else if Path::new(&path).metadata().is_ok_and(|found| found.is_file() && found.len() <= MOST_SIDECAR_BYTES) {
            bytes = scope.stores().read_whole(&path, MOST_SIDECAR_BYTES).await?.into();
        }
        let parsed = if bytes.is_empty() { Ok(None) } else { xml::parse_sidecar(&String::from_utf8_lossy(&bytes)) };
        parsed.map_err(|error| error.within(format!("{}{PAM}", redact(&self.location))))
    }

    pub fn blame(&self, error: Error) -> Error {
        match self.given {
            Some(_) => Error::new(error.kind(), error.to_string().replace(&self.path, &self.location)),
            None => error,
        }
        .within(redact(&self.location))
    }

    /// GDAL itself would mix the blocks of a file that is replaced while it is open. A mount minds that too.
    pub async fn check_unchanged(&self, scope: &Scope) -> Result<()> {
        if self.mount.is_some() || self.known.version.is_none() {
            return Ok(());
        }
        let now = scope.stores().read(&self.location, Part::Range(0..0)).await?.and_then(|piece| piece.info.version);
        if now == self.known.version { Ok(()) } else { Err(changed(&self.location)) }
    }
}
