//! Topological predicates in the plane.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use geo::coordinate_position::CoordPos;
use geo::kernels::RobustKernel;
use geo::{
    BoundingRect, Coord, CoordsIter, Geometry, Intersects, Kernel, Line, LinesIter, Orientation, Polygon, Rect, Relate,
};
use rstar::primitives::GeomWithData;
use rstar::{AABB, RTree};
use smallvec::SmallVec;

use crate::crs::is_finite;
use crate::{Error, Result};

/// A polygon of this many vertices gets an index of its edges, once this many points have been located in it.
const INDEXED_VERTICES: usize = 64;
const INDEXED_USES: u32 = 16;
/// Beyond this many pairs of edges, building a topology is cheaper than trying them all.
const MOST_EDGE_PAIRS: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd)]
pub enum Predicate {
    Intersects,
    Disjoint,
    Contains,
    Within,
    Covers,
    CoveredBy,
    Equals,
    Touches,
    Crosses,
    Overlaps,
}

/// A geometry made ready for many tests.
pub struct Figure {
    geometry: Geometry,
    bounds: Option<Rect>,
    /// Whether the geometry is its bounds, as the footprint of most rasters is.
    is_box: bool,
    vertices: usize,
    uses: AtomicU32,
    /// Each edge, with the number of its polygon.
    edges: OnceLock<RTree<GeomWithData<Line, usize>>>,
}

impl Figure {
    pub fn new(geometry: Geometry) -> Result<Self> {
        check_finite(&geometry)?;
        let (bounds, vertices) = (geometry.bounding_rect(), geometry.coords_count());
        Ok(Self {
            is_box: is_box(&geometry),
            geometry,
            bounds,
            vertices,
            uses: AtomicU32::new(0),
            edges: OnceLock::new(),
        })
    }

    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// `None` if it is empty.
    pub fn bounds(&self) -> Option<Rect> {
        self.bounds
    }

    fn polygons(&self) -> Option<&[Polygon]> {
        match &self.geometry {
            Geometry::Polygon(polygon) => Some(std::slice::from_ref(polygon)),
            Geometry::MultiPolygon(polygons) => Some(&polygons.0),
            _ => None,
        }
    }

    /// Where `other` lies, if it is a point and this is an area.
    fn locate(&self, other: &Self) -> Option<CoordPos> {
        let (polygons, &Geometry::Point(point)) = (self.polygons()?, &other.geometry) else { return None };
        if let Some(bounds) = self.bounds.filter(|_| self.is_box) {
            return Some(locate_in_box(point.0, bounds));
        }
        let edges =
            || polygons.iter().enumerate().flat_map(|(i, polygon)| polygon.lines_iter().map(move |edge| (edge, i)));
        if self.vertices < INDEXED_VERTICES
            || (self.edges.get().is_none() && self.uses.fetch_add(1, Relaxed) < INDEXED_USES)
        {
            return Some(locate(point.0, edges()));
        }
        let index =
            self.edges.get_or_init(|| RTree::bulk_load(edges().map(|(edge, i)| GeomWithData::new(edge, i)).collect()));
        let ray = AABB::from_corners(point, (f64::MAX, point.y()).into());
        Some(locate(point.0, index.locate_in_envelope_intersecting(&ray).map(|edge| (*edge.geom(), edge.data))))
    }
}

fn is_box(geometry: &Geometry) -> bool {
    let Geometry::Polygon(polygon) = geometry else { return false };
    let (&[a, b, c, d, _], []) = (&polygon.exterior().0[..], polygon.interiors()) else { return false };
    let others = (Coord { x: a.x, y: c.y }, Coord { x: c.x, y: a.y });
    a.x != c.x && a.y != c.y && (others == (b, d) || others == (d, b))
}

fn locate_in_box(point: Coord, bounds: Rect) -> CoordPos {
    let (min, max) = (bounds.min(), bounds.max());
    match min.x < point.x && point.x < max.x && min.y < point.y && point.y < max.y {
        true => CoordPos::Inside,
        false if bounds.intersects(&point) => CoordPos::OnBoundary,
        false => CoordPos::Outside,
    }
}

