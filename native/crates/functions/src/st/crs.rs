//! A geometry's CRS.

use arrow::array::{BinaryViewArray, StringArray, UInt32Array};
use arrow::datatypes::DataType;
use sedonaj_model::crs::Transformer;
use sedonaj_model::geometry::transform_literally;
use sedonaj_model::{Crs, Error, Result};

use crate::function::{Args, Column, Declaration, Function, some};
use crate::geometry::{GeometryBuilder, geometry_type, with_crs};

pub fn functions() -> Vec<Function> {
    vec![
        relabel(
            Function::new("ST_SetSRID", "Relabels a geometry without moving it. 0 clears its CRS.")
                .example("ST_SRID(ST_SetSRID(ST_Point(1, 2), 3857))", "3857"),
        ),
        relabel(
            Function::new("ST_SetCRS", "Relabels a geometry with a code, WKT or PROJJSON. `''` clears its CRS.")
                .example("ST_SRID(ST_SetCRS(ST_Point(1, 2), 'EPSG:3857'))", "3857"),
        ),
        Function::new("ST_SRID", "The EPSG code; 0 with no CRS, and an error if the CRS states none.")
            .signature("g: geometry")
            .returns(DataType::UInt32)
            .example("ST_SRID(ST_Point(1, 2, 'OGC:CRS84'))", "4326")
            .computes(|args| {
                let geometries = args.geometries("g")?;
                args.build::<UInt32Array, _>(|row| {
                    let Some(crs) = some!(geometries.get(row)).1 else { return Ok(Some(0)) };
                    crs.srid()
                        .map(Some)
                        .ok_or_else(|| Error::data(format!("the CRS {crs} states no EPSG code; ST_CRS gives its text")))
                })
            }),
        Function::new("ST_CRS", "The CRS as text that `ST_SetCRS` takes; `'0'` with none.")
            .signature("g: geometry")
            .returns(DataType::Utf8)
            .example("ST_CRS(ST_Point(1, 2, 3857))", "EPSG:3857")
            .computes(|args| {
                let geometries = args.geometries("g")?;
                args.build::<StringArray, _>(|row| Ok(geometries.get(row).map(|(_, crs)| crs.map_or("0", Crs::as_str))))
            }),
        Function::new("ST_Transform", "Moves each vertex into another CRS. z and m stay as they are.")
            .signature("g: geometry, crs: crs")
            .signature("g: geometry, source: crs, crs: crs")
            .returns(geometry_type())
            .example("round(ST_X(ST_Transform(ST_Point(9, 0, 4326), 32632)))", "500000.0")
            .computes(transform),
    ]
}

/// NULL stays NULL; an argument left out, like 0, is no CRS.
pub fn crs_argument(args: &Args, name: &str) -> Result<Column<Option<Crs>>> {
    args.texts(name)?.or("0").parse(|text| match text.trim().parse::<i64>() {
        Ok(srid) => Crs::from_srid(srid),
        Err(_) => Crs::parse(text),
    })
}

fn relabel(declared: Declaration) -> Function {
    declared.signature("g: geometry, crs: crs").returns(geometry_type()).computes(|args| {
        let (geometries, crs) = (args.geometries("g")?, crs_argument(args, "crs")?);
        let wkb: BinaryViewArray =
            (0..args.rows()).map(|row| crs.get(row).and(geometries.get(row)).map(|(wkb, _)| wkb)).collect();
        Ok(with_crs(wkb, |row| crs.get(row)?.as_ref()))
    })
}

fn transform(args: &Args) -> Result<arrow::array::ArrayRef> {
    let (geometries, sources, targets) =
        (args.geometries("g")?, crs_argument(args, "source")?, crs_argument(args, "crs")?);
    let mut builder = GeometryBuilder::default();
    let (mut ends, mut transformer) = (None, None);
    for row in 0..args.rows() {
        let (Some((wkb, own)), Some(source), Some(target)) = (geometries.get(row), sources.get(row), targets.get(row))
        else {
            builder.push_null();
            continue;
        };
        let source = source
            .as_ref()
            .or(own)
            .ok_or_else(|| Error::query("the geometry has no CRS; give it one with ST_SetSRID"))?;
        let target = target.as_ref().ok_or_else(|| Error::query("0 is no CRS to transform into"))?;
        if ends != Some((source, target)) {
            (ends, transformer) = (Some((source, target)), Transformer::between(Some(source), Some(target))?);
        }
        match &transformer {
            Some(transformer) => builder.push_with(Some(target), |out| transform_literally(wkb, transformer, out))?,
            None => builder.push(wkb, Some(target)),
        }
    }
    Ok(builder.finish())
}
