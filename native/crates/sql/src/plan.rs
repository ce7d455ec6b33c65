//! The rules that rewrite logical plans. `docs/architecture.md` gives their order.

mod blocking;
mod constants;
mod defer;
mod evaluate;
mod inject;
mod late_filter;
mod lift;
mod lifter;
mod listing;
mod once;
mod operands;
mod outcome;
mod rewrite;
mod search;
mod shared;
mod short_forms;
mod table_calls;
mod twins;
mod values;
mod whole;
mod writes;

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::error::Result;
use datafusion::execution::context::QueryPlanner;
use datafusion::logical_expr::{LogicalPlan, PlanType, ToStringifiedPlan};
use datafusion::optimizer::{Analyzer, AnalyzerRule, Optimizer, OptimizerRule};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::explain::ExplainExec;
use datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};

use crate::exec::count_kept_rows;
use crate::session::dropped_tables_of;
use crate::settings::Settings;
pub use constants::Constants;
pub use search::{any_node, has_expression, has_writes};
pub use short_forms::ShortForms;
pub use table_calls::TableCallPlanner;
pub use writes::ProtectWrites;

pub fn analyzer_rules() -> Vec<Arc<dyn AnalyzerRule + Send + Sync>> {
    let mut rules = Analyzer::new().rules;
    rules.insert(0, Arc::new(operands::FitOperands));
    rules.push(Arc::new(ProtectWrites));
    rules
}

pub fn logical_rules() -> Vec<Arc<dyn OptimizerRule + Send + Sync>> {
    let ours = |rule: Arc<dyn OptimizerRule + Send + Sync>| match rule.name() {
        "push_down_filter" => Arc::new(late_filter::LatePixelFilters(rule)) as _,
        "eliminate_join" => Arc::new(writes::UnlessWriting(rule)) as _,
        "optimize_projections" => Arc::new(twins::KeepingTwins(rule)) as _,
        _ => rule,
    };
    Optimizer::new().rules.into_iter().map(ours).collect()
}

/// Rewrites our calls after DataFusion's optimiser, which would undo it, and once per execution.
#[derive(Debug)]
pub struct RasterPlanner;

#[async_trait]
impl QueryPlanner for RasterPlanner {
    async fn create_physical_plan(&self, plan: &LogicalPlan, session: &dyn Session) -> Result<Arc<dyn ExecutionPlan>> {
        // DataFusion changes a table in memory while it plans the change, even for `EXPLAIN`.
        if let LogicalPlan::Explain(explain) = plan
            && search::changes_in_place(&explain.plan)
        {
            let logical = vec![explain.plan.to_stringified(PlanType::FinalLogicalPlan)];
            return Ok(Arc::new(ExplainExec::new(explain.schema.inner().clone(), logical, false)));
        }
        let optimizes = !Settings::of(session.config_options()).unoptimized;
        let mut plan = writes::release(shared::call_subqueries(plan.clone(), session).await?)?;
        plan = whole::make_whole(plan)?;
        if optimizes {
            plan = listing::list_in_parts(constants::fold(plan, session).await?)?;
        }
        plan = values::project_values(inject::inject_loads(plan)?)?;
        // Beneath a limit, a write would make files for rows that nobody sees.
        if optimizes || has_writes(&plan) {
            plan = defer::defer_reads(plan)?;
        }
        let plan = lift::lift_calls(plan, session.config())?;
        let planner = DefaultPhysicalPlanner::with_extension_planners(vec![Arc::new(evaluate::EvaluatePlanner)]);
        let physical = planner.create_physical_plan(&plan, session).await?;
        dropped_tables_of(session.config()).check(&plan)?;
        count_kept_rows(physical, &plan, session.config())
    }
}
