//! Wrapping in `RS_EnsureLoaded` the arguments of which a function reads whole bands.

use datafusion::common::DFSchema;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{Expr, ExprSchemable, LogicalPlan};
use itertools::Itertools;
use sedonaj_functions::function::Body;

use super::rewrite::map_expressions;
use super::search::call_of;
use crate::error::to_datafusion;
use crate::udf::ENSURE_LOADED;

/// Idempotent: an argument that is already a load is left alone.
pub fn inject_loads(plan: LogicalPlan) -> Result<LogicalPlan> {
    let inject = |node: LogicalPlan| {
        let schema = merge_schema(&node.inputs());
        map_expressions(node, |expr| expr.transform_up(|expr| wrap_arguments(expr, &schema)))
    };
    Ok(plan.transform_up_with_subqueries(inject)?.data)
}

fn wrap_arguments(mut expr: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    let Some((function, args)) = call_of(&expr).filter(|(function, _)| !function.declared.whole_bands.is_empty())
    else {
        return Ok(Transformed::no(expr));
    };
    let types: Vec<_> = args.iter().map(|arg| arg.get_type(schema)).try_collect()?;
    let overload = function.overload(&types.iter().collect_vec()).map_err(to_datafusion)?;
    let places = |name: &str| function.declared.signatures[overload].places(name, args.len());
    let mut wrapped = args.to_vec();
    for whole in &function.declared.whole_bands {
        let band = whole
            .band
            .and_then(|name| places(name).next())
            .map(|place| &args[place])
            .filter(|band| !band.is_volatile());
        for place in places(whole.raster) {
            let loaded = call_of(&args[place]).is_some_and(|(inner, inner_args)| {
                matches!(inner.body, Body::Loads) && inner_args.get(1).is_none_or(|loaded| Some(loaded) == band)
            });
            if !loaded {
                wrapped[place] =
                    ENSURE_LOADED.call([Some(&args[place]), band].into_iter().flatten().cloned().collect());
            }
        }
    }
    if let Expr::ScalarFunction(call) = &mut expr {
        call.args = wrapped;
    }
    Ok(Transformed::yes(expr))
}
