//! Where a raster and its pixels lie: coordinates, footprints and the predicates on them.

use arrow::array::{Float64Array, Int64Array};
use arrow::datatypes::DataType;
use geo::{BoundingRect, Coord, Geometry, LineString, Point, Polygon};
use sedonaj_model::geometry::{Placement, Predicate, grounded, point_from_wkb};
use sedonaj_model::{GeoTransform, Result};

use crate::function::{Args, Declaration, Function, some};
use crate::geometry::{footprint, geometry_type};
use crate::st::relates;

const AT_PIXEL: &str = "r: raster, col: int, row: int";

pub fn functions() -> Vec<Function> {
    let corner = |transform: &GeoTransform, column, row| Point::from(transform.to_world(column, row)).into();
    let centre =
        |transform: &GeoTransform, column, row| Point::from(transform.to_world(column + 0.5, row + 0.5)).into();
    vec![
        world_axis(
            "RS_RasterToWorldCoordX",
            "The x of a pixel's upper-left corner.",
            |corner| corner.x,
            "RS_RasterToWorldCoordX(RS_Example(), 2, 1)",
            "45.08",
        ),
        world_axis(
            "RS_RasterToWorldCoordY",
            "The y of a pixel's upper-left corner.",
            |corner| corner.y,
            "RS_RasterToWorldCoordY(RS_Example(), 2, 1)",
            "80.07",
        ),
        Function::new("RS_RasterToWorldCoord", "A pixel's upper-left corner, as a point with no CRS.")
            .signature(AT_PIXEL)
            .returns(geometry_type())
            .example("ST_AsText(RS_RasterToWorldCoord(RS_Example(), 1, 1))", "POINT(43.08 79.07)")
            .computes(|args| {
                let corners = corners(args)?;
                args.build_geometries(|row| Ok(corners[row].map(|corner| (Point(corner).into(), None))))
            }),
        at_place("RS_WorldToRasterCoordX", "The column, from 1, that holds a place, which may lie off the grid.")
            .returns(DataType::Int64)
            .example("RS_WorldToRasterCoordX(RS_MakeEmptyRaster(1, 4, 3, 0, 30, 10), 25, 5)", "3")
            .computes(|args| pixel_axis(args, |pixel| pixel.x)),
        at_place("RS_WorldToRasterCoordY", "The row, from 1, that holds a place, which may lie off the grid.")
            .returns(DataType::Int64)
            .example("RS_WorldToRasterCoordY(RS_MakeEmptyRaster(1, 4, 3, 0, 30, 10), 25, 15)", "2")
            .computes(|args| pixel_axis(args, |pixel| pixel.y)),
        at_place("RS_WorldToRasterCoord", "The column and row, from 1, that hold a place, as a point with no CRS.")
            .returns(geometry_type())
            .example("ST_AsText(RS_WorldToRasterCoord(RS_MakeEmptyRaster(1, 4, 3, 0, 30, 10), 25, 15))", "POINT(3 2)")
            .computes(|args| {
                let pixels = pixels(args)?;
                args.build_geometries(|row| Ok(pixels[row].map(|pixel| (Point(pixel).into(), None))))
            }),
        pixel_shape(
            Function::new("RS_PixelAsPoint", "A pixel's upper-left corner.")
                .example("ST_AsText(RS_PixelAsPoint(RS_MakeEmptyRaster(1, 4, 3, 0, 30, 10), 2, 1))", "POINT(10 30)"),
            corner,
        ),
        pixel_shape(
            Function::new("RS_PixelAsCentroid", "A pixel's centre.")
                .example("ST_AsText(RS_PixelAsCentroid(RS_MakeEmptyRaster(1, 4, 3, 0, 30, 10), 2, 1))", "POINT(15 25)"),
            centre,
        ),
        pixel_shape(
            Function::new("RS_PixelAsPolygon", "A pixel's outline, from its upper-left corner along its first row.")
                .example("ST_Area(RS_PixelAsPolygon(RS_MakeEmptyRaster(1, 4, 3, 0, 30, 10), 2, 1))", "100.0"),
            |transform, column, row| {
                let corners = [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)];
                ring(corners.map(|(right, down)| transform.to_world(column + right, row + down)))
            },
        ),
        Function::new(
            "RS_ConvexHull",
            "The footprint: the grid's four corners, from the upper left along the first row.",
        )
        .signature("r: raster")
        .returns(geometry_type())
        .example("ST_AsText(RS_ConvexHull(RS_MakeEmptyRaster(1, 4, 3, 0, 3, 1)))", "POLYGON((0 3,4 3,4 0,0 0,0 3))")
        .computes(|args| {
            let rasters = args.rasters("r")?;
            args.build_geometries(|row| Ok(rasters.get(row).map(|r| (footprint(&r.grid), r.grid.crs.clone()))))
        }),
        Function::new("RS_Envelope", "The axis-aligned box around the footprint.")
            .signature("r: raster")
            .returns(geometry_type())
            .example("ST_AsText(RS_Envelope(RS_MakeEmptyRaster(1, 4, 3, 0, 3, 1)))", "POLYGON((0 0,4 0,4 3,0 3,0 0))")
            .computes(|args| {
                let rasters = args.rasters("r")?;
                args.build_geometries(|row| {
                    let grid = &some!(rasters.get(row)).grid;
                    let (outline, crs) = grounded(footprint(grid), grid.crs.as_ref())?;
                    Ok(outline.bounding_rect().map(|bounds| (crate::st::envelope(bounds), crs)))
                })
            }),
        predicate(
            "RS_Intersects",
            Predicate::Intersects,
            "share a point",
            "RS_Intersects(RS_Example(), ST_Point(50, 85))",
        ),
        predicate(
            "RS_Contains",
            Predicate::Contains,
            "are such that `a` contains `b`",
            "RS_Contains(RS_Example(), ST_Point(50, 85))",
        ),
        predicate(
            "RS_Within",
            Predicate::Within,
            "are such that `a` lies within `b`",
            "RS_Within(ST_Point(50, 85), RS_Example())",
        ),
    ]
}

