//! The steps over any number of layers, which read them a few at a time.

use std::collections::VecDeque;

use sedonaj_kernels::derived::composite::{Running, Statistic, median};
use sedonaj_kernels::derived::mosaic::Mosaic;
use sedonaj_model::{PixelBuffer, Result, Tile, Window};

use super::{Job, Plan, Want};

const MOST_LAYERS_AT_ONCE: usize = 64;
/// However small a window is, reading it holds a block of about this many pixels.
const BLOCK_PIXELS: usize = 512 * 512;

/// How many layers to read at once, within a quarter of the allowance.
fn layers_at_once(plan: &Plan, window: Window, allowance: usize) -> usize {
    let size = plan.recipe.layers.first().map_or(1, |layer| layer.band.pixel_type.size());
    (allowance / 4 / (window.pixels().max(BLOCK_PIXELS) * size)).clamp(1, MOST_LAYERS_AT_ONCE)
}

fn next_batch(waiting: &mut VecDeque<Want>, at_once: usize) -> Vec<Want> {
    waiting.drain(..at_once.min(waiting.len())).collect()
}

/// Reads of each layer only the box that earlier ones have left open.
pub(super) struct Underlay {
    mosaic: Mosaic,
    waiting: VecDeque<Want>,
}

impl Underlay {
    pub fn new(plan: &Plan, window: Window) -> Result<Self> {
        Ok(Self {
            mosaic: Mosaic::new(window, plan.recipe.pixel_type, plan.recipe.nodata)?,
            waiting: plan.parts(window).collect(),
        })
    }
}

impl Job for Underlay {
    /// Layers side by side are read together. One under another waits, as it may not be needed.
    fn wants(&mut self) -> Vec<Want> {
        let mut wants: Vec<Want> = Vec::new();
        while let Some(&(layer, part)) = self.waiting.front().filter(|_| wants.len() < MOST_LAYERS_AT_ONCE) {
            match self.mosaic.gap(&part) {
                Some(gap) if wants.iter().any(|(_, wanted)| wanted.intersection(&gap).is_some()) => break,
                gap => wants.extend(gap.map(|gap| (layer, gap))),
            }
            self.waiting.pop_front();
        }
        wants
    }

    fn take(&mut self, tiles: Vec<(usize, Tile)>) -> Result<()> {
        tiles.iter().for_each(|(_, tile)| self.mosaic.underlay(tile));
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<PixelBuffer> {
        Ok(self.mosaic.finish())
    }
}

pub(super) struct Reduce {
    running: Running,
    waiting: VecDeque<Want>,
    at_once: usize,
}

impl Reduce {
    pub fn new(plan: &Plan, statistic: Statistic, window: Window, allowance: usize) -> Result<Self> {
        let at_once = layers_at_once(plan, window, allowance);
        Ok(Self { running: Running::new(statistic, window)?, waiting: plan.parts(window).collect(), at_once })
    }
}

impl Job for Reduce {
    fn wants(&mut self) -> Vec<Want> {
        next_batch(&mut self.waiting, self.at_once)
    }

    fn take(&mut self, tiles: Vec<(usize, Tile)>) -> Result<()> {
        tiles.iter().for_each(|(_, tile)| self.running.add(tile));
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<PixelBuffer> {
        Ok(self.running.finish())
    }
}

/// Works in strips of as many rows as let the whole stack fit the allowance.
pub(super) struct Median<'a> {
    plan: &'a Plan,
    window: Window,
    strip: Window,
    strip_height: i64,
    waiting: VecDeque<Want>,
    at_once: usize,
    stack: Vec<Tile>,
    pixels: PixelBuffer,
}

impl<'a> Median<'a> {
    pub fn new(plan: &'a Plan, window: Window, allowance: usize) -> Result<Self> {
        let row_bytes = |(layer, part): Want| {
            let band = &plan.recipe.layers[layer].band;
            part.width as usize * (band.pixel_type.size() + usize::from(band.mask.is_some()))
        };
        let most_rows = (allowance / plan.parts(window).map(row_bytes).sum::<usize>().max(1)).max(1);
        let strips = (window.height as usize).div_ceil(most_rows);
        Ok(Self {
            plan,
            window,
            strip: Window { height: 0, ..window },
            strip_height: (window.height as usize).div_ceil(strips) as i64,
            waiting: VecDeque::new(),
            at_once: layers_at_once(plan, window, allowance),
            stack: Vec::new(),
            pixels: PixelBuffer::filled(window.pixels(), f64::NAN)?,
        })
    }
}

impl Job for Median<'_> {
    fn wants(&mut self) -> Vec<Want> {
        while self.waiting.is_empty() && self.strip.rows().end < self.window.rows().end {
            let top = self.strip.rows().end;
            self.strip =
                Window::spanning(self.window.columns(), top..self.window.rows().end.min(top + self.strip_height));
            self.waiting = self.plan.parts(self.strip).collect();
        }
        next_batch(&mut self.waiting, self.at_once)
    }

    fn take(&mut self, tiles: Vec<(usize, Tile)>) -> Result<()> {
        if !self.waiting.is_empty() {
            return tiles.iter().try_for_each(|(_, tile)| detached(tile).map(|tile| self.stack.push(tile)));
        }
        self.stack.extend(tiles.into_iter().map(|(_, tile)| tile));
        let start = ((self.strip.y - self.window.y) * self.window.width) as usize;
        median(&self.stack, self.strip, &mut self.pixels.pixels_mut()[start..]);
        self.stack.clear();
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<PixelBuffer> {
        Ok(self.pixels)
    }
}

/// A copy, which lets go of the rest of the tile's block.
fn detached(tile: &Tile) -> Result<Tile> {
    let mut copy = Tile::new(tile.window, tile.pixel_type, tile.nodata, tile.to_pixels()?);
    copy.mask = tile.mask.as_deref().map(detached).transpose()?.map(Box::new);
    Ok(copy)
}
