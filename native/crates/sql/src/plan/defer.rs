//! Moving projections that read or make pixels above the operators that do not need them: any of
//! them above a limit, and those that give pixels above sorts and joins, which would hold them all.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, TableReference};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, Projection};
use sedonaj_functions::function::{Body, Function};

use super::rewrite::named;
use super::search::{call_of, calls_any, has_expression, has_lifted_call};
use crate::udf::ENSURE_LOADED;

pub fn defer_reads(plan: LogicalPlan) -> Result<LogicalPlan> {
    let mut carried = 0;
    Ok(plan.transform_up_with_subqueries(|node| defer_past(node, &mut carried))?.data)
}

/// A deferred column's expression, over columns that are carried up to it.
type Deferred = HashMap<Column, Expr>;

fn defer_past(node: LogicalPlan, carried: &mut usize) -> Result<Transformed<LogicalPlan>> {
    let mut deferred = Deferred::new();
    let mut inputs = Vec::new();
    for input in node.inputs() {
        inputs.push(match input {
            LogicalPlan::Projection(projection) => split(projection, &node, carried, &mut deferred)?,
            _ => None,
        });
    }
    if deferred.is_empty() {
        return Ok(Transformed::no(node));
    }
    let schema = node.schema().clone();
    let old_columns = node.inputs()[0].schema().columns();
    let mut inputs = inputs.into_iter();
    let node = node.map_children(|old| Ok(Transformed::yes(inputs.next().flatten().unwrap_or(old))))?.data;
    let (exprs, input) = match node {
        LogicalPlan::Projection(projection) => (projection.expr, projection.input),
        LogicalPlan::SubqueryAlias(ref alias) => {
            deferred = requalified(deferred, &old_columns, &schema.columns(), &alias.alias)?;
            (schema.columns().into_iter().map(Expr::Column).collect(), Arc::new(node.recompute_schema()?))
        }
        _ => (schema.columns().into_iter().map(Expr::Column).collect(), Arc::new(node.recompute_schema()?)),
    };
    let inlined = |(expr, name): (Expr, Column)| {
        let expr = replace_columns(expr, |column| deferred.get(column).cloned())?;
        Ok(named(expr, name))
    };
    let exprs = exprs.into_iter().zip(schema.columns()).map(inlined).collect::<Result<_>>()?;
    Ok(Transformed::yes(LogicalPlan::Projection(Projection::try_new_with_schema(exprs, input, schema)?)))
}

/// The projection without what may wait until after `parent`, if there is any such expression.
fn split(
    projection: &Projection,
    parent: &LogicalPlan,
    carried: &mut usize,
    deferred: &mut Deferred,
) -> Result<Option<LogicalPlan>> {
    if !projection.expr.iter().any(has_lifted_call) {
        return Ok(None);
    }
    let mut kept = Vec::new();
    let mut carriers: HashMap<Column, Expr> = HashMap::new();
    let before = deferred.len();
    for (expr, column) in projection.expr.iter().zip(projection.schema.columns()) {
        if let Some((reference, load)) = postponed_load(expr, &column, parent) {
            kept.push(named(reference, column.clone()));
            deferred.insert(column, load);
            continue;
        }
        if !has_lifted_call(expr) || !may_pass(expr, &column, parent) {
            kept.push(expr.clone());
            continue;
        }
        let carry = |input: &Column| {
            let carrier = carriers.entry(input.clone()).or_insert_with(|| {
                *carried += 1;
                let name = format!("__carried_{carried}");
                kept.push(Expr::Column(input.clone()).alias(&name));
                Expr::Column(Column::from_name(name))
            });
            Some(carrier.clone())
        };
        deferred.insert(column, replace_columns(expr.clone().unalias(), carry)?);
    }
    (deferred.len() > before)
        .then(|| Projection::try_new(kept, projection.input.clone()).map(LogicalPlan::Projection))
        .transpose()
}

/// For a load beneath an operator that holds rows: the raster to pass through it under the same
/// name, and the load of that. The operator's own expressions read the raster just as well unloaded.
fn postponed_load(expr: &Expr, column: &Column, parent: &LogicalPlan) -> Option<(Expr, Expr)> {
    let expr = expr.clone().unalias();
    let Some((Function { body: Body::Loads, .. }, [raster, band @ ..])) =
        call_of(&expr).map(|(function, args)| (&**function, args))
    else {
        return None;
    };
    let holds_rows = matches!(parent, LogicalPlan::Sort(_) | LogicalPlan::Join(_) | LogicalPlan::Window(_));
    let asks_if_loaded = has_expression(parent, |own| calls_any(own, |function| function.declared.tells_if_loaded));
    if !holds_rows
        || asks_if_loaded
        || !parent.schema().has_column(column)
        || band.iter().any(|band| band.as_literal().is_none())
    {
        return None;
    }
    let args = std::iter::once(Expr::Column(column.clone())).chain(band.iter().cloned());
    Some((raster.clone(), ENSURE_LOADED.call(args.collect())))
}

fn may_pass(expr: &Expr, column: &Column, parent: &LogicalPlan) -> bool {
    let gives_pixels =
        call_of(&expr.clone().unalias()).is_some_and(|(function, _)| function.declared.estimate.is_some());
    match parent {
        // A volatile call must be neither dropped, nor repeated, nor put under a condition.
        LogicalPlan::Projection(above) if expr.is_volatile() => {
            let uses: Vec<_> = above.expr.iter().filter(|own| own.column_refs().contains(column)).collect();
            matches!(uses[..], [only] if only.clone().unalias().try_as_col().is_some())
        }
        LogicalPlan::Projection(_) | LogicalPlan::SubqueryAlias(_) => true,
        _ if has_expression(parent, |own| own.column_refs().contains(column)) => false,
        LogicalPlan::Limit(_) => true,
        LogicalPlan::Sort(sort) => sort.fetch.is_some() || gives_pixels,
        _ => false,
    }
}

/// `deferred` as it is known above an alias, which renames the columns `before` to `after`.
fn requalified(deferred: Deferred, before: &[Column], after: &[Column], alias: &TableReference) -> Result<Deferred> {
    let above = |(before, after): (&Column, &Column)| {
        let qualify = |column: &Column| Some(Expr::Column(column.with_relation(alias.clone())));
        Some(replace_columns(deferred.get(before)?.clone(), qualify).map(|expr| (after.clone(), expr)))
    };
    before.iter().zip(after).filter_map(above).collect()
}

fn replace_columns(expr: Expr, mut replacement: impl FnMut(&Column) -> Option<Expr>) -> Result<Expr> {
    let replace =
        |expr: Expr| Ok(expr.try_as_col().and_then(&mut replacement).map_or(Transformed::no(expr), Transformed::yes));
    Ok(expr.transform_up(replace)?.data)
}
