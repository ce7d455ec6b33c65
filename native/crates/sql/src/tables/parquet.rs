//! DataFusion's Parquet format, which would drop a geometry's CRS with all other metadata, made to keep it.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::{GetExt, Statistics};
use datafusion::datasource::file_format::file_compression_type::FileCompressionType;
use datafusion::datasource::file_format::parquet::ParquetFormatFactory;
use datafusion::datasource::file_format::{FileFormat, FileFormatFactory, FileMeta};
use datafusion::datasource::physical_plan::parquet::metadata::DFParquetMetadata;
use datafusion::datasource::physical_plan::{FileScanConfig, FileSinkConfig, FileSource};
use datafusion::datasource::table_schema::TableSchema;
use datafusion::error::Result;
use datafusion::parquet::arrow::parquet_to_arrow_schema;
use datafusion::physical_expr::LexRequirement;
use datafusion::physical_plan::ExecutionPlan;
use object_store::{ObjectMeta, ObjectStore};
use sedonaj_functions::geometry::field_crs;
use sedonaj_model::{Crs, Error};

use crate::error::to_datafusion;
use crate::geo_metadata::GeoMetadata;

/// With the extension that it answers to.
#[derive(Debug)]
pub struct GeoParquetFactory(pub &'static str);

impl GetExt for GeoParquetFactory {
    fn get_ext(&self) -> String {
        self.0.to_owned()
    }
}

impl FileFormatFactory for GeoParquetFactory {
    fn create(&self, session: &dyn Session, options: &HashMap<String, String>) -> Result<Arc<dyn FileFormat>> {
        Ok(Arc::new(GeoParquetFormat(ParquetFormatFactory::new().create(session, options)?)))
    }

    fn default(&self) -> Arc<dyn FileFormat> {
        Arc::new(GeoParquetFormat(FileFormatFactory::default(&ParquetFormatFactory::new())))
    }
}

#[derive(Debug)]
struct GeoParquetFormat(Arc<dyn FileFormat>);

/// The geometry columns of one file, from the footer that DataFusion has just cached.
async fn geometry_fields(session: &dyn Session, store: &dyn ObjectStore, object: &ObjectMeta) -> Result<Vec<Field>> {
    let cache = session.runtime_env().cache_manager.get_file_metadata_cache();
    let metadata = DFParquetMetadata::new(store, object).with_file_metadata_cache(Some(cache)).fetch_metadata().await?;
    let file = metadata.file_metadata();
    let geo = GeoMetadata::of(file).map_err(|error| to_datafusion(error.within(&object.location)))?;
    let schema = parquet_to_arrow_schema(file.schema_descr(), file.key_value_metadata())?;
    let is_geometry = |field: &Field| field.extension_type_name().is_some_and(|name| name.starts_with("geoarrow."));
    Ok(schema.fields().iter().map(|field| geo.labelled(field)).filter(is_geometry).collect())
}

#[async_trait]
impl FileFormat for GeoParquetFormat {
    async fn infer_schema(
        &self,
        session: &dyn Session,
        store: &Arc<dyn ObjectStore>,
        objects: &[ObjectMeta],
    ) -> Result<SchemaRef> {
        let mut schema = self.0.infer_schema(session, store, objects).await?;
        if objects.len() > 1 {
            // A column that one file requires may be absent from another.
            let fields = schema.fields().iter().map(|field| Field::clone(field).with_nullable(true));
            schema = Arc::new(Schema::new_with_metadata(fields.collect::<Vec<_>>(), schema.metadata().clone()));
        }
        if !schema.fields().iter().any(|field| field.data_type().is_binary() || field.data_type().is_nested()) {
            return Ok(schema);
        }
        let mut labels: HashMap<String, (Field, &ObjectMeta)> = HashMap::new();
        for object in objects {
            for field in geometry_fields(session, &**store, object).await? {
                let (first, earlier) = labels.entry(field.name().clone()).or_insert_with(|| (field.clone(), object));
                let (one, other) =
                    (field_crs(first).map_err(to_datafusion)?, field_crs(&field).map_err(to_datafusion)?);
                if !Crs::same(one.as_ref(), other.as_ref()) {
                    let (one, other, column) = (&earlier.location, &object.location, field.name());
                    let message = format!(
                        "{one} and {other} have different CRSs in the column {column}; read_vector keeps each file's"
                    );
                    return Err(to_datafusion(Error::data(message)));
                }
            }
        }
        let labelled = |field: &Arc<Field>| match labels.get(field.name()) {
            Some((label, _)) => Arc::new(Field::clone(field).with_metadata(label.metadata().clone())),
            None => field.clone(),
        };
        Ok(Arc::new(Schema::new_with_metadata(
            schema.fields().iter().map(labelled).collect::<Vec<_>>(),
            schema.metadata().clone(),
        )))
    }

    fn get_ext(&self) -> String {
        self.0.get_ext()
    }

    fn get_ext_with_compression(&self, compression: &FileCompressionType) -> Result<String> {
        self.0.get_ext_with_compression(compression)
    }

    fn compression_type(&self) -> Option<FileCompressionType> {
        self.0.compression_type()
    }

    async fn infer_stats(
        &self,
        session: &dyn Session,
        store: &Arc<dyn ObjectStore>,
        schema: SchemaRef,
        object: &ObjectMeta,
    ) -> Result<Statistics> {
        self.0.infer_stats(session, store, schema, object).await
    }

    async fn infer_stats_and_ordering(
        &self,
        session: &dyn Session,
        store: &Arc<dyn ObjectStore>,
        schema: SchemaRef,
        object: &ObjectMeta,
    ) -> Result<FileMeta> {
        self.0.infer_stats_and_ordering(session, store, schema, object).await
    }

    async fn create_physical_plan(
        &self,
        session: &dyn Session,
        config: FileScanConfig,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        self.0.create_physical_plan(session, config).await
    }

    async fn create_writer_physical_plan(
        &self,
        input: Arc<dyn ExecutionPlan>,
        session: &dyn Session,
        config: FileSinkConfig,
        order: Option<LexRequirement>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        self.0.create_writer_physical_plan(input, session, config, order).await
    }

    fn file_source(&self, schema: TableSchema) -> Arc<dyn FileSource> {
        self.0.file_source(schema)
    }
}
