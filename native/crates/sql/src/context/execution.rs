//! The batches of a running frame.

use std::pin::Pin;
use std::sync::Arc;
use std::task::Poll;

use arrow::array::RecordBatch;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt};
use sedonaj_model::Result;
use sedonaj_reader::Metrics;
use tokio_util::sync::DropGuard;

use super::frame::Frame;

type Batches = BoxStream<'static, Result<RecordBatch>>;

/// Dropping it cancels the query.
pub struct Execution {
    pub frame: Frame,
    pub metrics: Arc<Metrics>,
    batches: Batches,
    _running: DropGuard,
}

impl Execution {
    pub(super) fn new(frame: &Frame, batches: Batches, metrics: Arc<Metrics>, running: DropGuard) -> Self {
        Self { frame: frame.clone(), batches, metrics, _running: running }
    }
}

impl Stream for Execution {
    type Item = Result<RecordBatch>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut std::task::Context<'_>) -> Poll<Option<Self::Item>> {
        let batch = std::task::ready!(self.batches.poll_next_unpin(context));
        Poll::Ready(batch.map(|batch| self.frame.present(batch?)))
    }
}
