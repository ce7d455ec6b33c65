//! The operator that reads a layer.

use std::fmt::{Debug, Formatter};
use std::sync::Arc;

use datafusion::common::Statistics;
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties, StatisticsArgs,
};
use futures::{StreamExt, TryStreamExt};

use super::Layer;
use crate::error::to_datafusion;
use crate::session::query_of;

/// Each partition reads a run of parts. Unlike DataFusion's `StreamingTableExec`, it tells how many rows to expect.
pub struct VectorScanExec {
    name: String,
    layer: Arc<dyn Layer>,
    parts: Vec<usize>,
    columns: Arc<[usize]>,
    properties: Arc<PlanProperties>,
}

impl VectorScanExec {
    pub fn new(
        name: String,
        layer: Arc<dyn Layer>,
        parts: Vec<usize>,
        columns: Arc<[usize]>,
        most_partitions: usize,
    ) -> Result<Self> {
        let properties = Arc::new(PlanProperties::new(
            EquivalenceProperties::new(Arc::new(layer.schema().project(&columns)?)),
            Partitioning::UnknownPartitioning(parts.len().min(most_partitions).max(1)),
            EmissionType::Incremental,
            Boundedness::Bounded,
        ));
        Ok(Self { name, layer, parts, columns, properties })
    }
}

impl Debug for VectorScanExec {
    fn fmt(&self, formatter: &mut Formatter) -> std::fmt::Result {
        write!(formatter, "VectorScanExec: location={}, parts={}", self.name, self.parts.len())
    }
}

impl DisplayAs for VectorScanExec {
    fn fmt_as(&self, format: DisplayFormatType, formatter: &mut Formatter) -> std::fmt::Result {
        match format {
            DisplayFormatType::TreeRender => write!(formatter, "parts={}", self.parts.len()),
            _ => self.fmt(formatter),
        }
    }
}

impl ExecutionPlan for VectorScanExec {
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

    fn statistics_from_inputs(&self, _: &[Arc<Statistics>], args: &StatisticsArgs) -> Result<Arc<Statistics>> {
        let rows =
            self.layer.rows().filter(|_| args.partition().is_none()).map_or(Precision::Absent, Precision::Inexact);
        Ok(Arc::new(Statistics::new_unknown(&self.schema()).with_num_rows(rows)))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let start = |partition: usize| self.parts.len() * partition / self.properties.partitioning.partition_count();
        let parts = self.parts[start(partition)..start(partition + 1)].to_vec();
        let (layer, columns, query) = (self.layer.clone(), self.columns.clone(), query_of(context.session_config()));
        let batches =
            futures::stream::iter(parts).flat_map(move |part| layer.clone().read(part, columns.clone(), &query));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches.map_err(to_datafusion))))
    }
}
