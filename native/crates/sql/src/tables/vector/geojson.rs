//! GeoJSON files as a table, with a part for each.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use futures::StreamExt;
use sedonaj_formats::geojson::{Features, Layer};
use sedonaj_functions::geometry::with_crs;
use sedonaj_model::Result;
use sedonaj_reader::Query;
use sedonaj_store::File;

use super::fields::with_geometry;
use crate::tables::table::{Part, Scan, Table};

pub struct GeoJson {
    files: Arc<Layer>,
    schema: SchemaRef,
}

impl GeoJson {
    pub async fn open(files: &[Arc<File>], query: &Query) -> Result<Self> {
        let files =
            Layer::survey(query.stores(), files.iter().map(|file| file.location().to_owned()).collect()).await?;
        Ok(Self { schema: with_geometry(files.fields()), files: Arc::new(files) })
    }
}

#[async_trait]
impl Table for GeoJson {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    async fn parts(self: Arc<Self>, scan: &Scan<'_>) -> Result<Vec<Part>> {
        let (columns, last) = (scan.columns.clone(), self.schema.fields().len() - 1);
        let attributes: Arc<[usize]> = columns.places.iter().copied().filter(|&place| place != last).collect();
        let has_geometry = columns.places.contains(&last);
        let batch = move |features: Result<Features>| {
            let Features { attributes, geometry, rows } = features?;
            let mut geometry = geometry.map(|(wkb, crss)| with_crs(wkb, |row| crss[row].as_ref()));
            let mut attributes = attributes.into_iter();
            columns.batch(rows, |place| {
                Ok(if place == last { geometry.take() } else { attributes.next() }.expect("it was asked for"))
            })
        };
        let part = |(file, rows)| {
            let (files, attributes, batch) = (self.files.clone(), attributes.clone(), batch.clone());
            Part::new(move |query| {
                files.read(query.stores(), file, attributes.clone(), has_geometry).map(batch.clone())
            })
            .of_about(rows)
        };
        Ok(self.files.rows().enumerate().map(part).collect())
    }
}
