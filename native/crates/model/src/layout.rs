//! SedonaDB's Arrow layout of a raster column.
//!
//! Two things of ours ride in it without changing its type:
//! - Masks follow the counted bands. `sedonaj:mask` covers every band but one named `sedonaj:alpha`;
//!   where bands differ, `sedonaj:mask:1,3` covers those listed.
//! - A view cannot hide an axis. A loaded slice therefore merges each hidden axis into a neighbour,
//!   and an unloaded one has the format `slice1:` and JSON with the true format and the hidden axes.
//!
//! Inside a plan there is a third, which users never get: entries for what many rows share.

mod derivation;
mod entry;
mod read;
mod recipe;
mod sharing;
mod slice;
mod source;
mod texts;
mod uri;
mod weak;
mod write;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use arrow::datatypes::{DataType, Field, FieldRef, Fields};

pub use read::{SeenRasters, read_rasters};
pub use sharing::{holds_rasters, loaded_bytes, made_whole, packed, rewrite_rasters, shared_bytes};
pub use texts::MOST_SHORT_BYTES;
pub use write::{write_rasters, write_whole};

const EXTENSION_NAME: &str = "sedona.raster";
const MASK_NAME: &str = "sedonaj:mask";

fn item(data_type: DataType) -> FieldRef {
    Arc::new(Field::new("item", data_type, false))
}

fn list(name: &str, data_type: DataType, nullable: bool) -> Field {
    Field::new(name, DataType::List(item(data_type)), nullable)
}

static VIEW_FIELDS: LazyLock<Fields> = LazyLock::new(|| {
    ["source_axis", "start", "step", "steps"].iter().map(|name| Field::new(*name, DataType::Int64, false)).collect()
});

static BAND_FIELDS: LazyLock<Fields> = LazyLock::new(|| {
    Fields::from(vec![
        Field::new("name", DataType::Utf8, true),
        list("dim_names", DataType::Utf8, false),
        list("source_shape", DataType::Int64, false),
        Field::new("data_type", DataType::UInt32, false),
        Field::new("nodata", DataType::Binary, true),
        list("view", DataType::Struct(VIEW_FIELDS.clone()), true),
        Field::new("outdb_uri", DataType::Utf8, true),
        Field::new("outdb_format", DataType::Utf8View, true),
        Field::new("data", DataType::BinaryView, false),
    ])
});

fn band_field() -> FieldRef {
    Arc::new(Field::new("band", DataType::Struct(BAND_FIELDS.clone()), false))
}

static RASTER_FIELDS: LazyLock<Fields> = LazyLock::new(|| {
    Fields::from(vec![
        Field::new("crs", DataType::Utf8View, true),
        list("transform", DataType::Float64, false),
        list("spatial_dims", DataType::Utf8View, false),
        list("spatial_shape", DataType::Int64, false),
        Field::new("bands", DataType::List(band_field()), true),
    ])
});

pub fn raster_type() -> DataType {
    DataType::Struct(RASTER_FIELDS.clone())
}

/// A nullable field of the `sedona.raster` extension type.
pub fn raster_field(name: &str) -> Field {
    let metadata = HashMap::from([("ARROW:extension:name".to_owned(), EXTENSION_NAME.to_owned())]);
    Field::new(name, raster_type(), true).with_metadata(metadata)
}

/// Rasters are recognised by their storage, because many operators drop a field's metadata. Only the
/// names count: Parquet and Spark change nullability and text types, which reading casts back.
pub fn is_raster(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Struct(fields)
        if fields.iter().map(|field| field.name()).eq(RASTER_FIELDS.iter().map(|field| field.name())))
}
