//! Replacing a nested-loop join on a spatial predicate by one that searches an index.

mod build;
mod exec;
mod inputs;
mod probe;

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{JoinSide, ScalarValue};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::physical_expr::expressions::{Column, Literal};
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr, conjunction_opt, split_conjunction};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::joins::NestedLoopJoinExec;
use datafusion::physical_plan::joins::utils::JoinFilter;
use itertools::Itertools;
use sedonaj_functions::geometry::{Link, Relation, Search, Test};
use sedonaj_model::layout::is_raster;

pub use self::exec::SpatialJoinExec;
use super::single_row::expected_rows;
use crate::settings::Settings;
use crate::udf::FunctionUdf;

/// How the rows of a join are matched.
#[derive(Debug)]
struct Condition {
    /// The call, for `EXPLAIN`.
    text: String,
    /// The side that is held in memory, and its argument. The other side streams past.
    indexed_side: JoinSide,
    indexed: Arc<dyn PhysicalExpr>,
    probing: Arc<dyn PhysicalExpr>,
    indexes_frames: bool,
    test: Test,
    /// What is left to check for the pairs that the index finds.
    residual: Option<JoinFilter>,
}

#[derive(Debug)]
pub struct SpatialJoinRule;

impl PhysicalOptimizerRule for SpatialJoinRule {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, options: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        let optimizes = !Settings::of(options).unoptimized;
        let replace = |plan: Arc<dyn ExecutionPlan>| {
            let Some(join) = plan.downcast_ref::<NestedLoopJoinExec>() else { return Ok(Transformed::no(plan)) };
            let Some(condition) = condition_of(join)?.filter(|own| optimizes || needs_index(own.test)) else {
                return Ok(Transformed::no(plan));
            };
            let (sides, projection) =
                ([join.left().clone(), join.right().clone()], join.projection().as_deref().map(<[_]>::to_vec));
            Ok(Transformed::yes(Arc::new(SpatialJoinExec::new(
                sides,
                *join.join_type(),
                Arc::new(condition),
                projection,
            )?) as _))
        };
        Ok(plan.transform_up(replace)?.data)
    }

    fn name(&self) -> &str {
        "SpatialJoinRule"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// No function of a pair can tell whether it is among the nearest.
fn needs_index(test: Test) -> bool {
    matches!(test, Test::Ranked(search) if search.count < usize::MAX)
}

fn condition_of(join: &NestedLoopJoinExec) -> Result<Option<Condition>> {
    let Some(filter) = join.filter() else { return Ok(None) };
    let conjuncts = split_conjunction(filter.expression());
    let links = conjuncts.iter().enumerate().filter_map(|(place, conjunct)| Some((place, linking(conjunct, filter)?)));
    let Some((place, (call, test))) = links.min_by_key(|(_, (_, test))| !needs_index(*test)) else {
        return Ok(None);
    };
    let is_raster = |place: usize| call.args()[place].data_type(filter.schema()).map(|data_type| is_raster(&data_type));
    let rasters = [is_raster(0)?, is_raster(1)?];
    let (frame, other, test) = match (Relation::frames_second(rasters[0], rasters[1]), test) {
        (true, Test::Holds(predicate)) => (&call.args()[1], &call.args()[0], Test::Holds(predicate.converse())),
        _ => (&call.args()[0], &call.args()[1], test),
    };
    let Some(frame_side) = side_of(frame, filter) else { return Ok(None) };
    // Rasters are always indexed: they are small references, and often in many CRSs.
    let indexes_frames = rasters.contains(&true) || !needs_index(test) && smaller_side(join)? == frame_side;
    let (indexed_side, indexed, probing) =
        if indexes_frames { (frame_side, frame, other) } else { (frame_side.negate(), other, frame) };
    let is_left = |(own, _): &(usize, _)| *own != place || matches!(test, Test::Near(_));
    let residual =
        conjunction_opt(conjuncts.iter().enumerate().filter(is_left).map(|(_, conjunct)| Arc::clone(conjunct)));
    Ok(Some(Condition {
        text: call.to_string(),
        indexed_side,
        indexed: over_own_side(indexed, filter)?,
        probing: over_own_side(probing, filter)?,
        indexes_frames: indexes_frames && !matches!(test, Test::Ranked(_)),
        test,
        residual: residual
            .map(|residual| JoinFilter::new(residual, filter.column_indices().to_vec(), filter.schema().clone())),
    }))
}

/// The call, if it is a spatial predicate with one argument from each side.
fn linking<'a>(conjunct: &'a Arc<dyn PhysicalExpr>, filter: &JoinFilter) -> Option<(&'a ScalarFunctionExpr, Test)> {
    let call = conjunct.downcast_ref::<ScalarFunctionExpr>()?;
    let number = |place: usize, default: f64| {
        let Some(given) = call.args().get(place) else { return Some(default) };
        match given.downcast_ref::<Literal>()?.value().cast_to(&DataType::Float64).ok()? {
            ScalarValue::Float64(number) => number.filter(|number| number.is_finite()),
            _ => None,
        }
    };
    let test = match FunctionUdf::function_of(call.fun())?.declared.link? {
        Link::Related(predicate) => Test::Holds(predicate),
        Link::WithinDistance => Test::Near(number(2, 0.0)?),
        Link::WithinMetres => Test::Ranked(Search { count: usize::MAX, farthest: number(2, 0.0)?, on_spheroid: true }),
        Link::Nearest => {
            let count = number(2, 1.0).filter(|count| *count >= 1.0)?.min(u32::MAX.into()) as usize;
            Test::Ranked(Search { count, farthest: f64::INFINITY, on_spheroid: number(3, 0.0)? == 1.0 })
        }
    };
    (side_of(&call.args()[0], filter)? != side_of(&call.args()[1], filter)?).then_some((call, test))
}

fn side_of(expr: &Arc<dyn PhysicalExpr>, filter: &JoinFilter) -> Option<JoinSide> {
    collect_columns(expr).iter().map(|column| filter.column_indices()[column.index()].side).all_equal_value().ok()
}

/// A filter's expression counts columns in a batch of its own.
fn over_own_side(expr: &Arc<dyn PhysicalExpr>, filter: &JoinFilter) -> Result<Arc<dyn PhysicalExpr>> {
    let renumber = |expr: Arc<dyn PhysicalExpr>| {
        Ok(match expr.downcast_ref::<Column>() {
            Some(column) => Transformed::yes(Arc::new(Column::new(
                column.name(),
                filter.column_indices()[column.index()].index,
            )) as _),
            None => Transformed::no(expr),
        })
    };
    Ok(expr.clone().transform_up(renumber)?.data)
}

fn assemble(schema: &SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    Ok(RecordBatch::try_new_with_options(
        schema.clone(),
        columns,
        &RecordBatchOptions::new().with_row_count(Some(rows)),
    )?)
}

/// A side of unknown size counts as the larger.
fn smaller_side(join: &NestedLoopJoinExec) -> Result<JoinSide> {
    Ok(if expected_rows(join.left())? <= expected_rows(join.right())? { JoinSide::Left } else { JoinSide::Right })
}
