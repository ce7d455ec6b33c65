//! The SQL functions. Each module declares some, and has one line in [`MODULES`].

mod blocks;
mod conversion;
mod decode;
mod derived;
mod dimensions;
mod distribution;
mod editing;
mod ensure_loaded;
mod footprint;
mod georeference;
mod json;
mod make;
mod metadata;
mod open;
mod output;
mod pixels;
mod sampling;
mod st;
mod summary;
mod tile;
mod zonal;

use std::sync::{Arc, LazyLock};

use datafusion::logical_expr::ScalarUDF;

use crate::function::{Function, FunctionUdf};
pub use ensure_loaded::load_together;
pub use pixels::in_parts;

type Module = fn() -> Vec<Function>;

/// With the heading that each has in the manual.
pub const MODULES: &[(&str, Module)] = &[
    ("Making and loading", open::functions),
    ("Making and loading", make::functions),
    ("Making and loading", ensure_loaded::functions),
    ("Metadata", metadata::functions),
    ("Metadata", blocks::functions),
    ("Georeferencing", georeference::functions),
    ("Editing", editing::functions),
    ("Editing", tile::functions),
    ("Dimensions", dimensions::functions),
    ("Derived rasters", derived::functions),
    ("Coordinates and footprints", footprint::functions),
    ("Statistics", summary::functions),
    ("Statistics", zonal::functions),
    ("Statistics", distribution::functions),
    ("Pixels", sampling::functions),
    ("Pixels", pixels::functions),
    ("Pixels", conversion::functions),
    ("Files and pictures", output::functions),
    ("Files and pictures", decode::functions),
    ("Geometry", st::functions),
    ("JSON", json::functions),
];

/// Functions whose body is given the rows of a group, in order, and returns one value.
pub const AGGREGATES: (&str, Module) =
    ("Aggregates", || derived::aggregates().into_iter().chain(st::aggregates()).collect());

/// Built once, because every context has the same.
pub static SCALAR_FUNCTIONS: LazyLock<Vec<Arc<ScalarUDF>>> = LazyLock::new(|| {
    let functions = MODULES.iter().flat_map(|(_, functions)| functions());
    functions.map(|function| Arc::new(ScalarUDF::from(FunctionUdf::new(Arc::new(function))))).collect()
});

pub static ENSURE_LOADED: LazyLock<Arc<ScalarUDF>> = LazyLock::new(|| scalar_function("rs_ensureloaded"));

/// One of ours, by its name in lower case.
pub fn scalar_function(name: &str) -> Arc<ScalarUDF> {
    SCALAR_FUNCTIONS.iter().find(|udf| udf.name() == name).expect("it is in MODULES").clone()
}
