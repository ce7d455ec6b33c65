//! `SHOW FUNCTIONS`. DataFusion's own leaves out every function that checks its arguments itself, as ours do.

use datafusion::common::ScalarValue;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::{self, ShowStatementFilter};

const LISTING: &str = "SELECT DISTINCT routine_name AS function_name, function_type, description, syntax_example \
                       FROM information_schema.routines WHERE routine_name ILIKE $1 ORDER BY 1, 2";

/// The query that stands for the statement, and its parameter.
pub fn as_query(statement: &Statement) -> Option<(&'static str, ScalarValue)> {
    let Statement::Statement(statement) = statement else { return None };
    let ast::Statement::ShowFunctions { filter } = &**statement else { return None };
    let pattern = match filter {
        None => "%",
        Some(ShowStatementFilter::Like(pattern) | ShowStatementFilter::ILike(pattern)) => pattern.as_str(),
        Some(_) => return None,
    };
    Some((LISTING, pattern.into()))
}
