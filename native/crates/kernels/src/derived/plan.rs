//! Following a recipe for one window of one plane.
//!
//! A job only says which windows it wants and is given their tiles. So the same job serves loaded and
//! unloaded inputs, and the reads of several jobs can be made together.

mod call;
mod direct;
mod distance;
mod job;
mod mosaic;
mod regions;
mod series;
mod steps;
mod warp;

use std::collections::VecDeque;
use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::{Band, Layer, PixelBuffer, Recipe, Region, Result, Shape, Tile, Window};

pub use self::job::{Allowance, MOST_LAYERS_AT_ONCE};
use self::job::{Job, Operation, Want};
use super::fill::side_by_side;

/// A recipe that has been checked and is ready to follow.
pub struct Plan {
    pub recipe: Arc<Recipe>,
    operation: Box<dyn Operation>,
}

impl Plan {
    pub fn new(recipe: Arc<Recipe>) -> Result<Self> {
        Ok(Self { operation: steps::operation(&recipe)?, recipe })
    }

    /// How many pixels of a layer around an output pixel bear on it.
    pub fn halo(&self) -> i64 {
        self.operation.halo()
    }

    /// That of the square windows in which it must be followed, whatever the blocks of its layers.
    pub fn side(&self) -> Option<i64> {
        /// The pixels that one window may look at, since a cancel waits for it.
        const MOST_WORK: usize = 1 << 25;
        let side = (MOST_WORK / self.recipe.step.cost()).isqrt().max(8);
        self.operation.side().or((side < 512).then(|| 1 << side.ilog2()))
    }

    /// How many pixels of the layer lie along one of the output, if the two have different lattices.
    pub fn reduction(&self) -> Result<Option<f64>> {
        self.operation.reduction()
    }

    /// About how many bytes a job holds of its own, and how many of its inputs' blocks, which the reader counts.
    pub fn footprint(&self, window: Window, allowance: usize) -> (usize, usize) {
        self.operation.footprint(&self.recipe, window, allowance)
    }

    /// `region` is one plane high.
    pub fn start(&self, region: &Region, allowance: Allowance) -> Result<Run<'_>> {
        Ok(Run {
            layers: &self.recipe.layers,
            position: region.start[..region.start.len() - 2].into(),
            job: self.operation.start(&self.recipe, region.window(), allowance)?,
            wanted: VecDeque::new(),
        })
    }
}

/// A job, with the plane of the layers that it is for.
pub struct Run<'a> {
    layers: &'a [Layer],
    position: Shape,
    job: Box<dyn Job + 'a>,
    /// What has not been taken yet, the oldest first.
    wanted: VecDeque<Vec<Want>>,
}

impl Run<'_> {
    /// The planes and their windows to read next; none once the run is done. Only a series may be asked again before
    /// it has taken them.
    pub fn wants(&mut self) -> Vec<(Arc<Band>, Window)> {
        let wanted = self.job.wants();
        let read = |&(index, window): &Want| {
            let layer = &self.layers[index];
            let plane = self.position.iter().fold(layer.band.clone(), |band, &index| Arc::new(band.sliced(0, index)));
            layer.stretches(window).map(move |stretch| (plane.clone(), stretch))
        };
        let reads = wanted.iter().flat_map(read).collect();
        self.wanted.extend((!wanted.is_empty()).then_some(wanted));
        reads
    }

    pub fn awaits_tiles(&self) -> bool {
        !self.wanted.is_empty()
    }

    /// Takes the tiles of the oldest wants.
    pub fn take(&mut self, tiles: &mut impl Iterator<Item = Tile>) -> Result<()> {
        let layers = self.layers;
        let placed = |(index, window): Want| -> Result<(usize, Tile)> {
            let mut tile = match tiles.by_ref().take(layers[index].stretches(window).count()).exactly_one() {
                Ok(tile) => tile,
                Err(several) => side_by_side(&several.collect_vec().iter().collect_vec(), window)?,
            };
            tile.window = window;
            tile.mask.iter_mut().for_each(|mask| mask.window = window);
            Ok((index, tile))
        };
        match self.wanted.pop_front() {
            None => Ok(()),
            Some(wanted) => self.job.take(wanted.into_iter().map(placed).try_collect()?),
        }
    }

    pub fn finish(self) -> Result<PixelBuffer> {
        self.job.finish()
    }
}
