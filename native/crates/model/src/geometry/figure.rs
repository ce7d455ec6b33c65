//! A geometry that is made ready for many tests: a large one gets an index of its edges once that pays.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use geo::coordinate_position::CoordPos;
use geo::kernels::RobustKernel;
use geo::{
    BoundingRect, Coord, CoordsIter, Distance, Euclidean, Geometry, Intersects, Kernel, Line, Orientation, Polygon,
    Rect,
};
use rstar::primitives::GeomWithData;
use rstar::{AABB, RTree};
use smallvec::SmallVec;

use crate::crs::is_finite;
use crate::{Error, Result};

/// A figure of this many vertices gets its index after this many searches.
const INDEXED_VERTICES: usize = 64;
const INDEXED_SEARCHES: usize = 32;
/// So many neighbouring edges share one search in the other figure.
const RUN: usize = 16;

/// The number of the polygon that a path bounds, if it bounds one.
type Owner = Option<u32>;

/// How the edges and points of two figures meet.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Contact {
    None,
    /// Only where two edges cross, away from all ends.
    Crossing,
    Other,
}

pub struct Figure {
    geometry: Geometry,
    bounds: Option<Rect>,
    /// Whether the geometry is its bounds, as the footprint of most rasters is.
    is_box: bool,
    vertices: usize,
    searches: AtomicUsize,
    edges: OnceLock<Box<RTree<GeomWithData<Line, Owner>>>>,
}

impl Figure {
    pub fn new(geometry: Geometry) -> Result<Self> {
        check_finite(&geometry)?;
        let (bounds, vertices, (searches, edges)) =
            (geometry.bounding_rect(), geometry.coords_count(), Default::default());
        Ok(Self { is_box: is_box(&geometry), geometry, bounds, vertices, searches, edges })
    }

    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// `None` if it is empty.
    pub fn bounds(&self) -> Option<Rect> {
        self.bounds
    }

    pub(super) fn is_area(&self) -> bool {
        matches!(self.geometry, Geometry::Polygon(_) | Geometry::MultiPolygon(_))
    }

    /// Whether `visit` breaks for some ring, line or point.
    pub(super) fn any_path(&self, mut visit: impl FnMut(&[Coord], Owner) -> ControlFlow<()>) -> bool {
        paths(&self.geometry, &mut 0, &mut visit).is_break()
    }

    /// Whether `visit` breaks for an edge whose box meets the area. A point is an edge without length.
    fn any_edge_near(&self, area: Rect, mut visit: impl FnMut(Line, Owner) -> ControlFlow<()>) -> bool {
        if let Some(index) = self.index() {
            let mut near =
                index.locate_in_envelope_intersecting(&AABB::from_corners(area.min().into(), area.max().into()));
            return near.try_for_each(|edge| visit(*edge.geom(), edge.data)).is_break();
        }
        self.any_path(|path, owner| {
            edges(path).filter(|edge| box_meets(edge, area)).try_for_each(|edge| visit(edge, owner))
        })
    }

    fn index(&self) -> Option<&RTree<GeomWithData<Line, Owner>>> {
        let pays = self.vertices >= INDEXED_VERTICES
            && (self.edges.get().is_some() || self.searches.fetch_add(1, Relaxed) >= INDEXED_SEARCHES);
        let build = || {
            let mut all = Vec::with_capacity(self.vertices);
            self.any_path(|path, owner| {
                all.extend(edges(path).map(|edge| GeomWithData::new(edge, owner)));
                Continue(())
            });
            Box::new(RTree::bulk_load(all))
        };
        pays.then(|| &**self.edges.get_or_init(build))
    }

