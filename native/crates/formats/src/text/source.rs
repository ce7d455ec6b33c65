//! A file as text, piece by piece. Waiting for a piece holds no thread.

use bytes::Bytes;
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use futures::TryStreamExt;
use futures::stream::BoxStream;
use sedonaj_model::{Error, Result};

use crate::inflated::decompressed;

/// The endings of compressed files.
pub const COMPRESSIONS: [&str; 4] = ["gz", "bz2", "xz", "zst"];
const PIECE_BYTES: usize = 256 << 10;
/// A row is held whole, and one that a stray quote or bracket leaves open would take the rest of the file.
const MOST_ROW_BYTES: usize = 1 << 30;

/// One pass over a file.
pub struct Input {
    /// For messages.
    pub name: String,
    pub bytes: BoxStream<'static, Result<Bytes>>,
    /// One of [`COMPRESSIONS`].
    pub compression: Option<&'static str>,
}

pub struct Text {
    bytes: BoxStream<'static, Result<Bytes>>,
    /// `None` once the file has ended.
    decoder: Option<Decoder>,
}

impl Text {
    /// A byte-order mark beats `encoding`.
    pub fn new(file: Input, encoding: Option<&'static Encoding>) -> Self {
        let decoder = Some(encoding.unwrap_or(UTF_8).new_decoder());
        Self { bytes: decompressed(file.bytes, file.compression), decoder }
    }

    /// Some hundred kilobytes, or what is left of the file.
    pub async fn next(&mut self) -> Result<Option<String>> {
        // A local file is always ready, and its reader must still be open to cancelling.
        tokio::task::yield_now().await;
        let mut text = String::new();
        while let Some(decoder) = self.decoder.as_mut().filter(|_| text.len() < PIECE_BYTES) {
            let piece = self.bytes.try_next().await?;
            let bytes = piece.as_deref().unwrap_or_default();
            text.reserve(decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or_default());
            if decoder.decode_to_string_without_replacement(bytes, &mut text, piece.is_none()).0
                != DecoderResult::InputEmpty
            {
                return Err(Error::data(format!(
                    "the text after '{}' is not {}; name the file's encoding, as in read_csv(location, 'encoding=windows-1252')",
                    text[text.ceil_char_boundary(text.len().saturating_sub(30))..].escape_debug(),
                    decoder.encoding().name()
                )));
            }
            if piece.is_none() {
                self.decoder = None;
            }
        }
        Ok(Some(text).filter(|text| !text.is_empty()))
    }

    pub fn has_ended(&self) -> bool {
        self.decoder.is_none()
    }
}

pub fn check_row_size(bytes: usize) -> Result<()> {
    if bytes > MOST_ROW_BYTES {
        return Err(Error::data("a row is larger than the limit of 1 GiB; a quote or a bracket may be open"));
    }
    Ok(())
}
