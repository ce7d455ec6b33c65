//! Planning and running the calls that read pixels. `docs/architecture.md` gives the order of the steps.

mod budget_rule;
mod call;
mod constants;
mod defer;
mod evaluate;
mod exec;
mod inject;
mod late_filter;
mod lift;
mod lifter;
mod listing;
mod once;
mod operands;
mod pacing;
mod shared;
mod slices;
mod spatial_join;
mod stream;
mod table_calls;
mod values;
mod writes;

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::execution::context::QueryPlanner;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{Expr, LogicalPlan, PlanType, ToStringifiedPlan, WriteOp};
use datafusion::optimizer::{Analyzer, AnalyzerRule, Optimizer, OptimizerRule};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::explain::ExplainExec;
use datafusion::physical_planner::{DefaultPhysicalPlanner, PhysicalPlanner};
use sedonaj_functions::function::{Function, Work};

use crate::bulk::bound_batches;
use crate::session::dropped_tables_of;
use crate::udf::FunctionUdf;
pub use call::Call;
pub use evaluate::counted;
pub use exec::EnsureLoadedExec;
pub use slices::Slices;
pub use table_calls::TableCallPlanner;
pub use writes::{ProtectWrites, has_writes};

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
        _ => rule,
    };
    Optimizer::new().rules.into_iter().map(ours).collect()
}

pub fn physical_rules() -> Vec<Arc<dyn PhysicalOptimizerRule + Send + Sync>> {
    let mut rules = PhysicalOptimizer::new().rules;
    // First, because `AsyncFuncExec` does not claim to keep order, and a sort beneath it would be removed.
    rules.insert(0, Arc::new(budget_rule::RasterBatchBudgetRule));
    rules.insert(1, Arc::new(spatial_join::SpatialJoinRule));
    rules
}

/// Rewrites our calls after DataFusion's optimiser, which would undo it, and once per execution.
#[derive(Debug)]
pub struct RasterPlanner;

#[async_trait]
impl QueryPlanner for RasterPlanner {
    async fn create_physical_plan(&self, plan: &LogicalPlan, session: &dyn Session) -> Result<Arc<dyn ExecutionPlan>> {
        // DataFusion changes a table in memory while it plans the change, even for `EXPLAIN`.
        if let LogicalPlan::Explain(explain) = plan
            && changes_in_place(&explain.plan)
        {
            let logical = vec![explain.plan.to_stringified(PlanType::FinalLogicalPlan)];
            return Ok(Arc::new(ExplainExec::new(explain.schema.inner().clone(), logical, false)));
        }
        let plan = shared::call_subqueries(plan.clone(), session).await?;
        let plan = writes::release(plan)?;
        let plan = constants::fold(plan, session.config()).await?;
        let plan = listing::list_in_parts(plan)?;
        let plan = inject::inject_loads(plan)?;
        let plan = values::project_values(plan)?;
        let plan = defer::defer_reads(plan)?;
        let plan = lift::lift_calls(plan, session.config())?;
        let physical = DefaultPhysicalPlanner::default().create_physical_plan(&plan, session).await?;
        dropped_tables_of(session.config()).check(&plan)?;
        bound_batches(pacing::pace_joins(physical)?, session).await
    }
}

/// Whether this is a statement that its table carries out itself, such as `UPDATE`.
fn changes_in_place(plan: &LogicalPlan) -> bool {
    matches!(plan, LogicalPlan::Dml(change) if !matches!(change.op, WriteOp::Insert(_)))
}

/// Our function that `expr` calls, and the arguments.
fn call_of(expr: &Expr) -> Option<(&Arc<Function>, &[Expr])> {
    let Expr::ScalarFunction(call) = expr else { return None };
    Some((FunctionUdf::function_of(&call.func)?, &call.args))
}

fn calls_any(expr: &Expr, wanted: impl Fn(&Function) -> bool) -> bool {
    expr.exists(|expr| Ok(call_of(expr).is_some_and(|(function, _)| wanted(function)))).unwrap_or(false)
}

/// Whether `wanted` holds for an expression of any node of the plan or its subqueries.
fn any_expression(plan: &LogicalPlan, wanted: impl Fn(&Expr) -> bool) -> bool {
    let stop = |found| if found { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue };
    let search = plan.apply_with_subqueries(|node| node.apply_expressions(|expr| Ok(stop(wanted(expr)))));
    matches!(search, Ok(TreeNodeRecursion::Stop))
}

fn has_lifted_call(expr: &Expr) -> bool {
    calls_any(expr, Function::is_lifted)
}

fn has_side_effect(expr: &Expr) -> bool {
    calls_any(expr, |function| function.does(Work::Writes))
}

/// Rewrites one node's expressions, keeping the names of its columns.
fn map_expressions(
    plan: LogicalPlan,
    mut rewrite: impl FnMut(Expr) -> Result<Transformed<Expr>>,
) -> Result<Transformed<LogicalPlan>> {
    let names = NamePreserver::new(&plan);
    let keeps_names = !matches!(plan, LogicalPlan::Sort(_) | LogicalPlan::Values(_));
    let mut renamed = |expr: Expr| {
        if !keeps_names || !calls_any(&expr, |_| true) {
            return rewrite(expr);
        }
        let name = names.save(&expr);
        Ok(rewrite(expr)?.update_data(|expr| name.restore(expr)))
    };
    plan.map_expressions(|expr| match expr {
        Expr::GroupingSet(_) => expr.map_children(&mut renamed),
        _ => renamed(expr),
    })
}
