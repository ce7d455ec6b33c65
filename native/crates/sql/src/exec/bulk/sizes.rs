//! What rows weigh, and letting go of the buffers that they do not use.

use std::ops::Range;

use arrow::array::{Array, ArrayData, AsArray, ByteView, MAX_INLINE_VIEW_LEN, RecordBatch};
use arrow::buffer::Buffer;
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

/// The same array without the pixel buffers of the rows that a filter or a join has dropped.
pub fn unpinned(data: ArrayData) -> ArrayData {
    let builder = match data.data_type() {
        DataType::BinaryView => {
            let buffers = used_buffers(&data);
            data.into_builder().offset(0).buffers(buffers)
        }
        DataType::Struct(_) | DataType::List(_) => {
            let children = data.child_data().iter().cloned().map(unpinned).collect();
            data.into_builder().child_data(children)
        }
        _ => return data,
    };
    // SAFETY: every value is as it was; a view points at the same bytes under another index.
    unsafe { builder.build_unchecked() }
}

/// The views, renumbered, and then the data buffers that they use.
fn used_buffers(data: &ArrayData) -> Vec<Buffer> {
    let mut kept = vec![Buffer::default()];
    let mut numbers = vec![None; data.buffers().len() - 1];
    let renumber = |(row, &view): (usize, &u128)| {
        if data.is_null(row) {
            return 0;
        }
        if view as u32 <= MAX_INLINE_VIEW_LEN {
            return view;
        }
        let view = ByteView::from(view);
        let number = numbers[view.buffer_index as usize].get_or_insert_with(|| {
            kept.push(data.buffers()[view.buffer_index as usize + 1].clone());
            kept.len() as u32 - 2
        });
        view.with_buffer_index(*number).as_u128()
    };
    let views: Vec<u128> = data.buffer::<u128>(0)[..data.len()].iter().enumerate().map(renumber).collect();
    kept[0] = views.into();
    kept
}
