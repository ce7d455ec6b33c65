//! Our functions, as DataFusion sees them.

mod aggregate;
mod any_year;
mod calendar;
mod held;
mod parameter;
mod scalar;

use std::sync::{Arc, LazyLock};

use datafusion::logical_expr::ScalarUDF;
use sedonaj_functions::MODULES;

pub use aggregate::FunctionUdaf;
pub use any_year::AnyYear;
pub use calendar::CalendarPart;
pub use parameter::{Parameter, Slot, Value, constant_of};
pub use scalar::{FunctionUdf, arguments};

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
