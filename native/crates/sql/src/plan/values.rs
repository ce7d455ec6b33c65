//! Turning `VALUES` with asynchronous calls into a projection. DataFusion evaluates cells while it plans, even for
//! `EXPLAIN`, one by one and on a thread that would have to block.

use std::sync::Arc;

use arrow::datatypes::FieldRef;
use datafusion::common::tree_node::Transformed;
use datafusion::common::{Column, ScalarValue, UnnestOptions};
use datafusion::error::Result;
use datafusion::functions_nested::expr_fn::make_array;
use datafusion::logical_expr::{Expr, ExprSchemable, LogicalPlan, LogicalPlanBuilder, Projection, Values, lit, when};

use super::rewrite::named;
use super::search::has_lifted_call;

pub fn project_values(plan: LogicalPlan) -> Result<LogicalPlan> {
    let project = |node: LogicalPlan| match &node {
        LogicalPlan::Values(values) if values.values.iter().flatten().any(has_lifted_call) => {
            unnested(values).map(Transformed::yes)
        }
        _ => Ok(Transformed::no(node)),
    };
    Ok(plan.transform_up_with_subqueries(project)?.data)
}

/// One row with a list for each column, and the lists unnested side by side.
fn unnested(Values { schema, values: rows }: &Values) -> Result<LogicalPlan> {
    let names: Vec<_> = (0..schema.fields().len()).map(|index| Column::from_name(format!("__cells_{index}"))).collect();
    let list = |(index, name): (usize, &Column)| {
        let cell =
            |row: &Vec<Expr>| row[index].clone().unalias().cast_to(schema.field(index).data_type(), schema.as_ref());
        Ok(make_array(rows.iter().map(cell).collect::<Result<_>>()?).alias(&name.name))
    };
    let lists: Vec<Expr> = names.iter().enumerate().map(list).collect::<Result<_>>()?;
    let cells = LogicalPlanBuilder::empty(true)
        .project(lists)?
        .unnest_columns_with_options(names.clone(), UnnestOptions::default())?
        .build()?;
    let column = |(cells, (table, field)): (Column, (_, &FieldRef))| {
        let mut cells = Expr::Column(cells);
        // What `unnest` gives is nullable, and the plan above has been told otherwise.
        if !field.is_nullable() {
            let unused = lit(ScalarValue::new_default(field.data_type())?);
            cells = when(cells.clone().is_not_null(), cells).otherwise(unused)?;
        }
        Ok(named(cells, Column::from((table, field))))
    };
    let columns = names.into_iter().zip(schema.iter()).map(column).collect::<Result<_>>()?;
    Ok(LogicalPlan::Projection(Projection::try_new_with_schema(columns, Arc::new(cells), schema.clone())?))
}
