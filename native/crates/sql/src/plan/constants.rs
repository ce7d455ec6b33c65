//! Opening constant locations once per execution, so that `RS_FromPath('a.tif')` is a scalar.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{FieldRef, Schema};
use datafusion::catalog::Session;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::error::Result;
use datafusion::logical_expr::expr::FieldMetadata;
use datafusion::logical_expr::{Expr, LogicalPlan, Volatility};
use datafusion::physical_expr::PhysicalExpr;
use futures::StreamExt;
use itertools::Itertools;
use parking_lot::Mutex;
use sedonaj_functions::function::{Args, Body, Function, Work};
use sedonaj_reader::Query;

use super::rewrite::map_expressions;
use super::search::call_of;
use crate::exec::evaluate;
use crate::session::query_of;
use crate::udf::{Parameter, Slot, Value};

const OPENED_AT_ONCE: usize = 64;

/// In the configuration of a plan that is to run many times, whose constants each run works out anew.
#[derive(Default)]
pub struct Constants {
    /// Each round needs those before it.
    rounds: Mutex<Vec<Round>>,
}

type Round = Arc<[(Constant, Arc<Slot>)]>;

impl Constants {
    /// Whether all have a value.
    pub async fn work_out(&self, query: &Query) -> bool {
        let rounds = self.rounds.lock().clone();
        for round in rounds {
            let values = values_of(round.iter().map(|(call, _)| call).collect(), query).await;
            if values.contains(&None) {
                return false;
            }
            round.iter().zip(values).for_each(|((_, slot), value)| slot.set(value));
        }
        true
    }

    pub fn forget(&self) {
        self.rounds.lock().iter().flat_map(|round| &**round).for_each(|(_, slot)| slot.set(None));
    }
}

/// Also folds what is computed from the opened rasters. A call that fails is left in place, to fail
/// only if a row needs it.
pub async fn fold(mut plan: LogicalPlan, session: &dyn Session) -> Result<LogicalPlan> {
    let (query, later) = (query_of(session.config()), session.config().get_extension::<Constants>());
    let is_foldable = |expr: &Expr| is_foldable(expr, later.is_some());
    let mut values: HashMap<Expr, Option<Expr>> = HashMap::new();
    loop {
        let mut calls = HashSet::new();
        plan.apply_with_subqueries(|node| {
            node.apply_expressions(|expr| {
                expr.apply(|expr| {
                    if is_foldable(expr) && !values.contains_key(expr) {
                        calls.insert(expr.clone());
                    }
                    Ok(TreeNodeRecursion::Continue)
                })
            })
        })?;
        if calls.is_empty() {
            return Ok(plan);
        }
        let round: Vec<_> = calls.iter().map(|call| Constant::of(call, session)).try_collect()?;
        let folded = match &later {
            Some(later) => {
                let round: Arc<[_]> = round.into_iter().map(|call| (call, Arc::<Slot>::default())).collect();
                later.rounds.lock().push(round.clone());
                let stand_in = |((call, slot), number): (&(Constant, Arc<Slot>), usize)| {
                    let field = call.function.declared.returns.clone().with_name(format!("constant {number}"));
                    Some(Parameter::new(number, field, Value::Later(slot.clone())).call())
                };
                round.iter().zip(values.len()..).map(stand_in).collect_vec()
            }
            None => {
                let literal = |(value, call): (Option<ScalarValue>, &Constant)| {
                    let metadata = FieldMetadata::from(&call.function.declared.returns);
                    Some(Expr::Literal(value?, Some(metadata).filter(|metadata| !metadata.is_empty())))
                };
                values_of(round.iter().collect(), &query).await.into_iter().zip(&round).map(literal).collect()
            }
        };
        values.extend(calls.into_iter().zip(folded));
        let replace = |expr: Expr| match is_foldable(&expr).then(|| values.get(&expr)?.clone()).flatten() {
            Some(value) => Ok(Transformed::yes(value)),
            None => Ok(Transformed::no(expr)),
        };
        plan = plan.transform_up_with_subqueries(|node| map_expressions(node, |expr| expr.transform_up(replace)))?.data;
    }
}

/// For `later`, a call that needs no operator stays where it is.
fn is_foldable(expr: &Expr, later: bool) -> bool {
    call_of(expr).is_some_and(|(function, args)| {
        let cheap = function.does(Work::Opens) || matches!(function.body, Body::Computes(_));
        let are_constant = match later {
            true => function.is_lifted() && !args.iter().any(|arg| arg.exists(|part| Ok(varies(part))).unwrap_or(true)),
            false => args.iter().all(|arg| arg.as_literal().is_some()),
        };
        cheap && function.declared.whole_bands.is_empty() && are_constant
    })
}

/// Whether it may differ from row to row, or needs an operator, though its arguments do not.
fn varies(expr: &Expr) -> bool {
    match expr {
        _ if let Some((function, _)) = call_of(expr) => function.is_lifted() || function.reads_pixels(),
        Expr::ScalarFunction(call) => call.func.signature().volatility != Volatility::Immutable,
        Expr::Literal(..) | Expr::Cast(_) | Expr::BinaryExpr(_) | Expr::Negative(_) | Expr::Alias(_) => false,
        _ => true,
    }
}

struct Constant {
    function: Arc<Function>,
    args: Vec<(Arc<dyn PhysicalExpr>, FieldRef)>,
}

impl Constant {
    fn of(call: &Expr, session: &dyn Session) -> Result<Self> {
        let (function, args) = call_of(call).expect("only calls are folded");
        let physical = |arg: &Expr| {
            let arg = match arg {
                Expr::Literal(value, metadata) => Arc::new(
                    datafusion::physical_expr::expressions::Literal::new_with_metadata(value.clone(), metadata.clone()),
                ),
                _ => session.create_physical_expr(arg.clone(), &DFSchema::empty())?,
            };
            Ok::<_, datafusion::error::DataFusionError>((arg.clone(), arg.return_field(&Schema::empty())?))
        };
        Ok(Self { function: function.clone(), args: args.iter().map(physical).try_collect()? })
    }

    async fn value(&self, query: &Query) -> Option<ScalarValue> {
        let one_row = arrow::array::RecordBatchOptions::new().with_row_count(Some(1));
        let row = RecordBatch::try_new_with_options(Schema::empty().into(), Vec::new(), &one_row).ok()?;
        let arrays =
            self.args.iter().map(|(arg, field)| Some((arg.evaluate(&row).ok()?.into_array(1).ok()?, field.clone())));
        let args = Args::new(self.function.clone(), arrays.collect::<Option<_>>()?, 1).ok()?;
        if !args.has_small_results().ok()? {
            return None;
        }
        ScalarValue::try_from_array(&evaluate(vec![args], query).await.ok()?[0], 0).ok()
    }
}

async fn values_of(calls: Vec<&Constant>, query: &Query) -> Vec<Option<ScalarValue>> {
    let values = calls.into_iter().map(|call| call.value(query)).collect_vec();
    futures::stream::iter(values).buffered(OPENED_AT_ONCE).boxed().collect().await
}
