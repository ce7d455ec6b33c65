//! The cells that a geometry meets: squares, hexagons and those of H3.

use std::sync::Arc;

use arrow::array::Int64Array;
use arrow::datatypes::DataType;
use foldhash::HashSet;
use geo::{BoundingRect, Coord, CoordsIter, Densify, Euclidean, Geometry, LineString, Point, Polygon, Rect};
use h3o::{CellIndex, LatLng, Resolution};
use itertools::{Itertools, iproduct};
use sedonaj_model::geometry::{Figure, Predicate, Strip, into_crs, parts, point_from_wkb, to_wkb};
use sedonaj_model::{Crs, Error, Result};

use super::bodies::{build_lists, geometry_list};
use super::{as_meant, envelope};
use crate::function::nested::lists;
use crate::function::{Args, Column, Declaration, Function, some};
use crate::geometry::{GeometryBuilder, geometry_type, spheroid};

const MOST_CELLS: f64 = (1 << 23) as f64;
const HALF_ROOT_OF_3: f64 = 0.866_025_403_784_438_6;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("ST_SquareGrid", "A list of the squares that the geometry meets, on a lattice through the origin.")
            .example("cardinality(ST_SquareGrid(ST_MakeEnvelope(0, 0, 3, 2), 1))", "6")
            .lists_cells(Lattice::Squares),
        Function::new("ST_HexagonGrid", "A list of the hexagons that the geometry meets. They have sides of `size` and flat tops, and one is centred on the origin.")
            .example("ST_XMax(ST_HexagonGrid(ST_Point(0, 0), 2)[1])", "2.0")
            .lists_cells(Lattice::Hexagons),
        Function::new("ST_H3Cell", "The H3 cell that holds a point in any CRS, at a level from 0 to 15.")
            .signature("point: geometry, level: int")
            .returns(DataType::Int64)
            .example("to_hex(ST_H3Cell(ST_Point(-122.0553238, 37.3615593, 4326), 7))", "87283472bffffff")
            .computes(|args| {
                let (points, levels) = (args.geometries("point")?, levels(args)?);
                args.build::<Int64Array, _>(|row| {
                    let ((wkb, crs), level) = (some!(points.get(row)), some!(levels.at(row)));
                    let degrees = spheroid::in_degrees(Point(some!(point_from_wkb(wkb)?)).into(), crs)?;
                    Ok(degrees.coords_iter().find_map(|at| cell_at(at, level)).map(|cell| u64::from(cell) as i64))
                })
            }),
        Function::new("ST_H3Cells", "A sorted list of the H3 cells whose centres a polygon holds, and of those under points and along lines.")
            .signature("g: geometry, level: int")
            .returns(DataType::new_list(DataType::Int64, true))
            .example("cardinality(ST_H3Cells(ST_MakeEnvelope(-180, -90, 180, 90, 4326), 0))", "122")
            .estimates(|args| {
                /// A cell in the list, and among those that were looked at.
                const BYTES: usize = 32;
                let levels = levels(args)?;
                let geometries = args.geometries("g")?;
                let count = |row| {
                    let ((geometry, crs), level) = (some!(geometries.decode(row)?), some!(levels.at(row)));
                    let degrees = spheroid::in_degrees(geometry, crs)?;
                    within_limit(spheroid::area(degrees.clone()) / level.area_m2() + spheroid::length(degrees) / level.edge_length_m()).map(Some)
                };
                Ok(args.each(count)?.into_iter().map(|cells| cells.unwrap_or(0) * BYTES).collect())
            })
            .computes(|args| {
                let (geometries, levels, mut cells) = (args.geometries("g")?, levels(args)?, Vec::new());
                let lengths = args.each(|row| {
                    let ((geometry, crs), level, before) = (some!(geometries.decode(row)?), some!(levels.at(row)), cells.len());
                    let degrees = Strip::DEGREES.read(into_crs(geometry, crs, Some(&Crs::lon_lat()))?.geometry);
                    cells.extend(h3_cells(Strip::DEGREES.fold(degrees, 0.0), level)?.into_iter().map(|cell| u64::from(cell) as i64).sorted());
                    Ok(Some(cells.len() - before))
                })?;
                lists(Arc::new(Int64Array::from(cells)), lengths.into_iter())
            }),
        Function::new("ST_H3ToGeom", "An H3 cell's outline, in longitude and latitude.")
            .signature("cell: int")
            .returns(geometry_type())
            .example("ST_NPoints(ST_H3ToGeom(ST_H3Cell(ST_Point(10, 50, 4326), 7)))", "7")
            .computes(|args| {
                let cells = args.ints("cell")?.parse(|&cell| CellIndex::try_from(cell as u64).map_err(|_| Error::data(format!("{cell} is no H3 cell"))))?;
                let (mut builder, crs) = (GeometryBuilder::default(), Crs::lon_lat());
                for cell in (0..args.rows()).map(|row| cells.at(row)) {
                    match cell.map(|cell| Polygon::new(cell.boundary().iter().map(|at| (at.lng(), at.lat())).collect(), Vec::new())) {
                        Some(outline) => builder.push(&to_wkb(&outline.into()), Some(&crs)),
                        None => builder.push_null(),
                    }
                }
                Ok(builder.finish())
            }),
    ]
}

