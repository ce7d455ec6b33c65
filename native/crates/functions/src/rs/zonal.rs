//! Statistics of the pixels in a zone.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, Int64Array};
use arrow::datatypes::{DataType, Fields};
use sedonaj_kernels::derived::warp::Mapping;
use sedonaj_kernels::selection::Rule;
use sedonaj_kernels::statistics::{Needs, Population, Statistic, Summary, coverage_summary, summary};
use sedonaj_model::{Band, Error, Grid, Outcome, Raster, Result};
use sedonaj_reader::derived::align;

use crate::function::nested::{fields, structs};
use crate::function::{Args, BlockPlan, Function, some};

const ZONAL: [(&str, Statistic); 9] = [
    ("count", Statistic::Count),
    ("sum", Statistic::Sum),
    ("mean", Statistic::Mean),
    ("median", Statistic::Median),
    ("mode", Statistic::Mode),
    ("stddev", Statistic::SampleStddev),
    ("variance", Statistic::SampleVariance),
    ("min", Statistic::Min),
    ("max", Statistic::Max),
];

const MOMENTS: [(&str, Statistic); 5] = [ZONAL[0], ZONAL[1], ZONAL[6], ZONAL[7], ZONAL[8]];

const ALIASES: [(&str, Statistic); 3] =
    [("avg", Statistic::Mean), ("average", Statistic::Mean), ("sd", Statistic::SampleStddev)];

const COVERAGE: [(&str, Statistic); 6] = [
    ("count", Statistic::Count),
    ("sum", Statistic::Sum),
    ("mean", Statistic::Mean),
    ("min", Statistic::Min),
    ("max", Statistic::Max),
    ("stddev", Statistic::PopulationStddev),
];

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "RS_ZonalStats",
            "The `count`, `sum`, `mean` (`avg`, `average`), `median`, `mode`, `stddev` (`sd`), `variance`, `min`, \
             `max` or a percentile such as `p90` of the valid pixels whose centre is in the zone, or with `allTouched` that it reaches \
             into. Variance and stddev are the sample's. A zone that misses the raster gives NULL, or an error \
             if not `lenient`. Of no pixel, the count is 0 and the others NULL. The band may be left out if \
             there is only one.",
        )
        .signature("r: raster, zone: geometry, stat: text")
        .signature(
            "r: raster, zone: geometry, band: int, stat: text, [allTouched: bool], [excludeNoData: bool], [lenient: bool]",
        )
        .returns(DataType::Float64)
        .example("RS_ZonalStats(RS_Example(), ST_Buffer(ST_Point(120, 140), 5), 3, 'mean')", "3.0")
        .blocks(|args| {
            let known = [&ZONAL[..], &ALIASES].concat();
            let statistics = args.texts("stat")?.parse(|name| Statistic::parse(name, &known))?;
            let wanted = statistics.clone();
            plan_zonal(args, |row| Some(wanted.at(row)?.needs()), move |rows| {
                let value = |(row, summary)| value(summary, statistics.at(row)?);
                Ok(Arc::new(rows.iter().enumerate().map(value).collect::<Float64Array>()))
            })
        }),
        Function::new("RS_ZonalStatsAll", "All statistics of `RS_ZonalStats` but percentiles, as a struct, in one pass.")
            .signature("r: raster, zone: geometry, [band: int], [allTouched: bool], [excludeNoData: bool], [lenient: bool]")
            .returns(DataType::Struct(zonal_fields(&ZONAL)))
            .example("RS_ZonalStatsAll(RS_Example(), RS_ConvexHull(RS_Example()), 1)['count']", "2047")
            .blocks(|args| plan_struct(args, &ZONAL)),
        Function::new(
            "RS_ZonalMoments",
            "`{count, sum, variance, min, max}`: the statistics of `RS_ZonalStats` that can be merged over tiles. \
             They take less time and memory than the median and mode of `RS_ZonalStatsAll`.",
        )
        .signature("r: raster, zone: geometry, [band: int], [allTouched: bool], [excludeNoData: bool], [lenient: bool]")
        .returns(DataType::Struct(zonal_fields(&MOMENTS)))
        .example("RS_ZonalMoments(RS_Example(), RS_ConvexHull(RS_Example()), 2)['sum']", "4094.0")
        .blocks(|args| plan_struct(args, &MOMENTS)),
        Function::new(
            "RS_CoverageStats",
            "`{count, sum, mean, min, max, stddev}` of a band, the first by default, in which each valid pixel \
             weighs the exact fraction of it inside the zone, times its value in the first band of `weights`. \
             Where the weights are finer, their pixels are the ones that count. \
             Stddev is the population's. Of no pixel, the count is 0 and the others NULL.",
        )
        .signature("r: raster, zone: geometry, [band: int], [weights: raster]")
        .returns(DataType::Struct(coverage_fields()))
        .example(
            "RS_CoverageStats(RS_MakeEmptyRaster(1, 4, 3, 0, 3, 1), ST_GeomFromText('POLYGON((0 0, 1 0, 0 1, 0 0))'))['count']",
            "0.5",
        )
        .blocks(plan_coverage),
    ]
}

