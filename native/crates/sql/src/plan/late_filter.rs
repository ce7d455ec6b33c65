//! Keeping predicates on pixels above a join, so that no pixel is read for a row that the join drops.

use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::error::Result;
use datafusion::logical_expr::utils::{conjunction, split_conjunction_owned};
use datafusion::logical_expr::{Expr, Filter, Join, JoinType, LogicalPlan};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};
use sedonaj_functions::function::Function;

use super::rewrite::filtered;
use super::search::calls_any;
use crate::settings::Settings;

/// DataFusion's filter push-down, which this shows only the cheap predicates at a join.
#[derive(Debug)]
pub struct LatePixelFilters(pub Arc<dyn OptimizerRule + Send + Sync>);

impl OptimizerRule for LatePixelFilters {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        self.0.apply_order()
    }

    fn rewrite(&self, plan: LogicalPlan, config: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let parted = if Settings::of(&config.options()).unoptimized { None } else { without_pixel_predicates(&plan)? };
        let Some((late, rest)) = parted else { return self.0.rewrite(plan, config) };
        let rest = self.0.rewrite(rest, config)?.data;
        Ok(Transformed::yes(LogicalPlan::Filter(Filter::try_new(late, Arc::new(rest))?)))
    }
}

/// The conjuncts that read pixels, and the others. Correlated ones stay with DataFusion.
pub fn split_by_cost(predicate: Option<Expr>) -> (Vec<Expr>, Vec<Expr>) {
    let conjuncts = predicate.into_iter().flat_map(split_conjunction_owned);
    conjuncts.partition(|conjunct| calls_any(conjunct, Function::reads_pixels) && !conjunct.contains_outer())
}

fn without_pixel_predicates(plan: &LogicalPlan) -> Result<Option<(Expr, LogicalPlan)>> {
    let (above, join) = match plan {
        LogicalPlan::Filter(filter) => (Some(&filter.predicate), &*filter.input),
        _ => (None, plan),
    };
    let LogicalPlan::Join(join) = join else { return Ok(None) };
    let (mut late, cheap_above) = split_by_cost(above.cloned());
    let (late_on, cheap_on) = split_by_cost(join.filter.clone());
    let drops_rows = match join.join_type {
        JoinType::Inner => {
            let joins = |conjunct: &Expr| {
                let columns = conjunct.column_refs();
                [&join.left, &join.right]
                    .iter()
                    .all(|side| columns.iter().any(|column| side.schema().has_column(column)))
            };
            !join.on.is_empty() || cheap_on.iter().chain(&cheap_above).any(joins)
        }
        JoinType::LeftSemi | JoinType::RightSemi | JoinType::LeftAnti | JoinType::RightAnti => true,
        _ => false,
    };
    let mut join: Join = join.clone();
    if join.join_type == JoinType::Inner && !late_on.is_empty() {
        late.extend(late_on);
        join.filter = conjunction(cheap_on);
    }
    let Some(late) = conjunction(late).filter(|_| drops_rows) else { return Ok(None) };
    Ok(Some((late, filtered(LogicalPlan::Join(join), cheap_above)?)))
}