fn within_limit(cells: f64) -> Result<usize> {
    match cells <= MOST_CELLS {
        true => Ok(cells as usize),
        false => {
            Err(Error::query(format!("about {cells:.0} cells are over the limit of {MOST_CELLS}; take larger ones")))
        }
    }
}

#[derive(Clone, Copy)]
enum Lattice {
    Squares,
    Hexagons,
}

impl Lattice {
    /// The columns and rows of the cells that may meet a box.
    fn under(self, bounds: Rect, size: f64) -> Result<[std::ops::Range<i64>; 2]> {
        if !(size > 0.0 && size.is_finite()) {
            return Err(Error::query(format!("the size must be more than 0, not {size}")));
        }
        let (steps, margin) = match self {
            Self::Squares => ([size, size], 0.0),
            Self::Hexagons => ([1.5 * size, 2.0 * HALF_ROOT_OF_3 * size], 1.0),
        };
        let along = |(min, max): (f64, f64), step: f64| {
            ((min / step).floor() - margin, (max / step).ceil().max((min / step).floor() + 1.0) + 2.0 * margin)
        };
        let ranges =
            [along((bounds.min().x, bounds.max().x), steps[0]), along((bounds.min().y, bounds.max().y), steps[1])];
        within_limit(ranges.iter().map(|(first, end)| end - first).product())?;
        Ok(ranges.map(|(first, end)| first as i64..end as i64))
    }

    /// Neighbours work out a shared corner in the same way, so that they leave no sliver.
    fn cell(self, column: i64, row: i64, size: f64) -> Geometry {
        let (x, y) = (column as f64, row as f64);
        let corner = |(across, up): (f64, f64)| {
            ((3.0 * x + across) * size / 2.0, (2.0 * y + x.rem_euclid(2.0) + up) * HALF_ROOT_OF_3 * size)
        };
        match self {
            Self::Squares => envelope(Rect::new((x * size, y * size), ((x + 1.0) * size, (y + 1.0) * size))),
            Self::Hexagons => Polygon::new(
                [(-2.0, 0.0), (-1.0, -1.0), (1.0, -1.0), (2.0, 0.0), (1.0, 1.0), (-1.0, 1.0)]
                    .map(corner)
                    .into_iter()
                    .collect(),
                Vec::new(),
            )
            .into(),
        }
    }
}

impl Declaration {
    fn lists_cells(self, lattice: Lattice) -> Function {
        /// A hexagon's WKB and its views.
        const BYTES: usize = 160;
        let declared = self.signature("g: geometry, size: double").returns(geometry_list()).estimates(move |args| {
            let (geometries, sizes) = (args.geometries("g")?, args.doubles("size")?);
            let ranges = args.each(|row| {
                let (geometry, crs) = some!(geometries.decode(row)?);
                lattice.under(some!(as_meant(geometry, crs).bounding_rect()), some!(sizes.at(row))).map(Some)
            })?;
            Ok(ranges
                .into_iter()
                .map(|ranges| ranges.map_or(0, |[columns, rows]| columns.count() * rows.count() * BYTES))
                .collect())
        });
        declared.computes(move |args| {
            let (geometries, sizes) = (args.geometries("g")?, args.doubles("size")?);
            build_lists(args, |row, items| {
                let ((geometry, crs), size) = (some!(geometries.decode(row)?), some!(sizes.at(row)));
                let (meeting, mut count) = (Meeting::new(as_meant(geometry, crs))?, 0);
                let Some(bounds) = meeting.figure.bounds() else { return Ok(Some(0)) };
                let [columns, rows] = lattice.under(bounds, size)?;
                for cell in iproduct!(columns, rows).map(|(column, row)| lattice.cell(column, row, size)) {
                    if meeting.meets(&cell)? {
                        items.push_geometry(&cell, crs);
                        count += 1;
                    }
                }
                Ok(Some(count))
            })
        })
    }
}

