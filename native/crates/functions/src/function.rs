//! How a SQL function is declared: its signatures, its documentation, and what it reads.
//!
//! ```ignore
//! Function::new("RS_Width", "The number of columns.")
//!     .signature("r: raster")
//!     .returns(DataType::Int64)
//!     .example("RS_Width(RS_Example())", "64")
//!     .computes(|args| {
//!         let rasters = args.rasters("r")?;
//!         args.build::<Int64Array, _>(|row| Ok(Some(some!(rasters.get(row)).grid.width)))
//!     })
//! ```

mod args;
pub mod nested;
mod parsed;
mod repeats;
mod rows;
mod signature;

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field};
use futures::FutureExt;
use futures::future::BoxFuture;
use itertools::Itertools;
use sedonaj_model::{BlockTask, Result};
use sedonaj_reader::Query;

use crate::geometry::Link;
pub use args::{Args, Column};
pub use parsed::Parsed;
pub use sedonaj_kernels::selection::Zones;
pub use signature::{Kind, Signature};

/// The value in an `Option`; or else returns `Ok(None)`, because a NULL argument gives NULL.
#[macro_export]
macro_rules! some {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}
pub use some;

/// What a block function wants done for a chunk of rows, and how it then makes their results.
pub struct BlockPlan {
    pub tasks: Vec<Arc<dyn BlockTask>>,
    /// What it holds beside them.
    pub bytes: usize,
    pub finish: Box<dyn FnOnce() -> Result<ArrayRef> + Send>,
}

type Compute<T> = Box<dyn Fn(&Args) -> Result<T> + Send + Sync>;
type Await = Box<dyn Fn(Args, Query) -> BoxFuture<'static, Result<ArrayRef>> + Send + Sync>;

pub enum Planner {
    Apart(Compute<BlockPlan>),
    /// Takes the rows of several calls, and gives one array for them all.
    Pooled(fn(&[Args]) -> Result<BlockPlan>),
}

pub enum Body {
    /// Does no I/O.
    Computes(Compute<ArrayRef>),
    /// Reads blocks, together with all other rows and block functions of its operator.
    Blocks(Planner),
    Awaits(Await, Work),
    /// `RS_EnsureLoaded`, whose calls in one operator share one bundle per loader.
    Loads,
}

/// What an asynchronous function does, which tells the planner how it may be moved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    /// Reads headers only. A constant call runs once per execution, and stays a scalar.
    Opens,
    Reads,
    /// Has side effects, so that no call is merged with another.
    Writes,
}

/// A raster parameter that must be loaded before the function runs.
pub struct WholeBands {
    pub raster: &'static str,
    /// The parameter that names the only band needed. Where a signature lacks it, all are loaded.
    pub band: Option<&'static str>,
}

/// Two functions that together make a long list piecemeal.
pub struct InParts {
    /// Lists the numbers of a raster's parts.
    pub parts: Arc<Function>,
    /// Takes one of those as a further argument.
    pub of_part: Arc<Function>,
}

pub struct Example {
    /// An expression, or a whole `SELECT` of one value. Paths are relative to the repository.
    pub sql: &'static str,
    /// As Arrow prints it.
    pub result: &'static str,
}

/// All of a function but its body.
pub struct Declaration {
    pub name: String,
    pub aliases: Vec<String>,
    pub description: String,
    pub signatures: Vec<Signature>,
    pub returns: Field,
    /// For each signature, if they do not all return the same type.
    pub returns_by_overload: Vec<DataType>,
    pub example: Option<Example>,
    pub whole_bands: Vec<WholeBands>,
    /// The bytes that each row's result will take.
    pub estimate: Option<Compute<Vec<usize>>>,
    /// Lets a join or a table search an index for this predicate.
    pub link: Option<Link>,
    pub folds: bool,
    /// The function that an aggregate's result goes through, by its name in lower case.
    pub then: Option<&'static str>,
    /// Whether it may ask JTS, and so needs a JVM.
    pub asks_java: bool,
    pub tells_if_loaded: bool,
    pub in_parts: Option<InParts>,
}

pub struct Function {
    pub declared: Declaration,
    pub body: Body,
}

impl Function {
    /// `name` as the manual spells it; `description` is Markdown.
    #[expect(clippy::new_ret_no_self, reason = "giving the body ends the declaration, and makes the function")]
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Declaration {
        Declaration {
            name: name.into(),
            aliases: Vec::new(),
            description: description.into(),
            signatures: Vec::new(),
            returns: Field::new("", DataType::Null, true),
            returns_by_overload: Vec::new(),
            example: None,
            whole_bands: Vec::new(),
            estimate: None,
            link: None,
            folds: false,
            then: None,
            asks_java: false,
            tells_if_loaded: false,
            in_parts: None,
        }
    }

