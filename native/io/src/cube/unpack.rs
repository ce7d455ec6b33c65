//! The loader of unpacked values. It converts just the windows that are read, so the cache holds the smaller,
//! stored numbers.

use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use sedonaj_raster::{Band, Block, Error, Nodata, Origin, PixelBuffer, PixelType, Region, Result};
use serde::{Deserialize, Serialize};

use super::Packing;
use crate::store::redact;
use crate::{Access, Layout, LoadRequest, Loader, Metadata, Query, Source};

/// The number is the version of the JSON that follows, which is stored with the band.
const FORMAT_PREFIX: &str = "unpack:1:";

#[derive(Serialize, Deserialize)]
struct Packed {
    /// That of the stored numbers, which have the same URI.
    format: Option<Arc<str>>,
    #[serde(flatten)]
    packing: Packing,
}

/// A band of the numbers at `Origin` as Float64 values with nodata NaN.
pub(super) fn unpacked(band: Band, Origin { uri, format }: Origin, packing: Packing) -> Result<Band> {
    let packed = serde_json::to_string(&Packed { format, packing }).map_err(|error| Error::data(error.to_string()))?;
    let band = Band { pixel_type: PixelType::Float64, nodata: Some(Nodata::of(f64::NAN)), ..band };
    Ok(band.with_origin(uri, format!("{FORMAT_PREFIX}{packed}")))
}

#[derive(Debug)]
pub struct UnpackLoader;

impl UnpackLoader {
    pub const FORMAT: &str = "unpack";
}

/// All of the stored numbers behind a source, and how they are packed.
fn stored(source: &Source) -> Result<(Band, Packing)> {
    let packed = source.format.strip_prefix(FORMAT_PREFIX).and_then(|json| serde_json::from_str(json).ok());
    let Some(Packed { format, packing }) = packed.filter(|_| source.pixel_type == PixelType::Float64) else {
        return Err(Error::data(format!("{}: the band's format is not one that read_cube wrote", redact(&source.uri))));
    };
    let band = Band::new(packing.stored, source.dim_names.iter().cloned().zip(source.shape.iter().copied()));
    Ok((Band { origin: Some(Origin { uri: source.uri.clone(), format }), ..band }, packing))
}

fn planes(whole: &Band, region: &Region) -> Vec<Band> {
    let mut view = whole.clone();
    let others = view.axes.len() - 2;
    view.axes.iter_mut().zip(region.ranges()).take(others).for_each(|(axis, range)| axis.narrow(range));
    view.planes().collect()
}

#[async_trait]
impl Loader for UnpackLoader {
    async fn metadata(&self, uri: &str, query: &Query) -> Result<Metadata> {
        let location = uri.rsplit_once("#array=").map_or(uri, |(location, _)| location);
        let path = uri[location.len()..].trim_start_matches("#array=");
        super::metadata(&*super::open_dataset(location, query).await?, path).await
    }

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

    async fn load(&self, requests: &[LoadRequest], query: &Query) -> Result<Vec<Block>> {
        let mut blocks = Vec::with_capacity(requests.len());
        for requests in requests.chunk_by(|a, b| Arc::ptr_eq(&a.source, &b.source)) {
            let (whole, packing) = stored(&requests[0].source)?;
            let stacks =
                requests.iter().map(|request| (planes(&whole, &request.region), request.region.window())).collect_vec();
            let mut windows = Vec::new();
            for (planes, window) in &stacks {
                windows.extend(planes.iter().map(|plane| (plane, *window)));
            }
            let mut tiles = query.read(&windows).await?.into_iter();
            for request in requests {
                let mut values = PixelBuffer::dirty(request.region.bytes(PixelType::Float64)?)?;
                let window = request.region.window();
                for (plane, tile) in values.pixels_mut::<f64>().chunks_exact_mut(window.pixels()).zip(&mut tiles) {
                    for (row, y) in plane.chunks_exact_mut(window.width as usize).zip(window.rows()) {
                        packing.unpack(tile.row_bytes(y), row);
                    }
                }
                blocks.push(request.answer(values));
            }
        }
        Ok(blocks)
    }
}
