//! Band maths: across the bands of some rasters, and down the rows of a group.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Float64Type, TimeUnit};
use itertools::Itertools;
use sedonaj_model::layout::is_raster;
use sedonaj_model::step::Series;
use sedonaj_model::{Error, Raster, Result};
use sedonaj_reader::derived::Maker;

use super::expression::{Arguments, Compiled, compile, compile_series};
use super::{Made, Rows, the_same};
use crate::function::{Args, Function, some};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "RS_Calc",
            "[Band maths](derived.md#band-maths): a Float64 band with nodata NaN on the first raster's grid, or one for each \
             member of a list. `expression` is SQL over `b1`, `b2`…, the bands of all the rasters in order, or their names, \
             and over `p1`, `p2`…, the numbers among the arguments. Other grids are aligned by nearest pixel.",
        )
        .signature("expression: text, r: raster")
        .signature("expression: text, r: raster, more: any...")
        .example("RS_Value(RS_Calc('(b3 - b1) / (b3 + b1)', RS_Example()), 2, 1, 1)", "0.5")
        .derives(|args, rows| each_row(args, rows, calc)),
        Function::new(
            "RS_CalcEach",
            "`RS_Calc` for each band in turn: `b1`, `b2`… are that band of each raster, or its only one. `a - b` and \
             `r * 2` are short ways to write it.",
        )
        .signature("expression: text, r: raster")
        .signature("expression: text, r: raster, more: any...")
        .example("RS_Value(RS_CalcEach('b1 * p1', RS_Example(), 10), 2, 1, 3)", "30.0")
        .derives(|args, rows| each_row(args, rows, calc_each)),
    ]
}

pub fn aggregate() -> Function {
    Function::new(
        "RS_Calc_Aggr",
        "For each pixel, [an expression over aggregates](series.md) of the rows, such as `regr_slope(b1, t)`, on the grid \
         that `RS_Mosaic_Aggr` would give. `t` is a number, or a date or timestamp as days since 1970.",
    )
    .signature("expression: text, r: raster, [t: any]")
    .example("SELECT RS_Value(RS_Calc_Aggr('regr_slope(b1, t)', RS_Band(RS_Example(), [b]), 4 * b), 2, 1, 1) FROM (VALUES (1), (3)) v(b)", "0.25")
    .gathers(series)
}

type Calc = fn(&mut Maker, &Compiled, &Arguments) -> Result<Raster>;

fn each_row(args: &Args, rows: Rows, make: Calc) -> Result<Made> {
    let (expressions, mut rasters, mut numbers) =
        (args.texts("expression")?.parse(compile)?, vec![args.rasters("r")?], Vec::new());
    for (array, _) in args.arrays("more") {
        match array.data_type() {
            raster if is_raster(raster) => rasters.push(array.try_into()?),
            number if number.is_numeric() || number.is_null() => numbers.push(doubles(array)?),
            other => return Err(Error::query(format!("the arguments must be rasters and numbers, not {other}"))),
        }
    }
    rows.each(|maker, row| {
        let rasters: Vec<_> = some!(rasters.iter().map(|column| Some(&**column.get(row)?)).collect::<Option<_>>());
        let numbers: Vec<_> =
            some!(numbers.iter().map(|column| column[row.min(column.len() - 1)]).collect::<Option<_>>());
        make(maker, some!(expressions.get(row)), &Arguments { rasters: &rasters, numbers: &numbers, has_time: false })
            .map(Some)
    })
}

/// The bands of these, which share a grid.
fn together(made: Vec<Raster>) -> Raster {
    made[0].with_bands(made.iter().flat_map(|raster| raster.bands.iter().cloned()))
}

fn calc(maker: &mut Maker, members: &Compiled, arguments: &Arguments) -> Result<Raster> {
    let mut made = Vec::new();
    for (program, names) in members.iter() {
        let (program, bands) = arguments.bind(program, names, 0)?;
        made.push(maker.calc(&program, &bands, arguments.rasters)?);
    }
    Ok(together(made))
}

