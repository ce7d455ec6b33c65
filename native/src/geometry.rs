//! Geometry in SQL.
//!
//! Inside a plan a geometry is always the struct `{item, crs}`: WKB, and its CRS for each row. A CRS kept in
//! field metadata would be lost in `CASE`, `coalesce`, `unnest` and elsewhere, and a geometry without one is
//! silently taken to be in the raster's. Tables are converted as they are scanned, and results as they leave.

mod builder;
mod column;
mod relation;

pub use builder::{GeometryBuilder, constant, geometry_type, with_crs, wkb_field};
pub use column::{GeometryColumn, is_geometry, is_item_level};
pub use relation::{Operand, Relation, footprint, into_crs};
