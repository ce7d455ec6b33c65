//! One recipe as JSON, under a URI that ends in the digest of that.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::derivation::MOST_BYTES;
use super::source::Parser;
use crate::hash::stable_hash;
use crate::step::{Bytes, Step};
use crate::{
    Axis, Band, Block, Derivation, Error, Layer, Nodata, PixelBuffer, PixelType, Recipe, Region, Result, Source,
};

const MOST_DEPTH: usize = 64;
const PLANE_DIMS: [&str; 2] = ["y", "x"];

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
            band = Band { source: None, ..band.loaded_from(visible) };
        }
        let axes = || band.axes.iter().chain(&band.pinned);
        let view = axes().map(|axis| (axis.source_axis, axis.start, axis.step, axis.length)).collect_vec();
        let is_whole =
            view.iter().copied().eq(band.source_shape.iter().enumerate().map(|(axis, &length)| (axis, 0, 1, length)));
        Ok(Self {
            uri: band.source.as_ref().map(|source| source.uri().clone()),
            format: band.source.as_ref().and_then(Source::format).map(Arc::from),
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

    fn band(self, reading: &mut Reading, depth: usize, room: &mut usize) -> Result<Arc<Band>> {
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
        band.source = self.uri.map(|uri| reading.source(uri, self.format.as_deref(), depth)).transpose()?;
        if let Some(Bytes(compressed)) = self.data {
            let mut pixels = PixelBuffer::dirty(take_room(room, &Region::whole(&band.source_shape), pixel_type)?)?;
            if zstd::bulk::decompress_to_buffer(&compressed, &mut pixels[..]).ok() != Some(pixels.len()) {
                return Err(Error::data("an input's pixels are damaged"));
            }
            band.data = Some(pixels.into());
        }
        band.validate()?;
        band.mask = self.mask.map(|mask| mask.band(reading, depth, room)).transpose()?;
        let suits =
            |mask: &Band| mask.pixel_type == PixelType::UInt8 && mask.axes.len() == 2 && mask.window() == band.window();
        if !band.mask.as_deref().is_none_or(suits) {
            return Err(Error::data("an input's mask is not a uint8 plane of its size"));
        }
        Ok(Arc::new(band))
    }
}

/// Those of the inputs that have to be loaded.
fn sources(recipe: &Recipe) -> impl Iterator<Item = &Source> {
    recipe.inputs().filter(|band| band.data.is_none()).filter_map(|band| band.source.as_ref())
}

fn depth_and_family(uri: &str) -> Option<(usize, &str)> {
    let (depth, family) = uri.strip_prefix("derived:")?.split_once('#')?.0.split_once(':')?;
    Some((depth.parse().ok()?, family))
}

/// `derived:<depth>:<family>#<hash>`. The reader takes what precedes the `#` for a file, and reads the
/// bands of a file together. Those share their first input's file, and none draws on another.
fn uri_of(recipe: &Recipe, json: &str) -> Result<String> {
    let below = sources(recipe).filter_map(Source::derivation).map(|input| input.depth()).max().unwrap_or(0);
    if below >= MOST_DEPTH {
        return Err(Error::query(format!(
            "rasters are derived from each other more than {MOST_DEPTH} deep; save one with RS_Write"
        )));
    }
    let first = sources(recipe).next();
    let family = match first.and_then(|first| depth_and_family(first.uri())) {
        Some((_, family)) => family.to_owned(),
        None => format!("{:016x}", stable_hash(first.map_or("", Source::file), 0)),
    };
    Ok(format!("derived:{}:{family}#{:016x}{:016x}", below + 1, stable_hash(json, 0), stable_hash(json, 1)))
}

impl Recipe {
    /// The source of a band that is made by it.
    pub fn to_source(&self) -> Result<Source> {
        let mut room = MOST_BYTES;
        let input = |layer: &Layer| -> Result<Input> {
            let at = Some((layer.x, layer.y)).filter(|at| *at != (0, 0));
            Ok(Input { at, turn: layer.turn, ..Input::of(&layer.band, &mut room)? })
        };
        let line = Line {
            pixel_type: self.pixel_type,
            nodata: stored_nodata(self.nodata, self.pixel_type),
            shape: self.shape.to_vec(),
            step: self.step.clone(),
            inputs: self.layers.iter().map(input).try_collect()?,
        };
        let json = serde_json::to_string(&line).map_err(|error| Error::data(error.to_string()))?;
        let inputs = sources(self).filter_map(Source::derivation);
        Ok(Source::Derived(Arc::new(Derivation::compose(&uri_of(self, &json)?, &json, inputs)?)))
    }
}

impl Derivation {
    /// How many steps its longest chain has.
    pub fn depth(&self) -> usize {
        depth_and_family(&self.uri).map_or(0, |(depth, _)| depth)
    }

    /// The first call parses it, and all that it draws on but for the shared ones.
    pub fn recipe(&self) -> Result<&Arc<Recipe>> {
        let parse = || {
            let lines = self.lines()?.filter_map(|line| line.split_once(' ')).collect();
            let made = self.shared.iter().map(|shared| (shared.uri.clone(), shared.clone())).collect();
            Reading { whole: self, lines, made, parser: Parser::default() }.recipe(&self.uri, MOST_DEPTH + 1)
        };
        self.recipe.get_or_init(|| parse().map_err(|error| error.within(&self.uri))).as_ref().map_err(Error::clone)
    }

    /// Whether some input, at any depth, lies on a server.
    pub fn is_remote(&self) -> Result<bool> {
        let is_remote = |source: &Source| match source.derivation() {
            Some(input) => input.is_remote(),
            None => Ok(source.uri().contains("://") && !source.uri().starts_with("file:")),
        };
        let search = || sources(self.recipe()?).map(is_remote).process_results(|mut each| each.any(|remote| remote));
        self.is_remote.get_or_init(search).clone()
    }
}

/// The parsing of one text, in which a line is read once however many others name it.
struct Reading<'a> {
    whole: &'a Derivation,
    /// The JSON for each URI.
    lines: HashMap<&'a str, &'a str>,
    made: HashMap<Arc<str>, Arc<Derivation>>,
    parser: Parser,
}

