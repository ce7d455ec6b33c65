//! From the text of one statement to its logical plan.

mod column_case;
mod depth;
mod ordinals;
mod parameters;
mod show_functions;
mod values;

use datafusion::common::ScalarValue;
use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::sql::parser::{CopyToSource, Statement};
use datafusion::sql::sqlparser::ast::{VisitMut, VisitorMut};
use sedonaj_raster::Result;

use crate::error::from_datafusion;

pub async fn plan(state: &SessionState, text: &str, parameters: Vec<ScalarValue>) -> Result<LogicalPlan> {
    let text = text.trim_start_matches('\u{feff}');
    depth::check_text(text)?;
    let mut statement =
        state.sql_to_statement(text, &state.config_options().sql_parser.dialect).map_err(from_datafusion)?;
    if let Some((listing, pattern)) = show_functions::as_query(&statement) {
        return Box::pin(plan(state, listing, vec![pattern])).await;
    }
    depth::check_tree(&mut statement)?;
    values::unlabel_cells(&mut statement, state);
    ordinals::spell_out(&mut statement);
    let mut state = std::borrow::Cow::Borrowed(state);
    parameters::bind(&mut statement, &parameters, &mut state)?;
    crate::files::admit_locations(&statement, &mut state)?;
    let plan = column_case::plan(&state, statement).await.map_err(from_datafusion)?;
    // Type coercion settles the schema, which is promised before the query runs.
    Ok(match plan {
        LogicalPlan::Explain(_) | LogicalPlan::Statement(_) | LogicalPlan::Ddl(_) => plan,
        _ => state.analyzer().execute_and_check(plan, state.config_options(), |_, _| ()).map_err(from_datafusion)?,
    })
}

/// Walks the SQL in one of DataFusion's statements.
fn visit<V: VisitorMut>(statement: &mut Statement, visitor: &mut V) -> Result<(), V::Break> {
    let flow = match statement {
        Statement::Statement(statement) => statement.visit(visitor),
        Statement::Explain(explain) => return visit(&mut explain.statement, visitor),
        Statement::CopyTo(copy) => match &mut copy.source {
            CopyToSource::Query(query) => query.visit(visitor),
            CopyToSource::Relation(_) => return Ok(()),
        },
        _ => return Ok(()),
    };
    flow.break_value().map_or(Ok(()), Err)
}
