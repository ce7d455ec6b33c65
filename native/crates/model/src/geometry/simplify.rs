//! Douglas and Peucker's simplification. That of `geo` recurses once for each vertex of a zigzag, and overflows the stack.

use geo::coordinate_position::{CoordPos, coord_pos_relative_to_ring};
use geo::line_intersection::{LineIntersection, line_intersection};
use geo::{Coord, Distance, Euclidean, Geometry, Line, LineString, Point, Polygon};
use itertools::Itertools;
use rstar::primitives::GeomWithData;
use rstar::{AABB, RTree, RTreeObject};

/// Deeper than this, a stretch is halved, so that a regular zigzag does not take quadratic time.
const MOST_DEPTH: usize = 256;

/// Drops vertices within `tolerance` of the line that takes their place. No ring is lost, and with `keeps_topology`
/// no line comes to cross another or to pass over one.
pub fn simplify(mut geometry: Geometry, tolerance: f64, keeps_topology: bool) -> Geometry {
    let mut paths = Vec::new();
    for_each_path(&mut geometry, &mut |path| paths.push(std::mem::take(&mut path.0)));
    let (mut obstacles, mut number) = (keeps_topology.then(|| Obstacles::new(&paths)), 0);
    for_each_path(&mut geometry, &mut |path| {
        let replace = |first, last| obstacles.as_mut().is_none_or(|obstacles| obstacles.replace((number, first, last)));
        path.0 = simplified(&paths[number], tolerance, replace);
        number += 1;
    });
    geometry
}

/// `replace` says whether the vertices between two places may go.
fn simplified(vertices: &[Coord], tolerance: f64, mut replace: impl FnMut(usize, usize) -> bool) -> Vec<Coord> {
    if vertices.len() < 3 {
        return vertices.to_vec();
    }
    let fewest = if vertices.first() == vertices.last() { 4 } else { 2 };
    let (mut kept, mut pending) = (vec![vertices[0]], vec![(0, vertices.len() - 1, 1)]);
    while let Some((first, last, depth)) = pending.pop() {
        let chord = Line::new(vertices[first], vertices[last]);
        let off = (first + 1..last).rev().map(|place| (place, Euclidean.distance(vertices[place], &chord)));
        let leaves_enough = kept.len() >= fewest || depth + 1 >= fewest;
        match off.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((farthest, distance)) if !(distance <= tolerance && leaves_enough && replace(first, last)) => {
                let middle = if depth < MOST_DEPTH { farthest } else { first.midpoint(last) };
                pending.extend([(middle, last, depth + 1), (first, middle, depth + 1)]);
            }
            _ => kept.push(chord.end),
        }
    }
    kept
}

fn for_each_path(geometry: &mut Geometry, visit: &mut dyn FnMut(&mut LineString)) {
    let mut rings = |polygon: &mut Polygon| {
        polygon.exterior_mut(&mut *visit);
        polygon.interiors_mut(|holes| holes.iter_mut().for_each(&mut *visit));
    };
    match geometry {
        Geometry::Polygon(polygon) => rings(polygon),
        Geometry::MultiPolygon(polygons) => polygons.iter_mut().for_each(rings),
        Geometry::LineString(line) => visit(line),
        Geometry::MultiLineString(lines) => lines.iter_mut().for_each(visit),
        Geometry::GeometryCollection(members) => members.iter_mut().for_each(|member| for_each_path(member, visit)),
        _ => {}
    }
}

/// A path's number, and two places in it.
type Stretch = (usize, usize, usize);

struct Obstacles<'a> {
    paths: &'a [Vec<Coord>],
    /// The edges as given, and those that have replaced some.
    edges: RTree<GeomWithData<Line, Stretch>>,
    is_replaced: Vec<Vec<bool>>,
    /// A point on each path, with its number.
    anchors: RTree<GeomWithData<Point, usize>>,
}

impl<'a> Obstacles<'a> {
    fn new(paths: &'a [Vec<Coord>]) -> Self {
        let edges = paths.iter().enumerate().flat_map(|(path, vertices)| {
            let edge =
                move |(i, ends): (usize, &[Coord])| GeomWithData::new(Line::new(ends[0], ends[1]), (path, i, i + 1));
            vertices.windows(2).enumerate().map(edge)
        });
        let anchor = |(path, vertices): (usize, &Vec<Coord>)| Some(GeomWithData::new(Point(*vertices.first()?), path));
        Self {
            paths,
            edges: RTree::bulk_load(edges.collect()),
            is_replaced: paths.iter().map(|vertices| vec![false; vertices.len()]).collect(),
            anchors: RTree::bulk_load(paths.iter().enumerate().filter_map(anchor).collect()),
        }
    }

    /// Whether a straight line could take the stretch's place, and so has.
    fn replace(&mut self, stretch @ (path, first, last): Stretch) -> bool {
        let chord = Line::new(self.paths[path][first], self.paths[path][last]);
        let is_free = self.is_free(chord, stretch);
        if is_free {
            self.is_replaced[path][first..last].fill(true);
            self.edges.insert(GeomWithData::new(chord, stretch));
        }
        is_free
    }

    fn is_free(&self, chord: Line, (path, first, last): Stretch) -> bool {
        let is_in_the_way = |edge: &GeomWithData<Line, Stretch>| {
            let (own, from, to) = edge.data;
            let is_gone =
                (to == from + 1 && self.is_replaced[own][from]) || (own == path && (first..last).contains(&from));
            let is_end = |line: &Line, at: Coord| line.start == at || line.end == at;
            !is_gone
                && match line_intersection(chord, *edge.geom()) {
                    Some(LineIntersection::SinglePoint { intersection: at, .. }) => {
                        !(is_end(&chord, at) && is_end(edge.geom(), at))
                    }
                    other => other.is_some(),
                }
        };
        if self.edges.locate_in_envelope_intersecting(&chord.envelope()).any(is_in_the_way) {
            return false;
        }
        let mut passed = LineString(self.paths[path][first..=last].to_vec());
        passed.close();
        let around = AABB::from_points(&passed.points().collect_vec());
        let mut others = self.anchors.locate_in_envelope(&around).filter(|anchor| anchor.data != path);
        others.all(|anchor| {
            let at = anchor.geom().0;
            at == chord.start || at == chord.end || coord_pos_relative_to_ring(at, &passed) == CoordPos::Outside
        })
    }
}
