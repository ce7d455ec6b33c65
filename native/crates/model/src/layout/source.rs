//! A source as a band's `outdb_uri` and `outdb_format`.

use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::uri;
use crate::band::Spelling;
use crate::packing::{Output, Packing};
use crate::{Derivation, Error, Item, Result, Source, Stored, Values};

/// The number is the version of the JSON that follows. The first lacks the fields that have defaults.
const UNPACK_PREFIXES: [&str; 2] = ["unpack:2:", "unpack:1:"];
const RECIPE_PREFIX: &str = "derived:";

#[derive(Clone, Serialize, Deserialize)]
struct Packed {
    /// That of the stored numbers, which have the same URI.
    format: Option<Arc<str>>,
    #[serde(flatten)]
    packing: Arc<Packing>,
    #[serde(default)]
    output: Output,
}

/// Reads many sources, and what they have in common only once.
#[derive(Default)]
pub(super) struct Parser {
    formats: HashMap<Arc<str>, Option<Packed>>,
    latest: Option<Source>,
    /// The recipes for which a bare URI may stand.
    pub shared: HashMap<Arc<str>, Arc<Derivation>>,
}

impl Parser {
    /// It never fails, so that a band whose source is damaged fails only what reads its pixels.
    pub fn source(&mut self, uri: &str, format: Option<&str>) -> Source {
        if let Some(text) = format.filter(|format| format.starts_with(RECIPE_PREFIX)) {
            return Source::Derived(Derivation::read(uri, text, &self.shared));
        }
        if let Some(latest) = self.latest.as_ref().filter(|latest| (&**latest.uri(), latest.format()) == (uri, format))
        {
            return latest.clone();
        }
        let (format, packed) = format.map(|format| self.format(format)).unzip();
        let (spelling, packed) = (Spelling { uri: uri.into(), format: format.clone() }, packed.flatten());
        let stored = uri::parse(uri).ok().and_then(|(location, item, values)| {
            let (format, values) = match (packed, values) {
                (None, values) => (format, values),
                (Some(Packed { format, packing, output }), Values::Raw) => (format, Values::Unpacked(packing, output)),
                _ => return None,
            };
            Some(Arc::new(Stored { format, location: location.into(), item, values }))
        });
        let source = match stored {
            Some(stored) => Source::Stored(stored, spelling),
            None => Source::Foreign(spelling),
        };
        self.latest.insert(source).clone()
    }

    fn format(&mut self, text: &str) -> (Arc<str>, Option<Packed>) {
        if let Some((text, packed)) = self.formats.get_key_value(text) {
            return (text.clone(), packed.clone());
        }
        let json = UNPACK_PREFIXES.iter().find_map(|prefix| text.strip_prefix(prefix));
        let (text, packed) = (Arc::<str>::from(text), json.and_then(|json| serde_json::from_str(json).ok()));
        self.formats.insert(text.clone(), packed.clone());
        (text, packed)
    }
}

impl From<Stored> for Source {
    fn from(stored: Stored) -> Self {
        let format = match stored.values.clone() {
            Values::Unpacked(packing, output) => {
                let json = serde_json::to_string(&Packed { format: stored.format.clone(), packing, output });
                Some(format!("{}{}", UNPACK_PREFIXES[0], json.expect("its keys are text")).into())
            }
            _ => stored.format.clone(),
        };
        Self::in_format(stored, format)
    }
}

impl Source {
    pub fn parse(uri: &str, format: Option<&str>) -> Self {
        Parser::default().source(uri, format)
    }

    fn in_format(stored: Stored, format: Option<Arc<str>>) -> Self {
        let uri = uri::print(&stored.location, &stored.item, &stored.values).into();
        Self::Stored(Arc::new(stored), Spelling { uri, format })
    }

    /// Or else why a format of ours cannot read it.
    pub fn stored(&self) -> Result<&Stored> {
        if let Self::Stored(stored, _) = self {
            return Ok(stored);
        }
        uri::parse(self.uri())?;
        Err(Error::data("the band's format is not one that sedonaj wrote"))
    }

    /// The same values of another item of the file.
    pub fn with_item(&self, item: Item) -> Result<Self> {
        let Stored { format, location, values, .. } = self.stored()?;
        let stored = Stored { format: format.clone(), location: location.clone(), item, values: values.clone() };
        Ok(Self::in_format(stored, self.format().map(Arc::from)))
    }

    /// What users are shown as its place.
    pub fn path(&self) -> &str {
        uri::without_band(self.uri())
    }

    /// The same for all sources that are best read together.
    pub fn file(&self) -> &str {
        self.uri().rsplit_once('#').map_or(self.uri(), |(file, _)| file)
    }

    /// The whole `outdb_format`.
    pub fn stored_format(&self) -> Result<Option<&str>> {
        self.derivation().map_or(Ok(self.format()), |derivation| derivation.whole_text().map(Some))
    }
}
