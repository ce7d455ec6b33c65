//! Areas add up, so polygons that overlap must be joined before their coverage is measured.

use geo::orient::Direction;
use geo::{Area, Coord, LineString, MapCoordsInPlace, Orient, Polygon};
use itertools::Itertools;

use super::outline::{Chain, Extent, Kind, Outline};

/// A union moves each vertex by up to about this much of the whole extent.
const UNION_PRECISION: f64 = 4e-9;

pub(super) fn dissolved(outline: Outline) -> Outline {
    if outline.chains().iter().map(|chain| chain.part).all_equal() {
        return outline;
    }
    let rings = outline.chains().iter().filter(|chain| matches!(chain.kind, Kind::Ring(_)));
    let chains = rings.copied().sorted_by_key(|chain| chain.first).collect_vec();
    let parts = || chains.chunk_by(|a, b| a.part == b.part);
    if !any_overlap(parts().map(Extent::of_chains).collect()) {
        return outline;
    }
    let polygons = parts().map(|part| polygon(&outline, part)).collect_vec();
    let mut union = geo::unary_union(&polygons);
    let Extent { left, top, right, bottom } = outline.extent;
    let error = UNION_PRECISION * (right - left).max(bottom - top);
    // Mostly only the boxes overlap, and then the vertices as given are the more exact.
    let area: f64 = polygons.iter().map(Area::unsigned_area).sum();
    if area - union.unsigned_area() <= error * (right - left + bottom - top) {
        return outline;
    }
    let restored = |value: f64| if (value - value.round()).abs() < error { value.round() } else { value };
    union.map_coords_in_place(|vertex| Coord { x: restored(vertex.x), y: restored(vertex.y) });
    Outline::new(&union.into())
}

fn any_overlap(mut extents: Vec<Extent>) -> bool {
    extents.sort_unstable_by(|a, b| a.left.total_cmp(&b.left));
    extents.iter().enumerate().any(|(index, a)| {
        extents[index + 1..].iter().take_while(|b| b.left < a.right).any(|b| b.top < a.bottom && a.top < b.bottom)
    })
}

fn polygon(outline: &Outline, chains: &[Chain]) -> Polygon {
    let ring = |chains: &[Chain]| chains.iter().flat_map(|chain| outline.vertices(chain)).copied().dedup().collect();
    let mut rings = chains.chunk_by(|a, b| a.last == b.first).map(ring);
    Polygon::new(rings.next().unwrap_or_else(LineString::empty), rings.collect()).orient(Direction::Default)
}
