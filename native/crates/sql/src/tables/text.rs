//! Files of CSV or JSON as a table, with a part for each: `read_csv`, and quoted locations.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;
use futures::{StreamExt, TryFutureExt};
use itertools::Itertools;
use sedonaj_formats::text::{CSV_OPTIONS, Input, Reader, Syntax};
use sedonaj_model::{Error, Result};
use sedonaj_reader::{Options, Query};
use sedonaj_store::{Found, redact};

use super::kind::{ending, is_text_of};
use super::partitions::Partitions;
use super::table::{Call, Columns, Part, Pushdown, Scan, Table, is_cheap};
use crate::error::from_datafusion;
use crate::session::query_of;

pub async fn read_csv(call: Call<'_>) -> Result<Arc<dyn Table>> {
    open_text(call.location(), Syntax::Csv, &call.options(&CSV_OPTIONS)?, false, call.session).await
}

/// `is_nested` if it is a folder that is known to have partitions.
pub async fn open_text(
    location: &str,
    syntax: Syntax,
    options: &Options,
    is_nested: bool,
    session: &dyn Session,
) -> Result<Arc<dyn Table>> {
    let query = query_of(session.config());
    let (mut files, mut partitions) =
        (if is_nested { Vec::new() } else { find(location, syntax, &query).await? }, None);
    if files.is_empty() {
        let (own, found) = Partitions::open(location, syntax, session).await?;
        (files, partitions) = (some(found, location)?, Some(own));
    }
    let inputs = files.iter().map(|file| input(file, &query)).collect();
    let reader = Reader::survey(inputs, syntax, options, partitions.is_some()).await?;
    let mut fields = reader.schema().fields().to_vec();
    if let Some(partitions) = &partitions {
        fields.retain(|field| !partitions.has_column(field.name()));
        fields.extend(partitions.columns.iter().map(|(name, text)| Field::new(name, text.clone(), true).into()));
    }
    let (location, schema) = (location.to_owned(), Arc::new(Schema::new(fields)));
    Ok(Arc::new(Text { location, syntax, reader, partitions, schema }))
}

/// The columns are settled when it is opened. Each scan finds and reads the files anew.
struct Text {
    location: String,
    syntax: Syntax,
    reader: Reader,
    partitions: Option<Partitions>,
    /// The files' columns, and then the partitions'.
    schema: SchemaRef,
}

#[async_trait]
impl Table for Text {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn accepts(&self, filter: &Expr) -> Pushdown {
        match &self.partitions {
            Some(own) if !own.columns.is_empty() && is_cheap(filter, |name| own.has_column(name)) => Pushdown::Exact,
            _ => Pushdown::Unsupported,
        }
    }

    async fn is_current(&self, _: &Query) -> Result<bool> {
        Ok(true)
    }

    async fn parts(self: Arc<Self>, scan: &Scan<'_>) -> Result<Vec<Part>> {
        let files = match &self.partitions {
            Some(partitions) => {
                let files = partitions.list(scan.filters, scan.session).await?;
                files.into_iter().map(|(location, file)| (location, file.partition_values)).collect_vec()
            }
            None => {
                let files = some(find(&self.location, self.syntax, &scan.query()).await?, &self.location)?;
                files.into_iter().map(|file| (file, Vec::new())).collect()
            }
        };
        let in_files = self.schema.fields().len() - self.partitions.as_ref().map_or(0, |own| own.columns.len());
        let read = Columns::of(&self.schema, scan.columns.places.iter().copied().filter(|&place| place < in_files))?;
        let part = |(file, values): (String, Vec<ScalarValue>)| {
            let (reader, read, columns) = (self.reader.clone(), read.schema.clone(), scan.columns.clone());
            let completed = move |batch: Result<RecordBatch>| {
                let (_, own, rows) = batch?.into_parts();
                let mut own = own.into_iter();
                columns.batch(rows, |place| match place.checked_sub(in_files) {
                    Some(key) => values[key].to_array_of_size(rows).map_err(from_datafusion),
                    None => Ok(own.next().expect("it was asked for")),
                })
            };
            Part::new(move |query| reader.read(input(&file, query), read.clone()).map(completed.clone()))
        };
        Ok(files.into_iter().map(part).collect())
    }
}

/// Nothing is fetched until it is read.
fn input(file: &str, query: &Query) -> Input {
    let (location, stores) = (file.to_owned(), query.stores().clone());
    let bytes = async move { stores.stream(&location).await }.try_flatten_stream();
    Input { name: redact(file).into(), bytes: bytes.boxed(), compression: ending(file).1 }
}

async fn find(location: &str, syntax: Syntax, query: &Query) -> Result<Vec<String>> {
    Ok(match query.stores().find(location).await? {
        Found::Folder(files) => files.into_iter().filter(|file| is_text_of(syntax, file)).collect(),
        found => found.into_locations(),
    })
}

fn some(files: Vec<String>, location: &str) -> Result<Vec<String>> {
    if files.is_empty() {
        return Err(Error::data(format!("{}: the folder holds no file of this format", redact(location))));
    }
    Ok(files)
}
