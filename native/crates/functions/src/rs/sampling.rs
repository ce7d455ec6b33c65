//! The values of a raster at points.

use std::sync::Arc;

use arrow::array::Float64Array;
use arrow::datatypes::DataType;
use geo::Coord;
use sedonaj_kernels::sampling::{Coordinates, Interpolation, Sampler};
use sedonaj_model::geometry::{Header, Kind, WkbVisitor, point_from_wkb, visit};
use sedonaj_model::{Error, Result};

use crate::function::nested::lists;
use crate::function::{Args, BlockPlan, Function, some};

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
        .blocks(plan_value),
        Function::new(
            "RS_Values",
            "`RS_Value` for each point of a Point, a MultiPoint or a collection of those, as a list in their order.",
        )
        .signature("r: raster, points: geometry, [band: int], [interpolation: text]")
        .returns(DataType::new_list(DataType::Float64, true))
        .example("RS_Values(RS_Example(), ST_GeomFromText('MULTIPOINT(120 140, 130 150)'), 3)", "[3.0, 3.0]")
        .blocks(plan_values),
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
            .blocks(plan_bands),
    ]
}

fn plan_value(args: &Args) -> Result<BlockPlan> {
    let (rasters, points, bands) = (args.rasters("r")?, args.geometries("point")?, args.ints("band")?);
    let (columns, rows) = (args.ints("col")?, args.ints("row")?);
    let interpolations = args.texts("interpolation")?.or("nearest").parse(|name| Interpolation::parse(name))?;
    let mut sampler = Sampler::default();
    let places = args.each(|row| {
        let raster = some!(rasters.get(row));
        let (point, coordinates) = match points.get(row) {
            Some((wkb, crs)) => (point_from_wkb(wkb)?, Coordinates::World(crs)),
            None => {
                let (x, y) = (some!(columns.at(row)) as f64 - 0.5, some!(rows.at(row)) as f64 - 0.5);
                (Some(Coord { x, y }), Coordinates::Grid)
            }
        };
        sampler.select(raster, some!(bands.band_of(raster, row)?), coordinates, some!(interpolations.at(row)))?;
        Ok(Some(sampler.push(point)))
    })?;
    let sampling = sampler.plan()?;
    let tasks = sampling.tasks();
    let finish = move || {
        let values = sampling.values();
        Ok(Arc::new(places.into_iter().map(|place| values[place?]).collect::<Float64Array>()) as _)
    };
    Ok(BlockPlan { tasks, finish: Box::new(finish) })
}

fn plan_values(args: &Args) -> Result<BlockPlan> {
    let (rasters, geometries, bands) = (args.rasters("r")?, args.geometries("points")?, args.ints("band")?);
    let interpolations = args.texts("interpolation")?.or("nearest").parse(|name| Interpolation::parse(name))?;
    let mut sampler = Sampler::default();
    let lengths = args.each(|row| {
        let (raster, (wkb, crs)) = (some!(rasters.get(row)), some!(geometries.get(row)));
        let band = some!(bands.band_of(raster, row)?);
        sampler.select(raster, band, Coordinates::World(crs), some!(interpolations.at(row)))?;
        let mut points = Points::default();
        visit(wkb, &mut points)?;
        if let Some(kind) = points.other {
            return Err(Error::query(format!("only points can be sampled, but the geometry holds a {kind:?}")));
        }
        points.found.iter().for_each(|&point| _ = sampler.push(Some(point)));
        Ok(Some(points.found.len()))
    })?;
    plan_lists(sampler, lengths)
}

fn plan_bands(args: &Args) -> Result<BlockPlan> {
    let (rasters, points) = (args.rasters("r")?, args.geometries("point")?);
    let interpolations = args.texts("interpolation")?.or("nearest").parse(|name| Interpolation::parse(name))?;
    let mut sampler = Sampler::default();
    let lengths = args.each(|row| {
        let (raster, (wkb, crs), interpolation) =
            (some!(rasters.get(row)), some!(points.get(row)), some!(interpolations.at(row)));
        let point = point_from_wkb(wkb)?;
        for band in 1..=raster.bands.len() as i64 {
            sampler.select(raster, band, Coordinates::World(crs), interpolation)?;
            sampler.push(point);
        }
        Ok(Some(raster.bands.len()))
    })?;
    plan_lists(sampler, lengths)
}

fn plan_lists(sampler: Sampler, lengths: Vec<Option<usize>>) -> Result<BlockPlan> {
    let sampling = sampler.plan()?;
    let tasks = sampling.tasks();
    let finish = move || lists(Arc::new(Float64Array::from(sampling.values())), lengths.into_iter());
    Ok(BlockPlan { tasks, finish: Box::new(finish) })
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
