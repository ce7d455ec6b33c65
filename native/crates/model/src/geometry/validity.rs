//! Whether a geometry is valid by the rules of the OGC, in one sweep over its edges from west to east.

use std::cmp::Ordering;
use std::fmt;

use geo::kernels::RobustKernel;
use geo::{Coord, Geometry, Kernel, LineString, Orientation, Polygon, RemoveRepeatedPoints, Winding};
use itertools::Itertools;

use crate::ordered;

/// What is wrong, and near which vertex.
#[derive(Clone, Copy, Debug)]
pub struct Flaw(&'static str, Coord);

impl fmt::Display for Flaw {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} near ({} {})", self.0, self.1.x, self.1.y)
    }
}

/// Of a geometry with finite coordinates.
pub fn flaw(geometry: &Geometry) -> Option<Flaw> {
    let of_line = |line: &LineString| {
        line.0.iter().all_equal_value().ok().map(|only| Flaw("a line has fewer than 2 distinct points", *only))
    };
    match geometry {
        Geometry::LineString(line) => of_line(line),
        Geometry::MultiLineString(lines) => lines.iter().find_map(of_line),
        Geometry::Polygon(polygon) => area_flaw(std::slice::from_ref(polygon)),
        Geometry::MultiPolygon(polygons) => area_flaw(&polygons.0),
        Geometry::GeometryCollection(members) => members.iter().find_map(flaw),
        _ => None,
    }
}

/// Of polygons as the parts of one.
pub fn area_flaw(polygons: &[Polygon]) -> Option<Flaw> {
    let (mut edges, mut tips, mut rings) = (Vec::new(), Vec::new(), 0);
    for (number, polygon) in polygons.iter().enumerate() {
        for (place, ring) in std::iter::once(polygon.exterior()).chain(polygon.interiors()).enumerate() {
            let ring = ring.remove_repeated_points();
            let Some(&first) = ring.0.first() else { continue };
            if ring.0.len() < 4 {
                return Some(Flaw("a ring has fewer than 3 distinct points", first));
            }
            let has_inside_left = ring.is_ccw() == (place == 0);
            let is_tip =
                |(before, at, after): &(&Coord, &Coord, &Coord)| order(before, at).is_lt() && order(after, at).is_lt();
            tips.extend(ring.0.iter().chain([&ring.0[1]]).tuple_windows().filter(is_tip).map(|(_, tip, _)| *tip));
            edges.extend(ring.lines().map(|line| {
                let is_eastward = order(&line.start, &line.end).is_lt();
                let (west, east) = if is_eastward { (line.start, line.end) } else { (line.end, line.start) };
                Edge { west, east, ring: rings, polygon: number, opens: is_eastward == has_inside_left }
            }));
            rings += 1;
        }
    }
    Sweep { cut: Vec::new(), joined: (0..rings).collect() }.run(&edges, tips).err()
}

struct Edge {
    west: Coord,
    east: Coord,
    ring: usize,
    polygon: usize,
    /// Whether the inside lies above it.
    opens: bool,
}

/// From west to east, and then upward, as if the sweep leaned a little.
fn order(a: &Coord, b: &Coord) -> Ordering {
    a.x_y().partial_cmp(&b.x_y()).unwrap_or(Ordering::Equal)
}

/// In the [`order`] of their places. Integers that stand for x sort faster than the items would.
fn eastward<T>(items: &[T], place: impl Fn(&T) -> Coord) -> impl Iterator<Item = &T> + Clone {
    // The sum makes a negative zero the other one.
    let mut keyed = items.iter().map(|item| (ordered((place(item).x + 0.0).to_bits() as i64), item)).collect_vec();
    keyed.sort_unstable_by_key(|(x, _)| *x);
    for upright in keyed.chunk_by_mut(|a, b| a.0 == b.0) {
        upright.sort_unstable_by(|a, b| order(&place(a.1), &place(b.1)));
    }
    keyed.into_iter().map(|(_, item)| item)
}

/// How a point lies to the line from `from` through `to`: greater if above.
fn side(from: Coord, to: Coord, point: Coord) -> Ordering {
    match RobustKernel::orient2d(from, to, point) {
        Orientation::CounterClockwise => Ordering::Greater,
        Orientation::Collinear => Ordering::Equal,
        Orientation::Clockwise => Ordering::Less,
    }
}

