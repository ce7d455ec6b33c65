//! Tables of CSV and JSON, as programs, spreadsheets and people save them.
//!
//! Files are streamed twice: once to settle their columns, and once for each query.

mod csv;
pub mod formulas;
mod json;
mod layout;
mod records;
mod source;
mod values;

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use bytes::Bytes;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use sedonaj_model::Result;
use sedonaj_reader::Options;

use self::csv::Csv;
pub use self::source::{COMPRESSIONS, Input};

pub const CSV_OPTIONS: [&str; 6] = ["delimiter", "decimal", "encoding", "formulas", "header", "skip"];

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Csv,
    Json,
}

/// The columns of some files, joined by name, and how to read them.
#[derive(Clone)]
pub struct Reader {
    schema: SchemaRef,
    /// `None` for JSON.
    csv: Option<Arc<Csv>>,
}

impl Reader {
    /// With `are_alike`, a few files of CSV stand for all, and a column that those lack is an error when it is read.
    pub async fn survey(files: Vec<Input>, syntax: Syntax, options: &Options, are_alike: bool) -> Result<Self> {
        Ok(match syntax {
            Syntax::Csv => {
                let csv = Csv::survey(files, options, are_alike).await?;
                Self { schema: csv.schema(), csv: Some(Arc::new(csv)) }
            }
            Syntax::Json => Self { schema: json::survey(files).await?, csv: None },
        })
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// `columns` are some of [`Self::schema`].
    pub fn read(&self, file: Input, columns: SchemaRef) -> BoxStream<'static, Result<RecordBatch>> {
        let name = file.name.clone();
        let batches = match self.csv.clone() {
            Some(csv) => csv.read(file, columns).try_flatten_stream().boxed(),
            None => stream::iter([json::read(file, columns)]).try_flatten().boxed(),
        };
        batches.map_err(move |error| error.within(&name)).boxed()
    }
}

/// The rows of a file in memory, which arrives in pieces of `piece_bytes`. The size of those changes no row.
pub async fn read_bytes(bytes: &[u8], piece_bytes: usize, syntax: Syntax, options: &str) -> Result<Vec<RecordBatch>> {
    let pieces: Vec<_> = bytes.chunks(piece_bytes.max(1)).map(|piece| Ok(Bytes::copy_from_slice(piece))).collect();
    let file = || Input { name: "text".into(), bytes: stream::iter(pieces.clone()).boxed(), compression: None };
    let reader = Reader::survey(vec![file()], syntax, &Options::parse(options, &CSV_OPTIONS)?, false).await?;
    reader.read(file(), reader.schema()).try_collect().await
}
