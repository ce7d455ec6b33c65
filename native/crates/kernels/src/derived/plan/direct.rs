//! The steps that read one window of each layer, once.

use std::sync::Arc;

use sedonaj_model::{PixelBuffer, Recipe, Result, Tile, Window};

use super::job::{Allowance, Job, Operation, Want, doubles, input_bytes, parts};
use crate::derived::fill::filled;
use crate::selection::Selection;

pub type Kernel = dyn Fn(&Recipe, &[Option<Tile>], Window) -> Result<PixelBuffer> + Send + Sync;

pub struct Direct {
    /// Takes each layer's tile, if it reaches the window.
    kernel: Box<Kernel>,
    pub halo: i64,
    /// Nothing outside it is read.
    pub zone: Option<Arc<Selection>>,
    /// Whether the kernel holds its tile as doubles too.
    pub widens: bool,
}

impl Direct {
    pub fn new(kernel: impl Fn(&[Option<Tile>], Window) -> Result<PixelBuffer> + Send + Sync + 'static) -> Self {
        Self::of_kernel(Box::new(move |_, tiles, window| kernel(tiles, window)))
    }

    /// For a step of one layer, whose result is invalid where that does not reach.
    pub fn of_one(kernel: impl Fn(&Tile, Window) -> Result<PixelBuffer> + Send + Sync + 'static) -> Self {
        Self::of_kernel(Box::new(move |recipe, tiles, window| match &tiles[0] {
            Some(tile) => kernel(tile, window),
            None => filled(&window, recipe.pixel_type, recipe.nodata),
        }))
    }

    pub fn of_kernel(kernel: Box<Kernel>) -> Self {
        Self { kernel, halo: 0, zone: None, widens: false }
    }
}

impl Operation for Direct {
    fn halo(&self) -> i64 {
        self.halo
    }

    fn footprint(&self, recipe: &Recipe, window: Window, _: usize) -> (usize, usize) {
        let own =
            if self.widens { doubles(window.grown(self.halo), 2) } else { window.pixels() * recipe.pixel_type.size() };
        (own, input_bytes(recipe, window))
    }

    fn start<'a>(&'a self, recipe: &'a Recipe, window: Window, _: Allowance) -> Result<Box<dyn Job + 'a>> {
        let needed = self.zone.as_ref().map_or(Some(window.grown(self.halo)), |zone| zone.tight(window));
        let wants = needed.into_iter().flat_map(|needed| parts(recipe, needed)).collect();
        Ok(Box::new(Once { kernel: &*self.kernel, recipe, window, wants, tiles: vec![None; recipe.layers.len()] }))
    }
}

struct Once<'a> {
    kernel: &'a Kernel,
    recipe: &'a Recipe,
    window: Window,
    wants: Vec<Want>,
    /// By layer.
    tiles: Vec<Option<Tile>>,
}

impl Job for Once<'_> {
    fn wants(&mut self) -> Vec<Want> {
        std::mem::take(&mut self.wants)
    }

    fn take(&mut self, tiles: Vec<(usize, Tile)>) -> Result<()> {
        tiles.into_iter().for_each(|(layer, tile)| self.tiles[layer] = Some(tile));
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<PixelBuffer> {
        (self.kernel)(self.recipe, &self.tiles, self.window)
    }
}
