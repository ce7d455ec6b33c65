//! The latest value of a call or of its argument. It serves again if it is constant, or if a cross join gives the same
//! columns for the next row of its other side.

use std::sync::{Arc, Weak};

use arrow::array::{Array, ArrayRef, RecordBatch};
use datafusion::error::Result;
use datafusion::logical_expr::ColumnarValue;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr_common::physical_expr::is_volatile;
use itertools::Itertools;
use parking_lot::Mutex;
use sedonaj_model::Raster;
use sedonaj_model::layout::{is_raster, loaded_bytes, read_rasters};

/// An argument that is not constant.
#[derive(Clone)]
pub enum Column {
    /// The reference holds no values, but keeps the address from being used again.
    At(Weak<dyn Array>),
    /// One unloaded raster in so many rows, of which a cross join makes a new column each time.
    Repeating(Arc<Raster>, usize),
}

impl Column {
    fn of(column: &ArrayRef) -> Self {
        let only = |rows: &ArrayRef| {
            let rasters = (loaded_bytes(rows, 0..rows.len()) == 0).then(|| read_rasters(rows).ok())??;
            rasters.iter().map(|raster| raster.as_ref().map(Arc::as_ptr)).all_equal().then(|| rasters[0].clone())?
        };
        let may_repeat = is_raster(column.data_type()) && column.len() > 1 && only(&column.slice(0, 2)).is_some();
        match may_repeat.then(|| only(column)).flatten() {
            Some(raster) => Self::Repeating(raster, column.len()),
            None => Self::At(Arc::downgrade(column)),
        }
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::At(one), Self::At(other)) => one.ptr_eq(other),
            (Self::Repeating(one, rows), Self::Repeating(other, as_many)) => (rows, one) == (as_many, other),
            _ => false,
        }
    }
}

/// `None` if an argument has one value only for this batch, as a `CASE` does whose rows all take one branch.
pub fn columns_of(args: &[Arc<dyn PhysicalExpr>], values: &[ColumnarValue]) -> Option<Vec<Column>> {
    let mut columns = Vec::new();
    for (arg, value) in args.iter().zip(values) {
        match value {
            ColumnarValue::Array(column) => columns.push(Column::of(column)),
            ColumnarValue::Scalar(_) => collect_columns(arg).is_empty().then_some(())?,
        }
    }
    Some(columns)
}

#[derive(Default)]
pub struct Latest(Mutex<Option<(Vec<Column>, ArrayRef)>>);

impl Latest {
    /// A result for other columns is let go, to make room for the next.
    pub fn recall(&self, columns: &[Column]) -> Option<ArrayRef> {
        let mut latest = self.0.lock();
        latest.take_if(|(known, _)| known != columns);
        latest.as_ref().map(|(_, result)| result.clone())
    }

    /// Only an expression that makes rasters of columns is worth remembering.
    pub fn evaluate(&self, expr: &Arc<dyn PhysicalExpr>, batch: &RecordBatch) -> Result<ColumnarValue> {
        if expr.children().is_empty() || !is_raster(&expr.data_type(batch.schema_ref())?) || is_volatile(expr) {
            return expr.evaluate(batch);
        }
        let taken = collect_columns(expr).into_iter().map(|column| column.index()).sorted_unstable();
        let columns = taken.filter_map(|index| batch.columns().get(index).map(Column::of)).collect_vec();
        if let Some(known) = self.recall(&columns) {
            return Ok(ColumnarValue::Array(known));
        }
        let value = expr.evaluate(batch)?;
        if let (ColumnarValue::Array(rasters), false) = (&value, columns.is_empty()) {
            self.keep(columns, rasters);
        }
        Ok(value)
    }

    pub fn keep(&self, columns: Vec<Column>, result: &ArrayRef) {
        if columns.is_empty() || loaded_bytes(result, 0..result.len()) == 0 {
            *self.0.lock() = Some((columns, result.clone()));
        }
    }
}
