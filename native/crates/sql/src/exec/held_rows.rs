//! A cross or nested-loop join repeats each row that it holds by taking from a slice of one row. Where a struct has
//! lists, as a raster does, Arrow then makes room for the items of all held rows in each repeat: gigabytes for a few
//! thousand. In a list of its own, the struct is repeated at its true size.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, UInt32Array};
use arrow::buffer::OffsetBuffer;
use arrow::compute::take;
use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::JoinSide;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, Volatility, create_udf};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::joins::{CrossJoinExec, NestedLoopJoinExec};
use datafusion::physical_plan::projection::ProjectionExec;
use itertools::Itertools;

use super::single_row::expected_rows;

type Plan = Arc<dyn ExecutionPlan>;

#[derive(Debug)]
pub struct HeldRowsRule;

impl PhysicalOptimizerRule for HeldRowsRule {
    fn optimize(&self, plan: Plan, options: &ConfigOptions) -> Result<Plan> {
        Ok(plan.transform_up(|node| in_lists(node, options))?.data)
    }

    fn name(&self) -> &str {
        "HeldRowsRule"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

fn in_lists(join: Plan, options: &ConfigOptions) -> Result<Transformed<Plan>> {
    let filtered = match join.downcast_ref::<NestedLoopJoinExec>() {
        Some(join) => join.filter().map(|filter| filter.column_indices()).unwrap_or_default(),
        None if join.is::<CrossJoinExec>() => &[],
        None => return Ok(Transformed::no(join)),
    };
    let (held, streamed) = (join.children()[0].clone(), join.children()[1].clone());
    let wrapped = |(index, field): (usize, &FieldRef)| {
        let is_filtered = filtered.iter().any(|column| (column.side, column.index) == (JoinSide::Left, index));
        let list = Field::new_list(field.name(), Field::new_list_field(field.data_type().clone(), true), true);
        if has_lists(field.data_type()) && !is_filtered { Arc::new(list) } else { field.clone() }
    };
    let fields = held.schema().fields().iter().enumerate().map(wrapped).collect_vec();
    if fields[..] == held.schema().fields()[..] || expected_rows(&held)? <= 1 {
        return Ok(Transformed::no(join));
    }
    let (schema, held) = (join.schema(), converted(held, &fields, ("wrap", wrap), options)?);
    let join = replace_children_if_necessary(join, vec![held, streamed])?;
    converted(join, schema.fields(), ("unwrap", unwrap), options).map(Transformed::yes)
}

fn has_lists(data_type: &DataType) -> bool {
    let DataType::Struct(fields) = data_type else { return false };
    fields.iter().map(|field| field.data_type()).any(|own| matches!(own, DataType::List(_)) || has_lists(own))
}

type Conversion = (&'static str, fn(ArrayRef) -> Result<ArrayRef>);

/// The input with these fields. The conversion makes those of another type.
fn converted(input: Plan, fields: &[FieldRef], (name, convert): Conversion, options: &ConfigOptions) -> Result<Plan> {
    let schema = input.schema();
    let column = |(index, (old, new)): (usize, (&FieldRef, &FieldRef))| {
        let mut expr: Arc<dyn PhysicalExpr> = Arc::new(Column::new(old.name(), index));
        if old.data_type() != new.data_type() {
            let body = Arc::new(move |values: &[ColumnarValue]| convert(values[0].to_array(1)?).map(Into::into));
            let function =
                create_udf(name, vec![old.data_type().clone()], new.data_type().clone(), Volatility::Immutable, body);
            expr = Arc::new(ScalarFunctionExpr::new(
                name,
                function.into(),
                vec![expr],
                new.clone(),
                options.clone().into(),
            ));
        }
        (expr, new.name().clone())
    };
    let columns = schema.fields().iter().zip(fields).enumerate().map(column).collect_vec();
    Ok(Arc::new(ProjectionExec::try_new(columns, input)?))
}

fn wrap(values: ArrayRef) -> Result<ArrayRef> {
    let item = Field::new_list_field(values.data_type().clone(), true).into();
    Ok(Arc::new(ListArray::try_new(item, OffsetBuffer::from_repeated_length(1, values.len()), values, None)?))
}

/// An outer join leaves some lists null.
fn unwrap(lists: ArrayRef) -> Result<ArrayRef> {
    let lists = lists.as_list::<i32>();
    let starts = &lists.offsets()[..lists.len()];
    if lists.null_count() == 0 {
        return Ok(lists.values().slice(lists.offsets()[0] as usize, lists.len()));
    }
    let places = UInt32Array::new(starts.iter().map(|&start| start as u32).collect(), lists.nulls().cloned());
    Ok(take(lists.values(), &places, None)?)
}
