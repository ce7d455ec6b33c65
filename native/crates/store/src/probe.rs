//! A location that is being opened. All who look at it share one request, and the files that they saw are noted.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use sedonaj_model::Result;

use super::{Beside, File, Owner, Part, StoreSettings, Stores, is_remote, local_path};

/// Enough for the directories and block offsets of a COG of a billion pixels.
const REMOTE_HEAD_BYTES: u64 = 64 << 10;
const LOCAL_HEAD_BYTES: u64 = 4 << 10;

/// A file, and its first bytes.
pub type Head = (Arc<File>, Bytes);

pub struct Probe {
    stores: Stores,
    location: Arc<str>,
    path: Option<PathBuf>,
    is_folder: OnceLock<bool>,
    own: Option<Head>,
    beside: Beside,
    /// Those that were looked for, whether they exist or not.
    sidecars: Vec<String>,
    /// Of each file that was read; `None` once one has none.
    versions: Option<String>,
    has_download: bool,
}

/// The state of the files that a probe saw.
pub struct Evidence {
    /// Open files go on using them.
    settings: Arc<StoreSettings>,
    sidecars: Vec<String>,
    versions: String,
}

impl Probe {
    /// Reads nothing yet.
    pub fn new(stores: &Stores, location: &str) -> Self {
        Self {
            stores: stores.clone(),
            location: location.into(),
            path: local_path(location),
            is_folder: OnceLock::new(),
            own: None,
            beside: Beside::new(stores),
            sidecars: Vec::new(),
            versions: Some(String::new()),
            has_download: false,
        }
    }

    /// Of a whole file in memory, which has no version and no sidecars. `name` is for messages.
    pub fn of_bytes(stores: &Stores, name: &str, bytes: &Bytes) -> Self {
        let own = Some((Arc::new(File::of_bytes(name, bytes.clone())), bytes.clone()));
        Self { path: None, own, versions: None, ..Self::new(stores, name) }
    }

    /// As it was given, secrets included.
    pub fn location(&self) -> &Arc<str> {
        &self.location
    }

    /// That of a local location, which may not exist or be allowed.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn is_remote(&self) -> bool {
        is_remote(&self.location)
    }

    /// Nothing tells that on a server.
    pub fn is_folder(&self) -> bool {
        *self.is_folder.get_or_init(|| self.path().is_some_and(Path::is_dir))
    }

    /// The whole file, if it is in memory.
    pub fn given(&self) -> Option<&Bytes> {
        self.own.as_ref()?.0.given()
    }

    /// The file, which must exist and be allowed. Only the first call makes a request.
    pub async fn file(&mut self) -> Result<Head> {
        if let Some(own) = &self.own {
            return Ok(own.clone());
        }
        let head_bytes = if self.is_remote() { REMOTE_HEAD_BYTES } else { LOCAL_HEAD_BYTES };
        let opened = self.stores.open(&self.location, head_bytes).await?;
        let own = self.note(opened);
        Ok(self.own.insert(own).clone())
    }

    /// Starts the request for a remote sidecar that will probably be read, so that several take the time of one.
    pub fn expect(&mut self, location: &str) {
        if self.is_remote() {
            let owner = self.own.as_ref().map(|(file, head)| Owner::new(file, head.clone()));
            self.beside.ask(location, owner.as_ref());
        }
    }

    /// Another file that says more about this one, if it exists.
    pub async fn sidecar(&mut self, location: &str) -> Result<Option<Head>> {
        let (file, head) = self.file().await?;
        let opened = if file.is_remote() {
            self.beside.take(location, &Owner::new(&file, head)).await?
        } else if self.path.is_some() && Path::new(location).is_file() {
            self.stores.try_open(location, Part::Range(0..LOCAL_HEAD_BYTES)).await?
        } else {
            None
        };
        self.sidecars.push(location.to_owned());
        Ok(opened.map(|opened| self.note(opened)))
    }

    /// The first bytes count too, since a clock may not tick between two writes.
    fn note(&mut self, (file, head): (File, Bytes)) -> Head {
        let (number, hash) =
            (self.sidecars.len(), foldhash::quality::FixedState::default().hash_one((file.place(), &head)));
        self.versions =
            self.versions.take().zip(file.version()).map(|(all, own)| format!("{all}{number}:{own}:{hash:x};"));
        self.has_download |= file.is_downloaded();
        (Arc::new(file), head)
    }

    /// Changes whenever one of the files that were read does, or a sidecar comes or goes.
    pub fn version(&self) -> Option<Arc<str>> {
        self.versions.as_deref().filter(|_| self.own.is_some()).map(Arc::from)
    }

    /// `None` if a change could not be told, or a file's temporary copy would be kept.
    pub fn evidence(&self) -> Option<Evidence> {
        let versions = self.versions.clone().filter(|_| self.own.is_some() && !self.has_download)?;
        Some(Evidence { settings: self.stores.settings.clone(), sidecars: self.sidecars.clone(), versions })
    }

    /// Whether the files are still as an earlier probe saw them, and still allowed. It takes one round trip.
    pub async fn confirms(&mut self, earlier: &Evidence) -> Result<bool> {
        if !Arc::ptr_eq(&earlier.settings, &self.stores.settings) {
            return Ok(false);
        }
        earlier.sidecars.iter().for_each(|location| self.expect(location));
        self.file().await?;
        let (count, before) = (self.sidecars.len(), self.versions.clone());
        if !before.as_ref().is_some_and(|before| earlier.versions.starts_with(before)) {
            return Ok(false);
        }
        for location in earlier.sidecars.iter().skip(count) {
            self.sidecar(location).await?;
        }
        // Whoever opens the file anew may look for other sidecars.
        self.sidecars.truncate(count);
        Ok(std::mem::replace(&mut self.versions, before).is_some_and(|now| now == earlier.versions))
    }
}

impl Evidence {
    /// About the memory that it takes.
    pub fn bytes(&self) -> usize {
        self.sidecars.iter().map(|location| size_of::<String>() + location.len()).sum::<usize>() + self.versions.len()
    }
}
