//! `read_vector`: the features of GeoJSON, GeoParquet or any format of OGR.

mod geojson;
mod geoparquet;
mod ogr;
mod scan;
mod union;

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use bytes::Bytes;
use datafusion::catalog::{Session, TableFunctionArgs, TableFunctionImpl, TableProvider};
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_model::{Error, Result};
use sedonaj_reader::{Options, Query};
use sedonaj_store::{File, Found, redact, tasks};

use self::scan::VectorScanExec;
use self::union::Union;
use super::area::Area;
use super::location_and_options;
use crate::error::to_datafusion;
use crate::session::{query_of, wait};

pub const GEOMETRY: &str = "geometry";

/// What counts as data in a folder.
const EXTENSIONS: [&str; 8] = ["parquet", "geoparquet", "geojson", "geojsonl", "geojsons", "json", "jsonl", "ndjson"];
const EXTENSIONS_OF_OGR: [&str; 14] =
    ["dxf", "fgb", "gml", "gpkg", "gpx", "kml", "kmz", "mif", "shp", "shz", "sqlite", "tab", "topojson", "zip"];
const HEAD_BYTES: u64 = 16 << 10;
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
            let files = find(&location, &options, &query).await?;
            let layer = open(&location, &options, &files, &query).await?;
            Ok(VectorTable { location, options, versions: versions(&files), layer })
        });
        Ok(Arc::new(table.map_err(to_datafusion)?))
    }
}

/// Each file, with its first bytes. A folder that OGR takes for one data set gives none.
async fn find(location: &str, options: &Options, query: &Query) -> Result<Vec<(Arc<File>, Bytes)>> {
    let locations = match query.stores().find(location).await? {
        Found::Folder(files) => data_among(files, options.text("layer")),
        found => found.into_locations(),
    };
    let open = |location: String| {
        let stores = query.stores().clone();
        async move { stores.open(&location, HEAD_BYTES).await.map(|(file, head)| (Arc::new(file), head)) }
    };
    tasks::all(locations.into_iter().map(open).collect(), OPENED_AT_ONCE).await
}

/// The files of a folder that hold features. To OGR, a folder of Shapefiles or the like has a layer for each.
fn data_among(files: Vec<String>, layer: Option<&str>) -> Vec<String> {
    let parts = |file: &str| file.rsplit_once('.').map(|(stem, end)| (stem.to_owned(), end.to_lowercase()));
    let is_data = |end: &str| EXTENSIONS.contains(&end) || EXTENSIONS_OF_OGR.contains(&end);
    let mut data = files.into_iter().filter_map(|file| Some((parts(&file)?, file))).collect_vec();
    data.retain(|((_, end), _)| is_data(end));
    let counts = data.iter().map(|((stem, _), _)| stem.clone()).counts();
    // An archive that was unpacked beside itself holds the same features.
    data.retain(|((stem, end), _)| end != "zip" || counts[stem] == 1);
    let is_layer =
        |stem: &str| stem.rsplit('/').next().zip(layer).is_some_and(|(own, layer)| own.eq_ignore_ascii_case(layer));
    let is_one_layer = |end: &str| matches!(end, "shp" | "tab" | "mif" | "fgb");
    if layer.is_some() && data.iter().any(|((stem, end), _)| is_one_layer(end) && is_layer(stem)) {
        data.retain(|((stem, end), _)| is_one_layer(end) && is_layer(stem));
    }
    data.into_iter().map(|(_, file)| file).collect()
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
            _ if sedonaj_formats::geojson::Layer::recognises(head) => Self::GeoJson,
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
    let of = |format| files.iter().filter(move |(_, head)| Format::of(head) == format).map(|(file, _)| file.clone());
    let [json, parquet, others] =
        [Format::GeoJson, Format::GeoParquet, Format::Other].map(|format| of(format).collect_vec());
    let layer = options.text("layer");
    if let Some(file) = json.iter().chain(&parquet).next().filter(|_| layer.is_some()) {
        let name = name(file);
        return Err(Error::query(format!("{name}: the option layer does not apply, as the format has no layers")));
    }
    let mut layers: Vec<(String, Arc<dyn Layer>)> = Vec::new();
    if let Some(first) = json.first() {
        layers.push((first.location().into(), Arc::new(geojson::GeoJson::open(&json, query).await?)));
    }
    if let Some(first) = parquet.first() {
        layers.push((first.location().into(), Arc::new(geoparquet::GeoParquet::open(parquet.clone()).await?)));
    }
    let others = others.iter().map(|file| file.location()).chain(files.is_empty().then_some(location));
    let opened = others.map(|location| ogr::Ogr::open(location.to_owned(), layer, query)).collect_vec();
    let opened: Vec<_> = futures::stream::iter(opened).buffered(OPENED_AT_ONCE).try_collect().await?;
    layers.extend(opened.into_iter().map(|ogr| (ogr.location.clone(), Arc::new(ogr) as Arc<dyn Layer>)));
    Union::of(layers)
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
        let files = find(&self.location, &self.options, query).await?;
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