impl Reading<'_> {
    fn source(&mut self, uri: Arc<str>, format: Option<&str>, above: usize) -> Result<Source> {
        if format != Some(Derivation::FORMAT) {
            return Ok(self.parser.source(&uri, format));
        }
        if !self.made.contains_key(&uri) {
            let recipe = Ok(self.recipe(&uri, above)?).into();
            let unread = Derivation::new(uri.clone(), self.whole.text.clone(), self.whole.shared.clone());
            self.made.insert(uri.clone(), Arc::new(Derivation { recipe, ..unread }));
        }
        Ok(Source::Derived(self.made[&uri].clone()))
    }

    /// It must be less deep than the one `above` it, which bounds the recursion before any digest is checked.
    fn recipe(&mut self, uri: &str, above: usize) -> Result<Arc<Recipe>> {
        let json = *self.lines.get(uri).ok_or_else(|| Error::data("the recipe is missing from the band's format"))?;
        let line: Line =
            serde_json::from_str(json).map_err(|error| Error::data(format!("the recipe is malformed: {error}")))?;
        let mismatch = || Error::data("the recipe does not match the hash in its URI");
        let (depth, _) = depth_and_family(uri).filter(|(depth, _)| *depth < above).ok_or_else(mismatch)?;
        let mut room = MOST_BYTES;
        let layer = |input: Input| -> Result<Layer> {
            let ((x, y), turn) = (input.at.unwrap_or_default(), input.turn);
            Ok(Layer { band: input.band(self, depth, &mut room)?, x, y, turn })
        };
        let recipe = Recipe {
            pixel_type: line.pixel_type,
            nodata: read_nodata(line.nodata, line.pixel_type)?,
            shape: line.shape.into(),
            step: line.step,
            layers: line.inputs.into_iter().map(layer).try_collect()?,
        };
        if uri_of(&recipe, json)? == uri { Ok(Arc::new(recipe)) } else { Err(mismatch()) }
    }
}
