//! Geometry in SQL.
//!
//! Inside a plan a geometry is always the struct `{item, crs}`: WKB, and its CRS for each row. A CRS kept in
//! field metadata would be lost in `CASE`, `coalesce`, `unnest` and elsewhere, and a geometry without one is
//! silently taken to be in the raster's. Tables are converted as they are scanned, and files as they are written.

mod builder;
mod column;
mod edges;
mod import;
mod index;
mod relation;
mod shape;
pub mod spheroid;

pub use builder::{GeometryBuilder, extension_field, geometry_type, with_crs, wkb_field};
pub use column::{GeometryColumn, field_crs, is_geometry, is_item_level};
pub use edges::Edges;
pub use import::{import, imported_field};
pub use index::{Frames, Nearby, Others, Probes, Search, Shapes, SpatialIndex, Test};
pub use relation::{Link, Operand, Relation, footprint};
pub use shape::{Shape, Vertex};
