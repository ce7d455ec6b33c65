//! The columns of features: what they are called, and how those of several files are joined.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, new_null_array};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::logical_expr::type_coercion::binary::type_union_resolution;
use sedonaj_functions::geometry::geometry_type;
use sedonaj_model::{Error, Result};
use sedonaj_store::redact;

use crate::tables::table::{Columns, GEOMETRY};

/// Calls the field at `place` [`GEOMETRY`]. Another of that name gets the first number that is free.
pub fn name_geometry(fields: &mut [Field], place: usize) {
    fields[place].set_name(GEOMETRY);
    while let Some(other) = (0..fields.len()).find(|&other| other != place && fields[other].name() == GEOMETRY) {
        let is_free = |name: &String| fields.iter().all(|field| field.name() != name);
        let free = (1..).map(|number| format!("{GEOMETRY}_{number}")).find(is_free);
        fields[other].set_name(free.unwrap_or_default());
    }
}

/// These attributes, and then the geometry.
pub fn with_geometry(mut fields: Vec<Field>) -> SchemaRef {
    let place = fields.len();
    fields.push(Field::new(GEOMETRY, geometry_type(), true));
    name_geometry(&mut fields, place);
    Arc::new(Schema::new(fields))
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

/// A batch of the `wanted` columns of `table`, each found by name. One that is lacking is NULL.
pub fn conform(
    table: &Schema,
    wanted: &Columns,
    rows: usize,
    named: impl Fn(&str) -> Option<Result<ArrayRef>>,
) -> Result<RecordBatch> {
    let strict = CastOptions { safe: false, ..Default::default() };
    wanted.batch(rows, |place| {
        let field = table.field(place);
        match named(field.name()) {
            Some(column) => Ok(cast_with_options(&column?, field.data_type(), &strict)?),
            None => Ok(new_null_array(field.data_type(), rows)),
        }
    })
}
