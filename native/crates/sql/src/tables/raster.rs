//! `read_raster`: a view that calls `RS_FromPath` on a list of files.
//!
//! Being a view, it lets the planner open only the files whose rows pass the filters and limits.

use std::sync::Arc;

use arrow::array::{RecordBatch, StringArray};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableFunctionArgs, TableFunctionImpl, TableProvider};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::datasource::{TableType, ViewTable, provider_as_source};
use datafusion::error::Result as PlanResult;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, col, lit};
use datafusion::physical_plan::ExecutionPlan;
use sedonaj_model::{Error, Result};
use sedonaj_reader::OpenOptions;
use sedonaj_reader::Query;
use sedonaj_store::{Found, redact};

use crate::error::to_datafusion;
use crate::session::query_of;
use crate::udf::SCALAR_FUNCTIONS;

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

#[derive(Debug)]
pub struct ReadRaster;

impl TableFunctionImpl for ReadRaster {
    fn call_with_args(&self, args: TableFunctionArgs) -> PlanResult<Arc<dyn TableProvider>> {
        let texts: Option<Vec<&str>> = args.exprs().iter().map(|arg| arg.as_literal()?.try_as_str()?).collect();
        let (location, options) = match texts.as_deref() {
            Some(&[location]) => (location, ""),
            Some(&[location, options]) => (location, options),
            _ => {
                return Err(to_datafusion(Error::query(
                    "read_raster takes (location: text, [options: text]), as constants",
                )));
            }
        };
        OpenOptions::parse(options).map_err(to_datafusion)?;
        let from_path = SCALAR_FUNCTIONS.iter().find(|udf| udf.name() == "rs_frompath").expect("it is in MODULES");
        let files = provider_as_source(Arc::new(Files { location: location.into() }));
        let raster = from_path.call(vec![col("path"), lit(options)]).alias("raster");
        let plan = LogicalPlanBuilder::scan("files", files, None)?.project([col("path"), raster])?.build()?;
        Ok(Arc::new(ViewTable::new(plan, None)))
    }
}

/// A `path` for each raster, listed anew by each execution.
struct Files {
    location: String,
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
            None => !NOTES.iter().any(|note| name(file).eq_ignore_ascii_case(note)),
        });
        if files.is_empty() {
            return Err(Error::data(format!("{}: there is no raster file here", redact(&self.location))));
        }
        Ok(files)
    }
}

fn name(location: &str) -> &str {
    location.rsplit('/').next().unwrap_or(location)
}

fn extension(location: &str) -> Option<String> {
    name(location).rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase())
}

impl std::fmt::Debug for Files {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Files({})", redact(&self.location))
    }
}

#[async_trait]
impl TableProvider for Files {
    fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(vec![Field::new("path", DataType::Utf8, false)]))
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&Vec<usize>>,
        _filters: &[Expr],
        _limit: Option<usize>,
    ) -> PlanResult<Arc<dyn ExecutionPlan>> {
        let files = self.list(&query_of(session.config())).await.map_err(to_datafusion)?;
        let batch = |files| RecordBatch::try_new(self.schema(), vec![Arc::new(StringArray::from_iter_values(files))]);
        let batches = files.chunks(session.config().batch_size()).map(batch).collect::<Result<Vec<_>, _>>()?;
        Ok(MemorySourceConfig::try_new_exec(&[batches], self.schema(), projection.cloned())?)
    }
}
