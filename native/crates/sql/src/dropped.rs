//! Freeing a table in memory when it is dropped, although frames and views still refer to it.

use std::sync::{Arc, Weak};

use datafusion::catalog::{MemTable, TableProvider};
use datafusion::common::SchemaReference;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::datasource::source_as_provider;
use datafusion::error::Result;
use datafusion::execution::SessionState;
use datafusion::logical_expr::{DdlStatement, LogicalPlan};
use parking_lot::Mutex;
use sedonaj_model::Error;

use crate::error::to_datafusion;

type Table = Arc<dyn TableProvider>;

/// A context's dropped tables that some plan still holds.
#[derive(Default)]
pub struct DroppedTables(Mutex<Vec<Weak<dyn TableProvider>>>);

impl DroppedTables {
    /// A query that has started keeps the batches that it reads.
    pub async fn free(&self, tables: Vec<Table>) {
        for table in tables {
            let Some(in_memory) = table.downcast_ref::<MemTable>() else { continue };
            self.note(&table);
            for partition in &in_memory.batches {
                partition.write().await.clear();
            }
        }
    }

    fn note(&self, table: &Table) {
        let mut dropped = self.0.lock();
        dropped.retain(|table| table.strong_count() > 0);
        dropped.push(Arc::downgrade(table));
    }

    /// Call it once the scans have taken their batches, so that a drop in between cannot pass for an empty table.
    pub fn check(&self, plan: &LogicalPlan) -> Result<()> {
        let dropped = self.0.lock();
        if dropped.is_empty() {
            return Ok(());
        }
        let check = |node: &LogicalPlan| match node {
            LogicalPlan::TableScan(scan)
                if source_as_provider(&scan.source)
                    .is_ok_and(|table| dropped.iter().any(|gone| gone.ptr_eq(&Arc::downgrade(&table)))) =>
            {
                Err(to_datafusion(Error::query(format!(
                    "the table '{}' was dropped after this query, or a view in it, was planned",
                    scan.table_name
                ))))
            }
            _ => Ok(TreeNodeRecursion::Continue),
        };
        plan.apply_with_subqueries(check).map(drop)
    }
}

/// The tables that the statement drops if it succeeds.
pub async fn dropped_by(ddl: &DdlStatement, state: &SessionState) -> Vec<Table> {
    let (schema, names) = match ddl {
        DdlStatement::DropTable(table) => {
            (state.schema_for_ref(table.name.clone()).ok(), Some(vec![table.name.table().to_owned()]))
        }
        DdlStatement::DropCatalogSchema(schema) => {
            let catalog = match &schema.name {
                SchemaReference::Full { catalog, .. } => catalog,
                SchemaReference::Bare { .. } => state.config_options().catalog.default_catalog.as_str(),
            };
            (state.catalog_list().catalog(catalog).and_then(|catalog| catalog.schema(schema.name.schema_name())), None)
        }
        _ => (None, None),
    };
    let Some(schema) = schema else { return Vec::new() };
    let mut tables = Vec::new();
    for name in names.unwrap_or_else(|| schema.table_names()) {
        tables.extend(schema.table(&name).await.ok().flatten());
    }
    tables
}
