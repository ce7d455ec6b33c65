//! `read_cube`, `read_zarr` and `list_variables`.

use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, ListBuilder, RecordBatch, StringArray, StringBuilder, UInt64Array};
use arrow::compute::take;
use arrow::datatypes::{Field, Int64Type, Schema};
use itertools::Itertools;
use sedonaj_formats::cube::{Cube, CubeOptions, grids_at};
use sedonaj_formats::zarr::Chunks;
use sedonaj_model::layout::{raster_field, write_rasters};
use sedonaj_model::{Error, PixelType, Result, Shape};
use sedonaj_reader::format::Variable;
use sedonaj_store::redact;

use super::files::cubes_at;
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
    let (location, options, query) = (call.location(), CubeOptions::parse(&call.arguments[2])?, call.query());
    let listed = call.list(1);
    let variables = listed.clone().unwrap_or_else(|| vec![call.arguments[1].clone()]);
    if variables.is_empty()
        || listed.is_some() && !(variables.iter().all_unique() && variables.iter().all(|name| !name.is_empty()))
    {
        return Err(Error::query("a list of variables names one or more, each once"));
    }
    let cube = Cube::open(&cubes_at(location, &query).await?, &variables, options, &query).await?;
    let rasters = listed.unwrap_or_else(|| vec![RASTER.to_owned()]);
    let axis = |field: &Field| {
        if rasters.contains(field.name()) {
            field.clone().with_name(format!("{}_", field.name()))
        } else {
            field.clone()
        }
    };
    let schema =
        Schema::new(cube.axes().iter().map(axis).chain(rasters.iter().map(|name| raster_field(name))).collect_vec());
    generated(schema, cube.rows(), move |place, rows| match place.checked_sub(cube.axes().len()) {
        None => cube.axis(place, rows),
        Some(variable) => write_rasters(rows.iter().map(|&row| cube.raster(variable, row))),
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
