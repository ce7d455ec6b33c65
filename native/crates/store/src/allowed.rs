//! Confining a context to some locations.

use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;
use sedonaj_model::{Error, Result};
use url::Url;

use super::{Place, redact};

/// The locations that may be read and written. The default allows all.
#[derive(Clone, Debug, Default)]
pub struct Allowed(Option<Vec<Place>>);

impl Allowed {
    /// Only these files and folders, and what lies in them. A prefix matches whole path segments.
    pub fn only(prefixes: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let parse = |prefix: &str| match Place::parse(prefix)? {
            Place::Local(path) => resolve(&path)
                .map(Place::Local)
                .ok_or_else(|| Error::query(format!("the allowed location '{prefix}' cannot be resolved"))),
            place => Ok(place),
        };
        Ok(Self(Some(prefixes.into_iter().map(|prefix| parse(prefix.as_ref())).collect::<Result<_>>()?)))
    }

    pub(super) fn is_confined(&self) -> bool {
        self.0.is_some()
    }

    /// The place to use if it is allowed: when confined, a path with its links resolved.
    pub(super) fn admit(&self, place: Place, location: &str) -> Result<Place> {
        let Some(prefixes) = &self.0 else { return Ok(place) };
        let resolved = match place {
            Place::Local(path) => resolve(&path).map(Place::Local),
            place => Some(place),
        };
        resolved.filter(|place| prefixes.iter().any(|prefix| holds(prefix, place))).ok_or_else(|| {
            Error::query(format!("{} is outside the locations allowed by allowLocations", redact(location)))
        })
    }
}

fn holds(prefix: &Place, place: &Place) -> bool {
    match (prefix, place) {
        (Place::Local(prefix), Place::Local(path)) => path.starts_with(prefix),
        (Place::Web(prefix), Place::Web(url)) => {
            let paths = segments(prefix).zip(segments(url));
            prefix.origin() == url.origin() && paths.is_some_and(|(prefix, path)| path.starts_with(&prefix))
        }
        (Place::Object(allowed, prefix), Place::Object(bucket, key)) => allowed == bucket && key.prefix_matches(prefix),
        _ => false,
    }
}

/// A URL's decoded path, unless a server might find a step upward in it, as in `..%2F` or `..;`.
fn segments(url: &Url) -> Option<Vec<Vec<u8>>> {
    let decode = |segment| percent_decode_str(segment).collect::<Vec<u8>>();
    let segments: Vec<_> = url.path_segments()?.filter(|segment| !segment.is_empty()).map(decode).collect();
    let climbs = |segment: &Vec<u8>| segment.split(|byte| b"/\\;".contains(byte)).any(|part| part == b"..");
    (!segments.iter().any(climbs)).then_some(segments)
}

/// The absolute path without links or `..`. Its end need not exist yet.
pub(super) fn resolve(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let mut resolved = sedonaj_system::real_path(existing).ok()?;
    for component in path.strip_prefix(existing).ok()?.components() {
        let Component::Normal(name) = component else { return None };
        resolved.push(name);
    }
    Some(resolved)
}
