//! Where a band's pixels come from. [`crate::layout`] makes sources, since each has a stored form.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use super::recipe::Recipe;
use crate::packing::{Output, Packing, Scaling};
use crate::{Band, Error, PixelType, Result, Shape};

/// Two are equal if they are spelt alike.
#[derive(Clone, Debug)]
pub enum Source {
    Stored(Arc<Stored>, Spelling),
    /// In no grammar of ours, and so good only for a user's loader.
    Foreign(Spelling),
    Derived(Arc<Derivation>),
}

/// The `outdb_uri` and `outdb_format` as they came. Loaders in Java and the digests of recipes depend on every letter.
#[derive(Clone, Debug)]
pub struct Spelling {
    pub(crate) uri: Arc<str>,
    pub(crate) format: Option<Arc<str>>,
}

/// Pixels in a file or a store.
#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    /// That of the stored numbers. `None` is told by content.
    pub format: Option<Arc<str>>,
    /// As the user wrote it. It may hold a `#` of its own.
    pub location: Arc<str>,
    pub item: Item,
    pub values: Values,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Band(BandItem),
    Array(ArrayItem),
}

#[derive(Clone, Debug, PartialEq)]
pub struct BandItem {
    /// Counted from 1.
    pub number: u32,
    /// 0 is full resolution.
    pub overview: u32,
    pub variable: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ArrayItem {
    pub path: String,
    /// A position on the grid of chunks. `None` is the whole array.
    pub chunk: Option<Shape>,
}

/// What a band makes of an item's stored numbers.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    Raw,
    /// By what the file states when it is read. At least one of the two is set.
    Stated {
        /// The pixels are Float64, with scale and offset applied and NaN for nodata.
        unscale: bool,
        /// Nodata is matched but for rounding, and a scale that came from HDF4 follows HDF4's rule.
        second_rules: bool,
    },
    /// By what the file stated when it was opened.
    Unpacked(Arc<Packing>, Output),
    /// UInt8, and 0 where the band is invalid.
    Mask,
}

/// A recipe under its name. It is parsed when it is first asked for, which a further step does not do.
#[derive(Debug)]
pub struct Derivation {
    pub(crate) uri: Arc<str>,
    /// Its own line and those that it draws on, but that a bare URI stands for the lines of one of `shared`.
    pub(crate) text: Arc<str>,
    pub(crate) shared: Vec<Arc<Derivation>>,
    pub(crate) whole_text: OnceLock<Result<Arc<str>>>,
    pub(crate) recipe: OnceLock<Result<Arc<Recipe>>>,
    pub(crate) is_remote: OnceLock<Result<bool>>,
}

impl Derivation {
    /// The key of the loader that follows recipes.
    pub const FORMAT: &str = "derived";

    /// Of its own text, without what it shares with others.
    pub fn bytes(&self) -> usize {
        self.text.len()
    }
}

impl Source {
    pub fn uri(&self) -> &Arc<str> {
        match self {
            Self::Stored(_, spelling) | Self::Foreign(spelling) => &spelling.uri,
            Self::Derived(derivation) => &derivation.uri,
        }
    }

    /// The loader's key, optionally followed by `:` and text for that loader. That of a recipe is left out, since the
    /// URI is its digest.
    pub fn format(&self) -> Option<&str> {
        match self {
            Self::Stored(_, spelling) | Self::Foreign(spelling) => spelling.format.as_deref(),
            Self::Derived(_) => Some(Derivation::FORMAT),
        }
    }

    pub fn derivation(&self) -> Option<&Arc<Derivation>> {
        if let Self::Derived(derivation) = self { Some(derivation) } else { None }
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        (self.uri(), self.format()) == (other.uri(), other.format())
    }
}

impl Eq for Source {}

impl Hash for Source {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.uri(), self.format()).hash(state);
    }
}

impl Stored {
    /// The stored numbers of an item.
    pub fn new(format: &str, location: impl Into<Arc<str>>, item: Item) -> Self {
        Self { format: Some(format.into()), location: location.into(), item, values: Values::Raw }
    }

    pub fn band(&self) -> Result<&BandItem> {
        match &self.item {
            Item::Band(band) => Ok(band),
            Item::Array(_) => Err(Error::data("the URI is not of the form <location>#band=<number>")),
        }
    }

    pub fn array(&self) -> Result<&ArrayItem> {
        match &self.item {
            Item::Array(array) => Ok(array),
            Item::Band(_) => Err(Error::data("the URI is not of the form <location>#array=<path>")),
        }
    }
}

impl Band {
    /// If the values of this unloaded band are only a file's small integers, scaled: a band of those, and how.
    pub fn stored_integers(&self) -> Option<(Self, Scaling)> {
        let Some(Source::Stored(source, _)) = self.source.as_ref().filter(|_| !self.is_loaded()) else { return None };
        let Values::Unpacked(packing, Output::Values) = &source.values else { return None };
        let has_own_nodata = self.nodata.is_some_and(|nodata| !nodata.to_f64(self.pixel_type).is_nan());
        (self.pixel_type == PixelType::Float64 && packing.stored.size() <= 2 && packing.is_plain() && !has_own_nodata)
            .then(|| {
                let band = Self { pixel_type: packing.stored, nodata: packing.nodata(), ..self.clone() };
                (band.with_source(Stored { values: Values::Raw, ..Stored::clone(source) }), packing.scaling)
            })
    }
}

impl Item {
    /// At full resolution.
    pub fn band(number: u32) -> Self {
        Self::Band(BandItem { number, overview: 0, variable: None })
    }

    /// All of it.
    pub fn array(path: &str) -> Self {
        Self::Array(ArrayItem { path: path.to_owned(), chunk: None })
    }
}

impl Values {
    pub fn stated(unscale: bool, second_rules: bool) -> Self {
        if unscale || second_rules { Self::Stated { unscale, second_rules } } else { Self::Raw }
    }

    pub fn unscales(&self) -> bool {
        matches!(self, Self::Stated { unscale: true, .. })
    }

    pub fn has_second_rules(&self) -> bool {
        matches!(self, Self::Stated { second_rules: true, .. })
    }
}
