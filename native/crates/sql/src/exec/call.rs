//! A call of one of our functions that has been lifted out of its expression, to be a column.

use std::fmt::{Display, Formatter};
use std::sync::Arc;

use datafusion::error::Result;
use datafusion::logical_expr::ScalarUDF;
use datafusion::physical_expr::PhysicalExpr;
use itertools::Itertools;
use sedonaj_functions::function::{Body, Function};

use crate::udf::FunctionUdf;

/// `E` is an expression, physical or logical.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Hash)]
pub struct Call<E = Arc<dyn PhysicalExpr>> {
    pub udf: Arc<ScalarUDF>,
    pub args: Vec<E>,
    /// The rows that need the call, if not all do. The others get NULL.
    pub guard: Option<E>,
    pub column: String,
}

impl<E> Call<E> {
    pub fn function(&self) -> &Arc<Function> {
        FunctionUdf::function_of(&self.udf).expect("only our functions are lifted")
    }

    pub fn exprs(&self) -> impl Iterator<Item = &E> {
        self.args.iter().chain(&self.guard)
    }

    /// Converts the expressions in the order of [`Self::exprs`].
    pub fn map<F>(&self, mut convert: impl FnMut(&E) -> Result<F>) -> Result<Call<F>> {
        let args = self.args.iter().map(&mut convert).try_collect()?;
        let guard = self.guard.as_ref().map(convert).transpose()?;
        Ok(Call { udf: self.udf.clone(), args, guard, column: self.column.clone() })
    }
}

impl<E: Display> Display for Call<E> {
    fn fmt(&self, formatter: &mut Formatter) -> std::fmt::Result {
        write!(formatter, "{}({})", self.udf.name(), self.args.iter().format(", "))?;
        self.guard.iter().try_for_each(|guard| write!(formatter, " if {guard}"))?;
        write!(formatter, " as {}", self.column)
    }
}

/// How `EnsureLoadedExec` treats the batches of a call, in the order in which modes are stacked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    /// As they come.
    Plain,
    /// Many at once, from all partitions, so that each block is read once.
    Gathered,
    /// Cut to the budget.
    Sliced,
}

impl Mode {
    pub fn of(function: &Function) -> Self {
        match function.body {
            _ if function.declared.estimate.is_some() => Self::Sliced,
            Body::Blocks(_) => Self::Gathered,
            _ => Self::Plain,
        }
    }
}
