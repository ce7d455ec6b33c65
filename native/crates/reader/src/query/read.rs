//! Reading windows of planes as tiles.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::{Either, Itertools};
use sedonaj_model::{Band, Block, Region, Result, Tile, Window};
use smallvec::SmallVec;

use super::fetch::Need;
use super::recipes::{CELL_PIXELS, room_of};
use super::resolved::Resolved;
use super::scan::MOST_KEPT_BYTES;
use crate::cache::Retention;
use crate::{Access, Counter, Query};

/// About as many pixels as cost what one more request does.
const PIXELS_PER_REQUEST: i64 = 1024;
const MOST_CELLS_AT_ONCE: i64 = 3;
/// A window with no side so long is taken for a point's or a small zone's.
const LEAST_PASSING_SIDE: i64 = 128;

/// The parts of a read that lie in one block or cell of one source.
struct Cell {
    source: Arc<Resolved>,
    region: Region,
    /// Each with the index of its window.
    parts: Vec<(usize, Region)>,
}

impl Query {
    /// A tile, with its mask, for each window of a plane, loaded or not. Windows lie inside their
    /// planes and are not empty. A tile inside one block shares that block's memory.
    pub async fn read(&self, windows: &[(&Band, Window)]) -> Result<Vec<Tile>> {
        let masks = windows.iter().filter_map(|(plane, window)| Some((plane.mask.as_deref()?, *window)));
        let mut tiles = self.read_unmasked(&windows.iter().copied().chain(masks).collect_vec()).await?;
        let masks = tiles.split_off(windows.len());
        let masked = tiles.iter_mut().zip(windows).filter(|(_, (plane, _))| plane.mask.is_some());
        masked.zip(masks).for_each(|((tile, _), mask)| tile.mask = Some(Box::new(mask)));
        Ok(tiles)
    }

    async fn read_unmasked(&self, windows: &[(&Band, Window)]) -> Result<Vec<Tile>> {
        let sources = self.resolve(&windows.iter().map(|(plane, _)| *plane).collect_vec()).await?;
        // A small result may draw on far more than is worth keeping.
        let has_read_much = self.depth > 0 && self.metrics().get(Counter::BytesDecoded) > 2 * MOST_KEPT_BYTES as u64;
        let (mut needs, users) = (Vec::new(), &self.shared.sources.users);
        let mut needs_of: Vec<SmallVec<[usize; 2]>> = vec![SmallVec::new(); windows.len()];
        let is_piled = sources.iter().flatten().any(|source| source.layout.is_piled);
        let mut room = if is_piled { room_of(self).min(self.shared.cache.capacity()) } else { 0 };
        for cell in cells(windows, &sources) {
            let widens = self.widens(&cell, windows, &mut room);
            let merged = if widens { Some(cell.region.clone()) } else { self.merged(&cell) };
            let usual = match self.retention {
                Retention::Keep if has_read_much => Retention::Passing,
                Retention::Again if cell.source.identity.computed => Retention::Passing,
                other => other,
            };
            let whole = cell.parts.iter().filter(|(_, part)| usual < Retention::Keep && *part == cell.region);
            let other_users = |(window, _): &(usize, Region)| match self.depth {
                0 => 0,
                _ => users.of_plane(windows[*window].0).saturating_sub(whole.clone().count()),
            };
            let retention = match whole.clone().next().map(other_users) {
                // The next such cell's layers would push it out of those that pass.
                None if widens && pixels(&cell.region.shape) > CELL_PIXELS.1 => Retention::Keep,
                None => usual,
                Some(0) => Retention::Once,
                Some(1) => Retention::Passing,
                Some(_) => Retention::Shared,
            };
            let mut known: HashMap<&Region, usize> = HashMap::default();
            let mut add = |region: &Region| {
                needs.push(Need { source: cell.source.clone(), region: region.clone(), retention });
                needs.len() - 1
            };
            let shared = merged.as_ref().map(&mut add);
            for (window, part) in &cell.parts {
                needs_of[*window].push(shared.unwrap_or_else(|| *known.entry(part).or_insert_with(|| add(part))));
            }
        }
        let blocks = self.fetch(&needs).await?;
        let tile = |(&(plane, window), needs): (&(&Band, Window), SmallVec<[usize; 2]>)| match needs[..] {
            [] => plane.unmasked_tile(window),
            [need] => Tile::from_block(plane, window, &blocks[need]),
            _ => {
                let blocks = needs.iter().map(|&need| &blocks[need]).collect_vec();
                let whole = Block::assemble(&blocks, plane.source_region(&window), plane.pixel_type)?;
                Tile::from_block(plane, window, &whole)
            }
        };
        windows.iter().zip(needs_of).map(tile).collect()
    }

