//! `read_csv`: a CSV table whose layout is stated.

use std::sync::Arc;

use datafusion::catalog::{TableFunctionArgs, TableFunctionImpl, TableProvider};

use super::location_and_options;
use crate::error::to_datafusion;
use crate::files::{Syntax, TextTable};
use crate::session::{query_of, wait};

const OPTIONS: [&str; 6] = ["delimiter", "decimal", "encoding", "formulas", "header", "skip"];

#[derive(Debug)]
pub struct ReadCsv;

impl TableFunctionImpl for ReadCsv {
    fn call_with_args(&self, args: TableFunctionArgs) -> datafusion::error::Result<Arc<dyn TableProvider>> {
        let query = query_of(args.session().config());
        let table = wait(async {
            let (location, options) = location_and_options("read_csv", args.exprs(), &OPTIONS)?;
            TextTable::open(&location, Syntax::Csv, &options, query.stores()).await
        });
        Ok(Arc::new(table.map_err(to_datafusion)?))
    }
}
