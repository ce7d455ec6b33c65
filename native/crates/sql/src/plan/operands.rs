//! Settling the types of some operands before DataFusion does. It compares a time with text in nanoseconds, which
//! reach only from 1677 to 2262, and a Float32 with a number as Float64, where 0.1 is not 0.1.

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::functions::core::expr_fn::coalesce;
use datafusion::functions::regex::expr_fn::regexp_replace;
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{Cast, Expr, ExprSchemable, LogicalPlan, Operator, cast, lit, try_cast};
use datafusion::optimizer::AnalyzerRule;

use sedonaj_formats::cube::CALENDAR;

use super::search::has_expression;
use super::short_forms::{decide, is_undecided};
use crate::udf::{CalendarPart, constant_of};

/// The days that some calendars of cubes have and ours may lack, in the text that stands for their times.
const LATE_FEBRUARY: &str = r"^(\d+-)02-(?:29|30)(T[\d:.]+)$";

#[derive(Debug)]
pub struct FitOperands;

impl AnalyzerRule for FitOperands {
    fn name(&self) -> &str {
        "fit_operands"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let mut changed = false;
        let fit_node = |node: LogicalPlan| {
            let node = fit_expressions(node)?;
            changed |= node.transformed;
            if changed { node.data.recompute_schema().map(Transformed::yes) } else { Ok(node) }
        };
        Ok(plan.transform_up_with_subqueries(fit_node)?.data)
    }
}

fn fit_expressions(node: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    if !has_expression(&node, |expr| expr.exists(|expr| Ok(is_candidate(expr))).unwrap_or(false)) {
        return Ok(Transformed::no(node));
    }
    let (schema, names) = (merge_schema(&node.inputs()), NamePreserver::new(&node));
    let keeps_names = !matches!(node, LogicalPlan::Sort(_) | LogicalPlan::Values(_));
    let mut renamed = |expr: Expr| {
        let name = keeps_names.then(|| names.save(&expr));
        let fitted = expr.transform_up(|expr| Ok(fit(expr, &schema)))?;
        Ok(match name {
            Some(name) if fitted.transformed => fitted.update_data(|expr| name.restore(expr)),
            _ => fitted,
        })
    };
    node.map_expressions(|expr| match expr {
        Expr::GroupingSet(_) => expr.map_children(&mut renamed),
        _ => renamed(expr),
    })
}

fn is_candidate(expr: &Expr) -> bool {
    use Operator::{Eq, Gt, GtEq, IsDistinctFrom, IsNotDistinctFrom, Lt, LtEq, NotEq};
    match expr {
        Expr::BinaryExpr(binary) => {
            matches!(binary.op, Eq | NotEq | Lt | LtEq | Gt | GtEq | IsDistinctFrom | IsNotDistinctFrom)
        }
        Expr::Between(_) | Expr::InList(_) => true,
        Expr::Case(case) => case.expr.is_some(),
        Expr::ScalarFunction(call) => matches!(call.name(), "date_trunc" | "date_part"),
        _ => is_undecided(expr),
    }
}

fn fit(mut expr: Expr, schema: &DFSchema) -> Transformed<Expr> {
    if !is_candidate(&expr) {
        return Transformed::no(expr);
    }
    if is_undecided(&expr) {
        decide(&mut expr, schema);
        return Transformed::yes(expr);
    }
    let is_read = match &mut expr {
        Expr::BinaryExpr(binary) => {
            read_as_time(&mut binary.left, [&*binary.right], schema)
                || read_as_time(&mut binary.right, [&*binary.left], schema)
        }
        Expr::Between(between) => read_as_time(&mut between.expr, [&*between.low, &*between.high], schema),
        Expr::InList(list) => read_as_time(&mut list.expr, &list.list, schema),
        _ => false,
    };
    let changed = match &mut expr {
        Expr::BinaryExpr(binary) => {
            fit_to(&binary.left, [&mut *binary.right], schema) || fit_to(&binary.right, [&mut *binary.left], schema)
        }
        Expr::Between(between) => fit_to(&between.expr, [&mut *between.low, &mut *between.high], schema),
        Expr::InList(list) => fit_to(&list.expr, &mut list.list, schema),
        Expr::Case(case) => (case.expr.as_ref())
            .is_some_and(|value| fit_to(value, case.when_then_expr.iter_mut().map(|(when, _)| &mut **when), schema)),
        Expr::ScalarFunction(call) => match of_text_time(call, schema) {
            Some(fitted) => return Transformed::yes(fitted),
            None => false,
        },
        _ => false,
    };
    Transformed::new_transformed(expr, changed || is_read)
}

