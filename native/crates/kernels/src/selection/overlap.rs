//! Areas add up with their signs, so rings that cross or overlap must be joined before their coverage is measured.

use std::borrow::Cow;

use geo::{Coord, Geometry, MultiPolygon, Polygon};
use sedonaj_model::geometry::overlay::{Rings, untangled};
use sedonaj_model::geometry::{area_flaw, parts};

pub(super) fn has_overlaps(geometry: &Geometry) -> bool {
    match &*polygons(geometry) {
        [only] if only.interiors().is_empty() && is_star(&only.exterior().0) => false,
        polygons => area_flaw(polygons).is_some(),
    }
}

pub(super) fn dissolved(geometry: &Geometry) -> Geometry {
    MultiPolygon(Rings::of(polygons(geometry).iter().cloned().flat_map(untangled)).dissolved()).into()
}

fn polygons(geometry: &Geometry) -> Cow<'_, [Polygon]> {
    match geometry {
        Geometry::Polygon(polygon) => std::slice::from_ref(polygon).into(),
        Geometry::MultiPolygon(polygons) => (&polygons.0).into(),
        other => parts(other.clone()).into_iter().filter_map(|part| part.try_into().ok()).collect(),
    }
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
