//! Reading bytes from files, web servers and buckets.

use std::borrow::Cow;

/// The clients and credentials of one context.
#[derive(Debug, Default)]
pub struct Stores {}

/// A location as messages may show it.
pub fn redact(location: &str) -> Cow<'_, str> {
    location.into()
}
