//! Turning the calls in expressions into columns of stacked nodes.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::common::Column;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{BinaryExpr, Case, Expr, LogicalPlan, Operator, Projection, lit, when};
use itertools::{Either, Itertools};
use sedonaj_functions::function::Function;

use super::evaluate::Evaluate;
use super::once;
use super::rewrite::filtered;
use super::search::{call_of, calls_any, has_lifted_call, has_side_effect};
use crate::exec::{Call, Mode};

/// What computes a column.
enum Source {
    Call(Call<Expr>),
    /// One of DataFusion's functions, under the column's name.
    Volatile(Expr),
}

struct Lifted {
    source: Source,
    name: String,
    /// The pending columns that it takes.
    inputs: Vec<String>,
    /// How many nodes of pending columns must lie beneath its own.
    level: usize,
}

pub struct Lifter<'a> {
    plan: LogicalPlan,
    /// Calls that are not in `plan` yet.
    pending: Vec<Lifted>,
    /// The columns of each call, with the conditions under which they are computed.
    known: HashMap<Expr, Vec<(Vec<Expr>, Expr)>>,
    /// The conditions under which the expression in hand is evaluated, outermost first.
    guards: Vec<Expr>,
    columns: &'a mut usize,
}

impl<'a> Lifter<'a> {
    /// If `input` is a filter, its calls are lifted too, and serve again for those that come later.
    pub fn over(input: LogicalPlan, columns: &'a mut usize) -> Result<Self> {
        let (plan, conjuncts) = match input {
            LogicalPlan::Filter(filter) if has_lifted_call(&filter.predicate) => {
                (Arc::unwrap_or_clone(filter.input), split_conjunction_owned(filter.predicate))
            }
            _ => (input, Vec::new()),
        };
        let (mut costly, cheap): (Vec<_>, Vec<_>) = conjuncts.into_iter().partition(has_lifted_call);
        costly.sort_by_key(|conjunct| calls_any(conjunct, Function::reads_pixels));
        let mut lifter = Self {
            plan: filtered(plan, cheap)?,
            pending: Vec::new(),
            known: HashMap::new(),
            guards: Vec::new(),
            columns,
        };
        for conjunct in costly {
            let conjunct = lifter.lift(conjunct)?;
            lifter.stack()?;
            lifter.plan = filtered(lifter.plan, vec![conjunct])?;
        }
        Ok(lifter)
    }

    /// The input, with a column for each lifted call.
    pub fn finish(mut self) -> Result<LogicalPlan> {
        self.stack()?;
        Ok(self.plan)
    }

    /// The expression with columns in place of its calls.
    pub fn lift(&mut self, expr: Expr) -> Result<Expr> {
        if has_lifted_call(&expr) { self.rewrite(expr) } else { Ok(expr) }
    }

    /// Volatile calls become columns too, so that a condition answers the same wherever it guards.
    fn rewrite(&mut self, expr: Expr) -> Result<Expr> {
        if !has_lifted_call(&expr) && !expr.is_volatile() {
            return Ok(expr);
        }
        if let Some(call) = once::marked(&expr) {
            return self.lift_once(call.clone(), expr);
        }
        let outer = self.guards.len();
        let lifted = match expr {
            Expr::Lambda(_) => expr,
            Expr::Case(case) => self.lift_case(case)?,
            Expr::BinaryExpr(BinaryExpr { left, op: op @ (Operator::And | Operator::Or), right }) => {
                let in_order = has_lifted_call(&right) || has_side_effect(&left) || !has_lifted_call(&left);
                let (first, second) = if in_order { (left, right) } else { (right, left) };
                let first = self.rewrite(*first)?;
                self.guards.push(if op == Operator::And {
                    first.clone().is_not_false()
                } else {
                    first.clone().is_not_true()
                });
                Expr::BinaryExpr(BinaryExpr::new(Box::new(first), op, Box::new(self.rewrite(*second)?)))
            }
            Expr::AggregateFunction(mut aggregate) if aggregate.params.filter.is_some() => {
                aggregate.params.filter = self.guard_by_filter(aggregate.params.filter.take())?;
                self.lift_children(Expr::AggregateFunction(aggregate))?
            }
            // Its partitions and order need every row, so only its arguments are guarded.
            Expr::WindowFunction(mut window) if window.params.filter.is_some() => {
                window.params.filter = self.guard_by_filter(window.params.filter.take())?;
                window.params.args = window.params.args.drain(..).map(|arg| self.rewrite(arg)).try_collect()?;
                self.guards.truncate(outer);
                self.lift_children(Expr::WindowFunction(window))?
            }
            _ => {
                let expr = self.lift_children(expr)?;
                self.column_for(expr)?
            }
        };
        self.guards.truncate(outer);
        Ok(lifted)
    }

    fn lift_children(&mut self, expr: Expr) -> Result<Expr> {
        Ok(expr.map_children(|child| self.rewrite(child).map(Transformed::yes))?.data)
    }

