//! The text of a derived band, which `docs/stored.md` specifies.
//!
//! It is a version line, and then a line for the band's own recipe and for each that it draws on: a URI, a space and
//! JSON. The URI ends in the hash of that JSON, which names derived inputs by their URIs. So nesting neither escapes
//! nor repeats any text, and a recipe cannot draw on itself.
//!
//! Many rows may draw on one long recipe. In memory they do not copy its lines, but have its bare URI in their place.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::weak::WeakTable;
use crate::{Derivation, Error, Result};

const VERSION_LINE: &str = "derived:1";
/// Of the text, and also of the loaded pixels that one recipe holds.
pub const MOST_BYTES: usize = 256 << 20;
/// A batch of shorter texts takes at most 32 MiB.
const WORTH_SHARING: usize = 4 << 10;
/// A recipe with more long inputs is a mosaic of them, and holds the only copy of each.
const MOST_SHARED: usize = 16;

/// The long ones, by URI.
static LIVING: WeakTable<Derivation> = WeakTable::new();

impl Derivation {
    pub(super) fn new(uri: Arc<str>, text: Arc<str>, shared: Vec<Arc<Self>>) -> Self {
        let (whole_text, recipe, is_remote) = Default::default();
        Self { uri, text, shared, whole_text, recipe, is_remote }
    }

    /// A long one is found again while it lives, and so is copied and parsed once for all batches.
    pub(super) fn read(uri: &str, text: &str, known: &HashMap<Arc<str>, Arc<Self>>) -> Arc<Self> {
        let is_long = text.len() >= WORTH_SHARING;
        // A URI proves nothing until its text is parsed, and this one may be damaged.
        let is_same = |living: &Arc<Self>| {
            (std::ptr::eq(&*living.text, text) || *living.text == *text)
                && living.shared.iter().all(|own| known.get(&own.uri).is_some_and(|known| Arc::ptr_eq(own, known)))
        };
        if let Some(living) = is_long.then(|| LIVING.get(uri)).flatten().filter(is_same) {
            return living;
        }
        let bare = text.split('\n').take_while(|_| !known.is_empty()).filter(|line| !line.contains(' '));
        let shared = bare.filter_map(|uri| known.get(uri).cloned()).collect();
        let read = Arc::new(Self::new(uri.into(), text.into(), shared));
        if is_long {
            LIVING.insert(uri, &read);
        }
        read
    }

    /// From its own JSON, and the derived bands that this names.
    pub(super) fn compose<'a>(uri: &str, json: &str, inputs: impl Iterator<Item = &'a Arc<Self>>) -> Result<Self> {
        let (mut text, mut shared, mut known) =
            (format!("{VERSION_LINE}\n{uri} {json}"), Vec::new(), HashSet::default());
        check_length(&text)?;
        for input in inputs.unique_by(|input| &input.uri) {
            let lines = input.lines()?;
            if input.text.len() >= WORTH_SHARING {
                append(&mut text, &input.uri, &mut known)?;
                shared.push(input);
            } else {
                lines.into_iter().try_for_each(|line| append(&mut text, line, &mut known))?;
                shared.extend(&input.shared);
            }
        }
        let composed =
            Self::new(uri.into(), text.into(), shared.into_iter().unique_by(|own| &own.uri).cloned().collect());
        if composed.shared.len() <= MOST_SHARED {
            return Ok(composed);
        }
        Ok(Self::new(uri.into(), composed.expanded()?, Vec::new()))
    }

    /// Those after the version.
    pub(super) fn lines(&self) -> Result<impl Iterator<Item = &str>> {
        check_length(&self.text)?;
        let mut lines = self.text.split('\n');
        match lines.next() {
            Some(VERSION_LINE) => Ok(lines),
            other => {
                let start: String = other.unwrap_or_default().chars().take(20).collect();
                Err(Error::data(format!(
                    "the recipe starts with '{start}', but this version of sedonaj reads '{VERSION_LINE}'"
                )))
            }
        }
    }

    pub(super) fn whole_text(&self) -> Result<&str> {
        if self.shared.is_empty() {
            return Ok(&self.text);
        }
        self.whole_text.get_or_init(|| self.expanded()).as_deref().map_err(Error::clone)
    }

    fn expanded(&self) -> Result<Arc<str>> {
        let mut text = VERSION_LINE.to_owned();
        self.expand(&mut text, &mut HashSet::default())?;
        Ok(text.into())
    }

    fn expand<'a>(&'a self, text: &mut String, known: &mut HashSet<&'a str>) -> Result<()> {
        let shared: HashMap<&str, _> = self.shared.iter().map(|shared| (&*shared.uri, shared)).collect();
        self.lines()?.try_for_each(|line| match (!line.contains(' ')).then(|| shared.get(line)).flatten() {
            Some(_) if known.contains(line) => Ok(()),
            Some(shared) => shared.expand(text, known),
            None => append(text, line, known),
        })
    }
}

/// Unless the text has a line for that URI.
fn append<'a>(text: &mut String, line: &'a str, known: &mut HashSet<&'a str>) -> Result<()> {
    if known.insert(line.split_once(' ').map_or(line, |(uri, _)| uri)) {
        text.extend(["\n", line]);
    }
    check_length(text)
}

fn check_length(text: &str) -> Result<()> {
    if text.len() > MOST_BYTES {
        return Err(Error::query(format!(
            "the recipe of a derived raster takes more than {} MiB; save a part of it with RS_Write",
            MOST_BYTES >> 20
        )));
    }
    Ok(())
}
