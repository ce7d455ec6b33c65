//! Our own tables. Each is a [`table::Table`], and each table function is one line of [`register`].

mod area;
mod cubes;
mod exec;
mod files;
mod function;
mod generated;
mod grib;
mod kind;
mod partitions;
mod provider;
mod raster;
mod stac;
mod stored;
mod table;
mod text;
mod vector;

use std::sync::Arc;

use datafusion::prelude::SessionContext;

use self::function::TableFunction;
pub use self::kind::{Kind, is_data};
pub use self::provider::provider;
pub use self::stored::{ImportingPlanner, imported, imported_batches};
pub use self::table::GEOMETRY;
pub use self::text::open_text;

pub fn register(session: &SessionContext) {
    for function in [
        TableFunction::new("read_csv(location [, options])", |call| Box::pin(text::read_csv(call))),
        TableFunction::new("read_vector(location [, options])", |call| Box::pin(vector::open(call))),
        TableFunction::new("read_stac(location [, options])", |call| Box::pin(stac::open(call))),
        TableFunction::new("read_raster(location [, options])", |call| Box::pin(raster::open(call))),
        TableFunction::new("read_cube(location, variable [, options])", |call| Box::pin(cubes::planes(call)))
            .with_list_at(1),
        TableFunction::new("read_grib(location)", |call| Box::pin(grib::open(call))),
        TableFunction::new("read_zarr(location [, options])", |call| Box::pin(cubes::zarr_chunks(call))),
        TableFunction::new("list_variables(location)", |call| Box::pin(cubes::variables(call))),
    ] {
        session.register_udtf(function.name(), Arc::new(function));
    }
}
