//! Maps on which x repeats: which way round an edge goes, rings around a pole, and cutting at the seam.

use std::convert::Infallible;
use std::ops::RangeInclusive;

use geo::{BoundingRect, Coord, Geometry, Line, LineString, MapCoords, MapCoordsInPlace, Polygon, Rect};
use itertools::Itertools;

use super::overlay::{Operation, Rings};
use super::parts::Parts;
use crate::crs::{Crs, nearest_turn};

/// An edge that spans this much of a turn, and less than all of it, is meant to go the other way round.
/// A narrower one is more likely the side of a large box.
const JUMP: f64 = 0.75;
/// A vertex within this share of a turn from the seam is on it: four millimetres.
const ON_SEAM: f64 = 1e-10;
/// A shape that spans more turns is no place on Earth, but a box that was meant to hold everything.
const MOST_TURNS: f64 = 8.0;

/// One turn of a map that repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strip {
    west: f64,
    turn: f64,
    /// Where the CRS's usual range of x starts, and so where files cut their shapes.
    seam: f64,
    is_angular: bool,
}

impl Strip {
    pub const DEGREES: Self = Self { west: -180.0, turn: 360.0, seam: -180.0, is_angular: true };

    /// The usual range of x, if it repeats.
    pub fn of(crs: &Crs) -> Option<Self> {
        let (seam, turn) = crs.world_width()?;
        Some(Self { west: seam, turn, seam, is_angular: crs.is_geographic() })
    }

    /// Whether a grid of this extent, which has no CRS, may be in the strip's. GeoJSON claims degrees by default,
    /// even for the pixel coordinates of a plain image.
    pub fn suits(&self, extent: Rect) -> bool {
        self.is_angular && extent.min().y.abs().max(extent.max().y.abs()) < 0.26 * self.turn
    }

    pub(super) fn starting_at(self, west: f64) -> Self {
        Self { west, ..self }
    }

    pub fn turn(&self) -> f64 {
        self.turn
    }

    /// The latitude of the north pole, if y is a latitude.
    pub(super) fn pole(&self) -> Option<f64> {
        self.is_angular.then_some(self.turn / 4.0)
    }

    pub(super) fn west(&self) -> f64 {
        self.west
    }

    fn east(&self) -> f64 {
        self.west + self.turn
    }

    /// The same place's x in the strip.
    pub fn wrap(&self, x: f64) -> f64 {
        if (self.west..=self.east()).contains(&x) { x } else { x - ((x - self.west) / self.turn).floor() * self.turn }
    }

    /// Whether a shape with these bounds surely is what it seems in the plane, clear of the strip's sides.
    pub fn holds(&self, bounds: Rect) -> bool {
        self.west < bounds.min().x && bounds.max().x < self.east() && bounds.width() < JUMP * self.turn
    }

    /// Whether an edge of the geometry goes the short way across the seam.
    pub fn is_crossed_by(&self, geometry: &Geometry) -> bool {
        let jumps = |path: &LineString| self.is_angular && has_jump(&path.0, self.turn);
        let polygon_jumps = |polygon: &Polygon| jumps(polygon.exterior()) || polygon.interiors().iter().any(jumps);
        match geometry {
            Geometry::LineString(line) => jumps(line),
            Geometry::MultiLineString(lines) => lines.iter().any(jumps),
            Geometry::Polygon(polygon) => polygon_jumps(polygon),
            Geometry::MultiPolygon(polygons) => polygons.iter().any(polygon_jumps),
            Geometry::GeometryCollection(members) => members.iter().any(|member| self.is_crossed_by(member)),
            _ => false,
        }
    }

    /// The geometry that a user's coordinates mean, in which each edge goes the way that it does in the plane.
    pub fn read(&self, geometry: Geometry) -> Geometry {
        if !self.is_crossed_by(&geometry) {
            return geometry;
        }
        let usual = self.starting_at(self.seam);
        let unwound = |mut path: LineString| {
            if has_jump(&path.0, self.turn) {
                unwind(&mut path.0, self.turn, |from, to| is_jump(from, to, self.turn));
            }
            path
        };
        let Parts { points, lines, polygons } = geometry.into();
        let Ok(rings) = Rings::through(polygons, |ring| Ok::<_, Infallible>(closed(unwound(ring), self.turn)));
        let (polygons, lines) = (usual.areas_within(&rings, 0.0), lines.into_iter().map(unwound).collect());
        Parts { points, lines, polygons }.into()
    }

    /// Moves each place of a geometry into the strip, cutting at its sides and joining what was cut elsewhere.
    /// With a margin, areas go on for that far beyond the sides.
    pub fn fold(&self, mut geometry: Geometry, margin: f64) -> Geometry {
        let Some(bounds) = geometry.bounding_rect().filter(|bounds| bounds.width() < MOST_TURNS * self.turn) else {
            return geometry;
        };
        let (first, last) = self.turns(bounds, self.west - margin, self.east() + margin).into_inner();
        if first == last {
            if [bounds.min(), bounds.max()].iter().any(|corner| self.shifted(*corner, first) != *corner) {
                geometry.map_coords_in_place(|at| self.shifted(at, first));
            }
            return geometry;
        }
        let Parts { mut points, lines, polygons } = geometry.into();
        points.iter_mut().for_each(|point| point.0.x = self.wrap(point.0.x));
        let lines = lines.iter().flat_map(|line| self.pieces(line)).collect();
        Parts { points, lines, polygons: self.areas_within(&Rings::of(polygons), margin) }.into()
    }

