//! Choosing, joining and editing bands.

use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::{Band, Crs, Error, Grid, Nodata, Raster, Result};

use crate::function::{Function, some};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("RS_Band", "Selects, reorders or repeats bands.")
            .signature("r: raster, bands: ints")
            .returns_raster()
            .example("RS_SummaryStats(RS_Band(RS_Example(), [3, 1]), 'max')", "3.0")
            .computes(|args| {
                let (rasters, lists) = (args.rasters("r")?, args.int_lists("bands")?);
                args.build_rasters(|row| select_bands(some!(rasters.get(row)), some!(lists.get(row))).map(Some))
            }),
        Function::new("RS_Stack", "The bands of rasters on one grid, in order.")
            .signature("r: raster...")
            .returns_raster()
            .example("RS_NumBands(RS_Stack(RS_Example(), RS_Example()))", "6")
            .computes(|args| {
                let columns = args.repeated_rasters("r")?;
                args.build_rasters(|row| {
                    let rasters: Option<Vec<_>> = columns.iter().map(|column| column.get(row).cloned()).collect();
                    stack(&some!(rasters)).map(Some)
                })
            }),
        Function::new(
            "RS_SetBandName",
            "Names a band, for band maths and for the files that are written. NULL clears the name.",
        )
        .signature("r: raster, band: int, name: text")
        .returns_raster()
        .example("RS_BandName(RS_SetBandName(RS_Example(), 2, 'nir'), 2)", "nir")
        .computes(|args| {
            let (rasters, bands) = (args.rasters("r")?, args.ints("band")?);
            let names = args.texts("name")?.parse(|name| match name.starts_with("sedonaj:") {
                true => Err(Error::query(format!("the name '{name}' is kept for masks and alpha bands"))),
                false => Ok(Arc::<str>::from(&**name)),
            })?;
            args.build_rasters(|row| {
                let mut raster = Raster::clone(some!(rasters.get(row)));
                let index = raster.band_index(some!(bands.at(row)))?;
                Arc::make_mut(&mut raster.bands[index]).name = names.get(row).cloned();
                Ok(Some(raster))
            })
        }),
        Function::new("RS_SetBandNoDataValue", "Declares a band's nodata, and leaves its pixels. NULL clears it.")
            .signature("r: raster, value: double")
            .signature("r: raster, band: int, value: double")
            .returns_raster()
            .example("RS_Count(RS_SetBandNoDataValue(RS_Example(), 1, 1))", "1")
            .computes(|args| {
                let (rasters, bands, values) = (args.rasters("r")?, args.ints("band")?, args.doubles("value")?);
                args.build_rasters(|row| {
                    let mut raster = Raster::clone(some!(rasters.get(row)));
                    let index = raster.band_index(some!(bands.band_of(&raster, row)?))?;
                    let band = Arc::make_mut(&mut raster.bands[index]);
                    band.nodata = values.at(row).map(|value| Nodata::fit(value, band.pixel_type)).transpose()?;
                    Ok(Some(raster))
                })
            }),
        Function::new(
            "RS_SetValue",
            "Changes one pixel, and so loads its band. An integer band cuts the value toward zero.",
        )
        .signature("r: raster, col: int, row: int, value: double")
        .signature("r: raster, band: int, col: int, row: int, value: double")
        .returns_raster()
        .example("RS_Value(RS_SetValue(RS_Example(), 2, 5, 7, 99), 5, 7, 2)", "99.0")
        .reads_whole("r", Some("band"))
        .estimates(|args| {
            let (rasters, bands) = (args.rasters("r")?, args.ints("band")?);
            let bytes = args.each(|row| {
                let raster = some!(rasters.get(row));
                let band = raster.plane(some!(bands.band_of(raster, row)?))?;
                Band::loadable_bytes(&band.shape(), band.pixel_type).map(Some)
            })?;
            Ok(bytes.into_iter().map(Option::unwrap_or_default).collect())
        })
        .computes(|args| {
            let (rasters, bands, values) = (args.rasters("r")?, args.ints("band")?, args.doubles("value")?);
            let (columns, rows) = (args.ints("col")?, args.ints("row")?);
            args.build_rasters(|row| {
                let mut raster = Raster::clone(some!(rasters.get(row)));
                let number = some!(bands.band_of(&raster, row)?);
                let (band, index) = (raster.plane(number)?, raster.band_index(number)?);
                let edited = set_value(&band, some!(columns.at(row)), some!(rows.at(row)), some!(values.at(row)))?;
                raster.bands[index] = Arc::new(edited);
                Ok(Some(raster))
            })
        }),
    ]
}

