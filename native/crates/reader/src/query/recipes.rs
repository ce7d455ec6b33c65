//! Computing windows of derived bands.

mod layout;
mod orders;
mod series;
mod spool;
mod teams;

use std::collections::VecDeque;
use std::sync::Arc;

use futures::future::{BoxFuture, try_join_all};
use futures::{FutureExt, StreamExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_kernels::derived::plan::{Plan, Run};
use sedonaj_model::{Block, Derivation, Error, PixelBuffer, Result, Tile};
use sedonaj_store::{redact, tasks};
use tokio::sync::Semaphore;

use self::layout::layout;
use self::spool::Spool;
use self::teams::{Team, teams};
use crate::{Claimed, Layout, LoadRequest, Query};

/// The side of a cell, where no input's blocks suggest another.
pub(crate) const CELL: i64 = 512;
/// Cells are made of whole blocks, and hold at least the first and at most the second of these pixels.
pub(super) const CELL_PIXELS: (i64, i64) = (256 * 256, 1024 * 1024);
/// What the running jobs of one depth may hold together; under a memory limit, a quarter of that.
const MOST_WORKING_BYTES: usize = 256 << 20;
const WINDOWS_AT_ONCE: usize = 16;
/// Parsing and planning so many takes a few milliseconds.
const RECIPES_PER_TASK: usize = 256;
/// Each level of recipes polls the next on its own stack, so at every so many the work moves to a new task.
const LEVELS_PER_TASK: usize = 4;

pub(super) fn layouts(sources: Vec<Arc<Claimed>>, query: Query) -> BoxFuture<'static, Result<Vec<Layout>>> {
    let of_share = |share: &[Arc<Claimed>]| {
        let (share, query) = (share.to_vec(), query.clone());
        async move { try_join_all(share.iter().map(|source| layout(source, &query)).collect_vec()).await }
    };
    let shares = sources.chunks(RECIPES_PER_TASK).map(of_share).collect_vec();
    shallow(query.depth, async { Ok(tasks::all(shares, usize::MAX).await?.concat()) })
}

pub(super) fn load(requests: Vec<LoadRequest>, query: Query) -> BoxFuture<'static, Result<Vec<Block>>> {
    shallow(query.depth, compute(requests, query))
}

fn shallow<T: Send + 'static>(
    depth: usize,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> BoxFuture<'static, Result<T>> {
    if depth.is_multiple_of(LEVELS_PER_TASK) { tasks::spawn(work.boxed()).boxed() } else { work.boxed() }
}

fn derivation(claimed: &Claimed) -> Result<&Derivation> {
    let missing = || Error::data(format!("{}: the recipe is missing from the band's format", redact(claimed.uri())));
    Ok(claimed.source.derivation().ok_or_else(missing)?)
}

async fn plan_of(source: &Claimed, query: &Query) -> Result<Arc<Plan>> {
    let (uri, read) = (source.uri(), async { Plan::new(derivation(source)?.recipe()?.clone()) });
    let plan = query.once(uri, read).await.map_err(|error| error.within(redact(uri)))?;
    if (&plan.recipe.shape, plan.recipe.pixel_type) != (&source.shape, source.pixel_type) {
        return Err(Error::data(format!("{uri}: the band's shape or pixel type is not that of its recipe")));
    }
    Ok(plan)
}

pub(super) fn room_of(query: &Query) -> usize {
    query.memory().limit().map_or(MOST_WORKING_BYTES, |limit| (limit / 4).clamp(1, MOST_WORKING_BYTES))
}

