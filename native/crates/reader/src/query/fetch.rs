//! Getting regions from the cache or their suppliers: bundled, checked and accounted for.

use std::borrow::Cow;
use std::sync::Arc;

use futures::future::try_join_all;
use itertools::Itertools;
use sedonaj_model::memory::{Reservation, uncounted};
use sedonaj_model::{Block, Region, Result};
use sedonaj_store::changed;

use super::detect::Found;
use super::resolved::{Resolved, Supplier};
use super::{recipes, unpack};
use crate::cache::{Claim, Key, Lookup, Retention};
use crate::format::{Dataset, Format};
use crate::reader::Provider;
use crate::{Access, Counter, Layout, LoadRequest, Query};

#[derive(Clone)]
pub(super) struct Need {
    pub source: Arc<Resolved>,
    pub region: Region,
    pub retention: Retention,
}

impl Need {
    fn bytes(&self) -> Result<usize> {
        self.region.bytes(self.source.source.pixel_type)
    }
}

impl Query {
    /// A block for each need, which holds at least its region. The needs differ from each other.
    pub(super) async fn fetch(&self, needs: &[Need]) -> Result<Vec<Block>> {
        let passing = needs.iter().filter(|need| need.retention == Retention::Passing);
        self.shared.cache.expect_passing(passing.map(Need::bytes).fold_ok(0, usize::saturating_add)?);
        let mut blocks: Vec<Option<Block>> = vec![None; needs.len()];
        while blocks.iter().any(Option::is_none) {
            let (mut claimed, mut pending, mut more) = (Vec::new(), Vec::new(), Vec::new());
            // Such a stack comes first, since it may leave the others in the cache.
            let is_stack = |need: &Need| self.keeps_stack(&need.source);
            let only_stacks = needs.iter().zip(&blocks).any(|(need, block)| block.is_none() && is_stack(need));
            let mut look_up = |claimed: &mut Vec<_>| {
                let open = needs.iter().zip(&mut blocks).enumerate().filter(|(_, (_, block))| block.is_none());
                for (index, (need, block)) in open.filter(|(_, (need, _))| !only_stacks || is_stack(need)) {
                    match self.look_up(need) {
                        Lookup::Hit(hit) => {
                            self.metrics().add(Counter::CacheHits, 1);
                            *block = Some(hit);
                        }
                        Lookup::Pending(flight) => pending.push((index, flight)),
                        Lookup::Missing(claim) => claimed.push((index, claim)),
                    }
                }
            };
            if needs.iter().any(|need| need.source.has_siblings()) {
                more = self.shared.sources.siblings.while_claiming(|family| {
                    look_up(&mut claimed);
                    self.claim_siblings(needs, &mut claimed, family)
                });
            } else {
                look_up(&mut claimed);
            }
            // Our own loads end before we wait for those of others, so no two callers wait for each other.
            let all = if more.is_empty() { Cow::Borrowed(needs) } else { [needs, &more].concat().into() };
            for (index, block) in self.load_claimed(&all, claimed).await? {
                blocks.get_mut(index).into_iter().for_each(|own| *own = Some(block.clone()));
            }
            for (index, mut flight) in pending {
                blocks[index] = flight.wait_for(Option::is_some).await.ok().and_then(|block| block.clone());
                self.metrics().add(Counter::CacheHits, usize::from(blocks[index].is_some()));
            }
        }
        Ok(blocks.into_iter().flatten().collect())
    }

    fn look_up(&self, need: &Need) -> Lookup {
        let key = Key { source: need.source.identity.clone(), region: need.region.clone() };
        let wider = match &need.source.layout {
            Layout { access: Access::Windows(_), .. } => Some(need.source.whole()),
            Layout { access: Access::Computed { cell, .. }, is_piled: true, .. } => {
                need.region.blocks(cell, &need.source.source.shape).next()
            }
            _ => None,
        };
        self.shared.cache.look_up(key, wider)
    }

    /// Claims the same blocks of the bands that are decoded with the claimed ones, as far as the cache will hold them.
    /// Their needs are numbered on from the others.
    fn claim_siblings(
        &self,
        needs: &[Need],
        claimed: &mut Vec<(usize, Claim)>,
        family: &dyn Fn(&Resolved) -> Vec<Arc<Resolved>>,
    ) -> Vec<Need> {
        let own = claimed.iter().map(|(index, _)| &needs[*index]).filter(|need| need.source.has_siblings());
        let blocks = own.into_group_map_by(|need| (need.source.dataset, &need.region));
        let (mut more, mut room) = (Vec::new(), self.shared.cache.passing_room().min(self.budget()));
        for own in blocks.into_values() {
            let family = Some(family(&own[0].source)).filter(|family| family.len() > own.len());
            for source in family.into_iter().flatten() {
                let need = Need { source, region: own[0].region.clone(), retention: Retention::Passing };
                let Some(left) = need.bytes().ok().and_then(|bytes| room.checked_sub(bytes)) else { return more };
                if let Lookup::Missing(claim) = self.look_up(&need) {
                    claimed.push((needs.len() + more.len(), claim));
                    more.push(need);
                    room = left;
                }
            }
        }
        more
    }

