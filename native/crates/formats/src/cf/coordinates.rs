//! The coordinates along one axis of a variable.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Float64Array, Int64Array};
use arrow::compute::{cast, nullif};
use arrow::datatypes::DataType;
use itertools::Itertools;
use sedonaj_model::{Error, ErrorKind, Region, Result};
use sedonaj_reader::Scaling;

use super::time::TimeUnits;
use super::{Arrays, Attributes, Variable, packing};

#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: Arc<str>,
    pub values: ArrayRef,
    /// So many rows in turn have each value, and after the last value the first comes again.
    pub stride: u64,
    /// Of times that are text.
    pub calendar: Option<String>,
}

impl Column {
    pub fn new(name: &str, values: ArrayRef) -> Self {
        Self { name: name.into(), values, stride: 1, calendar: None }
    }

    pub fn index(&self, row: u64) -> usize {
        (row / self.stride % self.values.len() as u64) as usize
    }
}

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
    check_length(coordinate.name(), coordinate.shape.first().copied().unwrap_or(1))?;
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
    check_length(coordinate.name(), coordinate.shape[0])?;
    numbers_in(arrays, coordinate, Region::whole(&coordinate.shape)).await
}

/// The same of a region, in C order.
pub(super) async fn numbers_in(arrays: Arrays<'_>, coordinate: &Variable, region: Region) -> Result<Vec<f64>> {
    let stored = arrays.dataset.numbers(coordinate, region, arrays.scope).await?;
    let mut values = vec![0.0; stored.len()];
    if let Some(pixel_type) = coordinate.pixel_type {
        packing::of(coordinate, pixel_type, &Attributes::default()).unpack(&stored.to_data().buffers()[0], &mut values);
    }
    Ok(values)
}

/// The variable that holds this many vertices for each of a coordinate's cells.
pub(super) async fn bounds(arrays: Arrays<'_>, coordinate: &Variable, vertices: i64) -> Result<Option<Variable>> {
    let Some(name) = coordinate.attributes.text("bounds") else { return Ok(None) };
    let fits = |bounds: &Variable| {
        bounds.pixel_type.is_some() && bounds.shape.split_last() == Some((&vertices, &coordinate.shape))
    };
    Ok(arrays.neighbour(coordinate, name).await?.filter(fits))
}

/// What `read_cube` shows for a non-spatial axis.
pub(super) async fn column(arrays: Arrays<'_>, variable: &Variable, axis: usize, decode_times: bool) -> Result<Column> {
    let name = &variable.dimensions[axis];
    check_length(name, variable.shape[axis])?;
    // Some models keep the times of an axis under another name.
    let is_its_time = |other: &Variable| {
        other.dimensions[..] == [name.clone()] && other.shape[0] == variable.shape[axis] && is_time(other)
    };
    let coordinate = match find(arrays, variable, axis).await? {
        None => arrays.auxiliary(variable).await?.into_iter().filter(is_its_time).exactly_one().ok(),
        found => found,
    };
    match coordinate {
        Some(coordinate) => shown(arrays, name, &coordinate, decode_times).await,
        None => Ok(Column::new(name, Arc::new(Int64Array::from_iter_values(0..variable.shape[axis])))),
    }
}

fn is_time(coordinate: &Variable) -> bool {
    coordinate.attributes.text("units").is_some_and(|units| units.contains(" since "))
}

/// The coordinates that have one value for all of a variable. One that cannot be read tells no files apart.
pub(super) async fn scalars(arrays: Arrays<'_>, variable: &Variable, decode_times: bool) -> Result<Vec<Column>> {
    let mut found = arrays.auxiliary(variable).await?;
    if !variable.dimensions.contains(&"time".into()) {
        found.extend(arrays.neighbour(variable, "time").await?);
    }
    let is_scalar = |other: &Variable| match (&other.shape[..], &other.dimensions[..]) {
        ([1], [axis]) => !variable.dimensions.contains(axis),
        (shape, _) => shape.is_empty(),
    };
    let mut columns = Vec::new();
    for scalar in found.into_iter().filter(is_scalar).unique_by(|scalar| scalar.name().to_owned()).collect_vec() {
        match shown(arrays, scalar.name(), &scalar, decode_times).await {
            Err(error) if error.kind() == ErrorKind::Data && !is_time(&scalar) => {}
            column => columns.push(column?),
        }
    }
    Ok(columns)
}

async fn shown(arrays: Arrays<'_>, name: &str, coordinate: &Variable, decode_times: bool) -> Result<Column> {
    let values = read(arrays, coordinate).await?;
    let hint = |error| Error::data(format!("the axis '{name}': {error}; decode_times=false gives its numbers"));
    let attributes = &coordinate.attributes;
    if let Some(units) = attributes.text("units").filter(|_| decode_times && coordinate.pixel_type.is_some())
        && let Some(units) = TimeUnits::parse(units, attributes.text("calendar")).map_err(hint)?
    {
        let column = Column::new(name, units.decode(&values).map_err(hint)?);
        let calendar = column.values.data_type().is_string().then(|| attributes.text("calendar").unwrap_or("standard"));
        return Ok(Column { calendar: calendar.map(str::to_lowercase), ..column });
    }
    // Narrow integers would overflow in SQL's arithmetic.
    let widens = values.data_type().is_integer() && *values.data_type() != DataType::UInt64;
    Ok(Column::new(name, if widens { cast(&values, &DataType::Int64)? } else { values }))
}

fn check_length(name: &str, length: i64) -> Result<()> {
    if length > LONGEST_AXIS {
        return Err(Error::data(format!(
            "the axis '{name}' has {length} steps, more than the limit of {LONGEST_AXIS}"
        )));
    }
    Ok(())
}
