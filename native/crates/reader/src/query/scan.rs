//! Running block tasks: each block is read once, for all the tasks that touch it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::HashMap;
use futures::future::try_join_all;
use itertools::Itertools;
use sedonaj_model::memory::Reservation;
use sedonaj_model::{Band, BlockTask, Cut, Error, Result, Shape, Window};
use sedonaj_store::tasks;
use tokio::sync::Semaphore;

use super::resolved::Resolved;
use crate::cache::Retention;
use crate::{Access, Counter, Layout, Query};

/// A bundle is read with one call per loader. A local one should stay in the processor's cache; a
/// remote one should let neighbouring ranges merge.
const LOCAL_BUNDLE_BYTES: usize = 256 << 10;
const REMOTE_BUNDLE_BYTES: usize = 4 << 20;
/// Past this, even the bands of one block go in several bundles.
const LARGEST_BUNDLE_BYTES: usize = 16 << 20;
const WAITING_BUNDLES: usize = 128;
/// A larger scan does not fill the cache.
pub(super) const MOST_KEPT_BYTES: usize = 32 << 20;
/// The side of the cells that spread a source without blocks over the cores.
const NEIGHBOURHOOD: i64 = 512;

/// One window of one task.
struct Piece {
    /// The file, the block in it, and the band. Sorting by this brings together what is read together.
    place: (usize, [i64; 3], usize),
    task: usize,
    index: usize,
    window: Window,
    /// What reading it loads; once for all pieces of its place if `shares_block`.
    bytes: usize,
    shares_block: bool,
    remote: bool,
}

struct Bundle {
    pieces: Range<usize>,
    bytes: usize,
}

struct Scan {
    query: Query,
    tasks: Arc<Vec<Arc<dyn BlockTask>>>,
    pieces: Vec<Piece>,
    bundles: Vec<Bundle>,
    next: AtomicUsize,
    /// In bytes, of which there are `budget`.
    in_flight: Semaphore,
    budget: usize,
    /// What the tasks keep between visits.
    held: Reservation,
}

impl Query {
    /// Visits every window of every task, on all cores, holding no more pixels than the budget.
    pub async fn scan(&self, tasks: Vec<Arc<dyn BlockTask>>) -> Result<()> {
        let sources = self.resolve(&tasks.iter().map(|task| &*task.planes()[0]).collect_vec()).await?;
        let at_once = |source: &Arc<Resolved>| match source.layout {
            Layout { remote: true, .. } => WAITING_BUNDLES,
            // Other threads decode these.
            Layout { access: Access::Windows(_), .. } => 3 * tasks::workers(),
            _ => 0,
        };
        let at_once = sources.iter().flatten().map(at_once).fold(tasks::workers() + 1, usize::max);
        let tasks = Arc::new(tasks);
        let pieces = plan(&tasks, sources, self).await?;
        let bundles = bundle(&pieces, self.budget());
        self.metrics().add(Counter::WindowsPlanned, pieces.len());

        let mut query = self.clone();
        if bundles.iter().map(|bundle| bundle.bytes).fold(0, usize::saturating_add) > MOST_KEPT_BYTES {
            query.retention = Retention::Once;
        }
        let budget = self.budget().min(u32::MAX as usize);
        let scan = Arc::new(Scan {
            query,
            tasks,
            pieces,
            bundles,
            next: AtomicUsize::new(0),
            in_flight: Semaphore::new(budget),
            budget,
            held: self.memory().force_reserve(0),
        });
        match scan.bundles.len().min(at_once) {
            0 | 1 => scan.work().await,
            workers => {
                try_join_all((0..workers).map(|_| tasks::spawn(scan.clone().work())).collect_vec()).await.map(drop)
            }
        }
    }
}

impl Scan {
    async fn work(self: Arc<Self>) -> Result<()> {
        while let Some(bundle) = self.bundles.get(self.next.fetch_add(1, Relaxed)) {
            let _permit = self.in_flight.acquire_many(bundle.bytes.min(self.budget) as u32).await;
            let pieces = &self.pieces[bundle.pieces.clone()];
            let mut windows = Vec::with_capacity(pieces.len());
            for piece in pieces {
                windows.extend(self.tasks[piece.task].planes().iter().map(|plane| (&**plane, piece.window)));
            }
            let tiles = self.query.read(&windows).await?;
            pieces.iter().for_each(|piece| self.tasks[piece.task].prefetch());
            let (mut rest, mut visited, mut grown) = (&tiles[..], 0, 0);
            for piece in pieces {
                let task = &self.tasks[piece.task];
                let own;
                (own, rest) = rest.split_at(task.planes().len());
                task.visit(piece.index, own)?;
                grown += task.take_growth();
                visited += piece.window.pixels();
                // Thousands of large zones may share one block, and a cancel must not wait for them all.
                if visited > 16 << 20 {
                    visited = 0;
                    tokio::task::yield_now().await;
                }
            }
            self.query.metrics().add(Counter::WindowsVisited, pieces.len());
            drop(tiles);
            self.charge(grown).await?;
            if self.bundles.len() > 1 {
                tokio::task::yield_now().await;
            }
        }
        Ok(())
    }

    async fn charge(&self, grown: isize) -> Result<()> {
        if grown > 0 {
            let more = self.query.memory().reserve(grown as usize, "the values that a statistic keeps").await?;
            self.held.merge(more);
        } else if grown < 0 {
            drop(self.held.split(grown.unsigned_abs()));
        }
        Ok(())
    }
}

