//! What a filter, a join or a slice leaves of a column of views still lists the buffers of all other rows. That keeps
//! their pixels alive, and joining the slices of many groups would multiply those lists.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, ByteView, GenericByteViewArray, ListArray, MAX_INLINE_VIEW_LEN, StructArray,
};
use arrow::buffer::{Buffer, OffsetBuffer};
use arrow::datatypes::{ByteViewType, DataType};
use foldhash::HashMap;
use itertools::Itertools;
use sedonaj_model::layout::MOST_SHORT_BYTES;

/// The same rows, with little but their own bytes. Only short texts are copied.
pub fn trimmed(array: &ArrayRef) -> ArrayRef {
    if_spare(array).unwrap_or_else(|| array.clone())
}

fn if_spare(array: &ArrayRef) -> Option<ArrayRef> {
    match array.data_type() {
        DataType::BinaryView => of_views(array.as_binary_view()),
        DataType::Utf8View => of_views(array.as_string_view()),
        DataType::Struct(fields) => {
            let whole = array.as_struct().columns();
            let parts = whole.iter().map(if_spare).collect_vec();
            parts.iter().flatten().next()?;
            let parts = parts.into_iter().zip(whole).map(|(part, whole)| part.unwrap_or_else(|| whole.clone()));
            Some(Arc::new(StructArray::try_new(fields.clone(), parts.collect(), array.nulls().cloned()).ok()?))
        }
        DataType::List(item) => {
            let list = array.as_list::<i32>();
            let (first, end) = (list.offsets()[0] as usize, list.offsets()[list.len()] as usize);
            let items = if_spare(&list.values().slice(first, end - first))?;
            let offsets = OffsetBuffer::from_lengths(list.offsets().lengths());
            Some(Arc::new(ListArray::try_new(item.clone(), offsets, items, list.nulls().cloned()).ok()?))
        }
        _ => None,
    }
}

fn of_views<T: ByteViewType>(array: &GenericByteViewArray<T>) -> Option<ArrayRef> {
    let all = array.data_buffers();
    let is_mostly_others = || all.iter().map(Buffer::len).sum::<usize>() > 2 * array.total_buffer_bytes_used();
    if all.is_empty() || T::IS_UTF8 && all.len() <= array.len() && !is_mostly_others() {
        return None;
    }
    // The first is for the copies.
    let (mut buffers, mut copies) = (vec![Buffer::default()], Vec::new());
    let (mut places, mut offsets) = (HashMap::default(), HashMap::default());
    let renumber = |(row, &view): (usize, &u128)| match ByteView::from(view) {
        _ if array.is_null(row) => 0,
        own if own.length <= MAX_INLINE_VIEW_LEN => view,
        own if T::IS_UTF8 && own.length as usize <= MOST_SHORT_BYTES && copies.len() < i32::MAX as usize => {
            let offset = offsets.entry(view).or_insert_with(|| {
                copies.extend_from_slice(array.value(row).as_ref());
                copies.len() as u32 - own.length
            });
            own.with_buffer_index(0).with_offset(*offset).as_u128()
        }
        own => {
            let place = places.entry(own.buffer_index).or_insert_with(|| {
                buffers.push(all[own.buffer_index as usize].clone());
                buffers.len() as u32 - 1
            });
            own.with_buffer_index(*place).as_u128()
        }
    };
    let views = array.views().iter().enumerate().map(renumber).collect();
    buffers[0] = copies.into();
    // SAFETY: each view names the same bytes as before, or their copy.
    Some(Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(views, buffers, array.nulls().cloned()) }))
}
