//! Tables of CSV and JSON, as programs, spreadsheets and people save them.

mod csv;
mod json;
mod source;
mod values;

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchReceiverStreamBuilder;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use sedonaj_io::Options;
use sedonaj_io::store::{Found, Stores, redact};
use sedonaj_raster::{Error, ErrorKind, Result};
use tokio_util::sync::CancellationToken;

use self::csv::Csv;
use self::source::Sources;
use super::{Format, format_of, is_data};
use crate::error::to_datafusion;
use crate::session::{cancellation_of, query_of};

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Csv,
    Json,
}

/// The columns are settled when it is opened. Each scan finds and reads the files anew.
#[derive(Clone)]
pub struct TextTable {
    location: String,
    options: Options,
    schema: SchemaRef,
    /// `None` for JSON.
    csv: Option<Arc<Csv>>,
}

impl TextTable {
    pub async fn open(location: &str, syntax: Syntax, options: &Options, stores: &Stores) -> Result<Self> {
        let (location, options, cancelled) = (location.to_owned(), options.clone(), CancellationToken::new());
        let files = find(&location, syntax, stores).await?;
        let sources = Sources::new(stores.clone(), files, &options, cancelled.clone())?;
        let survey = move || match syntax {
            Syntax::Csv => {
                let csv = Csv::survey(&sources, &options)?;
                Ok(Self { location, options, schema: csv.schema(), csv: Some(Arc::new(csv)) })
            }
            Syntax::Json => Ok(Self { location, options, schema: json::survey(&sources)?, csv: None }),
        };
        let _ends_the_survey = cancelled.drop_guard();
        tokio::task::spawn_blocking(survey).await.map_err(|error| Error::new(ErrorKind::Internal, error.to_string()))?
    }
}

async fn find(location: &str, syntax: Syntax, stores: &Stores) -> Result<Vec<String>> {
    let files: Vec<_> = match stores.find(location).await? {
        Found::Folder(files) => {
            files.into_iter().filter(|file| is_data(file) && format_of(file) == Some(Format::Text(syntax))).collect()
        }
        found => found.into_locations(),
    };
    if files.is_empty() {
        return Err(Error::data(format!("{}: the folder holds no file of this format", redact(location))));
    }
    Ok(files)
}

#[async_trait]
impl TableProvider for TextTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&Vec<usize>>,
        _filters: &[Expr],
        limit: Option<usize>,
    ) -> datafusion::error::Result<Arc<dyn ExecutionPlan>> {
        let syntax = if self.csv.is_some() { Syntax::Csv } else { Syntax::Json };
        let files = find(&self.location, syntax, query_of(session.config()).stores()).await.map_err(to_datafusion)?;
        let schema = projection.map_or(Ok(Schema::clone(&self.schema)), |columns| self.schema.project(columns))?;
        let table = Self { schema: Arc::new(schema), ..self.clone() };
        let shares = files.chunks(files.len().div_ceil(session.config().target_partitions()));
        let parts = shares.map(|files| Arc::new(Part { table: table.clone(), files: files.to_vec() }) as _).collect();
        Ok(Arc::new(StreamingTableExec::try_new(table.schema, parts, None, [], false, limit)?))
    }
}

impl std::fmt::Debug for TextTable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&redact(&self.location))
    }
}

/// Some files of a table, whose schema holds only the columns to read.
struct Part {
    table: TextTable,
    files: Vec<String>,
}

impl PartitionStream for Part {
    fn schema(&self) -> &SchemaRef {
        &self.table.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (TextTable { options, schema, csv, .. }, files) = (self.table.clone(), self.files.clone());
        let mut stream = RecordBatchReceiverStreamBuilder::new(schema.clone(), 2);
        let sender = stream.tx();
        let read = move || {
            let config = context.session_config();
            let stores = Stores::clone(query_of(config).stores());
            let sources = Sources::new(stores, files, &options, cancellation_of(config))?;
            let send = |columns, rows| {
                let batch = RecordBatch::try_new_with_options(
                    schema.clone(),
                    columns,
                    &RecordBatchOptions::new().with_row_count(Some(rows)),
                )?;
                Ok(sender.blocking_send(Ok(batch)).is_ok())
            };
            sources.each(|text| match &csv {
                Some(csv) => csv.read(text, &schema, &send),
                None => json::read(text, &schema, &send),
            })
        };
        stream.spawn_blocking(move || read().map_err(to_datafusion));
        stream.build()
    }
}

impl std::fmt::Debug for Part {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.table.fmt(formatter)
    }
}

/// Takes a batch's columns and number of rows, and says whether more are wanted.
type Sink<'a> = &'a dyn Fn(Vec<arrow::array::ArrayRef>, usize) -> Result<bool>;
