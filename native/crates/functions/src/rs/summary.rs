//! Statistics of a whole band.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Float64Array, Int64Array};
use arrow::datatypes::{DataType, Fields};
use itertools::Itertools;
use sedonaj_kernels::statistics::{Needs, Population, Statistic, Summary, summary, valid_box};
use sedonaj_model::{Result, Window};

use crate::function::nested::{fields, structs};
use crate::function::{Args, BlockPlan, Function, some};
use crate::geometry::{GeometryBuilder, footprint, geometry_type};

const STATISTICS: [(&str, Statistic); 6] = [
    ("count", Statistic::Count),
    ("sum", Statistic::Sum),
    ("mean", Statistic::Mean),
    ("stddev", Statistic::PopulationStddev),
    ("min", Statistic::Min),
    ("max", Statistic::Max),
];

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "RS_SummaryStats",
            "The `count`, `sum`, `mean`, `stddev` (the population's), `min`, `max`, `median` or a percentile such as `p90` of the valid pixels of a \
             band, the first by default. With `excludeNoData` false, of every pixel. Of no pixel, the count \
             and the sum are 0 and the others NaN.",
        )
        .signature("r: raster, stat: text, [band: int], [excludeNoData: bool]")
        .returns(DataType::Float64)
        .example("RS_SummaryStats(RS_Example(), 'mean', 2)", "2.0")
        .blocks(|args| {
            let statistics = args.texts("stat")?.parse(|name| Statistic::parse(name, &[&STATISTICS[..], &[("median", Statistic::Median)]].concat()))?;
            let wanted = statistics.clone();
            plan(
                args,
                |row| Some(wanted.at(row)?.needs().exact()),
                move |rows| {
                    let value =
                        |(row, summary): (usize, &Option<Summary>)| Some(summary.as_ref()?.get(statistics.at(row)?));
                    Ok(Arc::new(rows.iter().enumerate().map(value).collect::<Float64Array>()))
                },
            )
        }),
        Function::new("RS_SummaryStatsAll", "The first six statistics of `RS_SummaryStats`, as a struct, in one pass.")
            .signature("r: raster, [band: int], [excludeNoData: bool]")
            .returns(DataType::Struct(all_fields()))
            .example("RS_SummaryStatsAll(RS_Example(), 3)['sum']", "6141.0")
            .blocks(|args| {
                let needs = Needs::of(STATISTICS.map(|(_, statistic)| statistic)).exact();
                plan(
                    args,
                    |_| Some(needs),
                    |rows| {
                        let column = |(_, statistic)| {
                            let values = rows.iter().map(|summary| Some(summary.as_ref()?.get(statistic)));
                            Arc::new(values.collect::<Float64Array>()) as ArrayRef
                        };
                        let nulls = rows.iter().map(Option::is_some).collect();
                        structs(all_fields(), STATISTICS.map(column).into(), Some(nulls))
                    },
                )
            }),
        Function::new(
            "RS_Count",
            "The number of valid pixels of a band, the first by default; with `excludeNoData` false, of all.",
        )
        .signature("r: raster, [band: int], [excludeNoData: bool]")
        .returns(DataType::Int64)
        .example("RS_Count(RS_Example())", "2047")
        .blocks(|args| {
            plan(
                args,
                |_| Some(Needs::default()),
                |rows| {
                    let count = |summary: Option<Summary>| Some(summary?.get(Statistic::Count) as i64);
                    Ok(Arc::new(rows.into_iter().map(count).collect::<Int64Array>()))
                },
            )
        }),
        Function::new("RS_BandIsNoData", "Whether a band, the first by default, has no valid pixel.")
            .signature("r: raster, [band: int]")
            .returns(DataType::Boolean)
            .example("RS_BandIsNoData(RS_Example())", "false")
            .blocks(|args| {
                plan(
                    args,
                    |_| Some(Needs::default()),
                    |rows| {
                        Ok(Arc::new(
                            rows.into_iter().map(|summary| Some(summary?.is_empty())).collect::<BooleanArray>(),
                        ))
                    },
                )
            }),
        Function::new(
            "RS_MinConvexHull",
            "The smallest box of whole columns and rows that holds every valid pixel of the band, or of any \
             band if none is named. NULL if there is no valid pixel.",
        )
        .signature("r: raster, [band: int]")
        .returns(geometry_type())
        .example("ST_AsText(RS_MinConvexHull(RS_MakeEmptyRaster(1, 4, 3, 0, 3, 1)))", "POLYGON((0 3,4 3,4 0,0 0,0 3))")
        .blocks(plan_hulls),
    ]
}

fn all_fields() -> Fields {
    fields(STATISTICS.map(|(name, _)| (name, DataType::Float64)))
}

fn plan(
    args: &Args,
    needs: impl Fn(usize) -> Option<Needs>,
    build: impl FnOnce(Vec<Option<Summary>>) -> Result<ArrayRef> + Send + 'static,
) -> Result<BlockPlan> {
    let (rasters, bands) = (args.rasters("r")?, args.ints("band")?.or(1));
    let only_valid = args.bools("excludeNoData")?.or(true);
    let task = |row| {
        let (needs, only_valid) = (some!(needs(row)), some!(only_valid.at(row)));
        let plane = some!(rasters.get(row)).distinct_plane(some!(bands.at(row)))?;
        summary(&Population { plane, zone: None, only_valid }, needs).map(Some)
    };
    args.plan_rows(task, build)
}

fn plan_hulls(args: &Args) -> Result<BlockPlan> {
    let (rasters, bands) = (args.rasters("r")?, args.ints("band")?);
    let rows = args.each(|row| {
        let raster = some!(rasters.get(row));
        let numbers = match bands.is_given() {
            true => some!(bands.at(row).map(|band| band..=band)),
            false => 1..=raster.bands.len() as i64,
        };
        let boxes: Vec<_> = numbers.map(|band| valid_box(&Population::new(raster.plane(band)?, None))).try_collect()?;
        Ok(Some((raster.clone(), boxes)))
    })?;
    let tasks = rows.iter().flatten().flat_map(|(_, boxes)| boxes).map(|task| task.clone() as _).collect();
    let finish = move || {
        let mut hulls = GeometryBuilder::default();
        for row in rows {
            let boxes: Vec<Option<Window>> =
                row.iter().flat_map(|(_, boxes)| boxes).map(|task| task.result()).try_collect()?;
            match row.zip(boxes.into_iter().flatten().reduce(|a, b| a.union(&b))) {
                Some(((raster, _), window)) => {
                    hulls.push_geometry(&footprint(&raster.grid.cropped(&window)), raster.grid.crs.as_ref());
                }
                None => hulls.push_null(),
            }
        }
        Ok(hulls.finish())
    };
    Ok(BlockPlan { tasks, bytes: 0, finish: Box::new(finish) })
}