    /// Where a point lies among the polygons: it counts, for each, the edges that a ray to the east crosses.
    pub(super) fn locate(&self, point: Coord) -> CoordPos {
        let Some(bounds) = self.bounds.filter(|bounds| bounds.intersects(&point)) else { return CoordPos::Outside };
        if self.is_box {
            return locate_in_box(point, bounds);
        }
        let (mut odd, mut touched) = (SmallVec::<[Owner; 4]>::new(), SmallVec::<[Owner; 4]>::new());
        self.any_edge_near(Rect::new(point, Coord { x: bounds.max().x, ..point }), |edge, owner| {
            let (low, high) = if edge.start.y <= edge.end.y { (edge.start, edge.end) } else { (edge.end, edge.start) };
            match owner.map(|_| RobustKernel::orient2d(low, high, point)) {
                Some(Orientation::Collinear) if point.x >= low.x.min(high.x) => touched.push(owner),
                Some(Orientation::CounterClockwise) if point.y < high.y => {
                    match odd.iter().position(|known| *known == owner) {
                        Some(place) => drop(odd.swap_remove(place)),
                        None => odd.push(owner),
                    }
                }
                _ => {}
            }
            Continue(())
        });
        match (odd.iter().any(|owner| !touched.contains(owner)), touched.is_empty()) {
            (true, _) => CoordPos::Inside,
            (false, false) => CoordPos::OnBoundary,
            (false, true) => CoordPos::Outside,
        }
    }

    /// Whether some path of `other` starts in that position.
    pub(super) fn has_start(&self, other: &Self, position: CoordPos) -> bool {
        other.any_path(|path, _| stop_if(self.locate(path[0]) == position))
    }

    fn by_size<'a>(&'a self, other: &'a Self) -> (&'a Self, &'a Self) {
        if self.vertices <= other.vertices { (self, other) } else { (other, self) }
    }

    /// Whether `visit` breaks for some run of a path, which it gets with its box.
    fn any_run(&self, mut visit: impl FnMut(&[Coord], Rect) -> ControlFlow<()>) -> bool {
        self.any_path(|path, _| {
            (0..(path.len() - 1).max(1)).step_by(RUN).try_for_each(|first| {
                let run = &path[first..path.len().min(first + RUN + 1)];
                let boxes = run.iter().map(|&vertex| Rect::new(vertex, vertex));
                visit(run, boxes.reduce(box_around).expect("no path is empty"))
            })
        })
    }

    /// With `any`, stops at the first contact, whose kind then says nothing of the others.
    pub(super) fn contact(&self, other: &Self, any: bool) -> Contact {
        let ((small, large), mut found) = (self.by_size(other), Contact::None);
        small.any_run(|run, area| {
            let test = |edge: Line, _| {
                edges(run).filter(|own| box_meets(own, edge.bounding_rect()) && own.intersects(&edge)).try_for_each(
                    |own| {
                        let is_off =
                            |line: Line, at| RobustKernel::orient2d(line.start, line.end, at) != Orientation::Collinear;
                        let crosses = is_off(own, edge.start)
                            && is_off(own, edge.end)
                            && is_off(edge, own.start)
                            && is_off(edge, own.end);
                        found = if crosses { Contact::Crossing } else { Contact::Other };
                        stop_if(any || !crosses)
                    },
                )
            };
            stop_if(large.bounds.is_some_and(|bounds| bounds.intersects(&area)) && large.any_edge_near(area, test))
        });
        found
    }

    pub(super) fn meets(&self, other: &Self) -> bool {
        let (small, large) = self.by_size(other);
        self.bounds.zip(other.bounds).is_some_and(|(one, other)| one.intersects(&other))
            && (large.has_start(small, CoordPos::Inside)
                || self.contact(other, true) != Contact::None
                || small.has_start(large, CoordPos::Inside))
    }

    /// `None` if either is empty.
    pub fn distance(&self, other: &Self) -> Option<f64> {
        let ((small, large), mut least) = (self.by_size(other), f64::INFINITY);
        let everywhere = box_around(small.bounds?, large.bounds?);
        if self.meets(other) {
            return Some(0.0);
        }
        let to_line = |at: Coord, line: &Line| Euclidean.distance(at, line);
        // The gap at each run's start bounds the searches, which then find few edges.
        small.any_run(|run, _| {
            let nearest = large.index().and_then(|index| index.nearest_neighbor(&run[0].into()));
            least = nearest.map_or(least, |edge| least.min(to_line(run[0], edge.geom())));
            Continue(())
        });
        small.any_run(|run, area| {
            let margin = Coord { x: least, y: least } * (1.0 + 1e-9);
            let area = if least.is_finite() { Rect::new(area.min() - margin, area.max() + margin) } else { everywhere };
            stop_if(large.any_edge_near(area, |edge, _| {
                least = run.iter().fold(least, |least, &vertex| least.min(to_line(vertex, &edge)));
                for own in edges(run).filter(|own| own.start != own.end) {
                    least = least.min(to_line(edge.start, &own)).min(to_line(edge.end, &own));
                }
                Continue(())
            }))
        });
        Some(least)
    }
}

