//! A running query, from which Java fetches batches.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use futures::TryStreamExt;
use sedonaj_model::Result;
use sedonaj_reader::Metrics;
use sedonaj_sql::context::Execution;
use tokio_util::sync::CancellationToken;

use super::{batch, failure};

pub struct Cursor {
    pub schema: SchemaRef,
    pub metrics: Arc<Metrics>,
    pub execution: tokio::sync::Mutex<Option<Execution>>,
    pub stopped: CancellationToken,
}

impl Cursor {
    /// The execution is put back only with a batch: its end, a failure or a cancel drops it at once.
    pub async fn fetch(&self) -> Result<Option<RecordBatch>> {
        let mut slot = self.execution.lock().await;
        let mut execution = slot.take().ok_or_else(failure::cancelled)?;
        while let Some(rows) = execution.try_next().await? {
            if rows.num_rows() > 0 {
                *slot = Some(execution);
                return batch::for_java(rows).map(Some);
            }
        }
        Ok(None)
    }
}
