//! Topological predicates in the plane. Most follow from how edges meet; the rest take the full topology.

use std::panic::{AssertUnwindSafe, catch_unwind};

use geo::coordinate_position::CoordPos::{Inside, OnBoundary, Outside};
use geo::{Geometry, Intersects, Rect, Relate};

use super::figure::{Contact, Figure, check_finite, stop_if};
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd)]
pub enum Predicate {
    Intersects,
    Disjoint,
    Contains,
    Within,
    Covers,
    CoveredBy,
    Equals,
    Touches,
    Crosses,
    Overlaps,
}

impl Predicate {
    /// The predicate that gives the same answer with its arguments swapped.
    pub fn converse(self) -> Self {
        match self {
            Self::Contains => Self::Within,
            Self::Within => Self::Contains,
            Self::Covers => Self::CoveredBy,
            Self::CoveredBy => Self::Covers,
            symmetric => symmetric,
        }
    }

    pub fn test(self, one: &Figure, other: &Figure) -> Result<bool> {
        let (own_box, other_box) = match (self, one.bounds(), other.bounds()) {
            (Self::Disjoint, ..) => return Ok(!Self::Intersects.test(one, other)?),
            (Self::Within | Self::CoveredBy, ..) => return self.converse().test(other, one),
            (_, Some(own_box), Some(other_box)) if own_box.intersects(&other_box) => (own_box, other_box),
            (_, own_box, other_box) => {
                return Ok(self == Self::Equals && own_box.is_none() && other_box.is_none());
            }
        };
        let encloses = own_box.intersects(&other_box.min()) && own_box.intersects(&other_box.max());
        if matches!(self, Self::Contains | Self::Covers | Self::Equals) && !encloses {
            return Ok(false);
        }
        self.by_edges(one, other).map_or_else(|| guarded(|| self.by_matrix(one.geometry(), other.geometry())), Ok)
    }

    /// `None` where the edges do not settle it.
    fn by_edges(self, one: &Figure, other: &Figure) -> Option<bool> {
        use Predicate::*;
        let position = |area: &Figure, point: &Figure| match point.geometry() {
            Geometry::Point(point) if area.is_area() => Some(area.locate(point.0)),
            _ => None,
        };
        match (self, position(one, other), position(other, one)) {
            (Contains, Some(position), _) => return Some(position == Inside),
            (Touches, Some(position), _) | (Touches, _, Some(position)) => return Some(position == OnBoundary),
            (Intersects | Covers, Some(position), _) | (Intersects, _, Some(position)) => {
                return Some(position != Outside);
            }
            (Intersects, ..) => return Some(one.meets(other)),
            _ if [one, other].iter().any(|figure| matches!(figure.geometry(), Geometry::GeometryCollection(_))) => {
                return None;
            }
            _ => {}
        }
        let holds = |one: &Figure, other: &Figure| !one.has_start(other, Outside) && !other.has_start(one, Inside);
        let are_areas = one.is_area() && other.is_area();
        match (one.contact(other, false), self) {
            (Contact::None, Contains | Covers) => Some(holds(one, other)),
            (Contact::None, Crosses | Overlaps) => {
                let meet = one.has_start(other, Inside) || other.has_start(one, Inside);
                (!meet || holds(one, other) || holds(other, one)).then_some(false)
            }
            (Contact::Crossing, Crosses) => Some(!are_areas),
            (Contact::Crossing, Overlaps) => Some(are_areas),
            (Contact::None | Contact::Crossing, _) => Some(false),
            (Contact::Other, Contains | Covers | Equals) if one.is_area() => other
                .any_path(|path, _| stop_if(path.iter().any(|&vertex| one.locate(vertex) == Outside)))
                .then_some(false),
            (Contact::Other, _) => None,
        }
    }

    fn by_matrix(self, one: &Geometry, other: &Geometry) -> bool {
        let matrix = one.relate(other);
        match self {
            Self::Intersects => matrix.is_intersects(),
            Self::Disjoint => matrix.is_disjoint(),
            Self::Contains => matrix.is_contains(),
            Self::Within => matrix.is_within(),
            Self::Covers => matrix.is_covers(),
            Self::CoveredBy => matrix.is_coveredby(),
            Self::Equals => matrix.is_equal_topo(),
            Self::Touches => matrix.is_touches(),
            Self::Crosses => matrix.is_crosses(),
            Self::Overlaps => matrix.is_overlaps(),
        }
    }
}

/// Runs an algorithm of `geo`, some of which panic on shapes that break their assumptions.
pub fn guarded<T>(algorithm: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(algorithm))
        .map_err(|_| Error::data("the geometry is not valid; ST_IsValidReason says why"))
}

/// Whether a geometry shares a point with the box `[west, south, east, north]`.
pub fn meets_box(wkb: &[u8], [west, south, east, north]: [f64; 4]) -> Result<bool> {
    let geometry = super::from_wkb(wkb)?;
    check_finite(&geometry)?;
    Ok(geometry.intersects(&Rect::new((west, south), (east, north))))
}
