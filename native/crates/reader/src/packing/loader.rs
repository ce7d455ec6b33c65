//! The loader of unpacked values. It converts just the windows that are read, so the cache holds the smaller,
//! stored numbers.

use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use sedonaj_model::{Band, Block, Error, PixelBuffer, Region, Result, Stored, Values};
use sedonaj_store::redact;

use super::{Output, Packing};
use crate::{Access, Claimed, Layout, LoadRequest, Loader, Query};

#[derive(Debug)]
pub struct UnpackLoader;

impl UnpackLoader {
    pub const FORMAT: &str = "unpack";
}

/// All of the stored numbers behind a source, and how they are packed.
fn stored(claimed: &Claimed) -> Result<(Band, &Packing, Output)> {
    match claimed.stored()? {
        stored @ Stored { values: Values::Unpacked(packing, output), .. }
            if packing.pixel_type(*output) == claimed.pixel_type =>
        {
            let band = Band::new(packing.stored, claimed.dim_names.iter().cloned().zip(claimed.shape.iter().copied()));
            Ok((band.with_source(Stored { values: Values::Raw, ..stored.clone() }), packing, *output))
        }
        _ => Err(Error::data(format!("{}: the band's format is not one that sedonaj wrote", redact(claimed.uri())))),
    }
}

fn planes(whole: &Band, region: &Region) -> Vec<Band> {
    let mut view = whole.clone();
    let others = view.axes.len() - 2;
    view.axes.iter_mut().zip(region.ranges()).take(others).for_each(|(axis, range)| axis.narrow(range));
    view.planes().collect()
}

#[async_trait]
impl Loader for UnpackLoader {
    async fn layouts(&self, sources: &[Arc<Claimed>], query: &Query) -> Result<Vec<Layout>> {
        let bands: Vec<Band> = sources.iter().map(|source| Ok(stored(source)?.0)).collect::<Result<_>>()?;
        let layouts = query.layouts(&bands.iter().collect_vec()).await?;
        let computed = |(layout, source): (Layout, &Arc<Claimed>)| match layout.access {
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
            let (whole, packing, output) = stored(&requests[0].source)?;
            runs.push((
                (packing, output),
                requests.iter().map(|request| (request, planes(&whole, &request.region))).collect_vec(),
            ));
        }
        let mut windows = Vec::new();
        for (request, planes) in runs.iter().flat_map(|(_, stacks)| stacks) {
            windows.extend(planes.iter().map(|plane| (plane, request.region.window())));
        }
        let mut tiles = query.read(&windows).await?.into_iter();
        let mut blocks = Vec::with_capacity(requests.len());
        for ((packing, output), stacks) in &runs {
            let pixel_type = packing.pixel_type(*output);
            for (request, _) in stacks {
                let mut pixels = PixelBuffer::dirty(request.region.bytes(pixel_type)?)?;
                let window = request.region.window();
                for (plane, tile) in pixels.chunks_exact_mut(window.pixels() * pixel_type.size()).zip(&mut tiles) {
                    for (row, y) in plane.chunks_exact_mut(window.width as usize * pixel_type.size()).zip(window.rows())
                    {
                        match *output {
                            Output::Values => packing.unpack(tile.row_bytes(y), bytemuck::cast_slice_mut(row)),
                            Output::Numbers(nodata) => packing.copy(tile.row_bytes(y), row, nodata),
                        }
                    }
                }
                blocks.push(request.answer(pixels));
            }
        }
        Ok(blocks)
    }
}
