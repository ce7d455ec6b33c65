//! Metres on WGS 84, for geometry in any CRS. An edge is the geodesic between its vertices.

mod buffer;
mod distance;

use std::sync::LazyLock;

use geo::{Coord, CoordsIter, Geometry, LineString, MapCoordsInPlace, Polygon};
use geographiclib_rs::{DirectGeodesic, Geodesic, InverseGeodesic};
use itertools::Itertools;
use sedonaj_model::crs::{Transformer, nearest_turn};
use sedonaj_model::geometry::parts;
use sedonaj_model::{Crs, Error, Result};

pub use self::buffer::buffer;
pub use self::distance::Round;

static EARTH: LazyLock<Geodesic> = LazyLock::new(Geodesic::wgs84);

/// Moves the vertices into longitude and latitude, which is what those of a geometry without a CRS are taken for.
pub fn in_degrees(mut geometry: Geometry, crs: Option<&Crs>) -> Result<Geometry> {
    /// The corners of cells that are centred on a pole lie a little beyond it.
    const FARTHEST: Coord = Coord { x: 1080.0, y: 108.0 };
    let mut places = geometry.coords_iter().collect_vec();
    Transformer::between(crs, Some(&Crs::lon_lat()))?.iter().try_for_each(|way| way.transform_coords(&mut places))?;
    let is_on_earth = |place: &Coord| place.x.abs() <= FARTHEST.x && place.y.abs() <= FARTHEST.y;
    if let Some((Coord { x, y }, _)) = geometry.coords_iter().zip(&places).find(|(_, place)| !is_on_earth(place)) {
        return Err(Error::data(format!(
            "({x} {y}) is no place on the Earth; if it is in another CRS, say so with ST_SetSRID"
        )));
    }
    let next = std::cell::Cell::new(0);
    geometry.map_coords_in_place(|_| {
        let place = places[next.replace(next.get() + 1)];
        Coord { x: place.x, y: place.y.clamp(-90.0, 90.0) }
    });
    Ok(geometry)
}

fn metres(from: Coord, to: Coord) -> f64 {
    EARTH.inverse(from.y, from.x, to.y, to.x)
}

/// The metres and the azimuth.
fn course(from: Coord, to: Coord) -> (f64, f64) {
    let (metres, azimuth, _, _): (f64, f64, f64, f64) = EARTH.inverse(from.y, from.x, to.y, to.x);
    (metres, azimuth)
}

fn travelled(from: Coord, azimuth: f64, metres: f64) -> Coord {
    let (y, x) = EARTH.direct(from.y, from.x, azimuth, metres);
    Coord { x: nearest_turn(x, from.x, Some(360.0)), y }
}

/// Whether a ring's edge jumps although it spans under 270 degrees, as one does that passes close to a pole. The wide
/// side of a box does not, and is known by the meridian next to it.
fn passes_pole(ring: &LineString, edge: usize) -> bool {
    let corner = |step: usize| ring[(edge + ring.0.len() - 2 + step) % (ring.0.len() - 1)];
    let [before, from, to, after] = [0, 1, 2, 3].map(corner);
    let is_polar = from.y.min(to.y) >= 45.0 || from.y.max(to.y) <= -45.0;
    let span = (to.x - from.x).abs();
    is_polar && span > 180.0 && span < 270.0 && before.x != from.x && to.x != after.x
}

/// With longitudes that run on without a jump. A line takes the short way. A ring is read as on a map, where an edge
/// that spans half the globe keeps to its straight line, so that a box around the world is one.
fn unrolled(path: &LineString, is_ring: bool) -> Vec<Coord> {
    let mut way = Vec::from_iter(path.0.first().copied());
    for (index, edge) in path.lines().enumerate() {
        let (from, span) = (way[way.len() - 1], edge.dx().abs());
        let is_short = !is_ring || (270.0..360.0).contains(&span) || passes_pole(path, index);
        let step =
            Coord { x: if is_short { nearest_turn(edge.dx(), 0.0, Some(360.0)) } else { edge.dx() }, y: edge.dy() };
        let pieces = if is_ring && step.x.abs() >= 180.0 { (4.0 * span).ceil() } else { 1.0 };
        way.extend((1..pieces as usize).map(|piece| from + step * (piece as f64 / pieces)));
        way.push(Coord { x: nearest_turn(edge.end.x, from.x + step.x, Some(360.0)), y: edge.end.y });
    }
    way
}

