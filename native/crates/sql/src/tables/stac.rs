//! `read_stac`: a row for each item of a catalogue.

mod filters;

use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayRef, MapBuilder, RecordBatch, StringArray, StringBuilder, TimestampMicrosecondArray};
use arrow::compute::filter_record_batch;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::logical_expr::Expr;
use futures::StreamExt;
use sedonaj_formats::stac::{self, Item, Search};
use sedonaj_functions::geometry::GeometryBuilder;
use sedonaj_model::Result;
use sedonaj_store::Stores;

use self::filters::Criterion;
use super::table::{Call, GEOMETRY, Part, Pushdown, Scan, Table};

static SCHEMA: LazyLock<SchemaRef> = LazyLock::new(|| rows(&[]).expect("the columns are equally long").schema());

fn rows(items: &[Item]) -> Result<RecordBatch> {
    let texts = |text: fn(&Item) -> Option<&str>| Arc::new(items.iter().map(text).collect::<StringArray>()) as ArrayRef;
    let mut geometries = GeometryBuilder::default();
    let [mut assets, mut metadata] =
        [(); 2].map(|()| MapBuilder::new(None, StringBuilder::new(), StringBuilder::new()));
    for item in items {
        match &item.geometry {
            Some((wkb, crs)) => geometries.push(wkb, crs.as_ref()),
            None => geometries.push_null(),
        }
        for asset in &item.assets {
            for (map, value) in [(&mut assets, &asset.location), (&mut metadata, &asset.metadata)] {
                map.keys().append_value(&asset.name);
                map.values().append_value(value);
            }
        }
        assets.append(true)?;
        metadata.append(true)?;
    }
    let times: TimestampMicrosecondArray = items.iter().map(|item| item.datetime).collect();
    let columns = [
        ("id", texts(|item| Some(&item.id))),
        ("collection", texts(|item| item.collection.as_deref())),
        ("datetime", Arc::new(times.with_timezone("UTC"))),
        (GEOMETRY, geometries.finish()),
        ("properties", texts(|item| Some(&item.properties))),
        ("assets", Arc::new(assets.finish())),
        ("asset_metadata", Arc::new(metadata.finish())),
    ];
    Ok(RecordBatch::try_from_iter_with_nullable(columns.map(|(name, column)| (name, column, true)))?)
}

pub async fn open(call: Call<'_>) -> Result<Arc<dyn Table>> {
    Ok(Arc::new(Catalogue { location: call.location().into(), search: Search::of(&call.options(&Search::OPTIONS)?)? }))
}

struct Catalogue {
    location: String,
    search: Search,
}

#[async_trait]
impl Table for Catalogue {
    fn schema(&self) -> SchemaRef {
        SCHEMA.clone()
    }

    /// A server's answer is only near enough, so the scan filters too. Being exact, it is also told the limit.
    fn accepts(&self, filter: &Expr) -> Pushdown {
        Criterion::of(filter).map_or(Pushdown::Unsupported, |_| Pushdown::Exact)
    }

    async fn parts(self: Arc<Self>, scan: &Scan<'_>) -> Result<Vec<Part>> {
        let criteria = scan.filters.iter().filter_map(Criterion::of);
        let search = Search { limit: scan.limit, ..filters::narrowed(&self.search, criteria) };
        let (predicate, places) = (scan.predicate(SCHEMA.clone())?, scan.columns.places.clone());
        let batch = move |items: Result<Vec<Item>>| {
            let batch = rows(&items?)?;
            let wanted = batch.project(&places)?;
            let Some(predicate) = &predicate else { return Ok(wanted) };
            Ok(filter_record_batch(&wanted, &predicate.passes(&batch)?)?)
        };
        Ok(vec![Part::new(move |query| {
            stac::items(Stores::clone(query.stores()), self.location.clone(), search.clone()).map(batch.clone())
        })])
    }
}
