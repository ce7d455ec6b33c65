//! The `'key=value;key=value'` text that many functions take.

use std::collections::BTreeMap;
use std::str::FromStr;

use sedonaj_model::{BandItem, Error, Item, Result};

#[derive(Clone, Debug, Default)]
pub struct Options(BTreeMap<String, String>);

impl Options {
    /// Keys match in any case; one that is not `known` is an error.
    pub fn parse(text: &str, known: &[&str]) -> Result<Self> {
        let entry = |entry: &str| {
            let (key, value) = entry
                .split_once('=')
                .ok_or_else(|| Error::query(format!("the option '{}' is not of the form key=value", entry.trim())))?;
            match known.iter().find(|known| known.eq_ignore_ascii_case(key.trim())) {
                Some(key) => Ok((key.to_string(), value.trim().to_owned())),
                None => Err(Error::unknown("option", key.trim(), known)),
            }
        };
        text.split(';').filter(|entry| !entry.trim().is_empty()).map(entry).collect::<Result<_>>().map(Self)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.parsed(key, "true or false")
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Result<Option<T>> {
        self.parsed(key, "a number in range")
    }

    /// A character encoding, by any name that web browsers know.
    pub fn encoding(&self, key: &str) -> Result<Option<&'static encoding_rs::Encoding>> {
        let unknown = |name| {
            Error::query(format!("the {key} '{name}' is unknown; examples are utf-8, windows-1252 and shift_jis"))
        };
        self.text(key)
            .map(|name| encoding_rs::Encoding::for_label(name.as_bytes()).ok_or_else(|| unknown(name)))
            .transpose()
    }

    fn parsed<T: FromStr>(&self, key: &str, wanted: &str) -> Result<Option<T>> {
        let parse = |value: &str| {
            let refuse = |_| Error::query(format!("the option {key} must be {wanted}, not '{value}'"));
            value.to_ascii_lowercase().parse().map_err(refuse)
        };
        self.text(key).map(parse).transpose()
    }
}

/// The options of `RS_FromPath` and `read_raster`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OpenOptions {
    pub format: Option<String>,
    /// Unset, a band gives real values if it has a scale or an offset.
    pub unscale: Option<bool>,
    pub mask: bool,
    /// 0 is full resolution.
    pub overview: u32,
    pub variable: Option<String>,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self { format: None, unscale: None, mask: true, overview: 0, variable: None }
    }
}

impl OpenOptions {
    pub fn parse(text: &str) -> Result<Self> {
        let options = Options::parse(text, &["format", "unscale", "mask", "overview", "variable"])?;
        Ok(Self {
            format: options.text("format").map(str::to_owned),
            unscale: options.flag("unscale")?,
            mask: options.flag("mask")?.unwrap_or(true),
            overview: options.number("overview")?.unwrap_or(0),
            variable: options.text("variable").map(str::to_owned),
        })
    }

    /// A band, counted from 1, of a file that is opened with these options.
    pub fn band(&self, number: u32) -> Item {
        Item::Band(BandItem { number, overview: self.overview, variable: self.variable.clone() })
    }
}
