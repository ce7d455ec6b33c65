//! Links between documents, and to assets.

use std::borrow::Cow;

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use sedonaj_model::{Error, Result};
use sedonaj_store::{Found, Part, Request, Stores, is_remote, local_path, redact, resolve};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Link {
    pub rel: String,
    pub href: String,
    #[serde(rename = "type")]
    media_type: Option<String>,
    method: Option<String>,
    headers: Option<Map<String, Value>>,
    body: Option<Map<String, Value>>,
    /// Whether those two are added to the last request's.
    merge: Option<bool>,
}

impl Link {
    pub fn is_get(&self) -> bool {
        self.method.as_ref().is_none_or(|method| method.eq_ignore_ascii_case("GET"))
    }

    pub fn is_json(&self) -> bool {
        self.media_type.as_ref().is_none_or(|media_type| !media_type.contains("html") && !media_type.contains("xml"))
    }

    pub fn is_geojson(&self) -> bool {
        self.media_type.as_ref().is_some_and(|media_type| media_type.contains("geo+json"))
    }

    /// The document that this link, in the document at `base`, leads to.
    pub fn target(&self, base: &str) -> Result<Target> {
        if self.href.is_empty() {
            return Err(Error::data(format!("a link to \"{}\" has no href", self.rel)));
        }
        let target = Target::of(base, &self.href);
        if is_remote(base) && !is_remote(&target.location) {
            return Err(Error::data(format!("a remote catalogue may not link to the local file {}", target.location)));
        }
        Ok(target)
    }

    /// How to ask for `target`, where the document with this link came from the `last` URL and request.
    pub fn request(&self, target: &str, (last_location, last): (&str, &Request)) -> Request {
        let merges = self.merge == Some(true);
        let origin = |location| Url::parse(location).ok().map(|url| url.origin());
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let header = |(name, value): (&String, &Value)| {
            (name.clone(), value.as_array().map_or_else(|| text(value), |values| values.iter().map(text).join(", ")))
        };
        // Of two with one name, the later counts.
        let kept = last.headers.iter().filter(|_| merges && origin(target) == origin(last_location)).cloned();
        let headers = kept.chain(self.headers.iter().flatten().map(header)).rev();
        let headers = headers.unique_by(|(name, _)| name.to_lowercase()).sorted().collect();
        let mut body = match &last.body {
            Some(body) if merges => serde_json::from_str(body).unwrap_or_default(),
            None if merges => as_body(last_location),
            _ if self.body.is_none() => as_body(target),
            _ => Map::new(),
        };
        body.extend(self.body.clone().unwrap_or_default());
        Request { headers, body: (!self.is_get()).then(|| Value::from(body).to_string()) }
    }
}

/// The parameters in the URL of a search, as the body of a `POST` has them.
fn as_body(location: &str) -> Map<String, Value> {
    let member = |(name, text): (Cow<str>, Cow<str>)| {
        let json = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
        let sorting = |key: &str| {
            let direction = if key.starts_with('-') { "desc" } else { "asc" };
            json!({"field": key.trim_start_matches(['+', '-', ' ']), "direction": direction})
        };
        let value = match &*name {
            "collections" | "ids" => text.split(',').collect(),
            "bbox" => text.split(',').map(json).collect(),
            "sortby" => text.split(',').map(sorting).collect(),
            "limit" | "intersects" | "query" | "filter" => json(&text),
            "datetime" | "filter-lang" | "filter-crs" => Value::from(&*text),
            _ => return None,
        };
        Some((name.into_owned(), value))
    };
    Url::parse(location).map(|url| url.query_pairs().filter_map(member).collect()).unwrap_or_default()
}

/// Where an `href` leads.
pub struct Target {
    pub location: String,
    /// An `href` is a URI, in which `%20` is a space, but some tools write a path as it is. This is the other
    /// meaning, where there are two.
    pub decoded: Option<String>,
}

impl Target {
    pub fn of(base: &str, href: &str) -> Self {
        let location = resolve(base, href);
        let is_path = !is_remote(href) && !href.starts_with("file:") && !location.starts_with("http");
        let decoded = percent_decode_str(href).decode_utf8().ok().filter(|decoded| is_path && decoded != href);
        Self { location, decoded: decoded.map(|href| resolve(base, &href)) }
    }
}

/// Takes the `decoded` meaning, unless a file has the literal name.
pub async fn settle(location: &mut String, decoded: Option<String>, stores: &Stores) {
    if let Some(decoded) = decoded
        && matches!(stores.read(location, Part::Range(0..1)).await, Ok(None))
    {
        *location = decoded;
    }
}

/// The documents to begin with, as absolute locations. A folder stands for its catalogue or, without one, its JSON files.
pub fn starting_points(location: &str, found: Found) -> Result<Vec<String>> {
    let locations = match found {
        Found::Folder(mut files) => {
            let root = ["/catalog.json", "/collection.json"]
                .iter()
                .find_map(|name| files.iter().find(|file| file.ends_with(name)).cloned());
            files.retain(|file| {
                root.as_ref().map_or(file.ends_with("json") || file.ends_with(".jsonl"), |root| file == root)
            });
            files
        }
        found => found.into_locations(),
    };
    if locations.is_empty() {
        return Err(Error::data(format!("{}: the folder holds no STAC document", redact(location))));
    }
    let absolute = |location: String| {
        local_path(&location)
            .and_then(|path| std::path::absolute(path).ok())
            .map_or(location, |path| resolve("/", &path.to_string_lossy()))
    };
    Ok(locations.into_iter().map(absolute).collect())
}
