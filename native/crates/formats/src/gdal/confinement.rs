//! What GDAL may open in a context with allowed locations. GDAL does its own I/O, so every file that it would
//! reach from the one that is named is checked before it opens any.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Scope;
use sedonaj_store::{local_path, redact};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Gdal, inner_names, parse};

/// The drivers that read only their file, its sidecars and the files whose names we can list.
const SELF_CONTAINED: [&str; 32] = [
    "AAIGrid",
    "BIGGIF",
    "BMP",
    "BT",
    "CSV",
    "DTED",
    "EHdr",
    "ENVI",
    "ESRI Shapefile",
    "ESRIJSON",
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

/// What can be told without reading the location.
pub(super) fn check_name(location: &str, origin: Origin, query: &Scope) -> Result<()> {
    if !query.stores().is_confined() {
        return Ok(());
    }
    if origin == Origin::User {
        query.stores().check(location)?;
    }
    match local_path(location) {
        None if location.get(..4).is_some_and(|scheme| scheme.eq_ignore_ascii_case("http")) => Err(refusal(
            location,
            "GDAL does not read from web servers, which could send other bytes than were checked",
        )),
        Some(path) if path.is_dir() => Err(refusal(location, "GDAL does not read folders; name a file")),
        _ => Ok(()),
    }
}

fn refusal(location: &str, why: &str) -> Error {
    Error::query(format!("{}: with allowLocations, {why}", redact(location)))
}

pub(super) async fn check_contents(gdal: &Gdal, location: &str, origin: Origin, query: &Scope) -> Result<()> {
    if !query.stores().is_confined() {
        return Ok(());
    }
    let (mut pending, mut seen) = (vec![(location.to_owned(), origin)], HashSet::new());
    let mut checked = Vec::new();
    while let Some((file, origin)) = pending.pop() {
        let named = check_one(gdal, &file, origin, &mut checked, query)
            .await
            .map_err(|error| error.within(redact(location)))?;
        pending.extend(named.into_iter().filter(|name| seen.insert(name.clone())).map(|name| (name, Origin::User)));
        if seen.len() > MOST_FILES {
            return Err(Error::data(format!("{}: it names more than {MOST_FILES} files", redact(location))));
        }
    }
    // This opens them, which may follow their links, and so comes last.
    for file in checked {
        if let [Some(_)] = ask::<[Option<String>; 1]>(gdal, "overview_file", &file, query).await? {
            let why = "GDAL does not read a file whose metadata names another as its OVERVIEW_FILE";
            return Err(refusal(&file, why).within(redact(location)));
        }
    }
    Ok(())
}

async fn ask<T: DeserializeOwned>(gdal: &Gdal, op: &str, location: &str, query: &Scope) -> Result<T> {
    let request = json!({"op": op, "location": location, "options": query.stores().options(location).await?});
    parse(&gdal.send(&request, &[]).await?)
}

/// Checks one dataset, and gives those that it leads to. Unless it is a VRT, it is added to `checked`.
async fn check_one(
    gdal: &Gdal,
    location: &str,
    origin: Origin,
    checked: &mut Vec<String>,
    query: &Scope,
) -> Result<Vec<String>> {
    let refuse = |why: &str| Err(refusal(location, why));
    check_name(location, origin, query)?;
    let path = local_path(location);
    let mut named = Vec::new();
    if let Some(path) = path.as_deref().filter(|_| origin == Origin::User) {
        for (sidecar, extension) in sidecars(path, query).await? {
            query.stores().check(&sidecar)?;
            if DATASET_SIDECARS.contains(&&*extension) {
                named.push(sidecar);
            } else if sidecar.to_lowercase().ends_with(".aux.xml") {
                named.extend(ask::<Vec<_>>(gdal, "references", &sidecar, query).await?);
            } else if extension == "rdc" {
                check_plain(&sidecar, inner_names::idrisi_references(Path::new(&sidecar)), query)?;
            }
        }
    }
    let [driver]: [Option<String>; 1] = ask(gdal, "identify", location, query).await?;
    match driver.as_deref() {
        // GDAL looks for a linked VRT's sources beside the link's target.
        Some(VRT) if let Some(path) = &path => {
            let target = path.canonicalize().map_err(|error| Error::io(format!("{location}: {error}")))?;
            named.extend(ask::<Vec<_>>(gdal, "references", &target.to_string_lossy(), query).await?);
        }
        Some(driver) if SELF_CONTAINED.contains(&driver) => {
            let (read, Links { datasets, plain }): (String, Links) = ask(gdal, "links", location, query).await?;
            check_plain(location, Ok(plain), query)?;
            if Path::new(&read).is_file() {
                check_plain(location, inner_names::hdf4_elements(Path::new(&read)), query)?;
            }
            named.extend(datasets);
            checked.push(location.to_owned());
        }
        Some(driver) => {
            return refuse(&format!("GDAL's {driver} driver is not used here, since it may open other locations"));
        }
        None => return Err(Error::data(format!("{}: it is in no format that GDAL knows", redact(location)))),
    }
    Ok(named)
}

/// The files that an HDF5 file names.
#[derive(Deserialize)]
struct Links {
    datasets: Vec<String>,
    plain: Vec<String>,
}

/// Checks the files from which `location` takes bare bytes.
fn check_plain(location: &str, names: std::io::Result<Vec<String>>, query: &Scope) -> Result<()> {
    let names = names.map_err(|error| refusal(location, &format!("the files it names must be listed: {error}")))?;
    // With a folder in front, no name passes for a URL.
    names.iter().try_for_each(|name| query.stores().check(&Path::new(".").join(name).to_string_lossy()))
}

/// A folder's names in lower case, sorted, each with its own spelling and whether it is a link.
struct Folder(Vec<(String, String, bool)>);

/// The files beside `path` that GDAL may read along with it, each with its extension in lower case.
async fn sidecars(path: &Path, query: &Scope) -> Result<Vec<(String, String)>> {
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
