//! What each kind of step provides.

use sedonaj_model::{Layer, PixelBuffer, Recipe, Result, Tile, Window};

/// A layer's index, and a part of that layer, in the columns and rows where the layer lies.
pub type Want = (usize, Window);

/// A step, with what it works out once rather than for each window. [`super::Plan`] describes the methods.
pub trait Operation: Send + Sync {
    fn halo(&self) -> i64 {
        0
    }

    fn reduction(&self) -> Result<Option<f64>> {
        Ok(None)
    }

    fn footprint(&self, recipe: &Recipe, window: Window, allowance: usize) -> (usize, usize);

    fn start<'a>(&'a self, recipe: &'a Recipe, window: Window, allowance: usize) -> Result<Box<dyn Job + 'a>>;
}

pub trait Job: Send {
    /// What to read next; nothing once the job is done.
    fn wants(&mut self) -> Vec<Want>;

    /// A tile for each of the latest wants, with the layer's index.
    fn take(&mut self, tiles: Vec<(usize, Tile)>) -> Result<()>;

    fn finish(self: Box<Self>) -> Result<PixelBuffer>;
}

/// Each layer's part of a window, if it has one.
pub fn parts(recipe: &Recipe, window: Window) -> impl Iterator<Item = Want> {
    let part = move |(index, layer): (usize, &Layer)| Some((index, layer.part(&window)?));
    recipe.layers.iter().enumerate().filter_map(part)
}

/// The bytes of all [`parts`].
pub fn input_bytes(recipe: &Recipe, window: Window) -> usize {
    let size = |(index, part): Want| part.pixels().saturating_mul(recipe.layers[index].band.pixel_type.size());
    parts(recipe, window).map(size).fold(0, usize::saturating_add)
}

/// The bytes of so many planes of doubles.
pub fn doubles(window: Window, planes: usize) -> usize {
    window.pixels().saturating_mul(planes * size_of::<f64>())
}
