//! CSV in which a spreadsheet finds no formula, and our reader every row.

use std::fmt;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::csv::{QuoteStyle, WriterBuilder};
use arrow::datatypes::{DataType, Field, Fields, Schema, SchemaRef};
use async_trait::async_trait;
use bytes::Bytes;
use datafusion::catalog::Session;
use datafusion::common::file_options::csv_writer::CsvWriterOptions;
use datafusion::common::runtime::SpawnedTask;
use datafusion::datasource::file_format::csv::CsvSink;
use datafusion::datasource::file_format::write::BatchSerializer;
use datafusion::datasource::file_format::write::demux::DemuxedStreamReceiver;
use datafusion::datasource::file_format::write::orchestration::spawn_writer_tasks_and_join;
use datafusion::datasource::physical_plan::{FileSink, FileSinkConfig};
use datafusion::datasource::sink::DataSink;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{ColumnarValue, Volatility, create_udf};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan};
use itertools::Itertools;
use object_store::ObjectStore;
use sedonaj_formats::text::formulas::{guarded, unguarded};

/// The other delimiters that the reader tries.
const DELIMITERS: [char; 3] = [';', '\t', '|'];

/// DataFusion's sink, with our serializer.
#[derive(Debug)]
pub struct Sink {
    plain: CsvSink,
    guards_formulas: bool,
}

impl Sink {
    /// `None` for another format's sink.
    pub fn replacing(sink: &dyn DataSink, guards_formulas: bool) -> Option<Arc<dyn DataSink>> {
        let sink = sink.downcast_ref::<CsvSink>()?;
        let plain = CsvSink::new(sink.config().clone(), sink.writer_options().clone());
        Some(Arc::new(Self { plain, guards_formulas }))
    }
}

impl DisplayAs for Sink {
    fn fmt_as(&self, form: DisplayFormatType, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.plain.fmt_as(form, formatter)
    }
}

#[async_trait]
impl DataSink for Sink {
    fn schema(&self) -> &SchemaRef {
        self.plain.schema()
    }

    async fn write_all(&self, rows: SendableRecordBatchStream, context: &Arc<TaskContext>) -> Result<u64> {
        FileSink::write_all(self, rows, context).await
    }
}

#[async_trait]
impl FileSink for Sink {
    fn config(&self) -> &FileSinkConfig {
        self.plain.config()
    }

    async fn spawn_writer_tasks_and_join(
        &self,
        context: &Arc<TaskContext>,
        demux: SpawnedTask<Result<()>>,
        files: DemuxedStreamReceiver,
        store: Arc<dyn ObjectStore>,
    ) -> Result<u64> {
        let CsvWriterOptions { writer_options, compression, compression_level } = self.plain.writer_options().clone();
        let serializer = Arc::new(Serializer { writer: writer_options, guards_formulas: self.guards_formulas });
        spawn_writer_tasks_and_join(context, serializer, compression.into(), compression_level, store, demux, files)
            .await
    }
}

struct Serializer {
    writer: WriterBuilder,
    guards_formulas: bool,
}

impl BatchSerializer for Serializer {
    fn serialize(&self, batch: RecordBatch, initial: bool) -> Result<Bytes> {
        let (batch, has_header) = (self.with_plain_text(&batch)?, self.writer.header());
        let mut bytes = Vec::new();
        let mut write = |rows: RecordBatch, is_header: bool, is_mistakable: bool| {
            let mut writer = self.writer.clone().with_header(is_header);
            if is_mistakable && matches!(writer.quote_style(), QuoteStyle::Necessary) {
                writer = writer.with_quote_style(QuoteStyle::Always);
            }
            writer.build(&mut bytes).write(&rows)
        };
        if initial && has_header {
            write(batch.slice(0, 0), true, batch.schema_ref().fields().iter().any(|field| is_odd_name(field.name())))?;
        }
        let mut start = 0;
        for (length, is_mistakable) in mistakable_rows(&batch, has_header).dedup_with_count() {
            write(batch.slice(start, length), false, is_mistakable)?;
            start += length;
        }
        Ok(bytes.into())
    }
}

