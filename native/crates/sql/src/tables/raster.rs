//! `read_raster`: a view that calls `RS_FromPath` on a list of files.
//!
//! Being a view, it lets the planner open only the files whose rows pass the filters and limits.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::logical_expr::{Expr, col, lit};
use sedonaj_model::{Error, Result};
use sedonaj_reader::{OpenOptions, Query};
use sedonaj_store::{Found, is_signed, redact};

use super::kind::file_name;
use super::table::{Call, Part, Scan, Table};
use crate::udf::scalar_function;

/// The extensions of files that belong to a raster beside them.
const SIDECARS: &[&str] = &[
    "aux", "blw", "bpw", "bqw", "clr", "cpg", "crc", "dbf", "gfw", "hdr", "idx", "imd", "j2w", "jgw", "jp2w", "jpegw",
    "jpgw", "jpw", "lock", "md5", "msk", "ovr", "pgw", "pngw", "prj", "qmd", "qml", "rpb", "rrd", "sha256", "stx",
    "tab", "tfw", "tiffw", "tifw", "wld", "xml",
];
/// The extensions of what else lies in a folder of rasters. A glob that matches these is taken at its word.
const DOCUMENTS: &[&str] = &[
    "csv", "db", "docx", "geojson", "htm", "html", "ini", "json", "log", "lyr", "lyrx", "md", "parquet", "pdf", "py",
    "qgs", "qgz", "sbn", "sbx", "sh", "shp", "shx", "sld", "sql", "txt", "xlsx", "yaml", "yml",
];
/// Notes, and the marker that Hadoop and Spark leave.
const NOTES: &[&str] = &["license", "readme", "_success"];

pub async fn open(call: Call<'_>) -> Result<Arc<dyn Table>> {
    OpenOptions::parse(&call.arguments[1])?;
    Ok(Arc::new(Files { location: call.location().into(), options: call.arguments[1].clone() }))
}

/// A row for each raster, listed anew by each execution.
struct Files {
    location: String,
    options: String,
}

impl Files {
    async fn list(&self, query: &Query) -> Result<Vec<String>> {
        if query.is_store(&self.location) && !self.location.contains('*') {
            return query.stores().check(&self.location).map(|()| vec![self.location.clone()]);
        }
        let (mut files, is_folder) = match query.stores().find(&self.location).await? {
            Found::File(file) => return Ok(vec![file]),
            Found::Folder(files) => (files, true),
            Found::Matches(files) => (files, false),
        };
        let asked_for = extension(&self.location).filter(|_| !is_folder);
        files.retain(|file| match extension(file) {
            extension if extension.is_some() && extension == asked_for => true,
            Some(extension) => !(SIDECARS.contains(&&*extension) || is_folder && DOCUMENTS.contains(&&*extension)),
            None => !NOTES.iter().any(|note| file_name(file).eq_ignore_ascii_case(note)),
        });
        if files.is_empty() {
            return Err(Error::data(format!("{}: there is no raster file here", redact(&self.location))));
        }
        Ok(files)
    }
}

fn extension(location: &str) -> Option<String> {
    file_name(location).rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase())
}

#[async_trait]
impl Table for Files {
    /// A `path` is the `location` without its signature, since it may end in a file that gets shared.
    fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(["path", "location"].map(|name| Field::new(name, DataType::Utf8, false)).to_vec()))
    }

    fn view(&self) -> Option<Vec<Expr>> {
        let raster = scalar_function("rs_frompath").call(vec![col("location"), lit(&self.options)]);
        Some(vec![col("path"), raster.alias("raster")])
    }

    async fn parts(self: Arc<Self>, scan: &Scan<'_>) -> Result<Vec<Part>> {
        let part = |files: &[String]| {
            let column = |place| {
                let texts =
                    files.iter().map(|file| if place == 0 && is_signed(file) { redact(file) } else { file.into() });
                Ok(Arc::new(StringArray::from_iter_values(texts)) as ArrayRef)
            };
            scan.columns.batch(files.len(), column).map(Part::holding)
        };
        self.list(&scan.query()).await?.chunks(scan.session.config().batch_size()).map(part).collect()
    }
}
