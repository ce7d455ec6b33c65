//! Reading a geometry argument.

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field};
use sedonaj_raster::{Crs, Error, Result};

/// WKB, or the struct `{item, crs}` that gives each row its own CRS.
pub fn is_geometry(data_type: &DataType) -> bool {
    match data_type {
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => true,
        DataType::Struct(fields) => fields.iter().map(|field| field.name()).eq(["item", "crs"]),
        _ => false,
    }
}

/// A constant, or a column with one CRS, holds that once.
pub struct GeometryColumn {
    wkb: BinaryViewArray,
    crs: Vec<Option<Crs>>,
}

impl GeometryColumn {
    pub fn new(array: &ArrayRef, field: &Field) -> Result<Self> {
        let wkb = |array: &ArrayRef| Ok::<_, Error>(cast(array, &DataType::BinaryView)?.as_binary_view().clone());
        let Some(rows) = array.as_struct_opt() else { return Ok(Self { wkb: wkb(array)?, crs: vec![field_crs(field)?] }) };
        let (_, columns) = rows.flatten();
        let crs = cast(&columns[1], &DataType::Utf8View)?;
        Ok(Self { wkb: wkb(&columns[0])?, crs: crs.as_string_view().iter().map(|text| Crs::stored(text?)).collect() })
    }

    /// An argument that the call leaves out.
    pub fn absent() -> Self {
        Self { wkb: BinaryViewArray::new_null(1), crs: vec![None] }
    }

    /// The WKB and its CRS, or `None` for NULL.
    pub fn get(&self, row: usize) -> Option<(&[u8], Option<&Crs>)> {
        let row = row.min(self.wkb.len() - 1);
        self.wkb.is_valid(row).then(|| (self.wkb.value(row), self.crs[row.min(self.crs.len() - 1)].as_ref()))
    }
}

fn field_crs(field: &Field) -> Result<Option<Crs>> {
    let Some(text) = field.extension_type_metadata().filter(|text| !text.is_empty()) else { return Ok(None) };
    let metadata: serde_json::Value = serde_json::from_str(text)
        .map_err(|error| Error::data(format!("the metadata of geometry column {}: {error}", field.name())))?;
    Ok(match &metadata["crs"] {
        serde_json::Value::Null => None,
        serde_json::Value::String(text) => Crs::stored(text),
        other => Crs::stored(&other.to_string()),
    })
}
