//! The partitions of the streaming side, shared out batch by batch: a file's only row group lies in one of them.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use tokio::sync::Mutex;

pub struct Inputs {
    plan: Arc<dyn ExecutionPlan>,
    context: Arc<TaskContext>,
    /// `None` before its start and after its end.
    partitions: Vec<Mutex<Option<SendableRecordBatchStream>>>,
}

impl Inputs {
    pub fn new(plan: Arc<dyn ExecutionPlan>, context: Arc<TaskContext>) -> Self {
        let partitions = (0..plan.output_partitioning().partition_count()).map(|_| None.into()).collect();
        Self { plan, context, partitions }
    }

    /// From the caller's own partition while that lasts, and then from the others that are under way.
    pub fn batches(self: Arc<Self>, own: usize) -> Result<BoxStream<'static, Result<RecordBatch>>> {
        let started = self.plan.execute(own, self.context.clone())?;
        let next = move |(inputs, started): (Arc<Self>, Option<_>)| async move {
            if started.is_some() {
                *inputs.partitions[own].lock().await = started;
            }
            Ok(inputs.next(own).await?.map(|batch| (batch, (inputs, None))))
        };
        Ok(futures::stream::try_unfold((self, Some(started)), next).boxed())
    }

    async fn next(&self, own: usize) -> Result<Option<RecordBatch>> {
        for partition in (own..self.partitions.len()).chain(0..own) {
            let mut input = self.partitions[partition].lock().await;
            let Some(stream) = &mut *input else { continue };
            match stream.try_next().await {
                Ok(Some(batch)) => return Ok(Some(batch)),
                ended => {
                    *input = None;
                    ended?;
                }
            }
        }
        Ok(None)
    }
}
