//! Metadata documents, as Python writes them.

use sedonaj_model::{Error, Result};
use serde_json::Value;

/// Parses JSON in which `NaN`, `Infinity` and `-Infinity` may stand bare. They become strings, which is how Zarr
/// itself spells them.
pub(super) fn parse(document: &[u8]) -> Result<Value> {
    let mut rest = document.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(document);
    let mut quoted = Vec::with_capacity(rest.len());
    let mut in_string = false;
    while let Some(&byte) = rest.first() {
        let bare = || [&b"NaN"[..], b"Infinity", b"-Infinity"].into_iter().find(|word| rest.starts_with(word));
        let length = if !in_string && let Some(word) = bare() {
            quoted.extend([b"\"", word, b"\""].concat());
            word.len()
        } else {
            let length = if in_string && byte == b'\\' { rest.len().min(2) } else { 1 };
            in_string ^= byte == b'"';
            quoted.extend(&rest[..length]);
            length
        };
        rest = &rest[length..];
    }
    serde_json::from_slice(&quoted).map_err(|error| Error::data(format!("not valid JSON: {error}")))
}
