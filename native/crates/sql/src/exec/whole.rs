//! Making rasters whole where they leave a plan.

use arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::error::Result;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use futures::TryStreamExt;
use itertools::Itertools;
use sedonaj_model::layout::{holds_rasters, made_whole, shared_bytes};

use super::slices::Slices;
use crate::error::to_datafusion;

/// Each row gets a copy of what it shared, so batches are cut to grow by no more than this.
const MOST_GROWTH: usize = 8 << 20;

pub fn whole_rasters(rows: SendableRecordBatchStream) -> SendableRecordBatchStream {
    let schema = rows.schema();
    if !schema.fields().iter().any(|field| holds_rasters(field.data_type())) {
        return rows;
    }
    let slices = rows.map_ok(|batch| {
        let growth = |rows: std::ops::Range<usize>| {
            batch.columns().iter().map(|column| shared_bytes(column, rows.clone())).sum::<usize>()
        };
        let grows = growth(0..batch.num_rows()) > MOST_GROWTH;
        let costs = (0..batch.num_rows()).take_while(|_| grows).map(|row| growth(row..row + 1)).collect();
        let mut slices = Slices::new(batch, costs);
        futures::stream::iter(std::iter::from_fn(move || slices.take(MOST_GROWTH)).map(whole_batch))
    });
    Box::pin(RecordBatchStreamAdapter::new(schema, slices.try_flatten()))
}

fn whole_batch(batch: RecordBatch) -> Result<RecordBatch> {
    let columns = batch.columns().iter().map(made_whole).try_collect().map_err(to_datafusion)?;
    let rows = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(batch.schema(), columns, &rows)?)
}
