//! Places as vectors from the Earth's centre, among which no pole or seam is special.

use std::ops::{Add, Mul, Sub};

use geo::Coord;

/// In metres.
pub(crate) const RADIUS: f64 = 6_371_000.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Vector(pub f64, pub f64, pub f64);

impl Vector {
    pub const NOWHERE: Self = Self(f64::NAN, f64::NAN, f64::NAN);

    pub fn of_degrees(at: Coord) -> Self {
        let ((east, front), (north, radius)) = (at.x.to_radians().sin_cos(), at.y.to_radians().sin_cos());
        let radius = if at.y.abs() == 90.0 { 0.0 } else { radius };
        Self(front * radius, east * radius, north)
    }

    pub fn degrees(self) -> Coord {
        Coord { x: self.1.atan2(self.0).to_degrees(), y: self.2.atan2(self.0.hypot(self.1)).to_degrees() }
    }

    pub fn is_somewhere(self) -> bool {
        self.0.is_finite()
    }

    pub fn dot(self, other: Self) -> f64 {
        self.0 * other.0 + self.1 * other.1 + self.2 * other.2
    }

    pub fn cross(self, other: Self) -> Self {
        let (Self(a, b, c), Self(x, y, z)) = (self, other);
        Self(b * z - c * y, c * x - a * z, a * y - b * x)
    }

    /// The normal of the great circle through two places, to whose left it points. It is exact for near ones too.
    pub fn circle(self, other: Self) -> Self {
        self.cross(other - self)
    }

    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    pub fn unit(self) -> Self {
        self * self.length().recip()
    }
}

impl Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

impl Sub for Vector {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0, self.1 - other.1, self.2 - other.2)
    }
}

impl Mul<f64> for Vector {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self(self.0 * factor, self.1 * factor, self.2 * factor)
    }
}

/// All places within a straight distance of one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cap {
    pub centre: Vector,
    /// Infinite beyond a hemisphere, where a cap no longer holds the arcs between its places.
    pub reach: f64,
}

impl Cap {
    pub fn around(parts: impl Iterator<Item = Self> + Clone) -> Option<Self> {
        let centre = parts.clone().map(|part| part.centre).reduce(Add::add)?.unit();
        let centre = if centre.is_somewhere() { centre } else { Vector(0.0, 0.0, 1.0) };
        let reach = parts.map(|part| (part.centre - centre).length() + part.reach).fold(0.0, f64::max) * 1.000_001;
        Some(Self { centre, reach: if reach < 1.4 { reach } else { f64::INFINITY } })
    }

    pub fn holds(&self, place: Vector) -> bool {
        (place - self.centre).dot(place - self.centre) <= self.reach * self.reach
    }
}
