//! Tables of CSV and JSON, as programs, spreadsheets and people save them.

mod csv;
mod json;
mod layout;
mod records;
mod source;
mod values;

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use sedonaj_model::{Error, Result};
use sedonaj_reader::Options;
use sedonaj_store::{Found, Stores, redact};

use self::csv::Csv;
use super::{Format, format_of, is_data};
use crate::error::to_datafusion;
use crate::session::query_of;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Csv,
    Json,
}

/// The columns are settled when it is opened. Each scan finds and reads the files anew.
#[derive(Clone)]
pub struct TextTable {
    location: String,
    schema: SchemaRef,
    /// `None` for JSON.
    csv: Option<Arc<Csv>>,
}

impl TextTable {
    pub async fn open(location: &str, syntax: Syntax, options: &Options, stores: &Stores) -> Result<Self> {
        let (files, location) = (find(location, syntax, stores).await?, location.to_owned());
        Ok(match syntax {
            Syntax::Csv => {
                let csv = Csv::survey(&files, options, stores).await?;
                Self { location, schema: csv.schema(), csv: Some(Arc::new(csv)) }
            }
            Syntax::Json => Self { location, schema: json::survey(&files, stores).await?, csv: None },
        })
    }

    async fn read(self, file: String, stores: Arc<Stores>) -> BoxStream<'static, Result<RecordBatch>> {
        let batches = match self.csv {
            Some(csv) => csv.read(&file, self.schema, &stores).await,
            None => json::read(&file, self.schema, &stores).await,
        };
        stream::iter([batches]).try_flatten().map_err(move |error| error.within(redact(&file))).boxed()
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
        let (table, stores) = (self.table.clone(), query_of(context.session_config()).stores().clone());
        let batches =
            stream::iter(self.files.clone()).then(move |file| table.clone().read(file, stores.clone())).flatten();
        Box::pin(RecordBatchStreamAdapter::new(self.table.schema.clone(), batches.map_err(to_datafusion)))
    }
}

impl std::fmt::Debug for Part {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.table.fmt(formatter)
    }
}
