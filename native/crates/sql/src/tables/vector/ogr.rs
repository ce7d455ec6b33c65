//! A file of any format of OGR as a table of one part.

use std::sync::Arc;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::{Field, SchemaRef};
use async_trait::async_trait;
use futures::{Stream, StreamExt, TryFutureExt};
use sedonaj_formats::gdal;
use sedonaj_functions::geometry::with_crs;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Query;
use sedonaj_store::redact;

use super::fields::with_geometry;
use crate::tables::table::{Columns, Part, Scan, Table};

pub struct Ogr {
    location: String,
    layer: Option<String>,
    stated: SchemaRef,
    schema: SchemaRef,
}

impl Ogr {
    pub async fn open(location: String, layer: Option<&str>, query: &Query) -> Result<Self> {
        let stated = gdal::Layer::open(&location, layer, query).await?.schema();
        let attributes = stated.fields()[..stated.fields().len() - 1].iter().map(|field| Field::clone(field));
        Ok(Self { location, layer: layer.map(String::from), schema: with_geometry(attributes.collect()), stated })
    }

    async fn read(self: Arc<Self>, columns: Columns, query: Query) -> Result<impl Stream<Item = Result<RecordBatch>>> {
        let layer = gdal::Layer::open(&self.location, self.layer.as_deref(), &query).await?;
        if layer.schema() != self.stated {
            let location = redact(&self.location);
            return Err(Error::data(format!("{location}: the columns have changed since the query was planned")));
        }
        let crs = layer.crs();
        Ok(layer.into_batches().map(move |batch| {
            let batch = batch?;
            columns.batch(batch.num_rows(), |place| match batch.column(place) {
                attribute if place + 1 < batch.num_columns() => Ok(attribute.clone()),
                wkb => Ok(with_crs(wkb.as_binary_view().clone(), |_| crs.as_ref())),
            })
        }))
    }
}

#[async_trait]
impl Table for Ogr {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    async fn parts(self: Arc<Self>, scan: &Scan<'_>) -> Result<Vec<Part>> {
        let columns = scan.columns.clone();
        Ok(vec![Part::new(move |query| self.clone().read(columns.clone(), query.clone()).try_flatten_stream())])
    }
}