fn ring(corners: [(f64, f64); 4]) -> Geometry {
    Polygon::new(LineString::from(corners.to_vec()), Vec::new()).into()
}

/// SQL counts from 1.
fn offset(index: i64) -> f64 {
    index as f64 - 1.0
}

fn corners(args: &Args) -> Result<Vec<Option<Coord>>> {
    let (rasters, columns, rows) = (args.rasters("r")?, args.ints("col")?, args.ints("row")?);
    args.each(|i| {
        let grid = &some!(rasters.get(i)).grid;
        let corner = grid.transform.to_world(offset(some!(columns.at(i))), offset(some!(rows.at(i))));
        let (place, _) = grounded(Point::from(corner).into(), grid.crs.as_ref())?;
        Ok(Point::try_from(place).ok().map(Coord::from))
    })
}

fn world_axis(
    name: &str,
    description: &str,
    axis: fn(Coord) -> f64,
    sql: &'static str,
    result: &'static str,
) -> Function {
    Function::new(name, description).signature(AT_PIXEL).returns(DataType::Float64).example(sql, result).computes(
        move |args| {
            let corners = corners(args)?;
            args.build::<Float64Array, _>(|row| Ok(corners[row].map(axis)))
        },
    )
}

fn at_place(name: &str, description: &str) -> Declaration {
    Function::new(name, description)
        .signature("r: raster, x: double, y: double")
        .signature("r: raster, point: geometry")
}

/// The whole column and row, from 1, of each row's place.
fn pixels(args: &Args) -> Result<Vec<Option<Coord>>> {
    let (rasters, xs, ys, points) =
        (args.rasters("r")?, args.doubles("x")?, args.doubles("y")?, args.geometries("point")?);
    args.each(|row| {
        let grid = &some!(rasters.get(row)).grid;
        let (place, crs) = match points.get(row) {
            Some((wkb, crs)) => (some!(point_from_wkb(wkb)?), crs),
            None => (Coord { x: some!(xs.at(row)), y: some!(ys.at(row)) }, None),
        };
        let pixel = some!(Placement::new(grid, crs)?.point_to_pixel(place)?);
        Ok(Some(Coord { x: pixel.x.floor() + 1.0, y: pixel.y.floor() + 1.0 }))
    })
}

fn pixel_axis(args: &Args, axis: fn(Coord) -> f64) -> Result<arrow::array::ArrayRef> {
    let pixels = pixels(args)?;
    args.build::<Int64Array, _>(|row| {
        Ok(pixels[row].map(axis).filter(|index| index.abs() < i64::MAX as f64).map(|index| index as i64))
    })
}

fn pixel_shape(declared: Declaration, shape: fn(&GeoTransform, f64, f64) -> Geometry) -> Function {
    declared.signature(AT_PIXEL).returns(geometry_type()).computes(move |args| {
        let (rasters, columns, rows) = (args.rasters("r")?, args.ints("col")?, args.ints("row")?);
        args.build_geometries(|i| {
            let grid = &some!(rasters.get(i)).grid;
            Ok(Some((
                shape(&grid.transform, offset(some!(columns.at(i))), offset(some!(rows.at(i)))),
                grid.crs.clone(),
            )))
        })
    })
}

fn predicate(name: &str, predicate: Predicate, meaning: &str, sql: &'static str) -> Function {
    let description =
        format!("Whether the two {meaning}. A raster stands for its footprint. A join on it uses an index.");
    let declared = Function::new(name, description)
        .signature("a: raster, b: geometry")
        .signature("a: geometry, b: raster")
        .signature("a: raster, b: raster")
        .example(sql, "true");
    relates(declared, predicate)
}
