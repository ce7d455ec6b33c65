//! The logical node for lifted calls, which becomes an `EnsureLoadedExec`.

use std::cmp::Ordering;
use std::fmt::Formatter;
use std::sync::Arc;

use arrow::datatypes::{Field, FieldRef, Fields, Schema};
use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::{DFSchema, DFSchemaRef};
use datafusion::error::Result;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::{Expr, Extension, LogicalPlan, UserDefinedLogicalNode, UserDefinedLogicalNodeCore};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_planner::{ExtensionPlanner, PhysicalPlanner};
use itertools::Itertools;

use crate::exec::{Call, EnsureLoadedExec};

/// Gives its input's columns, and then one for each call.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Evaluate {
    input: LogicalPlan,
    calls: Vec<Call<Expr>>,
    schema: DFSchemaRef,
}

impl Evaluate {
    pub fn over(input: LogicalPlan, calls: Vec<Call<Expr>>) -> Result<LogicalPlan> {
        Ok(LogicalPlan::Extension(Extension { node: Arc::new(Self::new(input, calls)?) }))
    }

    fn new(input: LogicalPlan, calls: Vec<Call<Expr>>) -> Result<Self> {
        let results = calls.iter().map(|call| call.function().declared.returns.clone().with_name(&call.column));
        let schema = input.schema().join(&DFSchema::from_unqualified_fields(results.collect(), Default::default())?)?;
        Ok(Self { input, calls, schema: Arc::new(schema) })
    }
}

impl PartialOrd for Evaluate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (&self.input, &self.calls).partial_cmp(&(&other.input, &other.calls))
    }
}

impl UserDefinedLogicalNodeCore for Evaluate {
    fn name(&self) -> &str {
        "Evaluate"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        &self.schema
    }

    fn expressions(&self) -> Vec<Expr> {
        self.calls.iter().flat_map(Call::exprs).cloned().collect()
    }

    fn fmt_for_explain(&self, formatter: &mut Formatter) -> std::fmt::Result {
        write!(formatter, "Evaluate: {}", self.calls.iter().format(", "))
    }

    fn with_exprs_and_inputs(&self, exprs: Vec<Expr>, mut inputs: Vec<LogicalPlan>) -> Result<Self> {
        let (input, mut exprs) = (inputs.swap_remove(0), exprs.into_iter());
        let mut next = |_: &Expr| Ok(exprs.next().expect("there is one for each of `expressions`"));
        let calls = self.calls.iter().map(|call| call.map(&mut next)).try_collect()?;
        // Every walk that rewrites a plan comes through here.
        match Arc::ptr_eq(input.schema(), self.input.schema()) {
            true => Ok(Self { input, calls, schema: self.schema.clone() }),
            false => Self::new(input, calls),
        }
    }
}

pub struct EvaluatePlanner;

#[async_trait]
impl ExtensionPlanner for EvaluatePlanner {
    async fn plan_extension(
        &self,
        planner: &dyn PhysicalPlanner,
        node: &dyn UserDefinedLogicalNode,
        _: &[&LogicalPlan],
        inputs: &[Arc<dyn ExecutionPlan>],
        session: &dyn Session,
        context: &PhysicalPlanningContext,
    ) -> Result<Option<Arc<dyn ExecutionPlan>>> {
        let Some(Evaluate { input, calls, schema }) = node.as_any().downcast_ref() else { return Ok(None) };
        let physical = |expr: &Expr| planner.create_physical_expr(expr, input.schema(), session, context);
        let calls = calls.iter().map(|call| call.map(physical)).try_collect()?;
        // The input's batches have its physical types, and DataFusion wants the logical names.
        let given = inputs[0].schema();
        let field = |(index, logical): (usize, &FieldRef)| {
            Field::clone(given.fields().get(index).unwrap_or(logical)).with_name(logical.name())
        };
        let fields: Fields = schema.fields().iter().enumerate().map(field).collect();
        let schema = Arc::new(Schema::new_with_metadata(fields, schema.metadata().clone()));
        Ok(Some(Arc::new(EnsureLoadedExec::new(calls, inputs[0].clone(), schema)?)))
    }
}
