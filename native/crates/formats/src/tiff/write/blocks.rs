//! Reading, reducing and compressing every block of an image, on all cores.
//!
//! Each block is halved into its quarter of the overview block above it, and whoever adds the last
//! quarter goes on with that block. Blocks are taken row by row, as most sources are stored, but within
//! squares taken in Z order, so that few overview blocks are unfinished however wide the raster is.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::try_join_all;
use itertools::Itertools;
use parking_lot::Mutex;
use sedonaj_model::Result;
use sedonaj_reader::{Access, Counter, Query};
use sedonaj_store::tasks;

use super::codec::Encoder;
use super::image::{Image, Level, Position};
use super::overview::Unfinished;
use super::samples::Pixels;
use super::spool::{Spool, Ticket};

/// The most that one row of a square's blocks takes.
const SQUARE_ROW_BYTES: usize = 32 << 20;
/// How many read at once from a source that mostly makes them wait.
const WAITING_WORKERS: usize = 32;

/// All blocks of an image, compressed.
pub(super) struct Blocks {
    pub spool: Spool,
    /// By level; within it, by block in reading order and then by part.
    pub tickets: Vec<Vec<Ticket>>,
}

struct Work {
    image: Arc<Image>,
    query: Query,
    /// Neighbouring blocks of a row that are read together.
    runs: Mutex<Box<dyn Iterator<Item = Vec<Position>> + Send>>,
    unfinished: Mutex<HashMap<Position, Arc<Mutex<Unfinished>>>>,
    spool: Spool,
    tickets: Mutex<Vec<Vec<Ticket>>>,
}

pub(super) fn working_bytes(image: &Image) -> usize {
    4 * image.block_bytes() + unfinished_bytes(image, square_side(image, SQUARE_ROW_BYTES))
}

fn unfinished_bytes(image: &Image, side: i64) -> usize {
    let at_level = |(level, size): (usize, &Level)| (size.columns.min(side >> level) as usize + 1).min(size.blocks());
    image.levels.iter().enumerate().skip(1).map(at_level).sum::<usize>() * image.block_bytes()
}

/// In blocks, and a power of two.
fn square_side(image: &Image, row_bytes: usize) -> i64 {
    1 << (row_bytes / image.block_bytes()).max(1).ilog2()
}

pub(super) async fn encode(image: Arc<Image>, spool: Spool, query: &Query) -> Result<Blocks> {
    let (query, level, block_bytes) = (query.streaming(), image.levels[0], image.block_bytes());
    let room = query.budget().min(2 * SQUARE_ROW_BYTES);
    let side = square_side(&image, room / 2);
    let plane = &*image.samples.planes[0];
    let source = query.layouts(&[plane]).await?.remove(0);
    let waits = source.as_ref().is_some_and(|source| source.remote || matches!(source.access, Access::Windows(_)));
    // A strip of the source is then decoded once for all the blocks that it crosses.
    let run = match source.as_ref().and_then(|source| source.access.block_shape()) {
        Some(shape) => shape[plane.plane_axes().1.source_axis] / image.block_width,
        _ => 1,
    };
    let run = run.clamp(1, side.min(level.columns));
    let worker_bytes = (run as usize + 2) * block_bytes;
    let cores = tasks::workers();
    let workers = if waits { WAITING_WORKERS.min(room / worker_bytes).max(cores) } else { cores };
    let workers = workers.min(query.budget() / worker_bytes).min(level.blocks()).max(1);
    let bytes = workers * 2 * block_bytes + unfinished_bytes(&image, side);
    let room = query.memory().reserve(bytes, "writing a TIFF").await?;

    query.metrics().add(Counter::WindowsPlanned, level.blocks());
    let tickets = image.levels.iter().map(|level| vec![Ticket::default(); level.blocks() * image.parts()]).collect();
    let runs = Mutex::new(Box::new(runs(level, side, run)) as _);
    let work = Arc::new(Work { image, query, runs, unfinished: Mutex::default(), spool, tickets: Mutex::new(tickets) });
    room.spend(async { try_join_all((0..workers).map(|_| tasks::spawn(work.clone().run())).collect_vec()).await })
        .await?;
    let work = Arc::into_inner(work).expect("every worker has ended");
    Ok(Blocks { spool: work.spool, tickets: work.tickets.into_inner() })
}

fn runs(level: Level, side: i64, run: i64) -> impl Iterator<Item = Vec<Position>> + Send {
    let steps = |length: i64| (0..length).step_by(side as usize);
    let spread = |index: i64| (0..31).fold(0, |bits, bit| bits | (index >> bit & 1) << (2 * bit));
    let squares = steps(level.rows).cartesian_product(steps(level.columns));
    squares.sorted_by_cached_key(|&(top, left)| spread(top) << 1 | spread(left)).flat_map(move |(top, left)| {
        let right = level.columns.min(left + side);
        let starts = (top..level.rows.min(top + side)).cartesian_product((left..right).step_by(run as usize));
        starts.map(move |(row, first)| {
            (first..right.min(first + run)).map(|column| Position { level: 0, column, row }).collect()
        })
    })
}

impl Work {
    async fn run(self: Arc<Self>) -> Result<()> {
        let mut encoder = Encoder::new(self.image.compression)?;
        let samples = &self.image.samples;
        while let Some(run) = self.next_run() {
            let windows = run.iter().flat_map(|&position| samples.planes.iter().map(move |plane| (&**plane, position)));
            let windows = windows.map(|(plane, position)| (plane, self.image.window(position))).collect_vec();
            let mut tiles = self.query.read(&windows).await?.into_iter();
            for position in run {
                let mut next = Some((position, samples.pixels(tiles.by_ref().take(samples.planes.len()).collect())?));
                while let Some((position, pixels)) = next {
                    self.store(position, &pixels, &mut encoder)?;
                    next = self.reduce(position, &pixels)?;
                    tokio::task::yield_now().await;
                }
                self.query.metrics().add(Counter::WindowsVisited, 1);
            }
        }
        Ok(())
    }

    fn next_run(&self) -> Option<Vec<Position>> {
        self.runs.lock().next()
    }

    fn store(&self, Position { level, column, row }: Position, pixels: &Pixels, encoder: &mut Encoder) -> Result<()> {
        let image = &*self.image;
        let first = (row * image.levels[level].columns + column) as usize * image.parts();
        let keep = |part: usize, bytes: &[u8]| {
            self.spool.put(bytes).map(|ticket| self.tickets.lock()[level][first + part] = ticket)
        };
        for (part, planes) in pixels.planes.chunks(pixels.planes.len() / image.plane_groups()).enumerate() {
            keep(part, encoder.block(image, planes)?)?;
        }
        pixels.mask.as_ref().map_or(Ok(()), |mask| keep(image.plane_groups(), encoder.mask(image, mask)?))
    }

    /// Adds a block to the overview block above it, and gives that one if it is now whole.
    fn reduce(&self, position: Position, pixels: &Pixels) -> Result<Option<(Position, Pixels)>> {
        let above = Position { level: position.level + 1, column: position.column / 2, row: position.row / 2 };
        if above.level == self.image.levels.len() {
            return Ok(None);
        }
        let block = self.unfinished.lock().entry(above).or_default().clone();
        let whole = block.lock().add(&self.image, above, pixels)?;
        if whole.is_some() {
            self.unfinished.lock().remove(&above);
        }
        Ok(whole.map(|pixels| (above, pixels)))
    }
}
