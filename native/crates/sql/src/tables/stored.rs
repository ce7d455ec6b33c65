//! Geometry and raster columns in DataFusion's own tables, converted as they are scanned.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, FieldRef, Schema, SchemaRef};
use datafusion::error::Result;
use datafusion::logical_expr::planner::{PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning};
use datafusion::logical_expr::{
    ColumnarValue, Expr, LogicalPlan, LogicalPlanBuilder, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF,
    ScalarUDFImpl, Signature, Volatility,
};
use datafusion::sql::sqlparser::ast::{self, TableFactor};
use sedonaj_functions::geometry::{import, imported_field};

use crate::error::to_datafusion;

fn is_foreign(field: &FieldRef) -> bool {
    imported_field(field).data_type() != field.data_type()
}

/// Converts right above the scan, while the field that holds the CRS is still at hand.
#[derive(Debug)]
pub struct ImportingPlanner;

impl RelationPlanner for ImportingPlanner {
    fn plan_relation(
        &self,
        mut relation: TableFactor,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<RelationPlanning> {
        // Only DataFusion knows whether the name is that of a `WITH` query, and it asks us again. It ignores hints.
        let seen = ast::Expr::Identifier(ast::Ident::new("sedonaj:imported"));
        if let TableFactor::Table { name, alias, args: None, with_hints, .. } = &mut relation
            && !with_hints.contains(&seen)
            && let Ok(table) =
                context.context_provider().get_table_source(context.object_name_to_table_reference(name.clone())?)
            && table.schema().fields().iter().any(is_foreign)
        {
            with_hints.push(seen);
            let alias = alias.take();
            return Ok(RelationPlanning::Planned(Box::new(PlannedRelation::new(
                imported(context.plan(relation)?)?,
                alias,
            ))));
        }
        Ok(RelationPlanning::Original(Box::new(relation)))
    }
}

pub fn imported(plan: LogicalPlan) -> Result<LogicalPlan> {
    if !plan.schema().fields().iter().any(is_foreign) {
        return Ok(plan);
    }
    let column = |(table, field): (_, &FieldRef)| {
        let column = Expr::from((table, field));
        if !is_foreign(field) {
            return column;
        }
        let import = Import { from: field.clone(), signature: Signature::any(1, Volatility::Immutable) };
        ScalarUDF::from(import).call(vec![column]).alias_qualified(table.cloned(), field.name())
    };
    let columns: Vec<Expr> = plan.schema().iter().map(column).collect();
    LogicalPlanBuilder::from(plan).project(columns)?.build()
}

/// A table in memory is converted once.
pub fn imported_batches(
    schema: &Schema,
    batches: Vec<RecordBatch>,
) -> sedonaj_model::Result<(SchemaRef, Vec<RecordBatch>)> {
    let fields: Vec<_> = schema.fields().iter().map(|field| imported_field(field)).collect();
    let imported = Arc::new(Schema::new_with_metadata(fields, HashMap::clone(schema.metadata())));
    let convert = |batch: RecordBatch| {
        let columns = batch.columns().iter().zip(schema.fields()).map(|(column, field)| import(column, field));
        let rows = arrow::array::RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        Ok(RecordBatch::try_new_with_options(imported.clone(), columns.collect::<sedonaj_model::Result<_>>()?, &rows)?)
    };
    let batches = batches.into_iter().map(convert).collect::<sedonaj_model::Result<_>>()?;
    Ok((imported, batches))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Import {
    from: FieldRef,
    signature: Signature,
}

impl ScalarUDFImpl for Import {
    fn name(&self) -> &str {
        "import"
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(imported_field(&self.from).data_type().clone())
    }

    fn return_field_from_args(&self, _: ReturnFieldArgs) -> Result<FieldRef> {
        Ok(Arc::new(imported_field(&self.from)))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        Ok(import(&call.args[0].to_array(call.number_rows)?, &self.from).map_err(to_datafusion)?.into())
    }
}
