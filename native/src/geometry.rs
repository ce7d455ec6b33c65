//! Geometry in SQL: always WKB, with a CRS for the column or for each row.

mod column;

pub use column::{GeometryColumn, is_geometry};
