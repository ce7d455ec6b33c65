//! A table as DataFusion plans it.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::datasource::{ViewTable, provider_as_source};
use datafusion::error::Result as PlanResult;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, TableType};
use datafusion::physical_plan::ExecutionPlan;
use futures::future::BoxFuture;
use sedonaj_model::{Error, Result};
use sedonaj_store::redact;

use super::exec::ScanExec;
use super::table::{Call, Columns, Pushdown, Scan, Table};
use crate::error::to_datafusion;

pub type Open = for<'a> fn(Call<'a>) -> BoxFuture<'a, Result<Arc<dyn Table>>>;

/// `open` has made `table` of these arguments. A table that is always current needs none.
pub fn provider(
    table: Arc<dyn Table>,
    arguments: Vec<String>,
    open: Option<Open>,
) -> PlanResult<Arc<dyn TableProvider>> {
    let (view, provider) = (table.view(), Arc::new(Provider { table, arguments, open }));
    let Some(columns) = view else { return Ok(provider) };
    let plan = LogicalPlanBuilder::scan("files", provider_as_source(provider), None)?.project(columns)?.build()?;
    Ok(Arc::new(ViewTable::new(plan, None)))
}

struct Provider {
    table: Arc<dyn Table>,
    arguments: Vec<String>,
    open: Option<Open>,
}

impl Provider {
    /// A frame or a view may run long after it was planned.
    async fn current(&self, session: &dyn Session) -> Result<Arc<dyn Table>> {
        let call = Call { arguments: &self.arguments, session };
        let table = match self.open {
            Some(open) if !self.table.is_current(&call.query()).await? => open(call).await?,
            _ => return Ok(self.table.clone()),
        };
        if table.schema() != self.table.schema() {
            return Err(Error::data(format!("{self:?}: the columns have changed since the query was planned")));
        }
        Ok(table)
    }
}

#[async_trait]
impl TableProvider for Provider {
    fn schema(&self) -> SchemaRef {
        self.table.schema()
    }

    fn table_type(&self) -> TableType {
        TableType::Temporary
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> PlanResult<Vec<Pushdown>> {
        Ok(filters.iter().map(|filter| self.table.accepts(filter)).collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> PlanResult<Arc<dyn ExecutionPlan>> {
        let schema = self.schema();
        let places = projection.cloned().unwrap_or_else(|| (0..schema.fields().len()).collect());
        let scan = Scan { columns: Columns::of(&schema, places).map_err(to_datafusion)?, filters, limit, session };
        let parts = self.current(session).await.map_err(to_datafusion)?.parts(&scan).await.map_err(to_datafusion)?;
        Ok(Arc::new(ScanExec::new(format!("{self:?}"), parts, &scan)))
    }
}

/// Its location, without secrets.
impl std::fmt::Debug for Provider {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&redact(&self.arguments[0]))
    }
}
