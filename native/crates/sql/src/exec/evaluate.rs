//! Evaluating calls side by side: one load for all loads, and one scan for all block functions.

use arrow::array::{Array, ArrayRef};
use futures::future::try_join_all;
use itertools::Itertools;
use sedonaj_functions::function::{Args, Body};
use sedonaj_functions::load_together;
use sedonaj_model::Result;
use sedonaj_reader::Query;
use sedonaj_store::tasks;

/// Fewer rows are not worth a task of their own.
const LEAST_CHUNK_ROWS: usize = 32;

/// A result for each call, in order.
pub async fn evaluate(calls: Vec<Args>, query: &Query) -> Result<Vec<ArrayRef>> {
    let group = |args: &Args| match args.function().body {
        Body::Loads => 0,
        Body::Blocks(_) => 1,
        Body::Computes(_) | Body::Awaits(..) => 2,
    };
    let members = |wanted: usize| calls.iter().filter(|args| group(args) == wanted).cloned().collect_vec();
    // Loads are counted block by block as they arrive.
    let sizes: Vec<usize> =
        calls.iter().map(|args| if group(args) == 0 { Ok(0) } else { args.estimated_total() }).try_collect()?;
    let room = query
        .memory()
        .reserve(sizes.iter().copied().fold(0, usize::saturating_add), "the results of a function")
        .await?;

    let others = try_join_all(members(2).into_iter().map(|args| alone(args, query.clone())));
    let all = async { futures::try_join!(load_together(members(0), query), scan_together(members(1), query), others) };
    let mut results = <[_; 3]>::from(room.spend(all).await?).map(Vec::into_iter);
    let in_order = calls.iter().zip(sizes).filter_map(|(args, size)| Some((results[group(args)].next()?, size)));
    Ok(in_order.map(|(result, size)| if size == 0 { result } else { room.attach_to_array(&result) }).collect())
}

async fn alone(args: Args, query: Query) -> Result<ArrayRef> {
    let function = args.function().clone();
    let result = match &function.body {
        Body::Computes(compute) => compute(&args),
        Body::Awaits(body, _) => body(args, query).await,
        Body::Loads | Body::Blocks(_) => unreachable!("these are evaluated together"),
    };
    result.map_err(|error| error.within(&function.declared.name))
}

async fn scan_together(calls: Vec<Args>, query: &Query) -> Result<Vec<ArrayRef>> {
    if calls.is_empty() {
        return Ok(Vec::new());
    }
    let parts = (2 * tasks::workers()).div_ceil(calls.len());
    let chunks_of = |args: &Args| {
        let rows = args.rows().div_ceil(parts).max(LEAST_CHUNK_ROWS);
        (0..args.rows()).step_by(rows).map(|first| args.slice(first, rows.min(args.rows() - first))).collect_vec()
    };
    let chunks = calls.iter().map(chunks_of).collect_vec();
    let counts = chunks.iter().map(Vec::len).collect_vec();
    let plan = |args: Args| async move {
        let Body::Blocks(plan) = &args.function().body else { unreachable!("only block functions are scanned") };
        plan(&args).map_err(|error| error.within(&args.function().declared.name))
    };
    let plans = tasks::all(chunks.into_iter().flatten().map(plan).collect_vec(), usize::MAX).await?;
    let (block_tasks, finishers): (Vec<_>, Vec<_>) = plans.into_iter().map(|plan| (plan.tasks, plan.finish)).unzip();
    query.scan(block_tasks.into_iter().flatten().collect()).await?;
    let results =
        tasks::all(finishers.into_iter().map(|finish| async move { finish() }).collect_vec(), usize::MAX).await?;
    let mut results = results.iter().map(|result| result as &dyn Array);
    counts.into_iter().map(|count| Ok(arrow::compute::concat(&results.by_ref().take(count).collect_vec())?)).collect()
}
