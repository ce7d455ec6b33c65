//! The table functions. Each has a module, and one line in [`register`].

use datafusion::prelude::SessionContext;

/// A table reads through `crate::session::query_of` the session or task that it is planned or run in.
pub fn register(_session: &SessionContext) {}
