//! The loader of unpacked values. It converts just the windows that are read, so the cache holds the smaller,
//! stored numbers.

use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use sedonaj_model::{Band, Block, Error, Nodata, Origin, PixelBuffer, PixelType, Region, Result};
use sedonaj_store::redact;
use serde::{Deserialize, Serialize};

use super::{Output, Packing};
use crate::{Access, Layout, LoadRequest, Loader, Query, Source};

/// The number is the version of the JSON that follows, which is stored with the band.
const FORMAT_PREFIX: &str = "unpack:2:";
/// Its JSON lacks the fields that have defaults.
const FIRST_FORMAT_PREFIX: &str = "unpack:1:";

#[derive(Serialize, Deserialize)]
struct Packed {
    /// That of the stored numbers, which have the same URI.
    format: Option<Arc<str>>,
    #[serde(flatten)]
    packing: Packing,
    #[serde(default)]
    output: Output,
}

impl Packed {
    fn parse(format: &str) -> Option<Self> {
        let json = format.strip_prefix(FORMAT_PREFIX).or_else(|| format.strip_prefix(FIRST_FORMAT_PREFIX))?;
        serde_json::from_str(json).ok()
    }

    fn pixel_type(&self) -> PixelType {
        match self.output {
            Output::Values => PixelType::Float64,
            Output::Numbers(_) => self.packing.number_type(),
        }
    }

    fn convert(&self, stored: &[u8], pixels: &mut [u8]) {
        match self.output {
            Output::Values => self.packing.unpack(stored, bytemuck::cast_slice_mut(pixels)),
            Output::Numbers(nodata) => self.packing.copy(stored, pixels, nodata),
        }
    }
}

/// An unloaded band of stored numbers, read through this loader.
pub(super) fn unpacked(band: Band, packing: Packing, output: Output) -> Result<Band> {
    let Origin { uri, format } = band.origin.clone().expect("a file's band has an origin");
    let packed = Packed { format, packing, output };
    let json = serde_json::to_string(&packed).map_err(|error| Error::data(error.to_string()))?;
    let nodata = match output {
        Output::Values => Some(Nodata::of(f64::NAN)),
        Output::Numbers(nodata) => nodata,
    };
    Ok(Band { pixel_type: packed.pixel_type(), nodata, ..band }.with_origin(uri, format!("{FORMAT_PREFIX}{json}")))
}

/// The origin of the stored numbers behind an unpacked band, and what the band makes of them.
pub fn packed_source(origin: &Origin) -> Option<(Origin, Output)> {
    let Packed { format, output, .. } = Packed::parse(origin.format.as_deref()?)?;
    Some((Origin { uri: origin.uri.clone(), format }, output))
}

#[derive(Debug)]
pub struct UnpackLoader;

impl UnpackLoader {
    pub const FORMAT: &str = "unpack";
}

/// All of the stored numbers behind a source, and how they are packed.
fn stored(source: &Source) -> Result<(Band, Packed)> {
    let Some(packed) = Packed::parse(&source.format).filter(|packed| packed.pixel_type() == source.pixel_type) else {
        return Err(Error::data(format!("{}: the band's format is not one that sedonaj wrote", redact(&source.uri))));
    };
    let band = Band::new(packed.packing.stored, source.dim_names.iter().cloned().zip(source.shape.iter().copied()));
    Ok((Band { origin: Some(Origin { uri: source.uri.clone(), format: packed.format.clone() }), ..band }, packed))
}

fn planes(whole: &Band, region: &Region) -> Vec<Band> {
    let mut view = whole.clone();
    let others = view.axes.len() - 2;
    view.axes.iter_mut().zip(region.ranges()).take(others).for_each(|(axis, range)| axis.narrow(range));
    view.planes().collect()
}

#[async_trait]
impl Loader for UnpackLoader {
    async fn layouts(&self, sources: &[Arc<Source>], query: &Query) -> Result<Vec<Layout>> {
        let bands: Vec<Band> = sources.iter().map(|source| Ok(stored(source)?.0)).collect::<Result<_>>()?;
        let layouts = query.layouts(&bands.iter().collect_vec()).await?;
        let computed = |(layout, source): (Layout, &Arc<Source>)| match layout.access {
            Access::Blocks(cell) | Access::Computed(cell) | Access::Windows(Some(cell)) => {
                Layout { access: Access::Computed(cell), ..layout }
            }
            Access::Windows(None) => Layout { access: Access::Computed(source.shape.clone()), ..layout },
        };
        Ok(layouts.into_iter().flatten().zip(sources).map(computed).collect())
    }

    /// One read serves all requests, so that interleaved bands are decoded once.
    async fn load(&self, requests: &[LoadRequest], query: &Query) -> Result<Vec<Block>> {
        let mut runs = Vec::new();
        for requests in requests.chunk_by(|a, b| Arc::ptr_eq(&a.source, &b.source)) {
            let (whole, packed) = stored(&requests[0].source)?;
            runs.push((
                packed,
                requests.iter().map(|request| (request, planes(&whole, &request.region))).collect_vec(),
            ));
        }
        let mut windows = Vec::new();
        for (request, planes) in runs.iter().flat_map(|(_, stacks)| stacks) {
            windows.extend(planes.iter().map(|plane| (plane, request.region.window())));
        }
        let mut tiles = query.read(&windows).await?.into_iter();
        let mut blocks = Vec::with_capacity(requests.len());
        for (packed, stacks) in &runs {
            let pixel_type = packed.pixel_type();
            for (request, _) in stacks {
                let mut pixels = PixelBuffer::dirty(request.region.bytes(pixel_type)?)?;
                let window = request.region.window();
                for (plane, tile) in pixels.chunks_exact_mut(window.pixels() * pixel_type.size()).zip(&mut tiles) {
                    for (row, y) in plane.chunks_exact_mut(window.width as usize * pixel_type.size()).zip(window.rows())
                    {
                        packed.convert(tile.row_bytes(y), row);
                    }
                }
                blocks.push(request.answer(pixels));
            }
        }
        Ok(blocks)
    }
}
