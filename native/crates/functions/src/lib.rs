//! The SQL functions. Each module declares some, and has one line in [`MODULES`].

pub mod function;
pub mod geometry;
mod json;
mod rs;
mod st;

use crate::function::Function;
pub use rs::derived::block_function;
pub use rs::ensure_loaded::load_together;
pub use st::Jts;

type Module = fn() -> Vec<Function>;

/// With the heading that each has in the manual.
pub const MODULES: &[(&str, Module)] = &[
    ("Making and loading", rs::open::functions),
    ("Making and loading", rs::make::functions),
    ("Making and loading", rs::ensure_loaded::functions),
    ("Metadata", rs::metadata::functions),
    ("Metadata", rs::blocks::functions),
    ("Georeferencing", rs::georeference::functions),
    ("Editing", rs::editing::functions),
    ("Editing", rs::tile::functions),
    ("Dimensions", rs::dimensions::functions),
    ("Derived rasters", rs::derived::functions),
    ("Coordinates and footprints", rs::footprint::functions),
    ("Statistics", rs::summary::functions),
    ("Statistics", rs::zonal::functions),
    ("Statistics", rs::distribution::functions),
    ("Pixels", rs::sampling::functions),
    ("Pixels", rs::pixels::functions),
    ("Pixels", rs::conversion::functions),
    ("Files and pictures", rs::output::functions),
    ("Files and pictures", rs::decode::functions),
    ("Geometry", st::functions),
    ("JSON", json::functions),
];

/// Functions whose body is given the rows of a group, in order, and returns one value.
pub const AGGREGATES: (&str, Module) =
    ("Aggregates", || rs::derived::aggregates().into_iter().chain(st::aggregates()).collect());
