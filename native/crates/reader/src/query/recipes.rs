//! Computing windows of derived bands.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow::buffer::Buffer;
use futures::future::{BoxFuture, try_join_all};
use futures::{FutureExt, StreamExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_kernels::derived::plan::{Plan, Run};
use sedonaj_model::step::Step;
use sedonaj_model::{Band, Block, Derivation, Error, PixelBuffer, Region, Result, Shape};
use sedonaj_store::{redact, tasks};
use tokio::sync::Semaphore;

use super::calls;
use super::stacks::is_whole_stack;
use crate::{Access, Claimed, Layout, LoadRequest, Query};

/// The side of a cell, where no input's blocks suggest another.
pub(crate) const CELL: i64 = 512;
/// Cells are made of whole blocks, and hold at least the first and at most the second of these pixels.
pub(super) const CELL_PIXELS: (i64, i64) = (256 * 256, 1024 * 1024);
/// About the side of the source that one cell of a warp draws on, so that a reduction uses all cores.
const WARPED_SIDE: f64 = 2048.0;
/// What the running jobs of one depth may hold together; under a memory limit, a quarter of that.
const MOST_WORKING_BYTES: usize = 256 << 20;
const SMALL_TEAM_BYTES: usize = 8 << 20;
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

/// There is no version, because finding one would open every input of a mosaic. So computed pixels are
/// cached for one query, and those of the inputs for longer.
async fn layout(source: &Claimed, query: &Query) -> Result<Layout> {
    let plan = plan_of(source, query).await?;
    let recipe = &plan.recipe;
    query.shared.sources.users.count(recipe);
    let reduction = plan.reduction()?;
    let leader = recipe.layers.first().filter(|layer| reduction.is_some() || layer.window() == recipe.window());
    let input = match leader {
        Some(layer) => query.layouts(&[&layer.band]).await?.remove(0).map(|layout| (&layer.band, layout)),
        None => None,
    };
    if input.as_ref().is_some_and(|(_, layout)| layout.interleaved > 1) {
        // So that the first block is loaded for all the bands that will want it.
        let file = |band: &Band| band.source.as_ref().map(|source| source.file().to_owned());
        let own = file(&recipe.layers[0].band);
        query
            .layouts(&recipe.layers.iter().map(|layer| &*layer.band).filter(|band| file(band) == own).collect_vec())
            .await?;
    }
    let (height, width) = match (reduction, &input) {
        _ if let Some(side) = plan.side() => (side, side),
        (Some(reduction), _) => {
            let side = 1 << ((WARPED_SIDE / reduction) as i64).clamp(16, CELL).ilog2();
            (side, side)
        }
        (
            _,
            Some((
                band,
                Layout {
                    access: Access::Blocks(block) | Access::Computed { cell: block, .. } | Access::Windows(Some(block)),
                    ..
                },
            )),
        ) => cell_of_blocks(band, block, plan.halo()),
        _ => (CELL, CELL),
    };
    let cell: Shape = std::iter::repeat_n(1, recipe.shape.len() - 2).chain([height, width]).collect();
    let layer = input.as_ref().map_or(0, |(band, layout)| layout.layer_of(band));
    let waits = input.is_some_and(|(_, layout)| layout.remote || matches!(layout.access, Access::Windows(_)));
    let access = match &recipe.step {
        Step::Call(call) => Access::Blocks(smallvec::smallvec![call.side; 2]),
        _ => Access::Computed { cell, is_strict: plan.side().is_some() },
    };
    Ok(Layout { layer, ..Layout::new(None, access, waits || derivation(source)?.is_remote()?) })
}

/// The height and width of a cell that uses the band's blocks up, and is large beside its halo.
fn cell_of_blocks(band: &Band, block: &[i64], halo: i64) -> (i64, i64) {
    let (rows, columns) = band.plane_axes();
    let length = |axis: usize| block[axis].min(band.source_shape[axis]).max(1);
    let (height, width) = (length(rows.source_axis), length(columns.source_axis));
    let pixels = (0..block.len()).map(length).fold(1, i64::saturating_mul);
    let blocks = (CELL_PIXELS.0 / pixels).max(1);
    let across = (((blocks * height) as f64 / width as f64).sqrt() as i64).clamp(1, blocks);
    let least_side = (32 * halo).min(CELL);
    let (tall, wide) = (height * (blocks / across).max(least_side / height), width * across.max(least_side / width));
    match CELL_PIXELS.1 / wide / height * height {
        most if most >= tall => (tall, wide),
        // Strips: as many as fit, or parts of as few as the halo is worth.
        most if most >= (8 * halo).max(1) => (most, wide),
        _ if height < CELL => {
            let tall = height * ((8 * halo).min(CELL) / height).max(1);
            (tall, wide.min(CELL * CELL / tall))
        }
        _ => (CELL, CELL),
    }
}

/// A request, by its index.
struct Order {
    index: usize,
    plan: Arc<Plan>,
    region: Region,
    allowance: usize,
    own_bytes: usize,
    all_bytes: usize,
}

fn ranks(step: &Step) -> bool {
    match step {
        Step::Series(series) => series.ranks(),
        Step::Composite(statistic) => statistic.ranks(),
        _ => false,
    }
}

impl Order {
    async fn finish(&self, pixels: Buffer, query: &Query) -> Result<(usize, Buffer)> {
        let Step::Call(call) = &self.plan.recipe.step else { return Ok((self.index, pixels)) };
        Ok((self.index, Box::pin(calls::call(call, &self.plan.recipe, &self.region, pixels, query)).await?))
    }
}

async fn compute(requests: Vec<LoadRequest>, query: Query) -> Result<Vec<Block>> {
    let room = query.memory().limit().map_or(MOST_WORKING_BYTES, |limit| (limit / 4).clamp(1, MOST_WORKING_BYTES));
    let allowance = room / tasks::workers();
    let mut orders = Vec::new();
    for (index, request) in requests.iter().enumerate() {
        let plan = plan_of(&request.source, &query).await?;
        // Each strip of a whole stack reads all its blocks again, so more cores must not make the strips thinner.
        let takes_more = ranks(&plan.recipe.step) && is_whole_stack(&plan.recipe, &request.region);
        let allowance = match takes_more.then(|| plan.footprint(request.region.window(), room).0) {
            Some(whole) if whole < room => allowance.max(whole).max(room / 2),
            Some(_) => allowance.max(room / 2),
            None => allowance,
        };
        let (own_bytes, input_bytes) = plan.footprint(request.region.window(), allowance);
        orders.push(Order {
            index,
            plan,
            region: request.region.clone(),
            allowance,
            own_bytes,
            all_bytes: own_bytes + input_bytes,
        });
    }
    // A job waits only for shallower ones, which have permits of their own.
    let depth = requests.first().map_or(Ok(0), |request| derivation(&request.source).map(Derivation::depth))?;
    let permits = query.once(&format!("{}:{depth}", Derivation::FORMAT), async { Ok(Semaphore::new(room)) }).await?;
    let (permits, query, requests) = (&*permits, &query, &requests);
    let run = |team: Vec<Order>| {
        async move {
            let held = team.iter().map(|order| order.all_bytes).sum::<usize>().min(room);
            let _permit = permits.acquire_many(held as u32).await;
            let own = query
                .memory()
                .reserve(team.iter().map(|order| order.own_bytes).sum(), "computing a derived raster")
                .await?;
            let runs = team.iter().map(|order| order.plan.start(&order.region, order.allowance));
            // Under a tight limit, later reads could take the memory that the next one waits for.
            let is_lone = matches!(&team[..], [order] if is_whole_stack(&order.plan.recipe, &order.region))
                && room == MOST_WORKING_BYTES;
            let ahead = (room / 2).min(room - held) as u32;
            let spare = is_lone.then(|| permits.try_acquire_many(ahead).ok()).flatten();
            let work = async {
                let mut runs: Vec<_> = runs.try_collect()?;
                let query = &query.for_layers_of(requests[team[0].index].source.uri(), &team[0].plan.recipe);
                match spare {
                    // A read takes up to a quarter of the allowance.
                    Some(_) => Ok(vec![reading_ahead(runs.remove(0), 2 * room / team[0].allowance, query).await?]),
                    None => in_step(runs, query).await,
                }
            };
            let pixels = own.spend(work).await?;
            try_join_all(
                team.iter().zip(pixels).map(|(order, pixels)| order.finish(pixels.into(), query)).collect_vec(),
            )
            .await
        }
        .boxed()
    };
    let teams = teams(orders, allowance).into_iter().map(run).collect_vec();
    let done: Vec<_> = futures::stream::iter(teams).buffer_unordered(WINDOWS_AT_ONCE).try_concat().await?;
    Ok(done
        .into_iter()
        .sorted_by_key(|(index, _)| *index)
        .map(|(index, pixels)| requests[index].answer(pixels))
        .collect())
}

/// Gathers the orders for one window, as far as they fit: the bands of a file may share their blocks. Small ones go
/// together in any case, so that a loader gets one call for them.
fn teams(mut orders: Vec<Order>, allowance: usize) -> Vec<Vec<Order>> {
    orders.sort_by_key(|order| (order.region.window().y, order.region.window().x));
    let (mut teams, mut bytes): (Vec<Vec<Order>>, _) = (Vec::new(), 0);
    for order in orders {
        bytes += order.all_bytes;
        match teams.last_mut() {
            Some(team)
                if bytes <= allowance
                    && (bytes <= SMALL_TEAM_BYTES || team[0].region.window() == order.region.window()) =>
            {
                team.push(order)
            }
            _ => {
                bytes = order.all_bytes;
                teams.push(vec![order]);
            }
        }
    }
    teams
}

/// Finishes the runs, with one read for all that they want at a time. Each ends as soon as it can, and so leaves its
/// memory to the next.
async fn in_step(runs: Vec<Run<'_>>, query: &Query) -> Result<Vec<PixelBuffer>> {
    let mut results = runs.iter().map(|_| PixelBuffer::default()).collect_vec();
    let (mut open, mut tiles) = (runs.into_iter().enumerate().collect_vec(), Vec::new().into_iter());
    loop {
        let mut wants = Vec::new();
        for (index, mut run) in std::mem::take(&mut open) {
            run.take(&mut tiles)?;
            match run.wants() {
                own if own.is_empty() => results[index] = run.finish()?,
                own => {
                    wants.extend(own);
                    open.push((index, run));
                }
            }
        }
        if open.is_empty() {
            return Ok(results);
        }
        // Local reads never wait, and a cancel must not have to wait for a whole stack of them.
        tokio::task::consume_budget().await;
        tiles = query.read(&wants.iter().map(|(plane, window)| (&**plane, *window)).collect_vec()).await?.into_iter();
    }
}

/// Finishes a run whose wants do not depend on its pixels, while other cores read for it.
async fn reading_ahead(mut run: Run<'_>, at_once: usize, query: &Query) -> Result<PixelBuffer> {
    let mut reads = VecDeque::new();
    loop {
        while reads.len() < at_once
            && let wants = run.wants()
            && !wants.is_empty()
        {
            let query = query.clone();
            let read =
                async move { query.read(&wants.iter().map(|(plane, window)| (&**plane, *window)).collect_vec()).await };
            reads.push_back(tasks::spawn(read.boxed()));
        }
        let Some(read) = reads.pop_front() else { return run.finish() };
        run.take(&mut read.await?.into_iter())?;
    }
}
