//! DataFusion's file formats, made to keep a geometry's CRS, and to keep signed URLs out of files and formulas out of
//! CSV. `COPY`, `INSERT` and the scans of listing tables all come through here.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::{GetExt, Statistics};
use datafusion::datasource::file_format::file_compression_type::FileCompressionType;
use datafusion::datasource::file_format::json::JsonFormat;
use datafusion::datasource::file_format::{FileFormat, FileFormatFactory, FileMeta};
use datafusion::datasource::physical_plan::{FileScanConfig, FileSinkConfig, FileSource};
use datafusion::datasource::sink::DataSinkExec;
use datafusion::datasource::table_schema::TableSchema;
use datafusion::error::Result;
use datafusion::physical_expr::LexRequirement;
use datafusion::physical_plan::ExecutionPlan;
use object_store::{ObjectMeta, ObjectStore};
use sedonaj_model::Error;

use super::geoparquet;
use crate::copy::signed::UnsignedSink;
use crate::copy::{CUBE_FORMATS, FEATURE_FORMATS, csv, take_flag};
use crate::error::to_datafusion;

/// Puts ours in the place of DataFusion's own.
pub fn adapt_formats(formats: &mut Vec<Arc<dyn FileFormatFactory>>) {
    let parquet = formats.iter().find(|format| format.get_ext() == "parquet").cloned();
    let own = formats.drain(..).map(|format| (format.get_ext(), Some(format)));
    let added = FEATURE_FORMATS.into_iter().chain(CUBE_FORMATS).map(|extension| (extension.to_owned(), None));
    let all = own.chain([("geoparquet".to_owned(), parquet)]).chain(added);
    *formats = all.map(|(extension, plain)| Arc::new(Factory { extension, plain }) as _).collect();
}

#[derive(Debug)]
struct Factory {
    extension: String,
    /// `None` for a format of features or cubes, of which DataFusion only learns the name.
    plain: Option<Arc<dyn FileFormatFactory>>,
}

impl GetExt for Factory {
    fn get_ext(&self) -> String {
        self.extension.clone()
    }
}

impl FileFormatFactory for Factory {
    fn create(&self, session: &dyn Session, options: &HashMap<String, String>) -> Result<Arc<dyn FileFormat>> {
        let reader = if CUBE_FORMATS.contains(&&*self.extension) {
            "read_cube(location, variable)"
        } else {
            "read_vector(location)"
        };
        let refuse = || Error::query(format!("read a .{} file with {reader}", self.extension));
        let (plain, mut options) = (self.plain.as_ref().ok_or_else(refuse).map_err(to_datafusion)?, options.clone());
        let guards_formulas = self.extension == "csv" && take_flag(&mut options, "formulas")? != Some(true);
        Ok(Arc::new(Guarded { format: plain.create(session, &options)?, guards_formulas }))
    }

    fn default(&self) -> Arc<dyn FileFormat> {
        let Some(plain) = &self.plain else { return Arc::new(JsonFormat::default()) };
        Arc::new(Guarded { format: plain.default(), guards_formulas: self.extension == "csv" })
    }
}

#[derive(Debug)]
struct Guarded {
    format: Arc<dyn FileFormat>,
    guards_formulas: bool,
}

#[async_trait]
impl FileFormat for Guarded {
    async fn infer_schema(
        &self,
        session: &dyn Session,
        store: &Arc<dyn ObjectStore>,
        objects: &[ObjectMeta],
    ) -> Result<SchemaRef> {
        let schema = self.format.infer_schema(session, store, objects).await?;
        if self.get_ext() == "parquet" {
            return geoparquet::labelled(schema, objects, &**store, session).await;
        }
        Ok(if self.guards_formulas { csv::unguard_names(&schema) } else { schema })
    }

    async fn create_physical_plan(
        &self,
        session: &dyn Session,
        config: FileScanConfig,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let partitions = config.table_partition_cols().clone();
        let scan = self.format.create_physical_plan(session, config).await?;
        if self.guards_formulas { csv::unguard_rows(scan, &partitions, session) } else { Ok(scan) }
    }

    async fn create_writer_physical_plan(
        &self,
        input: Arc<dyn ExecutionPlan>,
        session: &dyn Session,
        config: FileSinkConfig,
        order: Option<LexRequirement>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let plan = self.format.create_writer_physical_plan(input.clone(), session, config, order.clone()).await?;
        let writer = plan.downcast_ref::<DataSinkExec>().expect("every format writes through a sink").clone();
        let sink = csv::Sink::replacing(writer.sink(), self.guards_formulas);
        Ok(Arc::new(DataSinkExec::new(input, sink.unwrap_or_else(|| Arc::new(UnsignedSink(writer))), order)))
    }

    fn get_ext(&self) -> String {
        self.format.get_ext()
    }

    fn get_ext_with_compression(&self, compression: &FileCompressionType) -> Result<String> {
        self.format.get_ext_with_compression(compression)
    }

    fn compression_type(&self) -> Option<FileCompressionType> {
        self.format.compression_type()
    }

    async fn infer_stats(
        &self,
        session: &dyn Session,
        store: &Arc<dyn ObjectStore>,
        schema: SchemaRef,
        object: &ObjectMeta,
    ) -> Result<Statistics> {
        self.format.infer_stats(session, store, schema, object).await
    }

    async fn infer_stats_and_ordering(
        &self,
        session: &dyn Session,
        store: &Arc<dyn ObjectStore>,
        schema: SchemaRef,
        object: &ObjectMeta,
    ) -> Result<FileMeta> {
        self.format.infer_stats_and_ordering(session, store, schema, object).await
    }

    fn file_source(&self, schema: TableSchema) -> Arc<dyn FileSource> {
        self.format.file_source(schema)
    }
}
