//! What a table must do, and what it is given to do it with.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, RecordBatch, RecordBatchOptions};
use arrow::compute::prep_null_mask_filter;
use arrow::datatypes::{Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::Session;
use datafusion::common::DFSchema;
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::Expr;
pub use datafusion::logical_expr::TableProviderFilterPushDown as Pushdown;
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::utils::conjunction;
use datafusion::physical_plan::PhysicalExpr;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt};
use sedonaj_model::Result;
use sedonaj_reader::{Options, Query};

use crate::error::from_datafusion;
use crate::session::query_of;
use crate::udf::FunctionUdf;

/// The name of a table's main geometry.
pub const GEOMETRY: &str = "geometry";

/// It is opened when a statement is planned, and may be scanned long after, so it keeps no `Query`.
#[async_trait]
pub trait Table: Send + Sync {
    fn schema(&self) -> SchemaRef;

    /// Whether [`Self::parts`] wants this filter, and if so whether it drops every row that fails it.
    fn accepts(&self, _filter: &Expr) -> Pushdown {
        Pushdown::Unsupported
    }

    /// Unless it is, a scan opens the table again.
    async fn is_current(&self, _: &Query) -> Result<bool> {
        Ok(false)
    }

    /// In the order of their rows. Parts are read side by side, and none before its rows are asked for.
    async fn parts(self: Arc<Self>, scan: &Scan<'_>) -> Result<Vec<Part>>;

    /// What users see in place of the schema's columns. It is computed only for rows that pass filters and limits.
    fn view(&self) -> Option<Vec<Expr>> {
        None
    }
}

/// A list among the arguments is one text, with this before each item.
pub const BEFORE_ITEM: char = '\0';

/// The arguments of a table function, of which the first is a location.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// As many as it can take, with empty text for those left out.
    pub arguments: &'a [String],
    pub session: &'a dyn Session,
}

impl<'a> Call<'a> {
    pub fn location(self) -> &'a str {
        &self.arguments[0]
    }

    /// The items of the argument at this place, if it is a list.
    pub fn list(self, place: usize) -> Option<Vec<String>> {
        self.arguments[place]
            .starts_with(BEFORE_ITEM)
            .then(|| self.arguments[place].split(BEFORE_ITEM).skip(1).map(String::from).collect())
    }

    /// From the last argument.
    pub fn options(self, known: &[&str]) -> Result<Options> {
        Options::parse(&self.arguments[self.arguments.len() - 1], known)
    }

    pub fn query(self) -> Query {
        query_of(self.session.config())
    }
}

/// What a query wants of a table.
pub struct Scan<'a> {
    pub columns: Columns,
    /// Those that the table accepted.
    pub filters: &'a [Expr],
    /// So many rows will do. The table need not stop there by itself.
    pub limit: Option<usize>,
    pub session: &'a dyn Session,
}

impl Scan<'_> {
    pub fn query(&self) -> Query {
        query_of(self.session.config())
    }

    /// All the filters as one, for batches of this schema.
    pub fn predicate(&self, schema: SchemaRef) -> Result<Option<Predicate>> {
        let compile = |filter| self.session.create_physical_expr(filter, &DFSchema::try_from(schema)?).map(Predicate);
        conjunction(self.filters.iter().cloned().map(unnormalize_col)).map(compile).transpose().map_err(from_datafusion)
    }
}

/// Some columns of a table.
#[derive(Clone)]
pub struct Columns {
    /// In the table's schema.
    pub places: Arc<[usize]>,
    pub schema: SchemaRef,
}

impl Columns {
    pub fn of(table: &Schema, places: impl IntoIterator<Item = usize>) -> Result<Self> {
        let places: Arc<[usize]> = places.into_iter().collect();
        Ok(Self { schema: Arc::new(table.project(&places)?), places })
    }

    /// Asks for each column by its place in the table.
    pub fn batch(&self, rows: usize, column: impl FnMut(usize) -> Result<ArrayRef>) -> Result<RecordBatch> {
        let columns = self.places.iter().copied().map(column).collect::<Result<_>>()?;
        let rows = RecordBatchOptions::new().with_row_count(Some(rows));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), columns, &rows)?)
    }
}

#[derive(Clone)]
pub struct Predicate(Arc<dyn PhysicalExpr>);

impl Predicate {
    /// It holds no NULL.
    pub fn passes(&self, batch: &RecordBatch) -> Result<BooleanArray> {
        let passes = self.0.evaluate(batch).and_then(|value| value.into_array(batch.num_rows()));
        let passes = passes.map_err(from_datafusion)?.as_boolean().clone();
        Ok(if passes.null_count() > 0 { prep_null_mask_filter(&passes) } else { passes })
    }
}

/// Whether a filter needs only columns that are `at_hand`, and nothing that costs or that may differ a second time.
pub fn is_cheap(filter: &Expr, at_hand: impl Fn(&str) -> bool) -> bool {
    let is_dear = |expr: &Expr| {
        Ok(match expr {
            Expr::Column(column) => !at_hand(&column.name),
            Expr::ScalarFunction(call) => expr.is_volatile_node() || FunctionUdf::function_of(&call.func).is_some(),
            Expr::ScalarSubquery(_) | Expr::InSubquery(_) | Expr::Exists(_) => true,
            _ => false,
        })
    };
    filter.exists(is_dear).is_ok_and(|is_dear| !is_dear)
}

pub type Batches = BoxStream<'static, Result<RecordBatch>>;

/// Rows that one core reads, with the columns of the scan.
pub struct Part {
    /// A plan may run more than once.
    pub read: Box<dyn Fn(&Query) -> Batches + Send + Sync>,
    /// By these a join chooses the side to hold in memory.
    pub rows: Precision<usize>,
    pub bytes: Precision<usize>,
}

impl Part {
    pub fn new<S>(read: impl Fn(&Query) -> S + Send + Sync + 'static) -> Self
    where
        S: Stream<Item = Result<RecordBatch>> + Send + 'static,
    {
        Self { read: Box::new(move |query| read(query).boxed()), rows: Precision::Absent, bytes: Precision::Absent }
    }

    pub fn of_about(self, rows: usize) -> Self {
        Self { rows: Precision::Inexact(rows), ..self }
    }

    pub fn holding(batch: RecordBatch) -> Self {
        let (rows, bytes) = (Precision::Exact(batch.num_rows()), Precision::Inexact(batch.get_array_memory_size()));
        Self { rows, bytes, ..Self::new(move |_| futures::stream::iter([Ok(batch.clone())])) }
    }
}
