//! One geometry of several: of arguments, of a list, or of the rows of a group. NULLs are skipped.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType;
use sedonaj_model::crs::Transformer;
use sedonaj_model::geometry::{Kind, MAX_DEPTH, check, transform_literally};
use sedonaj_model::{Crs, Error, Result};

use crate::function::{Args, Declaration, Function};
use crate::geometry::{GeometryBuilder, GeometryColumn, Shape, geometry_type, is_geometry};

type Join = fn(Vec<Shape>) -> Result<Shape>;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "ST_Collect",
            "Geometries, or a list of them, as a multi-geometry or else a collection, in the CRS of the first.",
        )
        .example("ST_AsText(ST_Collect(ST_Point(1, 2), ST_Point(3, 4)))", "MULTIPOINT((1 2),(3 4))")
        .joins(collect),
        Function::new(
            "ST_MakeLine",
            "The line through points and lines, or through a list of them, in the CRS of the first.",
        )
        .example("ST_AsText(ST_MakeLine([ST_Point(1, 2), ST_Point(3, 4)]))", "LINESTRING(1 2,3 4)")
        .joins(line),
        Function::new(
            "ST_MakePolygon",
            "The polygon within a closed line. Further lines, or a list of them, are its holes.",
        )
        .example("ST_Area(ST_MakePolygon(ST_GeomFromText('LINESTRING (0 0, 2 0, 0 2, 0 0)')))", "2.0")
        .joins(polygon),
    ]
}

pub fn aggregates() -> Vec<Function> {
    vec![
        Function::new("ST_Collect_Aggr", "`ST_Collect` of the rows, which must share a CRS, as in all that follow.")
            .example("SELECT ST_NumGeometries(ST_Collect_Aggr(ST_Point(x, 0))) FROM (VALUES (1), (6)) t(x)", "2")
            .joins_rows(collect),
        Function::new("ST_MakeLine_Aggr", "`ST_MakeLine` of the rows. Give the order as in `ST_MakeLine_Aggr(g ORDER BY time)`.")
            .example("SELECT ST_Length(ST_MakeLine_Aggr(ST_Point(x, 0) ORDER BY x)) FROM (VALUES (1), (6), (2)) t(x)", "5.0")
            .joins_rows(line),
        Function::new("ST_Union_Aggr", "The union of the rows: a dissolve.")
            .example("SELECT ST_Area(ST_Union_Aggr(ST_MakeEnvelope(x, 0, x + 2, 1))) FROM (VALUES (0), (1)) t(x)", "3.0")
            .then("st_unaryunion")
            .joins_rows(collect),
        Function::new("ST_Intersection_Aggr", "What all the rows share.")
            .example("SELECT ST_Area(ST_Intersection_Aggr(ST_MakeEnvelope(x, 0, x + 2, 1))) FROM (VALUES (0), (1)) t(x)", "1.0")
            .then("st_unaryintersection")
            .joins_rows(collect),
        Function::new("ST_ConvexHull_Aggr", "The smallest convex shape around the rows.")
            .example("SELECT ST_Area(ST_ConvexHull_Aggr(ST_Point(x, x * x))) FROM (VALUES (-1), (0), (1)) t(x)", "1.0")
            .then("st_convexhull")
            .joins_rows(collect),
        Function::new("ST_Polygonize_Aggr", "`ST_Polygonize` of the rows' lines.")
            .example("SELECT ST_Area(ST_Polygonize_Aggr(ST_GeomFromText(t))) FROM (VALUES ('LINESTRING (0 0, 2 0, 0 2)'), ('LINESTRING (0 2, 0 0)')) v(t)", "2.0")
            .then("st_polygonize")
            .asking_java()
            .joins_rows(collect),
    ]
}

impl Declaration {
    fn joins(self, join: Join) -> Function {
        self.signature("g: any...").returns(geometry_type()).computes(move |args| {
            let (columns, mut builder) =
                (args.arrays("g").iter().map(Members::of).collect::<Result<Vec<_>>>()?, GeometryBuilder::default());
            for row in 0..args.rows() {
                push(columns.iter().flat_map(|column| column.in_row(row)), true, join, &mut builder)?;
            }
            Ok(builder.finish())
        })
    }

