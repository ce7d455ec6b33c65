//! The pieces from which rules build plans.

use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, Filter, LogicalPlan};

use super::search::calls_any;

/// Rewrites one node's expressions, keeping the names of its columns.
pub fn map_expressions(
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

pub fn filtered(input: LogicalPlan, conjuncts: Vec<Expr>) -> Result<LogicalPlan> {
    match conjunction(conjuncts) {
        Some(predicate) => Ok(LogicalPlan::Filter(Filter::try_new(predicate, Arc::new(input))?)),
        None => Ok(input),
    }
}

/// `expr` under the qualified name of `column`.
pub fn named(expr: Expr, column: Column) -> Expr {
    if expr.try_as_col() == Some(&column) { expr } else { expr.unalias().alias_qualified(column.relation, column.name) }
}
