//! The rows of a join share their geometries, until an operator makes a copy for each. Its batches are cut first.

use std::sync::Arc;

use arrow::datatypes::{DataType, Schema};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::sink::DataSinkExec;
use datafusion::error::Result;
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::projection::ProjectionExec;
use sedonaj_functions::geometry::is_geometry;

type Plan = Arc<dyn ExecutionPlan>;

pub fn cut_before_copies(plan: Plan, cut: impl Fn(Plan) -> Plan) -> Result<Plan> {
    let cut_input = |node: Plan| match node.children()[..] {
        [input] if copies(&node, &input.schema())? && input.exists(|below| Ok(below.children().len() > 1))? => {
            let input = cut(input.clone());
            replace_children_if_necessary(node, vec![input]).map(Transformed::yes)
        }
        _ => Ok(Transformed::no(node)),
    };
    Ok(plan.transform_up(cut_input)?.data)
}

fn copies(node: &Plan, input: &Schema) -> Result<bool> {
    if !input.fields().iter().any(|field| is_geometry(field.data_type())) {
        return Ok(false);
    }
    let gives_geometry = |expr: &&Arc<dyn PhysicalExpr>| expr.data_type(input).is_ok_and(|own| is_geometry(&own));
    if let Some(aggregate) = node.downcast_ref::<AggregateExec>() {
        return Ok(aggregate.group_expr().expr().iter().any(|(key, _)| gives_geometry(&key)));
    }
    // What is made of one geometry alone is computed once, and shared in turn, unless it is text or bytes.
    let is_copy = |call: &ScalarFunctionExpr| match call.args().iter().filter(gives_geometry).count() {
        0 => false,
        1 => matches!(call.return_type(), DataType::Utf8 | DataType::Binary | DataType::List(_)),
        _ => is_geometry(call.return_type()),
    };
    for column in node.downcast_ref::<ProjectionExec>().into_iter().flat_map(ProjectionExec::expr) {
        if column.expr.exists(|expr| Ok(expr.downcast_ref().is_some_and(is_copy)))? {
            return Ok(true);
        }
    }
    Ok(node.downcast_ref::<DataSinkExec>().is_some())
}
