//! Reading a geometry argument.

use std::collections::HashMap;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, StringViewArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field};
use geo::Geometry;
use sedonaj_model::geometry::{Header, check_finite, from_wkb};
use sedonaj_model::{Crs, Error, Result};

/// WKB, or the struct that gives each row its own CRS.
pub fn is_geometry(data_type: &DataType) -> bool {
    data_type.is_binary() || is_item_level(data_type)
}

/// The struct `{item, crs}`.
pub fn is_item_level(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Struct(fields)
        if fields.iter().map(|field| field.name()).eq(["item", "crs"]) && fields[0].data_type().is_binary())
}

/// A constant, or a column with one CRS, holds that once.
#[derive(Clone)]
pub struct GeometryColumn {
    wkb: BinaryViewArray,
    crs: Vec<Option<Crs>>,
}

impl GeometryColumn {
    pub fn new(array: &ArrayRef, field: &Field) -> Result<Self> {
        let views = |array: &ArrayRef| Ok::<_, Error>(cast(array, &DataType::BinaryView)?.as_binary_view().clone());
        if let Some(rows) = array.as_struct_opt() {
            let (_, columns) = rows.flatten();
            let wkb = views(&columns[0])?;
            let crs = row_crs(cast(&columns[1], &DataType::Utf8View)?.as_string_view(), &wkb);
            return Ok(Self { wkb, crs });
        }
        let wkb = views(array)?;
        let srid = |value: Option<&[u8]>| Header::of(value?).ok()?.srid.filter(|srid| *srid != 0);
        let crs = match field_crs(field)? {
            // PostGIS exports extended WKB, which carries its own.
            None if wkb.iter().any(|value| srid(value).is_some()) => {
                wkb.iter().map(|value| srid(value).map(Crs::epsg)).collect()
            }
            crs => vec![crs],
        };
        Ok(Self { wkb, crs })
    }

    /// An argument that the call leaves out.
    pub fn absent() -> Self {
        Self { wkb: BinaryViewArray::new_null(1), crs: vec![None] }
    }

    /// The WKB and its CRS, or `None` for NULL.
    #[inline]
    pub fn get(&self, row: usize) -> Option<(&[u8], Option<&Crs>)> {
        let row = row.min(self.wkb.len() - 1);
        self.wkb.is_valid(row).then(|| (self.wkb.value(row), self.crs(row)))
    }

    /// Meaningless for a NULL.
    #[inline]
    pub fn crs(&self, row: usize) -> Option<&Crs> {
        self.crs[row.min(self.crs.len() - 1)].as_ref()
    }

    /// The geometry in two dimensions, with finite coordinates, and its CRS.
    pub fn decode(&self, row: usize) -> Result<Option<(Geometry, Option<&Crs>)>> {
        let Some((wkb, crs)) = self.get(row) else { return Ok(None) };
        let geometry = from_wkb(wkb)?;
        check_finite(&geometry)?;
        Ok(Some((geometry, crs)))
    }

    /// One row for a constant.
    pub fn wkb(&self) -> &BinaryViewArray {
        &self.wkb
    }
}

fn row_crs(texts: &StringViewArray, wkb: &BinaryViewArray) -> Vec<Option<Crs>> {
    let view = |row: usize| texts.is_valid(row).then(|| texts.views()[row]);
    let mut present = (0..texts.len()).filter(|&row| wkb.is_valid(row));
    let Some(first) = present.next() else { return vec![None] };
    let read = |row: usize| view(row).and_then(|_| Crs::stored(texts.value(row)));
    if present.all(|row| view(row) == view(first)) {
        return vec![read(first)];
    }
    let mut known = HashMap::new();
    (0..texts.len()).map(|row| known.entry(view(row)).or_insert_with(|| read(row)).clone()).collect()
}

/// The CRS in a field's GeoArrow metadata.
pub fn field_crs(field: &Field) -> Result<Option<Crs>> {
    let Some(text) = field.extension_type_metadata().filter(|text| !text.is_empty()) else { return Ok(None) };
    let metadata: serde_json::Value = serde_json::from_str(text)
        .map_err(|error| Error::data(format!("the metadata of geometry column {}: {error}", field.name())))?;
    Ok(match &metadata["crs"] {
        serde_json::Value::Null => None,
        serde_json::Value::String(text) => Crs::stored(text),
        other => Crs::stored(&other.to_string()),
    })
}
