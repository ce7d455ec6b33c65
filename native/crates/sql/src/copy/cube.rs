//! Zarr and NetCDF: each raster column is a variable, and the other columns are its axes.

use datafusion::execution::SessionState;
use datafusion::logical_expr::LogicalPlan;
use datafusion::logical_expr::dml::CopyTo;
use futures::TryStreamExt;
use sedonaj_formats::cube::write::{CubeWriter, Target};
use sedonaj_model::{Error, Result};
use sedonaj_store::{Staged, redact};

use super::rows_of;
use crate::error::from_datafusion;
use crate::plan::has_writes;
use crate::session::query_of;

/// Gives the number of rows.
pub async fn write(input: &LogicalPlan, copy: &CopyTo, overwrite: Option<bool>, state: &SessionState) -> Result<u64> {
    let (query, location) = (query_of(state.config()), &copy.output_url);
    if !copy.partition_by.is_empty() || !copy.options.is_empty() {
        return Err(Error::query("COPY to a cube takes no PARTITIONED BY, and of OPTIONS only overwrite"));
    }
    let target = match &*copy.file_type.get_ext() {
        "zarr" => {
            let staged =
                Staged::for_folder(location, overwrite == Some(true), has_writes(input), query.stores()).await?;
            Target::Zarr(staged, location.clone())
        }
        // Like a file of layers, it may hold variables that these rows do not.
        _ => Target::NetCdf(query.stores().create(location, overwrite == Some(true)).await?),
    };
    let written = async {
        let mut writer = CubeWriter::new(target, input.schema().inner(), &query)?;
        let mut rows = rows_of(input, state).await.map_err(from_datafusion)?;
        while let Some(batch) = rows.try_next().await.map_err(from_datafusion)? {
            writer.write(&batch).await?;
        }
        writer.finish().await
    };
    written.await.map_err(|error| error.within(redact(location)))
}
