//! From the text of one statement to its logical plan.

mod column_case;
mod depth;
mod names;
mod ordinals;
mod parameters;
mod secrets;
mod show_functions;
mod values;

use std::ops::ControlFlow;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::execution::SessionState;
use datafusion::logical_expr::{self, DdlStatement, LogicalPlan};
use datafusion::optimizer::AnalyzerRule;
use datafusion::sql::parser::{CopyToSource, Statement};
use datafusion::sql::sqlparser::ast::{self, VisitMut, VisitorMut};
use sedonaj_model::Result;

use crate::error::from_datafusion;
use crate::plan::ProtectWrites;
use crate::udf::Slot;
pub use parameters::{Parameters, parameters};

/// A checked syntax tree. It depends on the parser's settings, and on no value, table, function or file.
#[derive(Clone)]
pub(crate) struct Prepared {
    text: Arc<str>,
    tree: Statement,
    /// What a statement that was rewritten takes in place of the caller's values.
    own_values: Option<Parameters>,
}

impl Prepared {
    pub(crate) fn new(state: &SessionState, text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        depth::check_text(text)?;
        let tree = state.sql_to_statement(text, &state.config_options().sql_parser.dialect);
        let mut tree = tree.map_err(|error| secrets::without_set_value(from_datafusion(error), text))?;
        if let Some((listing, pattern)) = show_functions::as_query(&tree) {
            return Ok(Self { own_values: Some(vec![("$1".to_owned(), pattern)]), ..Self::new(state, listing)? });
        }
        secrets::check_reset(&tree, text)?;
        depth::check_tree(&mut tree)?;
        parameters::name_placeholders(&mut tree);
        ordinals::spell_out(&mut tree);
        Ok(Self { text: text.into(), tree, own_values: None })
    }

    /// Whether this is a query whose plan follows from the catalogue alone. Files may change their columns unseen.
    pub(crate) fn opens_no_table(&self) -> bool {
        struct Opens;
        impl ast::Visitor for Opens {
            type Break = ();

            fn pre_visit_table_factor(&mut self, table: &ast::TableFactor) -> ControlFlow<()> {
                let is_location = |part: &ast::ObjectNamePart| crate::files::is_location(&part.to_string());
                match table {
                    ast::TableFactor::Table { name, args: None, .. } if !name.0.iter().any(is_location) => {
                        ControlFlow::Continue(())
                    }
                    ast::TableFactor::Table { .. } | ast::TableFactor::Function { .. } => ControlFlow::Break(()),
                    _ => ControlFlow::Continue(()),
                }
            }
        }
        let Statement::Statement(statement) = &self.tree else { return false };
        let is_query = matches!(**statement, ast::Statement::Query(_)) && self.own_values.is_none();
        is_query && ast::Visit::visit(statement, &mut Opens).is_continue()
    }
}

/// The plan for any values of these types, if there is one.
pub(crate) async fn plan_for_any(prepared: Prepared, values: &Parameters, state: &SessionState) -> Option<LogicalPlan> {
    let slot = Arc::default();
    let plan = plan_with(prepared, values, Some(&slot), state).await.ok()?;
    (!slot.was_missed() && !matches!(plan, LogicalPlan::Ddl(_) | LogicalPlan::Dml(_))).then_some(plan)
}

/// Binds the values, finds tables and functions by name, and settles the schema.
pub(crate) async fn plan(prepared: Prepared, values: &Parameters, state: &SessionState) -> Result<LogicalPlan> {
    plan_with(prepared, values, None, state).await
}

async fn plan_with(
    prepared: Prepared,
    values: &Parameters,
    slot: Option<&Arc<Slot>>,
    state: &SessionState,
) -> Result<LogicalPlan> {
    let (mut statement, parameters) = (prepared.tree, prepared.own_values.as_ref().unwrap_or(values));
    let refused = |error| secrets::without_set_value(from_datafusion(error), &prepared.text);
    values::unlabel_cells(&mut statement, state);
    let mut state = std::borrow::Cow::Borrowed(state);
    parameters::bind(&mut statement, parameters, slot, &mut state)?;
    secrets::hide_explained_value(&mut statement);
    crate::files::admit_locations(&statement, &mut state)?;
    let plan = names::plan(&state, statement).await.map_err(refused)?;
    // Type coercion settles the schema, which is promised before the query runs.
    let analyse = |plan| state.analyzer().execute_and_check(plan, state.config_options(), |_, _| ());
    let analysed = match plan {
        // DataFusion coerces a view's types by its own rules alone.
        LogicalPlan::Ddl(DdlStatement::CreateView(_)) => {
            plan.map_children(|query| analyse(query).map(Transformed::yes)).map(|view| view.data)
        }
        // This is optimised at once, and analysed only when it has its values.
        LogicalPlan::Statement(logical_expr::Statement::Prepare(_)) => {
            let protect = |query| ProtectWrites.analyze(query, state.config_options()).map(Transformed::yes);
            plan.map_children(protect).map(|prepared| prepared.data)
        }
        LogicalPlan::Explain(_) | LogicalPlan::Statement(_) | LogicalPlan::Ddl(_) => Ok(plan),
        _ => analyse(plan),
    };
    analysed.and_then(secrets::hide).map_err(from_datafusion)
}

/// A call of a function that only its statement knows.
fn call(name: &str, argument: Option<ast::Expr>) -> ast::Expr {
    let list = |argument: ast::Expr| ast::FunctionArgumentList {
        duplicate_treatment: None,
        args: vec![ast::FunctionArg::Unnamed(ast::FunctionArgExpr::Expr(argument))],
        clauses: Vec::new(),
    };
    ast::Expr::Function(ast::Function {
        name: ast::Ident::new(name).into(),
        uses_odbc_syntax: false,
        parameters: ast::FunctionArguments::None,
        args: argument.map(list).map_or(ast::FunctionArguments::None, ast::FunctionArguments::List),
        filter: None,
        null_treatment: None,
        over: None,
        within_group: Vec::new(),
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