pub fn select_bands(raster: &Raster, numbers: &[i64]) -> Result<Raster> {
    Raster::check_band_count(numbers.len())?;
    let bands: Vec<_> = numbers.iter().map(|&number| raster.band(number).cloned()).try_collect()?;
    Ok(raster.with_bands(bands))
}

/// The bands of one or more rasters, whose spatial axes take the first one's names.
pub fn stack(rasters: &[Arc<Raster>]) -> Result<Raster> {
    let first = &rasters[0];
    Raster::check_band_count(rasters.iter().map(|raster| raster.bands.len()).sum())?;
    let mut bands = Vec::new();
    for (raster, number) in rasters.iter().zip(1..) {
        if let Some(difference) = grid_difference(&raster.grid, &first.grid) {
            return Err(Error::query(format!("raster {number} is not on the first one's grid: {difference}")));
        }
        for band in &raster.bands {
            let renamed = || Arc::new(with_spatial_names(&raster.spatial_last(band), &first.spatial_dims));
            bands.push(if raster.spatial_dims == first.spatial_dims { band.clone() } else { renamed() });
        }
    }
    Ok(first.with_bands(bands))
}

fn grid_difference(grid: &Grid, first: &Grid) -> Option<String> {
    if (grid.width, grid.height) != (first.width, first.height) {
        let (size, wanted) = ([grid.width, grid.height], [first.width, first.height]);
        Some(format!("its width and height are {size:?}, not {wanted:?}"))
    } else if grid.transform != first.transform {
        Some(format!("its transform is {:?}, not {:?}", grid.transform.to_gdal(), first.transform.to_gdal()))
    } else {
        (!Crs::same(grid.crs.as_ref(), first.crs.as_ref())).then(|| "its CRS is another".to_owned())
    }
}

fn with_spatial_names(band: &Band, names: &[Arc<str>; 2]) -> Band {
    let mut band = band.clone();
    band.axes.iter_mut().rev().zip(names).for_each(|(axis, name)| axis.name = name.clone());
    band.mask = band.mask.map(|mask| Arc::new(with_spatial_names(&mask, names)));
    band
}

/// Also lifts the mask from that pixel, so that the value counts.
fn set_value(plane: &Band, column: i64, row: i64, value: f64) -> Result<Band> {
    let window = plane.window();
    if !(1..=window.width).contains(&column) || !(1..=window.height).contains(&row) {
        let (width, height) = (window.width, window.height);
        return Err(Error::query(format!("column {column}, row {row} is outside the grid of {width} by {height}")));
    }
    let pixel_type = plane.pixel_type;
    let pixel = Nodata::fit(if pixel_type.is_float() { value } else { value.trunc() }, pixel_type)?;
    let mut pixels = plane.unmasked_tile(window)?.to_pixels()?;
    let start = ((row - 1) * window.width + column - 1) as usize * pixel_type.size();
    pixels[start..start + pixel_type.size()].copy_from_slice(pixel.bytes(pixel_type));
    let mask = plane.mask.as_ref().map(|mask| set_value(mask, column, row, 255.0)).transpose()?;
    Ok(Band { mask: mask.map(Arc::new), ..plane.with_new_pixels(pixels) })
}