    async fn load_claimed(&self, needs: &[Need], claimed: Vec<(usize, Claim)>) -> Result<Vec<(usize, Block)>> {
        let mut bundles = Vec::new();
        // One computed block may draw on another of these, and so must not wait in one call with it.
        let call = |source: &Resolved| (source.supplier.call(), source.identity.computed.then_some(source.dataset));
        for bundle in claimed.into_iter().into_group_map_by(|(index, _)| call(&needs[*index].source)).into_values() {
            // A computed block is counted once it exists: holding room for it while its inputs wait
            // for theirs could stall every query.
            let stored = bundle.iter().map(|(index, _)| &needs[*index]).filter(|need| !need.source.identity.computed);
            bundles.push((stored.map(Need::bytes).fold_ok(0, usize::saturating_add)?, bundle));
        }
        let total = bundles.iter().map(|(bytes, _)| *bytes).fold(0, usize::saturating_add);
        let room = self.memory().reserve(total, "loading pixels").await?;
        let calls =
            bundles.into_iter().map(|(bytes, bundle)| self.call_loader(needs, bundle, room.split(bytes))).collect_vec();
        Ok(try_join_all(calls).await?.concat())
    }

    async fn call_loader(
        &self,
        needs: &[Need],
        bundle: Vec<(usize, Claim)>,
        mut room: Reservation,
    ) -> Result<Vec<(usize, Block)>> {
        let request = |Need { source, region, .. }: &Need| LoadRequest {
            source: source.source.clone(),
            version: source.layout.version.clone(),
            region: region.clone(),
        };
        let requests = bundle.iter().map(|(index, _)| request(&needs[*index])).collect_vec();
        let first = &needs[bundle[0].0].source;
        self.metrics().add(Counter::Requests, requests.len());
        let running = (!first.identity.computed).then(|| self.memory().loading());
        let load = async {
            match &first.supplier {
                Supplier::Dataset(format, dataset) => {
                    let dataset = match dataset.upgrade() {
                        Some(dataset) => dataset,
                        None => Box::pin(self.reopen(format, first)).await?,
                    };
                    dataset.load(&requests, self).await.map_err(|error| first.source.blame(error))
                }
                Supplier::Loader(_, loader) => loader.load(&requests, self).await,
                Supplier::Packed(_) => {
                    let packed = bundle.iter().filter_map(|(index, _)| needs[*index].source.supplier.packed());
                    unpack::load(&requests, packed.collect(), &self.nested()?).await
                }
                Supplier::Recipe => recipes::load(requests.clone(), self.nested()?).await,
            }
        };
        let blocks = room.spend(load).await?;
        drop(running);
        LoadRequest::check(&requests, &blocks)?;
        self.metrics().add(Counter::BytesDecoded, blocks.iter().map(|block| block.data.len()).sum());
        let bytes = blocks.iter().map(|block| uncounted(&block.data)).sum();
        if bytes > room.bytes() {
            drop(room);
            room = self.memory().reserve(bytes, "loaded pixels").await?;
        }
        let settle = |((index, claim), Block { region, data }): ((usize, Claim), Block)| {
            let need = &needs[index];
            let block = Block { region, data: room.attach(data) };
            let dear = need.source.layout.remote && !need.source.identity.computed || block.region != need.region;
            claim.fulfil(&block, if dear || self.keeps_stack(&need.source) { Retention::Keep } else { need.retention });
            self.memory().queue().wake();
            (index, block)
        };
        Ok(bundle.into_iter().zip(blocks).map(settle).collect())
    }

    /// A dataset that the query has let go of, among many others, since it found this source in it.
    async fn reopen(
        &self,
        format: &Arc<dyn Format>,
        Resolved { source, layout, .. }: &Resolved,
    ) -> Result<Arc<dyn Dataset>> {
        let location = &source.stored()?.location;
        match self.open_with(Some(Provider::Format(format.clone())), location).await? {
            Found::Dataset(_, dataset) if dataset.layout(source, self).await?.version == layout.version => Ok(dataset),
            _ => Err(changed(location)),
        }
    }
}