impl Serializer {
    /// With all text as `Utf8`, and guarded.
    fn with_plain_text(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
            let mut column = if is_text(column.data_type()) { cast(column, &DataType::Utf8)? } else { column.clone() };
            if let Some(texts) = column.as_string_opt::<i32>().filter(|_| self.guards_formulas) {
                column = Arc::new(texts.iter().map(|text| text.map(guarded)).collect::<StringArray>());
            }
            let name = if self.guards_formulas { guarded(field.name()) } else { field.name().into() };
            fields.push(Field::new(name, column.data_type().clone(), true));
            columns.push(column);
        }
        Ok(RecordBatch::try_new(Arc::new(Schema::new(fields)), columns)?)
    }
}

fn is_text(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => is_text(values),
        DataType::RunEndEncoded(_, values) => is_text(values.data_type()),
        other => other.is_string(),
    }
}

/// One that without quotes may pass for a value, a comment or several names.
fn is_odd_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_digit() || "#+-.".contains(first)) || name.contains(DELIMITERS)
}

/// For each row, whether without quotes it would lose spaces, or pass for an empty row, the header or more cells.
fn mistakable_rows(batch: &RecordBatch, has_header: bool) -> impl Iterator<Item = bool> {
    let columns =
        batch.columns().iter().map(|column| (column.logical_nulls(), column.as_string_opt::<i32>())).collect_vec();
    (0..batch.num_rows()).map(move |row| {
        // `None` for a value that is not text.
        let cells = || {
            columns.iter().map(|(nulls, texts)| match nulls {
                Some(nulls) if nulls.is_null(row) => Some(""),
                _ => texts.map(|texts| texts.value(row)),
            })
        };
        let is_header = || cells().eq(batch.schema_ref().fields().iter().map(|field| Some(field.name().as_str())));
        let splits = || columns.len() == 1 && cells().flatten().any(|text| text.contains(DELIMITERS));
        let is_padded = cells().flatten().any(|text| text.trim().len() < text.len());
        is_padded || cells().all(|cell| cell == Some("")) || (has_header && (is_header() || splits()))
    })
}

fn own_text(cell: &str) -> &str {
    unguarded(cell).unwrap_or(cell)
}

pub fn unguard_names(schema: &Schema) -> SchemaRef {
    let fields = schema.fields().iter().map(|field| Field::clone(field).with_name(own_text(field.name())));
    Arc::new(Schema::new_with_metadata(fields.collect_vec(), schema.metadata().clone()))
}

/// A scan by DataFusion's own reader, without the apostrophes. Columns of `partitions` come from folders' names.
pub fn unguard_rows(
    scan: Arc<dyn ExecutionPlan>,
    partitions: &Fields,
    session: &dyn Session,
) -> Result<Arc<dyn ExecutionPlan>> {
    let schema = scan.schema();
    let mut columns = Vec::new();
    for (index, field) in schema.fields().iter().enumerate() {
        let (name, data_type) = (field.name(), field.data_type());
        let mut column: Arc<dyn PhysicalExpr> = Arc::new(Column::new(name, index));
        if is_text(data_type) && partitions.find(name).is_none() {
            let function = create_udf(
                "unguard",
                vec![data_type.clone()],
                data_type.clone(),
                Volatility::Immutable,
                Arc::new(unguard),
            );
            let (result, options) = (field.clone(), session.config().options().clone());
            column = Arc::new(ScalarFunctionExpr::new("unguard", Arc::new(function), vec![column], result, options));
        }
        columns.push((column, name.clone()));
    }
    if columns.iter().all(|(column, _)| column.is::<Column>()) {
        return Ok(scan);
    }
    Ok(Arc::new(ProjectionExec::try_new(columns, scan)?))
}

fn unguard(args: &[ColumnarValue]) -> Result<ColumnarValue> {
    let cells: ArrayRef = ColumnarValue::values_to_arrays(args)?.remove(0);
    let texts: StringArray =
        cast(&cells, &DataType::Utf8)?.as_string::<i32>().iter().map(|cell| cell.map(own_text)).collect();
    Ok(cast(&texts, cells.data_type())?.into())
}
