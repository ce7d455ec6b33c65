//! `read_raster`: a view that calls `RS_FromPath` on a list of files.
//!
//! Being a view, it lets the planner open only the files whose rows pass the filters and limits.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::logical_expr::{Expr, col, lit};
use sedonaj_model::Result;
use sedonaj_reader::OpenOptions;
use sedonaj_store::{is_signed, redact};

use super::files::rasters_at;
use super::table::{Call, Part, Scan, Table};
use crate::udf::scalar_function;

pub async fn open(call: Call<'_>) -> Result<Arc<dyn Table>> {
    OpenOptions::parse(&call.arguments[1])?;
    Ok(Arc::new(Files { location: call.location().into(), options: call.arguments[1].clone() }))
}

/// A row for each raster, listed anew by each execution.
struct Files {
    location: String,
    options: String,
}

#[async_trait]
impl Table for Files {
    /// A `path` is the `location` without its signature, since it may end in a file that gets shared.
    fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(["path", "location"].map(|name| Field::new(name, DataType::Utf8, false)).to_vec()))
    }

    fn view(&self) -> Option<Vec<Expr>> {
        let raster = scalar_function("rs_frompath").call(vec![col("location"), lit(&self.options)]);
        Some(vec![col("path"), raster.alias("raster")])
    }

    async fn parts(self: Arc<Self>, scan: &Scan<'_>) -> Result<Vec<Part>> {
        let part = |files: &[String]| {
            let column = |place| {
                let texts =
                    files.iter().map(|file| if place == 0 && is_signed(file) { redact(file) } else { file.into() });
                Ok(Arc::new(StringArray::from_iter_values(texts)) as ArrayRef)
            };
            scan.columns.batch(files.len(), column).map(Part::holding)
        };
        rasters_at(&self.location, &scan.query()).await?.chunks(scan.session.config().batch_size()).map(part).collect()
    }
}