pub(super) fn stop_if(condition: bool) -> ControlFlow<()> {
    if condition { Break(()) } else { Continue(()) }
}

fn edges(path: &[Coord]) -> impl Iterator<Item = Line> {
    let last = path.len() - 1;
    (0..last.max(1)).map(move |place| Line::new(path[place], path[last.min(place + 1)]))
}

fn box_meets(&Line { start, end }: &Line, area: Rect) -> bool {
    let (min, max) = (area.min(), area.max());
    (start.y >= min.y || end.y >= min.y)
        && (start.y <= max.y || end.y <= max.y)
        && (start.x >= min.x || end.x >= min.x)
        && (start.x <= max.x || end.x <= max.x)
}

/// Visits those that are not empty.
fn paths(
    geometry: &Geometry,
    polygons: &mut u32,
    visit: &mut impl FnMut(&[Coord], Owner) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let mut path = |path: &[Coord], owner| if path.is_empty() { Continue(()) } else { visit(path, owner) };
    let mut rings = |polygon: &Polygon| {
        *polygons += 1;
        [polygon.exterior()].into_iter().chain(polygon.interiors()).try_for_each(|ring| path(&ring.0, Some(*polygons)))
    };
    match geometry {
        Geometry::Polygon(polygon) => rings(polygon),
        Geometry::MultiPolygon(all) => all.iter().try_for_each(rings),
        Geometry::Rect(rect) => rings(&rect.to_polygon()),
        Geometry::Triangle(triangle) => rings(&triangle.to_polygon()),
        Geometry::Point(point) => path(&[point.0], None),
        Geometry::MultiPoint(all) => all.iter().try_for_each(|point| path(&[point.0], None)),
        Geometry::Line(line) => path(&[line.start, line.end], None),
        Geometry::LineString(line) => path(&line.0, None),
        Geometry::MultiLineString(all) => all.iter().try_for_each(|line| path(&line.0, None)),
        Geometry::GeometryCollection(all) => all.iter().try_for_each(|part| paths(part, polygons, visit)),
    }
}

fn is_box(geometry: &Geometry) -> bool {
    let Geometry::Polygon(polygon) = geometry else { return false };
    let (&[a, b, c, d, _], []) = (&polygon.exterior().0[..], polygon.interiors()) else { return false };
    let others = (Coord { x: a.x, y: c.y }, Coord { x: c.x, y: a.y });
    a.x != c.x && a.y != c.y && (others == (b, d) || others == (d, b))
}

/// Of a point that is not outside.
fn locate_in_box(point: Coord, bounds: Rect) -> CoordPos {
    let (min, max) = (bounds.min(), bounds.max());
    let is_inside = min.x < point.x && point.x < max.x && min.y < point.y && point.y < max.y;
    if is_inside { CoordPos::Inside } else { CoordPos::OnBoundary }
}

pub fn check_finite(geometry: &Geometry) -> Result<()> {
    let is_unsound = |coord: &Coord| !is_finite(coord);
    // The iterator over any geometry is several times slower than those of the commonest.
    let unsound = match geometry {
        Geometry::Point(point) => Some(point.0).filter(is_unsound),
        Geometry::Polygon(polygon) => polygon.coords_iter().find(is_unsound),
        Geometry::MultiPolygon(polygons) => polygons.coords_iter().find(is_unsound),
        other => other.coords_iter().find(is_unsound),
    };
    match unsound {
        Some(Coord { x, y }) => Err(Error::data(format!("the geometry has the vertex ({x} {y}), which is not finite"))),
        None => Ok(()),
    }
}

pub fn box_around(one: Rect, other: Rect) -> Rect {
    let (min, max) = ((one.min(), other.min()), (one.max(), other.max()));
    Rect::new((min.0.x.min(min.1.x), min.0.y.min(min.1.y)), (max.0.x.max(max.1.x), max.0.y.max(max.1.y)))
}