async fn compute(requests: Vec<LoadRequest>, query: Query) -> Result<Vec<Block>> {
    let (teams, room) = (teams(&requests, &query).await?, room_of(&query));
    // A job waits only for shallower ones, which have permits of their own.
    let depth = requests.first().map_or(Ok(0), |request| derivation(&request.source).map(Derivation::depth))?;
    let permits = query.once(&format!("{}:{depth}", Derivation::FORMAT), async { Ok(Semaphore::new(room)) }).await?;
    let (permits, query, requests) = (&*permits, &query, &requests);
    let run = |Team { orders: team, own_bytes, input_bytes, .. }| {
        async move {
            let held = (own_bytes + input_bytes).min(room);
            let _permit = permits.acquire_many(held as u32).await;
            let own = query.memory().reserve(own_bytes, "computing a derived raster").await?;
            // Under a tight limit, later reads could take the memory that the next one waits for.
            let reads_ahead = team.iter().all(|order| order.is_lone) && room == MOST_WORKING_BYTES;
            let ahead = input_bytes.saturating_mul(2 * tasks::workers() - 1).min(room / 2).min(room - held);
            let spare = reads_ahead.then(|| permits.try_acquire_many(ahead as u32).ok()).flatten();
            let at_once = spare.as_ref().map_or(1, |_| 1 + ahead.div_ceil(input_bytes.max(1)));
            let work = async {
                let runs = team.iter().map(|order| order.plan.start(&order.region, order.allowance)).try_collect()?;
                let query = &query.for_layers_of(requests[team[0].index].source.uri(), &team[0].plan.recipe);
                let spool = match &team[..] {
                    [order] if order.spools => Spool::of(order, at_once, query).await?,
                    _ => None,
                };
                follow(runs, at_once, spool, query).await
            };
            let pixels = own.spend(work).await?;
            try_join_all(
                team.iter().zip(pixels).map(|(order, pixels)| order.finish(pixels.into(), query)).collect_vec(),
            )
            .await
        }
        .boxed()
    };
    let teams = teams.into_iter().map(run).collect_vec();
    let done: Vec<_> = futures::stream::iter(teams).buffer_unordered(WINDOWS_AT_ONCE).try_concat().await?;
    Ok(done
        .into_iter()
        .sorted_by_key(|(index, _)| *index)
        .map(|(index, pixels)| requests[index].answer(pixels))
        .collect())
}

/// Finishes the runs, with one read for all that they want at a time. Each ends as soon as it can, and so leaves its
/// memory to the next. Only series can have several reads on their way, which other cores then make.
async fn follow(
    runs: Vec<Run<'_>>,
    reads_at_once: usize,
    spool: Option<Arc<Spool>>,
    query: &Query,
) -> Result<Vec<PixelBuffer>> {
    let mut results = runs.iter().map(|_| PixelBuffer::default()).collect_vec();
    let (mut open, mut reads) = (runs.into_iter().enumerate().collect_vec(), VecDeque::new());
    let mut tiles: Option<std::vec::IntoIter<Tile>> = None;
    loop {
        let mut wants = Vec::new();
        for (index, mut run) in std::mem::take(&mut open) {
            tiles.as_mut().map_or(Ok(()), |tiles| run.take(tiles))?;
            wants.extend(run.wants());
            match run.awaits_tiles() {
                true => open.push((index, run)),
                false => results[index] = run.finish()?,
            }
        }
        if open.is_empty() {
            return Ok(results);
        }
        let has_more = !wants.is_empty();
        if has_more || reads.is_empty() {
            let (query, spool) = (query.clone(), spool.clone());
            let read = async move {
                let windows = wants.iter().map(|(plane, window)| (&**plane, *window));
                match spool {
                    Some(spool) => windows.map(|(plane, window)| spool.tile(plane, window)).collect(),
                    None => query.read(&windows.collect_vec()).await,
                }
            };
            reads.push_back(if reads_at_once > 1 { tasks::spawn(read.boxed()).boxed() } else { read.boxed() });
        }
        // Local reads never wait, and a cancel must not have to wait for a whole stack of them.
        tokio::task::consume_budget().await;
        let is_due = !has_more || reads.len() == reads_at_once;
        tiles = match reads.pop_front_if(|_| is_due) {
            Some(read) => Some(read.await?.into_iter()),
            None => None,
        };
    }
}
