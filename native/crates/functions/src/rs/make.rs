//! Rasters made from nothing.

use geo::BoundingRect;
use sedonaj_model::{Band, Crs, Error, GeoTransform, Grid, Nodata, PixelBuffer, PixelType, Raster, Result, Source};

use crate::function::{Args, Function, some};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("RS_Example", "A small, rotated raster of three bands, to try functions on.")
            .signature("")
            .returns_raster()
            .example("RS_NumBands(RS_Example())", "3")
            .computes(|args| args.build_rasters(|_| Ok(Some(example())))),
        Function::new(
            "RS_MakeEmptyRaster",
            "A raster of zeros with no nodata, of Float64 unless `type` is given. With `cellSize` or `extent` it is north-up.",
        )
        .signature("bands: int, width: int, height: int, x: double, y: double, cellSize: double")
        .signature("bands: int, type: text, width: int, height: int, x: double, y: double, cellSize: double")
        .signature("bands: int, width: int, height: int, x: double, y: double, scaleX: double, scaleY: double, skewX: double, skewY: double, srid: int")
        .signature("bands: int, type: text, width: int, height: int, x: double, y: double, scaleX: double, scaleY: double, skewX: double, skewY: double, srid: int")
        .signature("bands: int, width: int, height: int, extent: geometry")
        .signature("bands: int, type: text, width: int, height: int, extent: geometry")
        .returns_raster()
        .example("RS_ScaleY(RS_MakeEmptyRaster(1, 'B', 4, 3, 0, 30, 10))", "-10.0")
        .estimates(|args| Ok(sizes(args)?.iter().map(|size| size.map_or(0, |size| size.bands * size.band_bytes)).collect()))
        .computes(|args| {
            let (sizes, place) = (sizes(args)?, placer(args)?);
            args.build_rasters(|row| {
                let Size { bands, pixel_type, width, height, band_bytes } = some!(sizes[row]);
                let (transform, crs) = some!(place(row, width, height)?);
                let band = Band::plane(pixel_type, width, height).with_data(PixelBuffer::zeroed(band_bytes)?);
                Ok(Some(Raster::new(Grid { width, height, transform, crs }, std::iter::repeat_n(band, bands))))
            })
        }),
        Function::new(
            "RS_OutDb",
            "One unloaded band for the loader registered as `format`, with unit pixels and no CRS. Nothing is read.",
        )
        .signature("uri: text, format: text, type: text, width: int, height: int")
        .returns_raster()
        .example("RS_BandPath(RS_OutDb('sensor:7', 'sensors', 'B', 640, 480))", "sensor:7")
        .computes(|args| {
            let (uris, formats) = (args.texts("uri")?, args.texts("format")?);
            let types = args.texts("type")?.parse(|name| PixelType::parse(name))?;
            let (widths, heights) = (args.ints("width")?, args.ints("height")?);
            args.build_rasters(|row| {
                let (width, height) = (some!(widths.at(row)), some!(heights.at(row)));
                check_size(width, height)?;
                let band = Band::plane(some!(types.at(row)), width, height)
                    .with_source(Source::parse(some!(uris.get(row)), Some(some!(formats.get(row)))));
                band.estimated_bytes()?;
                Ok(Some(Raster::new(Grid { width, height, transform: GeoTransform::UNIT, crs: None }, [band])))
            })
        }),
    ]
}

fn example() -> Raster {
    const NODATA: u8 = 127;
    let (width, height) = (64, 32);
    let band = |value: u8| {
        let mut pixels = vec![value; (width * height) as usize];
        pixels[0] = NODATA;
        Band::plane(PixelType::UInt8, width, height).with_nodata(Some(Nodata::of(NODATA))).with_data(pixels)
    };
    let transform = GeoTransform::from_gdal([43.08, 2.0, 1.0, 79.07, 1.0, 2.0]);
    Raster::new(Grid { width, height, transform, crs: Some(Crs::lon_lat()) }, [1, 2, 3].map(band))
}

pub fn check_size(width: i64, height: i64) -> Result<()> {
    if width < 1 || height < 1 {
        return Err(Error::query(format!("the width and height must be positive, but are {width} and {height}")));
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Size {
    bands: usize,
    pixel_type: PixelType,
    width: i64,
    height: i64,
    band_bytes: usize,
}

fn sizes(args: &Args) -> Result<Vec<Option<Size>>> {
    let types = args.texts("type")?.parse(|name| PixelType::parse(name))?.or(PixelType::Float64);
    let (counts, widths, heights) = (args.ints("bands")?, args.ints("width")?, args.ints("height")?);
    args.each(|row| {
        let (count, pixel_type) = (some!(counts.at(row)), some!(types.at(row)));
        let (width, height) = (some!(widths.at(row)), some!(heights.at(row)));
        let bands =
            usize::try_from(count).map_err(|_| Error::query(format!("the number of bands, {count}, is negative")))?;
        Raster::check_band_count(bands)?;
        check_size(width, height)?;
        let band_bytes = if bands == 0 { 0 } else { Band::loadable_bytes(&[height, width], pixel_type)? };
        Ok(Some(Size { bands, pixel_type, width, height, band_bytes }))
    })
}

type Place = (GeoTransform, Option<Crs>);

/// Gives where a row's raster of some width and height lies.
fn placer(args: &Args) -> Result<impl Fn(usize, i64, i64) -> Result<Option<Place>>> {
    let (xs, ys, cells) = (args.doubles("x")?, args.doubles("y")?, args.doubles("cellSize")?);
    let (scales_x, scales_y) = (args.doubles("scaleX")?, args.doubles("scaleY")?);
    let (skews_x, skews_y) = (args.doubles("skewX")?, args.doubles("skewY")?);
    let (srids, extents, by_extent) = (args.ints("srid")?, args.geometries("extent")?, args.has("extent"));
    Ok(move |row, width, height| {
        if by_extent {
            let (extent, crs) = some!(extents.decode(row)?);
            let bounds = extent.bounding_rect().ok_or_else(|| Error::query("the extent is an empty geometry"))?;
            if bounds.width() == 0.0 || bounds.height() == 0.0 {
                return Err(Error::query("the extent needs a positive width and height"));
            }
            let (scale_x, scale_y) = (bounds.width() / width as f64, -bounds.height() / height as f64);
            let transform = GeoTransform::from_gdal([bounds.min().x, scale_x, 0.0, bounds.max().y, 0.0, scale_y]);
            return Ok(Some((transform, crs.cloned())));
        }
        let (x, y) = (some!(xs.at(row)), some!(ys.at(row)));
        if cells.is_given() {
            let cell = some!(cells.at(row));
            return Ok(Some((GeoTransform::from_gdal([x, cell, 0.0, y, 0.0, -cell]), None)));
        }
        let (scale_x, scale_y) = (some!(scales_x.at(row)), some!(scales_y.at(row)));
        let (skew_x, skew_y) = (some!(skews_x.at(row)), some!(skews_y.at(row)));
        let transform = GeoTransform::from_gdal([x, scale_x, skew_x, y, skew_y, scale_y]);
        Ok(Some((transform, Crs::from_srid(some!(srids.at(row)))?)))
    })
}
