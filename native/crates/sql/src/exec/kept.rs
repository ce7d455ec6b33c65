//! Counting the rows that a table in memory keeps. The count goes with their buffers, and so ends when they do.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::catalog::{MemTable, TableProvider};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::sink::DataSinkExec;
use datafusion::datasource::source_as_provider;
use datafusion::error::Result;
use datafusion::logical_expr::{DmlStatement, LogicalPlan, WriteOp};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::prelude::SessionConfig;
use sedonaj_model::memory::{Memory, Reservation, uncounted_bytes};

use super::bulk::counting;

type Plan = Arc<dyn ExecutionPlan>;

/// In the configuration of a statement whose result becomes a table.
pub struct MakesTable;

/// Counts rows on their way into a table, so that too many fail before they are all there.
pub fn count_kept_rows(plan: Plan, logical: &LogicalPlan, config: &SessionConfig) -> Result<Plan> {
    if !matches!(logical, LogicalPlan::Dml(change) if table_in_memory(change).is_some()) {
        return Ok(if config.get_extension::<MakesTable>().is_some() { counting(plan) } else { plan });
    }
    let count_input = |node: Plan| {
        let Some(sink) = node.downcast_ref::<DataSinkExec>() else { return Ok(Transformed::no(node)) };
        let input = counting(sink.input().clone());
        replace_children_if_necessary(node, vec![input]).map(Transformed::yes)
    };
    Ok(plan.transform_down(count_input)?.data)
}

/// Counts what `UPDATE` or `DELETE` has rewritten, which no operator has seen.
pub async fn count_changed_rows(change: &DmlStatement, memory: &Arc<Memory>) -> sedonaj_model::Result<()> {
    let table = table_in_memory(change).filter(|_| !matches!(change.op, WriteOp::Insert(_)));
    for partition in table.iter().filter_map(|table| table.downcast_ref::<MemTable>()).flat_map(|table| &table.batches)
    {
        for batch in partition.write().await.iter_mut() {
            *batch = attached(batch, &memory.force_reserve(0))?;
        }
    }
    Ok(())
}

fn table_in_memory(change: &DmlStatement) -> Option<Arc<dyn TableProvider>> {
    source_as_provider(&change.target).ok().filter(|table| table.downcast_ref::<MemTable>().is_some())
}

/// For a batch that comes from Java, whose call does not wait.
pub fn count_given_rows(batch: &RecordBatch, memory: &Arc<Memory>) -> sedonaj_model::Result<RecordBatch> {
    attached(batch, &memory.overdraw(uncounted_bytes(batch.columns()), "rows of a table")?)
}

fn attached(batch: &RecordBatch, room: &Reservation) -> sedonaj_model::Result<RecordBatch> {
    if uncounted_bytes(batch.columns()) == 0 {
        return Ok(batch.clone());
    }
    let columns = batch.columns().iter().map(|column| room.attach_to_array(column)).collect();
    Ok(RecordBatch::try_new(batch.schema(), columns)?)
}