/// Gives each of `others` the type in which to compare it with `value`, and says whether any has changed.
fn fit_to<'a>(value: &Expr, others: impl IntoIterator<Item = &'a mut Expr>, schema: &DFSchema) -> bool {
    let Ok(value_type) = value.get_type(schema) else { return false };
    let mut changed = false;
    for other in others {
        let fitted = match &value_type {
            DataType::Float32 => as_shown_float(other),
            DataType::Timestamp(unit, zone) if *unit != TimeUnit::Nanosecond => {
                as_microseconds(other, &DataType::Timestamp(TimeUnit::Microsecond, zone.clone()), schema)
            }
            _ => None,
        };
        if let Some(fitted) = fitted {
            (*other, changed) = (fitted, true);
        }
    }
    changed
}

/// The Float32 that is printed as this constant, if there is one.
fn as_shown_float(constant: &Expr) -> Option<Expr> {
    let &ScalarValue::Float64(Some(number)) = constant_of(constant)? else { return None };
    let narrow = number as f32;
    (narrow.to_string().parse() == Ok(number)).then(|| lit(narrow))
}

fn as_microseconds(time: &Expr, wanted: &DataType, schema: &DFSchema) -> Option<Expr> {
    match time.get_type(schema).ok()? {
        text if text.is_string() => Some(cast(time.clone(), wanted.clone())),
        DataType::Date32 | DataType::Date64 if matches!(wanted, DataType::Timestamp(_, None)) => {
            Some(cast(time.clone(), wanted.clone()))
        }
        // A column keeps its nanoseconds. `TIMESTAMP '…'` is a cast, which must not pass through them.
        DataType::Timestamp(TimeUnit::Nanosecond, zone) if !time.any_column_refs() && !time.contains_outer() => {
            let uncast = match time {
                Expr::Cast(Cast { expr, .. }) if expr.get_type(schema).is_ok_and(|from| !from.is_numeric()) => expr,
                _ => time,
            };
            Some(cast(uncast.clone(), DataType::Timestamp(TimeUnit::Microsecond, zone)))
        }
        _ => None,
    }
}

fn is_text_column(time: &Expr, schema: &DFSchema) -> bool {
    time.any_column_refs() && time.get_type(schema).is_ok_and(|text| text.is_string())
}

fn as_time(text: Expr) -> Expr {
    cast(text, DataType::Timestamp(TimeUnit::Microsecond, None))
}

/// Lets a time that is text be compared with dates and timestamps, and says whether it is one. A day that our February
/// lacks comes after all of its own.
fn read_as_time<'a>(text: &mut Expr, others: impl IntoIterator<Item = &'a Expr>, schema: &DFSchema) -> bool {
    let is_time = |other: &Expr| {
        matches!(other.get_type(schema), Ok(DataType::Timestamp(_, None) | DataType::Date32 | DataType::Date64))
    };
    let is_read = is_text_column(text, schema) && others.into_iter().any(is_time);
    if is_read {
        let march = as_time(regexp_replace(text.clone(), lit(LATE_FEBRUARY), lit("${1}03-01T00:00:00"), None));
        let own = try_cast(text.clone(), DataType::Timestamp(TimeUnit::Microsecond, None));
        *text = coalesce(vec![own, march - lit(ScalarValue::DurationMicrosecond(Some(1)))]);
    }
    is_read
}

/// `date_part` or `date_trunc` of a time that is text, such that it works in any year and on 30 February.
fn of_text_time(call: &ScalarFunction, schema: &DFSchema) -> Option<Expr> {
    let [unit, time] = &call.args[..] else { return None };
    let (name, truncates) = (constant_of(unit)?.try_as_str()??.to_ascii_lowercase(), call.name() == "date_trunc");
    let own_function =
        || Some(CalendarPart::functions().into_iter().find(|own| own.name() == name)?.call(vec![time.clone()]));
    let replaced = |pattern: &str, by: &str| regexp_replace(time.clone(), lit(pattern), lit(by), None);
    let is_of_calendar = || time.metadata(schema).is_ok_and(|metadata| metadata.inner().contains_key(CALENDAR));
    match (&*name, truncates) {
        _ if !is_text_column(time, schema) => None,
        ("day", false) => own_function(),
        ("year" | "quarter" | "month", _) | ("hour" | "minute" | "second", false) => {
            Some(call.func.call(vec![unit.clone(), as_time(replaced(LATE_FEBRUARY, "${1}02-28${2}"))]))
        }
        // No timestamp could stand for such a day, so it stays text.
        ("day", true) if is_of_calendar() => Some(replaced("T.*", "T00:00:00")),
        ("hour", true) if is_of_calendar() => Some(replaced(":.*", ":00:00")),
        _ => None,
    }
}
