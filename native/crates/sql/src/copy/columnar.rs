//! GeoParquet and GeoArrow, which state a CRS for each column before its rows are written. Rows carry theirs, so
//! they wait in a temporary file until all have been seen.

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::Arc;

use arrow::array::{ArrayRef, LargeBinaryBuilder, RecordBatch};
use arrow::datatypes::{DataType, FieldRef, Schema, SchemaRef};
use datafusion::catalog::streaming::StreamingTable;
use datafusion::datasource::provider_as_source;
use datafusion::error::Result as DataFusionResult;
use datafusion::execution::{SendableRecordBatchStream, SessionState, TaskContext};
use datafusion::logical_expr::dml::CopyTo;
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use datafusion::parquet::file::properties::{EnabledStatistics, WriterProperties};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::PartitionStream;
use futures::{StreamExt, TryStreamExt};
use geo::Rect;
use itertools::Itertools;
use sedonaj_functions::geometry::{GeometryColumn, is_item_level, wkb_field};
use sedonaj_model::geometry::{Header, bounds, to_iso};
use sedonaj_model::{Crs, Result};
use serde_json::{Map, Value, json};

use crate::error::to_datafusion;

/// Rows come back a group at a time, and may be loaded rasters.
const GROUP_BYTES: usize = 8 << 20;

/// What a geometry column turns out to hold.
#[derive(Default)]
struct Survey {
    crs: Option<Option<Crs>>,
    is_mixed: bool,
    /// With whether it has z and m.
    kinds: BTreeSet<(sedonaj_model::geometry::Kind, bool, bool)>,
    bounds: Option<Rect>,
}

impl Survey {
    fn observe(&mut self, column: &GeometryColumn, rows: usize) -> Result<()> {
        for (wkb, crs) in (0..rows).filter_map(|row| column.get(row)) {
            self.is_mixed |= !Crs::same(self.crs.get_or_insert_with(|| crs.cloned()).as_ref(), crs);
            let Header { kind, dimensions, .. } = Header::of(wkb)?;
            self.kinds.insert((kind, dimensions.z, dimensions.m));
            self.bounds = self.bounds.into_iter().chain(bounds(wkb)?).reduce(|one, other| {
                let (least, most) = ((one.min(), other.min()), (one.max(), other.max()));
                Rect::new(
                    (least.0.x.min(least.1.x), least.0.y.min(least.1.y)),
                    (most.0.x.max(most.1.x), most.0.y.max(most.1.y)),
                )
            });
        }
        Ok(())
    }

    fn crs(&self) -> Option<&Crs> {
        self.crs.as_ref()?.as_ref()
    }

    /// Its entry among GeoParquet's `columns`. Kinds and bounds hold only if all rows go to one file.
    fn describe(&self, is_one_file: bool) -> Result<Value> {
        let crs =
            self.crs().map(Crs::to_projjson).transpose()?.and_then(|text| serde_json::from_str::<Value>(&text).ok());
        // GeoParquet 1.1 has no name for measures, and an empty list stands for any kind.
        let are_named = is_one_file && self.kinds.iter().all(|(_, _, m)| !m);
        let kinds = self
            .kinds
            .iter()
            .filter(|_| are_named)
            .map(|(kind, z, _)| format!("{kind:?}{}", if *z { " Z" } else { "" }));
        let mut column = json!({"encoding": "WKB", "geometry_types": kinds.collect_vec(), "crs": crs});
        let corners = self.bounds.map(|bounds| [bounds.min().x, bounds.min().y, bounds.max().x, bounds.max().y]);
        if let Some(corners) = corners.filter(|corners| is_one_file && corners.iter().all(|edge| edge.is_finite())) {
            column["bbox"] = json!(corners);
        }
        Ok(column)
    }
}

