//! The operator that reads a table.

use std::fmt::{Debug, Formatter};
use std::ops::Range;
use std::sync::Arc;

use datafusion::common::Statistics;
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::coop::make_cooperative;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType, SchedulingType};
use datafusion::physical_plan::limit::LimitStream;
use datafusion::physical_plan::metrics::{BaselineMetrics, ExecutionPlanMetricsSet, MetricsSet};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties, StatisticsArgs,
};
use futures::{StreamExt, TryStreamExt};

use super::table::{Part, Scan};
use crate::error::to_datafusion;
use crate::session::query_of;

/// Each partition reads a run of parts, one after another.
pub struct ScanExec {
    location: String,
    parts: Arc<[Part]>,
    /// For each partition. An operator that reads ahead would otherwise fetch what no one wants.
    limit: Option<usize>,
    properties: Arc<PlanProperties>,
    metrics: ExecutionPlanMetricsSet,
}

impl ScanExec {
    pub fn new(location: String, parts: Vec<Part>, scan: &Scan) -> Self {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(scan.columns.schema.clone()),
            Partitioning::UnknownPartitioning(parts.len().min(scan.session.config().target_partitions()).max(1)),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        let properties = Arc::new(properties.with_scheduling_type(SchedulingType::Cooperative));
        Self { location, parts: parts.into(), limit: scan.limit, properties, metrics: Default::default() }
    }

    fn run_of(&self, partition: usize) -> Range<usize> {
        let start = |partition: usize| self.parts.len() * partition / self.properties.partitioning.partition_count();
        start(partition)..start(partition + 1)
    }
}

impl Debug for ScanExec {
    fn fmt(&self, formatter: &mut Formatter) -> std::fmt::Result {
        write!(formatter, "ScanExec: location={}, parts={}", self.location, self.parts.len())?;
        self.limit.map_or(Ok(()), |limit| write!(formatter, ", limit={limit}"))
    }
}

impl DisplayAs for ScanExec {
    fn fmt_as(&self, format: DisplayFormatType, formatter: &mut Formatter) -> std::fmt::Result {
        match format {
            DisplayFormatType::TreeRender => write!(formatter, "parts={}", self.parts.len()),
            _ => self.fmt(formatter),
        }
    }
}

impl ExecutionPlan for ScanExec {
    fn name(&self) -> &str {
        Self::static_name()
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }

    fn statistics_from_inputs(&self, _: &[Arc<Statistics>], args: &StatisticsArgs) -> Result<Arc<Statistics>> {
        let sum = |sum: Precision<usize>, size: Precision<usize>| sum.add(&size);
        let (mut rows, mut bytes) = (Precision::Exact(0), Precision::Exact(0));
        let all = 0..self.properties.partitioning.partition_count();
        for partition in args.partition().map_or(all, |one| one..one + 1) {
            let parts = &self.parts[self.run_of(partition)];
            let own = parts.iter().map(|part| part.rows).fold(Precision::Exact(0), sum);
            rows = sum(rows, own.map(|own| own.min(self.limit.unwrap_or(usize::MAX))));
            bytes = parts.iter().map(|part| part.bytes).fold(bytes, sum);
        }
        Ok(Arc::new(Statistics::new_unknown(&self.schema()).with_num_rows(rows).with_total_byte_size(bytes)))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (parts, query) = (self.parts.clone(), query_of(context.session_config()));
        let batches = futures::stream::iter(self.run_of(partition)).flat_map(move |part| (parts[part].read)(&query));
        let batches = Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches.map_err(to_datafusion)));
        let metrics = BaselineMetrics::new(&self.metrics, partition);
        Ok(Box::pin(LimitStream::new(make_cooperative(batches), 0, self.limit, metrics)))
    }
}
