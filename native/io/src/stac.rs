//! The items of a SpatioTemporal Asset Catalog: a file, a static catalogue, or an API and its pages.

mod item;
mod link;
mod search;

use std::collections::{HashSet, VecDeque};

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use sedonaj_raster::{Error, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

pub use self::item::Item;
use self::link::Link;
use self::search::Endpoint;
pub use self::search::Search;
use crate::store::{Stores, is_remote, redact};
use crate::tasks;

const MOST_DOCUMENT_BYTES: u64 = 1 << 30;
const FETCHED_AT_ONCE: usize = 32;
/// These two end a server that makes up ever new links.
const MOST_DEPTH: usize = 64;
const MOST_FRUITLESS_PAGES: usize = 100;

/// Any document, as far as it is not an item.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a STAC item, collection or catalogue")]
struct Document<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    stac_version: Option<String>,
    links: Option<Vec<Link>>,
    #[serde(rename = "conformsTo")]
    conforms_to: Vec<String>,
    #[serde(borrow)]
    features: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    collections: Option<Vec<&'a RawValue>>,
}

/// A document to fetch.
#[derive(Clone, Default)]
struct Visit {
    location: String,
    /// For the items that name none.
    collection: Option<String>,
    depth: usize,
    /// How many pages in a row, before this one, had nothing new.
    fruitless: usize,
}

#[derive(Default)]
struct Findings {
    items: Vec<Item>,
    is_page: bool,
    next_page: Option<Visit>,
    below: Vec<Visit>,
}

impl Visit {
    async fn fetch(self, stores: Stores, search: Search) -> Result<Findings> {
        let bytes = stores.read_whole(&self.location, MOST_DOCUMENT_BYTES).await?;
        let (text, mut findings) = (encoding_rs::UTF_8.decode(&bytes).0, Findings::default());
        self.read(&text, &search, &mut findings).map_err(|error| error.within(redact(&self.location)))?;
        Ok(findings)
    }

    fn read(&self, text: &str, search: &Search, findings: &mut Findings) -> Result<()> {
        let document: Document = serde_json::from_str(text).map_err(not_stac)?;
        let links = document.links.as_deref().unwrap_or_default();
        match (&*document.kind, &document.features, &document.collections) {
            ("Feature", ..) => findings.items.push(Item::parse(text, self, false)?),
            (_, Some(features), _) => {
                findings.items =
                    features.iter().map(|feature| Item::parse(feature.get(), self, true)).collect::<Result<_>>()?;
                findings.is_page = true;
                findings.next_page = self.next_page(links)?;
            }
            (_, _, Some(collections)) => {
                for collection in collections {
                    self.descend(&serde_json::from_str(collection.get()).map_err(not_stac)?, search, findings)?;
                }
                findings.below.extend(self.next_page(links)?.map(|page| Self { depth: self.depth + 1, ..page }));
            }
            ("Catalog" | "Collection", ..) => self.descend(&document, search, findings)?,
            ("", ..) if document.stac_version.is_some() => self.descend(&document, search, findings)?,
            _ => {
                return Err(Error::data(format!(
                    "not a STAC item, collection or catalogue: {}",
                    text.chars().take(120).collect::<String>()
                )));
            }
        }
        Ok(())
    }

    /// A page that was saved to a file stands alone.
    fn next_page(&self, links: &[Link]) -> Result<Option<Self>> {
        let next =
            links.iter().filter(|link| link.rel == "next" && (is_remote(&self.location) || !is_remote(&link.href)));
        match next.min_by_key(|link| !link.is_get()) {
            Some(link) if !link.is_get() => {
                Err(Error::data("the next page can only be had by POST, which is not supported"))
            }
            link => link.map(|link| Ok(Self { location: link.target(&self.location)?, ..self.clone() })).transpose(),
        }
    }

