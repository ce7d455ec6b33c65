//! Subqueries that write, and must run once at most: one that several parts of a query read, which DataFusion
//! would run for each, and a scalar one, which it would run even if no row took its branch.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::catalog::Session;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::datasource::provider_as_source;
use datafusion::error::Result;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, ScalarUDF, Subquery};
use itertools::Itertools;
use sedonaj_functions::function::{Function, Work};
use sedonaj_model::Error;

use super::once;
use super::outcome::{Outcome, SharedTable};
use super::search::has_writes;
use crate::error::from_datafusion;
use crate::udf::FunctionUdf;

/// Makes one table of each `WITH` query or view that writes and is read more than once.
pub fn share_repeated_writes(mut plan: LogicalPlan) -> Result<LogicalPlan> {
    loop {
        let mut named = Vec::new();
        plan.apply_with_subqueries(|node| {
            if let LogicalPlan::SubqueryAlias(alias) = node
                && has_writes(&alias.input)
                && !matches!(*alias.input, LogicalPlan::TableScan(_) | LogicalPlan::SubqueryAlias(_))
            {
                named.push(alias.clone());
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
        let Some(repeated) = named.into_iter().duplicates().next() else { return Ok(plan) };
        let table = SharedTable::new(LogicalPlan::SubqueryAlias(repeated.clone()));
        let scan =
            LogicalPlanBuilder::scan(repeated.alias.clone(), provider_as_source(Arc::new(table)), None)?.build()?;
        let share = |node: LogicalPlan| match &node {
            LogicalPlan::SubqueryAlias(alias) if *alias == repeated => Ok(Transformed::yes(scan.clone())),
            _ => Ok(Transformed::no(node)),
        };
        plan = plan.transform_down_with_subqueries(share)?.data;
    }
}

/// Turns each scalar subquery that writes into a call, which is then guarded like any other.
pub async fn call_subqueries(plan: LogicalPlan, session: &dyn Session) -> Result<LogicalPlan> {
    let mut queries = Vec::new();
    plan.apply_with_subqueries(|node| {
        node.apply_expressions(|expr| {
            expr.apply(|expr| {
                if let Expr::ScalarSubquery(query) = expr
                    && has_writes(&query.subquery)
                {
                    queries.push(query.clone());
                }
                Ok(TreeNodeRecursion::Continue)
            })
        })
    })?;
    if queries.is_empty() {
        return Ok(plan);
    }
    let mut calls = HashMap::new();
    for query in queries {
        let call = as_call(&query, session).await?;
        calls.insert(query, call);
    }
    let replace = |expr: Expr| match &expr {
        Expr::ScalarSubquery(query) if calls.contains_key(query) => Ok(Transformed::yes(calls[query].clone())),
        _ => Ok(Transformed::no(expr)),
    };
    let in_node = |node: LogicalPlan| {
        let names = NamePreserver::new(&node);
        node.map_expressions(|expr| {
            let name = names.save(&expr);
            Ok(expr.transform_up(replace)?.update_data(|expr| name.restore(expr)))
        })
    };
    Ok(plan.transform_down_with_subqueries(in_node)?.data)
}

async fn as_call(query: &Subquery, session: &dyn Session) -> Result<Expr> {
    let (outcome, context) = (Arc::new(Outcome::plan(&query.subquery, session).await?), session.task_ctx());
    let returns = query.subquery.schema().field(0).as_ref().clone();
    let null = ScalarValue::try_from(returns.data_type())?;
    let declared = Function::new("subquery", "").signature("").returns_field(returns);
    let function = declared.awaits(Work::Writes, move |args, _| {
        let (outcome, context, null) = (outcome.clone(), context.clone(), null.clone());
        async move {
            let batches = outcome.batches(context).await?;
            let rows = batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |row| (batch, row)));
            let row = rows.at_most_one().map_err(|_| Error::query("a scalar subquery gave more than one row"))?;
            let value = row.map_or(Ok(null), |(batch, row)| ScalarValue::try_from_array(batch.column(0), row));
            value.and_then(|value| value.to_array_of_size(args.rows())).map_err(from_datafusion)
        }
    });
    Ok(once::mark(ScalarUDF::from(FunctionUdf::new(Arc::new(function))).call(Vec::new()))?.data)
}