    pub(crate) fn areas_within(&self, rings: &Rings, margin: f64) -> Vec<Polygon> {
        let Some((south, north)) = rings.vertices().map(|at| at.y).minmax().into_option() else { return Vec::new() };
        let sides = Rect::new((self.west - margin, south), (self.east() + margin, north));
        self.copies_near(rings, sides).combined(Operation::Intersect, &Rings::of([sides.to_polygon()]))
    }

    /// Each ring on every turn on which it reaches between the sides of a box.
    pub(super) fn copies_near(&self, rings: &Rings, near: Rect) -> Rings {
        let copies = |ring: &LineString| {
            let turns = ring.bounding_rect().into_iter().flat_map(|own| self.turns(own, near.min().x, near.max().x));
            turns.map(|turns| ring.map_coords(|at| self.shifted(at, turns))).collect_vec()
        };
        Rings(rings.0.iter().flat_map(copies).collect())
    }

    /// By which numbers of turns a shape must move to reach between two values of x.
    fn turns(&self, bounds: Rect, west: f64, east: f64) -> RangeInclusive<i64> {
        let first = ((west - bounds.max().x) / self.turn).floor() + 1.0;
        let last = ((east - bounds.min().x) / self.turn).ceil() - 1.0;
        let nearest = 0.0_f64.max(first).min(last);
        first.max(nearest - MOST_TURNS) as i64..=last.min(nearest + MOST_TURNS) as i64
    }

    /// Halves that were cut at the seam must meet exactly, whatever their files and this sum rounded.
    fn shifted(&self, at: Coord, turns: i64) -> Coord {
        let x = at.x + turns as f64 * self.turn;
        let seam = nearest_turn(self.seam, x, self.turn);
        Coord { x: if (x - seam).abs() < ON_SEAM * self.turn { seam } else { x }, y: at.y }
    }

    fn pieces(&self, line: &LineString) -> Vec<LineString> {
        let mut pieces: Vec<LineString> = Vec::new();
        for edge in line.lines() {
            let turns = self.turns(edge.bounding_rect(), self.west, self.east());
            // An edge along a side is between none.
            let along = ((self.wrap(edge.start.x) - edge.start.x) / self.turn).round() as i64;
            let mut turns = if turns.is_empty() { vec![along] } else { turns.collect() };
            if edge.dx() > 0.0 {
                turns.reverse();
            }
            for turns in turns {
                let edge = Line::new(self.shifted(edge.start, turns), self.shifted(edge.end, turns));
                let [start, end] = [edge.start, edge.end].map(|at| match at.x.clamp(self.west, self.east()) {
                    x if x == at.x || edge.dx() == 0.0 => at,
                    x => Coord { x, y: edge.start.y + (x - edge.start.x) * edge.slope() },
                });
                match pieces.last_mut().filter(|piece| piece.0.last() == Some(&start)) {
                    Some(piece) => piece.0.push(end),
                    None => pieces.push(LineString(vec![start, end])),
                }
            }
        }
        pieces
    }
}

/// The places that a geometry in degrees means, between -180 and 180.
pub fn cut_at_antimeridian(geometry: Geometry) -> Geometry {
    Strip::DEGREES.fold(Strip::DEGREES.read(geometry), 0.0)
}

pub(super) fn is_jump(from: f64, to: f64, turn: f64) -> bool {
    let is_usual = from.abs().max(to.abs()) <= turn / 2.0;
    is_usual && (JUMP * turn..(1.0 - ON_SEAM) * turn).contains(&(to - from).abs())
}

/// A box from -170 to 180 has none, since no vertex of it lies just west of the seam.
pub(super) fn has_jump(path: &[Coord], turn: f64) -> bool {
    let has_side = |sign: f64| path.iter().any(|at| (turn / 4.0..turn / 2.0).contains(&(sign * at.x)));
    path.windows(2).any(|edge| is_jump(edge[0].x, edge[1].x, turn)) && has_side(1.0) && has_side(-1.0)
}

/// Moves longitudes by whole turns, so that the chosen edges go the short way and the others as they did.
pub(crate) fn unwind(path: &mut [Coord], turn: f64, goes_short: impl Fn(f64, f64) -> bool) {
    let (mut shift, mut previous) = (0.0, path.first().map_or(0.0, |at| at.x));
    for at in path {
        if goes_short(previous, at.x) {
            shift += ((previous - at.x) / turn).round() * turn;
        }
        (previous, at.x) = (at.x, at.x + shift);
    }
}

/// A ring around a pole ends a turn from where it began. It holds the smaller side of the globe.
pub(crate) fn closed(path: LineString, turn: f64) -> LineString {
    let [first, .., last] = path.0[..] else { return path };
    let shift = ((last.x - first.x) / turn).round() * turn;
    if shift == 0.0 {
        return path;
    }
    let height = |at: Coord| (at.y / turn * std::f64::consts::TAU).sin();
    let northward: f64 = path.lines().map(|edge| (height(edge.start) + height(edge.end)) * edge.dx() / shift).sum();
    let pole = (turn / 4.0).copysign(northward);
    // From the vertex nearest to the pole, the way there crosses no edge.
    let top = path.0.iter().position_max_by(|a, b| (a.y * pole).total_cmp(&(b.y * pole))).unwrap_or(0);
    let mut ring = path.0[top..].to_vec();
    ring.extend(path.0[1..=top].iter().map(|at| Coord { x: at.x + shift, y: at.y }));
    // On this lattice, adding turns is exact, and so the copies of the ring leave no gap between them.
    const LATTICE: f64 = (1_u64 << 40) as f64;
    let start = Coord { x: (ring[0].x * LATTICE).round() / LATTICE, y: ring[0].y };
    ring[0] = start;
    ring.pop();
    ring.extend([(start.x + shift, start.y), (start.x + shift, pole), (start.x, pole), start.x_y()].map(Coord::from));
    LineString(ring)
}
