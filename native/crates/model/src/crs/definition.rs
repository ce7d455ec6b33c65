//! How a CRS is spelled, and the facts that PROJ reads from it.

use super::Crs;
use super::proj::{Ellipsoid, Object};

/// The longest CRS in PROJ's database takes a tenth of this.
const MAX_TEXT_BYTES: usize = 256 << 10;

pub(super) enum Syntax {
    /// `AUTHORITY:CODE`, with the authority in upper case.
    Code(String),
    Wkt,
    Json,
}

impl Syntax {
    pub fn of(text: &str) -> Option<Self> {
        let text = text.trim();
        if text.len() > MAX_TEXT_BYTES {
            return None;
        }
        if text.starts_with('{') {
            return Some(Self::Json);
        }
        let after_keyword = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        if after_keyword.len() < text.len() && after_keyword.trim_start().starts_with(['[', '(']) {
            return Some(Self::Wkt);
        }
        let (authority, code) = split_code(text)?;
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|c| c.is_ascii_alphanumeric() || b"_.+-".contains(&c));
        (is_word(authority) && is_word(code)).then(|| Self::Code(format!("{authority}:{code}").to_ascii_uppercase()))
    }
}

/// Also reads the OGC's URNs and URLs, which GeoJSON and STAC use for the same codes.
fn split_code(text: &str) -> Option<(&str, &str)> {
    if text.bytes().all(|c| c.is_ascii_digit()) {
        return Some(("EPSG", text));
    }
    for (marker, separator) in [(":def:crs:", ':'), ("/def/crs/", '/')] {
        if let Some((_, rest)) = text.split_once(marker) {
            return Some((rest.split_once(separator)?.0, rest.rsplit_once(separator)?.1));
        }
    }
    text.split_once(':')
}

pub(super) struct Definition {
    pub name: String,
    pub code: Option<String>,
    pub is_geographic: bool,
    pub unit: f64,
    pub height_unit: Option<f64>,
    pub ellipsoid: Option<Ellipsoid>,
    pub geographic: Option<Crs>,
}

impl Definition {
    pub fn of(crs: &Object) -> Self {
        let horizontal = crs.horizontal();
        let horizontal = horizontal.as_ref().unwrap_or(crs);
        Self {
            name: crs.name(),
            code: crs.code().or_else(|| crs.unbound()?.code()),
            is_geographic: horizontal.has_angular_axes(),
            unit: horizontal.unit(0).unwrap_or(1.0),
            height_unit: crs.height_unit(),
            ellipsoid: horizontal.ellipsoid(),
            geographic: geographic(crs, horizontal),
        }
    }
}

/// With the CRS's shift to WGS 84, if it states one.
fn geographic(crs: &Object, horizontal: &Object) -> Option<Crs> {
    let base = horizontal.geodetic()?.projjson().ok()?;
    let Some(bound) = crs.bound() else { return Crs::stored(&base) };
    let mut bound: serde_json::Value = serde_json::from_str(&bound).ok()?;
    bound["source_crs"] = serde_json::from_str(&base).ok()?;
    Crs::stored(&bound.to_string())
}
