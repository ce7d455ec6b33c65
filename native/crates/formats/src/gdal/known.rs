//! What a context remembers of the files that GDAL may have open, to tell when those must be closed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use sedonaj_reader::hash_of;

use super::copy::Slot;

/// One state of a file and its sidecars.
#[derive(Default)]
pub(super) struct Known {
    /// As our stores see it. Only a file has one.
    pub version: Option<Arc<str>>,
    /// A VRT's sources may be anywhere, so it is never current.
    pub is_vrt: AtomicBool,
    pub copy: Arc<Slot>,
    watched: Mutex<BTreeMap<PathBuf, Option<u64>>>,
}

fn stamp(path: &Path) -> Option<u64> {
    sedonaj_system::open(path).and_then(|file| sedonaj_system::stamp(&file, &file.metadata()?)).ok().map(hash_of)
}

impl Known {
    pub fn new(version: Option<Arc<str>>) -> Self {
        Self { version, ..Self::default() }
    }

    /// Whether opening the file again, now that it has this version, would give the same.
    pub fn is_current(&self, version: &Option<Arc<str>>, is_remote: bool) -> bool {
        let watched = self.watched.lock();
        let can_tell = if is_remote { version.is_some() } else { !watched.is_empty() };
        can_tell
            && self.version == *version
            && !self.is_vrt.load(Relaxed)
            && watched.iter().all(|(path, earlier)| stamp(path) == *earlier)
    }

    /// Notes the state of local files, and of the first one's folder, which changes when a sidecar appears. Gives a
    /// version of the files, if they all exist.
    pub fn watch(&self, files: &[String]) -> Option<Arc<str>> {
        let mut watched = self.watched.lock();
        let mut first_stamp = |path: PathBuf| *watched.entry(path).or_insert_with_key(|path| stamp(path));
        first_stamp(Path::new(files.first()?).parent()?.join("."));
        let stamps: Vec<_> = files.iter().map(|file| first_stamp(file.into())).collect();
        stamps.iter().all(Option::is_some).then(|| format!("{:x}", hash_of(stamps)).into())
    }
}
