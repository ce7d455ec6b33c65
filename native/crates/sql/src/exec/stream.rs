//! One partition of `EnsureLoadedExec`: cutting or gathering batches, and adding the calls' columns.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::array::{Array, AsArray, BooleanArray, RecordBatch, UInt32Array, new_null_array};
use arrow::compute::{filter_record_batch, take};
use arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::ColumnarValue;
use datafusion::physical_plan::metrics::{
    BaselineMetrics, Count, ExecutionPlanMetricsSet, MetricBuilder, RecordOutput,
};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use futures::stream::Fuse;
use futures::{StreamExt, TryStreamExt};
use itertools::{Either, Itertools};
use sedonaj_functions::function::{Args, Body, Function, Work};
use sedonaj_model::layout::is_raster;
use sedonaj_model::memory::Reservation;
use sedonaj_reader::{Counter, Query};
use sedonaj_store::tasks;

use super::call::{Call, Mode};
use super::evaluate::evaluate;
use super::gather::{TEXT_GROWTH, gather};
use super::latest::{Column, Latest, columns_of};
use super::slices::Slices;
use crate::error::{from_datafusion, to_datafusion};
use crate::session::query_of;
use crate::udf::arguments;

const SHOWN: [(&str, Counter); 5] = [
    ("slices", Counter::Slices),
    ("requests", Counter::Requests),
    ("bytes_fetched", Counter::BytesFetched),
    ("bytes_decoded", Counter::BytesDecoded),
    ("cache_hits", Counter::CacheHits),
];

pub struct Evaluation {
    calls: Arc<[Call]>,
    /// For each call.
    latest: Vec<Latest>,
    latest_args: Vec<Vec<Latest>>,
    schema: SchemaRef,
    query: Query,
    baseline: BaselineMetrics,
    shown: [Count; SHOWN.len()],
}

/// A call's arguments in the rows of a batch that need it.
struct Bound {
    args: Args,
    /// The arguments as they came, if the same ones would give the same result, and keeping that is cheap.
    repeatable: Option<Vec<ColumnarValue>>,
    /// For each row of the batch, its row of `args`; `None` if those are the same.
    rows: Option<UInt32Array>,
}

struct Batches {
    input: Fuse<SendableRecordBatchStream>,
    slices: Option<Slices>,
    finished: VecDeque<RecordBatch>,
}

impl Evaluation {
    pub fn new(
        calls: Arc<[Call]>,
        schema: SchemaRef,
        context: &TaskContext,
        metrics: &ExecutionPlanMetricsSet,
        partition: usize,
    ) -> Arc<Self> {
        Arc::new(Self {
            latest: calls.iter().map(|_| Latest::default()).collect(),
            latest_args: calls.iter().map(|call| call.args.iter().map(|_| Latest::default()).collect()).collect(),
            calls,
            schema,
            query: query_of(context.session_config()).for_operator(),
            baseline: BaselineMetrics::new(metrics, partition),
            shown: SHOWN.map(|(name, _)| MetricBuilder::new(metrics).counter(name, partition)),
        })
    }

    /// Nothing is loaded until the consumer asks for it, so a partition holds one slice at a time.
    pub fn over(self: Arc<Self>, input: SendableRecordBatchStream, mode: Mode) -> SendableRecordBatchStream {
        let schema = self.schema.clone();
        let batches = Batches { input: input.fuse(), slices: None, finished: VecDeque::new() };
        let stream = futures::stream::try_unfold((self, batches), move |(this, mut batches)| async move {
            if batches.finished.is_empty() {
                let (next, _room) = this.next_rows(&mut batches, mode).await?;
                if next.is_empty() {
                    return Ok(None);
                }
                // As a task, it ends even if the consumer pauses, and others may be waiting for its blocks.
                let work = this.clone().extend(next);
                batches.finished =
                    tasks::spawn(async { work.await.map_err(from_datafusion) }).await.map_err(to_datafusion)?;
            }
            Ok(batches.finished.pop_front().map(|batch| (batch.record_output(&this.baseline), (this, batches))))
        });
        Box::pin(RecordBatchStreamAdapter::new(schema, stream))
    }

    /// The batches to evaluate together; none at the end of the input.
    async fn next_rows(&self, batches: &mut Batches, mode: Mode) -> Result<(Vec<RecordBatch>, Option<Reservation>)> {
        if mode == Mode::Gathered {
            return gather(&mut batches.input, &self.query).await.map(|(rows, room)| (rows, Some(room)));
        }
        loop {
            // Half, because the consumer may still hold this slice while the next one loads.
            let budget = self.query.budget().min(self.query.memory().available() / 2);
            if let Some(slice) = batches.slices.as_mut().and_then(|slices| slices.take(budget)) {
                return Ok((vec![slice], None));
            }
            batches.slices = None;
            match batches.input.try_next().await? {
                Some(batch) if mode == Mode::Sliced => batches.slices = Some(self.estimate(batch)?),
                whole => return Ok((whole.into_iter().collect(), None)),
            }
        }
    }

