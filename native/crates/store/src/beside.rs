//! Files that may lie beside a remote one. Each costs a request, so they are asked for early, and those that are not
//! there are remembered.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::FutureExt;
use futures::future::BoxFuture;
use lru::LruCache;
use parking_lot::Mutex;
use sedonaj_model::Result;

use super::{File, Info, Lane, Part, Stores, is_denial};
use crate::tasks;

/// How soon a sidecar is seen that someone else adds to an unchanged file.
const REMEMBERED: Duration = Duration::from_secs(60);
const MOST_REMEMBERED: NonZeroUsize = NonZeroUsize::new(8192).unwrap();
const HEAD_BYTES: u64 = 64 << 10;

type Opened = Option<(File, Bytes)>;

/// Why a sidecar was not read.
#[derive(Clone)]
enum Absence {
    /// It was not there, beside a file in this state.
    Missing(Info),
    /// The file had no use for it, so the next request can wait until the file is known to.
    Unneeded,
}

/// By the sidecar's location.
pub(super) struct Absences(Mutex<LruCache<String, (Instant, Absence)>>);

impl Default for Absences {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(MOST_REMEMBERED)))
    }
}

impl Absences {
    fn recall(&self, location: &str) -> Option<Absence> {
        self.0.lock().get(location).filter(|(when, _)| when.elapsed() < REMEMBERED).map(|(_, why)| why.clone())
    }

    fn note(&self, location: String, absence: Absence) {
        self.0.lock().put(location, (Instant::now(), absence));
    }
}

/// The file that sidecars belong to.
#[derive(Clone, Debug)]
pub struct Owner {
    info: Info,
    pub head: Bytes,
}

impl Owner {
    pub fn new(file: &File, head: Bytes) -> Self {
        Self { info: file.info().clone(), head }
    }

    /// Some servers answer every path, with a web page, JSON, nothing, or the one file that the query names.
    fn is_stand_in(&self, file: &File, head: &[u8]) -> bool {
        let text = head.trim_ascii_start();
        let begins = |tag: &str| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes()));
        let is_owner = file.size() == self.info.size && head.iter().zip(&self.head).all(|(one, other)| one == other);
        begins("<!doctype html") || begins("<html") || begins("{") || file.size() == 0 || is_owner
    }
}

/// The requests for the sidecars of one file. Dropping it cancels those that nobody took.
pub struct Beside {
    stores: Stores,
    asked: HashMap<String, BoxFuture<'static, Result<Opened>>>,
}

impl Beside {
    pub fn new(stores: &Stores) -> Self {
        Self { stores: stores.clone(), asked: HashMap::new() }
    }

    /// Starts the request for a sidecar, unless it was not there of late, beside this `owner` if that is known yet.
    pub fn ask(&mut self, location: &str, owner: Option<&Owner>) {
        let is_known = match (self.stores.shared.absences.recall(location), owner) {
            (Some(Absence::Missing(known)), Some(owner)) => owner.info == known,
            (absence, owner) => absence.is_some() && owner.is_none(),
        };
        if is_known || self.asked.contains_key(location) || self.stores.place(location).is_err() {
            return;
        }
        let (stores, name) = (self.stores.clone(), location.to_owned());
        let request = async move {
            match stores.open_in(Lane::Sidecars, &name, Part::Range(0..HEAD_BYTES)).await {
                // A bucket that may not be listed denies what it lacks, and a signature may be good for one URL only.
                Err(error) if is_denial(&error) => Ok(None),
                opened => opened,
            }
        };
        self.asked.insert(location.to_owned(), tasks::spawn(request).boxed());
    }

    /// A sidecar with its first bytes. `None` if there is none, or it lies outside the allowed locations.
    pub async fn take(&mut self, location: &str, owner: &Owner) -> Result<Opened> {
        self.ask(location, Some(owner));
        let Some(request) = self.asked.remove(location) else { return Ok(None) };
        let opened = request.await?.filter(|(file, head)| !owner.is_stand_in(file, head));
        match opened {
            Some(_) => self.stores.forget_absence(location),
            None => self.stores.shared.absences.note(location.to_owned(), Absence::Missing(owner.info.clone())),
        }
        Ok(opened)
    }
}

impl Drop for Beside {
    fn drop(&mut self) {
        self.asked.drain().for_each(|(location, _)| self.stores.shared.absences.note(location, Absence::Unneeded));
    }
}

impl Stores {
    /// Has a file that we have just written asked for again.
    pub(super) fn forget_absence(&self, location: &str) {
        self.shared.absences.0.lock().pop(location);
    }
}