    /// Takes the shortest way to the items: a search, a collection's list of them, or else every link down.
    fn descend(&self, document: &Document, search: &Search, findings: &mut Findings) -> Result<()> {
        if self.depth == MOST_DEPTH {
            return Err(Error::data(format!("the catalogue nests more than {MOST_DEPTH} deep")));
        }
        let Some(links) = &document.links else {
            return Err(Error::data("not a valid STAC catalogue: it has no \"links\""));
        };
        let own_id =
            document.id.filter(|_| document.kind == "Collection").and_then(|id| serde_json::from_str(id.get()).ok());
        let collection = own_id.or_else(|| self.collection.clone());
        let has_wanted_items = document.kind != "Collection" || search.takes_collection(collection.as_deref());
        let mut visit = |link: &Link, endpoint| {
            let location = search.request(link.target(&self.location)?, endpoint);
            findings.below.push(Self { location, collection: collection.clone(), depth: self.depth + 1, fruitless: 0 });
            Ok(())
        };
        let best =
            |rel: &str| links.iter().filter(|link| link.rel == rel && link.is_json()).min_by_key(|link| !link.is_get());
        let is_api = !document.conforms_to.is_empty() || best("search").is_some_and(Link::is_geojson);
        match (best("search").filter(|_| is_api && document.kind != "Collection"), best("items")) {
            (Some(link), _) => visit(link, Some(Endpoint::Search)),
            (_, Some(link)) if has_wanted_items => visit(link, Some(Endpoint::Items)),
            (_, Some(_)) => Ok(()),
            (None, None) => match best("data").filter(|_| is_api) {
                Some(link) => visit(link, None),
                None => {
                    let leads_down = |link: &&Link| {
                        link.is_json() && (link.rel == "child" || (link.rel == "item" && has_wanted_items))
                    };
                    links.iter().filter(leads_down).try_for_each(|link| visit(link, None))
                }
            },
        }
    }
}

fn not_stac(error: serde_json::Error) -> Error {
    Error::data(format!("not valid STAC: {error}"))
}

struct Crawl {
    stores: Stores,
    search: Search,
    waiting: VecDeque<Visit>,
    visited: HashSet<String>,
    /// A server repeats items when its pages shift, or lead in a circle.
    paged: HashSet<(Option<String>, String)>,
}

impl Crawl {
    fn enqueue(&mut self, visit: Visit, is_urgent: bool) {
        match (self.visited.insert(visit.location.clone()), is_urgent) {
            (true, true) => self.waiting.push_front(visit),
            (true, false) => self.waiting.push_back(visit),
            (false, _) => {}
        }
    }

    /// Fetches some documents side by side.
    async fn step(&mut self) -> Result<Vec<Item>> {
        let visits = self.waiting.drain(..self.waiting.len().min(FETCHED_AT_ONCE));
        let fetches = visits.map(|visit| visit.fetch(self.stores.clone(), self.search.clone())).collect();
        let mut items = Vec::new();
        for mut findings in tasks::all(fetches, FETCHED_AT_ONCE).await? {
            if findings.is_page {
                let key = |item: &Item| (item.collection.clone(), item.id.clone());
                findings.items.retain(|item| !self.paged.contains(&key(item)));
                self.paged.extend(findings.items.iter().map(key));
            }
            if let Some(mut page) = findings.next_page {
                page.fruitless = if findings.items.is_empty() { page.fruitless + 1 } else { 0 };
                if page.fruitless == MOST_FRUITLESS_PAGES {
                    return Err(Error::data(format!(
                        "{}: {MOST_FRUITLESS_PAGES} pages in a row held no new item",
                        redact(&page.location)
                    )));
                }
                self.enqueue(page, true);
            }
            findings.below.into_iter().for_each(|visit| self.enqueue(visit, false));
            for item in findings.items {
                items.extend(self.search.takes(&item)?.then_some(item));
            }
        }
        Ok(items)
    }
}

/// The items that match, a few at a time. Nothing is fetched before it is asked for.
pub fn items(stores: Stores, location: String, search: Search) -> BoxStream<'static, Result<Vec<Item>>> {
    let start = async move {
        let found = stores.find(&location).await?;
        let mut crawl =
            Crawl { stores, search, waiting: VecDeque::new(), visited: HashSet::new(), paged: HashSet::new() };
        for location in link::starting_points(&location, found)? {
            let location = crawl.search.request(location.clone(), Endpoint::of(&location));
            crawl.enqueue(Visit { location, ..Visit::default() }, false);
        }
        Ok::<_, Error>(futures::stream::try_unfold(crawl, |mut crawl| async move {
            if crawl.waiting.is_empty() { Ok(None) } else { Ok(Some((crawl.step().await?, crawl))) }
        }))
    };
    futures::stream::once(start).try_flatten().boxed()
}
