//! To and from the form in which the rows of a plan share what is large; see [`super::entry`].

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayData, ArrayRef, AsArray, UInt64Array, make_array};
use arrow::compute::{cast, take};
use arrow::datatypes::{DataType, UInt32Type};
use foldhash::HashMap;
use itertools::Itertools;

use super::entry::{MARK, NO_PIXELS, Pack};
use super::read::read_rasters;
use super::write::{RasterColumn, write_rasters, write_whole};
use super::{is_raster, raster_type};
use crate::{Raster, Result};

/// With fewer, a batch of copies takes at most about 64 MiB.
const LEAST_PACKED_BANDS: usize = 64;
/// Larger pixels are not worth copying into a pack, since their size cuts batches short anyway.
const MOST_PACKED_BYTES_PER_BAND: usize = 8 << 10;

/// The same rasters, such that repeating a row copies no long list of bands. `room` is how many more bands may stay
/// parsed beside their packs.
pub fn packed(column: &ArrayRef, room: &mut usize) -> Result<ArrayRef> {
    let has_long_list =
        || column.as_struct()["bands"].as_list::<i32>().offsets().lengths().any(|bands| bands >= LEAST_PACKED_BANDS);
    // A malformed raster fails only the functions that are given it.
    let Some(Ok(rasters)) = (*column.data_type() == raster_type() && has_long_list()).then(|| read_rasters(column))
    else {
        return Ok(column.clone());
    };
    let (mut written, mut packs) = (RasterColumn::new(false), HashMap::default());
    for raster in rasters
        .iter()
        .flatten()
        .filter(|raster| raster.bands.len() >= LEAST_PACKED_BANDS)
        .unique_by(|raster| Arc::as_ptr(raster))
    {
        let (own, bands) = (write_rasters([Some(&**raster)])?, raster.bands.len());
        if own.to_data().get_slice_memory_size()? <= bands * MOST_PACKED_BYTES_PER_BAND {
            let parsed = room.checked_sub(bands).inspect(|left| *room = *left).map(|_| raster.clone());
            packs.insert(Arc::as_ptr(raster), Pack::new(own.clone(), loaded_bytes(&own, 0..1) > 0, parsed)?);
        }
    }
    for raster in &rasters {
        written.push(raster.as_deref(), raster.as_ref().and_then(|raster| packs.get(&Arc::as_ptr(raster))))?;
    }
    written.finish()
}

/// A column that holds rasters at any depth, in the layout that users get.
pub fn made_whole(column: &ArrayRef) -> Result<ArrayRef> {
    fn shares(data: &ArrayData) -> bool {
        match *data.data_type() == raster_type() {
            true => shared_bytes(&make_array(data.clone()), 0..data.len()) > 0,
            false => data.child_data().iter().any(shares),
        }
    }
    rewrite_rasters(column, &shares, &Ok)
}

/// Changes the rasters at any depth of a column, and writes them whole. What is not `wanted` stays as it is.
pub fn rewrite_rasters(
    column: &ArrayRef,
    wanted: &dyn Fn(&ArrayData) -> bool,
    change: &dyn Fn(Arc<Raster>) -> Result<Arc<Raster>>,
) -> Result<ArrayRef> {
    if !holds_rasters(column.data_type()) || !wanted(&column.to_data()) {
        return Ok(column.clone());
    }
    if is_raster(column.data_type()) {
        let rasters: Vec<_> =
            read_rasters(column)?.into_iter().map(|raster| raster.map(change).transpose()).try_collect()?;
        return Ok(cast(&write_whole(rasters)?, column.data_type())?);
    }
    // A list's items may reach beyond its rows.
    let own = take(column, &UInt64Array::from_iter_values(0..column.len() as u64), None)?.to_data();
    let rewrite =
        |child: &ArrayData| rewrite_rasters(&make_array(child.clone()), wanted, change).map(|child| child.to_data());
    let children = own.child_data().iter().map(rewrite).try_collect()?;
    Ok(make_array(own.into_builder().child_data(children).build()?))
}

/// Whether the type is that of a raster, or has one at any depth.
pub fn holds_rasters(data_type: &DataType) -> bool {
    use DataType::*;
    match data_type {
        Struct(fields) => is_raster(data_type) || fields.iter().any(|field| holds_rasters(field.data_type())),
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) | Map(item, _) => {
            holds_rasters(item.data_type())
        }
        Dictionary(_, values) => holds_rasters(values),
        _ => false,
    }
}

/// The bytes of loaded pixels in some rows of a column that holds rasters at any depth.
pub fn loaded_bytes(array: &dyn Array, rows: Range<usize>) -> usize {
    weigh(array, rows, &|fields, entries| {
        let (types, data) = (fields.get(3)?.as_primitive_opt::<UInt32Type>()?, fields.last()?.as_binary_view_opt()?);
        Some(entries.filter(|&entry| types.value(entry) != NO_PIXELS).map(|entry| length(data.views()[entry])).sum())
    })
}

/// Likewise, about the bytes by which [`made_whole`] makes those rows grow.
pub fn shared_bytes(array: &dyn Array, rows: Range<usize>) -> usize {
    weigh(array, rows, &|fields, entries| {
        let names = fields.first()?.as_string_opt::<i32>()?;
        let (formats, data) = (fields.get(7)?.as_string_view_opt()?, fields.last()?.as_binary_view_opt()?);
        let shared = entries.filter(|&entry| names.is_valid(entry) && names.value(entry).starts_with(&*MARK));
        Some(shared.map(|entry| length(formats.views()[entry]) + length(data.views()[entry])).sum())
    })
}

fn length(view: u128) -> usize {
    view as u32 as usize
}

/// `weight` is given the fields of a band list, and some of its entries.
fn weigh(array: &dyn Array, rows: Range<usize>, weight: &impl Fn(&[ArrayRef], Range<usize>) -> Option<usize>) -> usize {
    let within = |offsets: &[i32]| offsets[rows.start] as usize..offsets[rows.end] as usize;
    match array.data_type() {
        data_type if is_raster(data_type) => {
            let bands = array.as_struct()["bands"].as_list_opt::<i32>();
            bands
                .and_then(|bands| weight(bands.values().as_struct_opt()?.columns(), within(bands.value_offsets())))
                .unwrap_or(0)
        }
        DataType::Struct(_) => {
            array.as_struct().columns().iter().map(|column| weigh(column, rows.clone(), weight)).sum()
        }
        DataType::List(_) => {
            weigh(array.as_list::<i32>().values(), within(array.as_list::<i32>().value_offsets()), weight)
        }
        _ => 0,
    }
}
