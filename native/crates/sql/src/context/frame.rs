//! A planned query: a value that can run any number of times.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions, StringArray};
use arrow::datatypes::{DataType, Field, FieldRef, Fields, Schema, SchemaRef};
use datafusion::functions_aggregate::count::count_all;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder};
use sedonaj_model::Result;
use sedonaj_model::layout::{is_raster, raster_field};
use sedonaj_store::redact_text;

use super::compiled::{Pool, with_values};
use crate::error::from_datafusion;
use crate::statement::Parameters;
use crate::udf::Value;

#[derive(Clone)]
pub struct Frame {
    plan: Arc<LogicalPlan>,
    schema: SchemaRef,
    /// Where the plan is a kept one: the values of its parameters, and its physical plans.
    pub(super) kept: Option<(Arc<Parameters>, Arc<Pool>)>,
    traits: Traits,
}

#[derive(Clone, Copy)]
pub struct Traits {
    /// Whether a run that ends early may leave rasters unwritten.
    pub writes: bool,
    /// Whether it only holds the outcome of a statement: nothing, or a count of rows.
    pub is_outcome: bool,
    pub has_one_row_at_most: bool,
}

impl Frame {
    pub fn new(plan: LogicalPlan) -> Result<Self> {
        // DataFusion drops the label in `CASE`, `unnest` and the like.
        let labelled = |field: &FieldRef| match is_raster(field.data_type()) && field.extension_type_name().is_none() {
            true => Arc::new(Field::clone(field).with_metadata(raster_field("").metadata().clone())),
            false => field.clone(),
        };
        let schema = plan.schema().inner();
        let fields: Fields = schema.fields().iter().map(labelled).collect();
        let schema = Arc::new(Schema::new_with_metadata(fields, schema.metadata().clone()));
        let (writes, has_one_row_at_most) =
            (crate::plan::has_writes(&plan), plan.max_rows().is_some_and(|rows| rows <= 1));
        let traits = Traits { writes, is_outcome: false, has_one_row_at_most };
        Ok(Self { plan: Arc::new(plan), schema, kept: None, traits })
    }

    /// For a plan that suits any values.
    pub(super) fn for_keeping(plan: LogicalPlan) -> Result<Self> {
        Ok(Self { kept: Some((Arc::default(), Pool::new())), ..Self::new(plan)? })
    }

    pub(super) fn with(self, values: Parameters) -> Self {
        Self { kept: self.kept.map(|(_, pool)| (Arc::new(values), pool)), ..self }
    }

    pub(super) fn retire(&self) {
        self.kept.iter().for_each(|(_, pool)| pool.close());
    }

    pub(super) fn into_outcome(self) -> Self {
        Self { traits: Traits { is_outcome: true, ..self.traits }, ..self }
    }

    /// The outcome of a statement that has none.
    pub fn empty() -> Result<Self> {
        Self::built(Ok(LogicalPlanBuilder::empty(false)))
    }

    fn built(builder: datafusion::error::Result<LogicalPlanBuilder>) -> Result<Self> {
        Self::new(builder.and_then(LogicalPlanBuilder::build).map_err(from_datafusion)?)
    }

    /// Without the values of a kept plan.
    pub(super) fn general_plan(&self) -> &LogicalPlan {
        &self.plan
    }

    pub(super) fn plan(&self) -> Result<Arc<LogicalPlan>> {
        let Some((values, _)) = self.kept.as_ref().filter(|(values, _)| !values.is_empty()) else {
            return Ok(self.plan.clone());
        };
        with_values(&self.plan, |place| Value::Known(values[place].1.clone())).map(Arc::new).map_err(from_datafusion)
    }

    pub fn traits(&self) -> Traits {
        self.traits
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// One row of one Int64.
    pub fn count(&self) -> Result<Self> {
        Self::built(LogicalPlanBuilder::from(self.plan()?).aggregate(Vec::<Expr>::new(), [count_all()]))
    }

    /// Whether [`Self::first`] applies, and may save work.
    pub fn gains_by_limit(&self) -> bool {
        !(self.traits.writes || self.traits.has_one_row_at_most || self.is_explanation())
    }

    pub fn first(&self) -> Result<Self> {
        Self::built(LogicalPlanBuilder::from(self.plan()?).limit(0, Some(1)))
    }

    /// Rows of `plan_type` and `plan`.
    pub fn explain(&self) -> Result<Self> {
        if self.is_explanation() {
            return Ok(self.clone());
        }
        Self::built(LogicalPlanBuilder::from(self.plan()?).explain(false, false))
    }

    /// DataFusion allows these only at the root of a plan, so [`Self::count`] does not apply.
    pub fn is_explanation(&self) -> bool {
        matches!(*self.plan, LogicalPlan::Explain(_) | LogicalPlan::Analyze(_))
    }

    /// A batch of this frame under the schema that was promised, with no secret in a plan's text.
    pub fn present(&self, batch: RecordBatch) -> Result<RecordBatch> {
        let schema = self.schema();
        let present = |(column, field): (&ArrayRef, &FieldRef)| match field.data_type() {
            DataType::Utf8 if self.is_explanation() => Ok(Arc::new(
                column.as_string::<i32>().iter().map(|text| text.map(redact_text)).collect::<StringArray>(),
            ) as _),
            data_type if data_type == column.data_type() => Ok(column.clone()),
            data_type => arrow::compute::cast(column, data_type),
        };
        let columns = batch.columns().iter().zip(schema.fields()).map(present).collect::<Result<_, _>>()?;
        let rows = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        Ok(RecordBatch::try_new_with_options(schema, columns, &rows)?)
    }
}
