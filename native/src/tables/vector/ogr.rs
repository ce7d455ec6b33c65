//! Files of any format of OGR as a layer, with a part for each.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema, SchemaRef};
use futures::stream::BoxStream;
use futures::{StreamExt, TryFutureExt};
use itertools::Itertools;
use sedonaj_io::store::redact;
use sedonaj_io::{Query, gdal};
use sedonaj_raster::{Crs, Error, Result};

use super::{Area, GEOMETRY, Layer};
use crate::geometry::{geometry_type, with_crs};

pub struct Ogr {
    locations: Vec<String>,
    layer: Option<String>,
    /// That of the first file, which the others must have too.
    stated: SchemaRef,
    schema: SchemaRef,
}

impl Ogr {
    /// `locations` is not empty.
    pub async fn open(locations: Vec<String>, layer: Option<&str>, query: &Query) -> Result<Self> {
        let stated = gdal::Layer::open(&locations[0], layer, query).await?.schema();
        let mut fields = stated.fields()[..stated.fields().len() - 1].to_vec();
        fields.push(Arc::new(Field::new(GEOMETRY, geometry_type(), true)));
        Ok(Self { locations, layer: layer.map(String::from), stated, schema: Arc::new(Schema::new(fields)) })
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
        (0..self.locations.len()).collect()
    }

    fn read(
        self: Arc<Self>,
        part: usize,
        columns: Arc<[usize]>,
        query: &Query,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let query = query.clone();
        let open = async move {
            let layer = gdal::Layer::open(&self.locations[part], self.layer.as_deref(), &query).await?;
            if layer.schema() != self.stated {
                let (own, first) = (redact(&self.locations[part]), redact(&self.locations[0]));
                return Err(Error::data(format!(
                    "{own}: its columns are not those that {first} had when the query was planned"
                )));
            }
            let crs = layer.crs();
            Ok(layer.into_batches().map(move |batch| self.select(&batch?, &columns, crs.as_ref())))
        };
        open.try_flatten_stream().boxed()
    }
}