/// The geodesic through the corners, in edges that are no longer than this, and shorter still near a pole, where a
/// straight line in degrees bends more.
fn followed(corners: Vec<Coord>, longest: f64) -> LineString {
    let (mut way, mut ahead) = (Vec::new(), corners);
    ahead.reverse();
    way.extend(ahead.pop());
    while let (Some(&from), Some(&to)) = (way.last(), ahead.last()) {
        let turn = (from.x - to.x).abs();
        let is_fine = |length: f64| length <= longest && length * turn.to_radians() <= longest * longest / 1.6e6;
        let is_near = is_fine(turn.hypot(from.y - to.y) * 112e3);
        let (length, azimuth) = if is_near { (0.0, 0.0) } else { course(from, to) };
        if is_fine(length) {
            way.extend(ahead.pop());
        } else {
            let Coord { x, y } = travelled(from, azimuth, length / 2.0);
            let x = if turn == 0.0 { from.x } else { nearest_turn(x, from.x.midpoint(to.x), Some(360.0)) };
            ahead.push(Coord { x, y });
        }
    }
    LineString(way)
}

/// The polygon with [`followed`] edges. `is_as_on_map` is [`unrolled`]'s `is_ring`.
fn with_short_rings(polygon: &Polygon, is_as_on_map: bool, longest: f64) -> Polygon {
    let follow = |ring: &LineString| {
        let mut way = followed(unrolled(ring, is_as_on_map), longest);
        // One round a pole ends a turn from its start. Within the usual range, it is known by its jump at the seam.
        if matches!(way.0[..], [first, .., last] if (last.x - first.x).abs() > 180.0) {
            way.coords_mut().for_each(|at| at.x = nearest_turn(at.x, 0.0, Some(360.0)));
        }
        if let [first, .., last] = &mut way.0[..] {
            *last = *first;
        }
        way
    };
    Polygon::new(follow(polygon.exterior()), polygon.interiors().iter().map(follow).collect())
}

/// Of a geometry in degrees, as are all that follow.
pub fn area(geometry: Geometry) -> f64 {
    let of_ring = |ring: &LineString| {
        let to_equator = |(from, to): (&Coord, &Coord)| {
            let (.., area, _): (f64, f64, f64, f64, f64, f64, f64, f64) = EARTH.inverse(from.y, from.x, to.y, to.x);
            area
        };
        let way = unrolled(ring, true);
        let between = way.iter().tuple_windows().map(to_equator).sum::<f64>().abs();
        let rounds_pole = matches!(way[..], [first, .., last] if (last.x - first.x).abs() > 180.0);
        if rounds_pole { EARTH.area() / 2.0 - between } else { between }
    };
    let of_part = |part: &Geometry| match part {
        Geometry::Polygon(own) => {
            own.interiors().iter().fold(of_ring(own.exterior()), |area, hole| area - of_ring(hole))
        }
        _ => 0.0,
    };
    parts(geometry).iter().fold(0.0, |sum, part| sum + of_part(part))
}

/// Of the lines, and of the rings of polygons.
pub fn length(geometry: Geometry) -> f64 {
    let of_path = |path, is_ring| {
        unrolled(path, is_ring).into_iter().tuple_windows().fold(0.0, |sum, (from, to)| sum + metres(from, to))
    };
    let all = parts(geometry);
    all.iter().fold(0.0, |sum, part| match part {
        Geometry::LineString(line) => sum + of_path(line, false),
        Geometry::Polygon(own) => {
            own.interiors().iter().chain([own.exterior()]).fold(sum, |sum, ring| sum + of_path(ring, true))
        }
        _ => sum,
    })
}

/// The parts, with [`followed`] edges.
fn with_short_edges(geometry: Geometry, longest: f64) -> Vec<Geometry> {
    let follow = |part: Geometry| match part {
        Geometry::LineString(line) => followed(unrolled(&line, false), longest).into(),
        Geometry::Polygon(own) => with_short_rings(&own, true, longest).into(),
        point => point,
    };
    parts(geometry).into_iter().map(follow).collect()
}

/// A part's paths; a point is one of a single vertex.
fn paths(part: &Geometry) -> Vec<&[Coord]> {
    match part {
        Geometry::Point(point) => vec![std::slice::from_ref(&point.0)],
        Geometry::LineString(line) => vec![&line.0],
        Geometry::Polygon(own) => own.interiors().iter().chain([own.exterior()]).map(|ring| &ring.0[..]).collect(),
        _ => Vec::new(),
    }
}
