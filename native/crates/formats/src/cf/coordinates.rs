//! The coordinates along one axis of a variable.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, Float64Array, Int64Array};
use arrow::compute::{cast, nullif};
use arrow::datatypes::{DataType, Float64Type};
use sedonaj_model::{Error, Result};
use sedonaj_reader::Scaling;

use super::time::TimeUnits;
use super::{Arrays, Attributes, Variable, packing};

/// Hourly steps for a thousand years are fewer.
const LONGEST_AXIS: i64 = 10_000_000;

/// The variable that is named after an axis and lies along it.
pub(super) async fn find(arrays: Arrays<'_>, variable: &Variable, axis: usize) -> Result<Option<Variable>> {
    let name = &variable.dimensions[axis];
    let Some(found) = arrays.neighbour(variable, name).await?.filter(|found| found.shape.len() == 1) else {
        return Ok(None);
    };
    let (count, length) = (found.shape[0], variable.shape[axis]);
    if count != length {
        return Err(Error::data(format!("the axis '{name}' has {length} steps, but {count} coordinates")));
    }
    Ok(Some(found))
}

/// The values, unpacked; missing ones are null.
async fn read(arrays: Arrays<'_>, coordinate: &Variable) -> Result<ArrayRef> {
    check_length(coordinate.name(), coordinate.shape[0])?;
    let stored = arrays.dataset.values(coordinate, arrays.scope).await?;
    let Some(pixel_type) = coordinate.pixel_type else { return Ok(stored) };
    let packing = packing::of(coordinate, pixel_type, &Attributes::default());
    let mut values = vec![0.0; stored.len()];
    packing.unpack(&stored.to_data().buffers()[0], &mut values);
    let missing: BooleanArray = values.iter().map(|value| Some(value.is_nan())).collect();
    let is_packed = packing.unsigned || packing.scaling != Scaling::NONE;
    let values = if is_packed { Arc::new(Float64Array::from(values)) } else { stored };
    Ok(nullif(&values, &missing)?)
}

/// The values as doubles; missing ones are NaN.
pub(super) async fn numbers(arrays: Arrays<'_>, coordinate: &Variable) -> Result<Vec<f64>> {
    let values = cast(&read(arrays, coordinate).await?, &DataType::Float64)?;
    Ok(values.as_primitive::<Float64Type>().iter().map(|value| value.unwrap_or(f64::NAN)).collect())
}

/// The two edges of an axis's only cell. None if it has more cells, or no bounds.
pub(super) async fn lone_bounds(arrays: Arrays<'_>, coordinate: &Variable) -> Result<Vec<f64>> {
    let name = coordinate.attributes.text("bounds").filter(|_| coordinate.shape[0] == 1);
    let Some(name) = name else { return Ok(Vec::new()) };
    let bounds = arrays.neighbour(coordinate, name).await?.filter(|bounds| bounds.shape[..] == [1, 2]);
    let Some((bounds, pixel_type)) = bounds.as_ref().and_then(|bounds| Some((bounds, bounds.pixel_type?))) else {
        return Ok(Vec::new());
    };
    let stored = arrays.dataset.numbers(bounds, arrays.scope).await?;
    let mut edges = vec![0.0; 2];
    packing::of(bounds, pixel_type, &Attributes::default()).unpack(&stored.to_data().buffers()[0], &mut edges);
    Ok(edges)
}

/// What `read_cube` shows for a non-spatial axis.
pub(super) async fn column(
    arrays: Arrays<'_>,
    variable: &Variable,
    axis: usize,
    decode_times: bool,
) -> Result<ArrayRef> {
    let name = &variable.dimensions[axis];
    check_length(name, variable.shape[axis])?;
    let Some(coordinate) = find(arrays, variable, axis).await? else {
        return Ok(Arc::new(Int64Array::from_iter_values(0..variable.shape[axis])));
    };
    let values = read(arrays, &coordinate).await?;
    let hint = |error| Error::data(format!("the axis '{name}': {error}; decode_times=false gives its numbers"));
    let attributes = &coordinate.attributes;
    if let Some(units) = attributes.text("units").filter(|_| decode_times && coordinate.pixel_type.is_some())
        && let Some(units) = TimeUnits::parse(units, attributes.text("calendar")).map_err(hint)?
    {
        return units.decode(&values).map_err(hint);
    }
    // Narrow integers would overflow in SQL's arithmetic.
    let widens = values.data_type().is_integer() && *values.data_type() != DataType::UInt64;
    Ok(if widens { cast(&values, &DataType::Int64)? } else { values })
}

fn check_length(name: &str, length: i64) -> Result<()> {
    if length > LONGEST_AXIS {
        return Err(Error::data(format!(
            "the axis '{name}' has {length} steps, more than the limit of {LONGEST_AXIS}"
        )));
    }
    Ok(())
}
