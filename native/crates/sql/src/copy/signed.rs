//! Keeping signed URLs out of files, which get shared.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayData, ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, FieldRef, SchemaRef};
use async_trait::async_trait;
use datafusion::datasource::sink::{DataSink, DataSinkExec};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType};
use datafusion::prelude::SessionConfig;
use futures::StreamExt;
use itertools::Itertools;
use sedonaj_model::layout::{is_raster, rewrite_rasters};
use sedonaj_model::{Band, Error, Raster, Result, Source};
use sedonaj_store::{is_signed, redact};

use crate::error::to_datafusion;
use crate::exec::whole_rasters;
use crate::settings::Settings;

/// The same rows, whole, unless a raster in them needs a signed URL. A loaded band does not, and forgets its own.
pub fn unsigned(rows: SendableRecordBatchStream, config: &SessionConfig) -> SendableRecordBatchStream {
    let rows = whole_rasters(rows);
    if config.options().extensions.get::<Settings>().is_some_and(|settings| settings.store_signed_urls) {
        return rows;
    }
    let schema = rows.schema();
    Box::pin(RecordBatchStreamAdapter::new(schema, rows.map(|batch| unsigned_batch(&batch?).map_err(to_datafusion))))
}

fn unsigned_batch(batch: &RecordBatch) -> Result<RecordBatch> {
    let column = |(column, field): (&ArrayRef, &FieldRef)| {
        rewrite_rasters(column, &|data| may_be_signed(data, false), &unsigned_raster)
            .map_err(|error| error.within(format_args!("column {}", field.name())))
    };
    let columns = batch.columns().iter().zip(batch.schema_ref().fields()).map(column).try_collect::<_, _, Error>()?;
    let rows = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(batch.schema(), columns, &rows)?)
}

/// Whether any raster's text has the start of a query or the end of a user. It looks at whole buffers, because
/// Arrow's files hold those, with the text of rows that a filter has dropped.
fn may_be_signed(data: &ArrayData, is_in_raster: bool) -> bool {
    match data.data_type() {
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => {
            is_in_raster && data.buffers()[1..].iter().any(|text| text.contains(&b'?') || text.contains(&b'@'))
        }
        other => data.child_data().iter().any(|child| may_be_signed(child, is_in_raster || is_raster(other))),
    }
}

fn unsigned_raster(raster: Arc<Raster>) -> Result<Arc<Raster>> {
    Ok(Arc::new(raster.with_bands(raster.bands.iter().map(unsigned_band).collect::<Result<Vec<_>>>()?)))
}

fn unsigned_band(band: &Arc<Band>) -> Result<Arc<Band>> {
    let mut band = Band { mask: band.mask.as_ref().map(unsigned_band).transpose()?, ..Band::clone(band) };
    let format = band.source.as_ref().map(Source::stored_format).transpose()?.flatten();
    let in_format = format.is_some_and(is_signed);
    match band.source.take_if(|source| in_format || is_signed(source.uri())) {
        Some(source) if !band.is_loaded() => Err(Error::query(format!(
            "the raster {} refers to a signed URL, which whoever gets the file could use; store its pixels with \
             RS_EnsureLoaded, or SET sedona.store_signed_urls = true",
            redact(source.uri())
        ))),
        _ => Ok(Arc::new(band)),
    }
}

/// The sink of this plan, fed with [`unsigned`] rows.
#[derive(Debug)]
pub struct UnsignedSink(pub DataSinkExec);

impl DisplayAs for UnsignedSink {
    fn fmt_as(&self, form: DisplayFormatType, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.sink().fmt_as(form, formatter)
    }
}

#[async_trait]
impl DataSink for UnsignedSink {
    fn metrics(&self) -> Option<MetricsSet> {
        self.0.sink().metrics()
    }

    fn schema(&self) -> &SchemaRef {
        self.0.sink().schema()
    }

    async fn write_all(
        &self,
        rows: SendableRecordBatchStream,
        context: &Arc<TaskContext>,
    ) -> datafusion::error::Result<u64> {
        self.0.sink().write_all(unsigned(rows, context.session_config()), context).await
    }
}
