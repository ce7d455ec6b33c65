//! Reading any OGR layer.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use arrow::array::{ArrayRef, RecordBatch, new_null_array};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use arrow::ipc::reader::StreamReader;
use futures::StreamExt;
use futures::stream::BoxStream;
use itertools::Itertools;
use sedonaj_model::{Crs, Error, Result};
use sedonaj_reader::Query;

use super::Gdal;
use super::file::File;
use super::protocol::Request;

const GEOMETRY: &str = "geometry";

/// A layer that Java holds open. The id is ours, so that even one whose opening was cancelled gets closed.
pub(super) struct Pinned {
    pub gdal: Arc<Gdal>,
    pub id: i64,
    runtime: tokio::runtime::Handle,
}

impl Pinned {
    pub fn new(gdal: Arc<Gdal>) -> Self {
        static NEXT_ID: AtomicI64 = AtomicI64::new(0);
        Self { gdal, id: NEXT_ID.fetch_add(1, Relaxed), runtime: tokio::runtime::Handle::current() }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        let (gdal, request) = (self.gdal.clone(), Request::Close { id: self.id });
        self.runtime.spawn(async move { gdal.send(&request, &[]).await });
    }
}

/// One pass over the features of a layer.
pub struct Layer {
    file: Arc<File>,
    pinned: Pinned,
    schema: SchemaRef,
    /// For each of the schema's columns that the layer has, its place in GDAL's batches.
    columns: Vec<usize>,
    crs: Option<Crs>,
    query: Query,
}

impl Layer {
    /// Without a name, the only layer, or else the only one that has geometry.
    pub async fn open(location: &str, name: Option<&str>, query: &Query) -> Result<Self> {
        let file = File::of(&Gdal::of(query)?, location, query).await?;
        let (pinned, mut handle) = (Pinned::new(file.gdal.clone()), file.original(query).await?);
        if handle.path.to_ascii_lowercase().ends_with(".zip") && !handle.path.starts_with("/vsiz") {
            handle.path.insert_str(0, "/vsizip/");
        }
        let open = Request::Open { id: pinned.id, file: handle, layer: name };
        let stated = file.gdal.send(&open, &[]).await.map_err(|error| file.blame(error))?;
        let stated = StreamReader::try_new(stated.as_slice(), None)?.schema();
        let geometry = stated.metadata().get(GEOMETRY).and_then(|place| place.parse().ok());

        let mut columns = (0..stated.fields().len()).filter(|&index| Some(index) != geometry).collect_vec();
        let mut taken = Vec::new();
        let mut fields = Vec::new();
        for field in columns.iter().map(|&index| stated.field(index)) {
            let mut name = field.name().clone();
            while taken.contains(&name) {
                name.push('_');
            }
            fields.push(Field::new(&name, shown_type(field.data_type()), true));
            taken.push(name);
        }
        fields.push(Field::new(GEOMETRY, DataType::BinaryView, true));
        columns.extend(geometry);
        let crs =
            stated.metadata().get("crs").map(|crs| Crs::parse(crs)).transpose()?.flatten().map(|crs| crs.identified());
        Ok(Self { file, pinned, schema: Arc::new(Schema::new(fields)), columns, crs, query: query.clone() })
    }

    /// The attributes, then `geometry` as plain WKB, which is NULL if the layer has none.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    pub fn crs(&self) -> Option<Crs> {
        self.crs.clone()
    }

    pub fn into_batches(self) -> BoxStream<'static, Result<RecordBatch>> {
        let step = |layer: Self| async move {
            let batch = layer.next().await.map_err(|error| layer.file.blame(error))?;
            Ok(batch.map(|batch| (batch, layer)))
        };
        futures::stream::try_unfold(self, step).boxed()
    }

    async fn next(&self) -> Result<Option<RecordBatch>> {
        let bytes = self.file.gdal.send(&Request::Next { id: self.pinned.id }, &[]).await?;
        // The reader validates, so text in a wrong encoding cannot get further.
        let hint =
            |error| Error::data(format!("{error}; if its text is not UTF-8, state the encoding, as a .cpg file does"));
        let Some(batch) = StreamReader::try_new(bytes.as_slice(), None)?.next().transpose().map_err(hint)? else {
            return self.file.check_unchanged(&self.query).await.map(|()| None);
        };
        let shown = |(&index, field): (&usize, &Arc<Field>)| cast(batch.column(index), field.data_type());
        let mut columns: Vec<_> = self.columns.iter().zip(self.schema.fields()).map(shown).try_collect()?;
        columns.resize_with(self.schema.fields().len(), || new_null_array(&DataType::BinaryView, batch.num_rows()));
        Ok(Some(RecordBatch::try_new(self.schema.clone(), columns)?))
    }
}

pub(super) fn shown_type(stated: &DataType) -> DataType {
    match stated {
        DataType::Dictionary(_, values) => values.as_ref().clone(),
        other => other.clone(),
    }
}

pub(super) fn cast(column: &ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    Ok(cast_with_options(column, data_type, &CastOptions { safe: false, ..CastOptions::default() })?)
}