/// A geometry against which many small cells are tried, each only with the edges near it.
struct Meeting {
    figure: Figure,
    areas: Figure,
    edges: rstar::RTree<geo::Line>,
}

impl Meeting {
    fn new(geometry: Geometry) -> Result<Self> {
        let (mut edges, mut polygons) = (Vec::new(), Vec::new());
        for part in parts(geometry.clone()) {
            match part {
                Geometry::Polygon(polygon) => {
                    edges.extend(polygon.interiors().iter().chain([polygon.exterior()]).flat_map(LineString::lines));
                    polygons.push(polygon);
                }
                Geometry::LineString(line) => edges.extend(line.lines()),
                point => edges.extend(point.coords_iter().map(|at| geo::Line::new(at, at))),
            }
        }
        Ok(Self {
            figure: Figure::new(geometry)?,
            areas: Figure::new(geo::MultiPolygon(polygons).into())?,
            edges: rstar::RTree::bulk_load(edges),
        })
    }

    fn holds(&self, at: Coord) -> Result<bool> {
        Predicate::Intersects.test(&self.areas, &Figure::new(Point(at).into())?)
    }

    fn meets(&self, cell: &Geometry) -> Result<bool> {
        let Some(bounds) = cell.bounding_rect() else { return Ok(false) };
        let mut near = self
            .edges
            .locate_in_envelope_intersecting(&rstar::AABB::from_corners(bounds.min().into(), bounds.max().into()));
        Ok(near.any(|edge| geo::Intersects::intersects(cell, edge)) || self.holds(bounds.center())?)
    }
}

fn levels(args: &Args) -> Result<Column<Resolution>> {
    let level = |&level: &i64| {
        u8::try_from(level)
            .ok()
            .and_then(|level| level.try_into().ok())
            .ok_or_else(|| Error::query(format!("the level must be from 0 to 15, not {level}")))
    };
    args.ints("level")?.parse(level)
}

fn cell_at(at: Coord, level: Resolution) -> Option<CellIndex> {
    LatLng::new(at.y, at.x).ok().map(|place| place.to_cell(level))
}

/// An area's cells are found from those along its outline, neighbour by neighbour.
fn h3_cells(degrees: Geometry, level: Resolution) -> Result<HashSet<CellIndex>> {
    let step = level.edge_length_m() / 112e3 / 4.0;
    let along =
        |path: &LineString| Euclidean.densify(path, step).0.into_iter().filter_map(|at| cell_at(at, level)).dedup();
    let (mut found, mut open) = (HashSet::default(), Vec::new());
    for part in parts(degrees.clone()) {
        match &part {
            Geometry::Polygon(own) => open.extend(
                own.interiors()
                    .iter()
                    .chain([own.exterior()])
                    .flat_map(along)
                    .flat_map(|cell| cell.grid_disk::<Vec<_>>(1)),
            ),
            Geometry::LineString(line) => found.extend(along(line)),
            point => found.extend(point.coords_iter().filter_map(|at| cell_at(at, level))),
        }
    }
    let (meeting, mut seen) = (Meeting::new(degrees)?, HashSet::default());
    while let Some(cell) = open.pop() {
        let centre = || LatLng::from(cell);
        if seen.insert(cell) && meeting.holds(Coord { x: centre().lng(), y: centre().lat() })? {
            found.insert(cell);
            within_limit(found.len() as f64 / 2.0)?;
            open.extend(cell.grid_disk::<Vec<_>>(1).into_iter().filter(|other| !seen.contains(other)));
        }
    }
    Ok(found)
}
