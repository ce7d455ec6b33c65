//! GeoPackage, which GDAL writes.

use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryBuilder, RecordBatch};
use datafusion::execution::{SendableRecordBatchStream, SessionState};
use futures::TryStreamExt;
use sedonaj_formats::gdal::Package;
use sedonaj_functions::geometry::GeometryColumn;
use sedonaj_model::geometry::to_iso;
use sedonaj_model::{Crs, Error, Result};
use sedonaj_reader::Query;
use sedonaj_store::redact;

use crate::error::from_datafusion;
use crate::session::query_of;

/// Writes one layer, named after the file, and gives its number of rows.
pub async fn write(
    mut rows: SendableRecordBatchStream,
    geometry: usize,
    location: &str,
    overwrite: Option<bool>,
    state: &SessionState,
) -> Result<u64> {
    let (query, schema, shown) = (query_of(state.config()), rows.schema(), redact(location));
    let upload = query.stores().create(location, overwrite != Some(false)).await?;
    let layer = Path::new(&*shown).file_stem().unwrap_or_default().to_string_lossy();
    let written = async {
        if overwrite.is_none() {
            check_holds_only(&layer, location, &query).await?;
        }
        let mut package = Package::new(&layer, &schema, geometry, &query)?;
        let (mut crs, mut waiting, mut count) = (None, Vec::new(), 0);
        while let Some(batch) = rows.try_next().await.map_err(from_datafusion)? {
            count += batch.num_rows() as u64;
            let held =
                query.memory().reserve(batch.get_array_memory_size(), "rows on their way to a GeoPackage").await?;
            waiting.push((wkb(&batch, geometry, &mut crs)?, batch, held));
            // The layer cannot be made before the first geometry has told its CRS.
            if let Some(crs) = &crs {
                for (wkb, batch, _held) in std::mem::take(&mut waiting) {
                    package.write(wkb, &batch, crs.as_ref()).await?;
                }
            }
        }
        for (wkb, batch, _held) in waiting {
            package.write(wkb, &batch, None).await?;
        }
        package.finish(upload.file()).await.map(|()| count)
    };
    let count = written.await.map_err(|error: Error| error.within(&shown))?;
    upload.commit_without(Package::sidecars).await.map(|()| count)
}

async fn check_holds_only(layer: &str, location: &str, query: &Query) -> Result<()> {
    let advice = "OPTIONS (overwrite true) replaces the whole file";
    let tables = Package::tables(location, query).await;
    let mut others = tables.map_err(|error| Error::new(error.kind(), format!("{error}; {advice}")))?;
    others.retain(|table| !table.eq_ignore_ascii_case(layer));
    if others.is_empty() {
        return Ok(());
    }
    Err(Error::query(format!("the file holds other layers ({}); {advice}", others.join(", "))))
}

/// `sole` is the CRS of the geometries so far, once there has been one.
fn wkb(batch: &RecordBatch, place: usize, sole: &mut Option<Option<Crs>>) -> Result<ArrayRef> {
    let geometries = GeometryColumn::new(batch.column(place), batch.schema_ref().field(place))?;
    let (mut column, mut iso) = (BinaryBuilder::new(), Vec::new());
    for row in 0..batch.num_rows() {
        let Some((wkb, crs)) = geometries.get(row) else {
            column.append_null();
            continue;
        };
        if !Crs::same(sole.get_or_insert_with(|| crs.cloned()).as_ref(), crs) {
            return Err(Error::query(
                "a GeoPackage layer has one CRS, but these geometries have several; use ST_Transform",
            ));
        }
        iso.clear();
        to_iso(wkb, &mut iso)?;
        column.append_value(&iso);
    }
    Ok(Arc::new(column.finish()))
}
