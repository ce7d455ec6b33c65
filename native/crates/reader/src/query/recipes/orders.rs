//! What each request for a derived band may hold, and which requests are computed together.

use std::sync::Arc;

use arrow::buffer::Buffer;
use itertools::Itertools;
use sedonaj_kernels::derived::plan::{Allowance, Plan};
use sedonaj_model::step::Step;
use sedonaj_model::{Region, Result};
use sedonaj_store::tasks;

use super::series::Pile;
use super::{plan_of, room_of};
use crate::query::calls;
use crate::query::stacks::is_whole_stack;
use crate::{LoadRequest, Query};

const SMALL_TEAM_BYTES: usize = 8 << 20;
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
    /// Whether it is a series beside which the other cores may have nothing to do.
    pub is_lone: bool,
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
    async fn new(index: usize, request: &LoadRequest, peers: usize, query: &Query) -> Result<Self> {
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
        if let Some(share) = pile.and_then(|pile| pile.layer_bytes(peers)) {
            let each = share.max(window.pixels().saturating_mul(size));
            layers = layers.min(bytes / 4 / peers / each).max(1);
            input_bytes = layers.min(recipe.layers.len()).saturating_mul(each).min(room);
        }
        let (region, allowance) = (request.region.clone(), Allowance { bytes, layers });
        Ok(Self { index, plan, region, allowance, own_bytes, input_bytes, is_lone })
    }

    pub async fn finish(&self, pixels: Buffer, query: &Query) -> Result<(usize, Buffer)> {
        let Step::Call(call) = &self.plan.recipe.step else { return Ok((self.index, pixels)) };
        Ok((self.index, Box::pin(calls::call(call, &self.plan.recipe, &self.region, pixels, query)).await?))
    }
}

/// Gathers the orders for one window, as far as they fit: the bands of a file may share their blocks. Small ones go
/// together in any case, so that a loader gets one call for them.
pub(super) async fn teams(requests: &[LoadRequest], query: &Query) -> Result<Vec<Vec<Order>>> {
    let peers = requests.iter().map(|request| request.region.window()).counts();
    let (mut orders, allowance) = (Vec::new(), room_of(query) / tasks::workers());
    for (index, request) in requests.iter().enumerate() {
        orders.push(Order::new(index, request, peers[&request.region.window()], query).await?);
    }
    orders.sort_by_key(|order| (order.region.window().y, order.region.window().x));
    let (mut teams, mut bytes): (Vec<Vec<Order>>, _) = (Vec::new(), 0);
    for order in orders {
        let own = order.own_bytes + order.input_bytes;
        bytes += own;
        match teams.last_mut() {
            Some(team)
                if bytes <= allowance
                    && (bytes <= SMALL_TEAM_BYTES || team[0].region.window() == order.region.window()) =>
            {
                team.push(order)
            }
            _ => {
                bytes = own;
                teams.push(vec![order]);
            }
        }
    }
    Ok(teams)
}
