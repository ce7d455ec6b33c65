//! `read_grib`: a row for each field of some GRIB files.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::logical_expr::Expr;
use itertools::Itertools;
use sedonaj_formats::grib;
use sedonaj_model::Result;
use sedonaj_model::layout::{raster_field, write_rasters};
use sedonaj_reader::Query;
use sedonaj_store::{is_signed, redact};

use super::files::rasters_at;
use super::table::{Call, Columns, Part, Predicate, Pushdown, Scan, Table, is_cheap};

const VARIABLE: &str = "variable";
const RASTER: &str = "raster";
const TEXTS: [&str; 4] = ["path", VARIABLE, "description", "units"];

pub async fn open(call: Call<'_>) -> Result<Arc<dyn Table>> {
    let texts = TEXTS.map(|name| Field::new(name, DataType::Utf8, true));
    let axes = grib::axes(&[]).map(|(name, values)| Field::new(name, values.data_type().clone(), true));
    let schema = Arc::new(Schema::new(texts.into_iter().chain(axes).chain([raster_field(RASTER)]).collect_vec()));
    Ok(Arc::new(Fields { location: call.location().into(), schema }))
}

/// The files are listed anew by each execution.
struct Fields {
    location: String,
    schema: SchemaRef,
}

/// What one scan does with each file.
struct Reading {
    /// All but the raster, which the filters see.
    cheap: Columns,
    columns: Columns,
    predicate: Option<Predicate>,
    /// The names that fail a filter on the variable alone, and so need not be looked at.
    unwanted: HashSet<&'static str>,
}

#[async_trait]
impl Table for Fields {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// So no raster is made for a row that is dropped, which may be of a field that is none.
    fn accepts(&self, filter: &Expr) -> Pushdown {
        if is_cheap(filter, |name| name != RASTER) { Pushdown::Inexact } else { Pushdown::Unsupported }
    }

    async fn is_current(&self, _: &Query) -> Result<bool> {
        Ok(true)
    }

    async fn parts(self: Arc<Self>, scan: &Scan<'_>) -> Result<Vec<Part>> {
        let cheap = Columns::of(&self.schema, 0..self.schema.fields().len() - 1)?;
        let (predicate, columns) = (scan.predicate(cheap.schema.clone())?, scan.columns.clone());
        let reading = Arc::new(Reading { cheap, columns, predicate, unwanted: unwanted(scan)? });
        let part = |location: String| {
            let reading = reading.clone();
            Part::new(move |query| {
                let (reading, location, query) = (reading.clone(), location.clone(), query.clone());
                futures::stream::once(async move { reading.rows(&location, &query).await })
            })
        };
        Ok(rasters_at(&self.location, &scan.query()).await?.into_iter().map(part).collect())
    }
}

fn unwanted(scan: &Scan) -> Result<HashSet<&'static str>> {
    let filters = scan.filters.iter().filter(|filter| is_cheap(filter, |name| name == VARIABLE)).cloned().collect_vec();
    let names = grib::known_names().collect_vec();
    let batch = RecordBatch::try_from_iter([(VARIABLE, Arc::new(StringArray::from(names.clone())) as ArrayRef)])?;
    let predicate = Scan { filters: &filters, columns: scan.columns.clone(), ..*scan }.predicate(batch.schema())?;
    // A filter may fail on a name that the files do not have.
    let Some(Ok(passes)) = predicate.map(|predicate| predicate.passes(&batch)) else { return Ok(HashSet::new()) };
    Ok(names.into_iter().zip(passes.values()).filter(|(_, passes)| !passes).map(|(name, _)| name).collect())
}

impl Reading {
    async fn rows(&self, location: &str, query: &Query) -> Result<RecordBatch> {
        let mut fields = grib::fields_at(location, &|name| !self.unwanted.contains(name), query).await?;
        let path = if is_signed(location) { redact(location) } else { location.into() };
        if let Some(predicate) = &self.predicate {
            let passes = predicate.passes(&batch(&self.cheap, &path, &fields)?)?;
            fields = passes.values().set_indices().map(|index| fields[index].clone()).collect();
        }
        batch(&self.columns, &path, &fields)
    }
}

fn batch(columns: &Columns, path: &str, fields: &[Arc<grib::Field>]) -> Result<RecordBatch> {
    let axes = grib::axes(fields);
    columns.batch(fields.len(), |place| match place.checked_sub(TEXTS.len()).map(|axis| axes.get(axis)) {
        None => {
            let texts = fields
                .iter()
                .map(|field| [Some(path), Some(field.variable()), field.description(), field.units()][place]);
            Ok(Arc::new(texts.collect::<StringArray>()) as ArrayRef)
        }
        Some(Some((_, values))) => Ok(values.clone()),
        Some(None) => write_rasters(fields.iter().map(|field| field.raster().map(Some)).collect::<Result<Vec<_>>>()?),
    })
}
