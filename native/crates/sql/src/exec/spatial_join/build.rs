//! The side of a spatial join that is held in memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use arrow::array::{ArrayRef, NullArray, RecordBatch};
use arrow::compute::concat_batches;
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::exec_err;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::utils::memory::RecordBatchMemoryCounter;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::ExecutionPlan;
use futures::future::{self, BoxFuture};
use futures::{FutureExt, TryStreamExt};
use sedonaj_functions::geometry::{Frames, Nearby, Operand, Others, Shapes, SpatialIndex, Test};
use sedonaj_model::geometry::Frame;

use super::{Condition, assemble};
use crate::error::{from_datafusion, to_datafusion};

pub struct Indexed {
    /// A column that nothing reads after indexing holds only nulls.
    pub rows: RecordBatch,
    pub index: SpatialIndex,
    pub first: Option<Operand>,
    pub is_matched: Vec<AtomicBool>,
    /// The partitions that may yet match a row.
    pub probing: AtomicUsize,
    _memory: Arc<MemoryReservation>,
}

impl Indexed {
    pub(super) async fn build(
        input: Arc<dyn ExecutionPlan>,
        condition: Arc<Condition>,
        is_read: Vec<bool>,
        partitions: usize,
        context: Arc<TaskContext>,
    ) -> Result<Self> {
        let memory = Arc::new(MemoryConsumer::new("SpatialJoinExec").register(context.memory_pool()));
        let (mut stream, schema) = (input.execute(0, context)?, kept_schema(&input.schema(), &is_read));
        let (mut batches, mut first, mut counter) = (Vec::new(), None, RecordBatchMemoryCounter::new());
        let mut frames = future::ok(Shapes::default()).boxed();
        while let Some(batch) = stream.try_next().await? {
            let columns = batch.columns().iter().zip(&is_read).map(|(column, is_read)| match is_read {
                true => column.clone(),
                false => Arc::new(NullArray::new(column.len())) as ArrayRef,
            });
            let kept = assemble(&schema, columns.collect(), batch.num_rows())?;
            if first.is_none() && batch.num_rows() > 0 {
                memory.try_grow(counter.count_batch(&batch))?;
                first = Some(operand(&condition.indexed, &batch.slice(0, 1))?);
            }
            memory.try_grow(counter.count_batch(&kept))?;
            if condition.indexes_frames {
                frames = with_frames(frames.await?, batch, condition.indexed.clone(), memory.clone());
            }
            batches.push(kept);
            tokio::task::yield_now().await;
        }
        let rows = concat_batches(&schema, &batches)?;
        let count = rows.num_rows();
        if u32::try_from(count).is_err() {
            return exec_err!("a spatial join can index at most {} rows, not {count}", u32::MAX);
        }
        let index = if condition.indexes_frames {
            SpatialIndex::Frames(Frames::new(frames.await?, condition.test))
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
        Ok(Self { rows, index, first, is_matched, probing: partitions.into(), _memory: memory })
    }
}

/// Decodes a batch while the next is read. On a thread, since a task would wait for the worker that woke it.
fn with_frames(
    mut frames: Shapes<Frame>,
    batch: RecordBatch,
    expr: Arc<dyn PhysicalExpr>,
    memory: Arc<MemoryReservation>,
) -> BoxFuture<'static, Result<Shapes<Frame>>> {
    let task = SpawnedTask::spawn_blocking(move || {
        let (column, reserve) = (operand(&expr, &batch)?, |bytes| memory.try_grow(bytes).map_err(from_datafusion));
        frames.extend((&column, batch.num_rows()), reserve, |row| column.frame(row)).map_err(to_datafusion)?;
        Ok(frames)
    });
    async { task.join_unwind().await.map_err(|error| DataFusionError::ExecutionJoin(error.into()))? }.boxed()
}

fn kept_schema(schema: &Schema, is_read: &[bool]) -> SchemaRef {
    let fields = schema.fields().iter().zip(is_read).map(|(field, is_read)| match is_read {
        true => field.clone(),
        false => Arc::new(Field::new(field.name(), DataType::Null, true)),
    });
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

pub fn operand(expr: &Arc<dyn PhysicalExpr>, batch: &RecordBatch) -> Result<Operand> {
    let values = expr.evaluate(batch)?.into_array(batch.num_rows())?;
    Operand::new(&values, &*expr.return_field(batch.schema_ref())?).map_err(to_datafusion)
}
