//! Replacing DataFusion's `AsyncFuncExec`, which glues batches together by rows, with our operator.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_expr::async_scalar_function::AsyncFuncExpr;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::async_func::AsyncFuncExec;

use super::call::Call;
use super::ensure_loaded::EnsureLoadedExec;

#[derive(Debug)]
pub struct RasterBatchBudgetRule;

impl PhysicalOptimizerRule for RasterBatchBudgetRule {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, _: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(plan.transform_up(replace)?.data)
    }

    fn name(&self) -> &str {
        "RasterBatchBudgetRule"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

fn replace(node: Arc<dyn ExecutionPlan>) -> Result<Transformed<Arc<dyn ExecutionPlan>>> {
    let Some(exec) = node.downcast_ref::<AsyncFuncExec>() else { return Ok(Transformed::no(node)) };
    let mut exprs = Vec::new();
    exec.apply_expressions(&mut |expr| {
        exprs.extend(expr.downcast_ref::<AsyncFuncExpr>().cloned());
        Ok(TreeNodeRecursion::Continue)
    })?;
    if exprs.iter().all(|expr| Call::of(expr).is_none()) {
        return Ok(Transformed::no(node));
    }
    Ok(Transformed::yes(Arc::new(EnsureLoadedExec::new(exprs.into(), exec.input().clone(), exec.schema())?)))
}