    fn estimate(&self, batch: RecordBatch) -> Result<Slices> {
        let mut costs = vec![0_usize; batch.num_rows()];
        for (call, latest) in self.calls.iter().zip(&self.latest_args) {
            let Some(Bound { args, rows, .. }) = bind(call, latest, &batch)? else { continue };
            let mut sizes = args.estimated_bytes().map_err(to_datafusion)?;
            if makes_rasters(call.function()) {
                // A recipe holds its geometry as text, which grows in whatever reads the raster.
                let grown = args.geometry_bytes().into_iter().map(|bytes| bytes * 2 * TEXT_GROWTH);
                sizes.iter_mut().zip(grown).for_each(|(size, grown)| *size = grown.max(*size));
            }
            for (row, cost) in costs.iter_mut().enumerate() {
                let own = rows.as_ref().map_or(Some(row), |rows| rows.is_valid(row).then(|| rows.value(row) as usize));
                *cost = cost.saturating_add(own.map_or(0, |own| sizes[own]));
            }
        }
        Ok(Slices::new(batch, costs))
    }

    async fn extend(self: Arc<Self>, batches: Vec<RecordBatch>) -> Result<VecDeque<RecordBatch>> {
        let (mut work, mut uses) = (Vec::new(), Vec::new());
        let mut asked: Vec<Option<(Vec<Column>, usize)>> = vec![None; self.calls.len()];
        for (batch, (column, call)) in batches.iter().cartesian_product(self.calls.iter().enumerate()) {
            uses.push(bind(call, &self.latest_args[column], batch)?.map(|Bound { args, repeatable, rows }| {
                let columns = repeatable.and_then(|values| columns_of(&call.args, &values));
                let known = columns.as_ref().and_then(|columns| self.latest[column].recall(columns));
                let result = match (known, &asked[column]) {
                    (Some(known), _) => Either::Left(known),
                    (None, Some((earlier, index)))
                        if earlier.is_empty() && columns.as_ref().is_some_and(Vec::is_empty) =>
                    {
                        Either::Right(*index)
                    }
                    (None, _) => {
                        asked[column] = columns.map(|columns| (columns, work.len()));
                        work.push(args);
                        Either::Right(work.len() - 1)
                    }
                };
                (result, rows)
            }));
        }
        let results = evaluate(work, &self.query).await.map_err(to_datafusion)?;
        for (latest, (columns, index)) in self.latest.iter().zip(asked).filter_map(|(latest, own)| Some((latest, own?)))
        {
            latest.keep(columns, &results[index]);
        }

        let mut uses = uses.into_iter();
        let mut extended = VecDeque::new();
        for batch in batches {
            let mut columns = batch.columns().to_vec();
            for call in self.calls.iter() {
                let found = uses
                    .next()
                    .flatten()
                    .map(|(result, rows)| (result.left_or_else(|index| results[index].clone()), rows));
                columns.push(match found {
                    Some((result, Some(rows))) => take(&result, &rows, None)?,
                    Some((result, None)) => result,
                    None => new_null_array(call.function().declared.returns.data_type(), batch.num_rows()),
                });
            }
            extended.push_back(RecordBatch::try_new(self.schema.clone(), columns)?);
        }
        self.query.metrics().add(Counter::Slices, usize::from(!extended.is_empty()));
        for (shown, (_, counter)) in self.shown.iter().zip(SHOWN) {
            shown.add(self.query.metrics().get(counter) as usize - shown.value());
        }
        Ok(extended)
    }
}

/// `None` if no row of the batch needs the call.
fn bind(call: &Call, latest: &[Latest], batch: &RecordBatch) -> Result<Option<Bound>> {
    let guard = call.guard.as_ref().map(|guard| guard.evaluate(batch)?.into_array(batch.num_rows())).transpose()?;
    let guard = guard.as_ref().map(|guard| guard.as_boolean()).filter(|guard| guard.true_count() < batch.num_rows());
    if guard.map_or(batch.num_rows(), BooleanArray::true_count) == 0 {
        return Ok(None);
    }
    let needed = guard.map_or_else(|| Ok(batch.clone()), |guard| filter_record_batch(batch, guard))?;
    let values: Vec<_> =
        call.args.iter().zip(latest).map(|(arg, latest)| latest.evaluate(arg, &needed)).try_collect()?;
    let fields = call.args.iter().map(|arg| arg.return_field(batch.schema_ref())).try_collect()?;
    let constant =
        !call.function().does(Work::Writes) && values.iter().all(|value| matches!(value, ColumnarValue::Scalar(_)));
    let mut next = (0..).map(|row| if constant { 0 } else { row });
    let rows = match guard {
        Some(guard) => Some(guard.iter().map(|needed| needed?.then(|| next.next())?).collect()),
        None => constant.then(|| UInt32Array::from_value(0, batch.num_rows())),
    };
    let function = call.function();
    let derives = matches!(function.body, Body::Computes(_)) && makes_rasters(function) && guard.is_none();
    let repeatable = (constant || derives).then(|| values.clone());
    Ok(Some(Bound { args: arguments(function.clone(), values, fields, needed.num_rows())?, repeatable, rows }))
}

fn makes_rasters(function: &Function) -> bool {
    is_raster(function.declared.returns.data_type())
}
