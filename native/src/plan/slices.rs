//! Cutting batches by bytes.

use std::collections::VecDeque;

use arrow::array::RecordBatch;

/// Slices of `batch`, in order, whose rows' `costs` fit the budget. A row over the budget shares its
/// slice only with rows that cost nothing, and an empty batch is one slice.
pub fn cut(batch: &RecordBatch, costs: &[usize], budget: usize) -> VecDeque<RecordBatch> {
    let mut slices = VecDeque::new();
    let (mut first, mut total) = (0, 0_usize);
    for (row, &cost) in costs.iter().enumerate() {
        if cost > 0 && total > 0 && total.saturating_add(cost) > budget {
            slices.push_back(batch.slice(first, row - first));
            (first, total) = (row, 0);
        }
        total = total.saturating_add(cost);
    }
    slices.push_back(batch.slice(first, batch.num_rows() - first));
    slices
}
