//! What each request for a derived band may hold.

use std::sync::Arc;

use arrow::buffer::Buffer;
use sedonaj_kernels::derived::plan::{Allowance, MOST_LAYERS_AT_ONCE, Plan};
use sedonaj_model::step::Step;
use sedonaj_model::{Recipe, Region, Result, Window};
use sedonaj_store::tasks;

use super::series::Pile;
use super::{plan_of, room_of};
use crate::query::calls;
use crate::query::stacks::is_whole_stack;
use crate::{LoadRequest, Query};

/// However small a window is, reading it may hold a block of about this many pixels.
const BLOCK_PIXELS: usize = 512 * 512;

/// A request, by its index.
pub(super) struct Order {
    pub index: usize,
    pub plan: Arc<Plan>,
    pub region: Region,
    pub allowance: Allowance,
    pub own_bytes: usize,
    /// What one read holds.
    pub input_bytes: usize,
    /// Of a large pile: the row and column of its blocks, and what a read holds of them beyond the window.
    pub blocks: Option<((i64, i64), usize)>,
    /// Whether it is a series beside which the other cores may have nothing to do.
    pub is_lone: bool,
    /// Whether it ranks in strips that are thinner than its blocks.
    pub spools: bool,
}

fn ranks(step: &Step) -> bool {
    match step {
        Step::Series(series) => series.ranks(),
        Step::Composite(statistic) => statistic.ranks(),
        _ => false,
    }
}

impl Order {
    /// `peers` requests, this one among them, are for its window.
    pub async fn new(index: usize, request: &LoadRequest, peers: usize, query: &Query) -> Result<Self> {
        let (plan, room) = (plan_of(&request.source, query).await?, room_of(query));
        let (recipe, window, usual) = (&plan.recipe, request.region.window(), room / tasks::workers());
        let pile = Pile::of(recipe, query).await?;
        let is_lone = is_whole_stack(recipe, &request.region) || pile.as_ref().is_some_and(Pile::outgrows_cells);
        // Each strip of such a stack reads all its blocks again, so more cores must not make the strips thinner.
        let bytes = match (is_lone && ranks(&recipe.step)).then(|| plan.footprint(window, room).0) {
            Some(whole) if whole < room => usual.max(whole).max(room / 2),
            Some(_) => usual.max(room / 2),
            None => usual,
        };
        let (own_bytes, mut input_bytes) = plan.footprint(window, bytes);
        let size = recipe.layers.first().map_or(1, |layer| layer.band.pixel_type.size());
        let mut layers = bytes / 4 / window.pixels().max(BLOCK_PIXELS).saturating_mul(size);
        let (window_bytes, mut blocks) = (window.pixels().saturating_mul(size), None);
        if let Some((pile, share)) = pile.as_ref().and_then(|pile| Some((pile, pile.layer_bytes(peers)?))) {
            layers = layers.min(bytes / 4 / peers / share.max(window_bytes).max(1)).clamp(1, MOST_LAYERS_AT_ONCE);
            input_bytes = layers.saturating_mul(window_bytes).min(room);
            let place = (window.y / pile.bed.height, window.x / pile.bed.width);
            blocks = Some((place, layers.saturating_mul(share).min(room).saturating_sub(input_bytes)));
        }
        let allowance = Allowance { bytes, layers: layers.clamp(1, MOST_LAYERS_AT_ONCE) };
        let spools = spools(&plan, window, bytes, pile.as_ref());
        Ok(Self {
            index,
            plan,
            region: request.region.clone(),
            allowance,
            own_bytes,
            input_bytes,
            blocks,
            is_lone,
            spools,
        })
    }

    pub async fn finish(&self, pixels: Buffer, query: &Query) -> Result<(usize, Buffer)> {
        let Step::Call(call) = &self.plan.recipe.step else { return Ok((self.index, pixels)) };
        Ok((self.index, Box::pin(calls::call(call, &self.plan.recipe, &self.region, pixels, query)).await?))
    }
}

fn spools(plan: &Plan, window: Window, allowance: usize, pile: Option<&Pile>) -> bool {
    let Recipe { step, shape, layers, .. } = &*plan.recipe;
    if !ranks(step) || shape.len() > 2 || layers.iter().all(|layer| layer.band.is_loaded()) {
        return false;
    }
    let stack_bytes = plan.footprint(window, usize::MAX).0 - plan.footprint(window, 0).0;
    let strips = stack_bytes.div_ceil(allowance.max(1)) as i64;
    strips > 1 && pile.is_none_or(|pile| pile.bed.height > window.height / strips + 1)
}
