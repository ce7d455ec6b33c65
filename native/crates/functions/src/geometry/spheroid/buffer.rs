//! A buffer in metres. Each short stretch of an outline is widened on a map that is centred on it.

use geo::{Coord, Geometry, LineString, MapCoords, Polygon};
use sedonaj_model::geometry::overlay::{Operation, Rings};
use sedonaj_model::geometry::{Strip, parts};
use sedonaj_model::{Error, Result};

use super::{course, metres, paths, travelled, with_short_edges, with_short_rings};

/// A ring round a pole is taken to hold the nearer one.
const FARTHEST: f64 = 5e6;
/// Within this many metres of its centre, such a map is true to one part in 25,000.
const STRETCH: f64 = 100e3;

fn polygons(geometry: Geometry) -> impl Iterator<Item = Polygon> {
    parts(Strip::DEGREES.fold(Strip::DEGREES.read(geometry), 0.0)).into_iter().filter_map(|part| part.try_into().ok())
}

/// `in_plane` widens a point or a line by a distance.
pub fn buffer(degrees: Geometry, distance: f64, in_plane: impl Fn(Geometry, f64) -> Geometry) -> Result<Vec<Polygon>> {
    if !(-FARTHEST..=FARTHEST).contains(&distance) {
        return Err(Error::query(format!("the distance {distance} is over the limit of {FARTHEST} metres")));
    }
    // An edge this long is straight in degrees too, to about a thousandth of the distance.
    let longest = (100.0 * distance.abs().sqrt()).clamp(500.0, STRETCH / 2.0);
    let (own, mut margins) = (with_short_edges(degrees, longest), Vec::new());
    for mut rest in own.iter().flat_map(paths).filter(|path| distance != 0.0 && !path.is_empty()) {
        loop {
            let centre = rest[0];
            let count =
                rest.iter().position(|&at| metres(centre, at) > STRETCH).unwrap_or(rest.len()).max(2).min(rest.len());
            let on_map = |&at: &Coord| {
                let (length, azimuth) = course(centre, at);
                Coord::from(azimuth.to_radians().sin_cos()) * length
            };
            let is_point = rest[..count].iter().all(|&at| at == centre);
            let flat = if is_point {
                geo::Point::new(0.0, 0.0).into()
            } else {
                LineString::from_iter(rest[..count].iter().map(on_map)).into()
            };
            let wide = in_plane(flat, distance.abs())
                .map_coords(|at| travelled(centre, at.x.atan2(at.y).to_degrees(), at.x.hypot(at.y)));
            let wide = parts(wide).into_iter().filter_map(|part| Polygon::try_from(part).ok());
            margins.extend(wide.flat_map(|own| polygons(with_short_rings(&own, false, longest).into())));
            if count == rest.len() {
                break;
            }
            rest = &rest[count - 1..];
        }
    }
    let operation = if distance < 0.0 { Operation::Difference } else { Operation::Union };
    Ok(Rings::of(own.into_iter().flat_map(polygons)).combined(operation, &Rings::of(margins)))
}
