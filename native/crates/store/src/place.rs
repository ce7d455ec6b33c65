//! What a location's text means.

use std::fmt::{self, Display};
use std::path::PathBuf;

use object_store::path::Path as Key;
use percent_encoding::percent_decode_str;
use sedonaj_model::{Error, Result};
use sedonaj_system::{path_text, split_drive};
use url::Url;

use super::redact;

#[derive(Clone, Debug, Hash)]
pub(super) enum Place {
    Local(PathBuf),
    Web(Url),
    Object(Bucket, Key),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Service {
    S3,
    Gcs,
    Azure,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Bucket {
    pub service: Service,
    pub name: String,
    /// The Azure account, where the URL names it: `abfss://container@account.dfs.core.windows.net`.
    pub account: Option<String>,
}

impl Service {
    fn of(scheme: &str) -> Option<Self> {
        match scheme {
            "s3" | "s3a" => Some(Self::S3),
            "gs" | "gcs" => Some(Self::Gcs),
            "az" | "abfs" | "abfss" | "wasb" | "wasbs" => Some(Self::Azure),
            _ => None,
        }
    }

    /// How the keys of its settings begin.
    pub fn settings_prefix(self) -> &'static str {
        match self {
            Self::S3 => "s3.",
            Self::Gcs => "gcs.",
            Self::Azure => "azure.",
        }
    }
}

impl Display for Bucket {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match (self.service, &self.account) {
            (Service::S3, _) => write!(formatter, "s3://{name}"),
            (Service::Gcs, _) => write!(formatter, "gs://{name}"),
            (Service::Azure, None) => write!(formatter, "az://{name}"),
            (Service::Azure, Some(account)) => write!(formatter, "az://{name}@{account}.blob.core.windows.net"),
        }
    }
}

impl Place {
    pub fn parse(location: &str) -> Result<Self> {
        let malformed =
            |why: &dyn Display| Error::query(format!("'{}' is not a valid location: {why}", redact(location)));
        if location.is_empty() {
            return Err(malformed(&"it is empty"));
        }
        let Some((scheme, rest)) = split_scheme(location) else { return Ok(Self::Local(location.into())) };
        if let Some(service) = Service::of(&scheme) {
            // A key is taken as it is written, as the clouds' own tools take it.
            let (authority, key) = rest.split_once('/').unwrap_or((rest, ""));
            let (name, account) = match authority.split_once('@').filter(|_| service == Service::Azure) {
                Some((name, host)) => (name, host.split('.').next()),
                None => (authority, None),
            };
            if !is_name(name) || !account.is_none_or(is_name) {
                return Err(malformed(&"it does not name a bucket"));
            }
            let bucket = Bucket { service, name: name.into(), account: account.map(Into::into) };
            return Ok(Self::Object(bucket, Key::parse(key).map_err(|error| malformed(&error))?));
        }
        match scheme.as_str() {
            "http" | "https" => Url::parse(location).map(Self::Web).map_err(|error| malformed(&error)),
            "file" => match rest.strip_prefix("localhost").unwrap_or(rest) {
                path if path.starts_with('/') || !split_drive(path).0.is_empty() => {
                    let path = percent_decode_str(path).decode_utf8().map_err(|error| malformed(&error))?;
                    let from_drive = path.strip_prefix('/').filter(|rest| !split_drive(rest).0.is_empty());
                    Ok(Self::Local(from_drive.unwrap_or(&path).into()))
                }
                _ => Err(malformed(&"a file URL begins with file:///")),
            },
            _ => Err(malformed(&format_args!("the scheme '{scheme}' is none of file, http, https, s3, gs and az"))),
        }
    }
}

/// Whether this is safe as a part of a host name or of a URL's path.
pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
}

/// The scheme in lower case, and what follows its slashes. `java.io.File` writes `file:/path`.
fn split_scheme(location: &str) -> Option<(String, &str)> {
    let (scheme, rest) = location.split_once(':')?;
    let scheme = scheme.to_ascii_lowercase();
    let rest = rest.strip_prefix("//").or((scheme == "file" && rest.starts_with('/')).then_some(rest))?;
    (is_name(&scheme) && split_drive(location).0.is_empty()).then_some((scheme, rest))
}

/// The path of a location that is a path or a `file` URL. This does not check that it is allowed.
pub fn local_path(location: &str) -> Option<PathBuf> {
    match Place::parse(location) {
        Ok(Place::Local(path)) => Some(path),
        _ => None,
    }
}

pub fn is_remote(location: &str) -> bool {
    split_scheme(location).is_some_and(|(scheme, _)| scheme != "file")
}

/// A location up to the end of its file's name, and a web URL's query, which any file beside it needs too.
pub fn split_query(location: &str) -> (&str, &str) {
    let is_web = split_scheme(location).is_some_and(|(scheme, _)| matches!(&*scheme, "http" | "https"));
    location.split_at(location.find(['?', '#']).filter(|_| is_web).unwrap_or(location.len()))
}

/// The location of `child`, a relative path, in `folder`. A URL's signature stays at its end.
pub fn join(folder: &str, child: &str) -> String {
    match Place::parse(folder) {
        Ok(Place::Web(mut url)) => {
            if let Ok(mut segments) = url.path_segments_mut() {
                segments.pop_if_empty().extend(child.split('/'));
            }
            url.into()
        }
        Ok(Place::Local(path)) => path_text(&path.join(child.trim_start_matches('/'))).into_owned(),
        _ if folder.is_empty() => child.into(),
        _ => format!("{}/{child}", folder.trim_end_matches('/')),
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
        return local_path(href).map_or_else(|| href.to_owned(), |path| path_text(&path).into_owned());
    }
    // Paths and the keys of buckets are not percent-encoded.
    let (base, href) = if is_remote(base) { (base.into(), href.into()) } else { (path_text(base), path_text(href)) };
    let bucket_end =
        base.find("://").filter(|_| is_remote(&base)).and_then(|at| Some(at + 3 + base[at + 3..].find('/')?));
    let (root, path) = bucket_end.map_or_else(|| split_drive(&base), |end| base.split_at(end));
    let (root, href) = match split_drive(&href) {
        ("", href) => (root, href),
        on_drive => on_drive,
    };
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
