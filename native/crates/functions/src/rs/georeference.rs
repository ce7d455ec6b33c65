//! A raster's transform and CRS: reading them, and relabelling them.

use std::f64::consts::PI;
use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, StringArray, UInt32Array};
use arrow::datatypes::{DataType, Field, Fields};
use itertools::Itertools;
use sedonaj_formats::unplaced::is_unplaced;
use sedonaj_model::{Crs, Error, GeoTransform, Grid, Raster, Result};

use super::metadata::{property, raster_struct};
use crate::function::{Args, Column, Function, some};

pub fn functions() -> Vec<Function> {
    let coefficient = |name, description, sql, result, get: fn(&GeoTransform) -> f64| {
        property::<Float64Array, _>(name, description, DataType::Float64, [sql, result], move |raster| {
            Ok(get(&raster.grid.transform))
        })
    };
    vec![
        coefficient("RS_UpperLeftX", "The x of the first pixel's outer corner.", "RS_UpperLeftX(RS_Example())", "43.08", |t| t.origin_x),
        coefficient("RS_UpperLeftY", "The y of the first pixel's outer corner.", "RS_UpperLeftY(RS_Example())", "79.07", |t| t.origin_y),
        coefficient("RS_ScaleX", "The step in x from one column to the next.", "RS_ScaleX(RS_Example())", "2.0", |t| t.scale_x),
        coefficient("RS_ScaleY", "The step in y from one row to the next; negative if north is up.", "RS_ScaleY(RS_Example())", "2.0", |t| t.scale_y),
        coefficient("RS_SkewX", "The step in x from one row to the next.", "RS_SkewX(RS_Example())", "1.0", |t| t.skew_x),
        coefficient("RS_SkewY", "The step in y from one column to the next.", "RS_SkewY(RS_Example())", "1.0", |t| t.skew_y),
        coefficient("RS_Rotation", "The clockwise angle of the rows, in radians.", "round(RS_Rotation(RS_Example()), 3)", "-0.464", rotation),
        Function::new(
            "RS_GeoTransform",
            "The transform as the lengths of a pixel's two sides, the rotation, the angle between the sides, and the origin.",
        )
        .signature("r: raster")
        .returns(DataType::Struct(polar_fields()))
        .example("RS_GeoTransform(RS_Example())['offsetX']", "43.08")
        .computes(|args| {
            let rasters = args.rasters("r")?;
            let column = |index: usize| {
                args.build::<Float64Array, _>(|row| Ok(rasters.get(row).map(|raster| polar(&raster.grid.transform)[index])))
            };
            raster_struct(polar_fields(), (0..6).map(column).try_collect()?, &rasters, args)
        }),
        Function::new(
            "RS_GeoReference",
            "The six lines of a world file: scaleX, skewY, skewX, scaleY, x, y. `GDAL` (the default) gives the first pixel's corner, and `ESRI` its centre.",
        )
        .signature("r: raster, [format: text]")
        .returns(DataType::Utf8)
        .example("split_part(RS_GeoReference(RS_Example(), 'ESRI'), chr(10), 5)", "44.5800000000")
        .computes(|args| {
            let (rasters, anchors) = (args.rasters("r")?, anchors(args)?);
            args.build::<StringArray, _>(|row| {
                let anchor = some!(anchors.at(row));
                let t = some!(rasters.get(row)).grid.transform.moved_to(anchor, anchor);
                let lines = [t.scale_x, t.skew_y, t.skew_x, t.scale_y, t.origin_x, t.origin_y];
                Ok(Some(lines.iter().map(|value| format!("{value:.10}")).join("\n")))
            })
        }),
        property::<UInt32Array, _>(
            "RS_SRID",
            "The EPSG code of the CRS; 0 with no CRS or on a grid that is not placed or not affine, and an error if the CRS has no code.",
            DataType::UInt32,
            ["RS_SRID(RS_Example())", "4326"],
            |raster| match raster.grid.crs.as_ref().filter(|crs| !is_unplaced(crs) && !crs.is_mesh()) {
                Some(crs) => crs.srid().ok_or_else(|| Error::query("the CRS has no EPSG code, so no SRID; use RS_CRS")),
                None => Ok(0),
            },
        ),
        property::<StringArray, _>(
            "RS_CRS",
            "The CRS as `AUTHORITY:CODE`, WKT or PROJJSON; `'0'` with none.",
            DataType::Utf8,
            ["RS_CRS(RS_Example())", "OGC:CRS84"],
            |raster| Ok(raster.grid.crs.as_ref().map_or("0", Crs::as_str).to_owned()),
        ),
        Function::new("RS_SetSRID", "Labels a raster with an EPSG code, without reprojecting it. 0 clears the CRS.")
            .signature("r: raster, srid: int")
            .returns_raster()
            .example("RS_CRS(RS_SetSRID(RS_Example(), 3857))", "EPSG:3857")
            .computes(|args| relabel(args, args.ints("srid")?.parse(|&srid| Crs::from_srid(srid))?, set_crs)),
        Function::new(
            "RS_SetCRS",
            "Labels a raster with `AUTHORITY:CODE`, WKT or PROJJSON, without reprojecting it. `''` clears the CRS.",
        )
        .signature("r: raster, crs: crs")
        .returns_raster()
        .example("RS_SRID(RS_SetCRS(RS_Example(), 'EPSG:32633'))", "32633")
        .computes(|args| relabel(args, args.texts("crs")?.parse(|text| Crs::parse(text))?, set_crs)),
        Function::new("RS_SetGeoReference", "Replaces the transform with six numbers, as `RS_GeoReference` gives them. The grid is affine afterwards.")
            .signature("r: raster, georeference: text, [format: text]")
            .returns_raster()
            .example("RS_UpperLeftX(RS_SetGeoReference(RS_Example(), '10 0 0 -10 505 995', 'ESRI'))", "500.0")
            .computes(|args| {
                let (rasters, anchors) = (args.rasters("r")?, anchors(args)?);
                let transforms = args.texts("georeference")?.parse(|text| parse_world_file(text))?;
                args.build_rasters(|row| {
                    let (mut raster, anchor) = (Raster::clone(some!(rasters.get(row))), some!(anchors.at(row)));
                    raster.grid.transform = some!(transforms.get(row)).moved_to(-anchor, -anchor);
                    if let Some(mesh) = raster.grid.crs.as_ref().map(Crs::mesh).transpose()?.flatten() {
                        raster.grid.crs = mesh.base().cloned();
                    }
                    Ok(Some(raster))
                })
            }),
    ]
}

