//! Making joins give way. DataFusion yields only in scans, once in many batches, and a join may spend
//! hours on those, during which it could not be cancelled and would keep a worker from other queries.

use std::fmt::Formatter;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arrow::array::RecordBatch;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::{BinaryExpr, Column, Literal};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::coop::CooperativeExec;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::joins::{CrossJoinExec, HashJoinExec, NestedLoopJoinExec};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::TryStreamExt;
use sedonaj_model::layout::holds_rasters;

type Plan = Arc<dyn ExecutionPlan>;

/// How long a join should work on one slice.
const TURN: Duration = Duration::from_millis(20);
const FIRST_SLICE_ROWS: usize = 16;

#[derive(Debug)]
pub struct PacingRule;

impl PhysicalOptimizerRule for PacingRule {
    fn optimize(&self, plan: Plan, options: &ConfigOptions) -> Result<Plan> {
        Ok(plan.transform_up(|node| pace(node, options.execution.batch_size.get()))?.data)
    }

    fn name(&self) -> &str {
        "PacingRule"
    }

    fn schema_check(&self) -> bool {
        false
    }
}

fn pace(node: Plan, batch_size: usize) -> Result<Transformed<Plan>> {
    // It may give nothing at all, so it is its input that must yield.
    if let Some(join) = node.downcast_ref::<NestedLoopJoinExec>() {
        // For a slice under a tenth of a batch, the join copies the columns of all pairs before it filters them. With
        // rasters that takes hundreds of times as long as a plain comparison.
        let is_plain = join.filter().is_none_or(|filter| only_compares(filter.expression()));
        let has_rasters = node.schema().fields().iter().any(|field| holds_rasters(field.data_type()));
        let least_rows = if is_plain && has_rasters { batch_size.div_ceil(10) } else { 1 };
        let children = vec![join.left().clone(), Arc::new(PacedExec { input: join.right().clone(), least_rows })];
        return replace_children_if_necessary(node, children).map(Transformed::yes);
    }
    if node.is::<CrossJoinExec>() || node.is::<HashJoinExec>() {
        return Ok(Transformed::yes(Arc::new(CooperativeExec::new(node))));
    }
    Ok(Transformed::no(node))
}

fn only_compares(expr: &Arc<dyn PhysicalExpr>) -> bool {
    use Operator::*;
    let is_cheap = match expr.downcast_ref::<BinaryExpr>() {
        Some(binary) => matches!(binary.op(), And | Or | Eq | NotEq | Lt | LtEq | Gt | GtEq | Plus | Minus),
        None => expr.is::<Column>() || expr.is::<Literal>(),
    };
    is_cheap && expr.children().into_iter().all(only_compares)
}

/// Gives its input in slices that take its consumer about one turn each, and yields between turns.
#[derive(Debug)]
pub struct PacedExec {
    input: Plan,
    least_rows: usize,
}

struct Pace {
    input: SendableRecordBatchStream,
    rest: RecordBatch,
    rows: usize,
    least_rows: usize,
    /// When the last slice was given, if it had `rows` rows.
    given: Option<Instant>,
}

impl Pace {
    async fn next(mut self) -> Result<Option<(RecordBatch, Self)>> {
        match self.given.map(|given| given.elapsed()) {
            Some(took) if took > TURN => self.rows = self.rows.div_ceil(2).max(self.least_rows),
            Some(took) if took < TURN / 4 => self.rows *= 4,
            _ => {}
        }
        tokio::task::yield_now().await;
        if self.rest.num_rows() == 0 {
            self.rest = RecordBatch::new_empty(self.input.schema());
            let Some(batch) = self.input.try_next().await? else { return Ok(None) };
            self.rest = batch;
        }
        let rows = self.rows.min(self.rest.num_rows());
        let slice = self.rest.slice(0, rows);
        self.rest = self.rest.slice(rows, self.rest.num_rows() - rows);
        self.given = (rows == self.rows).then(Instant::now);
        Ok(Some((slice, self)))
    }
}

impl DisplayAs for PacedExec {
    fn fmt_as(&self, _: DisplayFormatType, formatter: &mut Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

impl ExecutionPlan for PacedExec {
    fn name(&self) -> &str {
        Self::static_name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Plan>) -> Result<Plan> {
        Ok(Arc::new(Self { input: children.swap_remove(0), ..*self }))
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (input, rest) = (self.input.execute(partition, context)?, RecordBatch::new_empty(self.schema()));
        let pace =
            Pace { input, rest, rows: FIRST_SLICE_ROWS.max(self.least_rows), least_rows: self.least_rows, given: None };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), futures::stream::try_unfold(pace, Pace::next))))
    }
}
