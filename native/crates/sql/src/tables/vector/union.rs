//! Layers of several formats or files as one. Columns are joined by name.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, new_null_array};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::logical_expr::type_coercion::binary::type_union_resolution;
use futures::StreamExt;
use futures::stream::BoxStream;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Query;
use sedonaj_store::redact;

use super::{Area, GEOMETRY, Layer};

pub struct Union {
    layers: Vec<Arc<dyn Layer>>,
    schema: SchemaRef,
}

impl Union {
    /// Takes each layer with the location of one of its files.
    pub fn of(mut layers: Vec<(String, Arc<dyn Layer>)>) -> Result<Arc<dyn Layer>> {
        if layers.len() == 1 {
            return Ok(layers.remove(0).1);
        }
        let fields = |layer: &Arc<dyn Layer>| layer.schema().fields().iter().map(|field| Field::clone(field)).collect();
        let schema = joined(layers.iter().map(|(location, layer)| (location.as_str(), fields(layer))))?;
        Ok(Arc::new(Self { layers: layers.into_iter().map(|(_, layer)| layer).collect(), schema }))
    }
}

impl Layer for Union {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn rows(&self) -> Option<usize> {
        self.layers.iter().try_fold(0, |total: usize, layer| total.checked_add(layer.rows()?))
    }

    /// A number holds both the layer's place and its own part.
    fn parts(&self, area: Option<&Area>) -> Vec<usize> {
        let numbers = |(place, layer): (usize, &Arc<dyn Layer>)| {
            layer.parts(area).into_iter().map(move |part| part * self.layers.len() + place)
        };
        self.layers.iter().enumerate().flat_map(numbers).collect()
    }

    fn read(
        self: Arc<Self>,
        part: usize,
        columns: Arc<[usize]>,
        query: &Query,
    ) -> BoxStream<'static, Result<RecordBatch>> {
        let layer = self.layers[part % self.layers.len()].clone();
        let schema = layer.schema();
        let own = columns.iter().filter_map(|&column| schema.index_of(self.schema.field(column).name()).ok()).collect();
        let batches = layer.read(part / self.layers.len(), own, query);
        let conformed = move |batch: Result<RecordBatch>| {
            let (batch, wanted) = (batch?, Arc::new(self.schema.project(&columns)?));
            conform(&wanted, batch.num_rows(), |name| batch.column_by_name(name).cloned().map(Ok))
        };
        batches.map(conformed).boxed()
    }
}

/// The columns of all these files, with the geometry last.
pub fn joined<'a>(files: impl Iterator<Item = (&'a str, Vec<Field>)>) -> Result<SchemaRef> {
    let mut fields: Vec<Field> = Vec::new();
    for (location, own) in files {
        for field in own {
            match fields.iter_mut().find(|known| known.name() == field.name()) {
                Some(known) => {
                    known.set_data_type(widened(known, &field).map_err(|error| error.within(redact(location)))?);
                }
                None => fields.push(field.with_nullable(true)),
            }
        }
    }
    fields.sort_by_key(|field| field.name() == GEOMETRY);
    Ok(Arc::new(Schema::new(fields)))
}

fn widened(known: &Field, found: &Field) -> Result<DataType> {
    let types = [known.data_type().clone(), found.data_type().clone()];
    if types[0] == types[1] {
        return Ok(known.data_type().clone());
    }
    // DataFusion would read text as numbers.
    let is_sound = types[0].is_numeric() == types[1].is_numeric() || types.iter().any(DataType::is_null);
    type_union_resolution(&types).filter(|_| is_sound).ok_or_else(|| {
        Error::data(format!("the column {} is {}, but {} in an earlier file", known.name(), types[1], types[0]))
    })
}

/// A batch of the `wanted` columns, each found by name. One that is lacking is NULL.
pub fn conform(
    wanted: &SchemaRef,
    rows: usize,
    named: impl Fn(&str) -> Option<Result<ArrayRef>>,
) -> Result<RecordBatch> {
    let strict = CastOptions { safe: false, ..Default::default() };
    let column = |wanted: &Arc<Field>| match named(wanted.name()) {
        Some(column) => Ok(cast_with_options(&column?, wanted.data_type(), &strict)?),
        None => Ok(new_null_array(wanted.data_type(), rows)),
    };
    let columns = wanted.fields().iter().map(column).collect::<Result<_>>()?;
    let rows = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(wanted.clone(), columns, &rows)?)
}
