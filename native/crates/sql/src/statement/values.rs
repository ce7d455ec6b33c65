//! DataFusion refuses a column of `VALUES` whose cells differ in metadata, as a raster and a NULL do.
//! `CASE` drops metadata, and a raster is recognised by its storage type.

use std::convert::Infallible;
use std::ops::ControlFlow;

use datafusion::execution::SessionState;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::helpers::attached_token::AttachedToken;
use datafusion::sql::sqlparser::ast::{CaseWhen, Expr, Query, SetExpr, Value, VisitorMut};

use crate::udf::FunctionUdf;

pub fn unlabel_cells(statement: &mut Statement, state: &SessionState) {
    let Ok(()) = super::visit(statement, &mut Unlabel(state));
}

struct Unlabel<'a>(&'a SessionState);

impl Unlabel<'_> {
    fn is_labelled(&self, cell: &Expr) -> bool {
        match cell {
            Expr::Nested(inner) => self.is_labelled(inner),
            Expr::Function(call) => (self.0.scalar_functions().get(&call.name.to_string().to_lowercase()))
                .and_then(|udf| FunctionUdf::function_of(udf))
                .is_some_and(|function| !function.declared.returns.metadata().is_empty()),
            _ => false,
        }
    }

    fn unlabel(&self, body: &mut SetExpr) {
        match body {
            SetExpr::Values(values) => {
                let cells = values.rows.iter_mut().flat_map(|row| row.iter_mut());
                for cell in cells.filter(|cell| self.is_labelled(cell)) {
                    let result = std::mem::replace(cell, Expr::value(Value::Null));
                    *cell = Expr::Case {
                        case_token: AttachedToken::empty(),
                        end_token: AttachedToken::empty(),
                        operand: None,
                        conditions: vec![CaseWhen { condition: Expr::value(Value::Boolean(true)), result }],
                        else_result: None,
                    };
                }
            }
            SetExpr::SetOperation { left, right, .. } => [left, right].into_iter().for_each(|side| self.unlabel(side)),
            _ => {}
        }
    }
}

impl VisitorMut for Unlabel<'_> {
    type Break = Infallible;

    fn post_visit_query(&mut self, query: &mut Query) -> ControlFlow<Infallible> {
        self.unlabel(&mut query.body);
        ControlFlow::Continue(())
    }
}
