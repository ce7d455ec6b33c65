//! Our operators, and the rules that put them into a physical plan.

mod blocks;
mod bulk;
mod call;
mod copies;
mod ensure_loaded;
mod evaluate;
mod gather;
mod held_rows;
mod kept;
mod latest;
mod order;
mod pacing;
mod single_row;
mod slices;
mod spatial_join;
mod stream;
mod whole;

use std::sync::Arc;

use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;

pub use call::{Call, Mode};
pub use ensure_loaded::EnsureLoadedExec;
pub use evaluate::evaluate;
pub use kept::{MakesTable, count_changed_rows, count_given_rows, count_kept_rows};
pub use whole::whole_rasters;

pub fn physical_rules(runtime: Arc<RuntimeEnv>) -> Vec<Arc<dyn PhysicalOptimizerRule + Send + Sync>> {
    let mut rules = PhysicalOptimizer::new().rules;
    rules.insert(0, Arc::new(spatial_join::SpatialJoinRule));
    let deals = rules.iter().position(|rule| rule.name() == "EnsureRequirements").expect("it is one of DataFusion's");
    rules.insert(deals + 1, Arc::new(order::KeepOrderRule));
    rules.insert(deals, Arc::new(single_row::SingleRowRule));
    // Last, so that none of DataFusion's rules meets the operators that these add.
    rules.push(Arc::new(pacing::PacingRule));
    rules.push(Arc::new(bulk::RasterBatchBudgetRule(runtime)));
    rules.push(Arc::new(held_rows::HeldRowsRule));
    rules
}