fn set_crs(grid: &mut Grid, label: Option<Crs>) {
    // A mesh that is damaged can be replaced.
    let relabelled = grid.crs.as_ref().zip(label.as_ref()).and_then(|(own, label)| own.relabelled(label).ok());
    grid.crs = relabelled.or(label);
}

fn relabel<T: Clone>(args: &Args, labels: Column<T>, set: fn(&mut Grid, T)) -> Result<ArrayRef> {
    let rasters = args.rasters("r")?;
    args.build_rasters(|row| {
        let mut raster = Raster::clone(some!(rasters.get(row)));
        set(&mut raster.grid, some!(labels.get(row)).clone());
        Ok(Some(raster))
    })
}

/// How far into the first pixel each row's format puts the origin.
fn anchors(args: &Args) -> Result<Column<f64>> {
    const FORMATS: [(&str, f64); 4] = [("GDAL", 0.0), ("PIXEL", 0.0), ("ESRI", 0.5), ("NODE", 0.5)];
    let anchors = args.texts("format")?.parse(|name| {
        let known = FORMATS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        known.map(|(_, anchor)| *anchor).ok_or_else(|| Error::unknown("format", name, FORMATS.map(|(name, _)| name)))
    })?;
    Ok(anchors.or(0.0))
}

fn parse_world_file(text: &str) -> Result<GeoTransform> {
    let number = |word: &str| {
        let value = word.parse().ok().filter(|value: &f64| value.is_finite());
        value.ok_or_else(|| Error::query(format!("'{word}' in the georeference is not a finite number")))
    };
    let numbers: Vec<f64> = text.split_whitespace().map(number).try_collect()?;
    let [scale_x, skew_y, skew_x, scale_y, origin_x, origin_y] = numbers[..] else {
        return Err(Error::query(format!("a georeference has 6 numbers, but '{text}' has {}", numbers.len())));
    };
    Ok(GeoTransform { origin_x, scale_x, skew_x, origin_y, skew_y, scale_y })
}

fn rotation(transform: &GeoTransform) -> f64 {
    match (transform.skew_y == 0.0, transform.scale_x < 0.0) {
        (true, true) => PI,
        (true, false) => 0.0,
        _ => -transform.skew_y.atan2(transform.scale_x),
    }
}

fn polar_fields() -> Fields {
    let names = ["magnitudeI", "magnitudeJ", "thetaI", "thetaIJ", "offsetX", "offsetY"];
    names.into_iter().map(|name| Arc::new(Field::new(name, DataType::Float64, true))).collect()
}

fn polar(t: &GeoTransform) -> [f64; 6] {
    let between = t.determinant().atan2(t.scale_x * t.skew_x + t.skew_y * t.scale_y);
    [t.scale_x.hypot(t.skew_y), t.skew_x.hypot(t.scale_y), rotation(t), between, t.origin_x, t.origin_y]
}
