//! One partition of the side that streams past the index.

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::time::{Duration, Instant};

use arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch, UInt32Array, new_null_array};
use arrow::compute::take;
use arrow::datatypes::SchemaRef;
use datafusion::common::{JoinSide, JoinType};
use datafusion::error::Result;
use datafusion::physical_plan::joins::utils::ColumnIndex;
use datafusion::physical_plan::metrics::{BaselineMetrics, RecordOutput};
use futures::stream::BoxStream;
use futures::{Stream, TryStreamExt};
use sedonaj_functions::geometry::Probes;
use sedonaj_model::layout::is_raster;

use super::build::{Indexed, operand};
use super::{Condition, assemble};
use crate::error::to_datafusion;

/// How long to search before giving a cancellation its chance.
const TURN: Duration = Duration::from_millis(20);
/// They take 8 MiB.
const MOST_GROUPED_PAIRS: usize = 1 << 20;

pub struct Output {
    pub schema: SchemaRef,
    pub columns: Arc<[ColumnIndex]>,
    pub join_type: JoinType,
    pub batch_size: usize,
    pub metrics: BaselineMetrics,
}

impl Output {
    fn has_pairs(&self) -> bool {
        matches!(self.join_type, JoinType::Inner | JoinType::Left | JoinType::Right | JoinType::Full)
    }

    fn has_rasters_of(&self, side: JoinSide) -> bool {
        self.columns
            .iter()
            .zip(self.schema.fields())
            .any(|(own, field)| own.side == side && is_raster(field.data_type()))
    }

    /// Whether a row of this side also comes out on its own.
    fn has_lone(&self, side: JoinSide, is_matched: bool) -> bool {
        use JoinType::*;
        match (self.join_type, side) {
            (Full, _) | (Left | LeftAnti, JoinSide::Left) | (Right | RightAnti, JoinSide::Right) => !is_matched,
            (LeftSemi, JoinSide::Left) | (RightSemi, JoinSide::Right) => is_matched,
            (LeftMark, JoinSide::Left) | (RightMark, JoinSide::Right) => true,
            _ => false,
        }
    }

    /// Those of these rows of one side that come out on their own.
    fn lone_rows(
        &self,
        side: JoinSide,
        batch: &RecordBatch,
        rows: impl Iterator<Item = (usize, bool)>,
    ) -> Result<RecordBatch> {
        let (rows, marks): (Vec<u32>, Vec<bool>) = rows
            .filter(|(_, is_matched)| self.has_lone(side, *is_matched))
            .map(|(row, is_matched)| (row as u32, is_matched))
            .unzip();
        let rows = UInt32Array::from(rows);
        if rows.is_empty() {
            return Ok(RecordBatch::new_empty(self.schema.clone()));
        }
        let column = |(column, field): (&ColumnIndex, &arrow::datatypes::FieldRef)| match column.side {
            JoinSide::None => Ok(Arc::new(BooleanArray::from(marks.clone())) as ArrayRef),
            own if own == side => take(batch.column(column.index), &rows, None),
            _ => Ok(new_null_array(field.data_type(), rows.len())),
        };
        assemble(
            &self.schema,
            self.columns.iter().zip(self.schema.fields()).map(column).collect::<Result<_, _>>()?,
            rows.len(),
        )
    }
}

/// A batch that is being searched for.
struct Searching {
    batch: RecordBatch,
    probes: Probes,
    next_row: usize,
    /// The indexed and the probing row of the pairs that wait for more, and of those that are coming out.
    found: Vec<(u32, u32)>,
    ready: std::vec::IntoIter<(u32, u32)>,
    is_matched: Vec<bool>,
}

enum Stage {
    Reading,
    Searching(Box<Searching>),
    /// From this row on, in the last partition to finish.
    ListingIndexed(usize),
    Done,
}

pub struct Probe {
    indexed: Arc<Indexed>,
    condition: Arc<Condition>,
    input: BoxStream<'static, Result<RecordBatch>>,
    output: Output,
    stage: Stage,
}

impl Probe {
    pub(super) fn new(
        indexed: Arc<Indexed>,
        condition: Arc<Condition>,
        input: BoxStream<'static, Result<RecordBatch>>,
        output: Output,
    ) -> Self {
        Self { indexed, condition, input, output, stage: Stage::Reading }
    }

    pub fn into_batches(self) -> impl Stream<Item = Result<RecordBatch>> + Send {
        futures::stream::try_unfold(self, |mut probe| async move {
            while !matches!(probe.stage, Stage::Done) {
                tokio::task::yield_now().await;
                if let Some(batch) = probe.step().await?.filter(|batch| batch.num_rows() > 0) {
                    return Ok(Some((batch.record_output(&probe.output.metrics), probe)));
                }
            }
            Ok(None)
        })
    }

