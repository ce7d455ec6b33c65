//! A plan that its first reader runs, and a table of its rows.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::datasource::source_as_provider;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, LogicalPlan, TableType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, collect};
use futures::{TryFutureExt, stream};
use tokio::sync::{Mutex, OnceCell};

use crate::error::{from_datafusion, to_datafusion};
use crate::session::query_of;

#[derive(Debug)]
pub struct Outcome {
    plan: Arc<dyn ExecutionPlan>,
    batches: OnceCell<sedonaj_model::Result<Vec<RecordBatch>>>,
}

impl Outcome {
    pub async fn plan(plan: &LogicalPlan, session: &dyn Session) -> Result<Self> {
        Ok(Self { plan: session.create_physical_plan(plan).await?, batches: OnceCell::new() })
    }

    pub async fn batches(&self, context: Arc<TaskContext>) -> sedonaj_model::Result<Vec<RecordBatch>> {
        self.batches.get_or_init(|| collect(self.plan.clone(), context).map_err(from_datafusion)).await.clone()
    }
}

#[derive(Debug)]
pub struct SharedTable {
    /// Under which each execution keeps its [`Outcome`].
    key: String,
    plan: LogicalPlan,
}

impl SharedTable {
    pub fn new(plan: LogicalPlan) -> Self {
        static NEXT_TABLE: AtomicU64 = AtomicU64::new(0);
        Self { key: format!("shared writes {}", NEXT_TABLE.fetch_add(1, Relaxed)), plan }
    }

    pub fn is_scanned_by(node: &LogicalPlan) -> bool {
        matches!(node, LogicalPlan::TableScan(scan) if source_as_provider(&scan.source).is_ok_and(|table| table.is::<Self>()))
    }
}

#[async_trait]
impl TableProvider for SharedTable {
    fn schema(&self) -> SchemaRef {
        self.plan.schema().inner().clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&Vec<usize>>,
        _: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        // Weak, because the plan may hold the query.
        let nothing = async { Ok(Mutex::new(Weak::<Outcome>::new())) };
        let slot = query_of(session.config()).once(&self.key, nothing).await.map_err(to_datafusion)?;
        let mut known = slot.lock().await;
        let outcome = match known.upgrade() {
            Some(outcome) => outcome,
            None => Arc::new(Outcome::plan(&self.plan, session).await?),
        };
        *known = Arc::downgrade(&outcome);
        let rows = Arc::new(SharedRows { schema: self.schema(), outcome });
        Ok(Arc::new(StreamingTableExec::try_new(self.schema(), vec![rows], projection, [], false, limit)?))
    }
}

#[derive(Debug)]
struct SharedRows {
    schema: SchemaRef,
    outcome: Arc<Outcome>,
}

impl PartitionStream for SharedRows {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (outcome, schema) = (self.outcome.clone(), self.schema.clone());
        let batches = async move {
            let batches = outcome.batches(context).await.map_err(to_datafusion)?;
            let labelled =
                move |batch: RecordBatch| Ok(RecordBatch::try_new(schema.clone(), batch.columns().to_vec())?);
            Ok(stream::iter(batches.into_iter().map(labelled)))
        };
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), batches.try_flatten_stream()))
    }
}
