//! Tables of several formats or files as one. Columns are joined by name.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Field, SchemaRef};
use async_trait::async_trait;
use futures::StreamExt;
use sedonaj_model::Result;

use super::fields::{conform, joined};
use crate::tables::table::{Columns, Part, Scan, Table};

pub struct Union {
    tables: Vec<Arc<dyn Table>>,
    schema: SchemaRef,
}

impl Union {
    /// Takes each table with the location of one of its files.
    pub fn of(mut tables: Vec<(String, Arc<dyn Table>)>) -> Result<Arc<dyn Table>> {
        if tables.len() == 1 {
            return Ok(tables.remove(0).1);
        }
        let fields = |table: &Arc<dyn Table>| table.schema().fields().iter().map(|field| Field::clone(field)).collect();
        let schema = joined(tables.iter().map(|(location, table)| (location.as_str(), fields(table))))?;
        Ok(Arc::new(Self { tables: tables.into_iter().map(|(_, table)| table).collect(), schema }))
    }
}

#[async_trait]
impl Table for Union {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    async fn parts(self: Arc<Self>, scan: &Scan<'_>) -> Result<Vec<Part>> {
        let (all, wanted) = (self.schema(), scan.columns.clone());
        let conformed = move |batch: Result<RecordBatch>| {
            let batch = batch?;
            conform(&all, &wanted, batch.num_rows(), |name| batch.column_by_name(name).cloned().map(Ok))
        };
        let mut parts = Vec::new();
        for table in &self.tables {
            let schema = table.schema();
            let own = scan.columns.schema.fields().iter().filter_map(|field| schema.index_of(field.name()).ok());
            let scan = Scan { columns: Columns::of(&schema, own)?, ..*scan };
            for Part { read, rows, .. } in table.clone().parts(&scan).await? {
                let conformed = conformed.clone();
                parts.push(Part { rows, ..Part::new(move |query| read(query).map(conformed.clone())) });
            }
        }
        Ok(parts)
    }
}
