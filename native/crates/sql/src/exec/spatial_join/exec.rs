//! `SpatialJoinExec`: one side is indexed once, and each partition of the other streams past it.

use std::fmt::{Debug, Formatter};
use std::sync::{Arc, OnceLock};

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{JoinSide, JoinType};
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{Distribution, EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::EmissionType;
use datafusion::physical_plan::joins::utils::{ColumnIndex, JoinFilter, build_join_schema};
use datafusion::physical_plan::metrics::{BaselineMetrics, ExecutionPlanMetricsSet, MetricsSet};
use datafusion::physical_plan::projection::{EmbeddedProjection, ProjectionExec, try_embed_projection};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, InputDistributionRequirements, Partitioning,
    PlanProperties, apply_expression_roots,
};
use futures::future::{BoxFuture, Shared};
use futures::{FutureExt, TryFutureExt, TryStreamExt};
use sedonaj_model::layout::is_raster;

use super::Condition;
use super::build::Indexed;
use super::inputs::Inputs;
use super::probe::{Output, Probe};

pub struct SpatialJoinExec {
    /// Left and right.
    sides: [Arc<dyn ExecutionPlan>; 2],
    join_type: JoinType,
    condition: Arc<Condition>,
    projection: Option<Vec<usize>>,
    columns: Arc<[ColumnIndex]>,
    indexed: OnceLock<SharedIndex>,
    /// Weakly, so that they end with the streams.
    inputs: parking_lot::Mutex<std::sync::Weak<Inputs>>,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
}

type SharedIndex = Shared<BoxFuture<'static, Result<Arc<Indexed>, Arc<DataFusionError>>>>;

impl SpatialJoinExec {
    pub(super) fn new(
        sides: [Arc<dyn ExecutionPlan>; 2],
        join_type: JoinType,
        condition: Arc<Condition>,
        projection: Option<Vec<usize>>,
    ) -> Result<Self> {
        let (schema, columns) = build_join_schema(&sides[0].schema(), &sides[1].schema(), &join_type);
        let kept = projection.clone().unwrap_or_else(|| (0..columns.len()).collect());
        let probing = &sides[place(condition.indexed_side.negate())];
        let properties = Arc::new(PlanProperties::new(
            EquivalenceProperties::new(Arc::new(schema.project(&kept)?)),
            Partitioning::UnknownPartitioning(probing.output_partitioning().partition_count()),
            EmissionType::Both,
            probing.boundedness(),
        ));
        let columns = kept.iter().map(|&column| columns[column].clone()).collect();
        Ok(Self {
            sides,
            join_type,
            condition,
            projection,
            columns,
            indexed: OnceLock::new(),
            inputs: Default::default(),
            properties,
            metrics: Default::default(),
        })
    }

    /// For each column of the indexed side, whether to keep it. Rasters that only give their footprints are let go.
    fn read_columns(&self) -> Vec<bool> {
        let Condition { indexed_side, indexed, indexes_frames, residual, .. } = &*self.condition;
        let schema = self.sides[place(*indexed_side)].schema();
        let mut is_read: Vec<_> = schema.fields().iter().map(|field| !is_raster(field.data_type())).collect();
        let columns = self.columns.iter().chain(residual.iter().flat_map(JoinFilter::column_indices));
        columns.filter(|column| column.side == *indexed_side).for_each(|column| is_read[column.index] = true);
        if !indexes_frames {
            collect_columns(indexed).iter().for_each(|column| is_read[column.index()] = true);
        }
        is_read
    }
}

fn place(side: JoinSide) -> usize {
    usize::from(side == JoinSide::Right)
}

impl Debug for SpatialJoinExec {
    fn fmt(&self, formatter: &mut Formatter) -> std::fmt::Result {
        let Condition { text, indexed_side, residual, .. } = &*self.condition;
        write!(formatter, "SpatialJoinExec: join_type={}, on={text}, indexed={indexed_side}", self.join_type)?;
        residual.iter().try_for_each(|residual| write!(formatter, ", filter={}", residual.expression()))
    }
}

impl DisplayAs for SpatialJoinExec {
    fn fmt_as(&self, format: DisplayFormatType, formatter: &mut Formatter) -> std::fmt::Result {
        match format {
            DisplayFormatType::TreeRender => {
                write!(formatter, "join_type={}\non={}", self.join_type, self.condition.text)
            }
            _ => self.fmt(formatter),
        }
    }
}

impl EmbeddedProjection for SpatialJoinExec {
    fn with_projection(&self, projection: Option<Vec<usize>>) -> Result<Self> {
        let of_join = |column: usize| self.projection.as_ref().map_or(column, |earlier| earlier[column]);
        let projection =
            projection.map(|columns| columns.into_iter().map(of_join).collect()).or_else(|| self.projection.clone());
        Self::new(self.sides.clone(), self.join_type, self.condition.clone(), projection)
    }
}

impl ExecutionPlan for SpatialJoinExec {
    fn name(&self) -> &str {
        Self::static_name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        self.sides.iter().collect()
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        let sides = [children[0].clone(), children[1].clone()];
        Ok(Arc::new(Self::new(sides, self.join_type, self.condition.clone(), self.projection.clone())?))
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        let Condition { indexed, probing, residual, .. } = &*self.condition;
        apply_expression_roots(
            [indexed, probing].into_iter().chain(residual.iter().map(|residual| residual.expression())),
            visit,
        )
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        let mut required = vec![Distribution::UnspecifiedDistribution; 2];
        required[place(self.condition.indexed_side)] = Distribution::SinglePartition;
        InputDistributionRequirements::new(required)
    }

    /// Repeating a raster for each of its matches costs more than finding them.
    fn try_swapping_with_projection(&self, projection: &ProjectionExec) -> Result<Option<Arc<dyn ExecutionPlan>>> {
        try_embed_projection(projection, self)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let indexed_side = self.condition.indexed_side;
        let indexed = self.indexed.get_or_init(|| {
            let (input, partitions) =
                (self.sides[place(indexed_side)].clone(), self.properties.partitioning.partition_count());
            Indexed::build(input, self.condition.clone(), self.read_columns(), partitions, context.clone())
                .map_ok(Arc::new)
                .map_err(Arc::new)
                .boxed()
                .shared()
        });
        let mut shared = self.inputs.lock();
        let probing = || Arc::new(Inputs::new(self.sides[place(indexed_side.negate())].clone(), context.clone()));
        let inputs = shared.upgrade().unwrap_or_else(probing);
        *shared = Arc::downgrade(&inputs);
        let input = inputs.batches(partition)?;
        let output = Output {
            schema: self.schema(),
            columns: self.columns.clone(),
            join_type: self.join_type,
            batch_size: context.session_config().batch_size(),
            metrics: BaselineMetrics::new(&self.metrics, partition),
        };
        let condition = self.condition.clone();
        let probe = indexed
            .clone()
            .map_err(DataFusionError::Shared)
            .map_ok(|indexed| Probe::new(indexed, condition, input, output).into_batches());
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), futures::stream::once(probe).try_flatten())))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }
}
