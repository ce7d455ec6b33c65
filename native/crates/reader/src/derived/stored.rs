//! Recipes as text, which survives in tables and files; `docs/derived.md` specifies it.
//!
//! A band's format is a version line, and then a line for its own recipe and for each that it draws on:
//! a URI, a space and JSON. The URI ends in the hash of that JSON, which names derived inputs by their
//! URIs. So nesting neither escapes nor repeats any text, and a recipe cannot draw on itself.

use std::collections::{HashMap, HashSet};
use std::hash::Hasher;
use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;
use sedonaj_model::{Axis, Band, Block, Error, Nodata, Origin, PixelBuffer, PixelType, Region, Result};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::recipe::{Layer, Recipe, Step};
use super::{FORMAT, is_recipe};

const VERSION_LINE: &str = "derived:1";
const MOST_DEPTH: usize = 64;
/// Of the text, and also of the loaded pixels that one recipe holds.
const MOST_BYTES: usize = 256 << 20;
const PLANE_DIMS: [&str; 2] = ["y", "x"];

/// Base64 in JSON.
#[derive(Clone)]
pub(super) struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BASE64_STANDARD.decode(<&str>::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    #[serde(rename = "type")]
    pixel_type: PixelType,
    #[serde(skip_serializing_if = "Option::is_none")]
    nodata: Option<Bytes>,
    shape: Vec<i64>,
    step: Step,
    inputs: Vec<Input>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Input {
    #[serde(skip_serializing_if = "Option::is_none")]
    uri: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Arc<str>>,
    /// Loaded pixels, compressed with Zstandard.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Bytes>,
    #[serde(rename = "type")]
    pixel_type: PixelType,
    #[serde(skip_serializing_if = "Option::is_none")]
    nodata: Option<Bytes>,
    shape: Vec<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dims: Option<Vec<Arc<str>>>,
    /// The source axis, start, step and length of each visible axis, and then of each hidden one.
    #[serde(skip_serializing_if = "Option::is_none")]
    view: Option<Vec<(usize, i64, i64, i64)>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mask: Option<Box<Input>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<(i64, i64)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    turn: Option<i64>,
}

fn stored_nodata(nodata: Option<Nodata>, pixel_type: PixelType) -> Option<Bytes> {
    nodata.map(|nodata| Bytes(nodata.bytes(pixel_type).to_vec()))
}

fn read_nodata(nodata: Option<Bytes>, pixel_type: PixelType) -> Result<Option<Nodata>> {
    nodata.map(|bytes| Nodata::from_bytes(&bytes.0, pixel_type)).transpose()
}

/// Takes the loaded pixels of a source from what a recipe may still hold.
fn take_room(room: &mut usize, region: &Region, pixel_type: PixelType) -> Result<usize> {
    let bytes = region.bytes(pixel_type)?;
    *room = room.checked_sub(bytes).ok_or_else(|| {
        Error::memory(format!(
            "a derived raster that is not computed at once can hold at most {} MiB of loaded pixels; derive it from \
             unloaded rasters, or from loaded ones only",
            MOST_BYTES >> 20
        ))
    })?;
    Ok(bytes)
}

impl Input {
    fn of(band: &Band, room: &mut usize) -> Result<Self> {
        let (mut band, mut data) = (band.clone(), None);
        if let Some(pixels) = band.data.clone() {
            take_room(room, &band.visible_region(), band.pixel_type)?;
            let whole = Block { region: Region::whole(&band.source_shape), data: pixels };
            let visible = Block::assemble(&[&whole], band.visible_region(), band.pixel_type)?;
            data =
                Some(Bytes(zstd::bulk::compress(&visible.data, 1).map_err(|error| Error::memory(error.to_string()))?));
            band = Band { origin: None, ..band.loaded_from(visible) };
        }
        let axes = || band.axes.iter().chain(&band.pinned);
        let view = axes().map(|axis| (axis.source_axis, axis.start, axis.step, axis.length)).collect_vec();
        let is_whole =
            view.iter().copied().eq(band.source_shape.iter().enumerate().map(|(axis, &length)| (axis, 0, 1, length)));
        let format = band.origin.as_ref().and_then(|origin| origin.format.clone());
        Ok(Self {
            uri: band.origin.as_ref().map(|origin| origin.uri.clone()),
            format: format.map(|format| if is_recipe(&format) { FORMAT.into() } else { format }),
            data,
            pixel_type: band.pixel_type,
            nodata: stored_nodata(band.nodata, band.pixel_type),
            shape: band.source_shape.to_vec(),
            dims: (!axes().map(|axis| &*axis.name).eq(PLANE_DIMS))
                .then(|| axes().map(|axis| axis.name.clone()).collect()),
            view: (!is_whole).then_some(view),
            hidden: Some(band.pinned.len()).filter(|&hidden| hidden > 0),
            mask: band.mask.as_ref().map(|mask| Self::of(mask, room).map(Box::new)).transpose()?,
            at: None,
            turn: None,
        })
    }

    /// A derived input gets `text` as its format, which holds its recipe too.
    fn band(self, text: &Arc<str>, room: &mut usize) -> Result<Arc<Band>> {
        let (rank, pixel_type) = (self.shape.len(), self.pixel_type);
        let names = self.dims.unwrap_or_else(|| PLANE_DIMS.map(Arc::from).into());
        let hidden = self.hidden.unwrap_or(0);
        if names.len() != rank || self.view.as_ref().is_some_and(|view| view.len() != rank) || hidden > rank {
            return Err(Error::data("an input's dims, shape and view differ in length"));
        }
        let mut band = Band::new(pixel_type, names.into_iter().zip(self.shape));
        for (axis, (source_axis, start, step, length)) in band.axes.iter_mut().zip(self.view.into_iter().flatten()) {
            *axis =
                Axis { name: axis.name.clone(), source_axis, start, step: if length > 1 { step } else { 1 }, length };
        }
        band.pinned = band.axes.drain(rank - hidden..).collect();
        band.nodata = read_nodata(self.nodata, pixel_type)?;
        let format = self.format.map(|format| if &*format == FORMAT { text.clone() } else { format });
        band.origin = self.uri.map(|uri| Origin { uri, format });
        if let Some(Bytes(compressed)) = self.data {
            let mut pixels = PixelBuffer::dirty(take_room(room, &Region::whole(&band.source_shape), pixel_type)?)?;
            if zstd::bulk::decompress_to_buffer(&compressed, &mut pixels[..]).ok() != Some(pixels.len()) {
                return Err(Error::data("an input's pixels are damaged"));
            }
            band.data = Some(pixels.into());
        }
        band.validate()?;
        band.mask = self.mask.map(|mask| mask.band(text, room)).transpose()?;
        let suits =
            |mask: &Band| mask.pixel_type == PixelType::UInt8 && mask.axes.len() == 2 && mask.window() == band.window();
        if !band.mask.as_deref().is_none_or(suits) {
            return Err(Error::data("an input's mask is not a uint8 plane of its size"));
        }
        Ok(Arc::new(band))
    }
}

#[expect(deprecated, reason = "this is the only hasher of the standard library whose algorithm is fixed")]
fn hash(text: &str, key: u64) -> u64 {
    let mut hasher = std::hash::SipHasher::new_with_keys(key, 0);
    hasher.write(text.as_bytes());
    hasher.finish()
}

/// The origins of the inputs that have to be loaded.
fn origins(recipe: &Recipe) -> impl Iterator<Item = &Origin> {
    let bands = recipe.layers.iter().flat_map(|layer| [Some(&layer.band), layer.band.mask.as_ref()]).flatten();
    bands.filter(|band| band.data.is_none()).filter_map(|band| band.origin.as_ref())
}

/// The depth and the family in the URI of a derived band.
pub(super) fn lineage(uri: &str) -> Option<(usize, &str)> {
    let (depth, family) = uri.strip_prefix("derived:")?.split_once('#')?.0.split_once(':')?;
    Some((depth.parse().ok()?, family))
}

/// `derived:<depth>:<family>#<hash>`. The reader takes what precedes the `#` for a file, and reads the
/// bands of a file together. Those share their first input's file, and none draws on another.
fn uri_of(recipe: &Recipe, json: &str) -> Result<String> {
    let derived = |origin| Some(origin).filter(|origin: &&Origin| origin.format.as_deref().is_some_and(is_recipe));
    let below = origins(recipe).filter_map(|origin| Some(lineage(&derived(origin)?.uri)?.0)).max().unwrap_or(0);
    if below >= MOST_DEPTH {
        return Err(Error::query(format!(
            "rasters are derived from each other more than {MOST_DEPTH} deep; save one with RS_Write"
        )));
    }
    let first = origins(recipe).next().map_or("", |origin| &*origin.uri);
    let family = match lineage(first) {
        Some((_, family)) => family.to_owned(),
        None => format!("{:016x}", hash(first.rsplit_once('#').map_or(first, |(location, _)| location), 0)),
    };
    Ok(format!("{FORMAT}:{}:{family}#{:016x}{:016x}", below + 1, hash(json, 0), hash(json, 1)))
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

/// The lines after the version.
fn lines_of(text: &str) -> Result<impl Iterator<Item = &str>> {
    check_length(text)?;
    let mut lines = text.split('\n');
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

/// The origin of a band that is made by this recipe.
pub(super) fn write(recipe: &Recipe) -> Result<Origin> {
    let mut room = MOST_BYTES;
    let input = |layer: &Layer| -> Result<Input> {
        let at = Some((layer.x, layer.y)).filter(|at| *at != (0, 0));
        Ok(Input { at, turn: layer.turn, ..Input::of(&layer.band, &mut room)? })
    };
    let line = Line {
        pixel_type: recipe.pixel_type,
        nodata: stored_nodata(recipe.nodata, recipe.pixel_type),
        shape: recipe.shape.to_vec(),
        step: recipe.step.clone(),
        inputs: recipe.layers.iter().map(input).try_collect()?,
    };
    let json = serde_json::to_string(&line).map_err(|error| Error::data(error.to_string()))?;
    let uri = uri_of(recipe, &json)?;
    let mut text = format!("{VERSION_LINE}\n{uri} {json}");
    let mut known = HashSet::new();
    let formats = origins(recipe).filter_map(|origin| origin.format.as_ref()).filter(|format| is_recipe(format));
    for format in formats.unique_by(|format| format.as_ptr()) {
        for line in lines_of(format)?.filter(|line| known.insert(line.split(' ').next())) {
            text.extend(["\n", line]);
        }
        check_length(&text)?;
    }
    check_length(&text)?;
    Ok(Origin { uri: uri.into(), format: Some(text.into()) })
}

/// The recipes in a band's format, each read only when it is needed.
pub(super) struct Book {
    text: Arc<str>,
    places: HashMap<String, Range<usize>>,
    /// Whether some input, at any depth, lies on a server.
    pub remote: bool,
}

impl Book {
    pub fn open(text: &Arc<str>) -> Result<Self> {
        let place = |line: &str| {
            let (uri, json) = line.split_once(' ')?;
            let start = json.as_ptr().addr() - text.as_ptr().addr();
            Some((uri.to_owned(), start..start + json.len()))
        };
        let places = lines_of(text)?.filter_map(place).collect();
        let mut uris = text.split(r#""uri":""#).skip(1).filter_map(|rest| rest.split('"').next());
        Ok(Self {
            text: text.clone(),
            places,
            remote: uris.any(|uri| uri.contains("://") && !uri.starts_with("file:")),
        })
    }

    pub fn recipe(&self, uri: &str) -> Result<Recipe> {
        let json = &self.text
            [self.places.get(uri).ok_or_else(|| Error::data("the recipe is missing from the band's format"))?.clone()];
        let line: Line =
            serde_json::from_str(json).map_err(|error| Error::data(format!("the recipe is malformed: {error}")))?;
        let mut room = MOST_BYTES;
        let layer = |input: Input| -> Result<Layer> {
            let ((x, y), turn) = (input.at.unwrap_or_default(), input.turn);
            Ok(Layer { band: input.band(&self.text, &mut room)?, x, y, turn })
        };
        let recipe = Recipe {
            pixel_type: line.pixel_type,
            nodata: read_nodata(line.nodata, line.pixel_type)?,
            shape: line.shape.into(),
            step: line.step,
            layers: line.inputs.into_iter().map(layer).try_collect()?,
        };
        if uri_of(&recipe, json)? != uri {
            return Err(Error::data("the recipe does not match the hash in its URI"));
        }
        Ok(recipe)
    }
}
