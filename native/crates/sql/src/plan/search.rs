//! Finding our calls in expressions and plans.

use std::sync::Arc;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::logical_expr::{Expr, LogicalPlan, WriteOp};
use sedonaj_functions::function::{Function, Work};

use super::outcome::SharedTable;
use crate::udf::FunctionUdf;

/// Whether this is a statement that its table carries out itself, such as `UPDATE`.
pub fn changes_in_place(plan: &LogicalPlan) -> bool {
    matches!(plan, LogicalPlan::Dml(change) if !matches!(change.op, WriteOp::Insert(_)))
}

/// Our function that `expr` calls, and the arguments.
pub fn call_of(expr: &Expr) -> Option<(&Arc<Function>, &[Expr])> {
    let Expr::ScalarFunction(call) = expr else { return None };
    Some((FunctionUdf::function_of(&call.func)?, &call.args))
}

pub fn calls_any(expr: &Expr, wanted: impl Fn(&Function) -> bool) -> bool {
    expr.exists(|expr| Ok(call_of(expr).is_some_and(|(function, _)| wanted(function)))).unwrap_or(false)
}

/// Whether `wanted` holds for one of the node's own expressions.
pub fn has_expression(node: &LogicalPlan, wanted: impl Fn(&Expr) -> bool) -> bool {
    matches!(node.apply_expressions(|expr| Ok(stop_if(wanted(expr)))), Ok(TreeNodeRecursion::Stop))
}

/// Whether `wanted` holds for a node of the plan or its subqueries.
pub fn any_node(plan: &LogicalPlan, wanted: impl Fn(&LogicalPlan) -> bool) -> bool {
    matches!(plan.apply_with_subqueries(|node| Ok(stop_if(wanted(node)))), Ok(TreeNodeRecursion::Stop))
}

fn stop_if(found: bool) -> TreeNodeRecursion {
    if found { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue }
}

pub fn has_lifted_call(expr: &Expr) -> bool {
    calls_any(expr, Function::is_lifted)
}

pub fn has_side_effect(expr: &Expr) -> bool {
    calls_any(expr, |function| function.does(Work::Writes))
}

/// Whether running the plan may write a raster.
pub fn has_writes(plan: &LogicalPlan) -> bool {
    any_node(plan, |node| has_expression(node, has_side_effect) || SharedTable::is_scanned_by(node))
}
