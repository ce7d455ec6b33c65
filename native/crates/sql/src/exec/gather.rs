//! Gathering the rows of block functions, as many as there is room for.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{Array, ArrayData, RecordBatch};
use arrow::datatypes::DataType;
use datafusion::error::Result;
use futures::{Stream, TryStreamExt};
use sedonaj_model::layout::loaded_bytes;
use sedonaj_model::memory::Reservation;
use sedonaj_reader::Query;

/// A block function reads each block once per gathering, so this should hold all of a usual job's zones.
const MOST_GATHERED_BYTES: usize = 256 << 20;
/// A recipe is held as text in the row and in its band, parsed, and planned.
pub const TEXT_GROWTH: usize = 4;
/// About what a row's results and their bookkeeping take.
const ROW_BYTES: usize = 128;

/// What the gathered rows may take, and their tasks again.
pub fn most_gathered_bytes(query: &Query) -> usize {
    MOST_GATHERED_BYTES.min(query.memory().limit().unwrap_or(usize::MAX) / 4)
}

/// No batch at the end of the input.
pub async fn gather(
    input: &mut (impl Stream<Item = Result<RecordBatch>> + Unpin),
    query: &Query,
) -> Result<(Vec<RecordBatch>, Reservation)> {
    let (memory, most) = (query.memory(), most_gathered_bytes(query));
    let (mut gathered, room) = (Vec::new(), memory.force_reserve(0));
    let (mut columns, mut seen) = (HashSet::new(), HashSet::new());
    while let Some(batch) = input.try_next().await? {
        let holds_pixels = batch.columns().iter().any(|column| loaded_bytes(column, 0..column.len()) > 0);
        let mut bytes = batch.num_rows() * ROW_BYTES;
        // A cross join gives the columns of one side again for each row of the other.
        let new = batch.columns().iter().filter(|column| columns.insert(Arc::as_ptr(column).addr()));
        for column in new.map(|column| column.to_data()) {
            bytes += column.get_slice_memory_size()? + viewed_bytes(&column, &mut seen);
        }
        gathered.push(batch);
        // Loaded rasters gain nothing from company, and are a budget's worth already.
        match (!holds_pixels && room.bytes() + bytes < most).then(|| memory.try_reserve(bytes)).flatten() {
            Some(more) => room.merge(more),
            None => break,
        }
    }
    Ok((gathered, room))
}

/// The buffers of geometries and recipes, which batches share, each the first time that it is seen.
fn viewed_bytes(data: &ArrayData, seen: &mut HashSet<usize>) -> usize {
    let growth = match data.data_type() {
        DataType::BinaryView => 1,
        DataType::Utf8View => TEXT_GROWTH,
        _ => return data.child_data().iter().map(|child| viewed_bytes(child, seen)).sum(),
    };
    let new = data.buffers()[1..].iter().filter(|buffer| seen.insert(buffer.as_ptr().addr()));
    new.map(|buffer| buffer.len() * growth).sum()
}