/// `statistics` begin with the count.
fn plan_struct(args: &Args, statistics: &'static [(&'static str, Statistic)]) -> Result<BlockPlan> {
    let needs = Needs::of(statistics.iter().map(|(_, statistic)| *statistic));
    plan_zonal(
        args,
        |_| Some(needs),
        move |rows| {
            let counts: Int64Array = rows.iter().map(|row| Some(value(row, Statistic::Count)? as i64)).collect();
            let others = statistics[1..].iter().map(|(_, statistic)| column(&rows, *statistic));
            let columns = std::iter::once(Arc::new(counts) as ArrayRef).chain(others).collect();
            structs(zonal_fields(statistics), columns, Some(rows.iter().map(Option::is_some).collect()))
        },
    )
}

fn zonal_fields(statistics: &[(&str, Statistic)]) -> Fields {
    let data_type = |statistic| if statistic == Statistic::Count { DataType::Int64 } else { DataType::Float64 };
    fields(statistics.iter().map(|&(name, statistic)| (name, data_type(statistic))))
}

fn coverage_fields() -> Fields {
    fields(COVERAGE.map(|(name, _)| (name, DataType::Float64)))
}

/// Of no pixel, only the count has a value.
fn value(summary: &Option<Summary>, statistic: Statistic) -> Option<f64> {
    let summary = summary.as_ref()?;
    (statistic == Statistic::Count || !summary.is_empty()).then(|| summary.get(statistic))
}

fn column(rows: &[Option<Summary>], statistic: Statistic) -> ArrayRef {
    Arc::new(rows.iter().map(|summary| value(summary, statistic)).collect::<Float64Array>())
}

fn plan_zonal(
    args: &Args,
    needs: impl Fn(usize) -> Option<Needs>,
    build: impl FnOnce(Vec<Option<Summary>>) -> Result<ArrayRef> + Send + 'static,
) -> Result<BlockPlan> {
    let (rasters, zones, bands) = (args.rasters("r")?, args.geometries("zone")?, args.ints("band")?);
    let all_touched = args.bools("allTouched")?.or(false);
    let (only_valid, lenient) = (args.bools("excludeNoData")?.or(true), args.bools("lenient")?.or(true));
    let mut selections = args.selections();
    let task = |row| {
        let (raster, (wkb, crs), needs) = (some!(rasters.get(row)), some!(zones.get(row)), some!(needs(row)));
        let rule = Rule::all_touched(some!(all_touched.at(row)));
        let (only_valid, lenient) = (some!(only_valid.at(row)), some!(lenient.at(row)));
        let plane = raster.plane(some!(bands.band_of(raster, row)?))?;
        let zone = selections.get(wkb, crs, &raster.grid, rule)?;
        match zone.meets_grid() {
            true => summary(&Population { plane, zone: Some(zone), only_valid }, needs).map(Some),
            false if lenient => Ok(None),
            false => Err(Error::query("the zone does not intersect the raster, and lenient is false")),
        }
    };
    args.plan_rows(task, build)
}

