//! Files as UTF-8 text, for a thread that may block.

use std::io::{self, Read};
use std::str::FromStr;

use arrow::error::ArrowError;
use bytes::Bytes;
use datafusion::datasource::file_format::file_compression_type::FileCompressionType;
use encoding_rs_io::DecodeReaderBytesBuilder;
use futures::TryStreamExt;
use futures::stream::BoxStream;
use sedonaj_io::Options;
use sedonaj_io::store::{Stores, redact};
use sedonaj_raster::{Error, ErrorKind, Result};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::error::from_datafusion;
use crate::files::Ending;

pub type Text = Box<dyn Read + Send>;

pub struct Sources {
    stores: Stores,
    files: Vec<String>,
    decoder: DecodeReaderBytesBuilder,
    cancelled: CancellationToken,
}

impl Sources {
    pub fn new(stores: Stores, files: Vec<String>, options: &Options, cancelled: CancellationToken) -> Result<Self> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(options.encoding("encoding")?).bom_override(true).strip_bom(true).utf8_passthru(true);
        Ok(Self { stores, files, decoder, cancelled })
    }

    pub fn count(&self) -> usize {
        self.files.len()
    }

    /// Reads file after file for as long as `read` gives true. Its errors get the file's name.
    pub fn each(&self, mut read: impl FnMut(Text) -> Result<bool>) -> Result<()> {
        for file in &self.files {
            if !self.open(file).and_then(&mut read).map_err(|error| error.within(redact(file)))? {
                break;
            }
        }
        Ok(())
    }

    fn open(&self, file: &str) -> Result<Text> {
        let pieces = block_on(&self.cancelled, self.stores.stream(file))?;
        let bytes = Download { pieces, piece: Bytes::new(), cancelled: self.cancelled.clone() };
        let compression = FileCompressionType::from_str(&Ending::of(file).compression.unwrap_or_default());
        Ok(Box::new(
            self.decoder
                .build(compression.and_then(|compression| compression.convert_read(bytes)).map_err(from_datafusion)?),
        ))
    }
}

fn block_on<T>(cancelled: &CancellationToken, work: impl Future<Output = Result<T>>) -> Result<T> {
    let result = Handle::current().block_on(cancelled.run_until_cancelled(work));
    result.unwrap_or_else(|| Err(Error::new(ErrorKind::Cancelled, "the query was cancelled")))
}

struct Download {
    pieces: BoxStream<'static, Result<Bytes>>,
    piece: Bytes,
    cancelled: CancellationToken,
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.is_empty() {
            match block_on(&self.cancelled, self.pieces.try_next()).map_err(io::Error::other)? {
                Some(piece) => self.piece = piece,
                None => {
                    self.pieces = Box::pin(futures::stream::empty());
                    return Ok(0);
                }
            }
        }
        let bytes = self.piece.split_to(buffer.len().min(self.piece.len()));
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}

/// A failed download keeps its kind. Anything else is a fault of the text.
pub fn from_io(error: io::Error) -> Error {
    error.downcast::<Error>().unwrap_or_else(|error| Error::data(error.to_string()))
}

pub fn from_arrow(error: ArrowError) -> Error {
    match error {
        ArrowError::IoError(_, error) => from_io(error),
        ArrowError::CsvError(message) if message.contains("UTF-8") => Error::data(format!(
            "{message}; name the file's encoding, as in read_csv(location, 'encoding=windows-1252')"
        )),
        ArrowError::CsvError(message) | ArrowError::JsonError(message) => Error::data(message),
        error => error.into(),
    }
}
