//! Columns need no alias. DataFusion refuses two expressions of one name, and names a cast after what it casts, so
//! where names clash, they are told apart and the statement is planned again.

use std::collections::HashSet;
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef};
use datafusion::common::{DataFusionError, SchemaError, internal_err};
use datafusion::error::Result;
use datafusion::execution::{FunctionRegistry, SessionState};
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    self as logical, ColumnarValue, LogicalPlan, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDFImpl, Signature,
    Volatility,
};
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{Expr, Ident, Select, SelectItem, SelectItemQualifiedWildcardKind, VisitorMut};

use super::column_case;

const TYPED: &str = "with_its_type_in_its_name";

pub async fn plan(state: &SessionState, mut statement: Statement) -> Result<LogicalPlan> {
    match column_case::plan(state, &statement).await {
        Err(error) if is_clash(&error) => {}
        planned => return planned,
    }
    let Ok(()) = super::visit(&mut statement, &mut TellApart);
    let mut state = state.clone();
    state.register_udf(Arc::new(Typed(Signature::any(1, Volatility::Immutable)).into()))?;
    column_case::plan(&state, &statement).await
}

fn is_clash(error: &DataFusionError) -> bool {
    error.iter().any(|error| match error.find_root() {
        DataFusionError::Plan(message) => message.contains("require unique expression names"),
        DataFusionError::SchemaError(error, _) => !matches!(**error, SchemaError::FieldNotFound { .. }),
        _ => false,
    })
}

/// `name`, or else the first of `name_1`, `name_2`… that is not taken.
pub fn unused(name: String, taken: &mut HashSet<String>) -> String {
    let mut candidate = name.clone();
    for number in 1.. {
        if taken.insert(candidate.clone()) {
            break;
        }
        candidate = format!("{name}_{number}");
    }
    candidate
}

struct TellApart;

impl VisitorMut for TellApart {
    type Break = Infallible;

    /// Names each computed column by its SQL, and numbers one that is selected again.
    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<Infallible> {
        let mut selected: Vec<Selected> = select.projection.iter().filter_map(Selected::by_wildcard).collect();
        let mut taken: HashSet<String> = select.projection.iter().filter_map(given_name).collect();
        for item in &mut select.projection {
            let SelectItem::UnnamedExpr(expr) = item else { continue };
            let name = match Selected::by_name(expr) {
                Some(column) if !selected.iter().any(|earlier| earlier.covers(&column)) => {
                    selected.push(column);
                    continue;
                }
                Some(column) => column.name.unwrap_or_default(),
                None => expr.to_string(),
            };
            let alias = Ident::with_quote('"', unused(name, &mut taken));
            *item = SelectItem::ExprWithAlias { expr: expr.clone(), alias };
        }
        ControlFlow::Continue(())
    }

    /// Aggregates and the keys of groups take no alias.
    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<Infallible> {
        if matches!(expr, Expr::Cast { expr: inner, .. } if !matches!(**inner, Expr::Value(_))) {
            *expr = super::call(TYPED, Some(expr.clone()));
        }
        ControlFlow::Continue(())
    }
}

fn normal(name: &Ident) -> String {
    if name.quote_style.is_some() { name.value.clone() } else { name.value.to_lowercase() }
}

fn given_name(item: &SelectItem) -> Option<String> {
    match item {
        SelectItem::ExprWithAlias { alias, .. } => Some(normal(alias)),
        SelectItem::UnnamedExpr(expr) => Selected::by_name(expr)?.name,
        _ => None,
    }
}

/// Columns of the input that an item selects; `None` is any.
struct Selected {
    table: Option<String>,
    name: Option<String>,
}

impl Selected {
    fn by_name(expr: &Expr) -> Option<Self> {
        match expr {
            Expr::Identifier(name) => Some(Self { table: None, name: Some(normal(name)) }),
            Expr::CompoundIdentifier(names) => {
                let [.., table, name] = &names[..] else { return None };
                Some(Self { table: Some(normal(table)), name: Some(normal(name)) })
            }
            Expr::Nested(inner) => Self::by_name(inner),
            _ => None,
        }
    }

    fn by_wildcard(item: &SelectItem) -> Option<Self> {
        let (table, options) = match item {
            SelectItem::Wildcard(options) => (None, options),
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(table), options) => {
                (Some(normal(table.0.last()?.as_ident()?)), options)
            }
            _ => return None,
        };
        (options.opt_exclude.is_none() && options.opt_except.is_none()).then_some(Self { table, name: None })
    }

    fn covers(&self, column: &Self) -> bool {
        let same_table = self.table.is_none() || self.table == column.table;
        match &self.name {
            None => same_table,
            name => *name == column.name && (same_table || column.table.is_none()),
        }
    }
}

/// Stands around a cast until the plan has its names.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Typed(Signature);

impl ScalarUDFImpl for Typed {
    fn name(&self) -> &str {
        TYPED
    }

    fn schema_name(&self, args: &[logical::Expr]) -> Result<String> {
        Ok(args[0].to_string())
    }

    fn signature(&self) -> &Signature {
        &self.0
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        internal_err!("return_field_from_args is implemented")
    }

    fn return_field_from_args(&self, args: ReturnFieldArgs) -> Result<FieldRef> {
        Ok(args.arg_fields[0].clone())
    }

    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        Ok(call.args.swap_remove(0))
    }

    fn simplify(&self, mut args: Vec<logical::Expr>, _: &SimplifyContext) -> Result<ExprSimplifyResult> {
        Ok(ExprSimplifyResult::Simplified(args.swap_remove(0)))
    }
}