fn calc_each(maker: &mut Maker, members: &Compiled, arguments: &Arguments) -> Result<Raster> {
    let count =
        match arguments.rasters.iter().map(|raster| raster.bands.len()).filter(|&count| count != 1).all_equal_value() {
            Err(Some((one, other))) => {
                return Err(Error::query(format!(
                    "one raster has {one} bands and another {other}; choose the same with RS_Band"
                )));
            }
            count => count.unwrap_or(1).max(1),
        };
    let of_band = |number: usize| {
        let band = |raster: &&Raster| {
            Ok(raster.with_bands([raster.band(number.min(raster.bands.len()).max(1) as i64)?.clone()]))
        };
        let bands = arguments.rasters.iter().map(band).collect::<Result<Vec<_>>>()?;
        let mut made = calc(maker, members, &Arguments { rasters: &bands.iter().collect_vec(), ..*arguments })?;
        if let (Some(name), [only]) =
            (bands[0].bands[0].name.clone().filter(|_| count > 1 && !bands[0].bands[0].is_alpha()), &mut made.bands[..])
        {
            Arc::make_mut(only).name = Some(name);
        }
        Ok(made)
    };
    (1..=count).map(of_band).collect::<Result<_>>().map(together)
}

/// A time counts days since 1970.
fn doubles(array: &arrow::array::ArrayRef) -> Result<Vec<Option<f64>>> {
    const DAY: f64 = 86_400e6;
    let cast = |array, to| cast_with_options(array, &to, &CastOptions { safe: false, ..Default::default() });
    if array.data_type().is_numeric() || array.data_type().is_null() {
        return Ok(cast(array, DataType::Float64)?.as_primitive::<Float64Type>().iter().collect());
    }
    let times = cast(array, DataType::Timestamp(TimeUnit::Microsecond, None))
        .map_err(|error| Error::query(format!("t must be a number or a time of our calendar: {error}")))?;
    let micros = arrow::compute::cast(&times, &DataType::Int64)?;
    Ok(doubles(&micros)?.into_iter().map(|micros| Some(micros? / DAY)).collect())
}

fn series(args: &Args) -> Result<Option<Raster>> {
    let (texts, rasters) = (args.texts("expression")?, args.rasters("r")?);
    let members = compile_series(some!(the_same("expression", (0..args.rows()).filter_map(|row| texts.get(row)))?))?;
    let times = args.arrays("t").first().map(|(times, _)| doubles(times)).transpose()?.unwrap_or_default();
    let (rows, rasters): (Vec<usize>, Vec<&Raster>) =
        (0..args.rows()).filter_map(|row| Some((row, &**rasters.get(row)?))).unzip();
    some!(rasters.first());
    let times =
        rows.iter().filter_map(|&row| times.get(row)).map(|time| time.filter(|time| time.is_finite())).collect_vec();
    let mut made = Vec::new();
    for (series, names) in members.iter() {
        // Even `count(*)` needs one band, to know where a row lies.
        let bind = |raster: &Raster| {
            Arguments { rasters: &[raster], numbers: &[], has_time: args.has("t") }.bind(&series.each, names, 1)
        };
        let planes = |&raster: &&Raster| {
            let planes =
                bind(raster)?.1.into_iter().map(|band| raster.plane(band as i64)).collect::<Result<Vec<_>>>()?;
            Ok(raster.with_bands(planes))
        };
        let (chosen, (each, bands)) = (rasters.iter().map(planes).collect::<Result<Vec<_>>>()?, bind(rasters[0])?);
        let series = Series { bands: bands.len(), times: times.clone(), each, ..series.clone() };
        made.push(Maker::default().series(&chosen.iter().collect_vec(), series)?);
    }
    Ok(Some(together(made)))
}
