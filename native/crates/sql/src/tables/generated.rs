//! A table whose rows follow from a file's metadata, and are made as they are asked for.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::logical_expr::Expr;
use sedonaj_model::Result;
use sedonaj_model::layout::is_raster;

use super::table::{Columns, Part, Pushdown, Scan, Table, is_cheap};

/// `column` gives the column at a place, for the rows with these numbers, which are less than `count`.
pub fn generated(
    schema: impl Into<SchemaRef>,
    count: u64,
    column: impl Fn(usize, &[u64]) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Result<Arc<dyn Table>> {
    let schema: Arc<Schema> = schema.into();
    let cheap = (0..schema.fields().len()).filter(|&place| !is_raster(schema.field(place).data_type()));
    Ok(Arc::new(Generated { cheap: Columns::of(&schema, cheap)?, schema, count, column }))
}

struct Generated<F> {
    schema: SchemaRef,
    /// All but the rasters.
    cheap: Columns,
    count: u64,
    column: F,
}

#[async_trait]
impl<F: Fn(usize, &[u64]) -> Result<ArrayRef> + Send + Sync + 'static> Table for Generated<F> {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// A filter on the cheap columns runs here too, so that no raster is made for the rows that it drops.
    fn accepts(&self, filter: &Expr) -> Pushdown {
        let is_at_hand = |name: &str| self.cheap.schema.index_of(name).is_ok();
        if is_cheap(filter, is_at_hand) { Pushdown::Inexact } else { Pushdown::Unsupported }
    }

    async fn parts(self: Arc<Self>, scan: &Scan<'_>) -> Result<Vec<Part>> {
        let (predicate, columns) = (scan.predicate(self.cheap.schema.clone())?, scan.columns.clone());
        let (count, size) = (self.count, scan.session.config().batch_size());
        let is_whole = predicate.is_none();
        let batch = move |first: u64| {
            let select =
                |columns: &Columns, rows: &[u64]| columns.batch(rows.len(), |place| (self.column)(place, rows));
            let mut rows: Vec<u64> = (first..count).take(size).collect();
            if let Some(predicate) = &predicate {
                let passes = predicate.passes(&select(&self.cheap, &rows)?)?;
                rows = passes.values().set_indices().map(|index| rows[index]).collect();
            }
            select(&columns, &rows)
        };
        let part = Part::new(move |_| futures::stream::iter((0..count).step_by(size).map(batch.clone())));
        Ok(vec![if is_whole { part.of_about(count as usize) } else { part }])
    }
}
