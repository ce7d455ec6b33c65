//! Running work on all cores, such that dropping the future cancels it.

use futures::{FutureExt, Stream, StreamExt, TryStreamExt};
use sedonaj_model::memory::inheriting;
use sedonaj_model::{Error, ErrorKind, Result};
use tokio_util::task::AbortOnDropHandle;

/// Starts `work` on a worker at once. A panic in it becomes an error.
pub fn spawn<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> impl Future<Output = Result<T>> + Send + 'static {
    let task = AbortOnDropHandle::new(tokio::spawn(inheriting(work)));
    async { task.await.map_err(|error| Error::new(ErrorKind::Internal, error.to_string()))? }
}

/// The results in order, with at most `at_once` started but not yet taken.
pub fn in_order<T: Send + 'static>(
    work: impl IntoIterator<Item: Future<Output = Result<T>> + Send + 'static, IntoIter: Send>,
    at_once: usize,
) -> impl Stream<Item = Result<T>> + Send {
    futures::stream::iter(work).map(spawn).buffered(at_once)
}

/// All results of [`in_order`], or the first error. A lone piece of work needs no task.
pub async fn all<T: Send + 'static>(
    mut work: Vec<impl Future<Output = Result<T>> + Send + 'static>,
    at_once: usize,
) -> Result<Vec<T>> {
    if work.len() == 1 {
        return Ok(vec![work.remove(0).boxed().await?]);
    }
    in_order(work, at_once).boxed().try_collect().await
}

/// How many workers the calling task's runtime has.
pub fn workers() -> usize {
    tokio::runtime::Handle::current().metrics().num_workers()
}
