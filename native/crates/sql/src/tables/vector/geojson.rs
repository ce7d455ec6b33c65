//! GeoJSON files as a layer, with a part for each.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema, SchemaRef};
use futures::StreamExt;
use futures::stream::BoxStream;
use sedonaj_formats::geojson;
use sedonaj_functions::geometry::{geometry_type, with_crs};
use sedonaj_model::Result;
use sedonaj_reader::Query;
use sedonaj_store::File;

use super::{Area, GEOMETRY, Layer};

pub struct GeoJson {
    files: Arc<geojson::Layer>,
    schema: SchemaRef,
}

impl GeoJson {
    pub async fn open(files: &[Arc<File>], query: &Query) -> Result<Self> {
        let files =
            geojson::Layer::survey(query.stores(), files.iter().map(|file| file.location().to_owned()).collect())
                .await?;
        let mut fields = files.fields();
        fields.push(Field::new(GEOMETRY, geometry_type(), true));
        Ok(Self { files: Arc::new(files), schema: Arc::new(Schema::new(fields)) })
    }
}

impl Layer for GeoJson {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn rows(&self) -> Option<usize> {
        Some(self.files.rows())
    }

    fn parts(&self, _: Option<&Area>) -> Vec<usize> {
        (0..self.files.file_count()).collect()
    }

    fn read(
        self: Arc<Self>,
        part: usize,
        columns: Arc<[usize]>,
        query: &Query,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let geometry = self.schema.fields().len() - 1;
        let attributes = columns.iter().copied().filter(|column| *column != geometry).collect();
        let place = columns.iter().position(|column| *column == geometry);
        let chunks = self.files.read(query.stores(), part, attributes, place.is_some());
        let batch = move |features: Result<geojson::Features>| {
            let geojson::Features { mut attributes, geometry, rows } = features?;
            if let Some((place, (wkb, crss))) = place.zip(geometry) {
                attributes.insert(place, with_crs(wkb, |row| crss[row].as_ref()));
            }
            let rows = RecordBatchOptions::new().with_row_count(Some(rows));
            Ok(RecordBatch::try_new_with_options(Arc::new(self.schema.project(&columns)?), attributes, &rows)?)
        };
        chunks.map(batch).boxed()
    }
}