    fn joins_rows(self, join: Join) -> Function {
        self.signature("g: geometry").returns(geometry_type()).computes(move |args: &Args| {
            let (geometries, mut builder) = (args.geometries("g")?, GeometryBuilder::default());
            push((0..args.rows()).filter_map(|row| geometries.get(row)), false, join, &mut builder)?;
            Ok(builder.finish())
        })
    }
}

/// An argument that is a geometry or a list of them.
struct Members {
    geometries: GeometryColumn,
    lists: Option<ArrayRef>,
}

impl Members {
    fn of((array, field): &(ArrayRef, arrow::datatypes::FieldRef)) -> Result<Self> {
        let suits = |own: &DataType| is_geometry(own) || own.is_null();
        match array.data_type() {
            DataType::List(item) if suits(item.data_type()) => Ok(Self {
                geometries: GeometryColumn::new(array.as_list::<i32>().values(), item)?,
                lists: Some(array.clone()),
            }),
            single if suits(single) => Ok(Self { geometries: GeometryColumn::new(array, field)?, lists: None }),
            other => Err(Error::query(format!("the arguments must be geometries or lists of them, not {other}"))),
        }
    }

    fn in_row(&self, row: usize) -> impl Iterator<Item = (&[u8], Option<&Crs>)> {
        let places = self.lists.as_ref().map_or(row..row + 1, |lists| {
            let (row, offsets) = (row.min(lists.len() - 1), lists.as_list::<i32>().value_offsets());
            offsets[row] as usize..offsets[row + usize::from(lists.is_valid(row))] as usize
        });
        places.filter_map(|place| self.geometries.get(place))
    }
}

/// Rows come in any order, so only arguments may move into the first one's CRS.
fn push<'a>(
    members: impl Iterator<Item = (&'a [u8], Option<&'a Crs>)>,
    may_move: bool,
    join: Join,
    builder: &mut GeometryBuilder,
) -> Result<()> {
    let (mut shapes, mut shared, mut moved) = (Vec::new(), None, Vec::new());
    for (wkb, crs) in members {
        shared = shared.or(crs);
        shapes.push(match if crs == shared { None } else { Transformer::between(crs, shared)? } {
            None => Shape::read(wkb)?,
            Some(_) if !may_move => return Err(Error::query("the geometries are in different CRSs; use ST_Transform")),
            Some(way) => {
                moved.clear();
                transform_literally(wkb, &way, &mut moved).and_then(|()| Shape::read(&moved))?
            }
        });
    }
    match (!shapes.is_empty()).then(|| join(shapes)).transpose()?.map(|shape| shape.to_wkb()) {
        Some(wkb) if check(&wkb).is_err() => {
            return Err(Error::query(format!("collections would nest more than {MAX_DEPTH} deep")));
        }
        Some(wkb) => builder.push(&wkb, shared),
        None => builder.push_null(),
    }
    Ok(())
}

fn collect(shapes: Vec<Shape>) -> Result<Shape> {
    Ok(Shape::collection(shapes))
}

fn line(shapes: Vec<Shape>) -> Result<Shape> {
    let mut path = Vec::new();
    for leaf in shapes.iter().flat_map(Shape::leaves) {
        if leaf.kind == Kind::Polygon {
            return Err(Error::query("a line is made of points and lines, not of polygons"));
        }
        let goes_on = leaf.line().is_some_and(|own| own.first() == path.last());
        path.extend(leaf.vertices().skip(goes_on.into()));
    }
    // One vertex is no line.
    path.extend(path.first().copied().filter(|_| path.len() == 1));
    Ok(Shape {
        kind: Kind::LineString,
        dimensions: Shape::shared_dimensions(&shapes),
        paths: vec![path],
        parts: Vec::new(),
    })
}

fn polygon(shapes: Vec<Shape>) -> Result<Shape> {
    let ring = |shape: &Shape| match shape.line() {
        Some(ring @ [first, _, _, .., last]) if first[..2] == last[..2] => Ok(ring.to_vec()),
        _ => Err(Error::query("each ring must be a closed line of at least four vertices")),
    };
    let paths = shapes.iter().map(ring).collect::<Result<_>>()?;
    Ok(Shape { kind: Kind::Polygon, dimensions: Shape::shared_dimensions(&shapes), paths, parts: Vec::new() })
}
