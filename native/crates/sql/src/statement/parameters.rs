//! Binding `$1`, `?` and `:name` in the syntax tree, because table functions run, and return types are settled,
//! before DataFusion would bind them. Values never pass through SQL text.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::Field;
use datafusion::common::ScalarValue;
use datafusion::execution::{FunctionRegistry, SessionState};
use datafusion::logical_expr::ScalarUDFImpl;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{self, GroupByExpr, OrderBy, OrderByKind};
use datafusion::sql::sqlparser::tokenizer::Span;
use itertools::Itertools;
use sedonaj_functions::geometry::import;
use sedonaj_model::{Error, Result};

use crate::error::from_datafusion;
use crate::udf::{Parameter, Slot, Value};

/// Each with its name: `$1`, or `$farm`.
pub type Parameters = Vec<(String, ScalarValue)>;

/// The first row of a batch whose columns have those names.
pub fn parameters(row: &RecordBatch) -> Result<Parameters> {
    let columns = row.columns().iter().zip(row.schema_ref().fields());
    let value = |column, field| ScalarValue::try_from_array(&import(column, field)?, 0).map_err(from_datafusion);
    columns.map(|(column, field)| Ok((field.name().clone(), value(column, field)?))).collect()
}

fn placeholder(expr: &ast::Expr) -> Option<&str> {
    let ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Placeholder(name), .. }) = expr else { return None };
    Some(name)
}

/// Numbers each `?` by its place in the text, which is not the order of a walk, and spells all names with `$`.
pub fn name_placeholders(statement: &mut Statement) {
    struct Each<F>(F);
    impl<F: FnMut(&mut String, Span)> ast::VisitorMut for Each<F> {
        type Break = Infallible;

        fn post_visit_expr(&mut self, expr: &mut ast::Expr) -> ControlFlow<Infallible> {
            if let ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Placeholder(name), span }) = expr {
                self.0(name, *span);
            }
            ControlFlow::Continue(())
        }
    }
    let mut marks = BTreeSet::new();
    let Ok(()) =
        super::visit(statement, &mut Each(|name: &mut String, span| marks.extend((name == "?").then_some(span))));
    let marks = Vec::from_iter(marks);
    let rename = |name: &mut String, span| match marks.binary_search(&span) {
        Ok(place) => *name = format!("${}", place + 1),
        Err(_) => name.replace_range(..1, "$"),
    };
    let Ok(()) = super::visit(statement, &mut Each(rename));
}

/// With a `slot`, binds only the types, and fails where the syntax itself needs a value.
pub fn bind(
    statement: &mut Statement,
    values: &Parameters,
    slot: Option<&Arc<Slot>>,
    state: &mut Cow<SessionState>,
) -> Result<()> {
    if matches!(statement, Statement::Statement(inner) if matches!(**inner, ast::Statement::Prepare { .. })) {
        return Ok(());
    }
    let mut binder = Binder { values, slot, highest: 0, functions: Vec::new() };
    super::visit(statement, &mut binder)?;
    let count = values.len();
    if binder.highest < count && values[0].0 == "$1" {
        return Err(Error::query(format!("{count} parameters were given, but the SQL has no ${count}")));
    }
    for function in binder.functions {
        state.to_mut().register_udf(Arc::new(function.into())).map_err(from_datafusion)?;
    }
    Ok(())
}

struct Binder<'a> {
    values: &'a Parameters,
    slot: Option<&'a Arc<Slot>>,
    highest: usize,
    functions: Vec<Parameter>,
}

impl<'a> Binder<'a> {
    fn find(&mut self, name: &str) -> Result<(usize, &'a ScalarValue)> {
        let numbered = name[1..].parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let is_named = |place: &usize| self.values.get(*place).is_some_and(|(own, _)| own == name);
        let place = numbered.filter(is_named).or_else(|| (0..self.values.len()).find(is_named)).ok_or_else(|| {
            let given = self.values.iter().map(|(name, _)| name).take(20).join(", ");
            Error::query(format!("{name} has no value: {} were given [{given}]", self.values.len()))
        })?;
        self.highest = self.highest.max(place + 1);
        Ok((place, &self.values[place].1))
    }

    fn bound(&mut self, name: &str, place: usize, value: &ScalarValue) -> ast::Expr {
        // `SET`, field names and CRSs need true literals.
        let literal = match (value, self.slot) {
            (ScalarValue::Null, _) => ast::Value::Null,
            (ScalarValue::Boolean(Some(flag)), None) => ast::Value::Boolean(*flag),
            (ScalarValue::Int64(Some(number @ 0..)), None) => ast::Value::Number(number.to_string(), false),
            (ScalarValue::Utf8(Some(text)) | ScalarValue::Utf8View(Some(text)), None) => {
                ast::Value::SingleQuotedString(text.clone())
            }
            (_, slot) => {
                let held = slot.map_or_else(|| Value::Known(value.clone()), |slot| Value::Later(slot.clone()));
                let parameter = Parameter::new(place, Field::new(name, value.data_type(), true), held);
                let call = super::call(parameter.name(), None);
                self.functions.push(parameter);
                return call;
            }
        };
        ast::Expr::Value(literal.into())
    }

    fn bind(&mut self, expr: &mut ast::Expr) -> Result<()> {
        if let Some(name) = placeholder(expr) {
            let (place, value) = self.find(name)?;
            *expr = self.bound(name, place, value);
        } else if let ast::Expr::InList { list, .. } = expr
            && let [only] = &list[..]
            && let Some(name) = placeholder(only)
            && let (_, ScalarValue::List(items)) = self.find(name)?
        {
            self.needs_values(true)?;
            let (items, mut bound) = (items.value(0), Vec::new());
            for item in 0..items.len() {
                let value = ScalarValue::try_from_array(&items, item).map_err(from_datafusion)?;
                let value = if value.is_null() { ScalarValue::Null } else { value };
                bound.push(self.bound(name, self.values.len() + self.functions.len(), &value));
            }
            *list = bound;
        }
        Ok(())
    }

    fn needs_values(&self, needs: bool) -> Result<()> {
        if needs && self.slot.is_some() { Err(Error::query("the plan depends on the values")) } else { Ok(()) }
    }
}

fn flow(outcome: Result<()>) -> ControlFlow<Error> {
    outcome.map_or_else(ControlFlow::Break, ControlFlow::Continue)
}

/// A number in `ORDER BY` or `GROUP BY` is the place of a column.
impl ast::VisitorMut for Binder<'_> {
    type Break = Error;

    fn pre_visit_query(&mut self, query: &mut ast::Query) -> ControlFlow<Error> {
        flow(self.needs_values(matches!(&query.order_by, Some(OrderBy { kind: OrderByKind::Expressions(keys), .. })
            if keys.iter().any(|key| placeholder(&key.expr).is_some()))))
    }

    fn pre_visit_select(&mut self, select: &mut ast::Select) -> ControlFlow<Error> {
        flow(self.needs_values(matches!(&select.group_by, GroupByExpr::Expressions(keys, _)
            if keys.iter().any(|key| placeholder(key).is_some()))))
    }

    fn pre_visit_expr(&mut self, expr: &mut ast::Expr) -> ControlFlow<Error> {
        flow(self.bind(expr))
    }
}
