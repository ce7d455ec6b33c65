//! Physical plans that run again with new values, for the small queries whose planning would be most of their time.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use datafusion::catalog::MemTable;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::source_as_provider;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, SessionState, TaskContext};
use datafusion::logical_expr::{Expr, LogicalPlan, Volatility};
use datafusion::physical_plan::execution_plan::reset_plan_states;
use datafusion::physical_plan::{ExecutionPlan, execute_stream};
use parking_lot::Mutex;

use crate::plan::{Constants, any_node, has_expression, has_writes};
use crate::session::query_of;
use crate::settings::Settings;
use crate::statement::Parameters;
use crate::udf::{FunctionUdf, Parameter, Slot, Value};

/// Over more, what the optimiser makes of the values is worth its time.
const MOST_ROWS: usize = 10_000;
const MOST_LITERAL_BYTES: usize = 64 << 10;
const MOST_IDLE: usize = 16;

/// The plan, with these in the places of its parameters.
pub fn with_values(plan: &LogicalPlan, value: impl Fn(usize) -> Value) -> Result<LogicalPlan> {
    let replace = |expr: Expr| match Parameter::of(&expr) {
        Some(parameter) => Ok(Transformed::yes(parameter.with(value(parameter.place)).call())),
        None => Ok(Transformed::no(expr)),
    };
    Ok(plan.clone().transform_up_with_subqueries(|node| node.map_expressions(|expr| expr.transform_up(replace)))?.data)
}

/// It serves one run at a time, since its expressions read its slots.
struct Compiled {
    slots: Vec<Arc<Slot>>,
    constants: Arc<Constants>,
    plan: Arc<dyn ExecutionPlan>,
}

/// Those of one kept plan.
pub struct Pool {
    /// `None` once no more are to be made.
    idle: Mutex<Option<Vec<Compiled>>>,
    has_run: AtomicBool,
}

impl Pool {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { idle: Mutex::new(Some(Vec::new())), has_run: AtomicBool::new(false) })
    }

    pub fn close(&self) {
        self.idle.lock().take();
    }

    pub fn take(self: &Arc<Self>) -> Option<Lent> {
        Some(Lent { compiled: Some(self.idle.lock().as_mut()?.pop()?), pool: self.clone() })
    }

    /// Makes one more, from the second run on, if the plan suits.
    pub async fn grow(self: &Arc<Self>, plan: &LogicalPlan, values: usize, state: &SessionState) -> Option<Lent> {
        if !self.has_run.swap(true, Relaxed) || self.idle.lock().is_none() {
            return None;
        }
        let Some(compiled) = compile(plan, values, state.clone()).await else {
            self.close();
            return None;
        };
        Some(Lent { compiled: Some(compiled), pool: self.clone() })
    }
}

async fn compile(plan: &LogicalPlan, values: usize, mut state: SessionState) -> Option<Compiled> {
    let holds = |plan: &LogicalPlan, wanted: fn(&Expr) -> bool| {
        any_node(plan, |node| has_expression(node, |expr| expr.exists(|expr| Ok(wanted(expr))).unwrap_or(true)))
    };
    if Settings::of(state.config_options()).unoptimized || has_writes(plan) || holds(plan, belongs_to_one_run) {
        return None;
    }
    let (slots, constants): (Vec<Arc<Slot>>, Arc<Constants>) =
        ((0..values).map(|_| Arc::default()).collect(), Arc::default());
    state.config_mut().set_extension(constants.clone());
    // Such a filter holds what one run has seen.
    state.config_mut().options_mut().set("datafusion.optimizer.enable_dynamic_filter_pushdown", "false").ok()?;
    let plan = state.optimize(&with_values(plan, |place| Value::Later(slots[place].clone())).ok()?).ok()?;
    let is_bulky = |expr: &Expr| expr.as_literal().is_some_and(|value| value.size() > MOST_LITERAL_BYTES);
    if any_node(&plan, |node| !suits(node)) || holds(&plan, is_bulky) {
        return None;
    }
    Some(Compiled { slots, constants, plan: state.query_planner().create_physical_plan(&plan, &state).await.ok()? })
}

/// As `now()` does, and an aggregate's constant, which DataFusion wants as a literal.
fn belongs_to_one_run(expr: &Expr) -> bool {
    let is_given =
        |arg: &Expr| !arg.any_column_refs() && arg.exists(|part| Ok(Parameter::of(part).is_some())).unwrap_or(true);
    match expr {
        Expr::ScalarFunction(call) => {
            call.func.signature().volatility == Volatility::Stable && FunctionUdf::function_of(&call.func).is_none()
        }
        Expr::AggregateFunction(call) => call.params.args.iter().any(is_given),
        _ => false,
    }
}

fn suits(node: &LogicalPlan) -> bool {
    use LogicalPlan::*;
    let rows = |table: &MemTable| -> Option<usize> {
        let partitions = table.batches.iter().map(|partition| partition.try_read().ok());
        partitions.map(|batches| Some(batches?.iter().map(|batch| batch.num_rows()).sum::<usize>())).sum()
    };
    match node {
        EmptyRelation(_) | Values(_) | Projection(_) | Filter(_) | SubqueryAlias(_) | Limit(_) | Sort(_) => true,
        Aggregate(_) | Unnest(_) | Union(_) => true,
        Join(join) => join.filter.is_none(),
        TableScan(scan) => source_as_provider(&scan.source)
            .is_ok_and(|table| table.downcast_ref().and_then(rows).is_some_and(|rows| rows <= MOST_ROWS)),
        _ => false,
    }
}

/// Goes back to its pool when dropped. What is then left of its run is being cancelled, and nobody sees its rows.
pub struct Lent {
    compiled: Option<Compiled>,
    pool: Arc<Pool>,
}

impl Lent {
    /// `None` if a constant fails, which an ordinary plan leaves to the rows that need it.
    pub async fn run(
        &self,
        values: &Parameters,
        context: Arc<TaskContext>,
    ) -> Result<Option<SendableRecordBatchStream>> {
        let Compiled { slots, constants, plan } = self.compiled.as_ref().expect("only the drop takes it");
        slots.iter().zip(values).for_each(|(slot, (_, value))| slot.set(Some(value.clone())));
        if !constants.work_out(&query_of(context.session_config())).await {
            return Ok(None);
        }
        execute_stream(reset_plan_states(plan.clone())?, context).map(Some)
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        let Some(compiled) = self.compiled.take() else { return };
        compiled.slots.iter().for_each(|slot| slot.set(None));
        compiled.constants.forget();
        if let Some(idle) = self.pool.idle.lock().as_mut().filter(|idle| idle.len() < MOST_IDLE) {
            idle.push(compiled);
        }
    }
}
