//! GDAL's reads of a remote file and its neighbours, which go through our stores like any other.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use bytes::Bytes;
use lru::LruCache;
use parking_lot::Mutex;
use sedonaj_model::{Error, ErrorKind, Result};
use sedonaj_reader::hash_of;
use sedonaj_store::{Beside, File, Owner, Stores, redact, split_query};
use serde::Deserialize;
use tokio::sync::OnceCell;

use super::unwritable;

const PAGE_BYTES: u64 = 64 << 10;
const DOWNLOADED_BYTES: u64 = 8 << 20;
const MOST_PAGES: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// What Java's `RemoteFile` asks for.
#[derive(Deserialize)]
pub struct Read {
    mount: String,
    /// What follows the host or bucket in the location of the file, which may be another than the dataset's.
    path: String,
    offset: u64,
    length: u64,
}

/// The remote datasets that the queries of one context have in use.
pub(super) struct Mounts {
    /// Of GDAL's paths, before a mount's id.
    prefix: String,
    /// Makes ids that tell nothing of a location, and that another context cannot guess.
    ids: RandomState,
    /// By id and age.
    live: Mutex<BTreeMap<(String, u64), Weak<Mount>>>,
    /// By stamp and number. Drivers read a header many times over, and each worker opens a dataset for itself.
    pages: Mutex<LruCache<(u64, u64), Bytes>>,
}

/// The files of one dataset, as one query sees them.
pub(super) struct Mount {
    mounts: Arc<Mounts>,
    pub id: String,
    serial: u64,
    stores: Stores,
    own: Arc<Stamped>,
    owner: Owner,
    others: Mutex<HashMap<String, Arc<Neighbour>>>,
}

type Neighbour = OnceCell<Option<Arc<Stamped>>>;

struct Stamped {
    file: Arc<File>,
    /// Of its location and version.
    stamp: u64,
}

impl Mounts {
    pub fn new(prefix: String) -> Self {
        Self { prefix, ids: RandomState::new(), live: Mutex::default(), pages: Mutex::new(LruCache::new(MOST_PAGES)) }
    }

    pub fn mount(self: &Arc<Self>, file: Arc<File>, head: Bytes, stores: &Stores) -> Arc<Mount> {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        let (id, serial) = (format!("{:x}", self.ids.hash_one(file.location())), NEXT_SERIAL.fetch_add(1, Relaxed));
        let (owner, stores, others) = (Owner::new(&file, head.clone()), stores.clone(), Mutex::default());
        let own = self.stamped(file, head, serial);
        let mount = Arc::new(Mount { mounts: self.clone(), id: id.clone(), serial, stores, own, owner, others });
        self.live.lock().insert((id, serial), Arc::downgrade(&mount));
        mount
    }

    fn stamped(&self, file: Arc<File>, head: Bytes, serial: u64) -> Arc<Stamped> {
        // What has no version is trusted for one query.
        let stamp = hash_of((file.location(), file.version().ok_or(serial)));
        if head.len() as u64 == file.size().min(PAGE_BYTES) {
            self.pages.lock().put((stamp, 0), head);
        }
        Arc::new(Stamped { file, stamp })
    }

    /// The file's size and its stamp, in 8 big-endian bytes each, and then the bytes. Nothing if there is no such file.
    pub async fn answer(&self, Read { mount, path, offset, length }: Read) -> Result<Vec<u8>> {
        let newest = (self.live.lock().range((mount.clone(), 0)..(mount, u64::MAX)))
            .rev()
            .find_map(|(_, mount)| mount.upgrade());
        let mount = newest.ok_or_else(|| Error::new(ErrorKind::Cancelled, "the query was cancelled"))?;
        let Some(found) = mount.file(&path).await? else { return Ok(Vec::new()) };
        let size = found.file.size();
        let mut answer = [size, found.stamp].map(u64::to_be_bytes).concat();
        self.read(&found, offset.min(size)..offset.saturating_add(length).min(size), &mut answer).await?;
        Ok(answer)
    }

