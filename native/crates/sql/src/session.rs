//! What plans and tables find in the configuration of their statement.

use std::sync::Arc;

use datafusion::prelude::SessionConfig;
use sedonaj_model::{Error, ErrorKind};
use sedonaj_reader::Query;
use tokio_util::sync::CancellationToken;

use crate::dropped::DroppedTables;

tokio::task_local! {
    /// Ends a [`wait`], which dropping a future cannot reach. Whoever plans a statement sets it.
    pub static CANCELLED: CancellationToken;
}

/// The query of the statement that is being planned or run with this configuration.
pub fn query_of(config: &SessionConfig) -> Query {
    Query::clone(&config.get_extension::<Query>().expect("the context gives every statement a query"))
}

pub fn dropped_tables_of(config: &SessionConfig) -> Arc<DroppedTables> {
    config.get_extension().expect("every session has them")
}

/// Cancelled when the execution with this configuration is dropped.
pub fn cancellation_of(config: &SessionConfig) -> CancellationToken {
    config.get_extension::<CancellationToken>().as_deref().cloned().unwrap_or_default()
}

/// Blocks until `work` is done, for the places where DataFusion calls us synchronously.
pub fn wait<T>(work: impl Future<Output = sedonaj_model::Result<T>>) -> sedonaj_model::Result<T> {
    let cancelled = CANCELLED.try_get().unwrap_or_default();
    let result =
        tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(cancelled.run_until_cancelled(work)));
    result.unwrap_or_else(|| Err(Error::new(ErrorKind::Cancelled, "the query was cancelled")))
}
