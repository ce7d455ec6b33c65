//! `read_cube`, `read_zarr` and `list_variables`.

use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray, ListBuilder, RecordBatch, StringArray, StringBuilder, UInt64Array};
use arrow::compute::take;
use arrow::datatypes::{Field, Int64Type, Schema, SchemaRef};
use async_trait::async_trait;
use itertools::Itertools;
use sedonaj_formats::cf::{Cube, CubeOptions, grids_at};
use sedonaj_formats::zarr::Chunks;
use sedonaj_model::layout::{raster_field, write_rasters};
use sedonaj_model::{Error, PixelType, Result, Shape};
use sedonaj_reader::Query;
use sedonaj_reader::format::Variable;
use sedonaj_store::redact;

use super::generated::Rows;

const RASTER: &str = "raster";

/// The positions of a box, numbered with the last axis fastest.
#[derive(Debug)]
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

#[derive(Debug)]
pub struct Planes(Cube, Positions);

#[async_trait]
impl Rows for Planes {
    const USAGE: &str = "read_cube(location, variable [, options])";
    const ARGUMENTS: RangeInclusive<usize> = 2..=3;

    async fn open(arguments: &[String], query: &Query) -> Result<Self> {
        let (location, options) = (&arguments[0], CubeOptions::parse(&arguments[2])?);
        let cube = Cube::open(location, &arguments[1], options, query).await?;
        let positions = Positions::of(cube.axes.iter().map(|(_, values)| values.len() as i64).collect(), location)?;
        Ok(Self(cube, positions))
    }

    fn schema(&self) -> SchemaRef {
        let field = |(name, values): &(Arc<str>, ArrayRef)| {
            Field::new(if &**name == RASTER { "raster_" } else { name }, values.data_type().clone(), true)
        };
        Arc::new(Schema::new(self.0.axes.iter().map(field).chain([raster_field(RASTER)]).collect_vec()))
    }

    fn count(&self) -> u64 {
        self.1.count
    }

    fn column(&self, index: usize, rows: &[u64]) -> Result<ArrayRef> {
        let positions = rows.iter().map(|&row| self.1.at(row));
        match self.0.axes.get(index) {
            Some((_, values)) => {
                Ok(take(values, &positions.map(|at| at[index] as u64).collect::<UInt64Array>(), None)?)
            }
            None => write_rasters(positions.map(|position| Some(self.0.plane(&position)))),
        }
    }
}

#[derive(Debug)]
pub struct ZarrChunks(Chunks, Positions);

#[async_trait]
impl Rows for ZarrChunks {
    const USAGE: &str = "read_zarr(location [, options])";
    const ARGUMENTS: RangeInclusive<usize> = 1..=2;

    async fn open(arguments: &[String], query: &Query) -> Result<Self> {
        let chunks = Chunks::open(&arguments[0], &arguments[1], query).await?;
        let positions = Positions::of(chunks.counts(), &arguments[0])?;
        Ok(Self(chunks, positions))
    }

    fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(vec![raster_field(RASTER)]))
    }

    fn count(&self) -> u64 {
        self.1.count
    }

    fn column(&self, _: usize, rows: &[u64]) -> Result<ArrayRef> {
        write_rasters(rows.iter().map(|&row| Some(self.0.raster(&self.1.at(row)))))
    }
}

#[derive(Debug)]
pub struct Variables(RecordBatch);

#[async_trait]
impl Rows for Variables {
    const USAGE: &str = "list_variables(location)";
    const ARGUMENTS: RangeInclusive<usize> = 1..=1;

    async fn open(arguments: &[String], query: &Query) -> Result<Self> {
        let variables = grids_at(&arguments[0], query).await?;
        let text =
            |of: fn(&Variable) -> Option<&str>| Arc::new(variables.iter().map(of).collect::<StringArray>()) as ArrayRef;
        let mut dimensions = ListBuilder::new(StringBuilder::new());
        dimensions.extend(variables.iter().map(|variable| Some(variable.dimensions.iter().map(Some))));
        let shapes = variables.iter().map(|variable| Some(variable.shape.iter().copied().map(Some)));
        Ok(Self(RecordBatch::try_from_iter_with_nullable([
            ("name", text(|variable| Some(&variable.path)), false),
            ("dimensions", Arc::new(dimensions.finish()), false),
            ("shape", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(shapes)), false),
            ("pixel_type", text(|variable| variable.pixel_type.map(PixelType::sql_name)), true),
            ("units", text(|variable| variable.attributes.text("units")), true),
            ("description", text(Variable::description), true),
        ])?))
    }

    fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    fn count(&self) -> u64 {
        self.0.num_rows() as u64
    }

    fn column(&self, index: usize, rows: &[u64]) -> Result<ArrayRef> {
        Ok(take(self.0.column(index), &UInt64Array::from(rows.to_vec()), None)?)
    }
}
