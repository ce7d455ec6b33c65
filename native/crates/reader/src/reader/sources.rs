//! Finding, once per query, the loader, version and block shape behind a band.

use std::sync::Arc;

use foldhash::HashMap;
use futures::future::try_join_all;
use itertools::Itertools;
use lru::LruCache;
use parking_lot::Mutex;
use sedonaj_model::{Band, Error, PixelType, Region, Result, Shape, Source};
use sedonaj_store::redact;

use super::hash_of;
use crate::open::detect_format;
use crate::{Access, Claimed, Layout, Loader, Query};

/// Bounded, so that ten times the rows take the same memory.
const MOST_SOURCES: usize = 1 << 15;
/// Recipes have a smaller limit of their own; this one stops a loader that reads itself.
const MOST_DEPTH: usize = 200;

/// All that makes two reads give the same pixels.
#[derive(PartialEq, Eq)]
pub struct Identity {
    pub hash: u64,
    pub registration: u64,
    /// The only query that may use the blocks of a source that has no version.
    pub query: Option<u64>,
    pub computed: bool,
    version: Option<Arc<str>>,
    name: Name,
}

/// A source as a band names it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Name {
    uri: Arc<str>,
    /// A hash, because the cache outlives the query, and must not keep a recipe alive.
    format: u64,
    shape: Shape,
    pixel_type: PixelType,
}

impl Name {
    fn of(band: &Band, source: &Source) -> Self {
        let (uri, format) = (source.uri().clone(), hash_of(source.format()));
        Self { uri, format, shape: band.source_shape.clone(), pixel_type: band.pixel_type }
    }
}

pub(super) struct Resolved {
    pub source: Arc<Claimed>,
    pub loader: Arc<dyn Loader>,
    pub layout: Layout,
    pub identity: Arc<Identity>,
    /// Shared by the bands of one file.
    pub dataset: u64,
}

impl Resolved {
    pub fn block_shape(&self) -> Option<&Shape> {
        match &self.layout.access {
            Access::Blocks(shape) | Access::Computed(shape) => Some(shape),
            Access::Windows(shape) => shape.as_ref(),
        }
    }

    pub fn whole(&self) -> Region {
        Region::whole(&self.source.shape)
    }
}

/// A source, with its loader and the number of that one's registration.
type Found = (u64, Arc<dyn Loader>, Arc<Claimed>);

pub struct Sources(Mutex<LruCache<Name, Arc<Resolved>>>);

impl Default for Sources {
    fn default() -> Self {
        Self(Mutex::new(LruCache::unbounded()))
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

    /// This query as a loader gets it.
    pub(super) fn nested(&self) -> Result<Self> {
        if self.depth >= MOST_DEPTH {
            return Err(Error::data(format!("rasters are derived from each other more than {MOST_DEPTH} deep")));
        }
        let mut query = self.clone();
        (query.depth, query.retention) = (self.depth + 1, self.retention.max(crate::cache::Retention::Passing));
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
            let mut known = self.shared.sources.0.lock();
            distinct.iter().map(|(name, ..)| known.get(name).cloned()).collect_vec()
        };
        let unknown = found.iter().positions(Option::is_none).collect_vec();
        if !unknown.is_empty() {
            let sources =
                self.sources(unknown.iter().map(|&place| (distinct[place].1, distinct[place].2)).collect()).await?;
            let by_loader = unknown.into_iter().zip(sources).into_group_map_by(|(_, (registration, ..))| *registration);
            let asked = by_loader.into_values().map(|group| self.ask_loader(group, &distinct)).collect_vec();
            let answers = try_join_all(asked).await?;
            let mut known = self.shared.sources.0.lock();
            for (place, resolved) in answers.into_iter().flatten() {
                // Another task may have asked meanwhile, and all must use one version.
                found[place] = Some(known.get_or_insert(distinct[place].0.clone(), || Arc::new(resolved)).clone());
                if known.len() > MOST_SOURCES {
                    known.pop_lru();
                }
            }
        }
        Ok(indices.into_iter().map(|place| found[place?].clone()).collect())
    }

    async fn sources(&self, bands: Vec<(&Band, &Source)>) -> Result<Vec<Found>> {
        let unstated = bands.iter().filter(|(_, source)| source.format().is_none());
        let detections = unstated.map(|(_, source)| Box::pin(detect_format(source, self))).collect_vec();
        let mut detected = try_join_all(detections).await?.into_iter();
        let source = |(band, source): (&Band, &Source)| {
            let format = source.format().or_else(|| detected.next()).expect("each unstated format was detected");
            let (registration, loader) =
                self.reader().registered(format).map_err(|error| error.within(redact(source.uri())))?;
            Ok((registration, loader, Arc::new(Claimed::of(band, source.clone()))))
        };
        bands.into_iter().map(source).collect()
    }

    async fn ask_loader(
        &self,
        group: Vec<(usize, Found)>,
        distinct: &[(Name, &Band, &Source)],
    ) -> Result<Vec<(usize, Resolved)>> {
        let sources = group.iter().map(|(_, (.., source))| source.clone()).collect_vec();
        let layouts = group[0].1.1.layouts(&sources, &self.nested()?).await?;
        if layouts.len() != sources.len() {
            return Err(Error::data(format!("a loader gave {} layouts for {} sources", layouts.len(), sources.len())));
        }
        let resolved = |((place, (registration, loader, source)), layout): ((usize, Found), Layout)| {
            let name = distinct[place].0.clone();
            let identity = Arc::new(Identity {
                hash: hash_of(&name),
                registration,
                query: layout.version.is_none().then_some(self.shared.id),
                computed: matches!(layout.access, Access::Computed(_)),
                version: layout.version.clone(),
                name,
            });
            let dataset = hash_of(source.source.file());
            let resolved = Resolved { source, loader, layout, identity, dataset };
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