/// Runs `input`, and gives a scan of its rows in which each geometry column that has one CRS is plain WKB.
pub async fn with_crs_per_column(
    input: LogicalPlan,
    copy: &mut CopyTo,
    is_one_file: bool,
    state: &SessionState,
) -> DataFusionResult<LogicalPlan> {
    let schema = input.schema().inner().clone();
    let mut surveys =
        schema.fields().iter().map(|field| is_item_level(field.data_type()).then(Survey::default)).collect_vec();
    let file = spool(super::rows_of(&input, state).await?, &schema, &mut surveys).await?;
    surveys.iter_mut().for_each(|survey| drop(survey.take_if(|survey| survey.is_mixed)));
    let columns = || schema.fields().iter().zip(&surveys);
    if copy.file_type.get_ext().ends_with("parquet") {
        let described = columns().filter_map(|(field, survey)| {
            Some(survey.as_ref()?.describe(is_one_file).map(|entry| (field.name().clone(), entry)))
        });
        let described: Map<String, Value> = described.try_collect().map_err(to_datafusion)?;
        let plain = columns().filter(|(_, survey)| survey.is_some()).map(|(field, _)| field.clone()).collect_vec();
        if let Some(primary) = super::primary_geometry(&plain) {
            let geo = json!({"version": "1.1.0", "primary_column": plain[primary].name(), "columns": described});
            copy.options.insert("format.metadata::geo".into(), geo.to_string());
        }
    }
    let written = |(field, survey): (&FieldRef, &Option<Survey>)| match survey {
        Some(survey) => Arc::new(wkb_field(field.name(), DataType::Binary, survey.crs())),
        None => field.clone(),
    };
    let schema = Arc::new(Schema::new(columns().map(written).collect_vec()));
    let spooled = Spooled {
        metadata: ArrowReaderMetadata::load(&file, Default::default())?,
        file: Arc::new(file),
        schema: schema.clone(),
    };
    let table = StreamingTable::try_new(schema, vec![Arc::new(spooled)])?;
    LogicalPlanBuilder::scan("rows", provider_as_source(Arc::new(table)), None)?.build()
}

/// Parquet, because Arrow's own format repeats a whole buffer for each batch that views a part of it.
async fn spool(
    mut rows: SendableRecordBatchStream,
    schema: &SchemaRef,
    surveys: &mut [Option<Survey>],
) -> DataFusionResult<File> {
    let plain =
        WriterProperties::builder().set_dictionary_enabled(false).set_statistics_enabled(EnabledStatistics::None);
    let file = sedonaj_reader::scratch_file()?;
    let mut writer =
        ArrowWriter::try_new(file, schema.clone(), Some(plain.set_max_row_group_bytes(Some(GROUP_BYTES)).build()))?;
    while let Some(batch) = rows.try_next().await? {
        for ((survey, column), field) in surveys.iter_mut().zip(batch.columns()).zip(schema.fields()) {
            let observed =
                survey.as_mut().map(|survey| survey.observe(&GeometryColumn::new(column, field)?, batch.num_rows()));
            observed
                .transpose()
                .map_err(|error| to_datafusion(error.within(format_args!("column {}", field.name()))))?;
        }
        writer.write(&RecordBatch::try_new(schema.clone(), batch.columns().to_vec())?)?;
    }
    Ok(writer.into_inner()?)
}

#[derive(Clone, Debug)]
struct Spooled {
    file: Arc<File>,
    metadata: ArrowReaderMetadata,
    schema: SchemaRef,
}

impl Spooled {
    fn row_group(
        &self,
        group: usize,
        batch_size: usize,
    ) -> DataFusionResult<impl Iterator<Item = DataFusionResult<RecordBatch>> + use<>> {
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.try_clone()?, self.metadata.clone());
        let schema = self.schema.clone();
        Ok(reader.with_row_groups(vec![group]).with_batch_size(batch_size).build()?.map(move |batch| {
            let batch = batch?;
            let columns = batch.columns().iter().zip(schema.fields()).map(|(column, field)| {
                if column.data_type() == field.data_type() { Ok(column.clone()) } else { plain_wkb(column, field) }
            });
            Ok(RecordBatch::try_new(schema.clone(), columns.try_collect().map_err(to_datafusion)?)?)
        }))
    }
}

fn plain_wkb(column: &ArrayRef, field: &FieldRef) -> Result<ArrayRef> {
    let (geometries, mut builder, mut iso) =
        (GeometryColumn::new(column, field)?, LargeBinaryBuilder::new(), Vec::new());
    for row in 0..column.len() {
        iso.clear();
        let copied = geometries.get(row).map(|(wkb, _)| to_iso(wkb, &mut iso)).transpose()?;
        builder.append_option(copied.map(|()| &iso));
    }
    // Unlike a builder, the cast refuses more than 2 GiB without a panic.
    Ok(arrow::compute::cast(&builder.finish(), &DataType::Binary)?)
}

impl PartitionStream for Spooled {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (spooled, batch_size) = (self.clone(), context.session_config().batch_size());
        let groups = futures::stream::iter(0..self.metadata.metadata().num_row_groups());
        let batches =
            groups.map(move |group| spooled.row_group(group, batch_size).map(futures::stream::iter)).try_flatten();
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), batches))
    }
}
