//! Reading a file forwards, in small steps.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use sedonaj_model::Result;
use sedonaj_reader::{Counter, Metrics, Scope};
use sedonaj_store::{File, Head};

/// The header of a message, as far as it comes before any bitmap, with the padding before it.
const HEADER_BYTES: u64 = 2 << 10;
/// Small messages share a request.
const MOST_AHEAD_BYTES: u64 = 256 << 10;

pub(super) struct Window {
    file: Arc<File>,
    start: u64,
    bytes: Bytes,
    /// How much to read at least.
    ahead: u64,
    metrics: Arc<Metrics>,
}

impl Window {
    pub fn new((file, bytes): Head, scope: &Scope) -> Self {
        Self { file, start: 0, bytes, ahead: HEADER_BYTES, metrics: scope.metrics().clone() }
    }

    pub fn size(&self) -> u64 {
        self.file.size()
    }

    pub async fn read(&mut self, range: Range<u64>) -> Result<Bytes> {
        if range.start < self.start || range.end > self.start + self.bytes.len() as u64 {
            let end = range.end.max(self.size().min(range.start + self.ahead));
            (self.start, self.bytes) = (range.start, self.file.read(range.start..end).await?);
            self.metrics.add(Counter::BytesFetched, self.bytes.len());
        }
        Ok(self.bytes.slice((range.start - self.start) as usize..(range.end - self.start) as usize))
    }

    pub fn expect_messages_of(&mut self, bytes: u64) {
        self.ahead = if 8 * bytes < MOST_AHEAD_BYTES { MOST_AHEAD_BYTES } else { HEADER_BYTES };
    }
}
