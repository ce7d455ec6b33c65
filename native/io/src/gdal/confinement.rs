//! What GDAL may open in a context with allowed locations. GDAL does its own I/O, so every file that it would
//! reach from the one that is named is checked before it opens any.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;
use sedonaj_raster::{Error, Result};
use serde_json::json;

use super::{Gdal, parse};
use crate::Query;
use crate::store::{local_path, redact};

/// The drivers that read only their file and its sidecars. Others follow names and URLs that the file holds.
const SELF_CONTAINED: [&str; 31] = [
    "AAIGrid",
    "BIGGIF",
    "BMP",
    "BT",
    "CSV",
    "DTED",
    "EHdr",
    "ENVI",
    "ESRI Shapefile",
    "FlatGeobuf",
    "GIF",
    "GPKG",
    "GRIB",
    "GS7BG",
    "GSAG",
    "GSBG",
    "GTX",
    "GTiff",
    "HDF4",
    "HDF5",
    "HDF5Image",
    "JP2OpenJPEG",
    "JPEG",
    "PNG",
    "RST",
    "SAGA",
    "SRTMHGT",
    "USGSDEM",
    "WEBP",
    "XYZ",
    "netCDF",
];
const VRT: &str = "VRT";
/// Sidecars that are datasets themselves, in any format.
const DATASET_SIDECARS: [&str; 2] = ["msk", "ovr"];
const PLAIN_SIDECARS: [&str; 12] =
    ["aux", "clr", "cpg", "csvt", "dbf", "hdr", "prj", "rdc", "sgrd", "shx", "wld", "xml"];
const MOST_FILES: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// SQL or another file names it.
    User,
    /// We wrote it, alone in a folder of its own. What it holds is still a user's.
    Temporary,
}

pub(super) async fn check(gdal: &Gdal, location: &str, origin: Origin, query: &Query) -> Result<()> {
    if !query.stores().is_confined() {
        return Ok(());
    }
    let (mut pending, mut seen) = (vec![(location.to_owned(), origin)], HashSet::new());
    while let Some((file, origin)) = pending.pop() {
        let named = check_one(gdal, &file, origin, query).await.map_err(|error| error.within(redact(location)))?;
        pending.extend(named.into_iter().filter(|name| seen.insert(name.clone())).map(|name| (name, Origin::User)));
        if seen.len() > MOST_FILES {
            return Err(Error::data(format!("{}: it names more than {MOST_FILES} files", redact(location))));
        }
    }
    Ok(())
}

/// Checks one dataset, and gives those that it leads to.
async fn check_one(gdal: &Gdal, location: &str, origin: Origin, query: &Query) -> Result<Vec<String>> {
    let refuse = |why: &str| Err(Error::query(format!("{}: with allowLocations, {why}", redact(location))));
    if origin == Origin::User {
        query.stores().check(location)?;
    }
    let path = local_path(location);
    if path.is_none() && location.get(..4).is_some_and(|scheme| scheme.eq_ignore_ascii_case("http")) {
        return refuse("GDAL does not read from web servers, since it would follow their redirects");
    }
    if path.as_deref().is_some_and(Path::is_dir) {
        return refuse("GDAL does not read folders; name a file");
    }
    let mut named = Vec::new();
    if let Some(path) = path.as_deref().filter(|_| origin == Origin::User) {
        for (sidecar, extension) in sidecars(path, query).await? {
            query.stores().check(&sidecar)?;
            if DATASET_SIDECARS.contains(&&*extension) {
                named.push(sidecar);
            } else if sidecar.to_lowercase().ends_with(".aux.xml") {
                named.extend(references(gdal, &sidecar).await?);
            }
        }
    }
    let mut request =
        json!({"op": "identify", "location": location, "options": query.stores().options(location).await?});
    let [driver]: [Option<String>; 1] = parse(&gdal.send(&request, &[]).await?)?;
    match driver.as_deref() {
        // GDAL looks for a linked VRT's sources beside the link's target.
        Some(VRT) if let Some(path) = &path => {
            let target = path.canonicalize().map_err(|error| Error::io(format!("{location}: {error}")))?;
            named.extend(references(gdal, &target.to_string_lossy()).await?);
        }
        Some(driver) if SELF_CONTAINED.contains(&driver) => {
            request["op"] = "overview_file".into();
            if let [Some(_)] = parse::<[Option<String>; 1]>(&gdal.send(&request, &[]).await?)? {
                return refuse("GDAL does not read a file whose metadata names another as its OVERVIEW_FILE");
            }
        }
        Some(driver) => {
            return refuse(&format!("GDAL's {driver} driver is not used here, since it may open other locations"));
        }
        None => return Err(Error::data(format!("{}: it is in no format that GDAL knows", redact(location)))),
    }
    Ok(named)
}

/// The files that a VRT or an `.aux.xml` names.
async fn references(gdal: &Gdal, location: &str) -> Result<Vec<String>> {
    parse(&gdal.send(&json!({"op": "references", "location": location, "options": {}}), &[]).await?)
}

/// A folder's names in lower case, sorted, each with its own spelling and whether it is a link.
struct Folder(Vec<(String, String, bool)>);

/// The files beside `path` that GDAL may read along with it, each with its extension in lower case.
async fn sidecars(path: &Path, query: &Query) -> Result<Vec<(String, String)>> {
    let folder = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    let list = async {
        let entry = |entry: std::fs::DirEntry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            (name.to_lowercase(), name, entry.file_type().is_ok_and(|kind| kind.is_symlink()))
        };
        let entries = std::fs::read_dir(folder).map_err(|error| Error::io(format!("{}: {error}", folder.display())))?;
        Ok(Folder(entries.flatten().map(entry).sorted().collect()))
    };
    let Folder(names) = &*query.once(&folder.to_string_lossy(), list).await?;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase() + ".";
    let own = path.file_name().unwrap_or_default();
    let similar = names[names.partition_point(|(lower, ..)| *lower < stem)..].iter();
    let sidecar = |(lower, name, is_link): &(String, String, bool)| {
        let extension = lower.rsplit('.').next().unwrap_or_default();
        let is_world_file = extension.ends_with('w');
        let is_known = is_world_file || DATASET_SIDECARS.contains(&extension) || PLAIN_SIDECARS.contains(&extension);
        (own != name.as_str() && (is_known || *is_link))
            .then(|| (folder.join(name).to_string_lossy().into_owned(), extension.to_owned()))
    };
    Ok(similar.take_while(|(lower, ..)| lower.starts_with(&stem)).filter_map(sidecar).collect())
}
