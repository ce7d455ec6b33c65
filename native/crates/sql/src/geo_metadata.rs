//! What a Parquet file says of its geometry columns: GeoParquet's `geo` key, or Parquet's own types.

use std::collections::HashMap;

use arrow::datatypes::Field;
use datafusion::parquet::basic::{EdgeInterpolationAlgorithm, LogicalType};
use datafusion::parquet::file::metadata::{FileMetaData, RowGroupMetaData};
use datafusion::parquet::file::statistics::Statistics;
use geo::Rect;
use sedonaj_model::{Crs, Error, Result};
use serde_json::Value;

use sedonaj_functions::geometry::Edges;
use sedonaj_functions::geometry::extension_field;

#[derive(Default)]
pub struct GeoMetadata {
    geo: Value,
    /// The GeoArrow type and the CRS of each column.
    columns: HashMap<String, (String, Option<Crs>)>,
    /// Of the columns whose edges are not straight.
    edges: HashMap<String, Edges>,
}

impl GeoMetadata {
    pub fn of(file: &FileMetaData) -> Result<Self> {
        let value_of = |key: &str| file.key_value_metadata()?.iter().find(|pair| pair.key == key)?.value.as_deref();
        let (mut columns, mut edges) = (HashMap::new(), HashMap::new());
        for field in file.schema_descr().root_schema().get_fields() {
            let text = match field.get_basic_info().logical_type_ref() {
                Some(LogicalType::Geometry(geometry)) => geometry.crs.as_deref(),
                Some(LogicalType::Geography(geography)) => {
                    let is_spherical = geography.algorithm() == Some(EdgeInterpolationAlgorithm::SPHERICAL);
                    edges
                        .insert(field.name().to_owned(), if is_spherical { Edges::Spherical } else { Edges::Geodesic });
                    geography.crs.as_deref()
                }
                _ => continue,
            };
            let crs =
                text.filter(|text| !text.is_empty()).map_or(Some(Crs::lon_lat()), |text| match text.split_once(':') {
                    Some(("srid", code)) => crs_of(code),
                    Some(("projjson", key)) => crs_of(value_of(key).unwrap_or(text)),
                    _ => crs_of(text),
                });
            columns.insert(field.name().to_owned(), ("wkb".to_owned(), crs));
        }
        let geo: Value = serde_json::from_str(value_of("geo").unwrap_or("null"))
            .map_err(|error| Error::data(format!("the GeoParquet metadata is not valid JSON: {error}")))?;
        for (name, column) in geo["columns"].as_object().into_iter().flatten() {
            let crs = match column.get("crs") {
                None => Some(Crs::lon_lat()),
                Some(Value::Null) => None,
                Some(Value::String(text)) => crs_of(text),
                Some(projjson) => crs_of(&projjson.to_string()),
            };
            edges.extend(column["edges"].as_str().and_then(Edges::named).map(|own| (name.clone(), own)));
            columns.insert(name.clone(), (column["encoding"].as_str().unwrap_or("wkb").to_lowercase(), crs));
        }
        Ok(Self { geo, columns, edges })
    }

    pub fn primary(&self) -> Option<&str> {
        self.geo["primary_column"].as_str()
    }

    /// The field as GeoArrow would have it, if it is a geometry.
    pub fn labelled(&self, field: &Field) -> Field {
        match self.columns.get(field.name()) {
            Some((encoding, crs)) => {
                let labelled = extension_field(field.name(), field.data_type().clone(), encoding, crs.as_ref());
                self.edges.get(field.name()).into_iter().fold(labelled, |field, edges| edges.label(field))
            }
            None => field.clone(),
        }
    }

    /// A box around a column's geometries in one row group: from its covering columns, else the whole file's.
    pub fn bounds(&self, column: &str, row_group: &RowGroupMetaData) -> Option<Rect> {
        // Writers bound the vertices, beyond which a great circle bulges.
        if self.edges.contains_key(column) {
            return None;
        }
        let column = &self.geo["columns"][column];
        let edge = |name: &str| {
            let path: Vec<String> = serde_json::from_value(column["covering"]["bbox"][name].clone()).ok()?;
            let chunk = row_group.columns().iter().find(|chunk| chunk.column_path().parts() == path)?;
            match (chunk.statistics()?, name.ends_with("min")) {
                (Statistics::Double(values), true) => values.min_opt().copied(),
                (Statistics::Double(values), false) => values.max_opt().copied(),
                // Not every writer rounds outwards.
                (Statistics::Float(values), true) => values.min_opt().map(|least| least.next_down().into()),
                (Statistics::Float(values), false) => values.max_opt().map(|most| most.next_up().into()),
                _ => None,
            }
        };
        let covering: Option<Vec<f64>> = ["xmin", "ymin", "xmax", "ymax"].into_iter().map(edge).collect();
        match covering.or_else(|| serde_json::from_value(column["bbox"].clone()).ok())?[..] {
            [west, south, east, north] | [west, south, _, east, north, _] if west <= east && south <= north => {
                Some(Rect::new((west, south), (east, north)))
            }
            _ => None,
        }
    }
}

/// A CRS that PROJ does not take fails only what uses it.
fn crs_of(text: &str) -> Option<Crs> {
    Crs::parse(text).unwrap_or_else(|_| Crs::stored(text)).map(|crs| crs.compact())
}
