//! Unions, intersections and differences of areas, in which every vertex that stays keeps its exact coordinates.

use std::convert::Infallible;

use foldhash::HashMap;
use geo::winding_order::WindingOrder;
use geo::{Area, BoundingRect, Coord, LineString, Polygon, Rect};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::{IntOverlayOptions, Overlay, ShapeType};
pub use i_overlay::core::overlay_rule::OverlayRule as Operation;
use i_overlay::i_float::int::point::IntPoint;

use super::figure::box_around;

/// The largest coordinate is scaled to an integer of this many bits, which leaves the library its margin.
const BITS: i32 = 60;

/// An area as rings that wind around it: shells anticlockwise, holes clockwise. They may cross and overlap.
#[derive(Clone, Debug, Default)]
pub struct Rings(pub Vec<LineString>);

impl Rings {
    pub fn of(polygons: impl IntoIterator<Item = Polygon>) -> Self {
        let Ok(rings) = Self::through(polygons, Ok::<_, Infallible>);
        rings
    }

    /// Of polygons whose rings are first changed.
    pub(super) fn through<E>(
        polygons: impl IntoIterator<Item = Polygon>,
        mut change: impl FnMut(LineString) -> Result<LineString, E>,
    ) -> Result<Self, E> {
        let mut rings = Self::default();
        for (shell, holes) in polygons.into_iter().map(Polygon::into_inner) {
            rings.push(change(shell)?, WindingOrder::CounterClockwise);
            for hole in holes {
                rings.push(change(hole)?, WindingOrder::Clockwise);
            }
        }
        Ok(rings)
    }

    pub(crate) fn push(&mut self, ring: LineString, order: WindingOrder) {
        // By area, since the turn at one corner says nothing of a ring that has a spike there.
        let polygon = Polygon::new(ring, Vec::new());
        let is_reversed = (polygon.signed_area() < 0.0) == (order == WindingOrder::CounterClockwise);
        let (mut ring, _) = polygon.into_inner();
        if is_reversed {
            ring.0.reverse();
        }
        self.0.push(ring);
    }

    pub fn vertices(&self) -> impl Iterator<Item = Coord> {
        self.0.iter().flat_map(|ring| ring.0.iter().copied())
    }

    pub(super) fn bounds(&self) -> Option<Rect> {
        self.0.iter().filter_map(BoundingRect::bounding_rect).reduce(box_around)
    }

    pub fn combined(&self, operation: Operation, other: &Self) -> Vec<Polygon> {
        overlay(self, other, operation, FillRule::NonZero)
    }

    /// Valid polygons of the same area.
    pub fn dissolved(&self) -> Vec<Polygon> {
        self.combined(Operation::Subject, &Self::default())
    }
}

/// Valid polygons of what lies within an odd number of the polygon's rings, as a rasteriser sees it.
pub fn untangled(polygon: Polygon) -> Vec<Polygon> {
    overlay(&Rings::of([polygon]), &Rings::default(), Operation::Subject, FillRule::EvenOdd)
}

fn overlay(subject: &Rings, clip: &Rings, operation: Operation, fill: FillRule) -> Vec<Polygon> {
    let vertices = subject.vertices().chain(clip.vertices());
    let mut lattice = Lattice::new(vertices.fold(0.0, |largest, at| at.x.abs().max(at.y.abs()).max(largest)));
    let options = IntOverlayOptions { ogc: true, ..IntOverlayOptions::keep_all_points() };
    let mut overlay = Overlay::<i64>::new_custom(0, options, Default::default());
    for (rings, role) in [(subject, ShapeType::Subject), (clip, ShapeType::Clip)] {
        for ring in &rings.0 {
            let points = ring.0.iter().skip(1).map(|at| IntPoint::new(lattice.snap(at.x), lattice.snap(at.y)));
            overlay.add_path_iter(points, role);
        }
    }
    let ring = |contour: Vec<IntPoint<i64>>| {
        let mut ring: LineString = contour.iter().map(|at| (lattice.restore(at.x), lattice.restore(at.y))).collect();
        ring.close();
        ring.0.dedup();
        (ring.0.len() > 3).then_some(ring)
    };
    let polygon = |shape: Vec<Vec<IntPoint<i64>>>| {
        let mut rings = shape.into_iter().map(ring);
        Some(Polygon::new(rings.next()??, rings.flatten().collect()))
    };
    overlay.overlay(operation, fill).into_iter().filter_map(polygon).collect()
}

/// Scales by a power of two, which is exact for all but values far smaller than the largest. Those are remembered.
struct Lattice {
    scale: f64,
    rounded: HashMap<i64, f64>,
}

impl Lattice {
    fn new(largest: f64) -> Self {
        let bits = largest.max(1e-200).log2().ceil() as i32;
        Self { scale: 2.0_f64.powi(BITS - bits), rounded: HashMap::default() }
    }

    fn snap(&mut self, value: f64) -> i64 {
        let snapped = (value * self.scale) as i64;
        if snapped as f64 / self.scale != value {
            self.rounded.insert(snapped, value);
        }
        snapped
    }

    fn restore(&self, snapped: i64) -> f64 {
        self.rounded.get(&snapped).copied().unwrap_or(snapped as f64 / self.scale)
    }
}
