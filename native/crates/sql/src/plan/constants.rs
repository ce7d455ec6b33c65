//! Opening constant locations once per execution, so that `RS_FromPath('a.tif')` is a scalar.

use std::collections::{HashMap, HashSet};

use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::logical_expr::expr::FieldMetadata;
use datafusion::logical_expr::{Expr, LogicalPlan};
use datafusion::prelude::SessionConfig;
use futures::StreamExt;
use sedonaj_functions::function::{Args, Body, Work};
use sedonaj_reader::Query;

use super::rewrite::map_expressions;
use super::search::call_of;
use crate::exec::evaluate;
use crate::session::query_of;

const OPENED_AT_ONCE: usize = 64;

/// Also folds what is computed from the opened rasters. A call that fails is left in place, to fail
/// only if a row needs it.
pub async fn fold(mut plan: LogicalPlan, config: &SessionConfig) -> Result<LogicalPlan> {
    let query = query_of(config);
    let mut values: HashMap<Expr, Option<Expr>> = HashMap::new();
    loop {
        let mut calls = HashSet::new();
        plan.apply_with_subqueries(|node| {
            node.apply_expressions(|expr| {
                expr.apply(|expr| {
                    if is_foldable(expr) && !values.contains_key(expr) {
                        calls.insert(expr.clone());
                    }
                    Ok(TreeNodeRecursion::Continue)
                })
            })
        })?;
        if calls.is_empty() {
            return Ok(plan);
        }
        let folded = futures::stream::iter(calls).map(|call| async { (value_of(&call, &query).await, call) });
        let folded: Vec<_> = folded.buffer_unordered(OPENED_AT_ONCE).collect().await;
        values.extend(folded.into_iter().map(|(value, call)| (call, value)));
        let replace = |expr: Expr| match is_foldable(&expr).then(|| values.get(&expr)?.clone()).flatten() {
            Some(value) => Ok(Transformed::yes(value)),
            None => Ok(Transformed::no(expr)),
        };
        plan = plan.transform_up_with_subqueries(|node| map_expressions(node, |expr| expr.transform_up(replace)))?.data;
    }
}

fn is_foldable(expr: &Expr) -> bool {
    call_of(expr).is_some_and(|(function, args)| {
        let cheap = function.does(Work::Opens) || matches!(function.body, Body::Computes(_));
        cheap && function.declared.whole_bands.is_empty() && args.iter().all(|arg| arg.as_literal().is_some())
    })
}

async fn value_of(call: &Expr, query: &Query) -> Option<Expr> {
    let (function, args) = call_of(call)?;
    let argument = |arg: &Expr| {
        let Expr::Literal(value, metadata) = arg else { return None };
        let field = arrow::datatypes::Field::new("", value.data_type(), true);
        Some((
            value.to_array().ok()?,
            field.with_metadata(metadata.iter().flat_map(FieldMetadata::to_hashmap).collect()).into(),
        ))
    };
    let args = Args::new(function.clone(), args.iter().map(argument).collect::<Option<_>>()?, 1).ok()?;
    if !args.has_small_results().ok()? {
        return None;
    }
    let result = evaluate(vec![args], query).await.ok()?;
    let metadata = FieldMetadata::from(&function.declared.returns);
    Some(Expr::Literal(
        ScalarValue::try_from_array(&result[0], 0).ok()?,
        Some(metadata).filter(|metadata| !metadata.is_empty()),
    ))
}
