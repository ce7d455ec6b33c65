//! A mosaic, which reads its layers a few at a time, and only as far as it has gaps.

use std::collections::VecDeque;

use sedonaj_model::{PixelBuffer, Recipe, Result, Tile, Window};

use super::job::{Allowance, Job, MOST_LAYERS_AT_ONCE, Operation, Want, doubles, input_bytes, parts};
use crate::derived::mosaic::Mosaic;

pub struct Mosaicking;

impl Operation for Mosaicking {
    fn footprint(&self, recipe: &Recipe, window: Window, _: usize) -> (usize, usize) {
        (doubles(window, 1), input_bytes(recipe, window).min(doubles(window, 1)))
    }

    fn start<'a>(&'a self, recipe: &'a Recipe, window: Window, _: Allowance) -> Result<Box<dyn Job + 'a>> {
        let mosaic = Mosaic::new(window, recipe.pixel_type, recipe.nodata)?;
        Ok(Box::new(Underlay { mosaic, waiting: parts(recipe, window).collect() }))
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
