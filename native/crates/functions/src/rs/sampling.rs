//! The values of a raster at points.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, UInt64Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::take;
use arrow::datatypes::DataType;
use geo::Coord;
use sedonaj_kernels::sampling::{Coordinates, Interpolation, Sampler};
use sedonaj_model::geometry::{Header, Kind, WkbVisitor, point_from_wkb, visit};
use sedonaj_model::{Error, Raster, Result};

use crate::function::nested::lists;
use crate::function::{Args, BlockPlan, Column, Function, some};
use crate::geometry::GeometryColumn;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "RS_Value",
            "The value of the pixel that holds a point, or of the one at a column and row counted from 1. NULL \
             off the grid and on an invalid pixel. `interpolation` is `nearest` or `bilinear`, which weighs the \
             valid pixels among the four nearest centres. The band may be left out if there is only one.",
        )
        .signature("r: raster, point: geometry, [band: int], [interpolation: text]")
        .signature("r: raster, col: int, row: int, band: int")
        .returns(DataType::Float64)
        .example("RS_Value(RS_Example(), ST_Point(120, 140), 2)", "2.0")
        .pools_blocks(plan_value),
        Function::new(
            "RS_Values",
            "`RS_Value` for each point of a Point, a MultiPoint or a collection of those, as a list in their order.",
        )
        .signature("r: raster, points: geometry, [band: int], [interpolation: text]")
        .returns(DataType::new_list(DataType::Float64, true))
        .example("RS_Values(RS_Example(), ST_GeomFromText('MULTIPOINT(120 140, 130 150)'), 3)", "[3.0, 3.0]")
        .pools_blocks(plan_values),
        Function::new("RS_BandValues", "`RS_Value` for each band, as a list.")
            .signature("r: raster, point: geometry, [interpolation: text]")
            .returns(DataType::new_list(DataType::Float64, true))
            .example("RS_BandValues(RS_Example(), ST_Point(120, 140))", "[1.0, 2.0, 3.0]")
            .estimates(|args| {
                /// A value, and what sampling holds for it.
                const BYTES_PER_BAND: usize = 96;
                let rasters = args.rasters("r")?;
                Ok((0..args.rows())
                    .map(|row| rasters.get(row).map_or(0, |raster| raster.bands.len() * BYTES_PER_BAND))
                    .collect())
            })
            .pools_blocks(plan_bands),
    ]
}

/// The arguments of one call, of any of these functions.
struct Call {
    rasters: Arc<Column<Arc<Raster>>>,
    geometries: GeometryColumn,
    bands: Column<i64>,
    columns: Column<i64>,
    rows: Column<i64>,
    interpolations: Column<Interpolation>,
}

/// Adds the points of a row, and says how many; `None` if its result is NULL.
type Push = for<'a> fn(&mut Sampler<'a>, &'a Call, usize) -> Result<Option<usize>>;
type Finish = fn(ArrayRef, Vec<Option<usize>>) -> Result<ArrayRef>;

fn plan(calls: &[Args], geometry: &str, push: Push, finish: Finish) -> Result<BlockPlan> {
    let mut known = HashMap::new();
    let read = |args: &Args| {
        let rasters = match known.entry(Arc::as_ptr(&args.arrays("r")[0].0).addr()) {
            Entry::Occupied(place) => place.into_mut(),
            Entry::Vacant(place) => place.insert(Arc::new(args.rasters("r")?)),
        };
        Ok(Call {
            rasters: rasters.clone(),
            geometries: args.geometries(geometry)?,
            bands: args.ints("band")?,
            columns: args.ints("col")?,
            rows: args.ints("row")?,
            interpolations: args.texts("interpolation")?.or("nearest").parse(|name| Interpolation::parse(name))?,
        })
    };
    let read = calls.iter().map(read).collect::<Result<Vec<_>>>()?;
    let (mut sampler, mut lengths) = (Sampler::default(), Vec::new());
    for (args, call) in calls.iter().zip(&read) {
        lengths.extend(args.each(|row| push(&mut sampler, call, row))?);
    }
    let mut sampling = sampler.plan()?;
    let (tasks, bytes) = (sampling.take_tasks(), sampling.bytes());
    let finish = move || {
        let values = sampling.values();
        let valid = BooleanBuffer::collect_bool(values.len(), |index| !values[index].is_nan());
        finish(Arc::new(Float64Array::new(values.into(), Some(valid.into()))), lengths)
    };
    Ok(BlockPlan { tasks, bytes, finish: Box::new(finish) })
}

