//! Geometry: WKB in and out, its topology, and the rule that moves it into another CRS and onto a grid.

mod chart;
mod degrees;
mod figure;
mod frame;
mod index;
mod literal;
mod meshes;
mod moving;
pub mod overlay;
mod parts;
mod placement;
mod read;
mod relate;
mod rewrite;
mod seam;
mod simplify;
mod trace;
mod validity;
mod write;

pub use degrees::to_degrees;
pub use figure::{Figure, box_around, check_finite};
pub use frame::{Brought, Frame, Space, Way, into_crs};
pub use index::BoxIndex;
pub use literal::{literal, transform_literally};
pub use moving::{Moved, grounded, is_on_earth};
pub(crate) use parts::Parts;
pub use parts::{assemble, parts};
pub use placement::{Placement, check_is_not_degrees};
pub use read::{Dimensions, Header, Kind, MAX_DEPTH, WkbVisitor, bounds, check, from_wkb, point_from_wkb, visit};
pub use relate::{Predicate, guarded, meets_box};
pub use rewrite::{rewrite, to_iso, transform_wkb, write_numbers};
pub use seam::{Strip, cut_at_antimeridian};
pub(crate) use seam::{closed, unwind};
pub use simplify::simplify;
pub use trace::stretches;
pub use validity::{Flaw, area_flaw, flaw};
pub use write::{point_wkb, to_wkb, write_header, write_wkb};

/// From this size on, it pays to find out which rows share a geometry.
pub const LARGE_WKB_BYTES: usize = 4 << 10;
