//! Writing a geometry column.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use arrow::array::{Array, ArrayRef, BinaryViewArray, BinaryViewBuilder, StringViewArray, StructArray, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::{DataType, Field, Fields};
use geo::Geometry;
use sedonaj_model::geometry::{from_wkb, grounded, literal, write_wkb};
use sedonaj_model::{Crs, Result};

pub const EXTENSION_NAME: &str = "geoarrow.wkb";

/// A `geoarrow.wkb` field, whose CRS holds for the whole column.
pub fn wkb_field(name: &str, storage: DataType, crs: Option<&Crs>) -> Field {
    extension_field(name, storage, "wkb", crs)
}

/// A field of any GeoArrow type, such as `wkb` or `polygon`.
pub fn extension_field(name: &str, storage: DataType, encoding: &str, crs: Option<&Crs>) -> Field {
    let metadata = match crs.map(Crs::as_str) {
        None => serde_json::json!({}),
        Some(text) if text.starts_with('{') => {
            serde_json::json!({"crs": serde_json::from_str(text).unwrap_or_else(|_| serde_json::Value::from(text))})
        }
        Some(text) => serde_json::json!({"crs": text}),
    };
    Field::new(name, storage, true).with_metadata(HashMap::from([
        ("ARROW:extension:name".to_owned(), format!("geoarrow.{encoding}")),
        ("ARROW:extension:metadata".to_owned(), metadata.to_string()),
    ]))
}

static FIELDS: LazyLock<Fields> = LazyLock::new(|| {
    Fields::from(vec![wkb_field("item", DataType::BinaryView, None), Field::new("crs", DataType::Utf8View, true)])
});

/// The type of every geometry inside a plan.
pub fn geometry_type() -> DataType {
    DataType::Struct(FIELDS.clone())
}

/// Labels WKB without copying it.
pub fn with_crs<'a>(wkb: BinaryViewArray, crs_of_row: impl Fn(usize) -> Option<&'a Crs>) -> ArrayRef {
    let mut crs = CrsBuilder::default();
    (0..wkb.len()).for_each(|row| crs.push(crs_of_row(row).filter(|_| wkb.is_valid(row))));
    crs.label(wkb)
}

/// Holds each CRS once, however many rows have it.
#[derive(Default)]
struct CrsBuilder {
    known: HashMap<Crs, u32>,
    texts: Vec<Option<Crs>>,
    last: Option<(Option<Crs>, u32)>,
    rows: Vec<u32>,
}

impl CrsBuilder {
    fn push(&mut self, crs: Option<&Crs>) {
        let index = match &self.last {
            Some((last, index)) if last.as_ref() == crs => *index,
            _ => {
                let index = crs.and_then(|crs| self.known.get(crs).copied()).unwrap_or_else(|| {
                    let index = self.texts.len() as u32;
                    self.texts.push(crs.map(Crs::compact));
                    self.known.extend(crs.map(|crs| (crs.clone(), index)));
                    index
                });
                self.last.insert((crs.cloned(), index)).1
            }
        };
        self.rows.push(index);
    }

    fn label(self, wkb: BinaryViewArray) -> ArrayRef {
        let texts: StringViewArray = self.texts.iter().map(|crs| crs.as_ref().map(Crs::as_str)).collect();
        let crs = take(&texts, &UInt32Array::from(self.rows), None).expect("each index is that of a text");
        let nulls = wkb.nulls().cloned();
        Arc::new(StructArray::new(FIELDS.clone(), vec![Arc::new(wkb), crs], nulls))
    }
}

#[derive(Default)]
pub struct GeometryBuilder {
    wkb: BinaryViewBuilder,
    crs: CrsBuilder,
    scratch: Vec<u8>,
}

impl GeometryBuilder {
    /// A geometry on the cells of a mesh arrives in the base of that, where its numbers mean something.
    pub fn push(&mut self, wkb: &[u8], crs: Option<&Crs>) {
        if crs.is_some_and(Crs::is_mesh)
            && let Ok((geometry, base)) = from_wkb(wkb).and_then(|geometry| grounded(geometry, crs))
        {
            return self.push_geometry(&geometry, base.as_ref());
        }
        self.wkb.append_value(wkb);
        self.crs.push(crs);
    }

    /// Pushes the WKB that `write` puts into an empty buffer.
    pub fn push_with(&mut self, crs: Option<&Crs>, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
        let mut wkb = std::mem::take(&mut self.scratch);
        wkb.clear();
        write(&mut wkb)?;
        self.push(&wkb, crs);
        self.scratch = wkb;
        Ok(())
    }

    /// Pushes a geometry that was made in the plane, whose edges go the long way however wide they are.
    pub fn push_geometry(&mut self, geometry: &Geometry, crs: Option<&Crs>) {
        let mut wkb = std::mem::take(&mut self.scratch);
        wkb.clear();
        write_wkb(geometry, &mut wkb);
        self.push_planar(&wkb, crs);
        self.scratch = wkb;
    }

    /// The same, of WKB that we wrote.
    pub fn push_planar(&mut self, wkb: &[u8], crs: Option<&Crs>) {
        self.push(literal(wkb, crs).ok().flatten().as_deref().unwrap_or(wkb), crs);
    }

    pub fn push_null(&mut self) {
        self.wkb.append_null();
        self.crs.push(None);
    }

    pub fn finish(mut self) -> ArrayRef {
        self.crs.label(self.wkb.finish())
    }
}
