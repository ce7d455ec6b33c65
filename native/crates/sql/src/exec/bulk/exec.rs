//! The operator that stands above and beneath those that bulky rows pass through.

use std::fmt::Formatter;
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::common::Statistics;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    ChildStats, DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, StatisticsArgs,
};
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_model::layout::packed;
use sedonaj_reader::Query;

use super::Plan;
use super::sizes::batch_bytes;
use crate::error::to_datafusion;
use crate::exec::slices::Slices;
use crate::session::query_of;
use crate::trim::trimmed;

#[derive(Clone, Copy, Debug)]
pub enum Duty {
    /// Runs its input with a batch size of one row, at which DataFusion glues nothing together.
    Restrain,
    /// Gives what lies beneath a restrained operator this batch size again.
    Restore(usize),
    /// Cuts a table's batches to the budget.
    Cut,
    /// Also charges them to the memory pool, as they come from a file or go into a table.
    Count,
    /// Makes each long list of bands one value, which an operator can repeat without copying it.
    Pack,
}

/// How many bands of its packs a partition keeps parsed: about 32 MiB.
const MOST_PARSED_BANDS: usize = 1 << 16;

#[derive(Debug)]
pub struct BulkExec {
    input: Plan,
    duty: Duty,
}

impl BulkExec {
    pub fn over(input: Plan, duty: Duty) -> Plan {
        Arc::new(Self { input, duty })
    }
}

impl DisplayAs for BulkExec {
    fn fmt_as(&self, _: DisplayFormatType, formatter: &mut Formatter) -> std::fmt::Result {
        write!(formatter, "BulkExec: {:?}", self.duty)
    }
}

impl ExecutionPlan for BulkExec {
    fn name(&self) -> &str {
        Self::static_name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Plan>) -> Result<Plan> {
        Ok(Self::over(children.swap_remove(0), self.duty))
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn child_stats_requests(&self, partition: Option<usize>) -> Vec<ChildStats> {
        vec![ChildStats::At(partition)]
    }

    fn statistics_from_inputs(&self, inputs: &[Arc<Statistics>], _: &StatisticsArgs) -> Result<Arc<Statistics>> {
        Ok(inputs[0].clone())
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (duty, query) = (self.duty, query_of(context.session_config()));
        let batches = match duty {
            Duty::Restore(rows) => return self.input.execute(partition, with_batch_size(&context, rows)),
            Duty::Restrain => self.input.execute(partition, with_batch_size(&context, 1))?,
            Duty::Pack => {
                let mut room = MOST_PARSED_BANDS;
                let packs = self.input.execute(partition, context)?.map(move |batch| {
                    let (schema, columns, _) = batch?.into_parts();
                    let columns = columns.iter().map(|column| packed(column, &mut room)).try_collect();
                    Ok(RecordBatch::try_new(schema, columns.map_err(to_datafusion)?)?)
                });
                return Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), packs)));
            }
            Duty::Cut | Duty::Count => self.input.execute(partition, context)?,
        };
        let slices = batches.and_then(move |batch| slices(batch, duty, query.clone()));
        let slices = slices.map_ok(|slices| futures::stream::iter(slices.into_iter().map(Result::Ok))).try_flatten();
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), slices)))
    }
}

fn with_batch_size(context: &TaskContext, rows: usize) -> Arc<TaskContext> {
    Arc::new(TaskContext::new(
        context.task_id(),
        context.session_id(),
        context.session_config().clone().with_batch_size(rows),
        context.scalar_functions().clone(),
        context.higher_order_functions().clone(),
        context.aggregate_functions().clone(),
        context.window_functions().clone(),
        context.runtime_env(),
    ))
}

async fn slices(batch: RecordBatch, duty: Duty, query: Query) -> Result<Vec<RecordBatch>> {
    let bytes = batch_bytes(&batch, 0..batch.num_rows());
    let mut columns = batch.columns().iter().map(trimmed).collect_vec();
    if matches!(duty, Duty::Count) {
        columns = query.memory().count(&columns, "rows of a file or table").await.map_err(to_datafusion)?;
    }
    let rows = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    let batch = RecordBatch::try_new_with_options(batch.schema(), columns, &rows)?;
    if bytes <= query.budget() {
        return Ok(vec![batch]);
    }
    let costs = (0..batch.num_rows()).map(|row| batch_bytes(&batch, row..row + 1)).collect_vec();
    let mut slices = Slices::new(batch, costs);
    Ok(std::iter::from_fn(|| slices.take(query.budget())).collect())
}