/// The pieces of all tasks, sorted by place.
async fn plan(
    tasks: &Arc<Vec<Arc<dyn BlockTask>>>,
    sources: Vec<Option<Arc<Resolved>>>,
    query: &Query,
) -> Result<Vec<Piece>> {
    // Files and bands keep the order of the rows, whose neighbours may draw on the same ones.
    let (mut files, mut bands) = (HashMap::default(), HashMap::default());
    let with_ranks = |(task, source): (usize, Option<Arc<Resolved>>)| {
        let (file, band) = match &source {
            Some(source) => (source.dataset, source.identity.hash),
            None => (tasks[task].planes()[0].data.as_ref().map_or(0, |data| data.as_ptr().addr() as u64), 0),
        };
        ((*files.entry(file).or_insert(task), *bands.entry(band).or_insert(task)), source)
    };
    let sources = Arc::new(sources.into_iter().enumerate().map(with_ranks).collect_vec());
    let share = tasks.len().div_ceil(4 * tasks::workers()).max(8);
    let plan_share = |first: usize| {
        let (tasks, sources, query) = (tasks.clone(), sources.clone(), query.clone());
        async move {
            let mut pieces = Vec::new();
            for task in first..tasks.len().min(first + share) {
                let (ranks, source) = &sources[task];
                add_pieces(task, &*tasks[task], *ranks, source.as_deref(), &query, &mut pieces)?;
                tokio::task::consume_budget().await;
            }
            pieces.sort_by_key(|piece| piece.place);
            Ok(pieces)
        }
    };
    let shares = tasks::all((0..tasks.len()).step_by(share).map(plan_share).collect_vec(), usize::MAX).await?;
    Ok(shares.into_iter().kmerge_by(|a, b| (a.place, a.task) < (b.place, b.task)).collect())
}

fn add_pieces(
    number: usize,
    task: &dyn BlockTask,
    (file, band): (usize, usize),
    source: Option<&Resolved>,
    query: &Query,
    pieces: &mut Vec<Piece>,
) -> Result<()> {
    let (plane, budget) = (&*task.planes()[0], query.budget());
    let pixel_bytes: usize =
        task.planes().iter().map(|plane| plane.pixel_type.size() + usize::from(plane.mask.is_some())).sum();
    let window_bytes = |window: &Window| window.pixels().saturating_mul(pixel_bytes);
    let neighbourhood: Shape = smallvec::smallvec![NEIGHBOURHOOD; plane.source_shape.len()];
    let stated = source.and_then(Resolved::block_shape);
    let block = stated.unwrap_or(&neighbourhood);
    let windows = if source.is_some() && stated.is_none() {
        let uncut = task.windows(&Cut::new(plane, &plane.source_shape, true));
        let fits = uncut.iter().all(|window| window_bytes(window) <= budget.min(Band::MOST_LOADED_BYTES));
        if fits { uncut } else { task.windows(&Cut::new(plane, &strips(plane, budget / pixel_bytes), true)) }
    } else {
        task.windows(&Cut::new(plane, block, source.is_some_and(|source| query.spares_cells_of(source))))
    };
    if pieces.len() + windows.len() > Cut::MOST_WINDOWS {
        return Err(Error::query(format!(
            "one pass would read more than {} blocks; ask for less at once",
            Cut::MOST_WINDOWS
        )));
    }

    let cut = Cut::new(plane, block, false);
    let layer = source.map_or(0, |source| source.layout.layer_of(plane));
    let block_pixels = || block.iter().zip(&plane.source_shape).map(|(block, &end)| end.min(*block) as usize);
    let block_bytes = stated.map(|_| block_pixels().fold(pixel_bytes, usize::saturating_mul));
    pieces.extend(windows.into_iter().enumerate().map(|(index, window)| Piece {
        place: (file, [layer, cut.rows.cell(window.y), cut.columns.cell(window.x)], band),
        task: number,
        index,
        window,
        bytes: block_bytes.unwrap_or_else(|| window_bytes(&window)),
        shares_block: block_bytes.is_some(),
        remote: source.is_some_and(|source| source.layout.remote),
    }));
    Ok(())
}

/// A block shape of whole rows, where they fit, such that several blocks fit a budget of `pixels`.
fn strips(plane: &Band, pixels: usize) -> Shape {
    let pixels = (pixels / 4).clamp(1, 4 << 20) as i64;
    let (rows, columns) = plane.plane_axes();
    let mut block: Shape = smallvec::smallvec![1; plane.source_shape.len()];
    block[columns.source_axis] = plane.source_shape[columns.source_axis].min(pixels);
    block[rows.source_axis] = pixels / block[columns.source_axis];
    block
}

fn bundle(pieces: &[Piece], budget: usize) -> Vec<Bundle> {
    let mut bundles: Vec<Bundle> = Vec::new();
    for (index, piece) in pieces.iter().enumerate() {
        let (Some(open), Some(previous)) = (bundles.last_mut(), pieces[..index].last()) else {
            bundles.push(Bundle { pieces: 0..1, bytes: piece.bytes });
            continue;
        };
        let same_block = piece.shares_block && (previous.place.0, previous.place.1) == (piece.place.0, piece.place.1);
        let loaded_already = previous.place == piece.place && (piece.shares_block || previous.window == piece.window);
        let added = if loaded_already { 0 } else { piece.bytes };
        let most = match (same_block, piece.remote) {
            (true, _) => LARGEST_BUNDLE_BYTES,
            // Another file is another request in any case, and may as well be decoded on another core.
            (false, true) if piece.shares_block && previous.place.0 != piece.place.0 => 0,
            (false, true) => REMOTE_BUNDLE_BYTES,
            (false, false) => LOCAL_BUNDLE_BYTES,
        };
        if added == 0 || open.bytes.saturating_add(added) <= most.min(budget) {
            (open.pieces.end, open.bytes) = (index + 1, open.bytes + added);
        } else {
            bundles.push(Bundle { pieces: index..index + 1, bytes: piece.bytes });
        }
    }
    bundles
}
