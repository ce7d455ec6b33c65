//! The steps over any number of layers, which read them a few at a time.

use std::collections::VecDeque;

use sedonaj_model::{PixelBuffer, Recipe, Result, Tile, Window};

use super::job::{Job, Operation, Want, doubles, input_bytes, parts};
use crate::derived::composite::{Running, Statistic, median};
use crate::derived::mosaic::Mosaic;

const MOST_LAYERS_AT_ONCE: usize = 64;
/// However small a window is, reading it holds a block of about this many pixels.
const BLOCK_PIXELS: usize = 512 * 512;

/// How many layers to read at once, within a quarter of the allowance.
fn layers_at_once(recipe: &Recipe, window: Window, allowance: usize) -> usize {
    let size = recipe.layers.first().map_or(1, |layer| layer.band.pixel_type.size());
    (allowance / 4 / (window.pixels().max(BLOCK_PIXELS) * size)).clamp(1, MOST_LAYERS_AT_ONCE)
}

fn next_batch(waiting: &mut VecDeque<Want>, at_once: usize) -> Vec<Want> {
    waiting.drain(..at_once.min(waiting.len())).collect()
}

pub struct Mosaicking;

impl Operation for Mosaicking {
    fn footprint(&self, recipe: &Recipe, window: Window, _: usize) -> (usize, usize) {
        (doubles(window, 1), input_bytes(recipe, window).min(doubles(window, 1)))
    }

    fn start<'a>(&'a self, recipe: &'a Recipe, window: Window, _: usize) -> Result<Box<dyn Job + 'a>> {
        let mosaic = Mosaic::new(window, recipe.pixel_type, recipe.nodata)?;
        Ok(Box::new(Underlay { mosaic, waiting: parts(recipe, window).collect() }))
    }
}

impl Operation for Statistic {
    fn footprint(&self, recipe: &Recipe, window: Window, allowance: usize) -> (usize, usize) {
        let inputs = input_bytes(recipe, window);
        let own = if *self == Self::Median { doubles(window, 1) + inputs.min(allowance) } else { doubles(window, 3) };
        (own, inputs.min(allowance / 4))
    }

    fn start<'a>(&'a self, recipe: &'a Recipe, window: Window, allowance: usize) -> Result<Box<dyn Job + 'a>> {
        if *self == Self::Median {
            return Ok(Box::new(Median::new(recipe, window, allowance)?));
        }
        let (waiting, at_once) = (parts(recipe, window).collect(), layers_at_once(recipe, window, allowance));
        Ok(Box::new(Reduce { running: Running::new(*self, window)?, waiting, at_once }))
    }
}

/// Reads of each layer only the box that earlier ones have left open.
struct Underlay {
    mosaic: Mosaic,
    waiting: VecDeque<Want>,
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

struct Reduce {
    running: Running,
    waiting: VecDeque<Want>,
    at_once: usize,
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
struct Median<'a> {
    recipe: &'a Recipe,
    window: Window,
    strip: Window,
    strip_height: i64,
    waiting: VecDeque<Want>,
    at_once: usize,
    stack: Vec<Tile>,
    pixels: PixelBuffer,
}

impl<'a> Median<'a> {
    fn new(recipe: &'a Recipe, window: Window, allowance: usize) -> Result<Self> {
        let row_bytes = |(layer, part): Want| {
            let band = &recipe.layers[layer].band;
            part.width as usize * (band.pixel_type.size() + usize::from(band.mask.is_some()))
        };
        let most_rows = (allowance / parts(recipe, window).map(row_bytes).sum::<usize>().max(1)).max(1);
        let strips = (window.height as usize).div_ceil(most_rows);
        Ok(Self {
            recipe,
            window,
            strip: Window { height: 0, ..window },
            strip_height: (window.height as usize).div_ceil(strips) as i64,
            waiting: VecDeque::new(),
            at_once: layers_at_once(recipe, window, allowance),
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
            self.waiting = parts(self.recipe, self.strip).collect();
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
