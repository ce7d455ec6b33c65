//! A cross join gives a batch for each row of its left side. So a side of one row goes there, whatever the other's size.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::joins::CrossJoinExec;
use datafusion::physical_plan::{ExecutionPlan, StatisticsArgs, StatisticsContext};

/// As many as there can be, if that is not known.
pub(super) fn expected_rows(plan: &Arc<dyn ExecutionPlan>) -> Result<usize> {
    let statistics = StatisticsContext::new().compute(&**plan, &StatisticsArgs::new())?;
    Ok(statistics.num_rows.get_value().copied().unwrap_or(usize::MAX))
}

#[derive(Debug)]
pub struct SingleRowRule;

impl PhysicalOptimizerRule for SingleRowRule {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        let swap = |plan: Arc<dyn ExecutionPlan>| match plan.downcast_ref::<CrossJoinExec>() {
            Some(join) if expected_rows(join.right())? == 1 && expected_rows(join.left())? > 1 => {
                join.swap_inputs().map(Transformed::yes)
            }
            _ => Ok(Transformed::no(plan)),
        };
        Ok(plan.transform_up(swap)?.data)
    }

    fn name(&self) -> &str {
        "SingleRowRule"
    }

    fn schema_check(&self) -> bool {
        true
    }
}
