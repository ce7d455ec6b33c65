//! Recipes over many planes, such as a mean over time. One that many other recipes draw on, as those of anomalies do,
//! is worth keeping, and so are its planes, which are about to be compared with it.

use sedonaj_model::step::Step;
use sedonaj_model::{Layer, Recipe, Region};

use super::Query;
use super::resolved::Resolved;
use crate::cache::Retention;

const MANY_LAYERS: usize = 8;
const MANY_USERS: usize = 8;
/// A larger stack is decoded again.
const MOST_KEPT_BYTES: usize = 256 << 20;

pub(super) fn is_series(step: &Step) -> bool {
    matches!(step, Step::Series(_) | Step::Composite(_))
}

fn is_stack(recipe: &Recipe) -> bool {
    is_series(&recipe.step) && recipe.layers.len() >= MANY_LAYERS
}

/// Whether it is all of a plane that is made of many, and so all the work that there may be for the cores.
pub(super) fn is_whole_stack(recipe: &Recipe, region: &Region) -> bool {
    is_stack(recipe) && recipe.layers.len() > 4 * MANY_LAYERS && region.window() == recipe.window()
}

impl Query {
    /// Whether the source is a stack whose blocks other recipes will come back for, or which has only one.
    pub(super) fn keeps_stack(&self, source: &Resolved) -> bool {
        let Some(Ok(recipe)) = source.source.source.derivation().map(|own| own.recipe()) else { return false };
        let is_one_cell = |cell: &[i64]| cell.iter().zip(&source.source.shape).all(|(cell, all)| cell >= all);
        self.depth > 0
            && is_stack(recipe)
            && (source.block_shape().is_some_and(|cell| is_one_cell(cell))
                || self.shared.sources.users.of_recipe(source.source.uri()) >= MANY_USERS)
    }

    /// This query as it reads the layers of the recipe at `uri`.
    pub(super) fn for_layers_of(&self, uri: &str, recipe: &Recipe) -> Self {
        let bytes = |layer: &Layer| {
            let stored = layer.band.stored_integers().map_or(layer.band.pixel_type, |(stored, _)| stored.pixel_type);
            layer.window().pixels().saturating_mul(stored.size())
        };
        let all_bytes = || {
            let result = recipe.window().pixels().saturating_mul(recipe.pixel_type.size());
            bytes(&recipe.layers[0]).saturating_mul(recipe.layers.len()).saturating_add(result)
        };
        let comes_back = is_stack(recipe)
            && self.shared.sources.users.of_recipe(uri) >= MANY_USERS
            && all_bytes() <= MOST_KEPT_BYTES.min(self.shared.cache.capacity() / 2);
        let retention = match self.retention {
            _ if comes_back => Retention::Again,
            // What a layer of such a stack is made of may be of any size.
            Retention::Again => Retention::Passing,
            other => other,
        };
        Self { retention, ..self.clone() }
    }
}