    async fn step(&mut self) -> Result<Option<RecordBatch>> {
        let side = self.condition.indexed_side;
        let (stage, batch) = match std::mem::replace(&mut self.stage, Stage::Done) {
            Stage::Reading => (self.read().await?, None),
            Stage::Searching(done) if done.next_row == done.batch.num_rows() && done.ready.len() == 0 => (
                Stage::Reading,
                Some(self.output.lone_rows(side.negate(), &done.batch, done.is_matched.into_iter().enumerate())?),
            ),
            Stage::Searching(mut searching) => {
                let pairs = self.search(&mut searching)?;
                (Stage::Searching(searching), pairs)
            }
            Stage::ListingIndexed(start) if start < self.indexed.rows.num_rows() => {
                let end = self.indexed.rows.num_rows().min(start + self.output.batch_size);
                let rows = (start..end).map(|row| (row, self.indexed.is_matched[row].load(Relaxed)));
                (Stage::ListingIndexed(end), Some(self.output.lone_rows(side, &self.indexed.rows, rows)?))
            }
            Stage::ListingIndexed(_) | Stage::Done => (Stage::Done, None),
        };
        self.stage = stage;
        Ok(batch)
    }

    async fn read(&mut self) -> Result<Stage> {
        let Some(batch) = self.input.try_next().await? else {
            let is_last = self.indexed.probing.fetch_sub(1, AcqRel) == 1;
            return Ok(if is_last { Stage::ListingIndexed(0) } else { Stage::Done });
        };
        let column = operand(&self.condition.probing, &batch)?;
        // The index finds no pair for which the predicate itself could object.
        if let Some(first) = self.indexed.first.as_ref().filter(|_| batch.num_rows() > 0) {
            first.check_crs_beside(&column, 0).map_err(to_datafusion)?;
        }
        let probes = self.indexed.index.probes(column, batch.num_rows());
        let is_matched = vec![false; batch.num_rows()];
        Ok(Stage::Searching(Box::new(Searching {
            batch,
            probes,
            next_row: 0,
            found: Vec::new(),
            ready: Default::default(),
            is_matched,
        })))
    }

    /// Searches for a turn. A raster's pairs come out together, so that what is derived from it is made once for them.
    fn find(&self, at: &mut Searching) -> Result<()> {
        let (side, has_rasters) = (self.condition.indexed_side, |side| self.output.has_rasters_of(side));
        let groups = has_rasters(side) && !has_rasters(side.negate());
        let enough = if groups { MOST_GROUPED_PAIRS } else { self.output.batch_size };
        let (mut matches, start) = (Vec::new(), Instant::now());
        while at.found.len() < enough && at.next_row < at.batch.num_rows() {
            if start.elapsed() > TURN {
                if groups {
                    return Ok(());
                }
                break;
            }
            self.indexed.index.find(&at.probes, at.next_row, &mut matches).map_err(to_datafusion)?;
            at.found.extend(matches.iter().map(|&indexed| (indexed, at.next_row as u32)));
            at.next_row += 1;
        }
        if groups && at.found.len() > self.output.batch_size {
            at.found.sort_unstable_by_key(|&(indexed, probing)| u64::from(indexed) << 32 | u64::from(probing));
        }
        at.ready = std::mem::take(&mut at.found).into_iter();
        Ok(())
    }

    /// Gives at most a batch of pairs.
    fn search(&self, at: &mut Searching) -> Result<Option<RecordBatch>> {
        let _timer = self.output.metrics.elapsed_compute().timer();
        if at.ready.len() == 0 {
            self.find(at)?;
        }
        let (mut indexed, mut probing): (Vec<_>, Vec<_>) = at.ready.by_ref().take(self.output.batch_size).unzip();
        if let Some(residual) = self.condition.residual.as_ref().filter(|_| !indexed.is_empty()) {
            let pairs = self.pairs(residual.schema(), residual.column_indices(), &at.batch, &indexed, &probing)?;
            let passes = residual.expression().evaluate(&pairs)?.into_array(pairs.num_rows())?;
            let kept =
                indexed.iter().zip(&probing).zip(passes.as_boolean()).filter(|(_, passes)| *passes == Some(true));
            (indexed, probing) = kept.map(|((indexed, probing), _)| (*indexed, *probing)).unzip();
        }
        if self.output.join_type != JoinType::Inner {
            indexed.iter().for_each(|&row| self.indexed.is_matched[row as usize].store(true, Relaxed));
            probing.iter().for_each(|&row| at.is_matched[row as usize] = true);
        }
        self.output
            .has_pairs()
            .then(|| self.pairs(&self.output.schema, &self.output.columns, &at.batch, &indexed, &probing))
            .transpose()
    }

    fn pairs(
        &self,
        schema: &SchemaRef,
        columns: &[ColumnIndex],
        probes: &RecordBatch,
        indexed: &[u32],
        probing: &[u32],
    ) -> Result<RecordBatch> {
        let (indexed, probing) = (UInt32Array::from(indexed.to_vec()), UInt32Array::from(probing.to_vec()));
        let column = |column: &ColumnIndex| match column.side == self.condition.indexed_side {
            true => take(self.indexed.rows.column(column.index), &indexed, None),
            false => take(probes.column(column.index), &probing, None),
        };
        assemble(schema, columns.iter().map(column).collect::<Result<_, _>>()?, indexed.len())
    }
}
