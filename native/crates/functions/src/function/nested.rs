//! Results that are structs or lists.

use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, StructArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{DataType, Field, Fields};
use sedonaj_model::{Error, Result};

/// Nullable fields.
pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, DataType)>) -> Fields {
    fields.into_iter().map(|(name, data_type)| Field::new(name, data_type, true)).collect()
}

pub fn list_of_structs(fields: Fields) -> DataType {
    DataType::new_list(DataType::Struct(fields), true)
}

pub fn structs(fields: Fields, columns: Vec<ArrayRef>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    Ok(Arc::new(StructArray::try_new(fields, columns, nulls)?))
}

/// Cuts `items` into a list for each length; `None` is a NULL list.
pub fn lists(items: ArrayRef, lengths: impl Iterator<Item = Option<usize>> + Clone) -> Result<ArrayRef> {
    if i32::try_from(items.len()).is_err() {
        return Err(Error::memory(format!("{} items are too many for the lists of one batch", items.len())));
    }
    let offsets = OffsetBuffer::from_lengths(lengths.clone().map(Option::unwrap_or_default));
    let nulls = lengths.map(|length| length.is_some()).collect();
    let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(field, offsets, items, Some(nulls))?))
}
