//! Binding `$1…` in the syntax tree, because table functions run, and return types are settled,
//! before DataFusion would bind them. Values never pass through SQL text.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::compute::cast;
use datafusion::common::ScalarValue;
use datafusion::execution::{FunctionRegistry, SessionState};
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast;
use sedonaj_functions::geometry::{geometry_type, is_item_level};
use sedonaj_model::{Error, Result};

use crate::error::from_datafusion;
use crate::udf::Parameter;

/// The value in an array's first row.
pub fn scalar(array: &ArrayRef) -> Result<ScalarValue> {
    let array = if is_item_level(array.data_type()) { &cast(array, &geometry_type())? } else { array };
    ScalarValue::try_from_array(array, 0).map_err(from_datafusion)
}

pub fn bind(statement: &mut Statement, values: &[ScalarValue], state: &mut Cow<SessionState>) -> Result<()> {
    if matches!(statement, Statement::Statement(inner) if matches!(**inner, ast::Statement::Prepare { .. })) {
        return Ok(());
    }
    let mut binder = Binder { values, highest: 0, functions: Vec::new() };
    super::visit(statement, &mut binder)?;
    if binder.highest < values.len() {
        return Err(Error::query(format!(
            "{} parameters were given, but the SQL has no ${}",
            values.len(),
            values.len()
        )));
    }
    for function in binder.functions {
        state.to_mut().register_udf(Arc::new(function.into())).map_err(from_datafusion)?;
    }
    Ok(())
}

struct Binder<'a> {
    values: &'a [ScalarValue],
    highest: usize,
    functions: Vec<Parameter>,
}

impl Binder<'_> {
    fn bound(&mut self, name: &str) -> Result<ast::Expr> {
        let number = name.strip_prefix('$').and_then(|digits| digits.parse::<usize>().ok()).unwrap_or(0);
        let value = number.checked_sub(1).and_then(|index| self.values.get(index)).ok_or_else(|| {
            Error::query(format!(
                "{name} has no value: parameters are $1, $2 and so on, and {} were given",
                self.values.len()
            ))
        })?;
        self.highest = self.highest.max(number);
        // `SET`, field names and CRSs need true literals.
        let literal = match value {
            ScalarValue::Null => ast::Value::Null,
            ScalarValue::Boolean(Some(flag)) => ast::Value::Boolean(*flag),
            ScalarValue::Int64(Some(number @ 0..)) => ast::Value::Number(number.to_string(), false),
            ScalarValue::Utf8(Some(text)) | ScalarValue::Utf8View(Some(text)) => {
                ast::Value::SingleQuotedString(text.clone())
            }
            _ => {
                self.functions.push(Parameter::new(name, value.clone()));
                return Ok(super::call(name, None));
            }
        };
        Ok(ast::Expr::Value(literal.into()))
    }
}

impl ast::VisitorMut for Binder<'_> {
    type Break = Error;

    fn post_visit_expr(&mut self, expr: &mut ast::Expr) -> ControlFlow<Error> {
        if let ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Placeholder(name), .. }) = expr {
            match self.bound(name) {
                Ok(bound) => *expr = bound,
                Err(error) => return ControlFlow::Break(error),
            }
        }
        ControlFlow::Continue(())
    }
}
