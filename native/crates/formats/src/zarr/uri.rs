//! SedonaDB's URIs of Zarr bands: `<store>#array=<path>&chunk=<i>,<j>`. Without `chunk`, the whole array.

use itertools::Itertools;
use sedonaj_model::{Error, Result, Shape};
use sedonaj_store::redact;

#[derive(Clone, Debug)]
pub(super) struct ArrayUri<'a> {
    pub store: &'a str,
    pub path: &'a str,
    pub chunk: Option<Shape>,
}

impl<'a> ArrayUri<'a> {
    pub fn parse(uri: &'a str) -> Result<Self> {
        let malformed =
            || Error::data(format!("'{}' is not of the form <store>#array=<path>&chunk=<i>,<j>", redact(uri)));
        // A folder's name may hold a `#`, so look for the one that a key follows.
        let start = uri.rfind("#array=").or_else(|| uri.rfind('#')).ok_or_else(malformed)?;
        let fields = &uri[start + 1..];
        let field = |key: &str| {
            let mut starts = [0].into_iter().chain(fields.match_indices('&').map(|(at, _)| at + 1));
            let value = starts.find_map(|at| fields[at..].strip_prefix(key))?;
            // Nothing is escaped, so an `&` ends a value only where another `key=` follows.
            let ends = |&at: &usize| value[at + 1..].split('&').next().is_some_and(|next| next.contains('='));
            Some(&value[..value.match_indices('&').map(|(at, _)| at).find(ends).unwrap_or(value.len())])
        };
        let indices = |text: &str| text.split(',').map(|index| index.parse().map_err(|_| malformed())).collect();
        let path = field("array=").ok_or_else(malformed)?.trim_matches('/');
        Ok(Self { store: &uri[..start], path, chunk: field("chunk=").map(indices).transpose()? })
    }
}

impl std::fmt::Display for ArrayUri<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}#array={}", self.store, self.path)?;
        self.chunk.iter().try_for_each(|chunk| write!(formatter, "&chunk={}", chunk.iter().format(",")))
    }
}
