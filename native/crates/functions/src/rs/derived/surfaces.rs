//! Derived rasters of distances, regions, classes and filled gaps.

use crate::function::{Function, some};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "RS_Distance",
            "The exact distance, between centres, to the nearest pixel of band 1 that is valid and not 0; nodata beyond \
             `most`. It is in the units of the CRS, and in metres on a grid in degrees.",
        )
        .signature("r: raster, [most: double]")
        .example("RS_Value(RS_Distance(RS_SetValue(RS_MakeEmptyRaster(1, 9, 9, 0, 0, 10), 1, 1, 1)), 4, 5, 1)", "50.0")
        .derives(|args, rows| {
            let (rasters, reaches) = (args.rasters("r")?, args.doubles("most")?.or(f64::INFINITY));
            rows.each(|maker, row| maker.distance(some!(rasters.get(row)), Some(some!(reaches.at(row)))).map(Some))
        }),
        Function::new(
            "RS_Convolve",
            "For every band, the sum of the pixels under a kernel times its weights. `kernel` is a list of rows, odd in \
             both directions, and lies as it is written. Nodata where a pixel under it is invalid or off the grid.",
        )
        .signature("r: raster, kernel: any")
        .example("RS_Value(RS_Convolve(RS_Example(), [[1, 2, 1]]), 5, 5, 3)", "12.0")
        .derives(|args, rows| {
            let (rasters, kernels) = (args.rasters("r")?, args.double_rows("kernel")?);
            rows.each(|maker, row| maker.convolve(some!(rasters.get(row)), some!(kernels.get(row)).clone()).map(Some))
        }),
        Function::new("RS_RegionSize", "For each valid pixel of band 1, the pixels in its region of equal values that share sides.")
            .signature("r: raster")
            .example("RS_Value(RS_RegionSize(RS_Example()), 5, 5, 1)", "2047.0")
            .derives(|args, rows| {
                let rasters = args.rasters("r")?;
                rows.each(|maker, row| maker.region_size(some!(rasters.get(row))).map(Some))
            }),
        Function::new(
            "RS_Sieve",
            "In every band, regions of fewer than `pixels` take the value of their largest neighbour or, if that is small \
             too, the value that it takes. One that leads to no large region stays. Bands keep their type.",
        )
        .signature("r: raster, pixels: int")
        .example("RS_Value(RS_Sieve(RS_SetValue(RS_MakeEmptyRaster(1, 3, 3, 0, 0, 1), 2, 2, 7), 2), 2, 2, 1)", "0.0")
        .derives(|args, rows| {
            let (rasters, sizes) = (args.rasters("r")?, args.ints("pixels")?);
            rows.each(|maker, row| maker.sieve(some!(rasters.get(row)), some!(sizes.at(row))).map(Some))
        }),
        Function::new(
            "RS_Reclassify",
            "In every band, each value of the list `from` becomes the one at its place in `to`, as Float64. Any other \
             valid pixel becomes `otherwise`, or nodata if that is NULL or left out.",
        )
        .signature("r: raster, from: doubles, to: doubles, [otherwise: double]")
        .example("RS_Value(RS_Reclassify(RS_Example(), [1, 2], [10, 20]), 5, 5, 2)", "20.0")
        .derives(|args, rows| {
            let (rasters, otherwise) = (args.rasters("r")?, args.doubles("otherwise")?);
            let (from, to) = (args.double_lists("from")?, args.double_lists("to")?);
            rows.each(|maker, row| {
                maker.reclassify(some!(rasters.get(row)), some!(from.get(row)), some!(to.get(row)), otherwise.at(row)).map(Some)
            })
        }),
        Function::new(
            "RS_FillNoData",
            "In every band, an invalid pixel gets the mean of the valid ones within a circle of `pixels`, at most 500, \
             weighed by inverse distance squared. The result is Float64.",
        )
        .signature("r: raster, pixels: int")
        .example("RS_Value(RS_FillNoData(RS_Example(), 1), 1, 1, 1)", "1.0")
        .derives(|args, rows| {
            let (rasters, reaches) = (args.rasters("r")?, args.ints("pixels")?);
            rows.each(|maker, row| maker.fill_gaps(some!(rasters.get(row)), some!(reaches.at(row))).map(Some))
        }),
    ]
}
