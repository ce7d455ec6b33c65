//! Files that are compressed as a whole, as weather services hand them out.

use std::io;
use std::sync::Arc;

use async_compression::tokio::bufread::{BzDecoder, GzipDecoder, XzDecoder, ZstdDecoder};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use sedonaj_model::{Error, Result};
use sedonaj_reader::Scope;
use sedonaj_store::{Chunks, Head, Probe};
use tokio_util::io::{ReaderStream, StreamReader};

const SIGNATURES: [(&[u8], &str); 2] = [(b"\x1f\x8b\x08", "gz"), (b"BZh", "bz2")];
const HEAD_BYTES: usize = 4 << 10;
const PIECE_BYTES: usize = 256 << 10;
const MOST_BYTES: usize = 64 << 30;

pub(crate) struct Content {
    pub head: Head,
    /// Whether the file is a temporary one, which must not outlive its query.
    pub is_copy: bool,
}

/// The file, or what it inflates to, if the first bytes of that are `wanted`.
pub(crate) async fn content(probe: &mut Probe, wanted: fn(&[u8]) -> bool, scope: &Scope) -> Result<Option<Content>> {
    let (file, head) = probe.file().await?;
    let Some(&(_, compression)) = SIGNATURES.iter().find(|(signature, _)| head.starts_with(signature)) else {
        return Ok(wanted(&head).then_some(Content { head: (file, head), is_copy: false }));
    };
    let inflate = || decompressed(file.clone().stream(), Some(compression));
    let first = async {
        let (mut pieces, mut first) = (inflate(), Vec::new());
        // What is damaged from the start is left to the last format, which says so.
        while let Some(Ok(piece)) = pieces.next().await.filter(|_| first.len() < HEAD_BYTES) {
            first.extend(piece.iter().take(HEAD_BYTES));
        }
        Ok(First(first.into()))
    };
    let first = scope.once(probe.location(), first).await?.0.clone();
    if !wanted(&first) {
        return Ok(None);
    }
    let mut total = 0;
    let bounded = inflate().and_then(move |piece| {
        total += piece.len();
        let refuse = || Error::data(format!("it inflates to more than the limit of {MOST_BYTES} bytes"));
        // Inflating a local file never waits, and so could not be cancelled.
        let piece = (total <= MOST_BYTES).then_some(piece).ok_or_else(refuse);
        async {
            tokio::task::yield_now().await;
            piece
        }
    });
    Ok(Some(Content { head: (Arc::new(file.with_content(bounded.boxed()).await?), first), is_copy: true }))
}

struct First(Bytes);

/// DataFusion's own decoders stop silently after the first member, of which parallel compressors write many.
pub(crate) fn decompressed(bytes: Chunks, compression: Option<&str>) -> Chunks {
    macro_rules! through {
        ($decoder:ident) => {{
            let mut decoder = $decoder::new(StreamReader::new(bytes.map_err(io::Error::other)));
            decoder.multiple_members(true);
            ReaderStream::with_capacity(decoder, PIECE_BYTES).map_err(from_io).boxed()
        }};
    }
    match compression {
        Some("gz") => through!(GzipDecoder),
        Some("bz2") => through!(BzDecoder),
        Some("xz") => through!(XzDecoder),
        Some("zst") => through!(ZstdDecoder),
        _ => bytes,
    }
}

/// A failed download keeps its kind. Anything else is a fault of the file.
fn from_io(error: io::Error) -> Error {
    error.downcast::<Error>().unwrap_or_else(|error| Error::data(format!("the file is damaged or truncated: {error}")))
}
