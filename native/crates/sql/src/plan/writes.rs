//! Keeping DataFusion's optimiser, which knows no side effects, from dropping or repeating a write.

use std::collections::HashSet;
use std::fmt::Formatter;
use std::sync::Arc;

use datafusion::common::DFSchemaRef;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::logical_expr::{Distinct, Expr, Extension, Filter, LogicalPlan, UserDefinedLogicalNodeCore, lit};
use datafusion::optimizer::{AnalyzerRule, ApplyOrder, OptimizerConfig, OptimizerRule};
use sedonaj_model::Error;

use super::search::{any_node, calls_any, has_expression, has_side_effect, has_writes};
use super::{once, shared};
use crate::error::to_datafusion;

/// Whether the expression writes, itself or in a subquery.
fn writes(expr: &Expr) -> bool {
    let in_subquery = |expr: &Expr| Ok(matches!(expr, Expr::ScalarSubquery(query) if has_writes(&query.subquery)));
    has_side_effect(expr) || expr.exists(in_subquery).unwrap_or(false)
}

/// Marks volatile calls, and puts a [`KeepWrites`] over each node whose columns write. It is idempotent.
#[derive(Debug)]
pub struct ProtectWrites;

impl AnalyzerRule for ProtectWrites {
    fn name(&self) -> &str {
        "protect_writes"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let may_be_lifted = |expr: &Expr| calls_any(expr, |function| function.is_lifted() || function.reads_pixels());
        if !any_node(&plan, |node| has_expression(node, Expr::is_volatile))
            || !any_node(&plan, |node| has_expression(node, may_be_lifted))
        {
            return Ok(plan);
        }
        let plan = shared::share_repeated_writes(plan)?;
        let protect = |node: LogicalPlan| keep_writes(node.map_expressions(once::mark)?.data).map(Transformed::yes);
        Ok(plan.transform_up_with_subqueries(protect)?.data)
    }
}

fn keep_writes(node: LogicalPlan) -> Result<LogicalPlan> {
    let columns = node.schema().columns().into_iter().map(Expr::Column);
    let kept: Vec<Expr> = match &node {
        LogicalPlan::Projection(projection) => {
            columns.zip(&projection.expr).filter(|(_, expr)| writes(expr)).map(|(column, _)| column).collect()
        }
        // The optimiser drops one of these with all its input, if none of its columns is used.
        LogicalPlan::Aggregate(_) | LogicalPlan::Window(_) | LogicalPlan::Distinct(Distinct::On(_))
            if has_writes(&node) =>
        {
            columns.collect()
        }
        // It would become a join, which writes for rows that nothing refers to.
        LogicalPlan::Subquery(query) if !query.outer_ref_columns.is_empty() && has_writes(&query.subquery) => {
            let message = "RS_Write cannot stand in a correlated subquery; join the tables, and write from the result";
            return Err(to_datafusion(Error::query(message)));
        }
        // `HAVING w` is given a copy of the call that the column `w` is.
        LogicalPlan::Filter(filter)
            if matches!(*filter.input, LogicalPlan::Aggregate(_)) && writes(&filter.predicate) =>
        {
            let message = "RS_Write cannot stand in HAVING; test its column in an outer query";
            return Err(to_datafusion(Error::query(message)));
        }
        _ => match KeepWrites::of(&node) {
            Some(keep) if KeepWrites::of(&keep.input).is_some() => return Ok(keep.input.clone()),
            _ => Vec::new(),
        },
    };
    if kept.is_empty() {
        return Ok(node);
    }
    let is_total = matches!(&node, LogicalPlan::Aggregate(aggregate) if aggregate.group_expr.is_empty());
    Ok(LogicalPlan::Extension(Extension { node: Arc::new(KeepWrites { input: node, columns: kept, is_total }) }))
}

/// A rule that drops whole inputs which it finds unused, and so is kept from plans that write.
#[derive(Debug)]
pub struct UnlessWriting(pub Arc<dyn OptimizerRule + Send + Sync>);

impl OptimizerRule for UnlessWriting {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        self.0.apply_order()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        if has_writes(&plan) { Ok(Transformed::no(plan)) } else { self.0.rewrite(plan, config) }
    }
}

/// The plan without its [`KeepWrites`]. Later steps drop no call.
pub fn release(plan: LogicalPlan) -> Result<LogicalPlan> {
    let release = |node: LogicalPlan| match KeepWrites::of(&node) {
        // Above a filter, `count(*)` is not answered from the knowledge that a total is one row.
        Some(keep) if keep.is_total => {
            Ok(Transformed::yes(LogicalPlan::Filter(Filter::try_new(lit(true), Arc::new(keep.input.clone()))?)))
        }
        Some(keep) => Ok(Transformed::yes(keep.input.clone())),
        None => Ok(Transformed::no(node)),
    };
    Ok(plan.transform_up_with_subqueries(release)?.data)
}

/// Passes its input on, and claims to need some columns of it. Filters and limits go through.
#[derive(Debug, PartialEq, Eq, PartialOrd, Hash)]
struct KeepWrites {
    input: LogicalPlan,
    columns: Vec<Expr>,
    is_total: bool,
}

impl KeepWrites {
    fn of(node: &LogicalPlan) -> Option<&Self> {
        let LogicalPlan::Extension(extension) = node else { return None };
        extension.node.as_any().downcast_ref()
    }
}

impl UserDefinedLogicalNodeCore for KeepWrites {
    fn name(&self) -> &str {
        "KeepWrites"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        self.input.schema()
    }

    fn expressions(&self) -> Vec<Expr> {
        self.columns.clone()
    }

    fn prevent_predicate_push_down_columns(&self) -> HashSet<String> {
        HashSet::new()
    }

    fn fmt_for_explain(&self, formatter: &mut Formatter) -> std::fmt::Result {
        formatter.write_str("KeepWrites")
    }

    fn with_exprs_and_inputs(&self, columns: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> Result<Self> {
        Ok(Self { input: inputs.swap_remove(0), columns, is_total: self.is_total })
    }

    fn necessary_children_exprs(&self, output_columns: &[usize]) -> Option<Vec<Vec<usize>>> {
        Some(vec![output_columns.to_vec()])
    }

    fn supports_limit_pushdown(&self) -> bool {
        true
    }
}