impl Edge {
    fn parts_ends_of(&self, other: &Self) -> bool {
        let (first, second) = (side(self.west, self.east, other.west), side(self.west, self.east, other.east));
        first.is_ne() && first == second.reverse()
    }
}

const SELF_INTERSECTION: &str = "a self-intersection";

struct Sweep<'a> {
    /// The edges that the sweep's line cuts, from the bottom up.
    cut: Vec<&'a Edge>,
    /// For each ring, one that it touches by way of rings of the same polygon, or itself.
    joined: Vec<usize>,
}

impl<'a> Sweep<'a> {
    /// `tips` are the vertices from which no edge of their ring leads east.
    fn run(mut self, edges: &'a [Edge], tips: Vec<Coord>) -> Result<(), Flaw> {
        let edges = eastward(edges, |edge| edge.west);
        let starts = edges.clone().map(|edge| edge.west);
        let vertices = starts.merge_by(eastward(&tips, |tip| *tip).copied(), |a, b| order(a, b).is_le()).dedup();
        let (mut waiting, mut here) = (edges.peekable(), Vec::new());
        for at in vertices {
            let first = self.cut.partition_point(|edge| side(edge.west, edge.east, at).is_gt());
            let passing = self.cut[first..].iter().take_while(|edge| side(edge.west, edge.east, at).is_eq());
            here.clear();
            here.extend(passing);
            let end = first + here.len();
            here.extend(waiting.peeking_take_while(|edge| edge.west == at));
            self.check_meeting(&here, at)?;
            here.retain(|edge| edge.east != at);
            here.sort_unstable_by(|a, b| side(at, b.east, a.east));
            if here.windows(2).any(|pair| side(at, pair[0].east, pair[1].east).is_eq()) {
                return Err(Flaw("two edges run along each other", at));
            }
            self.cut.splice(first..end, here.iter().copied());
            (first..=first + here.len()).try_for_each(|place| self.check_gap(place, at))?;
        }
        Ok(())
    }

    /// Rings may touch, but not themselves, nor so that they close around a part of the inside.
    fn check_meeting(&mut self, edges: &[&Edge], at: Coord) -> Result<(), Flaw> {
        let is_end = |edge: &&Edge| edge.west == at || edge.east == at;
        if edges.len() == 2 && edges.iter().all(is_end) {
            return Ok(());
        }
        let arms = edges.iter().flat_map(|edge| std::iter::repeat_n(edge, if is_end(edge) { 1 } else { 2 }));
        let rings = arms.map(|edge| (edge.polygon, edge.ring)).sorted_unstable().dedup_with_count().collect_vec();
        if rings.iter().any(|(arms, _)| *arms > 2) {
            return Err(Flaw(SELF_INTERSECTION, at));
        }
        for (&(_, one), &(_, other)) in rings.iter().tuple_windows().filter(|(a, b)| a.1.0 == b.1.0) {
            let (one, other) = (self.root(one.1), self.root(other.1));
            if one == other {
                return Err(Flaw("the rings cut the interior in two", at));
            }
            self.joined[other] = one;
        }
        Ok(())
    }

    fn root(&mut self, mut ring: usize) -> usize {
        while self.joined[ring] != ring {
            self.joined[ring] = self.joined[self.joined[ring]];
            ring = self.joined[ring];
        }
        ring
    }

    /// What lies beneath the edge at this place is outside for both its sides, or inside one polygon for both.
    fn check_gap(&self, place: usize, at: Coord) -> Result<(), Flaw> {
        let (below, above) = (place.checked_sub(1).map(|place| self.cut[place]), self.cut.get(place));
        if below.zip(above).is_some_and(|(one, other)| one.parts_ends_of(other) && other.parts_ends_of(one)) {
            return Err(Flaw(SELF_INTERSECTION, at));
        }
        let from_below = below.filter(|edge| edge.opens).map(|edge| edge.polygon);
        let from_above = above.filter(|edge| !edge.opens).map(|edge| edge.polygon);
        if from_below == from_above {
            return Ok(());
        }
        Err(Flaw("a self-intersection, an overlap or a hole outside its shell", at))
    }
}
