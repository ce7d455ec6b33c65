//! Between geometries and rasters.

use std::sync::Arc;

use arrow::array::Float64Array;
use arrow::datatypes::{DataType, Fields};
use geo::MapCoordsInPlace;
use itertools::Itertools;
use sedonaj_kernels::rasterize::Drawing;
use sedonaj_kernels::selection::Rule;
use sedonaj_kernels::vectorize::{Levels, contours, regions};
use sedonaj_model::{Band, Error, Nodata, PixelType, Result};

use crate::function::nested::{fields, list_of_structs, lists, structs};
use crate::function::{Args, BlockPlan, Function, some};
use crate::geometry::{GeometryBuilder, geometry_type};

/// The size of polygons is known only once they are traced. This guess merely cuts batches.
const POLYGON_BYTES_PER_PIXEL: usize = 8;
const MOST_GUESSED_BYTES: usize = 16 << 20;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "RS_AsRaster",
            "One band on the reference's lattice and CRS, in which the pixels that the geometry selects have \
             `value` (1 by default) and the others `noData`, or else 0. It spans the geometry's box, or with \
             `useGeometryExtent` false the reference's grid. A NULL option means its default.",
        )
        .signature(
            "geom: geometry, reference: raster, pixelType: text, [allTouched: bool], [value: double], \
             [noData: double], [useGeometryExtent: bool]",
        )
        .returns_raster()
        .example(
            "RS_SummaryStats(RS_AsRaster(ST_GeomFromText('POLYGON((0 0, 3 0, 3 2, 0 2, 0 0))'), \
             RS_MakeEmptyRaster(1, 4, 3, 0, 3, 1), 'uint8', false, 7), 'sum')",
            "42.0",
        )
        .estimates(|args| {
            let bytes = |(drawing, pixel_type): (Drawing, PixelType)| {
                Band::loadable_bytes(&[drawing.grid().height, drawing.grid().width], pixel_type)
            };
            (0..args.rows()).map(drawings(args)?).map(|row| row?.map_or(Ok(0), bytes)).collect()
        })
        .computes(|args| {
            let (drawings, values, nodata) = (drawings(args)?, args.doubles("value")?, args.doubles("noData")?);
            args.build_rasters(|row| {
                let (drawing, pixel_type) = some!(drawings(row)?);
                let nodata = nodata.at(row).map(|nodata| Nodata::fit(nodata, pixel_type)).transpose()?;
                drawing.paint(pixel_type, values.at(row).unwrap_or(1.0), nodata).map(Some)
            })
        }),
        Function::new(
            "RS_Polygonize",
            "A list of `{geom, value}`: a polygon, with its holes, for each region of equal pixels that share \
             sides. Invalid pixels give none.",
        )
        .signature("r: raster, band: int")
        .returns(list_of_structs(region_fields()))
        .example("cardinality(RS_Polygonize(RS_Example(), 1))", "1")
        .estimates(guess)
        .blocks(plan_regions),
        Function::new(
            "RS_Contours",
            "A list of `{geom, value}`: the lines along which band 1 has each of the `levels`, or each multiple of \
             `interval`. They run through the grid of centres, and end beside invalid pixels.",
        )
        .signature("r: raster, interval: double")
        .signature("r: raster, levels: doubles")
        .returns(list_of_structs(region_fields()))
        .example(
            "ST_NPoints(RS_Contours(RS_SetValue(RS_MakeEmptyRaster(1, 3, 3, 0, 0, 1), 2, 2, 4), [2])[1]['geom'])",
            "5",
        )
        .estimates(guess)
        .blocks(plan_contours),
    ]
}

/// One at a time, since each holds its geometry.
fn drawings(args: &Args) -> Result<impl Fn(usize) -> Result<Option<(Drawing, PixelType)>>> {
    let (geometries, references) = (args.geometries("geom")?, args.rasters("reference")?);
    let pixel_types = args.texts("pixelType")?.parse(|name| PixelType::parse(name))?;
    let (all_touched, own_extent) = (args.bools("allTouched")?, args.bools("useGeometryExtent")?);
    Ok(move |row| {
        let (reference, pixel_type) = (some!(references.get(row)), some!(pixel_types.at(row)));
        let (wkb, crs) = some!(geometries.get(row));
        let rule = Rule::all_touched(all_touched.at(row).unwrap_or(false));
        Ok(Some((Drawing::new(wkb, crs, &reference.grid, rule, own_extent.at(row).unwrap_or(true))?, pixel_type)))
    })
}

fn region_fields() -> Fields {
    fields([("geom", geometry_type()), ("value", DataType::Float64)])
}

fn plan_regions(args: &Args) -> Result<BlockPlan> {
    let (rasters, bands) = (args.rasters("r")?, args.ints("band")?);
    let planned = rasters.clone();
    let task = |row| regions(some!(planned.get(row)).distinct_plane(some!(bands.at(row)))?).map(Some);
    args.plan_rows(task, move |rows| {
        let (mut polygons, mut values, mut lengths) = (GeometryBuilder::default(), Vec::new(), Vec::new());
        for (row, regions) in rows.into_iter().enumerate() {
            let before = values.len();
            lengths.push(regions.zip(rasters.get(row)).map(|(regions, raster)| {
                regions.trace(&raster.grid.transform, &mut |wkb, value| {
                    polygons.push_planar(wkb, raster.grid.crs.as_ref());
                    values.push(value);
                });
                values.len() - before
            }));
        }
        let items = structs(region_fields(), vec![polygons.finish(), Arc::new(Float64Array::from(values))], None)?;
        lists(items, lengths.into_iter())
    })
}

fn guess(args: &Args) -> Result<Vec<usize>> {
    let rasters = args.rasters("r")?;
    let pixels = |row| rasters.get(row).map_or(0, |raster| raster.grid.window().pixels());
    Ok((0..args.rows())
        .map(|row| pixels(row).saturating_mul(POLYGON_BYTES_PER_PIXEL).min(MOST_GUESSED_BYTES))
        .collect())
}

fn plan_contours(args: &Args) -> Result<BlockPlan> {
    let rasters = args.rasters("r")?;
    let levels = match args.has("levels") {
        true => args.double_lists("levels")?.parse(|levels| {
            Ok(Levels::Listed(
                levels.iter().copied().filter(|level| level.is_finite()).sorted_by(f64::total_cmp).dedup().collect(),
            ))
        })?,
        false => args.doubles("interval")?.parse(|&step| match step > 0.0 && step.is_finite() {
            true => Ok(Levels::Every(step)),
            false => Err(Error::query(format!("the interval must be more than 0, not {step}"))),
        })?,
    };
    let planned = rasters.clone();
    let task = |row| contours(some!(planned.get(row)).plane(1)?, some!(levels.get(row)).clone()).map(Some);
    args.plan_rows(task, move |rows| {
        let lengths = rows.iter().map(|lines| lines.as_ref().map(Vec::len)).collect_vec();
        let (mut geometries, mut values) = (GeometryBuilder::default(), Vec::new());
        for (raster, lines) in rows.into_iter().enumerate().filter_map(|(row, lines)| rasters.get(row).zip(lines)) {
            let transform = raster.grid.transform;
            for (level, mut line) in lines {
                line.map_coords_in_place(|at| transform.to_world(at.x, at.y).into());
                geometries.push_geometry(&line.into(), raster.grid.crs.as_ref());
                values.push(level);
            }
        }
        lists(
            structs(region_fields(), vec![geometries.finish(), Arc::new(Float64Array::from(values))], None)?,
            lengths.into_iter(),
        )
    })
}
