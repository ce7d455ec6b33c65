//! A store's groups and arrays. Each document is read once per query.

mod dataset;

use std::collections::BTreeSet;
use std::sync::Arc;

use arrow::array::ArrayRef;
use async_trait::async_trait;
use futures::future::try_join_all;
use itertools::Itertools;
use sedonaj_model::{Error, Item, Region, Result, Stored};
use sedonaj_reader::Scope;
use sedonaj_reader::format::{Attributes, Variable, Variables};
use sedonaj_store::{Probe, is_remote, join, local_path, not_found, redact};
use serde_json::{Map, Value};

use super::array::Array;
use super::header::Header;
use super::shelf::Shelf;
use super::{ARCHIVE_FORMAT, FORMAT, has_file_ending, json};
use crate::cf::Arrays;

const MOST_DOCUMENT_BYTES: u64 = 64 << 20;
/// How far down, and through how many folders, groups are searched for arrays.
const DEEPEST_GROUP: usize = 8;
const MOST_NODES: usize = 100_000;

pub(super) struct Store {
    shelf: Shelf,
    root: Arc<Root>,
}

struct Root {
    is_v3: bool,
    /// The documents that consolidated metadata holds, by key.
    consolidated: Option<Map<String, Value>>,
}

/// One JSON file, if it exists.
struct Document(Option<Value>);

enum Node {
    Array(Arc<Header>),
    Group(Attributes),
    Absent,
}

impl Store {
    pub async fn open(location: &str, scope: &Scope) -> Result<Self> {
        let mut probe = Probe::new(scope.stores(), location);
        let is_file = probe.path().map_or_else(|| has_file_ending(location), |path| path.is_file());
        let shelf = if is_file { Shelf::in_file(&mut probe, scope).await? } else { Some(Shelf::folder(location)) };
        Self::try_open(shelf.ok_or_else(|| Self::absence(location))?, scope)
            .await?
            .ok_or_else(|| Self::absence(location))
    }

    /// The error for a location that holds no store.
    pub fn absence(location: &str) -> Error {
        match local_path(location) {
            // A fragment that names no array was taken for a part of the store's name.
            Some(path)
                if !path.exists()
                    && location.rsplit(std::path::is_separator).next().is_some_and(|name| name.contains('#')) =>
            {
                Error::data(format!("{}, or the URI is not of the form <store>#array=<path>", not_found(location)))
            }
            Some(path) if !path.exists() => not_found(location),
            _ => Error::data(format!("{} is no Zarr store: it has no zarr.json, .zgroup or .zarray", redact(location))),
        }
    }

    /// `None` if there is no group or array there.
    pub async fn try_open(shelf: Shelf, scope: &Scope) -> Result<Option<Self>> {
        let key = format!("{}\0{}", shelf.location, shelf.is_folder());
        let root = scope.once(&key, async { Ok(Root::read(&shelf, scope).await?.map(Arc::new)) }).await?;
        Ok(Option::clone(&root).map(|root| Self { shelf, root }))
    }

    pub(super) async fn array(&self, path: &str, scope: &Scope) -> Result<Arc<Array>> {
        let location = self.shelf.name_of(path);
        let open = async {
            let Node::Array(header) = &*self.node(path, scope).await? else {
                return Err(Arrays::new(self, scope).missing(path).await.within(redact(&self.shelf.location)));
            };
            Array::new(header.clone(), self.shelf.clone()).map_err(|error| error.within(redact(&location)))
        };
        scope.once(&location, open).await
    }

    /// The arrays directly in the root group, or the bare array. Those with broken metadata come as errors.
    pub(super) async fn top_arrays(&self, scope: &Scope) -> Result<Vec<Result<Variable>>> {
        if let Some(bare) = self.variable("", scope).await? {
            return Ok(vec![Ok(bare)]);
        }
        let children = self.children("", scope).await?;
        let found = futures::future::join_all(children.iter().map(|path| self.variable(path, scope))).await;
        Ok(found.into_iter().filter_map(Result::transpose).collect())
    }

    async fn node(&self, path: &str, scope: &Scope) -> Result<Arc<Node>> {
        let read = async {
            if path.split('/').any(|name| matches!(name, "." | "..")) {
                return Ok(Node::Absent);
            }
            let attributes = |value: &Value| Attributes(value.as_object().cloned().unwrap_or_default());
            let header = if self.root.is_v3 {
                let Some(document) = self.document(path, "zarr.json", scope).await? else { return Ok(Node::Absent) };
                if document["node_type"] == "group" {
                    return Ok(Node::Group(attributes(&document["attributes"])));
                }
                Header::of_v3(path, &document)
            } else {
                let (array, stated) =
                    futures::try_join!(self.document(path, ".zarray", scope), self.document(path, ".zattrs", scope))?;
                let stated = stated.unwrap_or_default();
                match array {
                    Some(array) => Header::of_v2(path, &array, &stated),
                    None if path.is_empty() || self.document(path, ".zgroup", scope).await?.is_some() => {
                        return Ok(Node::Group(attributes(&stated)));
                    }
                    None => return Ok(Node::Absent),
                }
            };
            Ok(Node::Array(Arc::new(header.map_err(|error| error.within(redact(&join(&self.shelf.location, path))))?)))
        };
        scope.once(&format!("{}\0{path}", self.shelf.location), read).await
    }

    /// Consolidated metadata spares a server its requests. On disk, where they are cheap, an array's own files
    /// come first, since the copy may be older.
    async fn document(&self, path: &str, name: &str, scope: &Scope) -> Result<Option<Value>> {
        let key = child(path, name);
        let copy = self.root.consolidated.as_ref().map(|documents| documents.get(&key).cloned());
        match copy {
            Some(copy) if self.asks_server() => Ok(copy),
            _ => Ok(read_document(&self.shelf, &key, scope).await?.0.clone().or(copy.flatten())),
        }
    }

