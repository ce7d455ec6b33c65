//! Zarr 2 and 3. zarrs supplies the data types and most codecs; the bytes come through our own stores.

mod array;
mod chunks;
mod codecs;

mod element;
mod header;
mod json;
mod shard;
mod shelf;
mod store;
pub(crate) mod write;

use std::path::{Path, is_separator};
use std::sync::Arc;

use async_trait::async_trait;
use sedonaj_model::Result;
use sedonaj_reader::Scope;
use sedonaj_reader::format::{Claim, Format, Opened, Wanted};
use sedonaj_store::Probe;

pub use self::chunks::Chunks;
use self::shelf::Shelf;
use self::store::Store;

const FORMAT: &str = "zarr";
const ARCHIVE_FORMAT: &str = "zarr-archive";
/// A folder that has one of these is a store.
pub const ROOT_DOCUMENTS: [&str; 3] = ["zarr.json", ".zarray", ".zgroup"];
/// A remote cube with such a name is spared the requests that would show it to be no store.
const FILE_ENDINGS: [&str; 15] = [
    ".nc", ".nc4", ".h5", ".hdf", ".hdf5", ".he5", ".grb", ".grib", ".grib2", ".grb2", ".bin", ".gz", ".bz2", ".zip",
    ".json",
];

fn plain_name(location: &str) -> String {
    location.split('?').next().unwrap_or_default().trim_end_matches(is_separator).to_lowercase()
}

fn has_file_ending(location: &str) -> bool {
    let name = plain_name(location);
    FILE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub(crate) struct ZarrFormat;

#[async_trait]
impl Format for ZarrFormat {
    fn key(&self) -> &'static str {
        FORMAT
    }

    fn claims(&self, probe: &Probe, wanted: Wanted) -> Claim {
        if !probe.is_remote() {
            let has = |name| probe.path().is_some_and(|path| path.join(name).exists());
            let is_store = match wanted {
                Wanted::Raster => probe.is_folder() && ROOT_DOCUMENTS.into_iter().any(has),
                Wanted::Cube => !probe.path().is_some_and(Path::is_file),
            };
            return if is_store { Claim::Yes } else { Claim::No };
        }
        // Nothing tells a folder from a file on a server, but a store answers for its metadata.
        match plain_name(probe.location()).ends_with(".zarr") {
            true => Claim::Yes,
            false if wanted == Wanted::Cube && !has_file_ending(probe.location()) => Claim::Maybe,
            false => Claim::No,
        }
    }

    async fn open(&self, probe: &mut Probe, scope: &Scope) -> Result<Opened> {
        Ok(match Store::try_open(Shelf::folder(probe.location()), scope).await? {
            Some(store) => Opened::Dataset(Arc::new(store)),
            None => Opened::Declined(Store::absence(probe.location())),
        })
    }
}

/// A store in one file: zipped, or as Kerchunk's references.
pub(crate) struct ArchiveFormat;

#[async_trait]
impl Format for ArchiveFormat {
    fn key(&self) -> &'static str {
        ARCHIVE_FORMAT
    }

    async fn open(&self, probe: &mut Probe, scope: &Scope) -> Result<Opened> {
        let Some(shelf) = Shelf::in_file(probe, scope).await? else { return Ok(Opened::Foreign) };
        Ok(Store::try_open(shelf, scope).await?.map_or(Opened::Foreign, |store| Opened::Dataset(Arc::new(store))))
    }
}
