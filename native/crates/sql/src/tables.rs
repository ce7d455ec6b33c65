//! The table functions. Each has a module, and one line in [`register`].

mod area;
mod csv;
mod cubes;
mod generated;
mod parquet;
mod raster;
mod stac;
mod stored;
mod vector;

use std::sync::Arc;

use datafusion::logical_expr::Expr;
use datafusion::prelude::SessionContext;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Options;

use self::generated::Generator;
pub use self::parquet::GeoParquetFactory;
pub use self::stored::{ImportingPlanner, imported, imported_batches};
pub use self::vector::GEOMETRY;

/// A table reads through `crate::session::query_of` the session or task that it is planned or run in.
pub fn register(session: &SessionContext) {
    session.register_udtf("read_stac", Arc::new(stac::ReadStac));
    session.register_udtf("read_csv", Arc::new(csv::ReadCsv));
    session.register_udtf("read_raster", Arc::new(raster::ReadRaster));
    session.register_udtf("list_variables", Generator::<cubes::Variables>::function());
    session.register_udtf("read_cube", Generator::<cubes::Planes>::function());
    session.register_udtf("read_zarr", Generator::<cubes::ZarrChunks>::function());
    session.register_udtf("read_vector", Arc::new(vector::ReadVector));
}

/// The arguments `(location [, options])`.
fn location_and_options(function: &str, args: &[Expr], known: &[&str]) -> Result<(String, Options)> {
    let texts: Option<Vec<&str>> = args.iter().map(|arg| arg.as_literal()?.try_as_str()?).collect();
    match texts.as_deref() {
        Some([location]) => Ok((location.to_string(), Options::default())),
        Some([location, options]) => Ok((location.to_string(), Options::parse(options, known)?)),
        _ => Err(Error::query(format!("{function} takes (location: text, [options: text]), as constants"))),
    }
}
