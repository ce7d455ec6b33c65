//! `read_vector`: the features of GeoJSON, GeoParquet, a Shapefile, a GeoPackage or any format of OGR.

mod fields;
mod geojson;
mod geoparquet;
mod layer;
mod ogr;
mod union;

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use bytes::Bytes;
use datafusion::logical_expr::Expr;
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_formats::features;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Query;
use sedonaj_store::{File, Found, redact, tasks};

use self::union::Union;
use super::area::Area;
use super::kind::{Kind, ending, file_name, may_hold_features};
use super::table::{Call, GEOMETRY, Part, Pushdown, Scan, Table};

const HEAD_BYTES: u64 = 16 << 10;
const OPENED_AT_ONCE: usize = 32;

pub async fn open(call: Call<'_>) -> Result<Arc<dyn Table>> {
    let (location, options, query) = (call.location(), call.options(&["layer"])?, call.query());
    let layer = options.text("layer");
    let files = find(location, layer, &query).await?;
    let table = open_files(location, layer, &files, &query).await?;
    Ok(Arc::new(Features {
        location: location.into(),
        layer: layer.map(String::from),
        versions: versions(&files),
        table,
    }))
}

/// All that a location holds, as it was when it was opened.
struct Features {
    location: String,
    layer: Option<String>,
    versions: Versions,
    table: Arc<dyn Table>,
}

#[async_trait]
impl Table for Features {
    fn schema(&self) -> SchemaRef {
        self.table.schema()
    }

    /// A format with an index skips what lies outside the area.
    fn accepts(&self, filter: &Expr) -> Pushdown {
        Area::required_by(filter, GEOMETRY).map_or(Pushdown::Unsupported, |_| Pushdown::Inexact)
    }

    async fn is_current(&self, query: &Query) -> Result<bool> {
        // A Shapefile's other files may change while that one does not.
        let has_others = self.versions.iter().any(|(location, _)| ending(location).0 == "shp");
        Ok(!has_others && versions(&find(&self.location, self.layer.as_deref(), query).await?) == self.versions)
    }

    async fn parts(self: Arc<Self>, scan: &Scan<'_>) -> Result<Vec<Part>> {
        self.table.clone().parts(scan).await
    }
}

/// Each file, with its first bytes. A folder that OGR takes for one data set gives none.
async fn find(location: &str, layer: Option<&str>, query: &Query) -> Result<Vec<(Arc<File>, Bytes)>> {
    let locations = match query.stores().find(location).await? {
        Found::Folder(files) => data_among(files, layer),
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
    let mut data = files.into_iter().filter_map(|file| Some((parts(&file)?, file))).collect_vec();
    data.retain(|((_, end), _)| may_hold_features(end));
    let counts = data.iter().map(|((stem, _), _)| stem.clone()).counts();
    // An archive that was unpacked beside itself holds the same features.
    data.retain(|((stem, end), _)| end != "zip" || counts[stem] == 1);
    let is_layer = |stem: &str| layer.is_some_and(|layer| file_name(stem).eq_ignore_ascii_case(layer));
    let is_one_layer = |end: &str| matches!(end, "shp" | "tab" | "mif" | "fgb");
    if data.iter().any(|((stem, end), _)| is_one_layer(end) && is_layer(stem)) {
        data.retain(|((stem, end), _)| is_one_layer(end) && is_layer(stem));
    }
    data.into_iter().map(|(_, file)| file).collect()
}

type Versions = Vec<(String, Option<Arc<str>>)>;

fn versions(files: &[(Arc<File>, Bytes)]) -> Versions {
    files.iter().map(|(file, _)| (file.location().to_owned(), file.version().cloned())).collect()
}

/// Each format is a table of the attributes and then [`GEOMETRY`].
async fn open_files(
    location: &str,
    layer: Option<&str>,
    files: &[(Arc<File>, Bytes)],
    query: &Query,
) -> Result<Arc<dyn Table>> {
    let name = |file: &File| redact(file.location()).into_owned();
    if let Some((file, _)) = files.iter().find(|(_, head)| head.is_empty()) {
        return Err(Error::data(format!("{}: the file is empty", name(file))));
    }
    let of = |kind| files.iter().filter(move |(_, head)| Kind::starting(head) == kind).map(|(file, _)| file.clone());
    let [json, parquet] = [Some(Kind::GeoJson), Some(Kind::Parquet)].map(|kind| of(kind).collect_vec());
    if let Some(file) = json.iter().chain(&parquet).next().filter(|_| layer.is_some()) {
        let name = name(file);
        return Err(Error::query(format!("{name}: the option layer does not apply, as the format has no layers")));
    }
    let mut layers: Vec<(String, Arc<dyn Table>)> = Vec::new();
    if let Some(first) = json.first() {
        layers.push((first.location().into(), Arc::new(geojson::GeoJson::open(&json, query).await?)));
    }
    if let Some(first) = parquet.first() {
        layers.push((
            first.location().into(),
            Arc::new(geoparquet::GeoParquet::open(parquet.clone(), OPENED_AT_ONCE).await?),
        ));
    }
    let others = files.iter().filter(|(_, head)| Kind::starting(head).is_none());
    let others = others.map(|head| (head.0.location(), Some(head))).chain(files.is_empty().then_some((location, None)));
    let opened = others.map(|(location, head)| open_other(location, head, layer, query)).collect_vec();
    layers.extend(futures::stream::iter(opened).buffered(OPENED_AT_ONCE).try_collect::<Vec<_>>().await?);
    Union::of(layers)
}

async fn open_other(
    location: &str,
    head: Option<&(Arc<File>, Bytes)>,
    name: Option<&str>,
    query: &Query,
) -> Result<(String, Arc<dyn Table>)> {
    let own = if let Some(head) = head { features::open(head.clone(), name, query).await? } else { None };
    let table: Arc<dyn Table> = match own {
        Some(own) => Arc::new(layer::LayerTable::new(own)),
        None => Arc::new(ogr::Ogr::open(location.to_owned(), name, query).await?),
    };
    Ok((location.to_owned(), table))
}