    /// Whether calls run in `EnsureLoadedExec`: they wait for I/O, or their output needs a budget.
    pub fn is_lifted(&self) -> bool {
        !matches!(self.body, Body::Computes(_)) || self.declared.estimate.is_some()
    }

    pub fn reads_pixels(&self) -> bool {
        let reads = matches!(self.body, Body::Blocks(_) | Body::Loads | Body::Awaits(_, Work::Reads | Work::Writes));
        reads || !self.declared.whole_bands.is_empty()
    }

    /// Its result changes when a band is loaded, so the planner moves no load past it.
    pub fn telling_if_loaded(mut self) -> Self {
        self.declared.tells_if_loaded = true;
        self
    }

    pub fn does(&self, work: Work) -> bool {
        matches!(self.body, Body::Awaits(_, own) if own == work)
    }
}

impl Declaration {
    /// Adds an overload, such as `r: raster, [band: int], [stat: text]`; see [`Signature`]. The first
    /// that fits the arguments is taken.
    pub fn signature(mut self, text: &'static str) -> Self {
        self.signatures.push(Signature::parse(text));
        self
    }

    /// Gives it further names.
    pub fn also(mut self, names: &[&str]) -> Self {
        self.aliases.extend(names.iter().copied().map(String::from));
        self
    }

    pub fn returns(self, data_type: DataType) -> Self {
        self.returns_field(Field::new("", data_type, true))
    }

    pub fn returns_by_overload(self, types: Vec<DataType>) -> Self {
        Self { returns_by_overload: types.clone(), ..self.returns(types[0].clone()) }
    }

    pub fn returns_raster(self) -> Self {
        self.returns_field(sedonaj_model::layout::raster_field(""))
    }

    pub fn returns_field(self, returns: Field) -> Self {
        Self { returns: returns.with_nullable(true), ..self }
    }

    pub fn example(self, sql: &'static str, result: &'static str) -> Self {
        Self { example: Some(Example { sql, result }), ..self }
    }

    /// Has the planner wrap the argument `raster` in `RS_EnsureLoaded`.
    pub fn reads_whole(mut self, raster: &'static str, band: Option<&'static str>) -> Self {
        self.whole_bands.push(WholeBands { raster, band });
        self
    }

    /// For a function whose results can be large: batches are cut by these bytes per row, which are
    /// reserved from the memory pool. It runs before any pixel is read, so it should refuse the absurd.
    pub fn estimates(self, estimate: impl Fn(&Args) -> Result<Vec<usize>> + Send + Sync + 'static) -> Self {
        Self { estimate: Some(Box::new(estimate)), ..self }
    }

    pub fn links(self, link: Option<Link>) -> Self {
        Self { link, ..self }
    }

    /// For an aggregate whose result over some rows may stand in for them, so that a group holds few.
    pub fn folds(self) -> Self {
        Self { folds: true, ..self }
    }

    pub fn then(self, function: &'static str) -> Self {
        Self { then: Some(function), ..self }
    }

    /// Lets `unnest` stream the list that the function returns.
    pub fn in_parts(self, parts: Function, of_part: Function) -> Self {
        Self { in_parts: Some(InParts { parts: Arc::new(parts), of_part: Arc::new(of_part) }), ..self }
    }

    /// A line for each overload.
    pub fn syntax(&self) -> String {
        self.signatures.iter().map(|signature| format!("{}({})", self.name, signature.text)).join("\n")
    }

    /// A body that does no I/O.
    pub fn computes(self, body: impl Fn(&Args) -> Result<ArrayRef> + Send + Sync + 'static) -> Function {
        Function { declared: self, body: Body::Computes(Box::new(body)) }
    }

    /// A block function. Chunks of rows are planned, and later finished, in parallel.
    pub fn blocks(self, plan: impl Fn(&Args) -> Result<BlockPlan> + Send + Sync + 'static) -> Function {
        Function { declared: self, body: Body::Blocks(Planner::Apart(Box::new(plan))) }
    }

    /// A block function whose rows share tasks, though a join may have put them in different batches.
    pub fn pools_blocks(self, plan: fn(&[Args]) -> Result<BlockPlan>) -> Function {
        Function { declared: self, body: Body::Blocks(Planner::Pooled(plan)) }
    }

    /// A body that reads or writes through the query.
    pub fn awaits<F>(self, work: Work, body: impl Fn(Args, Query) -> F + Send + Sync + 'static) -> Function
    where
        F: Future<Output = Result<ArrayRef>> + Send + 'static,
    {
        Function { declared: self, body: Body::Awaits(Box::new(move |args, query| body(args, query).boxed()), work) }
    }
}