    fn lift_case(&mut self, case: Case) -> Result<Expr> {
        let operand = case.expr.map(|operand| self.rewrite(*operand)).transpose()?;
        let mut branches = Vec::new();
        for (test, result) in case.when_then_expr {
            let test = self.rewrite(*test)?;
            let holds = operand.clone().map_or_else(|| test.clone(), |operand| operand.eq(test.clone()));
            let outer = self.guards.len();
            self.guards.push(holds.clone().is_true());
            branches.push((Box::new(test), Box::new(self.rewrite(*result)?)));
            self.guards.truncate(outer);
            self.guards.push(holds.is_not_true());
        }
        let otherwise = case.else_expr.map(|result| self.rewrite(*result)).transpose()?;
        Ok(Expr::Case(Case::new(operand.map(Box::new), branches, otherwise.map(Box::new))))
    }

    /// Lifts an aggregate's `FILTER`, which then guards what follows.
    fn guard_by_filter(&mut self, filter: Option<Box<Expr>>) -> Result<Option<Box<Expr>>> {
        let filter = filter.map(|filter| self.rewrite(*filter)).transpose()?;
        self.guards.extend(filter.clone().map(Expr::is_true));
        Ok(filter.map(Box::new))
    }

    /// The one column of a volatile call, for all copies of its mark.
    fn lift_once(&mut self, call: Expr, marked: Expr) -> Result<Expr> {
        if let Some(column) = self.known_column(&marked) {
            return Ok(column);
        }
        let (column, guards) = match self.rewrite(call)? {
            column @ Expr::Column(_) => (column, self.guards.clone()),
            // Such as `random()`, which does no harm in rows that do not need it.
            call => (self.add(|column| Source::Volatile(call.alias(column))), Vec::new()),
        };
        self.known.entry(marked).or_default().push((guards, column.clone()));
        Ok(column)
    }

    fn known_column(&self, call: &Expr) -> Option<Expr> {
        let (_, column) = self.known.get(call)?.iter().find(|(guards, _)| self.guards.starts_with(guards))?;
        Some(column.clone())
    }

    fn column_for(&mut self, expr: Expr) -> Result<Expr> {
        let call = match &expr {
            Expr::ScalarFunction(call) if call_of(&expr).is_some_and(|(function, _)| function.is_lifted()) => call,
            _ => return Ok(expr),
        };
        if let Some(column) = self.known_column(&expr) {
            return Ok(column);
        }
        // Nested, so that each condition is evaluated only where those before it hold.
        let mut guards = self.guards.iter().rev().cloned();
        let guard =
            guards.next().map(|last| guards.try_fold(last, |inner, outer| when(outer, inner).otherwise(lit(false))));
        let (udf, args, guard) = (call.func.clone(), call.args.clone(), guard.transpose()?);
        let column = self.add(|column| Source::Call(Call { udf, args, guard, column }));
        if !expr.is_volatile() {
            self.known.entry(expr).or_default().push((self.guards.clone(), column.clone()));
        }
        Ok(column)
    }

    fn add(&mut self, source_of: impl FnOnce(String) -> Source) -> Expr {
        *self.columns += 1;
        let name = format!("__lifted_{}", self.columns);
        let source = source_of(name.clone());
        let taken = match &source {
            Source::Call(call) => call.exprs().flat_map(Expr::column_refs).collect(),
            Source::Volatile(expr) => expr.column_refs(),
        };
        let beneath = self.pending.iter().filter(|lifted| taken.iter().any(|column| column.name == lifted.name));
        let level = beneath.clone().map(|lifted| lifted.level + 1).max().unwrap_or(0);
        let inputs = beneath.map(|lifted| lifted.name.clone()).collect();
        self.pending.push(Lifted { source, name: name.clone(), inputs, level });
        Expr::Column(Column::from_name(name))
    }

    /// Adds a node for each level and mode of the pending columns.
    fn stack(&mut self) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        let needed = pending.iter().flat_map(|lifted| lifted.inputs.clone()).collect_vec();
        let place = |lifted: &Lifted| match &lifted.source {
            Source::Volatile(_) => (lifted.level, None),
            Source::Call(call) => match Mode::of(call.function()) {
                // Pixels that no other call needs come last, so that they pass through no further operator of ours.
                Mode::Sliced if !needed.contains(&lifted.name) => (usize::MAX, Some(Mode::Sliced)),
                mode => (lifted.level, Some(mode)),
            },
        };
        for (_, together) in &pending.into_iter().sorted_by_key(place).chunk_by(place) {
            let (calls, volatile): (Vec<_>, Vec<_>) = together.partition_map(|lifted| match lifted.source {
                Source::Call(call) => Either::Left(call),
                Source::Volatile(expr) => Either::Right(expr),
            });
            let input = std::mem::take(&mut self.plan);
            self.plan = if calls.is_empty() {
                let exprs = input.schema().columns().into_iter().map(Expr::Column).chain(volatile).collect();
                LogicalPlan::Projection(Projection::try_new(exprs, Arc::new(input))?)
            } else {
                Evaluate::over(input, calls)?
            };
        }
        Ok(())
    }
}