    /// Whether to ask only for the wanted pixels of a cell: it is a few long lines, which would be copied and cached for
    /// each of many bands. A recipe would come back for the rest.
    pub(super) fn spares_cells_of(&self, source: &Resolved) -> bool {
        const FEW_LINES: i64 = 32;
        self.depth == 0
            && source.has_siblings()
            && matches!(&source.layout.access, Access::Windows(Some(cell)) if cell[0] <= FEW_LINES)
    }

    /// Whether to compute all of a series' cell, because a pass over it has come to a part. That takes from `room`, and
    /// is done once: a cell that the cache has let go is asked for in parts.
    fn widens(&self, cell: &Cell, windows: &[(&Band, Window)], room: &mut usize) -> bool {
        let is_long = |(window, _): &(usize, Region)| {
            let Window { width, height, .. } = windows[*window].1;
            width.max(height) >= LEAST_PASSING_SIDE
        };
        let is_passing = self.depth > 0 || self.retention == Retention::Passing;
        if !(cell.source.layout.is_piled && is_passing && cell.parts.iter().any(is_long)) {
            return false;
        }
        let left = cell.region.bytes(cell.source.source.pixel_type).ok().and_then(|bytes| room.checked_sub(bytes));
        let left = left.filter(|_| cell.source.widened.lock().insert(cell.region.start.clone()));
        left.map(|left| *room = left).is_some()
    }

    /// The one region to fetch for all parts of a cell, unless they are better fetched apart.
    fn merged(&self, cell: &Cell) -> Option<Region> {
        let access = &cell.source.layout.access;
        if matches!(access, Access::Blocks(_) | Access::Windows(Some(_))) && !self.spares_cells_of(&cell.source) {
            return Some(cell.region.clone());
        }
        let pixels = |region: &Region| pixels(&region.shape);
        let parts = || cell.parts.iter().map(|(_, part)| part);
        let union = parts().cloned().reduce(|union, part| union.union(&part))?;
        let apart = parts()
            .map(|part| pixels(part).saturating_mul(2).saturating_add(PIXELS_PER_REQUEST))
            .fold(0, i64::saturating_add);
        if pixels(&union) > apart - PIXELS_PER_REQUEST {
            return None;
        }
        match access {
            // A whole cell uses its inputs' blocks up, so that they need not be cached.
            Access::Computed { .. } if pixels(&union) / 15 >= pixels(&cell.region) / 16 => Some(cell.region.clone()),
            Access::Computed { .. } => Some(union),
            _ => (union.bytes(cell.source.source.pixel_type).ok()? <= self.budget()).then_some(union),
        }
    }
}

fn pixels(shape: &[i64]) -> i64 {
    shape.iter().fold(1, |pixels, &length| pixels.saturating_mul(length))
}

fn cells(windows: &[(&Band, Window)], sources: &[Option<Arc<Resolved>>]) -> Vec<Cell> {
    let mut cells: Vec<Cell> = Vec::new();
    let mut places = HashMap::default();
    let mut latest = 0;
    for (index, ((plane, window), source)) in windows.iter().zip(sources).enumerate() {
        let Some(source) = source else { continue };
        let region = plane.source_region(window);
        // A scan brings many windows of one block in a row.
        if let Some(cell) =
            cells.get_mut(latest).filter(|cell| Arc::ptr_eq(&cell.source, source) && cell.region.contains(&region))
        {
            cell.parts.push((index, region));
            continue;
        }
        let shape = &source.source.shape;
        let blocks = || region.blocks(source.block_shape().unwrap_or(shape), shape);
        // Cut at each level of a chain, a window with a halo would fall into ever more pieces, and a square of strips
        // into one for each row.
        let most_pixels = |cell: &[i64]| match pixels(cell).saturating_mul(MOST_CELLS_AT_ONCE) {
            most if region.shape.last() < cell.last() => most.max(CELL_PIXELS.1),
            most => most,
        };
        let stays_whole = matches!(&source.layout.access, Access::Computed { cell, is_strict: false }
            if pixels(&region.shape) <= most_pixels(cell)
                && region.shape.iter().rev().skip(2).all(|&length| length == 1)
                && blocks().nth(1).is_some());
        for block in if stays_whole { Either::Left(std::iter::once(region.clone())) } else { Either::Right(blocks()) } {
            let part = block.intersection(&region);
            latest = *places.entry((Arc::as_ptr(source), block.clone())).or_insert_with(|| {
                cells.push(Cell { source: source.clone(), region: block, parts: Vec::new() });
                cells.len() - 1
            });
            cells[latest].parts.extend(part.map(|part| (index, part)));
        }
    }
    cells
}
