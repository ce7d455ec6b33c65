//! Lifting our calls out of each kind of node, into columns of its input.

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchemaRef, not_impl_err};
use datafusion::error::Result;
use datafusion::logical_expr::utils::{conjunction, split_conjunction_owned};
use datafusion::logical_expr::{Expr, Join, JoinType, LogicalPlan, Projection, ScalarUDF, when};
use datafusion::prelude::SessionConfig;
use sedonaj_functions::function::Function;

use super::blocking::Blocking;
use super::constants::Constants;
use super::late_filter::split_by_cost;
use super::lifter::Lifter;
use super::rewrite::{filtered, map_expressions};
use super::search::{call_of, calls_any, changes_in_place, has_expression, has_lifted_call, has_side_effect};

pub fn lift_calls(plan: LogicalPlan, config: &SessionConfig) -> Result<LogicalPlan> {
    let mut columns = 0;
    let plan = plan.transform_down_with_subqueries(|node| lift_node(node, &mut columns))?.data;
    // What is left stands where no column can serve: in a lambda, `UPDATE`, `DELETE` or an outer join's condition.
    let block = |expr: Expr| match call_of(&expr) {
        Some((function, _)) if function.is_lifted() && config.get_extension::<Constants>().is_some() => {
            not_impl_err!("a call that blocks belongs to one run")
        }
        Some((function, args)) if function.is_lifted() => {
            Ok(Transformed::yes(ScalarUDF::from(Blocking::new(function, config)).call(args.to_vec())))
        }
        _ => Ok(Transformed::no(expr)),
    };
    Ok(plan.transform_up_with_subqueries(|node| map_expressions(node, |expr| expr.transform_up(block)))?.data)
}

fn lift_node(node: LogicalPlan, columns: &mut usize) -> Result<Transformed<LogicalPlan>> {
    // The table itself evaluates these expressions, and knows only its own columns.
    if changes_in_place(&node) {
        return Ok(Transformed::new(node, false, TreeNodeRecursion::Jump));
    }
    if !has_expression(&node, has_lifted_call) {
        return Ok(Transformed::no(node));
    }
    let schema = node.schema().clone();
    let lifted = match node {
        LogicalPlan::Filter(_) => Lifter::over(node, columns)?.finish()?,
        LogicalPlan::Projection(_)
        | LogicalPlan::Aggregate(_)
        | LogicalPlan::Window(_)
        | LogicalPlan::Sort(_)
        | LogicalPlan::Repartition(_) => {
            let mut lifter = Lifter::over(node.inputs()[0].clone(), columns)?;
            let node = map_expressions(node, |expr| lifter.lift(expr).map(Transformed::yes))?.data;
            let input = lifter.finish()?;
            let input = if matches!(node, LogicalPlan::Aggregate(_)) { used_by(&node, input)? } else { input };
            node.map_children(|_| Ok(Transformed::yes(input.clone())))?.data.recompute_schema()?
        }
        LogicalPlan::Join(join) => lift_join(join, columns)?,
        _ => return Ok(Transformed::no(node)),
    };
    with_schema(lifted, schema).map(Transformed::yes)
}

/// Drops the rasters that calls have used up. Dealt out among partitions, each row would be charged for all it shares.
fn used_by(node: &LogicalPlan, input: LogicalPlan) -> Result<LogicalPlan> {
    let expressions = node.expressions();
    let used: HashSet<_> = expressions.iter().flat_map(Expr::column_refs).collect();
    let kept = input.schema().columns().into_iter().filter(|column| used.contains(column)).map(Expr::Column);
    Ok(LogicalPlan::Projection(Projection::try_new(kept.collect(), Arc::new(input))?))
}

/// Drops the columns that lifting added.
fn with_schema(plan: LogicalPlan, schema: DFSchemaRef) -> Result<LogicalPlan> {
    if plan.schema().fields().len() == schema.fields().len() {
        return Ok(plan);
    }
    Ok(LogicalPlan::Projection(Projection::new_from_schema(Arc::new(plan), schema)))
}

fn lift_join(mut join: Join, columns: &mut usize) -> Result<LogicalPlan> {
    let (mut on_pixels, mut cheap) = split_by_cost(join.filter.take());
    // Where a cheap condition picks the pairs, pixels are read only for those; otherwise once per row.
    let picks_pairs = !join.on.is_empty() || !cheap.is_empty();
    for (index, side) in [&mut join.left, &mut join.right].into_iter().enumerate() {
        let schema = side.schema().clone();
        let mut lifter = Lifter::over(LogicalPlan::clone(side), columns)?;
        for (left, right) in &mut join.on {
            let key = if index == 0 { left } else { right };
            *key = lifter.lift(key.clone())?;
        }
        let mut lift_one_sided = |expr: Expr| {
            let one_sided = expr.any_column_refs() && expr.column_refs().iter().all(|column| schema.has_column(column));
            if one_sided && has_lifted_call(&expr) && !(picks_pairs && calls_any(&expr, Function::reads_pixels)) {
                return Ok(Transformed::new(lifter.lift(expr)?, true, TreeNodeRecursion::Jump));
            }
            let conditional = matches!(expr, Expr::Case(_)) || has_side_effect(&expr);
            Ok(Transformed::new(
                expr,
                false,
                if conditional { TreeNodeRecursion::Jump } else { TreeNodeRecursion::Continue },
            ))
        };
        for conjunct in cheap.iter_mut().chain(&mut on_pixels) {
            *conjunct = conjunct.clone().transform_down(&mut lift_one_sided)?.data;
        }
        *side = Arc::new(lifter.finish()?);
    }
    let conjuncts = cheap.into_iter().chain(on_pixels).flat_map(split_conjunction_owned);
    let (mut residual, mut cheap): (Vec<_>, Vec<_>) = conjuncts.partition(has_lifted_call);
    if join.join_type != JoinType::Inner
        && let Some(residual) = conjunction(std::mem::take(&mut residual))
    {
        cheap.push(match conjunction(cheap.clone()) {
            Some(guard) => when(guard, residual).end()?,
            None => residual,
        });
    }
    join.filter = conjunction(cheap);
    Lifter::over(filtered(LogicalPlan::Join(join).recompute_schema()?, residual)?, columns)?.finish()
}
