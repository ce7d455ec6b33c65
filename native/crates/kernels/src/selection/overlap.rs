//! Areas add up with their signs, so rings that cross or overlap must be joined before their coverage is measured.

use geo::{Coord, Geometry, MultiPolygon, Polygon};
use sedonaj_model::geometry::overlay::{Rings, untangled};
use sedonaj_model::geometry::{area_flaw, parts};

/// `None` if the geometry can be measured as it is.
pub(super) fn dissolved(geometry: &Geometry) -> Option<Geometry> {
    let members: Vec<Polygon>;
    let polygons = match geometry {
        Geometry::Polygon(polygon) => std::slice::from_ref(polygon),
        Geometry::MultiPolygon(polygons) => &polygons.0,
        other => {
            members = parts(other.clone()).into_iter().filter_map(|part| part.try_into().ok()).collect();
            &members
        }
    };
    if matches!(polygons, [only] if only.interiors().is_empty() && is_star(&only.exterior().0)) {
        return None;
    }
    area_flaw(polygons)?;
    Some(MultiPolygon(Rings::of(polygons.iter().cloned().flat_map(untangled)).dissolved()).into())
}

/// Whether the ring goes once around its middle and never turns back, as most parcels do. That is quick to tell.
fn is_star(ring: &[Coord]) -> bool {
    let corners = ring.get(1..).unwrap_or_default();
    let middle = corners.iter().fold(Coord::zero(), |sum, at| sum + *at) / corners.len() as f64;
    let (mut left, mut right, mut rounds) = (0, 0, 0);
    for (from, to) in ring.iter().zip(corners) {
        let (from, to) = (*from - middle, *to - middle);
        let swept = from.x * to.y - from.y * to.x;
        left += usize::from(swept > 0.0);
        right += usize::from(swept < 0.0);
        rounds += usize::from((from.y < 0.0) & (to.y >= 0.0));
    }
    rounds == 1 && left.max(right) == corners.len()
}
