//! What the rows that a group keeps weigh. They are slices of batches that other groups share.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType;
use sedonaj_model::layout::{MOST_SHORT_BYTES, loaded_bytes};

const SLICE_BYTES: usize = 128;

pub struct Held {
    /// The rows' own, which spilling frees.
    pub bytes: usize,
    /// Whether there are long values besides, such as polygons or recipes, which may well be the same in all rows.
    pub has_shared: bool,
}

impl Held {
    pub fn by(rows: &ArrayRef) -> Self {
        let mut held = Self { bytes: loaded_bytes(rows, 0..rows.len()), has_shared: false };
        held.add(rows, 0..rows.len());
        held
    }

    fn add(&mut self, array: &ArrayRef, rows: Range<usize>) {
        let spanned = |offsets: &[i32]| offsets[rows.start] as usize..offsets[rows.end] as usize;
        self.bytes += SLICE_BYTES + rows.len() * array.data_type().primitive_width().unwrap_or(size_of::<i32>());
        match array.data_type() {
            DataType::BinaryView => self.add_views(&array.as_binary_view().views()[rows]),
            DataType::Utf8View => self.add_views(&array.as_string_view().views()[rows]),
            DataType::Binary => self.bytes += spanned(array.as_binary::<i32>().value_offsets()).len(),
            DataType::Utf8 => self.bytes += spanned(array.as_string::<i32>().value_offsets()).len(),
            DataType::Struct(_) => array.as_struct().columns().iter().for_each(|part| self.add(part, rows.clone())),
            DataType::List(_) => {
                self.add(array.as_list::<i32>().values(), spanned(array.as_list::<i32>().value_offsets()))
            }
            _ => {}
        }
    }

    fn add_views(&mut self, views: &[u128]) {
        for length in views.iter().map(|&view| view as u32 as usize) {
            self.has_shared |= length > MOST_SHORT_BYTES;
            self.bytes += size_of::<u128>() + if length > MOST_SHORT_BYTES { 0 } else { length };
        }
    }
}
