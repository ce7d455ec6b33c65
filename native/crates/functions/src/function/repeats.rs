//! Rows that share a large geometry, as those of a join do, and what they cost.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, Decimal128Array, UInt32Array};
use arrow::buffer::ScalarBuffer;
use arrow::compute::take;
use arrow::datatypes::DataType;
use arrow::row::{RowConverter, SortField};
use foldhash::HashMap;
use itertools::Itertools;
use sedonaj_model::Result;
use sedonaj_model::geometry::LARGE_WKB_BYTES;

use super::Args;
use crate::geometry::is_item_level;

impl Args {
    /// The bytes of the geometries in each row, whether or not other rows share them.
    pub fn geometry_bytes(&self) -> Vec<usize> {
        let mut bytes = vec![0; self.rows()];
        for wkb in self.values.iter().filter_map(|(array, _)| wkb_of(array)) {
            bytes.iter_mut().zip(wkb.views().iter().cycle()).for_each(|(bytes, &view)| *bytes += view as u32 as usize);
        }
        bytes
    }

    /// What `compute` gives, which is asked only once for rows with the same large geometry and the same other
    /// arguments. A result that is a geometry is then shared in turn.
    pub fn compute_once(&self, compute: impl FnOnce(&Self) -> Result<ArrayRef>) -> Result<ArrayRef> {
        let varying = || self.values.iter().map(|(array, _)| array).filter(|array| array.len() > 1);
        let is_large = |wkb: &BinaryViewArray| wkb.views().iter().any(|&view| view as u32 as usize >= LARGE_WKB_BYTES);
        let mut keys = Vec::new();
        if !varying().filter_map(wkb_of).any(is_large) || !varying().all(|array| add_keys(array, &mut keys)) {
            return compute(self);
        }
        let fields = keys.iter().map(|key| SortField::new(key.data_type().clone())).collect();
        let keys = RowConverter::new(fields)?.convert_columns(&keys)?;
        let (mut places, mut firsts) = (HashMap::default(), Vec::new());
        let place = |(key, row)| {
            *places.entry(key).or_insert_with(|| {
                firsts.push(row);
                firsts.len() as u32 - 1
            })
        };
        let places: UInt32Array = keys.iter().zip(0..).map(place).collect_vec().into();
        if firsts.len() == self.rows() {
            return compute(self);
        }
        let (mut distinct, firsts) = (self.slice(0, firsts.len()), UInt32Array::from(firsts));
        for ((kept, _), (all, _)) in distinct.values.iter_mut().zip(&self.values).filter(|(_, all)| all.0.len() > 1) {
            *kept = take(all, &firsts, None)?;
        }
        Ok(take(&compute(&distinct)?, &places, None)?)
    }
}

fn wkb_of(array: &ArrayRef) -> Option<&BinaryViewArray> {
    let wkb = if is_item_level(array.data_type()) { array.as_struct().column(0) } else { array };
    wkb.as_binary_view_opt()
}

/// Adds columns that are equal in two rows only if `array` is, without reading long values. Returns whether it can.
fn add_keys(array: &ArrayRef, keys: &mut Vec<ArrayRef>) -> bool {
    let key = |views: &ScalarBuffer<u128>| Decimal128Array::new(views.inner().clone().into(), array.nulls().cloned());
    match array.data_type() {
        DataType::BinaryView => keys.push(Arc::new(key(array.as_binary_view().views()))),
        DataType::Utf8View => keys.push(Arc::new(key(array.as_string_view().views()))),
        item if is_item_level(item) => return array.as_struct().flatten().1.iter().all(|part| add_keys(part, keys)),
        other if other.is_nested() => return false,
        _ => keys.push(array.clone()),
    }
    true
}
