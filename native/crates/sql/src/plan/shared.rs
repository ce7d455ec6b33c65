//! Subqueries that write, and must run once at most: one that several parts of a query read, which DataFusion
//! would run for each, and a scalar one, which it would run even if no row took its branch.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, ScalarUDF, Subquery, TableType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, collect};
use futures::{TryFutureExt, stream};
use itertools::Itertools;
use sedonaj_functions::function::{Function, Work};
use sedonaj_model::Error;
use tokio::sync::{Mutex, OnceCell};

use super::once;
use super::writes::has_writes;
use crate::error::{from_datafusion, to_datafusion};
use crate::session::query_of;
use crate::udf::FunctionUdf;

/// A plan that its first reader runs.
#[derive(Debug)]
struct Outcome {
    plan: Arc<dyn ExecutionPlan>,
    batches: OnceCell<sedonaj_model::Result<Vec<RecordBatch>>>,
}

impl Outcome {
    async fn plan(plan: &LogicalPlan, session: &dyn Session) -> Result<Self> {
        Ok(Self { plan: session.create_physical_plan(plan).await?, batches: OnceCell::new() })
    }

    async fn batches(&self, context: Arc<TaskContext>) -> sedonaj_model::Result<Vec<RecordBatch>> {
        self.batches.get_or_init(|| collect(self.plan.clone(), context).map_err(from_datafusion)).await.clone()
    }
}

/// Makes one table of each `WITH` query or view that writes and is read more than once.
pub fn share_repeated_writes(mut plan: LogicalPlan) -> Result<LogicalPlan> {
    static NEXT_TABLE: AtomicU64 = AtomicU64::new(0);
    loop {
        let mut named = Vec::new();
        plan.apply_with_subqueries(|node| {
            if let LogicalPlan::SubqueryAlias(alias) = node
                && has_writes(&alias.input)
                && !matches!(*alias.input, LogicalPlan::TableScan(_) | LogicalPlan::SubqueryAlias(_))
            {
                named.push(alias.clone());
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
        let Some(repeated) = named.into_iter().duplicates().next() else { return Ok(plan) };
        let key = format!("shared writes {}", NEXT_TABLE.fetch_add(1, Relaxed));
        let table = SharedTable { key, plan: LogicalPlan::SubqueryAlias(repeated.clone()) };
        let scan =
            LogicalPlanBuilder::scan(repeated.alias.clone(), provider_as_source(Arc::new(table)), None)?.build()?;
        let share = |node: LogicalPlan| match &node {
            LogicalPlan::SubqueryAlias(alias) if *alias == repeated => Ok(Transformed::yes(scan.clone())),
            _ => Ok(Transformed::no(node)),
        };
        plan = plan.transform_down_with_subqueries(share)?.data;
    }
}

/// Whether the plan reads a table that [`share_repeated_writes`] made.
pub fn is_scanned_by(plan: &LogicalPlan) -> bool {
    let find = |node: &LogicalPlan| match node {
        LogicalPlan::TableScan(scan)
            if source_as_provider(&scan.source).is_ok_and(|table| table.is::<SharedTable>()) =>
        {
            Ok(TreeNodeRecursion::Stop)
        }
        _ => Ok(TreeNodeRecursion::Continue),
    };
    matches!(plan.apply_with_subqueries(find), Ok(TreeNodeRecursion::Stop))
}

#[derive(Debug)]
struct SharedTable {
    /// Under which each execution keeps its [`Outcome`].
    key: String,
    plan: LogicalPlan,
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

/// Turns each scalar subquery that writes into a call, which is then guarded like any other.
pub async fn call_subqueries(plan: LogicalPlan, session: &dyn Session) -> Result<LogicalPlan> {
    let mut queries = Vec::new();
    plan.apply_with_subqueries(|node| {
        node.apply_expressions(|expr| {
            expr.apply(|expr| {
                if let Expr::ScalarSubquery(query) = expr
                    && has_writes(&query.subquery)
                {
                    queries.push(query.clone());
                }
                Ok(TreeNodeRecursion::Continue)
            })
        })
    })?;
    if queries.is_empty() {
        return Ok(plan);
    }
    let mut calls = HashMap::new();
    for query in queries {
        let call = as_call(&query, session).await?;
        calls.insert(query, call);
    }
    let replace = |expr: Expr| match &expr {
        Expr::ScalarSubquery(query) if calls.contains_key(query) => Ok(Transformed::yes(calls[query].clone())),
        _ => Ok(Transformed::no(expr)),
    };
    let in_node = |node: LogicalPlan| {
        let names = NamePreserver::new(&node);
        node.map_expressions(|expr| {
            let name = names.save(&expr);
            Ok(expr.transform_up(replace)?.update_data(|expr| name.restore(expr)))
        })
    };
    Ok(plan.transform_down_with_subqueries(in_node)?.data)
}

async fn as_call(query: &Subquery, session: &dyn Session) -> Result<Expr> {
    let (outcome, context) = (Arc::new(Outcome::plan(&query.subquery, session).await?), session.task_ctx());
    let returns = query.subquery.schema().field(0).as_ref().clone();
    let null = ScalarValue::try_from(returns.data_type())?;
    let declared = Function::new("subquery", "").signature("").returns_field(returns);
    let function = declared.awaits(Work::Writes, move |args, _| {
        let (outcome, context, null) = (outcome.clone(), context.clone(), null.clone());
        async move {
            let batches = outcome.batches(context).await?;
            let rows = batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |row| (batch, row)));
            let row = rows.at_most_one().map_err(|_| Error::query("a scalar subquery gave more than one row"))?;
            let value = row.map_or(Ok(null), |(batch, row)| ScalarValue::try_from_array(batch.column(0), row));
            value.and_then(|value| value.to_array_of_size(args.rows())).map_err(from_datafusion)
        }
    });
    Ok(once::mark(ScalarUDF::from(FunctionUdf::new(Arc::new(function))).call(Vec::new()))?.data)
}
