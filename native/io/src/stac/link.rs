//! Links between documents, and to assets.

use sedonaj_raster::{Error, Result};
use serde::Deserialize;
use url::Url;

use crate::store::{Found, is_remote, local_path, redact};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Link {
    pub rel: String,
    pub href: String,
    #[serde(rename = "type")]
    media_type: Option<String>,
    method: Option<String>,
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
    pub fn target(&self, base: &str) -> Result<String> {
        if self.href.is_empty() {
            return Err(Error::data(format!("a link to \"{}\" has no href", self.rel)));
        }
        let target = resolve(base, &self.href);
        if is_remote(base) && !is_remote(&target) {
            return Err(Error::data(format!("a remote catalogue may not link to the local file {target}")));
        }
        Ok(target)
    }
}

/// `href` as an absolute location, where `base` is that of the document that has it.
pub fn resolve(base: &str, href: &str) -> String {
    if let Some(web) = Url::parse(base).ok().filter(|base| base.scheme().starts_with("http"))
        && Url::parse(href).is_err()
    {
        return web.join(href).map_or_else(|_| href.to_owned(), String::from);
    }
    if is_remote(href) {
        return href.to_owned();
    }
    if href.starts_with("file:") {
        return local_path(href).map_or_else(|| href.to_owned(), |path| path.to_string_lossy().into_owned());
    }
    // Paths and the keys of buckets are not percent-encoded.
    let root_end = base
        .find("://")
        .filter(|_| is_remote(base))
        .and_then(|at| base[at + 3..].find('/').map(|length| at + 3 + length));
    let (root, path) = base.split_at(root_end.unwrap_or(0));
    let folder = if href.starts_with('/') { "" } else { path.rsplit_once('/').map_or("", |(folder, _)| folder) };
    let mut segments = Vec::new();
    for segment in folder.split('/').chain(href.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    format!("{root}/{}", segments.join("/"))
}

/// The documents to begin with, as absolute locations. A folder stands for its catalogue or, without one, its JSON files.
pub fn starting_points(location: &str, found: Found) -> Result<Vec<String>> {
    let locations = match found {
        Found::Folder(mut files) => {
            let root = ["/catalog.json", "/collection.json"]
                .iter()
                .find_map(|name| files.iter().find(|file| file.ends_with(name)).cloned());
            files.retain(|file| root.as_ref().map_or(file.ends_with("json"), |root| file == root));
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
