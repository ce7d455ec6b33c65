//! Derived rasters on their input's lattice: clipping, and changes of type or nodata.

use sedonaj_kernels::selection::Rule;
use sedonaj_model::{Error, PixelType, Result};

use super::{Made, Rows};
use crate::function::{Args, Function, some};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "RS_Clip",
            "Keeps the pixels that `geom` selects, in one band or in all if `band` is 0. The others, and invalid ones, \
             get the fill, which becomes the nodata: `noData`, else the band's own, else NaN. An integer band \
             without either gets a mask. `crop` (true) cuts the grid to the geometry's box. If nothing is selected the \
             result is NULL, or an error unless `lenient` (true).",
        )
        .signature(
            "r: raster, band: int, geom: geometry, [allTouched: bool], [noData: double], [crop: bool], [lenient: bool]",
        )
        .example("RS_Count(RS_Clip(RS_Example(), 1, RS_PixelAsPolygon(RS_Example(), 5, 5)))", "1")
        .derives(clip),
        Function::new(
            "RS_SetPixelType",
            "Converts every band. Values are cut toward zero and clamped to an integer type. Invalid pixels stay \
             invalid: where the type cannot hold the nodata, NaN or a mask takes its place. A valid value \
             that would equal the nodata moves to the next one.",
        )
        .signature("r: raster, type: text")
        .example("RS_BandPixelType(RS_SetPixelType(RS_Example(), 'float32'))", "REAL_32BITS")
        .derives(|args, rows| {
            let (rasters, types) = (args.rasters("r")?, args.texts("type")?.parse(|name| PixelType::parse(name))?);
            rows.each(|maker, row| maker.set_pixel_type(some!(rasters.get(row)), some!(types.at(row))).map(Some))
        }),
        Function::new(
            "RS_ReplaceBandNoDataValue",
            "Rewrites a band's nodata pixels as `value`, which becomes its nodata.",
        )
        .signature("r: raster, band: int, value: double")
        .example("RS_BandNoDataValue(RS_ReplaceBandNoDataValue(RS_Example(), 1, 200))", "200.0")
        .derives(|args, rows| {
            let (rasters, bands, values) = (args.rasters("r")?, args.ints("band")?, args.doubles("value")?);
            rows.each(|maker, row| {
                maker.replace_nodata(some!(rasters.get(row)), some!(bands.at(row)), some!(values.at(row))).map(Some)
            })
        }),
    ]
}

fn clip(args: &Args, rows: Rows) -> Result<Made> {
    let (rasters, bands, zones, fills) =
        (args.rasters("r")?, args.ints("band")?, args.geometries("geom")?, args.doubles("noData")?);
    let (touched, crops, leniency) =
        (args.bools("allTouched")?.or(false), args.bools("crop")?.or(true), args.bools("lenient")?.or(true));
    let mut selections = args.selections();
    rows.each(|maker, row| {
        let (raster, (wkb, crs), lenient) = (some!(rasters.get(row)), some!(zones.get(row)), some!(leniency.at(row)));
        let chosen = match some!(bands.at(row)) {
            0 => raster.bands.clone(),
            band => vec![raster.band(band)?.clone()],
        };
        let (rule, crop) = (Rule::all_touched(some!(touched.at(row))), some!(crops.at(row)));
        let selection = selections.get(wkb, crs, &raster.grid, rule)?;
        match maker.clip(&raster.with_bands(chosen), &selection, fills.at(row), crop)? {
            None if !lenient => Err(Error::query("the geometry does not intersect any pixel of the raster")),
            clipped => Ok(clipped),
        }
    })
}
