//! Between geometries and rasters.

use std::sync::Arc;

use arrow::array::Float64Array;
use arrow::datatypes::{DataType, Fields};
use sedonaj_kernels::rasterize::Drawing;
use sedonaj_kernels::selection::Rule;
use sedonaj_kernels::vectorize::regions;
use sedonaj_model::{Band, Nodata, PixelType, Result};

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
        .estimates(|args| {
            let rasters = args.rasters("r")?;
            let pixels = |row| rasters.get(row).map_or(0, |raster| raster.grid.window().pixels());
            Ok((0..args.rows())
                .map(|row| pixels(row).saturating_mul(POLYGON_BYTES_PER_PIXEL).min(MOST_GUESSED_BYTES))
                .collect())
        })
        .blocks(plan_regions),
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
