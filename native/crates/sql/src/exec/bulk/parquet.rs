//! Reading Parquet files with bulky rows in pieces. DataFusion fetches all that it needs of a row
//! group at once, so a large one is scanned as several files that each select some of its rows.

use std::ops::Range;

use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::parquet::metadata::DFParquetMetadata;
use datafusion::datasource::physical_plan::parquet::{ParquetAccessPlan, RowGroupAccess};
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfig, FileSource, ParquetSource};
use datafusion::error::Result;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion::parquet::arrow::arrow_reader::RowSelection;
use datafusion::parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;

const FOOTERS_AT_ONCE: usize = 32;

/// `None` if the scan's rows are small.
pub async fn in_pieces(
    config: &FileScanConfig,
    source: &ParquetSource,
    budget: usize,
    batch_size: usize,
    runtime: &RuntimeEnv,
) -> Result<Option<FileScanConfig>> {
    let fields = source.table_schema().table_schema().fields();
    let indices =
        source.projection().map_or_else(|| (0..fields.len()).collect(), |projection| projection.column_indices());
    let names = indices.into_iter().map(|index| fields[index].name().as_str()).collect_vec();
    let store = runtime.object_store(&config.object_store_url)?;
    let cache = runtime.cache_manager.get_file_metadata_cache();
    let files = config.file_groups.iter().flat_map(FileGroup::iter);
    let readers = files
        .map(|file| DFParquetMetadata::new(&*store, &file.object_meta).with_file_metadata_cache(Some(cache.clone())))
        .collect_vec();
    let footers = readers.iter().map(DFParquetMetadata::fetch_metadata).collect_vec();
    let footers: Vec<_> = futures::stream::iter(footers).buffered(FOOTERS_AT_ONCE).try_collect().await?;

    let groups = footers.iter().flat_map(|footer| footer.row_groups());
    let widest = groups.map(|group| row_bytes(group, &names)).max().unwrap_or(0);
    // A piece is held twice for a moment: as it is stored, and decoded.
    let rows = (budget / 2 / widest.max(1)).max(1);
    if rows >= batch_size {
        return Ok(None);
    }
    let mut footers = footers.iter();
    let mut in_pieces = |group: &FileGroup| {
        group
            .iter()
            .zip(&mut footers)
            .flat_map(|(file, footer)| pieces(file, footer, &names, budget))
            .collect::<FileGroup>()
    };
    let mut config: FileScanConfig = config.clone();
    (config.file_groups, config.batch_size) = (config.file_groups.iter().map(&mut in_pieces).collect(), Some(rows));
    Ok(Some(config))
}

fn chunks<'a>(group: &'a RowGroupMetaData, names: &'a [&str]) -> impl Iterator<Item = &'a ColumnChunkMetaData> {
    group.columns().iter().filter(|chunk| names.contains(&chunk.column_path().parts()[0].as_str()))
}

/// The mean size of a row's values in the columns `names`.
fn row_bytes(group: &RowGroupMetaData, names: &[&str]) -> usize {
    let bytes = chunks(group, names).map(|chunk| chunk.uncompressed_size().max(0) as usize);
    bytes.fold(0, usize::saturating_add) / group.num_rows().max(1) as usize
}

/// Without an index of its pages, a selection would fetch its whole row group, so such a file stays whole.
fn pieces(file: &PartitionedFile, footer: &ParquetMetaData, names: &[&str], budget: usize) -> Vec<PartitionedFile> {
    let rows_in_piece = |group: &RowGroupMetaData| (budget / row_bytes(group, names).max(1)).max(1);
    let is_large = |group: &RowGroupMetaData| group.num_rows() as usize > 2 * rows_in_piece(group);
    let is_indexed =
        |group: &RowGroupMetaData| group.columns().iter().all(|chunk| chunk.offset_index_offset().is_some());
    if !footer.row_groups().iter().any(is_large) || !footer.row_groups().iter().all(is_indexed) {
        return vec![file.clone()];
    }
    let mut pieces = Vec::new();
    for (index, group) in footer.row_groups().iter().enumerate() {
        let (rows, step) = (group.num_rows() as usize, rows_in_piece(group));
        let piece = |range: Range<usize>| {
            let mut plan = ParquetAccessPlan::new_none(footer.num_row_groups());
            plan.set(
                index,
                RowGroupAccess::Selection(RowSelection::from_consecutive_ranges([range].into_iter(), rows)),
            );
            file.clone().with_extension(plan)
        };
        pieces.extend((0..rows).step_by(step).map(|first| piece(first..rows.min(first + step))));
    }
    pieces
}
