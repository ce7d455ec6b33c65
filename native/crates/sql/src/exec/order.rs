//! Keeping the order of a sorted result. DataFusion guards it only up to the sort, and deals the batches out to
//! several partitions for any computation above that, which is where our planner puts off reads to.

use std::sync::Arc;

use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::output_requirements::OutputRequirementExec;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlan, Partitioning};

/// Takes out the dealing above DataFusion's mark, which stands on the sort, or on top of a plan that has none.
#[derive(Debug)]
pub struct KeepOrderRule;

impl PhysicalOptimizerRule for KeepOrderRule {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        undealt(plan)
    }

    fn name(&self) -> &str {
        "KeepOrderRule"
    }

    fn schema_check(&self) -> bool {
        false
    }
}

fn undealt(node: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
    if node.is::<OutputRequirementExec>() || node.children().is_empty() {
        return Ok(node);
    }
    let mut children: Vec<_> = node.children().into_iter().cloned().collect();
    children[0] = undealt(children[0].clone())?;
    match node.downcast_ref().map(RepartitionExec::partitioning) {
        Some(Partitioning::RoundRobinBatch(_)) => Ok(children.swap_remove(0)),
        _ => replace_children_if_necessary(node, children),
    }
}
