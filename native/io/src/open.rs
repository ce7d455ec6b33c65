//! Choosing the loader for a location.

use std::sync::Arc;

use sedonaj_raster::Result;

use crate::Query;

/// The options of `RS_FromPath` and `read_raster`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OpenOptions {
    pub format: Option<String>,
    pub unscale: bool,
    pub mask: bool,
    /// 0 is full resolution.
    pub overview: u32,
    pub variable: Option<String>,
}

/// The key of the loader for a band that names none.
pub(crate) async fn detect_format(_uri: &str, _query: &Query) -> Result<Arc<str>> {
    Ok("tiff".into())
}
