//! Arithmetic on coordinates that holds in any CRS.

use geo::Coord;

/// Whether a transformation has given the point a place.
#[inline]
pub fn is_finite(coord: &Coord) -> bool {
    coord.x.is_finite() && coord.y.is_finite()
}

/// The x, moved by whole turns to lie closest to `near`. Without a turn, x does not repeat and stays.
#[inline]
pub fn nearest_turn(x: f64, near: f64, turn: impl Into<Option<f64>>) -> f64 {
    turn.into().map_or(x, |turn| x + ((near - x) / turn).round() * turn)
}
