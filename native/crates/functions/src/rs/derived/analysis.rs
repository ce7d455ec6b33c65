//! Derived rasters that measure or picture their input.

use arrow::array::AsArray;
use arrow::datatypes::DataType;
use itertools::Itertools;
use sedonaj_kernels::derived::focal::Statistic;
use sedonaj_kernels::derived::terrain::Measure;
use sedonaj_model::{Error, Result};

use crate::function::{Args, Function, some};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "RS_Slope",
            "The slope of band 1 in degrees, by Horn's method, over distances on the ground. Heights are in the \
             vertical unit of the CRS, or else in its horizontal one, or in metres on a grid in degrees. \
             A pixel on the edge or beside an invalid one is nodata.",
        )
        .signature("r: raster")
        .example("RS_Value(RS_Slope(RS_MakeEmptyRaster(1, 3, 3, 0, 0, 1)), 2, 2, 1)", "0.0")
        .measures(Measure::Slope),
        Function::new(
            "RS_Aspect",
            "Where the ground of band 1 faces, in degrees clockwise from the map's north. Flat ground is nodata. See `RS_Slope`.",
        )
        .signature("r: raster")
        .example("RS_Value(RS_Aspect(RS_SetValue(RS_MakeEmptyRaster(1, 3, 3, 0, 0, 1), 1, 2, 5)), 2, 2, 1)", "90.0")
        .measures(Measure::Aspect),
        Function::new(
            "RS_Hillshade",
            "Band 1 lit from the north-west at 45 degrees: UInt8 from 1 to 255, with nodata 0. See `RS_Slope`.",
        )
        .signature("r: raster")
        .example("RS_Value(RS_Hillshade(RS_MakeEmptyRaster(1, 3, 3, 0, 0, 1)), 2, 2, 1)", "181.0")
        .measures(Measure::Hillshade),
        Function::new(
            "RS_Focal",
            "For every band, the `sum`, `mean`, `min`, `max`, `median`, `mode`, `stddev` (the population's) or a percentile \
             such as `p90` of the valid pixels in the square around each pixel, as Float64. `size` is odd, and at most 1001. An invalid centre stays invalid.",
        )
        .signature("r: raster, stat: text, size: int")
        .example("RS_Value(RS_Focal(RS_Example(), 'sum', 3), 5, 5, 2)", "18.0")
        .derives(|args, rows| {
            let (rasters, sizes) = (args.rasters("r")?, args.ints("size")?);
            let statistics = args.texts("stat")?.parse(|name| Statistic::parse(name))?;
            rows.each(|maker, row| {
                maker.focal(some!(rasters.get(row)), some!(statistics.at(row)), some!(sizes.at(row))).map(Some)
            })
        }),
        Function::new(
            "RS_PixelArea",
            "The area of every pixel of the grid in square metres, on the ellipsoid of its CRS.",
        )
        .signature("r: raster")
        .example(
            "round(RS_Value(RS_PixelArea(RS_MakeEmptyRaster(1, 'B', 1, 1, 0, 1, 1, -1, 0, 0, 4326)), 1, 1, 1) / 1e6)",
            "12308.0",
        )
        .derives(|args, rows| {
            let rasters = args.rasters("r")?;
            rows.each(|maker, row| maker.pixel_area(&some!(rasters.get(row)).grid).map(Some))
        }),
        Function::new(
            "RS_Colorize",
            "Band 1 as red, green, blue and alpha, in 256 levels from `min` to `max`; invalid pixels are transparent. \
             `colormap` is a name such as `viridis` or `terrain`, which `_r` reverses, or evenly spaced `#rrggbb` or \
             `#rrggbbaa` colours, as a list or parted by commas.",
        )
        .signature("r: raster, colormap: any, min: double, max: double")
        .example("RS_Value(RS_Colorize(RS_Example(), ['#000000', '#ff0000'], 0, 1), 2, 1, 1)", "255.0")
        .derives(|args, rows| {
            let (rasters, maps, lows, highs) =
                (args.rasters("r")?, color_maps(args)?, args.doubles("min")?, args.doubles("max")?);
            rows.each(|maker, row| {
                let map = some!(&maps[row.min(maps.len() - 1)]);
                maker.colorize(some!(rasters.get(row)), map, some!(lows.at(row)), some!(highs.at(row))).map(Some)
            })
        }),
    ]
}

/// Each row's text, or its list joined by commas. A constant has one row.
fn color_maps(args: &Args) -> Result<Vec<Option<String>>> {
    let (array, _) = &args.arrays("colormap")[0];
    if !array.data_type().is_nested() {
        let texts = args.texts("colormap")?;
        return Ok((0..array.len()).map(|row| texts.get(row).cloned()).collect());
    }
    let lists = arrow::compute::cast(array, &DataType::new_list(DataType::Utf8, true))
        .map_err(|_| Error::query(format!("a colour map is text or a list of texts, not {}", array.data_type())))?;
    let joined = |colors: arrow::array::ArrayRef| {
        colors.as_string::<i32>().iter().map(|color| color.unwrap_or("NULL")).join(",")
    };
    Ok(lists.as_list::<i32>().iter().map(|colors| colors.map(joined)).collect())
}
