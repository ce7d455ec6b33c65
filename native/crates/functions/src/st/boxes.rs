//! Boxes around many geometries, and in three dimensions.

use arrow::array::{ArrayRef, Float64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType, FieldRef, Fields};
use geo::Rect;
use sedonaj_model::crs::Transformer;
use sedonaj_model::geometry::{Dimensions, Kind, bounds, box_around, write_header};
use sedonaj_model::{Crs, Error, Result};

use super::envelope;
use super::measures::height;
use crate::function::nested::{fields, structs};
use crate::function::{Args, Declaration, Function};
use crate::geometry::{GeometryBuilder, Shape, geometry_type};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("Box3D", "The bounding box with heights, as the line from its least corner to its greatest.")
            .signature("a: geometry")
            .example("ST_ZMax(Box3D(ST_GeomFromText('LINESTRING Z (0 0 5, 2 3 1)')))", "5.0")
            .gives_diagonal(&["a"]),
        Function::new("ST_3DMakeBox", "The box between two corners with heights, as `Box3D` gives it.")
            .signature("a: geometry, b: geometry")
            .example("ST_ZMin(ST_3DMakeBox(ST_PointZ(0, 0, 1), ST_PointZ(2, 3, 4)))", "1.0")
            .gives_diagonal(&["a", "b"]),
    ]
}

pub fn aggregates() -> Vec<Function> {
    let extent = Function::new("ST_Extent", "The box around all the rows, as a polygon. They must share a CRS.")
        .also(&["ST_Envelope_Aggr", "ST_Envelope_Agg"])
        .signature("g: geometry")
        .returns(geometry_type())
        .example("SELECT ST_XMax(ST_Extent(ST_Point(x, 0))) FROM (VALUES (1), (6)) t(x)", "6.0")
        .folds()
        .computes(|args| {
            let (geometries, mut builder) = (args.geometries("g")?, GeometryBuilder::default());
            match around((0..args.rows()).filter_map(|row| geometries.get(row)))? {
                Some((all, crs)) => builder.push_geometry(&envelope(all), crs),
                None => builder.push_null(),
            }
            Ok(builder.finish())
        });
    let analyze = Function::new(
        "ST_Analyze_Aggr",
        "A struct of the rows' count, their box, their kinds, and their mean bytes, vertices and boxes.",
    )
    .signature("g: geometry")
    .returns(DataType::Struct(analysis_fields()))
    .example("SELECT ST_Analyze_Aggr(ST_Point(x, 0))['maxx'] FROM (VALUES (1), (6)) t(x)", "6.0")
    .computes(analyze);
    vec![extent, analyze]
}

fn analysis_fields() -> Fields {
    let names = "count minx miny maxx maxy mean_size_in_bytes mean_points_per_geometry puntal_count lineal_count polygonal_count \
                 geometrycollection_count mean_envelope_width mean_envelope_height mean_envelope_area";
    let is_whole = |name: &str| name.ends_with("count") || name.ends_with("bytes");
    fields(names.split(' ').map(|name| (name, if is_whole(name) { DataType::Int64 } else { DataType::Float64 })))
}

fn analyze(args: &Args) -> Result<ArrayRef> {
    let geometries = args.geometries("g")?;
    let rows = || (0..args.rows()).filter_map(|row| geometries.get(row));
    let (mut sums, mut kinds, count) = ([0.0; 5], [0.0; 4], rows().count() as f64);
    for (wkb, _) in rows() {
        let (shape, (width, height)) =
            (Shape::read(wkb)?, bounds(wkb)?.map_or((0.0, 0.0), |own| (own.width(), own.height())));
        kinds[(shape.kind.part().unwrap_or(shape.kind) as usize - 1).min(3)] += 1.0;
        let own = [wkb.len() as f64, shape.vertices().count() as f64, width, height, width * height];
        sums = std::array::from_fn(|place| sums[place] + own[place]);
    }
    let corners =
        around(rows())?.map_or([f64::NAN; 4], |(all, _)| [all.min().x, all.min().y, all.max().x, all.max().y]);
    let (means, all) = (sums.map(|sum| sum / count), analysis_fields());
    let numbers = [&[count][..], &corners, &means[..2], &kinds, &means[2..]].concat();
    let column = |(number, field): (f64, &FieldRef)| {
        cast(&Float64Array::from(vec![Some(number).filter(|number| !number.is_nan())]), field.data_type())
    };
    structs(all.clone(), numbers.into_iter().zip(&all).map(column).collect::<Result<_, _>>()?, None)
}

/// `None` if all are empty.
fn around<'a>(
    geometries: impl Iterator<Item = (&'a [u8], Option<&'a Crs>)>,
) -> Result<Option<(Rect, Option<&'a Crs>)>> {
    let (mut all, mut shared) = (None::<Rect>, None::<&Crs>);
    for (wkb, crs) in geometries {
        if let (Some(one), Some(other)) = (shared, crs)
            && one != other
            && Transformer::between(shared, crs)?.is_some()
        {
            return Err(Error::query("the geometries are in different CRSs; use ST_Transform"));
        }
        shared = shared.or(crs);
        let Some(own) = bounds(wkb)? else { continue };
        all = Some(all.map_or(own, |all| box_around(all, own)));
    }
    Ok(all.map(|all| (all, shared)))
}

impl Declaration {
    /// A geometry without heights lies at 0.
    fn gives_diagonal(self, parameters: &'static [&'static str]) -> Function {
        self.returns(geometry_type()).computes(move |args| {
            let columns = parameters.iter().map(|name| args.geometries(name)).collect::<Result<Vec<_>>>()?;
            let mut builder = GeometryBuilder::default();
            for row in 0..args.rows() {
                let members: Vec<_> =
                    columns.iter().map(|column| column.get(row)).collect::<Option<_>>().unwrap_or_default();
                let Some((all, crs)) = around(members.iter().copied())? else {
                    builder.push_null();
                    continue;
                };
                let z = |pick: fn(f64, f64) -> f64| {
                    members
                        .iter()
                        .try_fold(f64::NAN, |z, (wkb, _)| height(wkb, pick).map(|own| pick(z, own.unwrap_or(0.0))))
                };
                let corners = [all.min().x, all.min().y, z(f64::min)?, all.max().x, all.max().y, z(f64::max)?];
                builder.push_with(crs, |wkb| {
                    write_header(Kind::LineString, Dimensions { z: true, m: false }, wkb);
                    wkb.extend(2_u32.to_le_bytes());
                    wkb.extend(corners.into_iter().flat_map(f64::to_le_bytes));
                    Ok(())
                })?;
            }
            Ok(builder.finish())
        })
    }
}
