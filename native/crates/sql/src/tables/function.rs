//! A table function: its arguments, and the table that they open.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::compute::cast;
use arrow::datatypes::DataType;
use datafusion::catalog::{TableFunctionArgs, TableFunctionImpl, TableProvider};
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::logical_expr::Expr;
use sedonaj_model::Error;

use super::provider::{Open, provider};
use super::table::{BEFORE_ITEM, Call};
use crate::error::to_datafusion;
use crate::session::wait;

#[derive(Debug)]
pub struct TableFunction {
    usage: &'static str,
    open: Open,
    /// The place of a parameter that also takes a list.
    list_at: Option<usize>,
}

impl TableFunction {
    /// `usage` gives the name and the parameters, as `read_zarr(location [, options])` does.
    pub fn new(usage: &'static str, open: Open) -> Self {
        Self { usage, open, list_at: None }
    }

    pub fn with_list_at(self, place: usize) -> Self {
        Self { list_at: Some(place), ..self }
    }

    pub fn name(&self) -> &'static str {
        self.usage.split('(').next().unwrap_or_default()
    }

    fn arguments(&self, given: &[Expr]) -> Option<Vec<String>> {
        let count = |parameters: &str| parameters.split(',').count();
        let (least, most) = (count(self.usage.split('[').next()?), count(self.usage));
        let text = |(place, argument): (usize, &Expr)| match argument.as_literal()? {
            ScalarValue::List(list) if self.list_at == Some(place) => {
                let items = cast(list.values(), &DataType::Utf8).ok().filter(|items| !items.is_empty())?;
                items.as_string::<i32>().iter().map(|item| Some(format!("{BEFORE_ITEM}{}", item?))).collect()
            }
            single => single.try_as_str()?.map(String::from),
        };
        let mut texts: Vec<_> = given.iter().enumerate().map(text).collect::<Option<_>>()?;
        texts.resize(most, String::new());
        (least..=most).contains(&given.len()).then_some(texts)
    }
}

impl TableFunctionImpl for TableFunction {
    fn call_with_args(&self, call: TableFunctionArgs) -> Result<Arc<dyn TableProvider>> {
        let misused = || to_datafusion(Error::query(format!("write {}, with constant text for each", self.usage)));
        let arguments = self.arguments(call.exprs()).ok_or_else(misused)?;
        let table = wait((self.open)(Call { arguments: &arguments, session: call.session() }));
        provider(table.map_err(to_datafusion)?, arguments, Some(self.open))
    }
}
