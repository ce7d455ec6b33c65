//! Coordinate reference systems.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A CRS as it is stored: `AUTHORITY:CODE`, WKT or PROJJSON. `==` compares that text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Crs(Arc<str>);

impl Crs {
    /// Takes the text of a stored column unchecked, so that a bad CRS fails only what uses it.
    pub fn stored(text: &str) -> Option<Self> {
        (!matches!(text, "" | "0")).then(|| Self(text.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