fn as_numbers(values: ArrayRef, lengths: Vec<Option<usize>>) -> Result<ArrayRef> {
    if values.len() == lengths.len() {
        return Ok(values);
    }
    let mut next = 0..;
    Ok(take(&values, &lengths.iter().map(|length| length.and_then(|_| next.next())).collect::<UInt64Array>(), None)?)
}

fn as_lists(values: ArrayRef, lengths: Vec<Option<usize>>) -> Result<ArrayRef> {
    lists(values, lengths.into_iter())
}

fn plan_value(calls: &[Args]) -> Result<BlockPlan> {
    let push: Push = |sampler, call, row| {
        let raster = some!(call.rasters.get(row));
        let (point, coordinates) = match call.geometries.get(row) {
            Some((wkb, crs)) => (point_from_wkb(wkb)?, Coordinates::World(crs)),
            None => {
                let (x, y) = (some!(call.columns.at(row)) as f64 - 0.5, some!(call.rows.at(row)) as f64 - 0.5);
                (Some(Coord { x, y }), Coordinates::Grid)
            }
        };
        let band = some!(call.bands.band_of(raster, row)?);
        sampler.select(raster, band, coordinates, some!(call.interpolations.at(row)))?;
        sampler.push(point);
        Ok(Some(1))
    };
    plan(calls, "point", push, as_numbers)
}

fn plan_values(calls: &[Args]) -> Result<BlockPlan> {
    let push: Push = |sampler, call, row| {
        let (raster, (wkb, crs)) = (some!(call.rasters.get(row)), some!(call.geometries.get(row)));
        let band = some!(call.bands.band_of(raster, row)?);
        sampler.select(raster, band, Coordinates::World(crs), some!(call.interpolations.at(row)))?;
        let mut points = Points::default();
        visit(wkb, &mut points)?;
        if let Some(kind) = points.other {
            return Err(Error::query(format!("only points can be sampled, but the geometry holds a {kind:?}")));
        }
        points.found.iter().for_each(|&point| sampler.push(Some(point)));
        Ok(Some(points.found.len()))
    };
    plan(calls, "points", push, as_lists)
}

fn plan_bands(calls: &[Args]) -> Result<BlockPlan> {
    let push: Push = |sampler, call, row| {
        let (raster, (wkb, crs)) = (some!(call.rasters.get(row)), some!(call.geometries.get(row)));
        let (interpolation, point) = (some!(call.interpolations.at(row)), point_from_wkb(wkb)?);
        for band in 1..=raster.bands.len() as i64 {
            sampler.select(raster, band, Coordinates::World(crs), interpolation)?;
            sampler.push(point);
        }
        Ok(Some(raster.bands.len()))
    };
    plan(calls, "point", push, as_lists)
}

/// An empty point keeps its place, with NaN coordinates.
#[derive(Default)]
struct Points {
    found: Vec<Coord>,
    other: Option<Kind>,
}

impl WkbVisitor for Points {
    fn begin(&mut self, header: Header, _parts: usize) {
        if !matches!(header.kind, Kind::Point | Kind::MultiPoint | Kind::GeometryCollection) {
            self.other.get_or_insert(header.kind);
        }
    }

    fn positions(&mut self, header: Header, bytes: &[u8]) {
        self.found.extend(header.coords(bytes));
    }
}
