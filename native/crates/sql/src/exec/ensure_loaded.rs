//! `EnsureLoadedExec`: the operator that runs our asynchronous calls, within a budget in bytes.

use std::fmt::Formatter;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::common::Statistics;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::equivalence::ProjectionMapping;
use datafusion::physical_expr::{Distribution, PhysicalExpr};
use datafusion::physical_plan::execution_plan::CardinalityEffect;
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricsSet};
use datafusion::physical_plan::{
    ChildStats, DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, InputDistributionRequirements,
    PlanProperties, StatisticsArgs, apply_expression_roots,
};
use itertools::Itertools;

use super::call::{Call, Mode};
use super::stream::Evaluation;

/// Gives its input's columns, and then one for each call, in the input's order.
#[derive(Debug)]
pub struct EnsureLoadedExec {
    calls: Arc<[Call]>,
    input: Arc<dyn ExecutionPlan>,
    mode: Mode,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
}

impl EnsureLoadedExec {
    pub fn new(calls: Arc<[Call]>, input: Arc<dyn ExecutionPlan>, schema: SchemaRef) -> Result<Self> {
        let mode = calls.iter().map(|call| Mode::of(call.function())).max().unwrap_or(Mode::Plain);
        let columns =
            ProjectionMapping::from_indices(&(0..input.schema().fields().len()).collect_vec(), &input.schema())?;
        let properties = Arc::new(PlanProperties::new(
            input.equivalence_properties().project(&columns, schema),
            input.output_partitioning().clone(),
            input.pipeline_behavior(),
            input.boundedness(),
        ));
        Ok(Self { calls, input, mode, properties, metrics: ExecutionPlanMetricsSet::new() })
    }

    pub fn calls(&self) -> &[Call] {
        &self.calls
    }
}

impl DisplayAs for EnsureLoadedExec {
    fn fmt_as(&self, format: DisplayFormatType, formatter: &mut Formatter) -> std::fmt::Result {
        let (mode, calls) = (format!("{:?}", self.mode).to_lowercase(), self.calls.iter().join(", "));
        match format {
            DisplayFormatType::TreeRender => write!(formatter, "batches={mode}\ncalls={calls}"),
            _ => write!(formatter, "EnsureLoadedExec: batches={mode}, calls=[{calls}]"),
        }
    }
}

impl ExecutionPlan for EnsureLoadedExec {
    fn name(&self) -> &str {
        Self::static_name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self::new(self.calls.clone(), children.swap_remove(0), self.schema())?))
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        apply_expression_roots(self.calls.iter().flat_map(Call::exprs), visit)
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        InputDistributionRequirements::new(vec![match self.mode {
            Mode::Gathered => Distribution::SinglePartition,
            Mode::Plain | Mode::Sliced => Distribution::UnspecifiedDistribution,
        }])
    }

    fn maintains_input_order(&self) -> Vec<bool> {
        vec![true]
    }

    /// The reader spreads the work of even one row over all cores.
    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false]
    }

    fn supports_limit_pushdown(&self) -> bool {
        true
    }

    fn cardinality_effect(&self) -> CardinalityEffect {
        CardinalityEffect::Equal
    }

    fn child_stats_requests(&self, partition: Option<usize>) -> Vec<ChildStats> {
        vec![ChildStats::At(partition)]
    }

    /// Inexact, so that `count(*)` over a write or a bad file is not answered without running it.
    fn statistics_from_inputs(&self, inputs: &[Arc<Statistics>], _: &StatisticsArgs) -> Result<Arc<Statistics>> {
        Ok(Arc::new(Statistics::new_unknown(&self.schema()).with_num_rows(inputs[0].num_rows.to_inexact())))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let input = self.input.execute(partition, context.clone())?;
        Ok(Evaluation::new(self.calls.clone(), self.schema(), &context, &self.metrics, partition)
            .over(input, self.mode))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }
}
