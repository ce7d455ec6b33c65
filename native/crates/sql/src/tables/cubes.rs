//! `read_cube`, `read_zarr` and `list_variables`.

use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, ListBuilder, RecordBatch, StringArray, StringBuilder, UInt64Array};
use arrow::compute::take;
use arrow::datatypes::{Field, Int64Type, Schema};
use itertools::Itertools;
use sedonaj_formats::cf::{Cube, CubeOptions, grids_at};
use sedonaj_formats::zarr::Chunks;
use sedonaj_model::layout::{raster_field, write_rasters};
use sedonaj_model::{Error, PixelType, Result, Shape};
use sedonaj_reader::format::Variable;
use sedonaj_store::redact;

use super::generated::generated;
use super::table::{Call, Table};

const RASTER: &str = "raster";

/// The positions of a box, numbered with the last axis fastest.
struct Positions {
    shape: Shape,
    count: u64,
}

impl Positions {
    fn of(shape: Shape, location: &str) -> Result<Self> {
        match shape.iter().try_fold(1_i64, |count, &length| count.checked_mul(length)) {
            Some(count) => Ok(Self { shape, count: count as u64 }),
            None => Err(Error::data(format!("{}: {shape:?} rows are too many to count", redact(location)))),
        }
    }

    fn at(&self, row: u64) -> Shape {
        let (mut position, mut rest) = (self.shape.clone(), row as i64);
        for place in position.iter_mut().rev() {
            (*place, rest) = (rest % *place, rest / *place);
        }
        position
    }
}

pub async fn planes(call: Call<'_>) -> Result<Arc<dyn Table>> {
    let (location, options) = (call.location(), CubeOptions::parse(&call.arguments[2])?);
    let cube = Cube::open(location, &call.arguments[1], options, &call.query()).await?;
    let all = Positions::of(cube.axes.iter().map(|(_, values)| values.len() as i64).collect(), location)?;
    let field = |(name, values): &(Arc<str>, ArrayRef)| {
        Field::new(if &**name == RASTER { "raster_" } else { name }, values.data_type().clone(), true)
    };
    let schema = Schema::new(cube.axes.iter().map(field).chain([raster_field(RASTER)]).collect_vec());
    generated(schema, all.count, move |place, rows| {
        let positions = rows.iter().map(|&row| all.at(row));
        match cube.axes.get(place) {
            Some((_, values)) => {
                Ok(take(values, &positions.map(|at| at[place] as u64).collect::<UInt64Array>(), None)?)
            }
            None => write_rasters(positions.map(|position| Some(cube.plane(&position)))),
        }
    })
}

pub async fn zarr_chunks(call: Call<'_>) -> Result<Arc<dyn Table>> {
    let chunks = Chunks::open(call.location(), &call.arguments[1], &call.query()).await?;
    let all = Positions::of(chunks.counts(), call.location())?;
    generated(Schema::new(vec![raster_field(RASTER)]), all.count, move |_, rows| {
        write_rasters(rows.iter().map(|&row| Some(chunks.raster(&all.at(row)))))
    })
}

pub async fn variables(call: Call<'_>) -> Result<Arc<dyn Table>> {
    let variables = grids_at(call.location(), &call.query()).await?;
    let text =
        |of: fn(&Variable) -> Option<&str>| Arc::new(variables.iter().map(of).collect::<StringArray>()) as ArrayRef;
    let mut dimensions = ListBuilder::new(StringBuilder::new());
    dimensions.extend(variables.iter().map(|variable| Some(variable.dimensions.iter().map(Some))));
    let shapes = variables.iter().map(|variable| Some(variable.shape.iter().copied().map(Some)));
    let all = RecordBatch::try_from_iter_with_nullable([
        ("name", text(|variable| Some(&variable.path)), false),
        ("dimensions", Arc::new(dimensions.finish()), false),
        ("shape", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(shapes)), false),
        ("pixel_type", text(|variable| variable.pixel_type.map(PixelType::sql_name)), true),
        ("units", text(|variable| variable.attributes.text("units")), true),
        ("description", text(Variable::description), true),
    ])?;
    generated(all.schema(), all.num_rows() as u64, move |place, rows| {
        Ok(take(all.column(place), &UInt64Array::from(rows.to_vec()), None)?)
    })
}
