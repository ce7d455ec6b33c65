//! An unquoted column name matches the only column so named in any case. DataFusion lower-cases such
//! names, so where it misses one, the name is respelt and the statement planned again.

use std::ops::ControlFlow;

use datafusion::common::{DataFusionError, SchemaError};
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{self, Expr, Ident, VisitorMut};
use itertools::Itertools;

pub async fn plan(state: &SessionState, statement: &Statement) -> Result<LogicalPlan> {
    let (plan, respellings) = plan_respelling(state, statement.clone()).await;
    if plan.is_ok() || respellings == 0 {
        return plan;
    }
    // The name may be right as it is elsewhere. Respelling each place apart plans more often, so it is the second try.
    let mut state = state.clone();
    state.config_mut().options_mut().sql_parser.collect_spans = true;
    plan_respelling(&state, statement.clone()).await.0
}

async fn plan_respelling(state: &SessionState, mut statement: Statement) -> (Result<LogicalPlan>, usize) {
    let mut respellings = 0;
    loop {
        let error = match state.statement_to_plan(statement.clone()).await {
            Ok(plan) => return (Ok(plan), respellings),
            Err(error) => error,
        };
        let changed = Respelling::after(&error).is_some_and(|mut respelling| {
            _ = super::visit(&mut statement, &mut respelling);
            respelling.changed
        });
        if !changed {
            return (Err(error), respellings);
        }
        respellings += 1;
    }
}

struct Respelling {
    table: Option<String>,
    column: String,
    /// The line and column at which the name ends, if only that place is meant.
    end: Option<(u64, u64)>,
    changed: bool,
}

impl Respelling {
    fn after(error: &DataFusionError) -> Option<Self> {
        let error = error.iter().next()?;
        let DataFusionError::SchemaError(missed, _) = error.find_root() else { return None };
        let SchemaError::FieldNotFound { field, valid_fields } = &**missed else { return None };
        let table = field.relation.as_ref().map(|relation| relation.table().to_owned());
        let candidates = valid_fields.iter().filter(|valid| {
            valid.name.to_lowercase() == field.name.to_lowercase()
                && (table.is_none() || valid.relation.as_ref().map(|relation| relation.table()) == table.as_deref())
        });
        let column = candidates.map(|valid| &valid.name).all_equal_value().ok()?.clone();
        let end =
            error.diagnostic().and_then(|diagnostic| diagnostic.span).map(|span| (span.end.line, span.end.column));
        Some(Self { table, column, end, changed: false })
    }

    fn respell(&mut self, name: &mut Ident) {
        let meant = self.end.is_none_or(|end| end == (name.span.end.line, name.span.end.column));
        if meant && name.quote_style.is_none() && name.value.to_lowercase() == self.column.to_lowercase() {
            (name.value, name.quote_style, self.changed) = (self.column.clone(), Some('"'), true);
        }
    }
}

impl VisitorMut for Respelling {
    type Break = ();

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<()> {
        match (expr, &self.table) {
            (Expr::Identifier(name), None) => self.respell(name),
            (Expr::CompoundIdentifier(names), Some(wanted)) => {
                if let [.., table, name] = &mut names[..]
                    && table.value.eq_ignore_ascii_case(wanted)
                {
                    self.respell(name);
                }
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }

    /// The names in `USING (…)` are not expressions.
    fn pre_visit_select(&mut self, select: &mut ast::Select) -> ControlFlow<()> {
        use ast::JoinOperator::{FullOuter, Inner, Join, Left, LeftOuter, Right, RightOuter};
        for join in select.from.iter_mut().flat_map(|table| &mut table.joins) {
            if let Join(on) | Inner(on) | Left(on) | LeftOuter(on) | Right(on) | RightOuter(on) | FullOuter(on) =
                &mut join.join_operator
                && let ast::JoinConstraint::Using(names) = on
            {
                for part in names.iter_mut().flat_map(|name| &mut name.0) {
                    if let ast::ObjectNamePart::Identifier(name) = part {
                        self.respell(name);
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }
}
