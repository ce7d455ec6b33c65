//! How the values of a band, or of a zone of it, are distributed.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, Int64Array};
use arrow::datatypes::{DataType, Fields};
use sedonaj_kernels::selection::Rule;
use sedonaj_kernels::statistics::{Counts, Population, histogram, quantiles, value_counts, weighed_counts};
use sedonaj_model::{Outcome, Result};

use crate::function::nested::{fields, list_of_structs, lists, structs};
use crate::function::{Args, BlockPlan, Function, some};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "RS_ValueCounts",
            "A list of `{value, count}`, by ascending value, of the valid pixels of a band, the first by \
             default; with a zone, of those whose centre is in it.",
        )
        .signature("r: raster, [zone: geometry], [band: int]")
        .returns(list_of_structs(count_fields(DataType::Int64)))
        .example("RS_ValueCounts(RS_Example())", "[{value: 1.0, count: 2047}]")
        .blocks(|args| plan(args, |_, pixels| value_counts(pixels).map(Some), |rows| listed(&rows, Rule::Centre))),
        Function::new(
            "RS_CoverageCounts",
            "As `RS_ValueCounts`, but each pixel counts as the exact fraction of it inside the zone, times its value in `weights`. With `RS_PixelArea(r)` as those, the counts are square metres.",
        )
        .signature("r: raster, zone: geometry, [band: int], [weights: raster]")
        .returns(list_of_structs(count_fields(DataType::Float64)))
        .example(
            "RS_CoverageCounts(RS_MakeEmptyRaster(1, 4, 3, 0, 3, 1), ST_GeomFromText('POLYGON((0 0, 1 0, 0 1, 0 0))'))",
            "[{value: 0.0, count: 0.5}]",
        )
        .blocks(|args| {
            let task = |pixels: &Population, weights: Option<_>| weights.map_or_else(|| value_counts(pixels), |weights| weighed_counts(pixels, weights));
            super::zonal::plan_covered(args, task, |rows| listed(&rows, Rule::Coverage))
        }),
        Function::new(
            "RS_Quantiles",
            "The exact quantile for each fraction from 0 to 1, interpolated between the two nearest ranks. The \
             pixels are those of `RS_ValueCounts`; if there is none, the result is NULL.",
        )
        .signature("r: raster, fractions: doubles, [zone: geometry], [band: int]")
        .returns(DataType::new_list(DataType::Float64, true))
        .example("RS_Quantiles(RS_Example(), [0.25, 0.5])", "[1.0, 1.0]")
        .blocks(|args| {
            let fractions = args.double_lists("fractions")?;
            let task = |row, pixels: &Population| fractions.get(row).map(|own| quantiles(pixels, own)).transpose();
            plan(args, task, |rows| {
                let values = Float64Array::from_iter_values(rows.iter().flatten().flatten().flatten().copied());
                lists(Arc::new(values), rows.iter().map(|row| Some(row.as_ref()?.as_ref()?.len())))
            })
        }),
        Function::new(
            "RS_Histogram",
            "The number of pixels between each two neighbouring edges, which must ascend. A bin holds its lower \
             edge, and the last one its upper edge too. The pixels are those of `RS_ValueCounts`.",
        )
        .signature("r: raster, edges: doubles, [zone: geometry], [band: int]")
        .returns(DataType::new_list(DataType::Int64, true))
        .example("RS_Histogram(RS_Example(), [0, 1, 2])", "[0, 2047]")
        .blocks(|args| {
            let edges = args.double_lists("edges")?;
            let task = |row, pixels: &Population| edges.get(row).map(|own| histogram(pixels, own)).transpose();
            plan(args, task, |rows| {
                let counts = Int64Array::from_iter_values(rows.iter().flatten().flatten().copied());
                lists(Arc::new(counts), rows.iter().map(|row| row.as_ref().map(Vec::len)))
            })
        }),
    ]
}

fn count_fields(count: DataType) -> Fields {
    fields([("value", DataType::Float64), ("count", count)])
}

fn listed(rows: &[Option<Arc<Counts>>], rule: Rule) -> Result<ArrayRef> {
    let pairs = || rows.iter().flatten().flat_map(|counts| counts.iter());
    let values = Arc::new(Float64Array::from_iter_values(pairs().map(|(value, _)| *value)));
    let counts: ArrayRef = match rule {
        Rule::Coverage => Arc::new(Float64Array::from_iter_values(pairs().map(|(_, count)| *count))),
        _ => Arc::new(Int64Array::from_iter_values(pairs().map(|(_, count)| *count as i64))),
    };
    let items = structs(count_fields(counts.data_type().clone()), vec![values, counts], None)?;
    lists(items, rows.iter().map(|row| row.as_ref().map(|counts| counts.len())))
}

fn plan<T: 'static>(
    args: &Args,
    task: impl Fn(usize, &Population) -> Result<Option<Arc<dyn Outcome<T>>>>,
    build: impl FnOnce(Vec<Option<T>>) -> Result<ArrayRef> + Send + 'static,
) -> Result<BlockPlan> {
    let (rasters, zones, bands) = (args.rasters("r")?, args.geometries("zone")?, args.ints("band")?.or(1));
    let has_zone = args.has("zone");
    let mut selections = args.selections();
    let task = |row| {
        let raster = some!(rasters.get(row));
        let zone = match zones.get(row) {
            Some((wkb, crs)) => Some(selections.get(wkb, crs, &raster.grid, Rule::Centre)?),
            None if has_zone => return Ok(None),
            None => None,
        };
        let band = some!(bands.at(row));
        let plane = if zone.is_some() { raster.plane(band)? } else { raster.distinct_plane(band)? };
        task(row, &Population::new(plane, zone))
    };
    args.plan_rows(task, build)
}
