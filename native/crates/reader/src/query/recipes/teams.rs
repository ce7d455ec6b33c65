//! Which requests for derived bands are computed together, with one read for them all.

use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;
use sedonaj_model::Result;
use sedonaj_store::tasks;

use super::orders::Order;
use super::room_of;
use crate::{LoadRequest, Query};

const SMALL_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Team {
    pub orders: Vec<Order>,
    pub own_bytes: usize,
    /// What one read holds.
    pub input_bytes: usize,
    /// The blocks that it counts, by the address of their plan and their place.
    piles: HashSet<(usize, (i64, i64))>,
}

fn pile_of(order: &Order) -> Option<(usize, (i64, i64))> {
    Some((Arc::as_ptr(&order.plan).addr(), order.blocks?.0))
}

impl Team {
    fn has_blocks_of(&self, order: &Order) -> bool {
        pile_of(order).is_some_and(|pile| self.piles.contains(&pile))
    }

    fn added_input(&self, order: &Order) -> usize {
        order.input_bytes + order.blocks.filter(|_| !self.has_blocks_of(order)).map_or(0, |(_, bytes)| bytes)
    }

    /// The orders for one window may share their blocks, as the bands of a file do, and those on one pile certainly do.
    /// Small ones go together in any case, so that a loader gets one call for them.
    fn takes(&self, order: &Order, room: usize) -> bool {
        let bytes = self.own_bytes + self.input_bytes + order.own_bytes + self.added_input(order);
        let most = match &self.orders[0] {
            first if first.spools || order.spools => 0,
            _ if self.has_blocks_of(order) => room,
            first if first.region.window() == order.region.window() => room / tasks::workers(),
            _ => SMALL_BYTES.min(room / tasks::workers()),
        };
        bytes <= most
    }

    fn add(&mut self, order: Order) {
        self.own_bytes += order.own_bytes;
        self.input_bytes += self.added_input(&order);
        self.piles.extend(pile_of(&order));
        self.orders.push(order);
    }
}

pub(super) async fn teams(requests: &[LoadRequest], query: &Query) -> Result<Vec<Team>> {
    let peers = requests.iter().map(|request| request.region.window()).counts();
    let (mut orders, mut teams, room) = (Vec::new(), Vec::<Team>::new(), room_of(query));
    for (index, request) in requests.iter().enumerate() {
        orders.push(Order::new(index, request, peers[&request.region.window()], query).await?);
    }
    orders
        .sort_by_key(|order| (order.blocks.map(|(place, _)| place), order.region.window().y, order.region.window().x));
    for order in orders {
        let mut team = teams.pop_if(|team| team.takes(&order, room)).unwrap_or_default();
        team.add(order);
        teams.push(team);
    }
    Ok(teams)
}
