//! What GDAL may open in a context with allowed locations. GDAL does its own I/O, so every file that it would
//! reach from the one that is named is checked before it opens any.

use std::collections::HashSet;
use std::path::Path;

use itertools::Itertools;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Scope;
use sedonaj_store::{Part, local_path, redact};
use sedonaj_system::{path_text, real_path};
use serde::Deserialize;

use super::options::local_handle;
use super::protocol::{Handle, Question};
use super::{Gdal, VRT, inner_names};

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
/// Sidecars that are datasets themselves, in any format.
const DATASET_SIDECARS: [&str; 2] = ["msk", "ovr"];
const PLAIN_SIDECARS: [&str; 13] =
    ["aux", "clr", "cpg", "csvt", "dbf", "hdr", "prj", "rdc", "rrd", "sgrd", "shx", "wld", "xml"];
const ERDAS: &[u8] = b"EHFA_HEADER_TAG";
const MOST_FILES: usize = 100_000;

/// What can be told without reading the location.
pub(super) fn check_name(location: &str, scope: &Scope) -> Result<()> {
    if !scope.stores().is_confined() {
        return Ok(());
    }
    scope.stores().check(location)?;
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

/// Checks a dataset, those `pending` that its sidecars name, and all that they lead to. A VRT's sources can be listed
/// only if it `is_in_place`: local, and no copy.
pub(super) async fn check_contents(
    gdal: &Gdal,
    location: &str,
    handle: Handle,
    is_in_place: bool,
    mut pending: Vec<String>,
    scope: &Scope,
) -> Result<()> {
    let (mut checked, mut seen) = (Vec::new(), HashSet::new());
    pending.extend(check_dataset(gdal, location, handle, is_in_place, &mut checked, scope).await?);
    while let Some(name) = pending.pop() {
        if seen.len() > MOST_FILES {
            return Err(Error::data(format!("it names more than {MOST_FILES} files")));
        }
        if seen.insert(name.clone()) {
            check_name(&name, scope)?;
            pending.extend(check_sidecars(gdal, &name, scope).await?);
            let handle = local_handle(&name);
            pending.extend(check_dataset(gdal, &name, handle, true, &mut checked, scope).await?);
        }
    }
    // This opens them, which may follow their links, and so comes last.
    for (name, handle) in checked {
        if gdal.inspect::<Option<String>>(handle, Question::OverviewFile).await?.is_some() {
            return Err(refusal(&name, "GDAL does not read a file whose metadata names another as its OVERVIEW_FILE"));
        }
    }
    Ok(())
}

/// Checks what lies beside a local dataset, and gives the datasets that this leads to.
pub(super) async fn check_sidecars(gdal: &Gdal, location: &str, scope: &Scope) -> Result<Vec<String>> {
    let mut named = Vec::new();
    let Some(path) = local_path(location) else { return Ok(named) };
    for (sidecar, extension) in sidecars(&path, scope).await? {
        scope.stores().check(&sidecar)?;
        let handle = || local_handle(&sidecar);
        if DATASET_SIDECARS.contains(&&*extension) {
            named.push(sidecar);
        } else if sidecar.to_lowercase().ends_with(".aux.xml") {
            named.extend(gdal.inspect::<Vec<_>>(handle(), Question::References).await?);
        } else if extension == "rdc" {
            check_plain(&sidecar, inner_names::idrisi_references(Path::new(&sidecar)), scope)?;
        } else if matches!(&*extension, "aux" | "rrd")
            && is_erdas(&sidecar, scope).await?
            && (gdal.inspect::<Option<String>>(handle(), Question::Driver).await?.as_deref() != Some("HFA")
                || inner_names::erdas_leads_on(Path::new(&sidecar)).unwrap_or(true))
        {
            return Err(refusal(&sidecar, "GDAL reads no Erdas sidecar that lists overviews or names other files"));
        }
    }
    Ok(named)
}

/// GDAL opens no other `.aux` file, and these with any driver.
async fn is_erdas(sidecar: &str, scope: &Scope) -> Result<bool> {
    let head = scope.stores().read(sidecar, Part::Range(0..ERDAS.len() as u64)).await?;
    Ok(head.is_some_and(|head| head.bytes.eq_ignore_ascii_case(ERDAS)))
}

/// Checks one dataset, and gives those that it leads to. Unless it is a VRT, it is added to `checked`.
async fn check_dataset(
    gdal: &Gdal,
    location: &str,
    file: Handle,
    is_in_place: bool,
    checked: &mut Vec<(String, Handle)>,
    scope: &Scope,
) -> Result<Vec<String>> {
    let refuse = |why: &str| Err(refusal(location, why));
    let path = Path::new(&file.path);
    match gdal.inspect::<Option<String>>(file.clone(), Question::Driver).await?.as_deref() {
        // GDAL looks for a linked VRT's sources beside the link's target.
        Some(VRT) if is_in_place => {
            let target = real_path(path).map_err(|error| Error::io(format!("{location}: {error}")))?;
            let file = Handle { path: path_text(&target).into_owned(), ..file };
            gdal.inspect(file, Question::References).await
        }
        Some(VRT) => refuse("a VRT must be a local file, and must not be gzipped"),
        Some(driver) if SELF_CONTAINED.contains(&driver) => {
            let Links { mut datasets, fallbacks, plain } = gdal.inspect(file.clone(), Question::Links).await?;
            check_plain(location, Ok(plain), scope)?;
            if path.is_file() {
                check_plain(location, inner_names::hdf4_elements(path), scope)?;
            }
            datasets.extend(fallbacks.into_iter().filter(|name| Path::new(name).exists()));
            checked.push((location.to_owned(), file));
            Ok(datasets)
        }
        Some(driver) => refuse(&format!("GDAL's {driver} driver is not used here, since it may open other locations")),
        None => Err(Error::data(format!("{}: it is in no format that GDAL knows", redact(location)))),
    }
}

/// The files that an HDF5 file names.
#[derive(Deserialize)]
struct Links {
    datasets: Vec<String>,
    /// Where the library looks for a dataset that does not open.
    fallbacks: Vec<String>,
    plain: Vec<String>,
}

/// Checks the files from which `location` takes bare bytes.
fn check_plain(location: &str, names: std::io::Result<Vec<String>>, scope: &Scope) -> Result<()> {
    let names = names.map_err(|error| refusal(location, &format!("the files it names must be listed: {error}")))?;
    // With a folder in front, no name passes for a URL.
    names.iter().try_for_each(|name| scope.stores().check(&Path::new(".").join(name).to_string_lossy()))
}

/// A folder's names in lower case, sorted, each with its own spelling and whether it is a link.
struct Folder(Vec<(String, String, bool)>);

/// The files beside `path` that GDAL may read along with it, each with its extension in lower case.
async fn sidecars(path: &Path, scope: &Scope) -> Result<Vec<(String, String)>> {
    let folder = path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."));
    let list = async {
        let entry = |entry: std::fs::DirEntry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            (name.to_lowercase(), name, entry.file_type().is_ok_and(|kind| kind.is_symlink()))
        };
        let entries = std::fs::read_dir(folder).map_err(|error| Error::io(format!("{}: {error}", folder.display())))?;
        Ok(Folder(entries.flatten().map(entry).sorted().collect()))
    };
    let Folder(names) = &*scope.once(&folder.to_string_lossy(), list).await?;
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
