//! Table functions whose rows follow from a file's metadata, and are made as they are asked for.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions};
use arrow::compute::prep_null_mask_filter;
use arrow::datatypes::{Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableFunctionArgs, TableFunctionImpl, TableProvider};
use datafusion::common::DFSchema;
use datafusion::common::tree_node::TreeNode;
use datafusion::error::Result as DataFusionResult;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, PhysicalExpr};
use itertools::Itertools;
use sedonaj_model::layout::is_raster;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Query;
use sedonaj_store::redact;

use crate::error::{from_datafusion, to_datafusion};
use crate::session::{query_of, wait};
use crate::udf::FunctionUdf;

/// Rows by number. Columns that are not rasters come first, and are cheap.
#[async_trait]
pub trait Rows: Sized + Debug + Send + Sync + 'static {
    /// As in `read_zarr(location [, options])`.
    const USAGE: &str;
    const ARGUMENTS: std::ops::RangeInclusive<usize>;

    /// `arguments` are as many as can be given, with empty text for those left out. The first is a location.
    async fn open(arguments: &[String], query: &Query) -> Result<Self>;

    fn schema(&self) -> SchemaRef;

    fn count(&self) -> u64;

    fn column(&self, index: usize, rows: &[u64]) -> Result<ArrayRef>;
}

#[derive(Debug)]
pub struct Generator<R>(PhantomData<R>);

impl<R: Rows> Generator<R> {
    pub fn function() -> Arc<dyn TableFunctionImpl> {
        Arc::new(Self(PhantomData))
    }
}

impl<R: Rows> TableFunctionImpl for Generator<R> {
    fn call_with_args(&self, call: TableFunctionArgs) -> DataFusionResult<Arc<dyn TableProvider>> {
        let text = |argument: &Expr| argument.as_literal()?.try_as_str()?.map(String::from);
        let arguments: Option<Vec<_>> = call.exprs().iter().map(text).collect();
        let Some(mut arguments) = arguments.filter(|arguments| R::ARGUMENTS.contains(&arguments.len())) else {
            return Err(to_datafusion(Error::query(format!("write {}, with constant text for each", R::USAGE))));
        };
        arguments.resize(*R::ARGUMENTS.end(), String::new());
        let rows = wait(R::open(&arguments, &query_of(call.session().config()))).map_err(to_datafusion)?;
        Ok(Arc::new(Table::<R> { arguments, schema: rows.schema(), rows: PhantomData }))
    }
}

struct Table<R> {
    arguments: Vec<String>,
    schema: SchemaRef,
    rows: PhantomData<R>,
}

impl<R: Rows> Debug for Table<R> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(R::USAGE)
    }
}

fn cheap_columns(schema: &Schema) -> Schema {
    Schema::new(schema.fields().iter().take_while(|field| !is_raster(field.data_type())).cloned().collect_vec())
}

#[async_trait]
impl<R: Rows> TableProvider for Table<R> {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    /// A filter on the cheap columns runs here too, so that no raster is made for the rows that it drops.
    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> DataFusionResult<Vec<TableProviderFilterPushDown>> {
        let cheap = cheap_columns(&self.schema);
        let is_dear = |expr: &Expr| {
            Ok(match expr {
                Expr::Column(column) => cheap.index_of(&column.name).is_err(),
                Expr::ScalarFunction(call) => expr.is_volatile_node() || FunctionUdf::function_of(&call.func).is_some(),
                Expr::ScalarSubquery(_) | Expr::InSubquery(_) | Expr::Exists(_) => true,
                _ => false,
            })
        };
        let support =
            |dear| if dear { TableProviderFilterPushDown::Unsupported } else { TableProviderFilterPushDown::Inexact };
        filters.iter().map(|filter| filter.exists(is_dear).map(support)).collect()
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> DataFusionResult<Arc<dyn ExecutionPlan>> {
        // A frame or a view may run long after it was planned, when the file has more steps.
        let rows = R::open(&self.arguments, &query_of(state.config())).await.map_err(to_datafusion)?;
        if rows.schema() != self.schema {
            let location = redact(&self.arguments[0]);
            return Err(to_datafusion(Error::data(format!(
                "{location}: its axes changed since the query was planned"
            ))));
        }
        let cheap = DFSchema::try_from(cheap_columns(&self.schema))?;
        let filter = conjunction(filters.iter().cloned().map(datafusion::logical_expr::expr_rewriter::unnormalize_col));
        let filter = filter.map(|filter| state.create_physical_expr(filter, &cheap)).transpose()?;
        let columns = projection.cloned().unwrap_or_else(|| (0..self.schema.fields().len()).collect());
        let schema = Arc::new(self.schema.project(&columns)?);
        let scan = Scan { rows, filter, cheap: cheap.inner().clone(), columns, schema: schema.clone() };
        let partition = Arc::new(Partition(Arc::new(scan)));
        Ok(Arc::new(StreamingTableExec::try_new(schema, vec![partition], None, [], false, limit)?))
    }
}

struct Scan<R> {
    rows: R,
    filter: Option<Arc<dyn PhysicalExpr>>,
    cheap: SchemaRef,
    columns: Vec<usize>,
    schema: SchemaRef,
}

impl<R: Rows> Scan<R> {
    fn batch(&self, mut rows: Vec<u64>) -> Result<RecordBatch> {
        if let Some(filter) = &self.filter {
            let cheap = self.select(&self.cheap, 0..self.cheap.fields().len(), &rows)?;
            let keep = filter.evaluate(&cheap).and_then(|keep| keep.into_array(rows.len())).map_err(from_datafusion)?;
            let keep = if keep.null_count() > 0 {
                prep_null_mask_filter(keep.as_boolean())
            } else {
                keep.as_boolean().clone()
            };
            rows = keep.values().set_indices().map(|index| rows[index]).collect();
        }
        self.select(&self.schema, self.columns.iter().copied(), &rows)
    }

    fn select(&self, schema: &SchemaRef, columns: impl Iterator<Item = usize>, rows: &[u64]) -> Result<RecordBatch> {
        let columns = columns.map(|index| self.rows.column(index, rows)).try_collect()?;
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
    }
}

struct Partition<R>(Arc<Scan<R>>);

impl<R: Rows> Debug for Partition<R> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(R::USAGE)
    }
}

impl<R: Rows> PartitionStream for Partition<R> {
    fn schema(&self) -> &SchemaRef {
        &self.0.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (scan, count, size) = (self.0.clone(), self.0.rows.count(), context.session_config().batch_size());
        let batch = move |first: u64| scan.batch((first..count).take(size).collect()).map_err(to_datafusion);
        let batches = futures::stream::iter((0..count).step_by(size).map(batch));
        Box::pin(RecordBatchStreamAdapter::new(self.0.schema.clone(), batches))
    }
}
