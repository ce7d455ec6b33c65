//! A Shapefile or a layer of a GeoPackage as a table of one part.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::common::stats::Precision;
use futures::StreamExt;
use sedonaj_formats::features::Layer;
use sedonaj_functions::geometry::with_crs;
use sedonaj_model::Result;

use super::fields::with_geometry;
use crate::tables::area::Area;
use crate::tables::table::{GEOMETRY, Part, Scan, Table};

pub struct LayerTable {
    layer: Layer,
    schema: SchemaRef,
}

impl LayerTable {
    pub fn new(layer: Layer) -> Self {
        Self { schema: with_geometry(layer.fields.clone()), layer }
    }
}

#[async_trait]
impl Table for LayerTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    async fn parts(self: Arc<Self>, scan: &Scan<'_>) -> Result<Vec<Part>> {
        let sought = scan
            .filters
            .iter()
            .find_map(|filter| Area::required_by(filter, GEOMETRY)?.sought_in(self.layer.crs.as_ref()));
        let (columns, rows) = (scan.columns.clone(), self.layer.rows.map_or(Precision::Absent, Precision::Inexact));
        let part = Part::new(move |_| {
            let (table, columns) = (self.clone(), columns.clone());
            self.layer.source.clone().read(columns.places.clone(), sought).map(move |batch| {
                let (rows, read) = batch?;
                let mut read = read.into_iter();
                columns.batch(rows, |place| match read.next().expect("it was asked for") {
                    attribute if place < table.layer.fields.len() => Ok(attribute),
                    wkb => Ok(with_crs(wkb.as_binary_view().clone(), |_| table.layer.crs.as_ref())),
                })
            })
        });
        Ok(vec![Part { rows, ..part }])
    }
}
