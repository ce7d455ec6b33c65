//! Finding, once per query, the supplier, version and block shape behind a band.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::HashMap;
use futures::future::{BoxFuture, Shared, try_join_all};
use futures::{FutureExt, StreamExt, TryStreamExt};
use itertools::Itertools;
use lru::LruCache;
use parking_lot::Mutex;
use sedonaj_kernels::derived::plan::Plan;
use sedonaj_model::packing::Output;
use sedonaj_model::{Band, Error, Result, Source, Values};
use sedonaj_store::redact;

use super::detect::Found;
use super::resolved::{Packed, Resolved, Supplier};
use super::siblings::Siblings;
use super::users::Users;
use super::{Query, recipes, unpack};
use crate::cache::{Identity, Name, Retention, hash_of};
use crate::format::Dataset;
use crate::{Access, Claimed, Layout, Loader, Scope};

const HEADERS_AT_ONCE: usize = 128;
/// Bounded, so that ten times the rows take the same memory.
const MOST_SOURCES: usize = 1 << 15;
/// Recipes have a smaller limit of their own; this one is for whatever gets past that.
const MOST_DEPTH: usize = 200;

/// A source that is new to the query.
struct New {
    /// Among the distinct sources of a call.
    place: usize,
    source: Arc<Claimed>,
    supplier: Supplier,
    /// That of the supplier, which stays open until it has been asked.
    dataset: Option<Arc<dyn Dataset>>,
}

