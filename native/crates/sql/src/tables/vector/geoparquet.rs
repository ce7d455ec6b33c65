//! GeoParquet files as a layer, with a part for each row group. Each file has its own columns and CRS.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Field, SchemaRef};
use bytes::Bytes;
use datafusion::parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use datafusion::parquet::arrow::async_reader::AsyncFileReader;
use datafusion::parquet::arrow::{ParquetRecordBatchStreamBuilder, ProjectionMask};
use datafusion::parquet::errors::{ParquetError, Result as ParquetResult};
use datafusion::parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_functions::geometry::{field_crs, import, imported_field, is_item_level};
use sedonaj_model::{Error, Result};
use sedonaj_reader::Query;
use sedonaj_store::{File, redact, tasks};

use super::union::{conform, joined};
use super::{Area, GEOMETRY, Layer, OPENED_AT_ONCE};
use crate::geo_metadata::GeoMetadata;

const BATCH_ROWS: usize = 8192;
const FOOTER_GUESS: usize = 64 << 10;

pub struct GeoParquet {
    sources: Vec<Source>,
    /// The file and the row group of each part.
    parts: Vec<(usize, usize)>,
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
        let free =
            (1..).map(|n| format!("{GEOMETRY}_{n}")).find(|name| fields.iter().all(|field| field.name() != name));
        for (place, field) in fields.iter_mut().enumerate() {
            if place == primary {
                field.set_name(GEOMETRY);
            } else if field.name() == GEOMETRY {
                field.set_name(free.clone().unwrap_or_default());
            }
        }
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

    fn read(&self, row_group: usize, wanted: SchemaRef) -> Result<BoxStream<'static, Result<RecordBatch>>> {
        let (roots, fields): (Vec<usize>, Vec<Field>) =
            self.fields.iter().cloned().enumerate().filter(|(_, field)| wanted.index_of(field.name()).is_ok()).unzip();
        let batches =
            ParquetRecordBatchStreamBuilder::new_with_metadata(Ranges(self.file.clone()), self.metadata.clone())
                .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), roots))
                .with_row_groups(vec![row_group])
                .with_batch_size(BATCH_ROWS)
                .build()
                .map_err(parquet_error)?;
        let conformed = move |batch: ParquetResult<RecordBatch>| {
            let batch = batch.map_err(parquet_error)?;
            conform(&wanted, batch.num_rows(), |name| {
                let place = fields.iter().position(|field| field.name() == name)?;
                Some(import(batch.column(place), &fields[place]))
            })
        };
        Ok(batches.map(conformed).boxed())
    }
}

impl GeoParquet {
    pub async fn open(files: Vec<Arc<File>>) -> Result<Self> {
        let open =
            |file: Arc<File>| Source::open(file.clone()).map_err(move |error| error.within(redact(file.location())));
        let sources = tasks::all(files.into_iter().map(open).collect(), OPENED_AT_ONCE).await?;
        let fields = |source: &Source| source.fields.iter().map(imported_field).collect();
        let schema = joined(sources.iter().map(|source| (source.file.location(), fields(source))))?;
        let row_groups = |(file, source): (usize, &Source)| {
            (0..source.metadata.metadata().num_row_groups()).map(move |group| (file, group))
        };
        Ok(Self { parts: sources.iter().enumerate().flat_map(row_groups).collect(), sources, schema })
    }
}

impl Layer for GeoParquet {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn rows(&self) -> Option<usize> {
        let rows = |source: &Source| usize::try_from(source.metadata.metadata().file_metadata().num_rows()).ok();
        self.sources.iter().try_fold(0, |total: usize, source| total.checked_add(rows(source)?))
    }

    fn parts(&self, area: Option<&Area>) -> Vec<usize> {
        self.parts
            .iter()
            .positions(|&(file, group)| area.is_none_or(|area| self.sources[file].may_meet(group, area)))
            .collect()
    }

    fn read(self: Arc<Self>, part: usize, columns: Arc<[usize]>, _: &Query) -> BoxStream<'static, Result<RecordBatch>> {
        let (file, row_group) = self.parts[part];
        let source = &self.sources[file];
        let name = redact(source.file.location()).into_owned();
        let batches = self
            .schema
            .project(&columns)
            .map_err(Error::from)
            .and_then(|wanted| source.read(row_group, Arc::new(wanted)));
        futures::stream::iter([batches]).try_flatten().map_err(move |error: Error| error.within(&name)).boxed()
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
