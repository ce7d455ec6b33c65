//! A column from values that may each have any type, as SQLite's have, or be text, as dBase's are.

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, Float64Array, Int64Array, StringArray};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Field};
pub(super) use rusqlite::types::Value as Cell;
use sedonaj_model::{Error, Result};

pub(super) fn column(field: &Field, cells: Vec<Cell>) -> Result<ArrayRef> {
    let unfit = |cell: &Cell| {
        Error::data(format!("the column '{}' is {}, but holds {cell:.60?}", field.name(), field.data_type()))
    };
    let real = |cell: &Cell| match cell {
        Cell::Null => Ok(None),
        Cell::Integer(number) => Ok(Some(*number as f64)),
        Cell::Real(number) => Ok(Some(*number)),
        Cell::Text(text) if text.trim().is_empty() => Ok(None),
        Cell::Text(text) => text.trim().parse().map(Some).map_err(|_| unfit(cell)),
        Cell::Blob(_) => Err(unfit(cell)),
    };
    let whole = |cell: &Cell| match cell {
        Cell::Integer(number) => Ok(Some(*number)),
        Cell::Text(text) if let Ok(number) = text.trim().parse() => Ok(Some(number)),
        _ => real(cell)?
            .map(|number| Some(number as i64).filter(|whole| *whole as f64 == number).ok_or_else(|| unfit(cell)))
            .transpose(),
    };
    let text = |cell: Cell| match cell {
        Cell::Null => Ok(None),
        Cell::Integer(number) => Ok(Some(number.to_string())),
        Cell::Real(number) => Ok(Some(number.to_string())),
        Cell::Text(text) => Ok(Some(text).filter(|text| !text.is_empty() || field.data_type().is_string())),
        Cell::Blob(bytes) => String::from_utf8(bytes)
            .map(Some)
            .map_err(|_| Error::data(format!("the column '{}' holds text that is not UTF-8", field.name()))),
    };
    let bytes = |cell: Cell| {
        if let Cell::Blob(bytes) = cell { Ok(Some(bytes)) } else { text(cell).map(|text| text.map(String::into_bytes)) }
    };
    let plain: ArrayRef = match field.data_type() {
        own if own.is_floating() => Arc::new(cells.iter().map(real).collect::<Result<Float64Array>>()?),
        own if own.is_integer() || *own == DataType::Boolean => {
            Arc::new(cells.iter().map(whole).collect::<Result<Int64Array>>()?)
        }
        own if own.is_binary() => Arc::new(cells.into_iter().map(bytes).collect::<Result<BinaryViewArray>>()?),
        _ => Arc::new(cells.into_iter().map(text).collect::<Result<StringArray>>()?),
    };
    let typed = cast_with_options(&plain, field.data_type(), &CastOptions { safe: false, ..CastOptions::default() });
    typed.map_err(|error| Error::data(format!("the column '{}': {error}", field.name())))
}

pub(super) fn geometry_field() -> Field {
    Field::new("geometry", DataType::BinaryView, true)
}
