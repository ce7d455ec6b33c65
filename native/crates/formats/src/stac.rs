//! The items of a SpatioTemporal Asset Catalog: a file, a static catalogue, or an API and its pages.

mod item;
mod link;
mod paging;
mod search;
mod text;

use std::collections::{HashSet, VecDeque};

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use sedonaj_model::{Error, Result};
use sedonaj_store::{Request, Stores, is_remote, redact, tasks};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

pub use self::item::{Asset, Item};
use self::link::{Link, Target};
use self::paging::{Next, Page, Progress};
use self::search::Endpoint;
pub use self::search::Search;

const MOST_DOCUMENT_BYTES: u64 = 1 << 30;
const FETCHED_AT_ONCE: usize = 32;
/// This ends a server that makes up ever new links.
const MOST_DEPTH: usize = 64;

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
    #[serde(rename = "numberMatched")]
    matched: Value,
    /// Where older servers have that.
    context: Value,
    #[serde(borrow)]
    features: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    collections: Option<Vec<&'a RawValue>>,
}

/// A document to fetch.
#[derive(Clone, Default)]
struct Visit {
    location: String,
    /// See [`Target::decoded`].
    decoded: Option<String>,
    request: Request,
    /// For the items that name none.
    collection: Option<String>,
    depth: usize,
    progress: Progress,
}

#[derive(Default)]
struct Findings {
    items: Vec<Item>,
    is_page: bool,
    matched: Option<usize>,
    next_page: Option<Visit>,
    below: Vec<Visit>,
}

impl Visit {
    fn key(&self) -> (String, Request) {
        (self.location.clone(), self.request.clone())
    }

    /// Gives what was asked for too.
    async fn fetch(mut self, stores: Stores, search: Search) -> Result<(Self, Findings)> {
        link::settle(&mut self.location, self.decoded.take(), &stores).await;
        let (location, bytes) = stores.read_document(&self.location, &self.request, MOST_DOCUMENT_BYTES).await?;
        let (text, mut findings) = (encoding_rs::UTF_8.decode(&bytes).0, Findings::default());
        let found = Self { location, ..self.clone() };
        let read = found.read_each(&text::with_non_finite_quoted(&text), &search, &mut findings);
        read.map_err(|error| error.within(redact(&self.location)))?;
        for asset in findings.items.iter_mut().flat_map(|item| &mut item.assets) {
            link::settle(&mut asset.location, asset.decoded.take(), &stores).await;
        }
        Ok((self, findings))
    }

    /// An export may have a document on each line.
    fn read_each(&self, text: &str, search: &Search, findings: &mut Findings) -> Result<()> {
        if text.trim().is_empty() {
            return Err(Error::data("not valid STAC: it is empty"));
        }
        let mut documents = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
        documents.try_for_each(|document| self.read(document.map_err(not_stac)?.get(), search, findings))
    }

    fn read(&self, text: &str, search: &Search, findings: &mut Findings) -> Result<()> {
        let document: Document = serde_json::from_str(text).map_err(not_stac)?;
        let links = document.links.as_deref().unwrap_or_default();
        match (&*document.kind, &document.features, &document.collections) {
            ("Feature", ..) => findings.items.push(Item::parse(text, self, false)?),
            (_, Some(features), _) => {
                for feature in features {
                    findings.items.push(Item::parse(feature.get(), self, true)?);
                }
                let matched = document.matched.as_u64().or_else(|| document.context["matched"].as_u64());
                findings.matched = matched.map(|matched| matched as usize);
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
        let Some(link) = next.min_by_key(|link| !link.is_get()) else { return Ok(None) };
        let Target { location, decoded } = link.target(&self.location)?;
        let request = link.request(&location, (&self.location, &self.request));
        Ok(Some(Self { location, decoded, request, ..self.clone() }))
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
            let Target { location, decoded } = link.target(&self.location)?;
            let location = search.request(location, endpoint);
            let request = link.request(&location, (&location, &Request::default()));
            let (collection, depth, progress) = (collection.clone(), self.depth + 1, Progress::default());
            findings.below.push(Self { location, decoded, request, collection, depth, progress });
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
    visited: HashSet<(String, Request)>,
    /// A server repeats items when its pages shift, or lead in a circle.
    paged: HashSet<(Option<String>, String)>,
}

impl Crawl {
    fn enqueue(&mut self, visit: Visit) {
        if self.visited.insert(visit.key()) {
            self.waiting.push_back(visit);
        }
    }

    /// Fetches some documents side by side.
    async fn step(&mut self) -> Result<Vec<Item>> {
        let visits = self.waiting.drain(..self.waiting.len().min(FETCHED_AT_ONCE));
        let fetches = visits.map(|visit| visit.fetch(self.stores.clone(), self.search.clone())).collect();
        let mut items = Vec::new();
        for (visit, mut findings) in tasks::all(fetches, FETCHED_AT_ONCE).await? {
            let listed = findings.items.len();
            if findings.is_page {
                let key = |item: &Item| (item.collection.clone(), item.id.clone());
                findings.items.retain(|item| !self.paged.contains(&key(item)));
                self.paged.extend(findings.items.iter().map(key));
            }
            if let Some(mut page) = findings.next_page {
                let next = match self.visited.insert(page.key()) {
                    true => Next::New,
                    false if page.key() == visit.key() => Next::Itself,
                    false => Next::Earlier,
                };
                let last = Page { items: listed, new_items: findings.items.len(), matched: findings.matched, next };
                if page.progress.goes_on(last).map_err(|error| error.within(redact(&visit.location)))? {
                    self.waiting.push_front(page);
                }
            }
            findings.below.into_iter().for_each(|visit| self.enqueue(visit));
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
            crawl.enqueue(Visit { location, ..Visit::default() });
        }
        Ok::<_, Error>(futures::stream::try_unfold(crawl, |mut crawl| async move {
            if crawl.waiting.is_empty() { Ok(None) } else { Ok(Some((crawl.step().await?, crawl))) }
        }))
    };
    futures::stream::once(start).try_flatten().boxed()
}
