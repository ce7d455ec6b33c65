//! Following a recipe for one window of one plane.
//!
//! A job only says which windows it wants and is given their tiles. So the same job serves loaded and
//! unloaded inputs, and the reads of several jobs can be made together.

mod direct;
mod stack;
mod warp;

use std::sync::Arc;

use itertools::Itertools;
use sedonaj_kernels::derived::composite::Statistic;
use sedonaj_kernels::derived::fill::side_by_side;
use sedonaj_model::{Band, PixelBuffer, Region, Result, Shape, Tile, Window};

use super::recipe::{Layer, Recipe, Step, Tool};

/// A layer's index, and a part of that layer, in the columns and rows where the layer lies.
type Want = (usize, Window);

trait Job: Send {
    /// What to read next; nothing once the job is done.
    fn wants(&mut self) -> Vec<Want>;

    /// A tile for each of the latest wants, with the layer's index.
    fn take(&mut self, tiles: Vec<(usize, Tile)>) -> Result<()>;

    fn finish(self: Box<Self>) -> Result<PixelBuffer>;
}

/// A recipe that has been checked and is ready to follow.
pub(super) struct Plan {
    pub recipe: Recipe,
    pub tool: Tool,
}

impl Plan {
    pub fn new(recipe: Recipe) -> Result<Self> {
        Ok(Self { tool: recipe.tool()?, recipe })
    }

    /// Each layer's part of a window, if it has one.
    fn parts(&self, window: Window) -> impl Iterator<Item = Want> {
        let part = move |(index, layer): (usize, &Layer)| Some((index, layer.part(&window)?));
        self.recipe.layers.iter().enumerate().filter_map(part)
    }

    /// `region` is one plane high. The job tries to hold no more than `allowance` bytes of its inputs.
    pub fn start(&self, region: &Region, allowance: usize) -> Result<Run<'_>> {
        let window = region.window();
        let job: Box<dyn Job> = match (&self.recipe.step, &self.tool) {
            (Step::Warp { algorithm, .. }, Tool::Mapping(mapping)) => {
                Box::new(warp::Warp::new(&self.recipe, mapping, *algorithm, window, allowance)?)
            }
            (Step::Mosaic, _) => Box::new(stack::Underlay::new(self, window)?),
            (Step::Composite(Statistic::Median), _) => Box::new(stack::Median::new(self, window, allowance)?),
            (Step::Composite(statistic), _) => Box::new(stack::Reduce::new(self, *statistic, window, allowance)?),
            _ => Box::new(direct::Direct::new(self, window)),
        };
        Ok(Run {
            layers: &self.recipe.layers,
            position: region.start[..region.start.len() - 2].into(),
            job,
            wanted: Vec::new(),
        })
    }

    /// About how many bytes a job holds of its own, and how many of its inputs' blocks, which the
    /// reader counts.
    pub fn footprint(&self, window: Window, allowance: usize) -> (usize, usize) {
        let size = |(index, part): Want| part.pixels().saturating_mul(self.recipe.layers[index].band.pixel_type.size());
        let inputs = || self.parts(window).map(size).fold(0, usize::saturating_add);
        let doubles =
            |planes: usize| window.grown(self.recipe.halo()).pixels().saturating_mul(planes * size_of::<f64>());
        match self.recipe.step {
            Step::Composite(Statistic::Median) => (doubles(1) + inputs().min(allowance), inputs().min(allowance / 4)),
            Step::Composite(_) => (doubles(3), inputs().min(allowance / 4)),
            Step::Mosaic => (doubles(1), inputs().min(doubles(1))),
            Step::Warp { .. } => (doubles(2), doubles(1)),
            Step::Focal { .. } => (doubles(2), inputs()),
            _ => (window.pixels() * self.recipe.pixel_type.size(), inputs()),
        }
    }
}

/// A job, with the plane of the layers that it is for.
pub(super) struct Run<'a> {
    layers: &'a [Layer],
    position: Shape,
    job: Box<dyn Job + 'a>,
    wanted: Vec<Want>,
}

impl Run<'_> {
    /// The planes and their windows to read next; none once the run is done.
    pub fn wants(&mut self) -> Vec<(Arc<Band>, Window)> {
        self.wanted = self.job.wants();
        let read = |&(index, window): &Want| {
            let layer = &self.layers[index];
            let plane = self.position.iter().fold(layer.band.clone(), |band, &index| Arc::new(band.sliced(0, index)));
            layer.stretches(window).map(move |stretch| (plane.clone(), stretch))
        };
        self.wanted.iter().flat_map(read).collect()
    }

    /// Takes as many tiles as were last wanted.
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
        match std::mem::take(&mut self.wanted) {
            wanted if wanted.is_empty() => Ok(()),
            wanted => self.job.take(wanted.into_iter().map(placed).try_collect()?),
        }
    }

    pub fn finish(self) -> Result<PixelBuffer> {
        self.job.finish()
    }
}