    fn asks_server(&self) -> bool {
        is_remote(&self.shelf.location)
    }

    /// The paths of what may be arrays or groups directly in a group.
    async fn children(&self, group: &str, scope: &Scope) -> Result<Vec<String>> {
        let parent = |path: &str| path.rsplit_once('/').map_or("", |(parent, _)| parent).to_owned();
        let keys = self.root.consolidated.iter().flat_map(Map::keys);
        let mut paths: BTreeSet<_> =
            keys.map(|key| parent(key)).filter(|path| !path.is_empty() && parent(path) == group).collect();
        if self.root.consolidated.is_none() || !self.asks_server() {
            let hint = |error: Error| {
                Error::new(error.kind(), format!("{error}; name the arrays, or consolidate the metadata"))
            };
            paths.extend(self.shelf.folders(group, scope).await.map_err(hint)?.iter().map(|name| child(group, name)));
        }
        Ok(paths.into_iter().collect())
    }
}

impl Root {
    async fn read(shelf: &Shelf, scope: &Scope) -> Result<Option<Self>> {
        let read = |key| read_document(shelf, key, scope);
        // A bucket that may not be listed answers "forbidden" for what is absent, so one failure does not decide.
        let v3 = read("zarr.json").await;
        if let Ok(Some(root)) = v3.as_ref().map(|document| &document.0) {
            let nodes = root["consolidated_metadata"]["metadata"].as_object().filter(|nodes| !nodes.is_empty());
            let documents = |nodes: &Map<_, Value>| {
                let own = serde_json::json!({"node_type": "group", "attributes": root["attributes"]});
                let all = nodes.iter().map(|(path, node): (&String, _)| (child(path, "zarr.json"), node.clone()));
                all.chain([("zarr.json".to_owned(), own)]).collect()
            };
            return Ok(Some(Self { is_v3: true, consolidated: nodes.map(documents) }));
        }
        let (copies, group, array) = futures::join!(read(".zmetadata"), read(".zgroup"), read(".zarray"));
        let consolidated = copies.as_ref().ok().and_then(|copies| copies.0.as_ref()?["metadata"].as_object().cloned());
        if consolidated.is_some()
            || [&group, &array].iter().any(|found| found.as_ref().is_ok_and(|found| found.0.is_some()))
        {
            return Ok(Some(Self { is_v3: false, consolidated }));
        }
        v3.and(copies).and(group).and(array).map(|_| None)
    }
}

async fn read_document(shelf: &Shelf, key: &str, scope: &Scope) -> Result<Arc<Document>> {
    let location = shelf.name_of(key);
    let read = async {
        let parsed = shelf.read(key, MOST_DOCUMENT_BYTES, scope).await?.map(|bytes| json::parse(&bytes)).transpose();
        parsed.map(Document).map_err(|error| error.within(redact(&location)))
    };
    scope.once(&format!("{location}\0{}", shelf.is_folder()), read).await
}

fn child(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}/{name}") }
}

#[async_trait]
impl Variables for Store {
    async fn attributes(&self, path: &str, scope: &Scope) -> Result<Attributes> {
        let mut attributes = Map::new();
        for group in [""].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[..slash])).collect_vec() {
            if let Node::Group(own) = &*self.node(group, scope).await? {
                attributes.extend(own.0.clone());
            }
        }
        Ok(Attributes(attributes))
    }

    async fn paths(&self, scope: &Scope) -> Result<Vec<String>> {
        let (mut arrays, mut level, mut seen) = (Vec::new(), vec![String::new()], 0);
        for _ in 0..=DEEPEST_GROUP {
            let nodes = try_join_all(level.iter().map(|path| self.node(path, scope))).await?;
            let mut groups = Vec::new();
            for (path, node) in level.into_iter().zip(nodes) {
                match *node {
                    Node::Array(_) => arrays.push(path),
                    Node::Group(_) => groups.push(path),
                    Node::Absent => {}
                }
            }
            level = try_join_all(groups.iter().map(|group| self.children(group, scope))).await?.concat();
            seen += level.len();
            if seen > MOST_NODES {
                return Err(Error::data(format!(
                    "the store has more than the limit of {MOST_NODES} arrays and groups"
                )));
            }
        }
        arrays.sort_unstable();
        Ok(arrays)
    }

    async fn variable(&self, path: &str, scope: &Scope) -> Result<Option<Variable>> {
        match &*self.node(path, scope).await? {
            Node::Array(header) => Ok(Some(header.variable.clone())),
            _ => Ok(None),
        }
    }

    /// Those in the same group.
    async fn siblings(&self, path: &str, scope: &Scope) -> Vec<Variable> {
        if path.is_empty() {
            return Vec::new();
        }
        let paths =
            self.children(path.rsplit_once('/').map_or("", |(group, _)| group), scope).await.unwrap_or_default();
        let found = futures::future::join_all(paths.iter().map(|path| self.variable(path, scope))).await;
        found.into_iter().filter_map(|found| found.ok()?).collect()
    }

    async fn values(&self, variable: &Variable, scope: &Scope) -> Result<ArrayRef> {
        match variable.pixel_type {
            Some(_) => self.numbers(variable, Region::whole(&variable.shape), scope).await,
            None => self.array(&variable.path, scope).await?.labels(scope).await,
        }
    }

    fn source(&self, path: &str) -> Stored {
        Stored::new(
            if self.shelf.is_folder() { FORMAT } else { ARCHIVE_FORMAT },
            self.shelf.location.clone(),
            Item::array(path),
        )
    }
}
