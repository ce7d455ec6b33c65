//! Files that are sent with a `Content-Encoding`. Ranges of those count compressed bytes, so they are read whole.

use std::io::Write;
use std::sync::Arc;

use async_compression::tokio::bufread::GzipDecoder;
use futures::{StreamExt, TryStreamExt};
use sedonaj_model::{Error, Result};
use tempfile::{NamedTempFile, TempPath};
use tokio_util::io::{ReaderStream, StreamReader};

use super::{Chunks, Info, Part, Piece, Ranges, failed, local, not_found, redact, too_large};

const DECODED_BYTES: usize = 256 << 10;

/// Whether the file whose path or key is `name` must be decoded from this `Content-Encoding`.
pub(super) fn is_gzip(encoding: Option<&str>, name: &str, location: &str) -> Result<bool> {
    let encoding = encoding.unwrap_or_default().to_ascii_lowercase();
    // Uploaders put all sorts of things here, such as `UTF-8` and `aws-chunked`.
    let has = |codings: &[&str]| encoding.split(',').any(|coding| codings.contains(&coding.trim()));
    let is_named = |endings: &[&str]| endings.iter().any(|ending| name.to_ascii_lowercase().ends_with(ending));
    if has(&["br", "deflate", "compress"]) || (has(&["zstd"]) && !is_named(&[".zst"])) {
        let location = redact(location);
        return Err(Error::data(format!(
            "{location}: it is sent with Content-Encoding '{encoding}'; only gzip is read"
        )));
    }
    // Servers label `a.csv.gz` so too, whose reader expects it compressed.
    Ok(has(&["gzip", "x-gzip"]) && !is_named(&[".gz", ".tgz"]))
}

pub(super) fn decoded(chunks: Chunks, location: &str) -> Chunks {
    let mut decoder = GzipDecoder::new(StreamReader::new(chunks.map_err(std::io::Error::other)));
    decoder.multiple_members(true);
    let location = location.to_owned();
    let unwrapped = move |error: std::io::Error| {
        error.downcast::<Error>().unwrap_or_else(|error| failed(&location, format_args!("its gzip is broken: {error}")))
    };
    ReaderStream::with_capacity(decoder, DECODED_BYTES).map_err(unwrapped).boxed()
}

/// A part of the file that `chunks` is all of.
pub(super) async fn piece(chunks: Chunks, validator: Option<&str>, part: &Part, location: &str) -> Result<Piece> {
    if let Part::Whole { most } = *part {
        let bytes = collect(chunks, 0, most, location).await?;
        return Ok(Piece { info: Info::remote(bytes.len() as u64, validator), bytes, ranges: Ranges::Served });
    }
    let copy = temporary_copy(chunks, location).await?;
    let Piece { info, bytes, .. } = local::read(&copy, location, part)?.ok_or_else(|| not_found(location))?;
    Ok(Piece { info: Info::remote(info.size, validator), bytes, ranges: Ranges::Copied(copy) })
}

pub(super) async fn collect(mut chunks: Chunks, expected: u64, most: u64, location: &str) -> Result<bytes::Bytes> {
    /// How much to allocate on a server's word.
    const MOST_PRESIZED_BYTES: u64 = 16 << 20;
    let mut bytes = Vec::with_capacity(expected.min(MOST_PRESIZED_BYTES) as usize);
    while let Some(chunk) = chunks.try_next().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() as u64 > most {
            return Err(too_large(location, most));
        }
    }
    Ok(bytes.into())
}

pub(super) async fn temporary_copy(mut chunks: Chunks, location: &str) -> Result<Arc<TempPath>> {
    let unwritable = |error| failed(location, format_args!("cannot keep a temporary copy: {error}"));
    let mut copy = NamedTempFile::with_prefix("sedonaj-").map_err(unwritable)?;
    while let Some(bytes) = chunks.try_next().await? {
        copy.write_all(&bytes).map_err(unwritable)?;
    }
    Ok(Arc::new(copy.into_temp_path()))
}
