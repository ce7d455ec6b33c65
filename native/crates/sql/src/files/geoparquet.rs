//! The CRSs of Parquet files, which DataFusion drops with all other metadata.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::{Field, Schema, SchemaRef};
use datafusion::catalog::Session;
use datafusion::datasource::physical_plan::parquet::metadata::DFParquetMetadata;
use datafusion::error::Result;
use datafusion::parquet::arrow::parquet_to_arrow_schema;
use object_store::{ObjectMeta, ObjectStore};
use sedonaj_functions::geometry::field_crs;
use sedonaj_model::{Crs, Error};

use crate::error::to_datafusion;
use crate::geo_metadata::GeoMetadata;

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

/// The schema that DataFusion found for these files, with its geometry columns marked.
pub async fn labelled(
    mut schema: SchemaRef,
    objects: &[ObjectMeta],
    store: &dyn ObjectStore,
    session: &dyn Session,
) -> Result<SchemaRef> {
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
        for field in geometry_fields(session, store, object).await? {
            let (first, earlier) = labels.entry(field.name().clone()).or_insert_with(|| (field.clone(), object));
            let (one, other) = (field_crs(first).map_err(to_datafusion)?, field_crs(&field).map_err(to_datafusion)?);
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