/// Counts, for each polygon, the edges that a ray from the point to the east crosses.
fn locate(point: Coord, edges: impl Iterator<Item = (Line, usize)>) -> CoordPos {
    let (mut odd, mut touched) = (SmallVec::<[usize; 4]>::new(), SmallVec::<[usize; 4]>::new());
    for (edge, polygon) in edges {
        let (low, high) = if edge.start.y <= edge.end.y { (edge.start, edge.end) } else { (edge.end, edge.start) };
        if point.y < low.y || point.y > high.y || point.x > low.x.max(high.x) {
            continue;
        }
        match RobustKernel::orient2d(low, high, point) {
            Orientation::Collinear if point.x >= low.x.min(high.x) => touched.push(polygon),
            Orientation::CounterClockwise if point.y < high.y => match odd.iter().position(|known| *known == polygon) {
                Some(place) => drop(odd.swap_remove(place)),
                None => odd.push(polygon),
            },
            _ => {}
        }
    }
    match (odd.iter().any(|polygon| !touched.contains(polygon)), touched.is_empty()) {
        (true, _) => CoordPos::Inside,
        (false, false) => CoordPos::OnBoundary,
        (false, true) => CoordPos::Outside,
    }
}

impl Predicate {
    /// The predicate that gives the same answer with its arguments swapped.
    pub fn converse(self) -> Self {
        match self {
            Self::Contains => Self::Within,
            Self::Within => Self::Contains,
            Self::Covers => Self::CoveredBy,
            Self::CoveredBy => Self::Covers,
            symmetric => symmetric,
        }
    }

    pub fn test(self, one: &Figure, other: &Figure) -> Result<bool> {
        let (own_box, other_box) = match (self, one.bounds, other.bounds) {
            (Self::Disjoint, ..) => return Ok(!Self::Intersects.test(one, other)?),
            (Self::Within | Self::CoveredBy, ..) => return self.converse().test(other, one),
            (_, Some(own_box), Some(other_box)) if own_box.intersects(&other_box) => (own_box, other_box),
            (_, own_box, other_box) => {
                return Ok(self == Self::Equals && own_box.is_none() && other_box.is_none());
            }
        };
        let encloses = own_box.intersects(&other_box.min()) && own_box.intersects(&other_box.max());
        if matches!(self, Self::Contains | Self::Covers | Self::Equals) && !encloses {
            return Ok(false);
        }
        let position = match self {
            Self::Intersects | Self::Touches => one.locate(other).or_else(|| other.locate(one)),
            Self::Contains | Self::Covers => one.locate(other),
            _ => None,
        };
        match (self, position) {
            (Self::Contains, Some(position)) => Ok(position == CoordPos::Inside),
            (Self::Touches, Some(position)) => Ok(position == CoordPos::OnBoundary),
            (_, Some(position)) => Ok(position != CoordPos::Outside),
            (Self::Intersects, _)
                if one.vertices.min(other.vertices) <= 8 || one.vertices * other.vertices <= MOST_EDGE_PAIRS =>
            {
                Ok(one.geometry.intersects(&other.geometry))
            }
            _ => guarded(|| self.by_matrix(&one.geometry, &other.geometry)),
        }
    }

    fn by_matrix(self, one: &Geometry, other: &Geometry) -> bool {
        let matrix = one.relate(other);
        match self {
            Self::Intersects => matrix.is_intersects(),
            Self::Disjoint => matrix.is_disjoint(),
            Self::Contains => matrix.is_contains(),
            Self::Within => matrix.is_within(),
            Self::Covers => matrix.is_covers(),
            Self::CoveredBy => matrix.is_coveredby(),
            Self::Equals => matrix.is_equal_topo(),
            Self::Touches => matrix.is_touches(),
            Self::Crosses => matrix.is_crosses(),
            Self::Overlaps => matrix.is_overlaps(),
        }
    }
}

/// Runs an algorithm of `geo`, some of which panic on shapes that break their assumptions.
pub fn guarded<T>(algorithm: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(algorithm))
        .map_err(|_| Error::data("the geometry is not valid; ST_IsValidReason says why"))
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

/// Whether a geometry shares a point with the box `[west, south, east, north]`.
pub fn meets_box(wkb: &[u8], [west, south, east, north]: [f64; 4]) -> Result<bool> {
    let geometry = super::from_wkb(wkb)?;
    check_finite(&geometry)?;
    Ok(geometry.intersects(&Rect::new((west, south), (east, north))))
}

pub fn box_around(one: Rect, other: Rect) -> Rect {
    let (min, max) = ((one.min(), other.min()), (one.max(), other.max()));
    Rect::new((min.0.x.min(min.1.x), min.0.y.min(min.1.y)), (max.0.x.max(max.1.x), max.0.y.max(max.1.y)))
}
