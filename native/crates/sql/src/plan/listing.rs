//! Making `unnest(RS_PixelAsCentroids(…))` and its kin stream. The raster is first unnested into parts, so
//! that no list of all its pixels is ever held.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, UnnestOptions};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, Projection, ScalarUDF, Unnest, lit};

use super::rewrite::named;
use super::search::call_of;
use crate::udf::FunctionUdf;

const RASTER: &str = "__listed_raster";
const PART: &str = "__listed_part";

pub fn list_in_parts(plan: LogicalPlan) -> Result<LogicalPlan> {
    let rewrite = |node: LogicalPlan| {
        let LogicalPlan::Unnest(unnest) = &node else { return Ok(Transformed::no(node)) };
        match input_in_parts(unnest)? {
            Some(input) => node.map_children(|_| Ok(Transformed::yes(input.clone()))),
            None => Ok(Transformed::no(node)),
        }
    };
    Ok(plan.transform_up_with_subqueries(rewrite)?.data)
}

fn input_in_parts(unnest: &Unnest) -> Result<Option<LogicalPlan>> {
    // Several lists are zipped, and so must be whole.
    let (LogicalPlan::Projection(projection), [(listed, _)]) = (&*unnest.input, &unnest.list_type_columns[..]) else {
        return Ok(None);
    };
    let call = projection.expr[*listed].clone().unalias_nested().data;
    let Some((function, [raster, band @ ..])) = call_of(&call) else { return Ok(None) };
    let Some(in_parts) = function.declared.in_parts.as_ref().filter(|_| !call.is_volatile()) else { return Ok(None) };
    let [parts, of_part] =
        [&in_parts.parts, &in_parts.of_part].map(|half| ScalarUDF::from(FunctionUdf::new(half.clone())));

    // Every other expression is evaluated beneath, once for each row as before; any band takes the list's place.
    let columns = projection.schema.columns();
    let mut beneath = projection.expr.clone();
    beneath[*listed] = named(band.first().cloned().unwrap_or(lit(1)), columns[*listed].clone());
    beneath.push(raster.clone().alias(RASTER));
    let (raster, part) = (Expr::Column(Column::from_name(RASTER)), Column::from_name(PART));
    let mut exprs: Vec<_> = columns.iter().cloned().map(Expr::Column).collect();
    let with_parts = exprs.iter().cloned().chain([raster.clone(), parts.call(vec![raster.clone()]).alias(PART)]);
    let input =
        LogicalPlanBuilder::from(LogicalPlan::Projection(Projection::try_new(beneath, projection.input.clone())?))
            .project(with_parts)?
            .unnest_column_with_options(
                part.clone(),
                UnnestOptions { recursions: Vec::new(), ..unnest.options.clone() },
            )?
            .build()?;
    let call = of_part.call(
        [raster].into_iter().chain(band.iter().map(|_| exprs[*listed].clone())).chain([Expr::Column(part)]).collect(),
    );
    exprs[*listed] = named(call, columns[*listed].clone());
    Ok(Some(LogicalPlan::Projection(Projection::try_new(exprs, Arc::new(input))?)))
}
