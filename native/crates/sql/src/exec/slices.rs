//! Cutting batches by bytes.

use arrow::array::RecordBatch;

/// A batch, and what each of its rows costs.
pub struct Slices {
    batch: RecordBatch,
    costs: Vec<usize>,
    next_row: Option<usize>,
}

impl Slices {
    pub fn new(batch: RecordBatch, costs: Vec<usize>) -> Self {
        Self { batch, costs, next_row: Some(0) }
    }

    /// The next rows that fit the budget. A row over the budget shares its slice only with rows that
    /// cost nothing, and an empty batch is one slice.
    pub fn take(&mut self, budget: usize) -> Option<RecordBatch> {
        let (first, mut total) = (self.next_row?, 0_usize);
        self.next_row = (first..self.costs.len()).find(|&row| {
            let before = total;
            total = total.saturating_add(self.costs[row]);
            before > 0 && self.costs[row] > 0 && total > budget
        });
        Some(match (first, self.next_row) {
            // Its columns keep their addresses, by which a repeated one is known.
            (0, None) => self.batch.clone(),
            (_, end) => self.batch.slice(first, end.unwrap_or(self.batch.num_rows()) - first),
        })
    }
}
