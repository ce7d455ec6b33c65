//! Our operators, and the rules that put them into a physical plan.

mod budget_rule;
mod bulk;
mod call;
mod ensure_loaded;
mod evaluate;
mod pacing;
mod slices;
mod spatial_join;
mod stream;

use std::sync::Arc;

use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;

pub use bulk::bound_batches;
pub use call::{Mode, asynchronous, blocking};
pub use evaluate::{counted, evaluate};
pub use pacing::pace_joins;

pub fn physical_rules() -> Vec<Arc<dyn PhysicalOptimizerRule + Send + Sync>> {
    let mut rules = PhysicalOptimizer::new().rules;
    // First, because `AsyncFuncExec` does not claim to keep order, and a sort beneath it would be removed.
    rules.insert(0, Arc::new(budget_rule::RasterBatchBudgetRule));
    rules.insert(1, Arc::new(spatial_join::SpatialJoinRule));
    rules
}
