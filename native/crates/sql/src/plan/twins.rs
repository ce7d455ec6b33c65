//! DataFusion 55 drops a projection that reads like the one beneath it, so `x + 1 AS x` twice would add one. While its
//! rule runs, each projection that reads a name which it also gives has a mark of its own.

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::expr::Alias;
use datafusion::logical_expr::{Expr, LogicalPlan};
use datafusion::optimizer::{OptimizerConfig, OptimizerRule};

const MARK: &str = "__twin_";

#[derive(Debug)]
pub struct KeepingTwins(pub Arc<dyn OptimizerRule + Send + Sync>);

impl OptimizerRule for KeepingTwins {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let mut marks = 0;
        let plan = plan.transform_down_with_subqueries(|node| Ok(marked(node, &mut marks)))?.data;
        let rewritten = self.0.rewrite(plan, config)?;
        if marks == 0 {
            return Ok(rewritten);
        }
        let unmarked = |expr| match expr {
            Expr::Alias(alias) if alias.name.starts_with(MARK) => Ok(Transformed::yes(*alias.expr)),
            other => Ok(Transformed::no(other)),
        };
        let unmark = |node: LogicalPlan| node.map_expressions(|expr| expr.transform_up(unmarked));
        rewritten.map_data(|plan| Ok(plan.transform_down_with_subqueries(unmark)?.data))
    }
}

fn marked(mut node: LogicalPlan, marks: &mut usize) -> Transformed<LogicalPlan> {
    let before = *marks;
    if let LogicalPlan::Projection(projection) = &mut node {
        let read: HashSet<_> = projection.expr.iter().flat_map(Expr::column_refs).map(|column| &column.name).collect();
        let is_read = |expr: &Expr| matches!(expr, Expr::Alias(alias) if read.contains(&alias.name));
        if let Some(place) = projection.expr.iter().position(is_read)
            && let Expr::Alias(Alias { expr, .. }) = &mut projection.expr[place]
        {
            *marks += 1;
            **expr = Expr::Alias(Alias::new(std::mem::take(&mut **expr), None::<&str>, format!("{MARK}{marks}")));
        }
    }
    Transformed::new_transformed(node, *marks > before)
}
