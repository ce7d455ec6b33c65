//! A running query, from which Java fetches batches.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use futures::stream::Peekable;
use futures::{StreamExt, TryStreamExt};
use sedonaj_model::Result;
use sedonaj_reader::Metrics;
use sedonaj_sql::context::Execution;
use tokio_util::sync::CancellationToken;

use super::{batch, failure};

pub struct Cursor {
    pub schema: SchemaRef,
    pub metrics: Arc<Metrics>,
    pub execution: tokio::sync::Mutex<Option<Peekable<Execution>>>,
    pub stopped: CancellationToken,
    has_ended: AtomicBool,
}

impl Cursor {
    pub fn new(execution: Execution) -> Self {
        let (schema, metrics, (stopped, has_ended)) =
            (execution.frame.schema(), execution.metrics.clone(), Default::default());
        Self { schema, metrics, execution: Some(execution.peekable()).into(), stopped, has_ended }
    }

    /// Whether the execution is gone, and has given all its rows.
    pub fn has_ended(&self) -> bool {
        self.has_ended.load(Acquire)
    }

    /// The execution is put back only with a batch: its end, a failure or a cancel drops it at once.
    pub async fn fetch(&self) -> Result<Option<RecordBatch>> {
        let mut slot = self.execution.lock().await;
        let mut execution = slot.take().ok_or_else(failure::cancelled)?;
        let mut found = None;
        while found.is_none()
            && let Some(rows) = execution.try_next().await?
        {
            found = (rows.num_rows() > 0).then(|| batch::for_java(rows)).transpose()?;
        }
        // After an only row, going on to the end saves Java a round trip.
        let expects_end = execution.get_ref().frame.traits().has_one_row_at_most;
        if found.is_none() || expects_end && Pin::new(&mut execution).peek().await.is_none() {
            drop(execution);
            self.has_ended.store(true, Release);
        } else {
            *slot = Some(execution);
        }
        Ok(found)
    }
}
