//! Geometry: WKB in and out, and the rule that puts a geometry onto a grid.

mod index;
mod placement;
mod read;
mod relate;
mod reproject;
mod write;

pub use index::BoxIndex;
pub use placement::{Placement, assemble, parts};
pub use read::{
    Dimensions, Header, Kind, MAX_DEPTH, WkbVisitor, bounds, check, from_wkb, point_from_wkb, to_iso, transform_wkb,
    visit,
};
pub use relate::{Figure, Predicate, check_finite, guarded, is_finite, meets_box};
pub use write::{point_wkb, to_wkb, write_header, write_wkb};
