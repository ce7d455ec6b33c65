//! `read_vector`: the features of GeoJSON, GeoParquet or any format of OGR.

mod geojson;
mod geoparquet;
mod ogr;
mod scan;

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use bytes::Bytes;
use datafusion::catalog::{Session, TableFunctionArgs, TableFunctionImpl, TableProvider};
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use futures::stream::BoxStream;
use itertools::Itertools;
use sedonaj_io::store::{File, Found, redact};
use sedonaj_io::{Options, Query, tasks};
use sedonaj_raster::{Error, Result};

use self::scan::VectorScanExec;
use super::area::Area;
use super::location_and_options;
use crate::error::to_datafusion;
use crate::session::{query_of, wait};

pub const GEOMETRY: &str = "geometry";

/// What counts as data in a folder.
const EXTENSIONS: [&str; 8] = ["parquet", "geoparquet", "geojson", "geojsonl", "geojsons", "json", "jsonl", "ndjson"];
const HEAD_BYTES: u64 = 1024;
const OPENED_AT_ONCE: usize = 32;

/// Features in one format.
pub trait Layer: Send + Sync {
    /// The attributes, and then [`GEOMETRY`].
    fn schema(&self) -> SchemaRef;

    /// An estimate, by which a join chooses the side to hold in memory.
    fn rows(&self) -> Option<usize>;

    /// The numbers of the parts that may have a geometry in `area`, in the order of their features.
    fn parts(&self, area: Option<&Area>) -> Vec<usize>;

    /// One part's features, with these columns of the schema.
    fn read(
        self: Arc<Self>,
        part: usize,
        columns: Arc<[usize]>,
        query: &Query,
    ) -> BoxStream<'static, Result<RecordBatch>>;
}

#[derive(Debug)]
pub struct ReadVector;

impl TableFunctionImpl for ReadVector {
    fn call_with_args(&self, args: TableFunctionArgs) -> datafusion::error::Result<Arc<dyn TableProvider>> {
        let query = query_of(args.session().config());
        let table = wait(async {
            let (location, options) = location_and_options("read_vector", args.exprs(), &["layer"])?;
            let files = find(&location, &query).await?;
            let layer = open(&location, &options, &files, &query).await?;
            Ok(VectorTable { location, options, versions: versions(&files), layer })
        });
        Ok(Arc::new(table.map_err(to_datafusion)?))
    }
}

/// Each file, with its first bytes. A folder that OGR takes for one data set gives none.
async fn find(location: &str, query: &Query) -> Result<Vec<(Arc<File>, Bytes)>> {
    let locations = match query.stores().find(location).await? {
        Found::Folder(files) => {
            let is_data = |file: &String| {
                file.rsplit_once('.').is_some_and(|(_, end)| EXTENSIONS.contains(&&*end.to_lowercase()))
            };
            files.into_iter().filter(is_data).collect()
        }
        found => found.into_locations(),
    };
    let open = |location: String| {
        let stores = query.stores().clone();
        async move { stores.open(&location, HEAD_BYTES).await.map(|(file, head)| (Arc::new(file), head)) }
    };
    tasks::all(locations.into_iter().map(open).collect(), OPENED_AT_ONCE).await
}

type Versions = Vec<(String, Option<Arc<str>>)>;

fn versions(files: &[(Arc<File>, Bytes)]) -> Versions {
    files.iter().map(|(file, _)| (file.location().to_owned(), file.version().cloned())).collect()
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    GeoJson,
    GeoParquet,
    Other,
}

impl Format {
    fn of(head: &[u8]) -> Self {
        match head {
            [b'P', b'A', b'R', b'1', ..] => Self::GeoParquet,
            _ if sedonaj_io::geojson::Layer::recognises(head) => Self::GeoJson,
            _ => Self::Other,
        }
    }
}

async fn open(
    location: &str,
    options: &Options,
    files: &[(Arc<File>, Bytes)],
    query: &Query,
) -> Result<Arc<dyn Layer>> {
    let name = |file: &File| redact(file.location()).into_owned();
    if let Some((file, _)) = files.iter().find(|(_, head)| head.is_empty()) {
        return Err(Error::data(format!("{}: the file is empty", name(file))));
    }
    if let Some(((one, _), (other, _))) =
        files.iter().tuple_windows().find(|(one, other)| Format::of(&one.1) != Format::of(&other.1))
    {
        return Err(Error::data(format!("{} and {} have different formats", name(one), name(other))));
    }
    let format = files.first().map_or(Format::Other, |(_, head)| Format::of(head));
    let files = files.iter().map(|(file, _)| file.clone()).collect_vec();
    match format {
        Format::Other => {
            let mut locations = files.iter().map(|file| file.location().to_owned()).collect_vec();
            locations.extend(files.is_empty().then(|| location.to_owned()));
            Ok(Arc::new(ogr::Ogr::open(locations, options.text("layer"), query).await?))
        }
        _ if options.text("layer").is_some() => Err(Error::query(format!(
            "{}: the option layer does not apply, as the format has no layers",
            redact(location)
        ))),
        Format::GeoJson => Ok(Arc::new(geojson::GeoJson::open(&files, query).await?)),
        Format::GeoParquet => Ok(Arc::new(geoparquet::GeoParquet::open(files).await?)),
    }
}

struct VectorTable {
    location: String,
    options: Options,
    versions: Versions,
    layer: Arc<dyn Layer>,
}

impl VectorTable {
    /// A frame or a view may run long after it was planned.
    async fn current_layer(&self, query: &Query) -> Result<Arc<dyn Layer>> {
        let files = find(&self.location, query).await?;
        if versions(&files) == self.versions {
            return Ok(self.layer.clone());
        }
        let layer = open(&self.location, &self.options, &files, query).await?;
        if layer.schema() != self.layer.schema() {
            return Err(Error::data(format!(
                "{}: the columns have changed since the query was planned",
                redact(&self.location)
            )));
        }
        Ok(layer)
    }
}

#[async_trait]
impl TableProvider for VectorTable {
    fn schema(&self) -> SchemaRef {
        self.layer.schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> datafusion::error::Result<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| match Area::required_by(filter, GEOMETRY) {
            Some(_) => TableProviderFilterPushDown::Inexact,
            None => TableProviderFilterPushDown::Unsupported,
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        _limit: Option<usize>,
    ) -> datafusion::error::Result<Arc<dyn ExecutionPlan>> {
        let layer = self.current_layer(&query_of(session.config())).await.map_err(to_datafusion)?;
        let columns = projection.cloned().unwrap_or_else(|| (0..layer.schema().fields().len()).collect());
        let parts = layer.parts(filters.iter().find_map(|filter| Area::required_by(filter, GEOMETRY)).as_ref());
        let name = redact(&self.location).into_owned();
        Ok(Arc::new(VectorScanExec::new(name, layer, parts, columns.into(), session.config().target_partitions())?))
    }
}

impl std::fmt::Debug for VectorTable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "read_vector({})", redact(&self.location))
    }
}
