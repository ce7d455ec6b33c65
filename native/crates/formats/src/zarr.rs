//! Zarr 2 and 3. zarrs supplies the data types and most codecs; the bytes come through our own stores.

mod array;
mod chunks;
mod codecs;
mod compression;
mod element;
mod header;
mod json;
mod shard;
mod store;

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use sedonaj_model::Result;
use sedonaj_reader::Scope;
use sedonaj_reader::format::{Claim, Format, Opened, Wanted};
use sedonaj_store::Probe;

pub use self::chunks::Chunks;
use self::store::Store;

const FORMAT: &str = "zarr";
const ROOT_DOCUMENTS: [&str; 3] = ["zarr.json", ".zarray", ".zgroup"];
/// A remote cube with such a name is spared the requests that would show it to be no store.
const FILE_ENDINGS: [&str; 8] = [".nc", ".nc4", ".h5", ".hdf", ".he5", ".grib", ".grib2", ".grb2"];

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
        match probe.location().split('?').next().unwrap_or_default().trim_end_matches('/').to_lowercase() {
            name if name.ends_with(".zarr") => Claim::Yes,
            name if wanted == Wanted::Cube && !FILE_ENDINGS.iter().any(|ending| name.ends_with(ending)) => Claim::Maybe,
            _ => Claim::No,
        }
    }

    async fn open(&self, probe: &mut Probe, scope: &Scope) -> Result<Opened> {
        Ok(match Store::try_open(probe.location(), scope).await? {
            Some(store) => Opened::Dataset(Arc::new(store)),
            None => Opened::Declined(Store::absence(probe.location())),
        })
    }
}
