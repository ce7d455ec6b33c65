//! Aggregates that make one raster of a group. They skip NULL rows, and give NULL if none is left.

use std::sync::Arc;

use itertools::Itertools;
use sedonaj_kernels::derived::composite::Statistic;
use sedonaj_model::geometry::point_from_wkb;
use sedonaj_model::{Error, Raster, Result};
use sedonaj_reader::derived::Maker;

use super::the_same;
use crate::function::{Args, Column, Function, some};
use crate::rs::editing::stack;

pub fn aggregates() -> Vec<Function> {
    vec![
        Function::new(
            "RS_Mosaic_Aggr",
            "One raster over all the rows, on the lattice and in the CRS of the first; the first valid pixel wins. Give \
             the order as in `RS_Mosaic_Aggr(r ORDER BY cloud_cover)`. Other grids are aligned by nearest pixel.",
        )
        .signature("r: raster")
        .example("SELECT RS_Width(RS_Mosaic_Aggr(RS_MakeEmptyRaster(1, 4, 4, x, 0, 1) ORDER BY x)) FROM (VALUES (0), (6)) t(x)", "10")
        .gathers(|args| Maker::default().mosaic(&present(&args.rasters("r")?, args))),
        super::maths::aggregate(),
        Function::new(
            "RS_Reduce_Aggr",
            "A composite: for each pixel and band, the `count`, `sum`, `mean`, `median`, `mode`, `min`, `max`, `stddev` (the \
             population's), `stddev_samp`, `var_pop`, `var_samp` or a percentile such as `p90` of the rows' valid values. It is \
             a short way to write `RS_Calc_Aggr`, and `avg(r)` a shorter one. With no valid value, the count is 0 and the rest nodata.",
        )
        .signature("r: raster, stat: text")
        .example("SELECT RS_Value(RS_Reduce_Aggr(RS_Band(RS_Example(), [b]), 'sum'), 2, 1, 1) FROM (VALUES (1), (3)) t(b)", "4.0")
        .gathers(|args| {
            let statistics = args.texts("stat")?.parse(|name| Statistic::parse(name))?;
            let statistic = some!(the_same("statistic", (0..args.rows()).filter_map(|row| statistics.at(row)))?);
            Maker::default().composite(&present(&args.rasters("r")?, args), statistic)
        }),
        Function::new(
            "RS_Rasterize_Aggr",
            "One Float64 band on the grid of `reference`, in which each pixel has the value of the last zone that holds \
             its centre, or nodata. Give the order as in `RS_Rasterize_Aggr(zone, value, r ORDER BY year)`.",
        )
        .signature("zone: geometry, value: double, reference: raster")
        .example("SELECT RS_Count(RS_Rasterize_Aggr(ST_Point(0.5, -0.5), 7, RS_MakeEmptyRaster(1, 4, 4, 0, 0, 1)))", "1")
        .gathers(|args| {
            let (zones, values, references) = (args.geometries("zone")?, args.doubles("value")?, args.rasters("reference")?);
            let grid = some!(the_same("reference grid", present(&references, args).into_iter().map(|raster| &raster.grid))?);
            Maker::default().rasterize(grid, (0..args.rows()).filter_map(|row| zones.get(row).zip(values.at(row)))).map(Some)
        }),
        Function::new(
            "RS_Interpolate_Aggr",
            "One Float64 band on the grid of `reference`: the mean of the values of the 12 nearest points, weighed by inverse \
             distance squared. On a grid in degrees, distances are those on a sphere. A value that is NaN is skipped.",
        )
        .signature("point: geometry, value: double, reference: raster")
        .example("SELECT RS_Value(RS_Interpolate_Aggr(ST_Point(x, -0.5), x, RS_MakeEmptyRaster(1, 4, 4, 0, 0, 1)), 2, 1, 1) FROM (VALUES (1), (2)) t(x)", "1.5")
        .gathers(|args| {
            let (points, values, references) = (args.geometries("point")?, args.doubles("value")?, args.rasters("reference")?);
            let grid = some!(the_same("reference grid", present(&references, args).into_iter().map(|raster| &raster.grid))?);
            let stations = args.each(|row| {
                let ((wkb, crs), value) = (some!(points.get(row)), some!(values.at(row).filter(|value| !value.is_nan())));
                Ok(point_from_wkb(wkb)?.map(|place| (place, crs, value)))
            })?;
            Maker::default().interpolate(grid, stations.into_iter().flatten()).map(Some)
        }),
        Function::new("RS_Stack_Aggr", "`RS_Stack` of the rows in order of `index`, which must be unique and evenly spaced.")
            .signature("r: raster, index: int")
            .example("SELECT RS_NumBands(RS_Stack_Aggr(RS_Example(), i)) FROM (VALUES (1), (2)) t(i)", "6")
            .gathers(stack_rows),
    ]
}

fn present<'a>(rasters: &'a Column<Arc<Raster>>, args: &Args) -> Vec<&'a Raster> {
    (0..args.rows()).filter_map(|row| Some(&**rasters.get(row)?)).collect()
}

fn stack_rows(args: &Args) -> Result<Option<Raster>> {
    let (rasters, indices) = (args.rasters("r")?, args.ints("index")?);
    let rows = (0..args.rows()).filter_map(|row| indices.at(row).zip(rasters.get(row).cloned()));
    let (indices, rasters): (Vec<_>, Vec<_>) = rows.sorted_by_key(|(index, _)| *index).unzip();
    if let Some((index, _)) = indices.iter().tuple_windows().find(|(one, next)| one == next) {
        return Err(Error::query(format!("the index {index} is not unique")));
    }
    if let Some((a, b, c)) = indices.iter().tuple_windows().find(|(a, b, c)| a.abs_diff(**b) != b.abs_diff(**c)) {
        return Err(Error::query(format!("the indices {a}, {b} and {c} are not evenly spaced; a band may be missing")));
    }
    (!rasters.is_empty()).then(|| stack(&rasters)).transpose()
}
