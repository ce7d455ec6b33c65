//! Geometry and raster columns from outside, in the one type that each has inside a plan.

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::Field;
use geoarrow_array::GeoArrowArray;
use sedonaj_model::layout::{is_raster, raster_field, read_rasters, write_rasters};
use sedonaj_model::{Error, Result};

use super::builder::EXTENSION_NAME;
use super::edges::Edges;
use super::{GeometryColumn, field_crs, geometry_type, is_item_level, with_crs};

/// Any other field stays as it is.
pub fn imported_field(field: &Field) -> Field {
    if is_raster(field.data_type()) {
        raster_field(field.name())
    } else if is_item_level(field.data_type())
        || field.extension_type_name().is_some_and(|name| name.starts_with("geoarrow."))
    {
        Field::new(field.name(), geometry_type(), true)
    } else {
        field.clone()
    }
}

/// The values in the type of [`imported_field`].
pub fn import(array: &ArrayRef, field: &Field) -> Result<ArrayRef> {
    if imported_field(field).data_type() == array.data_type() {
        return Ok(array.clone());
    }
    let converted = convert(array, field).and_then(|converted| match Edges::of(field) {
        Some(edges) => {
            let column = GeometryColumn::new(&converted, &imported_field(field))?;
            edges.straightened(column.wkb(), field_crs(field)?.as_ref())
        }
        None => Ok(converted),
    });
    converted.map_err(|error| error.within(format_args!("column {}", field.name())))
}

fn convert(array: &ArrayRef, field: &Field) -> Result<ArrayRef> {
    if is_raster(array.data_type()) {
        return write_rasters(read_rasters(array)?);
    }
    if is_item_level(array.data_type()) || field.extension_type_name() == Some(EXTENSION_NAME) {
        let column = GeometryColumn::new(array, field)?;
        return Ok(with_crs(column.wkb().clone(), |row| column.crs(row)));
    }
    let unreadable = |error| Error::data(format!("not a valid GeoArrow geometry: {error}"));
    let field = field.clone().with_data_type(array.data_type().clone());
    let native = geoarrow_array::array::from_arrow_array(array, &field).map_err(unreadable)?;
    let wkb = geoarrow_array::cast::to_wkb::<i64>(&*native).map_err(unreadable)?.to_array_ref();
    let (column, crs) = (GeometryColumn::new(&wkb, &field)?, field_crs(&field)?);
    Ok(with_crs(column.wkb().clone(), |_| crs.as_ref()))
}
