//! GeoParquet files as a table, with a part for each row group. Each file has its own columns and CRS.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Field, SchemaRef};
use async_trait::async_trait;
use bytes::Bytes;
use datafusion::parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use datafusion::parquet::arrow::async_reader::AsyncFileReader;
use datafusion::parquet::arrow::{ParquetRecordBatchStreamBuilder, ProjectionMask};
use datafusion::parquet::errors::{ParquetError, Result as ParquetResult};
use datafusion::parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_functions::geometry::{field_crs, import, imported_field, is_item_level};
use sedonaj_model::{Error, Result};
use sedonaj_store::{File, redact, tasks};

use super::fields::{conform, joined, name_geometry};
use crate::geo_metadata::GeoMetadata;
use crate::tables::area::Area;
use crate::tables::table::{Batches, Columns, GEOMETRY, Part, Scan, Table};

const BATCH_ROWS: usize = 8192;
const FOOTER_GUESS: usize = 64 << 10;

pub struct GeoParquet {
    sources: Vec<Source>,
    schema: SchemaRef,
}

struct Source {
    file: Arc<File>,
    metadata: ArrowReaderMetadata,
    geo: GeoMetadata,
    /// The file's columns under our names, with geometries labelled.
    fields: Vec<Field>,
    primary: usize,
}

impl Source {
    async fn open(file: Arc<File>) -> Result<Self> {
        let loaded = ArrowReaderMetadata::load_async(&mut Ranges(file.clone()), ArrowReaderOptions::new()).await;
        let metadata = loaded.map_err(parquet_error)?;
        let geo = GeoMetadata::of(metadata.metadata().file_metadata())?;
        let mut fields = metadata.schema().fields().iter().map(|field| geo.labelled(field)).collect_vec();
        let places = || fields.iter().positions(|field| is_item_level(imported_field(field).data_type()));
        let primary = places()
            .find(|place| [geo.primary(), Some(GEOMETRY)].into_iter().flatten().next() == Some(fields[*place].name()));
        let Some(primary) = primary.or_else(|| places().next()) else {
            return Err(Error::data(
                "this Parquet file marks no column as geometry; a quoted location reads it as a plain table",
            ));
        };
        name_geometry(&mut fields, primary);
        Ok(Self { file, metadata, geo, fields, primary })
    }

    fn may_meet(&self, row_group: usize, area: &Area) -> bool {
        let stored_name = self.metadata.schema().field(self.primary).name();
        let bounds = self.geo.bounds(stored_name, self.metadata.metadata().row_group(row_group));
        match (bounds, field_crs(&self.fields[self.primary])) {
            (Some(bounds), Ok(crs)) => area.may_meet(bounds, crs.as_ref()),
            _ => true,
        }
    }

    fn read(&self, row_group: usize, table: SchemaRef, wanted: Columns) -> Result<Batches> {
        let (roots, fields): (Vec<usize>, Vec<Field>) = self
            .fields
            .iter()
            .cloned()
            .enumerate()
            .filter(|(_, field)| wanted.schema.index_of(field.name()).is_ok())
            .unzip();
        let batches =
            ParquetRecordBatchStreamBuilder::new_with_metadata(Ranges(self.file.clone()), self.metadata.clone())
                .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), roots))
                .with_row_groups(vec![row_group])
                .with_batch_size(BATCH_ROWS)
                .build()
                .map_err(parquet_error)?;
        let conformed = move |batch: ParquetResult<RecordBatch>| {
            let batch = batch.map_err(parquet_error)?;
            conform(&table, &wanted, batch.num_rows(), |name| {
                let place = fields.iter().position(|field| field.name() == name)?;
                Some(import(batch.column(place), &fields[place]))
            })
        };
        Ok(batches.map(conformed).boxed())
    }
}

impl GeoParquet {
    pub async fn open(files: Vec<Arc<File>>, at_once: usize) -> Result<Self> {
        let open =
            |file: Arc<File>| Source::open(file.clone()).map_err(move |error| error.within(redact(file.location())));
        let sources = tasks::all(files.into_iter().map(open).collect(), at_once).await?;
        let fields = |source: &Source| source.fields.iter().map(imported_field).collect();
        let schema = joined(sources.iter().map(|source| (source.file.location(), fields(source))))?;
        Ok(Self { sources, schema })
    }

    fn part(self: Arc<Self>, file: usize, row_group: usize, columns: Columns) -> Part {
        Part::new(move |_| {
            let source = &self.sources[file];
            let name = redact(source.file.location()).into_owned();
            let batches = source.read(row_group, self.schema(), columns.clone());
            futures::stream::iter([batches]).try_flatten().map_err(move |error: Error| error.within(&name))
        })
    }
}

#[async_trait]
impl Table for GeoParquet {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    async fn parts(self: Arc<Self>, scan: &Scan<'_>) -> Result<Vec<Part>> {
        let (area, mut parts) =
            (scan.filters.iter().find_map(|filter| Area::required_by(filter, GEOMETRY)), Vec::new());
        for (file, source) in self.sources.iter().enumerate() {
            for (group, metadata) in source.metadata.metadata().row_groups().iter().enumerate() {
                if area.as_ref().is_none_or(|area| source.may_meet(group, area)) {
                    let rows = usize::try_from(metadata.num_rows()).unwrap_or_default();
                    parts.push(self.clone().part(file, group, scan.columns.clone()).of_about(rows));
                }
            }
        }
        Ok(parts)
    }
}

fn parquet_error(error: ParquetError) -> Error {
    match &error {
        ParquetError::External(cause) if let Some(ours) = cause.downcast_ref::<Error>() => ours.clone(),
        _ => Error::data(error.to_string()),
    }
}

struct Ranges(Arc<File>);

impl AsyncFileReader for Ranges {
    fn get_bytes(&mut self, range: Range<u64>) -> BoxFuture<'_, ParquetResult<Bytes>> {
        self.0.read(range).map_err(|error| ParquetError::External(error.into())).boxed()
    }

    fn get_byte_ranges(&mut self, ranges: Vec<Range<u64>>) -> BoxFuture<'_, ParquetResult<Vec<Bytes>>> {
        async move { self.0.read_ranges(&ranges).await.map_err(|error| ParquetError::External(error.into())) }.boxed()
    }

    fn get_metadata<'a>(
        &'a mut self,
        _: Option<&'a ArrowReaderOptions>,
    ) -> BoxFuture<'a, ParquetResult<Arc<ParquetMetaData>>> {
        let size = self.0.size();
        ParquetMetaDataReader::new()
            .with_prefetch_hint(Some(FOOTER_GUESS))
            .load_and_finish(self, size)
            .map_ok(Arc::new)
            .boxed()
    }
}
