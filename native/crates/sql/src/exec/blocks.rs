//! Evaluating block functions: each block is read once, for as many rows as there is room to plan.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef};
use itertools::Itertools;
use sedonaj_functions::function::{Args, BlockPlan, Body, Parsed};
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

/// A result for each call, in order.
pub async fn scan_together(calls: Vec<Args>, query: &Query) -> Result<Vec<ArrayRef>> {
    if calls.is_empty() {
        return Ok(Vec::new());
    }
    let parsed = Arc::<Parsed>::default();
    let calls = calls.into_iter().map(|args| args.parsing_with(parsed.clone())).collect_vec();
    let (most, parts) = (most_gathered_bytes(query), 2 * tasks::workers());
    let chunks = calls.iter().map(|args| chunks(args, parts.div_ceil(calls.len()), most / parts)).collect_vec();
    let counts = chunks.iter().map(Vec::len).collect_vec();
    let mut chunks = chunks.concat().into_iter().peekable();
    let (mut results, kept) = (Vec::new(), query.memory().force_reserve(0));
    while chunks.peek().is_some() {
        // What rows share is known only once they are planned, so each step plans no more than would fit unshared.
        let (mut plans, held) = (Vec::new(), query.memory().force_reserve(0));
        while held.bytes() <= most / 2 && chunks.peek().is_some() {
            let mut total = 0;
            let step = chunks.peeking_take_while(|(_, bytes)| {
                total += bytes;
                total <= most.max(*bytes)
            });
            let step = step.map(|(args, _)| async move { plan(&args) }).collect_vec();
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
        results.extend(finished);
    }
    let mut results = results.iter().map(|result| result as &dyn Array);
    counts.into_iter().map(|count| Ok(arrow::compute::concat(&results.by_ref().take(count).collect_vec())?)).collect()
}

/// At least so many parts of a call that has the rows for it, each with the bytes that planning it may take.
fn chunks(args: &Args, parts: usize, most_bytes: usize) -> Vec<(Args, usize)> {
    let most_rows = args.rows().div_ceil(parts).max(LEAST_CHUNK_ROWS);
    let rows = args.geometry_bytes().into_iter().map(|bytes| (1, TASK_BYTES + GEOMETRY_GROWTH * bytes));
    let sizes = rows.coalesce(|chunk, row| match (chunk.0 + 1, chunk.1 + row.1) {
        (rows, bytes) if rows <= most_rows && bytes <= most_bytes => Ok((rows, bytes)),
        _ => Err((chunk, row)),
    });
    let mut end = 0;
    let cut = |(rows, bytes)| {
        end += rows;
        (args.slice(end - rows, rows), bytes)
    };
    sizes.map(cut).collect()
}

/// With the bytes that it holds.
fn plan(args: &Args) -> Result<(BlockPlan, usize)> {
    let Body::Blocks(plan) = &args.function().body else { unreachable!("only block functions are scanned") };
    let plan = plan(args).map_err(|error| error.within(&args.function().declared.name))?;
    let bytes = plan.tasks.iter().map(|task| task.take_growth().unsigned_abs()).sum();
    Ok((plan, bytes))
}
