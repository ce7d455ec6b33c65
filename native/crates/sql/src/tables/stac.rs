//! `read_stac`: a row for each item of a catalogue.

mod filters;

use std::fmt::{Debug, Formatter};
use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayRef, AsArray, MapBuilder, RecordBatch, StringArray, StringBuilder, TimestampMicrosecondArray};
use arrow::compute::filter_record_batch;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableFunctionArgs, TableFunctionImpl, TableProvider};
use datafusion::common::DFSchema;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, PhysicalExpr};
use futures::StreamExt;
use sedonaj_formats::stac::{self, Item, Search};
use sedonaj_functions::geometry::GeometryBuilder;
use sedonaj_store::redact;

use self::filters::Criterion;
use super::{GEOMETRY, location_and_options};
use crate::error::to_datafusion;
use crate::session::query_of;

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

#[derive(Debug)]
pub struct ReadStac;

impl TableFunctionImpl for ReadStac {
    fn call_with_args(&self, args: TableFunctionArgs) -> Result<Arc<dyn TableProvider>> {
        let (location, options) =
            location_and_options("read_stac", args.exprs(), &Search::OPTIONS).map_err(to_datafusion)?;
        Ok(Arc::new(Catalogue { location, search: Search::of(&options).map_err(to_datafusion)?, filter: None }))
    }
}

/// The table, and with a query's filters its scan.
#[derive(Clone)]
struct Catalogue {
    location: String,
    search: Search,
    filter: Option<Arc<dyn PhysicalExpr>>,
}

impl Debug for Catalogue {
    fn fmt(&self, formatter: &mut Formatter) -> std::fmt::Result {
        write!(formatter, "read_stac({})", redact(&self.location))
    }
}

#[async_trait]
impl TableProvider for Catalogue {
    fn schema(&self) -> SchemaRef {
        SCHEMA.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    /// A server's answer is only near enough, so the scan filters too. Being exact, it is also told the limit.
    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| match Criterion::of(filter) {
            Some(_) => TableProviderFilterPushDown::Exact,
            None => TableProviderFilterPushDown::Unsupported,
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let search = Search { limit, ..filters::narrowed(&self.search, filters.iter().filter_map(Criterion::of)) };
        let (filter, schema) =
            (conjunction(filters.iter().cloned().map(unnormalize_col)), DFSchema::try_from(SCHEMA.clone())?);
        let filter = filter.map(|filter| session.create_physical_expr(filter, &schema)).transpose()?;
        let scan = Arc::new(Self { location: self.location.clone(), search, filter });
        Ok(Arc::new(StreamingTableExec::try_new(SCHEMA.clone(), vec![scan], projection, [], false, limit)?))
    }
}

impl PartitionStream for Catalogue {
    fn schema(&self) -> &SchemaRef {
        &SCHEMA
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let stores = sedonaj_store::Stores::clone(query_of(context.session_config()).stores());
        let filter = self.filter.clone();
        let batches = stac::items(stores, self.location.clone(), self.search.clone()).map(move |items| {
            let batch = rows(&items.map_err(to_datafusion)?)?;
            let Some(filter) = &filter else { return Ok(batch) };
            let passes = filter.evaluate(&batch)?.into_array(batch.num_rows())?;
            Ok(filter_record_batch(&batch, passes.as_boolean())?)
        });
        Box::pin(RecordBatchStreamAdapter::new(SCHEMA.clone(), batches))
    }
}
