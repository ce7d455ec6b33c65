//! Evaluating block functions: each block is read once, for as many rows as there is room to plan.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::ArrayRef;
use itertools::Itertools;
use sedonaj_functions::function::{Args, BlockPlan, Body, Parsed, Planner};
use sedonaj_model::Result;
use sedonaj_model::memory::uncounted_bytes;
use sedonaj_reader::Query;
use sedonaj_store::tasks;

use super::gather::most_gathered_bytes;

/// Fewer rows are not worth a task of their own.
const LEAST_CHUNK_ROWS: usize = 32;
/// The most that planning a row is expected to take: so many bytes, and so many times those of its geometries.
const TASK_BYTES: usize = 256;
const GEOMETRY_GROWTH: usize = 4;

/// Rows of one function that are planned together.
#[derive(Default)]
struct Chunk {
    parts: Vec<Args>,
    /// For each part, the index of its call and its rows.
    origins: Vec<(usize, usize)>,
    rows: usize,
    /// What planning it may take.
    bytes: usize,
}

/// A result for each call, in order.
pub async fn scan_together(calls: Vec<Args>, query: &Query) -> Result<Vec<ArrayRef>> {
    let parsed = Arc::<Parsed>::default();
    let calls = calls.into_iter().map(|args| args.parsing_with(parsed.clone())).collect_vec();
    let most = most_gathered_bytes(query);
    let mut chunks = chunks(&calls, most).into_iter().peekable();
    let (mut results, kept) = (vec![Vec::new(); calls.len()], query.memory().force_reserve(0));
    while chunks.peek().is_some() {
        // What rows share is known only once they are planned, so each step plans no more than would fit unshared.
        let (mut plans, mut origins, held) = (Vec::new(), Vec::new(), query.memory().force_reserve(0));
        while held.bytes() <= most / 2 && chunks.peek().is_some() {
            let mut total = 0;
            let step = chunks.peeking_take_while(|chunk| {
                total += chunk.bytes;
                total <= most.max(chunk.bytes)
            });
            let start = |Chunk { parts, origins: own, .. }| {
                origins.push(own);
                async move { plan(&parts) }
            };
            let step = step.map(start).collect_vec();
            let (planned, sizes): (Vec<_>, Vec<_>) = tasks::all(step, usize::MAX).await?.into_iter().unzip();
            held.merge(query.memory().reserve(sizes.iter().sum(), "the zones and points of a function").await?);
            plans.extend(planned);
        }
        let (block_tasks, finishers): (Vec<_>, Vec<_>) =
            plans.into_iter().map(|plan| (plan.tasks, plan.finish)).unzip();
        query.scan(block_tasks.into_iter().flatten().collect()).await?;
        let finishers = finishers.into_iter().map(|finish| async move { finish() }).collect_vec();
        let finished = tasks::all(finishers, usize::MAX).await?;
        if chunks.peek().is_some() {
            drop(held);
            // Twice, since they are copied when they are joined.
            kept.merge(query.memory().reserve(2 * uncounted_bytes(&finished), "the results of a function").await?);
        }
        for (result, origins) in finished.into_iter().zip(origins) {
            let mut start = 0;
            for (call, rows) in origins {
                results[call].push(result.slice(start, rows));
                start += rows;
            }
        }
    }
    let join = |parts: &Vec<ArrayRef>| Ok(arrow::compute::concat(&parts.iter().map(AsRef::as_ref).collect_vec())?);
    results.iter().map(join).collect()
}

/// Enough for all cores, as far as there are rows.
fn chunks(calls: &[Args], most_bytes: usize) -> Vec<Chunk> {
    let count = 2 * tasks::workers();
    let (most_rows, most_bytes) = (calls.iter().map(Args::rows).sum::<usize>().div_ceil(count), most_bytes / count);
    let (mut chunks, mut open) = (Vec::<Chunk>::new(), HashMap::new());
    for (call, args) in calls.iter().enumerate() {
        let is_pooled = matches!(args.function().body, Body::Blocks(Planner::Pooled(_)));
        for (part, bytes) in cut(args, count.div_ceil(calls.len()), most_bytes) {
            let place = open.entry(Arc::as_ptr(args.function())).or_insert(chunks.len());
            let has_room = |chunk: &Chunk| chunk.rows < most_rows && chunk.bytes + bytes <= most_bytes;
            if !(is_pooled && chunks.get(*place).is_some_and(has_room)) {
                *place = chunks.len();
                chunks.push(Chunk::default());
            }
            let chunk = &mut chunks[*place];
            (chunk.rows, chunk.bytes) = (chunk.rows + part.rows(), chunk.bytes + bytes);
            chunk.origins.push((call, part.rows()));
            chunk.parts.push(part);
        }
    }
    chunks
}

/// At least so many parts of a call that has the rows for it, each with the bytes that planning it may take.
fn cut(args: &Args, parts: usize, most_bytes: usize) -> Vec<(Args, usize)> {
    let most_rows = args.rows().div_ceil(parts).max(LEAST_CHUNK_ROWS);
    let rows = args.geometry_bytes().into_iter().map(|bytes| (1, TASK_BYTES + GEOMETRY_GROWTH * bytes));
    let sizes = rows.coalesce(|chunk, row| match (chunk.0 + 1, chunk.1 + row.1) {
        (rows, bytes) if rows <= most_rows && bytes <= most_bytes => Ok((rows, bytes)),
        _ => Err((chunk, row)),
    });
    let mut end = 0;
    let slice = |(rows, bytes)| {
        end += rows;
        (args.slice(end - rows, rows), bytes)
    };
    sizes.map(slice).collect()
}

/// With the bytes that it holds.
fn plan(parts: &[Args]) -> Result<(BlockPlan, usize)> {
    let function = parts[0].function();
    let plan = match &function.body {
        Body::Blocks(Planner::Apart(plan)) => plan(&parts[0]),
        Body::Blocks(Planner::Pooled(plan)) => plan(parts),
        _ => unreachable!("only block functions are scanned"),
    };
    let plan = plan.map_err(|error| error.within(&function.declared.name))?;
    let bytes = plan.bytes + plan.tasks.iter().map(|task| task.take_growth().unsigned_abs()).sum::<usize>();
    Ok((plan, bytes))
}
