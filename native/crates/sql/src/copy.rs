//! `COPY … TO` of geometries and rasters, such that they keep their type and CRS.

mod columnar;
pub mod csv;
mod cube;
mod geojson;
mod geopackage;
pub mod signed;

use std::collections::HashMap;
use std::sync::Arc;

use arrow::datatypes::FieldRef;
use datafusion::datasource::listing::ListingTableUrl;
use datafusion::datasource::physical_plan::FileOutputMode;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, SessionState};
use datafusion::logical_expr::dml::CopyTo;
use datafusion::logical_expr::expr::FieldMetadata;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, lit};
use datafusion::physical_plan::execute_stream;
use sedonaj_functions::geometry::is_item_level;
use sedonaj_model::Error;
use sedonaj_model::layout::{is_raster, raster_field};
use sedonaj_store::Staged;

use crate::error::to_datafusion;
use crate::plan::has_writes;
use crate::session::query_of;
use crate::tables::{GEOMETRY, imported};
use crate::udf::scalar_function;

/// The formats that are written here, and not by DataFusion.
pub const FEATURE_FORMATS: [&str; 3] = ["geojson", "geojsonl", "gpkg"];
pub const CUBE_FORMATS: [&str; 4] = ["nc", "nc4", "netcdf", "zarr"];

/// What a `COPY` comes to.
pub enum Prepared {
    /// This count of rows has been written here.
    Done(LogicalPlan),
    /// DataFusion can do it, into these files.
    ToRun(LogicalPlan, Staged),
}

pub async fn prepare(mut copy: CopyTo, state: &SessionState) -> Result<Prepared> {
    let overwrite = take_flag(&mut copy.options, "overwrite")?;
    let input = imported(Arc::unwrap_or_clone(copy.input.clone()))?;
    let format = copy.file_type.get_ext();
    let done = |written: sedonaj_model::Result<u64>| {
        let count = lit(written.map_err(to_datafusion)?).alias("count");
        LogicalPlanBuilder::empty(true).project([count])?.build().map(Prepared::Done)
    };
    if CUBE_FORMATS.contains(&&*format) {
        return done(cube::write(&input, &copy, overwrite, state).await);
    }
    if FEATURE_FORMATS.contains(&&*format) {
        let ((features, geometry), location) = (features(input, &copy, state).await?, &copy.output_url);
        let written = match &*format {
            "gpkg" => geopackage::write(features, geometry, location, overwrite, state).await,
            _ => {
                geojson::write(features, geometry, location, format == "geojsonl", overwrite != Some(false), state)
                    .await
            }
        };
        return done(written);
    }
    let stores = query_of(state.config()).stores().clone();
    let url = ListingTableUrl::try_new(stores.table_url(&copy.output_url).map_err(to_datafusion)?, None)?;
    let is_one_file = copy.partition_by.is_empty() && FileOutputMode::Automatic.single_file_output(&url);
    // A file of one table is replaced unless the option forbids it, and a folder only if it says so.
    let staged = match is_one_file {
        true => Staged::for_file(overwrite != Some(false)),
        false => Staged::for_folder(&copy.output_url, overwrite == Some(true), has_writes(&input), &stores)
            .await
            .map_err(to_datafusion)?,
    };
    let has_geometry = input.schema().fields().iter().any(|field| is_item_level(field.data_type()));
    let input = match &*format {
        "csv" | "json" => with_columns(input, as_text)?,
        _ if has_geometry => {
            columnar::with_crs_per_column(with_columns(input, as_raster)?, &mut copy, is_one_file, state).await?
        }
        _ => with_columns(input, as_raster)?,
    };
    let copy = CopyTo { input: Arc::new(input), output_url: url.as_str().to_owned(), ..copy };
    Ok(Prepared::ToRun(LogicalPlan::Copy(copy), staged))
}

/// Removes an option of ours, which DataFusion would refuse.
pub fn take_flag(options: &mut HashMap<String, String>, name: &str) -> Result<Option<bool>> {
    let parse = |value: String| {
        let refuse = |_| to_datafusion(Error::query(format!("the option {name} must be true or false, not '{value}'")));
        value.trim().to_ascii_lowercase().parse().map_err(refuse)
    };
    options.remove(&format!("format.{name}")).map(parse).transpose()
}

/// The place of the geometry column called `geometry`, else of the first.
fn primary_geometry(fields: &[FieldRef]) -> Option<usize> {
    let places = (0..fields.len()).filter(|&place| is_item_level(fields[place].data_type()));
    places.min_by_key(|&place| fields[place].name() != GEOMETRY)
}

/// The rows for a format that has one geometry, and its place. Other geometries become text.
async fn features(
    input: LogicalPlan,
    copy: &CopyTo,
    state: &SessionState,
) -> Result<(SendableRecordBatchStream, usize)> {
    let refuse =
        |reason: String| Err(to_datafusion(Error::query(format!("COPY to {}: {reason}", copy.file_type.get_ext()))));
    let fields = input.schema().fields().clone();
    if !copy.partition_by.is_empty() || !copy.options.is_empty() {
        return refuse("this format takes no PARTITIONED BY, and of OPTIONS only overwrite".into());
    }
    if let Some(raster) = fields.iter().find(|field| is_raster(field.data_type())) {
        return refuse(format!("the column {} is a raster, which only Parquet and Arrow can hold", raster.name()));
    }
    if let Some(name) = itertools::Itertools::duplicates(fields.iter().map(|field| field.name())).next() {
        return refuse(format!("two columns are called {name}; rename one with AS"));
    }
    let Some(geometry) = primary_geometry(&fields) else { return refuse("no column is a geometry".into()) };
    let input = with_columns(input, |column, field| as_text(column, field).filter(|_| *field != fields[geometry]))?;
    Ok((signed::unsigned(rows_of(&input, state).await?, state.config()), geometry))
}

async fn rows_of(plan: &LogicalPlan, state: &SessionState) -> Result<SendableRecordBatchStream> {
    execute_stream(state.create_physical_plan(plan).await?, state.task_ctx())
}

fn as_text(column: Expr, field: &FieldRef) -> Option<Expr> {
    is_item_level(field.data_type()).then(|| scalar_function("st_astext").call(vec![column]))
}

/// Other programs know a raster by its field's metadata, which many operators drop.
fn as_raster(column: Expr, field: &FieldRef) -> Option<Expr> {
    let label = FieldMetadata::from(&raster_field(""));
    is_raster(field.data_type()).then(|| column.alias_with_metadata(field.name(), Some(label)))
}

/// Replaces the columns for which `change` gives an expression.
fn with_columns(plan: LogicalPlan, change: impl Fn(Expr, &FieldRef) -> Option<Expr>) -> Result<LogicalPlan> {
    let column = |(table, field): (Option<&datafusion::common::TableReference>, &FieldRef)| {
        let column = Expr::from((table, field));
        match change(column.clone(), field) {
            Some(Expr::Alias(alias)) => {
                Expr::Alias(datafusion::logical_expr::expr::Alias { relation: table.cloned(), ..alias })
            }
            Some(changed) => changed.alias_qualified(table.cloned(), field.name()),
            None => column,
        }
    };
    let columns: Vec<Expr> = plan.schema().iter().map(column).collect();
    if columns.iter().all(|column| column.try_as_col().is_some()) {
        return Ok(plan);
    }
    LogicalPlanBuilder::from(plan).project(columns)?.build()
}