    async fn read(&self, Stamped { file, stamp }: &Stamped, range: Range<u64>, out: &mut Vec<u8>) -> Result<()> {
        out.reserve((range.end - range.start) as usize);
        let mut position = range.start;
        while position < range.end {
            let (page, start) = (position / PAGE_BYTES, position / PAGE_BYTES * PAGE_BYTES);
            let known = self.pages.lock().get(&(*stamp, page)).cloned();
            let bytes = match known {
                Some(bytes) => bytes,
                None => {
                    let bytes = file.read(start..range.end.next_multiple_of(PAGE_BYTES).min(file.size())).await?;
                    let mut pages = self.pages.lock();
                    // A long read is a download, which would only push the headers out.
                    for (number, bytes) in (page..).zip(bytes.chunks(PAGE_BYTES as usize)).take(MOST_PAGES.get() / 8) {
                        pages.put((*stamp, number), Bytes::copy_from_slice(bytes));
                    }
                    bytes
                }
            };
            let end = range.end.min(start + bytes.len() as u64);
            out.extend_from_slice(&bytes[(position - start) as usize..(end - start) as usize]);
            position = end;
        }
        Ok(())
    }
}

impl Mount {
    /// The name under which GDAL reads the dataset's own file.
    pub fn path(&self) -> String {
        let (_, path) = split_path(split_query(self.own.file.location()).0);
        format!("{}{}/{}", self.mounts.prefix, self.id, path.strip_prefix('/').unwrap_or(path))
    }

    /// Copies the file that GDAL knows as `path`, if there is one and it has at most `most` bytes.
    pub async fn download<W: Write>(
        &self,
        path: &str,
        most: u64,
        target: impl FnOnce() -> io::Result<W>,
    ) -> Result<()> {
        let found = self.file(&path[self.mounts.prefix.len() + self.id.len()..]).await?;
        let Some(found) = found.filter(|found| found.file.size() <= most) else { return Ok(()) };
        let (mut target, mut bytes, size) = (target().map_err(unwritable)?, Vec::new(), found.file.size());
        for start in (0..size).step_by(DOWNLOADED_BYTES as usize) {
            self.mounts.read(&found, start..size.min(start + DOWNLOADED_BYTES), &mut bytes).await?;
            target.write_all(&bytes).map_err(unwritable)?;
            bytes.clear();
        }
        Ok(())
    }

    async fn file(&self, path: &str) -> Result<Option<Arc<Stamped>>> {
        let (name, query) = split_query(self.own.file.location());
        let (root, own_path) = split_path(name);
        if path == own_path {
            return Ok(Some(self.own.clone()));
        }
        let location = format!("{root}{}{query}", without_steps(path));
        let cell = self.others.lock().entry(location.clone()).or_default().clone();
        cell.get_or_try_init(|| self.open(&location, path)).await.cloned()
    }

    async fn open(&self, location: &str, path: &str) -> Result<Option<Arc<Stamped>>> {
        // These are datasets in any format, which could name local files.
        let extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
        if self.stores.is_confined() && matches!(&*extension, "ovr" | "aux") {
            return Ok(None);
        }
        let opened = Beside::new(&self.stores).take(location, &self.owner).await?;
        if opened.is_some() && self.stores.is_confined() && extension == "msk" {
            let location = redact(location);
            return Err(Error::query(format!("{location}: with allowLocations, GDAL reads no mask from a bucket")));
        }
        Ok(opened.map(|(file, head)| self.mounts.stamped(Arc::new(file), head, self.serial)))
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        self.mounts.live.lock().remove(&(self.id.clone(), self.serial));
    }
}

/// A URL up to its path, and the path.
fn split_path(url: &str) -> (&str, &str) {
    let authority = url.find("://").map_or(0, |at| at + 3);
    url.split_at(url[authority..].find('/').map_or(url.len(), |length| authority + length))
}

/// A VRT may name `../a.tif`, which a bucket would take as it is written.
fn without_steps(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    format!("/{}", segments.join("/"))
}