fn plan_coverage(args: &Args) -> Result<BlockPlan> {
    plan_covered(args, coverage_summary, |rows| {
        let columns = COVERAGE.map(|(_, statistic)| column(&rows, statistic));
        structs(coverage_fields(), columns.into(), Some(rows.iter().map(Option::is_some).collect()))
    })
}

/// `task` takes the pixels of a row's zone, and their weights if it has any.
pub(super) fn plan_covered<T: 'static>(
    args: &Args,
    task: impl Fn(&Population, Option<Arc<Band>>) -> Result<Arc<dyn Outcome<T>>>,
    build: impl FnOnce(Vec<Option<T>>) -> Result<ArrayRef> + Send + 'static,
) -> Result<BlockPlan> {
    let (rasters, zones, bands) = (args.rasters("r")?, args.geometries("zone")?, args.ints("band")?.or(1));
    let weights = args.rasters("weights")?;
    let mut known = HashMap::new();
    let weightings = args.each(|row| {
        let (raster, band, weights) = (some!(rasters.get(row)), some!(bands.at(row)), some!(weights.get(row)));
        let weighting = known.entry((Arc::as_ptr(raster), band, Arc::as_ptr(weights)));
        weighting.or_insert_with(|| Weighting::new(raster, band, weights).map(Arc::new)).clone().map(Some)
    })?;
    let bases = args.each(|row| Ok(some!(some!(some!(rasters.get(row)).grid.crs.as_ref()).mesh()?).base().cloned()))?;
    let mut selections = args.selections();
    let task = |row: usize| {
        let (raster, (wkb, crs)) = (some!(rasters.get(row)), some!(zones.get(row)));
        let (grid, plane, weights) = match &weightings[row] {
            Some(weighting) => (&weighting.grid, weighting.values.clone(), Some(weighting.weights.clone())),
            None if weights.is_given() => return Ok(None),
            None => (&raster.grid, raster.plane(some!(bands.at(row)))?, None),
        };
        // A zone without a CRS is in that of the values, on whichever grid.
        let crs = crs.or(bases[row].as_ref().or(raster.grid.crs.as_ref()).filter(|_| grid.crs != raster.grid.crs));
        let zone = selections.get(wkb, crs, grid, Rule::Coverage)?;
        task(&Population::new(plane, Some(zone)), weights).map(Some)
    };
    args.plan_rows(task, build)
}

/// Values and their weights on the finer of their grids, so that no weight is passed over.
struct Weighting {
    grid: Grid,
    values: Arc<Band>,
    weights: Arc<Band>,
}

impl Weighting {
    fn new(raster: &Raster, band: i64, weights: &Raster) -> Result<Self> {
        let values = raster.plane(band)?;
        Self::on_finer_grid(&values, &raster.grid, weights).map_err(|error| error.within("weights"))
    }

    fn on_finer_grid(values: &Arc<Band>, grid: &Grid, weights: &Raster) -> Result<Self> {
        /// Less is a rounding error between two grids of one size.
        const LEAST_FINER: f64 = 1.0 + 1e-6;
        let of_weights = Grid { crs: weights.grid.crs.clone().or_else(|| grid.crs.clone()), ..weights.grid.clone() };
        let is_finer = of_weights != *grid && Mapping::new(&of_weights, grid)?.reduction()? > LEAST_FINER;
        let finer = if is_finer { &of_weights } else { grid };
        let weights = align(&weights.plane(1)?, &of_weights, finer)?;
        Ok(Self { grid: finer.clone(), values: align(values, grid, finer)?, weights })
    }
}
