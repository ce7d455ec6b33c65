//! What rows weigh.

use std::ops::Range;

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::datatypes::DataType;

/// Text is left out, because rows share their CRSs and recipes.
pub fn batch_bytes(batch: &RecordBatch, rows: Range<usize>) -> usize {
    batch.columns().iter().map(|column| bytes(column, rows.clone())).sum()
}

fn bytes(array: &dyn Array, rows: Range<usize>) -> usize {
    let spanned = |offsets: &[i32]| offsets[rows.start] as usize..offsets[rows.end] as usize;
    match array.data_type() {
        DataType::BinaryView => array.as_binary_view().views()[rows].iter().map(|&view| view as u32 as usize).sum(),
        DataType::Binary => spanned(array.as_binary::<i32>().value_offsets()).len(),
        DataType::LargeBinary => {
            let offsets = array.as_binary::<i64>().value_offsets();
            (offsets[rows.end] - offsets[rows.start]) as usize
        }
        DataType::Struct(_) => array.as_struct().columns().iter().map(|column| bytes(column, rows.clone())).sum(),
        DataType::List(_) => bytes(array.as_list::<i32>().values(), spanned(array.as_list::<i32>().value_offsets())),
        other => other.primitive_width().unwrap_or(0) * rows.len(),
    }
}
