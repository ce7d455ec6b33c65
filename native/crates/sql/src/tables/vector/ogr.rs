//! A file of any format of OGR as a layer of one part.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema, SchemaRef};
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt};
use itertools::Itertools;
use sedonaj_formats::gdal;
use sedonaj_functions::geometry::{geometry_type, with_crs};
use sedonaj_model::{Crs, Error, Result};
use sedonaj_reader::Query;
use sedonaj_store::redact;

use super::{Area, GEOMETRY, Layer};

pub struct Ogr {
    pub location: String,
    layer: Option<String>,
    stated: SchemaRef,
    schema: SchemaRef,
}

impl Ogr {
    pub async fn open(location: String, layer: Option<&str>, query: &Query) -> Result<Self> {
        let stated = gdal::Layer::open(&location, layer, query).await?.schema();
        let mut fields = stated.fields()[..stated.fields().len() - 1].to_vec();
        fields.push(Arc::new(Field::new(GEOMETRY, geometry_type(), true)));
        Ok(Self { location, layer: layer.map(String::from), stated, schema: Arc::new(Schema::new(fields)) })
    }

    fn select(&self, batch: &RecordBatch, columns: &[usize], crs: Option<&Crs>) -> Result<RecordBatch> {
        let column = |&index: &usize| -> ArrayRef {
            match batch.column(index) {
                attribute if index + 1 < batch.num_columns() => attribute.clone(),
                wkb => with_crs(wkb.as_binary_view().clone(), |_| crs),
            }
        };
        let rows = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        let schema = Arc::new(self.schema.project(columns)?);
        Ok(RecordBatch::try_new_with_options(schema, columns.iter().map(column).collect_vec(), &rows)?)
    }
}

impl Layer for Ogr {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn rows(&self) -> Option<usize> {
        None
    }

    fn parts(&self, _: Option<&Area>) -> Vec<usize> {
        vec![0]
    }

    fn read(
        self: Arc<Self>,
        _: usize,
        columns: Arc<[usize]>,
        query: &Query,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let query = query.clone();
        let open = async move {
            let layer = gdal::Layer::open(&self.location, self.layer.as_deref(), &query).await?;
            if layer.schema() != self.stated {
                let location = redact(&self.location);
                return Err(Error::data(format!("{location}: the columns have changed since the query was planned")));
            }
            let crs = layer.crs();
            Ok(layer.into_batches().map(move |batch| self.select(&batch?, &columns, crs.as_ref())))
        };
        open.try_flatten_stream().boxed()
    }
}
