//! The side of a spatial join that is held in memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use datafusion::common::exec_err;
use datafusion::common::utils::memory::RecordBatchMemoryCounter;
use datafusion::error::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::ExecutionPlan;
use futures::TryStreamExt;
use sedonaj_functions::geometry::{Frames, Nearby, Operand, Others, Shapes, SpatialIndex, Test};

use super::Condition;
use crate::error::{from_datafusion, to_datafusion};

pub struct Indexed {
    pub rows: RecordBatch,
    pub index: SpatialIndex,
    pub first: Option<Operand>,
    pub is_matched: Vec<AtomicBool>,
    /// The partitions that may yet match a row.
    pub probing: AtomicUsize,
    _memory: MemoryReservation,
}

impl Indexed {
    pub(super) async fn build(
        input: Arc<dyn ExecutionPlan>,
        condition: Arc<Condition>,
        partitions: usize,
        context: Arc<TaskContext>,
    ) -> Result<Self> {
        let memory = MemoryConsumer::new("SpatialJoinExec").register(context.memory_pool());
        let (mut stream, mut batches, mut frames) = (input.execute(0, context)?, Vec::new(), Shapes::default());
        let mut counter = RecordBatchMemoryCounter::new();
        while let Some(batch) = stream.try_next().await? {
            memory.try_grow(counter.count_batch(&batch))?;
            if condition.indexes_frames {
                let column = operand(&condition.indexed, &batch)?;
                let reserve = |bytes| memory.try_grow(bytes).map_err(from_datafusion);
                frames.extend((&column, batch.num_rows()), reserve, |row| column.frame(row)).map_err(to_datafusion)?;
            }
            batches.push(batch);
            tokio::task::yield_now().await;
        }
        let rows = concat_batches(&input.schema(), &batches)?;
        let count = rows.num_rows();
        if u32::try_from(count).is_err() {
            return exec_err!("a spatial join can index at most {} rows, not {count}", u32::MAX);
        }
        let index = if condition.indexes_frames {
            SpatialIndex::Frames(Frames::new(frames, condition.test))
        } else if let Test::Ranked(search) = condition.test {
            let reserve = |bytes| memory.try_grow(bytes).map_err(from_datafusion);
            SpatialIndex::Nearby(
                Nearby::new(&operand(&condition.indexed, &rows)?, count, search, reserve).map_err(to_datafusion)?,
            )
        } else {
            let (column, copies) = (operand(&condition.indexed, &rows)?, memory.new_empty());
            SpatialIndex::Others(Others::new(column, count, condition.test, move |bytes| {
                copies.try_grow(bytes).map_err(from_datafusion)
            }))
        };
        let is_matched = std::iter::repeat_with(AtomicBool::default).take(count).collect();
        let first = (count > 0).then(|| operand(&condition.indexed, &rows.slice(0, 1))).transpose()?;
        Ok(Self { rows, index, first, is_matched, probing: partitions.into(), _memory: memory })
    }
}

pub fn operand(expr: &Arc<dyn PhysicalExpr>, batch: &RecordBatch) -> Result<Operand> {
    let values = expr.evaluate(batch)?.into_array(batch.num_rows())?;
    Operand::new(&values, &*expr.return_field(batch.schema_ref())?).map_err(to_datafusion)
}