/// A loader's answer that is on its way, and a source's place in it.
type Question = (Shared<BoxFuture<'static, Result<Arc<[Layout]>>>>, usize);

pub(super) struct Sources {
    known: Mutex<LruCache<Name, Arc<Resolved>>>,
    /// Locked after `known`, to which its entries move.
    asked: Mutex<HashMap<Name, Question>>,
    pub siblings: Siblings,
    pub users: Users,
    /// Of the recipes that have entered.
    recipe_bytes: AtomicUsize,
}

impl Default for Sources {
    fn default() -> Self {
        Self {
            known: Mutex::new(LruCache::unbounded()),
            asked: Mutex::default(),
            siblings: Siblings::default(),
            users: Users::default(),
            recipe_bytes: AtomicUsize::new(0),
        }
    }
}

impl Query {
    /// The version and block shape of each band's source; `None` for a loaded band.
    pub async fn layouts(&self, bands: &[&Band]) -> Result<Vec<Option<Layout>>> {
        Ok(self.resolve(bands).await?.iter().map(|source| Some(source.as_ref()?.layout.clone())).collect())
    }

    /// How a band's source is best read; `None` for a loaded band.
    pub async fn access(&self, band: &Band) -> Result<Option<Access>> {
        Ok(self.layouts(&[band]).await?.remove(0).map(|layout| layout.access))
    }

    /// Lets go of the recipes that were read, if they are longer than this together. Call it between batches, since
    /// those of one batch are wanted again for each of its blocks.
    pub fn forget_recipes_over(&self, bytes: usize) {
        let Sources { known, recipe_bytes, .. } = &self.shared.sources;
        if recipe_bytes.fetch_update(Relaxed, Relaxed, |held| (held > bytes).then_some(0)).is_ok() {
            self.forget::<Plan>();
            let mut known = known.lock();
            let derived = known.iter().filter(|(_, resolved)| matches!(resolved.supplier, Supplier::Recipe));
            derived.map(|(name, _)| name.clone()).collect_vec().iter().for_each(|name| drop(known.pop(name)));
        }
    }

    /// This query as it reads the inputs of a computed source.
    pub(super) fn nested(&self) -> Result<Self> {
        if self.depth >= MOST_DEPTH {
            return Err(Error::data(format!("rasters are derived from each other more than {MOST_DEPTH} deep")));
        }
        let mut query = self.clone();
        (query.depth, query.retention) = (self.depth + 1, self.retention.max(Retention::Passing));
        Ok(query)
    }

    pub(super) async fn resolve(&self, bands: &[&Band]) -> Result<Vec<Option<Arc<Resolved>>>> {
        let mut distinct: Vec<(Name, &Band, &Source)> = Vec::new();
        let mut places: HashMap<Name, usize> = HashMap::default();
        let mut previous: Option<(&Band, usize)> = None;
        let mut indices = Vec::with_capacity(bands.len());
        for &band in bands {
            if band.is_loaded() {
                indices.push(None);
                continue;
            }
            let place = match previous {
                Some((other, place)) if std::ptr::eq(other, band) => place,
                _ => {
                    let source =
                        band.source.as_ref().ok_or_else(|| Error::data("a band has neither data nor a URI"))?;
                    *places.entry(Name::of(band, source)).or_insert_with_key(|name| {
                        distinct.push((name.clone(), band, source));
                        distinct.len() - 1
                    })
                }
            };
            previous = Some((band, place));
            indices.push(Some(place));
        }
        let mut found = {
            let mut known = self.shared.sources.known.lock();
            distinct.iter().map(|(name, ..)| known.get(name).cloned()).collect_vec()
        };
        let unknown = found.iter().positions(Option::is_none).collect_vec();
        if !unknown.is_empty() {
            let new = |place: usize| self.supplier(place, distinct[place].1, distinct[place].2).boxed();
            let new = futures::stream::iter(unknown.into_iter().map(new).collect_vec()).buffered(HEADERS_AT_ONCE);
            let by_call = new.try_collect::<Vec<_>>().await?.into_iter().into_group_map_by(|new| new.supplier.call());
            let asked = by_call.into_values().map(|group| self.ask(group, &distinct)).collect_vec();
            let answers = try_join_all(asked).await?;
            let (mut known, mut asked) = (self.shared.sources.known.lock(), self.shared.sources.asked.lock());
            for (place, resolved) in answers.into_iter().flatten() {
                asked.remove(&distinct[place].0);
                let recipe_bytes = resolved.source.source.derivation().map_or(0, |recipe| recipe.bytes());
                self.shared.sources.recipe_bytes.fetch_add(recipe_bytes, Relaxed);
                let enter = || {
                    let resolved = Arc::new(resolved);
                    self.shared.sources.siblings.add(&resolved);
                    if let Some(Ok(recipe)) = resolved.source.source.derivation().map(|own| own.recipe()) {
                        self.shared.sources.users.count(recipe);
                    }
                    resolved
                };
                // Another task may have asked meanwhile, and all must use one version.
                found[place] = Some(known.get_or_insert(distinct[place].0.clone(), enter).clone());
                if known.len() > MOST_SOURCES {
                    known.pop_lru();
                }
            }
        }
        Ok(indices.into_iter().map(|place| found[place?].clone()).collect())
    }

    async fn supplier(&self, place: usize, band: &Band, source: &Source) -> Result<New> {
        tokio::task::consume_budget().await;
        let claimed = Arc::new(Claimed::of(band, source.clone()));
        let packed =
            |packing, output| Packed::of(&claimed, packing, output).map(|packed| Supplier::Packed(packed.into()));
        let (supplier, dataset) = match source {
            Source::Derived(_) => (Supplier::Recipe, None),
            Source::Stored(stored, _) if let Values::Unpacked(packing, output) = &stored.values => {
                (packed(packing.clone(), *output)?, None)
            }
            _ => match self.find_source(source).await? {
                Found::Loader(registration, loader) => (Supplier::Loader(registration, loader), None),
                Found::Dataset(_, dataset) if claimed.stored()?.values.unscales() => {
                    let packing =
                        dataset.packing(claimed.stored()?, self).await.map_err(|error| claimed.blame(error))?;
                    (packed(packing.into(), Output::Values)?, None)
                }
                Found::Dataset(format, dataset) => (Supplier::Dataset(format, Arc::downgrade(&dataset)), Some(dataset)),
            },
        };
        Ok(New { place, source: claimed, supplier, dataset })
    }

    /// About each source once, however many tasks meet it at the same time.
    async fn ask_loader(&self, loader: &Arc<dyn Loader>, sources: Vec<(&Name, &Arc<Claimed>)>) -> Result<Vec<Layout>> {
        let (mut found, (sender, new)) = (Vec::new(), tokio::sync::oneshot::channel::<Vec<Arc<Claimed>>>());
        let (loader, scope) = (loader.clone(), Scope::clone(self));
        let ask = async move {
            let new = new.await.unwrap_or_default();
            match loader.layouts(&new, &scope).await? {
                layouts if layouts.len() == new.len() => Ok(Arc::from(layouts)),
                layouts => {
                    Err(Error::data(format!("a loader gave {} layouts for {} sources", layouts.len(), new.len())))
                }
            }
        };
        {
            let (known, mut asked) = (self.shared.sources.known.lock(), self.shared.sources.asked.lock());
            let (answer, mut new) = (ask.boxed().shared(), Vec::new());
            for (name, source) in sources {
                let question = || {
                    new.push(source.clone());
                    (answer.clone(), new.len() - 1)
                };
                let layout = known.peek(name).map(|known| known.layout.clone());
                found.push(layout.ok_or_else(|| asked.entry(name.clone()).or_insert_with(question).clone()));
            }
            _ = sender.send(new);
        }
        let mut layouts = Vec::with_capacity(found.len());
        for found in found {
            layouts.push(match found {
                Ok(layout) => layout,
                Err((answer, place)) => answer.await?[place].clone(),
            });
        }
        Ok(layouts)
    }

    async fn ask(&self, group: Vec<New>, distinct: &[(Name, &Band, &Source)]) -> Result<Vec<(usize, Resolved)>> {
        let sources = group.iter().map(|new| new.source.clone()).collect_vec();
        let layouts = match (&group[0].dataset, &group[0].supplier) {
            (Some(dataset), _) => {
                let layouts = try_join_all(sources.iter().map(|source| dataset.layout(source, self)).collect_vec());
                layouts.await.map_err(|error| sources[0].blame(error))?
            }
            (_, Supplier::Loader(_, loader)) => {
                self.ask_loader(loader, group.iter().map(|new| (&distinct[new.place].0, &new.source)).collect()).await?
            }
            (_, Supplier::Recipe) => recipes::layouts(sources.clone(), self.nested()?).await?,
            _ => unpack::layouts(group.iter().filter_map(|new| new.supplier.packed()).collect(), self).await?,
        };
        let resolved = |(New { place, source, supplier, .. }, layout): (New, Layout)| {
            let name = distinct[place].0.clone();
            let identity = Arc::new(Identity {
                hash: hash_of(&name),
                registration: if let Supplier::Loader(registration, _) = supplier { registration } else { 0 },
                query: layout.version.is_none().then_some(self.shared.id),
                computed: matches!(supplier, Supplier::Recipe | Supplier::Packed(_)),
                version: layout.version.clone(),
                name,
            });
            let dataset = hash_of(source.source.file());
            let resolved = Resolved { source, supplier, layout, identity, dataset, widened: Mutex::default() };
            match resolved.block_shape() {
                Some(shape) if shape.len() != resolved.source.shape.len() || shape.iter().any(|&length| length < 1) => {
                    let (uri, source_shape) = (redact(resolved.source.uri()), &resolved.source.shape);
                    Err(Error::data(format!("{uri}: blocks of {shape:?} do not suit a source of {source_shape:?}")))
                }
                _ => Ok((place, resolved)),
            }
        };
        group.into_iter().zip(layouts).map(resolved).collect()
    }
}
