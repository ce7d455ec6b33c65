//! Spelling out two short forms. `FROM t` alone would have no columns.
//!
//! And DataFusion 55 refuses `SELECT f(x), count(*) … GROUP BY x ORDER BY 1`, but takes the expression itself.

use std::convert::Infallible;
use std::ops::ControlFlow;

use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{
    Expr, GroupByExpr, OrderBy, OrderByKind, Query, Select, SelectFlavor, SelectItem, SetExpr, Value, ValueWithSpan,
    VisitorMut,
};

pub fn spell_out(statement: &mut Statement) {
    let Ok(()) = super::visit(statement, &mut SpellOut);
}

struct SpellOut;

impl VisitorMut for SpellOut {
    type Break = Infallible;

    fn post_visit_select(&mut self, select: &mut Select) -> ControlFlow<Infallible> {
        if select.flavor == SelectFlavor::FromFirstNoSelect {
            (select.flavor, select.projection) =
                (SelectFlavor::Standard, vec![SelectItem::Wildcard(Default::default())]);
        }
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, query: &mut Query) -> ControlFlow<Infallible> {
        if let SetExpr::Select(select) = &*query.body
            && matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if !keys.is_empty())
            && let Some(OrderBy { kind: OrderByKind::Expressions(keys), .. }) = &mut query.order_by
        {
            let is_one_column =
                |item: &&SelectItem| matches!(item, SelectItem::UnnamedExpr(_) | SelectItem::ExprWithAlias { .. });
            for key in keys {
                if let Expr::Value(ValueWithSpan { value: Value::Number(digits, _), .. }) = &key.expr
                    && let Some(place) = digits.parse::<usize>().ok().and_then(|number| number.checked_sub(1))
                    && let Some(SelectItem::UnnamedExpr(expr)) =
                        select.projection.iter().take_while(is_one_column).nth(place)
                    && !matches!(expr, Expr::Value(_) | Expr::Identifier(_) | Expr::CompoundIdentifier(_))
                {
                    key.expr = expr.clone();
                }
            }
        }
        ControlFlow::Continue(())
    }
}
