//! What each kind of step provides.

use sedonaj_model::{Error, Layer, PixelBuffer, Recipe, Result, Tile, Window};

pub const MOST_LAYERS_AT_ONCE: usize = 64;

/// What a job may hold of its inputs.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub bytes: usize,
    /// How many a series reads at once. Each holds its blocks, whose size only the reader knows.
    pub layers: usize,
}

impl Allowance {
    pub const ALL: Self = Self { bytes: usize::MAX, layers: MOST_LAYERS_AT_ONCE };
}

/// A layer's index, and a part of that layer, in the columns and rows where the layer lies.
pub type Want = (usize, Window);

/// A step, with what it works out once rather than for each window. [`super::Plan`] describes the methods.
pub trait Operation: Send + Sync {
    fn halo(&self) -> i64 {
        0
    }

    fn side(&self) -> Option<i64> {
        None
    }

    fn reduction(&self) -> Result<Option<f64>> {
        Ok(None)
    }

    fn footprint(&self, recipe: &Recipe, window: Window, allowance: usize) -> (usize, usize);

    fn start<'a>(&'a self, recipe: &'a Recipe, window: Window, allowance: Allowance) -> Result<Box<dyn Job + 'a>>;
}

pub trait Job: Send {
    /// What to read next; nothing once the job is done.
    fn wants(&mut self) -> Vec<Want>;

    /// A tile for each of the oldest wants not yet taken, with the layer's index.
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

/// A plane cut into numbered squares, for the steps in which any pixel may bear on any other.
pub struct Squares {
    pub whole: Window,
    across: usize,
    pub count: usize,
}

impl Squares {
    pub const SIDE: i64 = 512;
    const MOST: usize = 1 << 20;

    pub fn of(whole: Window) -> Result<Self> {
        let [across, down] = [whole.width, whole.height].map(|length| (length as usize).div_ceil(Self::SIDE as usize));
        let count = across.checked_mul(down).filter(|&count| count <= Self::MOST).ok_or_else(|| {
            let Window { width, height, .. } = whole;
            Error::query(format!(
                "{width} by {height} pixels are over the limit of {} squares of {}",
                Self::MOST,
                Self::SIDE
            ))
        })?;
        Ok(Self { whole, across, count })
    }

    pub fn window(&self, square: usize) -> Window {
        let [x, y] = [square % self.across, square / self.across].map(|place| place as i64 * Self::SIDE);
        Window::new(x, y, Self::SIDE.min(self.whole.width - x), Self::SIDE.min(self.whole.height - y))
    }

    pub fn under(&self, window: Window) -> impl Iterator<Item = usize> + use<> {
        let along = |range: std::ops::Range<i64>| {
            (range.start / Self::SIDE) as usize..(range.end as usize).div_ceil(Self::SIDE as usize)
        };
        let across = self.across;
        itertools::iproduct!(along(window.rows()), along(window.columns())).map(move |(y, x)| y * across + x)
    }

    /// To the right, below, to the left and above.
    pub fn beside(&self, square: usize, wraps: bool) -> [Option<usize>; 4] {
        let (x, first) = (square % self.across, square - square % self.across);
        [
            (wraps || x + 1 < self.across).then(|| first + (x + 1) % self.across),
            Some(square + self.across).filter(|&below| below < self.count),
            (wraps || x > 0).then(|| first + (x + self.across - 1) % self.across),
            square.checked_sub(self.across),
        ]
    }
}
