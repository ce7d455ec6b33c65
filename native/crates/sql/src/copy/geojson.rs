//! GeoJSON as RFC 7946 has it: in longitude and latitude, with a feature on each line.

use std::io::Write;

use arrow::array::RecordBatch;
use arrow::json::writer::{LineDelimited, WriterBuilder};
use datafusion::execution::{SendableRecordBatchStream, SessionState};
use futures::TryStreamExt;
use sedonaj_formats::geojson::{in_degrees, write_geometry};
use sedonaj_functions::geometry::GeometryColumn;
use sedonaj_model::{Error, Result};
use sedonaj_store::{redact, tasks};

use crate::error::from_datafusion;
use crate::session::query_of;

/// Gives the count of features. With `is_sequence`, no collection is written around them.
pub async fn write(
    rows: SendableRecordBatchStream,
    geometry: usize,
    location: &str,
    is_sequence: bool,
    overwrite: bool,
    state: &SessionState,
) -> Result<u64> {
    let upload = query_of(state.config()).stores().create(location, overwrite).await?;
    let put = |bytes: &[u8]| {
        upload.file().write_all(bytes).map_err(|error| Error::io(format!("{}: {error}", redact(location))))
    };
    let (start, separator, end) =
        if is_sequence { ("", "\n", "") } else { ("{\"type\":\"FeatureCollection\",\"features\":[\n", ",\n", "]}\n") };
    let encode = move |batch: RecordBatch| {
        tasks::spawn(async move { Ok((features(batch.clone(), geometry, separator)?, batch.num_rows())) })
    };
    let mut texts = rows.map_err(from_datafusion).map_ok(encode).try_buffered(tasks::workers());
    let mut count = 0;
    put(start.as_bytes())?;
    while let Some((text, rows)) = texts.try_next().await? {
        put(if count == 0 { text.get(separator.len()..).unwrap_or_default() } else { &text })?;
        count += rows as u64;
    }
    put(b"\n")?;
    put(end.as_bytes())?;
    upload.commit().await.map(|()| count)
}

/// Each feature follows a separator.
fn features(mut batch: RecordBatch, geometry: usize, separator: &str) -> Result<Vec<u8>> {
    let geometries = GeometryColumn::new(batch.column(geometry), batch.schema_ref().field(geometry))?;
    batch.remove_column(geometry);
    let mut properties = WriterBuilder::new().with_explicit_nulls(true).build::<_, LineDelimited>(Vec::new());
    properties.write(&batch)?;
    properties.finish()?;
    let (properties, mut out) = (properties.into_inner(), Vec::new());
    for (row, properties) in properties.split(|byte| *byte == b'\n').take(batch.num_rows()).enumerate() {
        for piece in [separator.as_bytes(), br#"{"type":"Feature","properties":"#, properties, br#","geometry":"#] {
            out.extend_from_slice(piece);
        }
        match geometries.get(row) {
            Some((wkb, crs)) => write_geometry(&in_degrees(wkb, crs)?, &mut out)?,
            None => out.extend_from_slice(b"null"),
        }
        out.push(b'}');
    }
    Ok(out)
}
