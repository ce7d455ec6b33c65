//! The rasters or cubes that a location stands for, without what lies beside them.

use sedonaj_formats::zarr::ROOT_DOCUMENTS;
use sedonaj_model::{Error, ErrorKind, Result};
use sedonaj_reader::Query;
use sedonaj_store::{Found, is_remote, local_path, redact};

use super::kind::file_name;

/// The extensions of files that belong to a raster beside them.
const SIDECARS: &[&str] = &[
    "aux", "blw", "bpw", "bqw", "clr", "cpg", "crc", "dbf", "gbx8", "gbx9", "gfw", "hdr", "idx", "imd", "index", "j2w",
    "jgw", "jp2w", "jpegw", "jpgw", "jpw", "lock", "md5", "msk", "ncx4", "ovr", "pgw", "pngw", "prj", "qmd", "qml",
    "rpb", "rrd", "sha256", "stx", "tab", "tfw", "tiffw", "tifw", "wld", "xml",
];
/// The extensions of what else lies in a folder of rasters. A glob that matches these is taken at its word.
const DOCUMENTS: &[&str] = &[
    "csv", "db", "docx", "geojson", "htm", "html", "ini", "json", "log", "lyr", "lyrx", "md", "parquet", "pdf", "py",
    "qgs", "qgz", "sbn", "sbx", "sh", "shp", "shx", "sld", "sql", "txt", "xlsx", "yaml", "yml",
];
/// Notes, and the marker that Hadoop and Spark leave.
const NOTES: &[&str] = &["license", "readme", "_success"];

pub async fn rasters_at(location: &str, query: &Query) -> Result<Vec<String>> {
    if query.is_store(location) && !location.contains('*') {
        return query.stores().check(location).map(|()| vec![location.to_owned()]);
    }
    let (mut files, is_folder) = match query.stores().find(location).await? {
        Found::File(file) => return Ok(vec![file]),
        Found::Folder(files) => (files, true),
        Found::Matches(files) => (files, false),
    };
    let asked_for = extension(location).filter(|_| !is_folder);
    files.retain(|file| match extension(file) {
        extension if extension.is_some() && extension == asked_for => true,
        Some(extension) => !(SIDECARS.contains(&&*extension) || is_folder && DOCUMENTS.contains(&&*extension)),
        None => !NOTES.iter().any(|note| file_name(file).eq_ignore_ascii_case(note)),
    });
    if files.is_empty() {
        return Err(Error::data(format!("{}: there is no raster file here", redact(location))));
    }
    Ok(files)
}

fn extension(location: &str) -> Option<String> {
    file_name(location).rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase())
}

/// As [`rasters_at`], but a name that is no glob and no folder is taken as it is, since it may be a store's or GDAL's.
pub async fn cubes_at(location: &str, query: &Query) -> Result<Vec<String>> {
    let (path, is_web) =
        (local_path(location), location.to_ascii_lowercase().starts_with("http") && is_remote(location));
    let is_glob = !is_web && location.contains(['*', '?', '[']) && path.as_ref().is_none_or(|path| !path.exists());
    if is_glob && location.trim_end_matches(std::path::is_separator).ends_with(".zarr") {
        return stores_at(location.trim_end_matches(std::path::is_separator), query).await;
    }
    let is_folder = path.map_or(!is_web && location.ends_with('/'), |path| path.is_dir());
    if !is_glob && !is_folder {
        return Ok(vec![location.to_owned()]);
    }
    if is_folder
        && is_remote(location)
        && query.stores().list(location).await?.iter().any(|entry| ROOT_DOCUMENTS.contains(&&*entry.name))
    {
        return Ok(vec![location.to_owned()]);
    }
    rasters_at(location, query).await
}

/// A glob matches only files, so stores are found by their metadata.
async fn stores_at(glob: &str, query: &Query) -> Result<Vec<String>> {
    let mut stores = std::collections::BTreeSet::new();
    for name in ROOT_DOCUMENTS {
        match query.stores().find(&format!("{glob}/{name}")).await {
            Err(error) if error.kind() == ErrorKind::Data => {}
            found => {
                stores.extend(found?.into_locations().iter().map(|file| file[..file.len() - name.len() - 1].to_owned()))
            }
        }
    }
    Some(Vec::from_iter(stores))
        .filter(|stores| !stores.is_empty())
        .ok_or_else(|| Error::data(format!("{}: no store matches", redact(glob))))
}
