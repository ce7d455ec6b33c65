//! Making rasters whole wherever DataFusion looks inside them, since rows may share their bands and recipes in a
//! form that only our functions read.

use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, DFSchema, ScalarValue};
use datafusion::error::Result;
use datafusion::logical_expr::expr::WindowFunctionDefinition;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{
    AggregateUDF, ColumnarValue, Expr, ExprSchemable, LogicalPlan, Projection, ReturnFieldArgs, ScalarFunctionArgs,
    ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};
use sedonaj_model::layout::{holds_rasters, is_raster, made_whole};

use super::rewrite::named;
use super::search::call_of;
use crate::error::to_datafusion;
use crate::udf::FunctionUdaf;

pub fn make_whole(plan: LogicalPlan) -> Result<LogicalPlan> {
    Ok(plan.transform_up_with_subqueries(in_node)?.data)
}

fn in_node(node: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let opens_columns = match &node {
        // A file's rasters are whole.
        LogicalPlan::TableScan(_) => return Ok(Transformed::no(node)),
        LogicalPlan::Unnest(unnest) => {
            unnest.struct_type_columns.iter().any(|&index| is_raster(unnest.input.schema().field(index).data_type()))
        }
        LogicalPlan::RecursiveQuery(query) => query.is_distinct,
        other => matches!(other, LogicalPlan::Distinct(_)),
    };
    if opens_columns {
        return node.map_children(whole_columns);
    }
    let (schema, names) = (merge_schema(&node.inputs()), NamePreserver::new(&node));
    let compares = matches!(node, LogicalPlan::Aggregate(_) | LogicalPlan::Sort(_) | LogicalPlan::Join(_));
    let keeps_names = !matches!(node, LogicalPlan::Sort(_) | LogicalPlan::Values(_));
    let rewrite = |expr: Expr| {
        let is_key = compares && !matches!(expr.clone().unalias(), Expr::AggregateFunction(_));
        if !expr.exists(|part| Ok(gives_rasters(part, &schema)))? {
            return Ok(Transformed::no(expr));
        }
        let name = names.save(&expr);
        let expr = expr.transform_up(|expr| in_expression(expr, &schema))?;
        let expr = expr.transform_data(|expr| if is_key { whole(expr, &schema) } else { Ok(Transformed::no(expr)) })?;
        Ok(expr.update_data(|expr| if keeps_names { name.restore(expr) } else { expr }))
    };
    node.map_expressions(|expr| match expr {
        Expr::GroupingSet(_) => expr.map_children(rewrite),
        _ => rewrite(expr),
    })
}

fn in_expression(expr: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    let is_ours = |udaf: &AggregateUDF| udaf.inner().downcast_ref::<FunctionUdaf>().is_some();
    let passes_on = match &expr {
        Expr::Alias(_) | Expr::IsNull(_) | Expr::IsNotNull(_) => true,
        Expr::Case(case) => case.expr.is_none(),
        Expr::ScalarFunction(call) if call.name() == "get_field" => {
            !call.args.iter().any(|key| key.as_literal().and_then(ScalarValue::try_as_str) == Some(Some("bands")))
        }
        Expr::AggregateFunction(call) => is_ours(&call.func),
        Expr::WindowFunction(call) => {
            matches!(&call.fun, WindowFunctionDefinition::AggregateUDF(udaf) if is_ours(udaf))
                && !call.params.partition_by.iter().any(|key| gives_rasters(key, schema))
        }
        other => call_of(other).is_some(),
    };
    if passes_on { Ok(Transformed::no(expr)) } else { expr.map_children(|child| whole(child, schema)) }
}

fn gives_rasters(expr: &Expr, schema: &DFSchema) -> bool {
    match (expr, call_of(expr)) {
        // Constants are whole, and finding the type of each link of a long sum would take quadratic time.
        (Expr::Literal(..) | Expr::BinaryExpr(_) | Expr::Lambda(_), _) => false,
        (_, Some((function, _))) => holds_rasters(function.declared.returns.data_type()),
        _ => expr.get_type(schema).is_ok_and(|own| holds_rasters(&own)),
    }
}

fn whole(expr: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    if !gives_rasters(&expr, schema) {
        return Ok(Transformed::no(expr));
    }
    Ok(Transformed::yes(ScalarUDF::from(Whole(Signature::any(1, Volatility::Immutable))).call(vec![expr])))
}

fn whole_columns(input: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let schema = input.schema().clone();
    if !schema.fields().iter().any(|field| holds_rasters(field.data_type())) {
        return Ok(Transformed::no(input));
    }
    let column = |column: Column| Ok(named(whole(Expr::Column(column.clone()), &schema)?.data, column));
    let exprs = schema.columns().into_iter().map(column).collect::<Result<_>>()?;
    Ok(Transformed::yes(LogicalPlan::Projection(Projection::try_new(exprs, Arc::new(input))?)))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Whole(Signature);

impl ScalarUDFImpl for Whole {
    fn name(&self) -> &str {
        "whole"
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        Ok(types[0].clone())
    }

    fn return_field_from_args(&self, args: ReturnFieldArgs) -> Result<FieldRef> {
        Ok(args.arg_fields[0].clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let whole = made_whole(&call.args[0].to_array(1)?).map_err(to_datafusion)?;
        let is_constant = matches!(call.args[0], ColumnarValue::Scalar(_));
        Ok(if is_constant { ScalarValue::try_from_array(&whole, 0)?.into() } else { whole.into() })
    }
}
