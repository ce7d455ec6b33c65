//! Keeping the secrets in a statement's text out of what is shown or stored of it.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::datatypes::{Field, Schema};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::{DdlStatement, ExplainFormat, Expr, LogicalPlan, Projection};
use datafusion::sql::parser::{ResetStatement, Statement};
use datafusion::sql::sqlparser::ast;
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};
use sedonaj_model::Error;
use sedonaj_store::{is_signed, redact_text};

use super::names::unused;

const MALFORMED_RESET: &str = "this RESET is malformed; write RESET key, with no value";

/// DataFusion's messages quote the text that it did not expect, which in a `SET`, a `RESET` or a `CREATE SECRET` may be a key.
pub fn without_set_value(error: Error, text: &str) -> Error {
    let tokens = Tokenizer::new(&GenericDialect, text).tokenize().unwrap_or_default();
    let keywords =
        tokens.iter().filter_map(|token| if let Token::Word(word) = token { Some(word.keyword) } else { None });
    let keywords: Vec<_> = keywords
        .skip_while(|keyword| matches!(keyword, Keyword::EXPLAIN | Keyword::ANALYZE | Keyword::VERBOSE))
        .collect();
    match keywords.first() {
        Some(Keyword::SET) => {
            return Error::query("this SET is malformed; write SET key = 'value', one to a statement");
        }
        Some(Keyword::RESET) => return Error::query(MALFORMED_RESET),
        _ => {}
    }
    if keywords.contains(&Keyword::SELECT)
        || !keywords.iter().any(|keyword| matches!(keyword, Keyword::SET | Keyword::SECRET))
    {
        return error;
    }
    let literals = tokens.iter().filter(|token| matches!(token, Token::SingleQuotedString(_)));
    Error::new(
        error.kind(),
        literals.fold(error.to_string(), |message, literal| message.replace(&literal.to_string(), "'***'")),
    )
}

/// DataFusion takes whatever follows the key of a `RESET` for more of the key, which an error would then name.
pub fn check_reset(statement: &Statement, text: &str) -> sedonaj_model::Result<()> {
    match statement {
        Statement::Explain(explain) => check_reset(&explain.statement, text),
        Statement::Reset(ResetStatement::Variable(key)) => {
            let tokens = Tokenizer::new(&GenericDialect, text).tokenize().unwrap_or_default();
            let periods = tokens.iter().filter(|token| **token == Token::Period).count();
            if key.0.len() > periods + 1 { Err(Error::query(MALFORMED_RESET)) } else { Ok(()) }
        }
        _ => Ok(()),
    }
}

/// `EXPLAIN SET` would show the value.
pub fn hide_explained_value(statement: &mut Statement) {
    if let Statement::Explain(explain) = statement
        && let Statement::Statement(explained) = &mut *explain.statement
        && let ast::Statement::Set(ast::Set::SingleAssignment { values, .. }) = &mut **explained
    {
        values.fill(ast::Expr::value(ast::Value::SingleQuotedString("***".into())));
    }
}

/// Hides signatures in the names of the plan's columns, and in the definition that the catalogue keeps.
pub fn hide(mut plan: LogicalPlan) -> Result<LogicalPlan> {
    let hide_text = |definition: &mut Option<String>| *definition = definition.as_deref().map(redact_text);
    match &mut plan {
        LogicalPlan::Ddl(DdlStatement::CreateView(view)) => hide_text(&mut view.definition),
        LogicalPlan::Ddl(DdlStatement::CreateExternalTable(table)) => hide_text(&mut table.definition),
        LogicalPlan::DescribeTable(described) => {
            if let Some(names) = hidden_names(&described.schema) {
                let fields = described.schema.fields().iter().zip(names);
                let fields: Vec<_> = fields.map(|(field, name)| Field::clone(field).with_name(name)).collect();
                described.schema = Arc::new(Schema::new(fields));
            }
        }
        // A tree wraps its text, and the second line of a URL is not known for one.
        LogicalPlan::Explain(explain) if explain.explain_format == ExplainFormat::Tree => {
            let text = explain.plan.display_indent().to_string();
            if redact_text(&text) != text {
                explain.explain_format = ExplainFormat::Indent;
            }
        }
        _ => {}
    }
    match plan {
        LogicalPlan::Ddl(_) | LogicalPlan::Copy(_) | LogicalPlan::Statement(_) => Ok(plan.map_children(renamed)?.data),
        _ => Ok(renamed(plan)?.data),
    }
}

fn renamed(plan: LogicalPlan) -> Result<Transformed<LogicalPlan>> {
    let Some(names) = hidden_names(plan.schema().as_arrow()) else { return Ok(Transformed::no(plan)) };
    let columns = plan.schema().columns().into_iter().zip(names);
    let columns = columns.map(|(column, name)| match column.name == name {
        true => Expr::Column(column),
        false => Expr::Column(column).alias(name),
    });
    Ok(Transformed::yes(LogicalPlan::Projection(Projection::try_new(columns.collect(), Arc::new(plan))?)))
}

/// All the names, if any must change. A column with no alias is named after its expression, constants and all.
fn hidden_names(schema: &Schema) -> Option<Vec<String>> {
    let hidden = |name: &String| {
        let may_hold_secret = name.contains(['"', '\'']) || is_signed(name);
        may_hold_secret.then(|| redact_text(name)).filter(|hidden| hidden != name)
    };
    let names = schema.fields().iter().map(|field| field.name());
    names.clone().find_map(hidden)?;
    let mut taken: HashSet<String> = names.clone().cloned().collect();
    Some(names.map(|name| hidden(name).map_or_else(|| name.clone(), |hidden| unused(hidden, &mut taken))).collect())
}
