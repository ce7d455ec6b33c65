//! Making values of stored numbers, whatever their format. Just the windows that are read are converted, so the cache
//! holds the smaller, stored numbers.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use itertools::{Itertools, izip};
use sedonaj_model::packing::{Output, Packing};
use sedonaj_model::{Band, Block, PixelBuffer, Region, Result, Stored, Values};

use super::Query;
use super::resolved::Packed;
use crate::{Access, Claimed, Layout, LoadRequest};

impl Packed {
    pub fn of(claimed: &Claimed, packing: Arc<Packing>, output: Output) -> Result<Self> {
        claimed.check(&claimed.shape, packing.pixel_type(output))?;
        let source = claimed.stored()?;
        let source = Stored { values: Values::stated(false, source.values.has_second_rules()), ..source.clone() };
        let axes = claimed.dim_names.iter().cloned().zip(claimed.shape.iter().copied());
        Ok(Self { stored: Band::new(packing.stored, axes).with_source(source), packing, output })
    }

    fn planes(&self, region: &Region) -> Vec<Band> {
        let mut view = self.stored.clone();
        let others = view.axes.len() - 2;
        view.axes.iter_mut().zip(region.ranges()).take(others).for_each(|(axis, range)| axis.narrow(range));
        view.planes().collect()
    }
}

pub(super) fn layouts<'a>(sources: Vec<&'a Packed>, query: &'a Query) -> BoxFuture<'a, Result<Vec<Layout>>> {
    let computed = |(layout, packed): (Layout, &Packed)| {
        let cell = layout.access.block_shape().unwrap_or(&packed.stored.source_shape).clone();
        Layout { access: Access::Computed { cell, is_strict: true }, ..layout }
    };
    let stored = sources.iter().map(|packed| &packed.stored).collect_vec();
    async move { Ok(query.layouts(&stored).await?.into_iter().flatten().zip(sources).map(computed).collect()) }.boxed()
}

/// `sources` are those of the requests. One read serves them all, so that interleaved bands are decoded once.
pub(super) fn load<'a>(
    requests: &'a [LoadRequest],
    sources: Vec<&'a Packed>,
    query: &'a Query,
) -> BoxFuture<'a, Result<Vec<Block>>> {
    async move {
        let stacks = izip!(requests, &sources).map(|(request, packed)| packed.planes(&request.region)).collect_vec();
        let mut windows = Vec::new();
        for (request, planes) in requests.iter().zip(&stacks) {
            windows.extend(planes.iter().map(|plane| (plane, request.region.window())));
        }
        let mut tiles = query.read(&windows).await?.into_iter();
        let mut blocks = Vec::with_capacity(requests.len());
        for (request, Packed { packing, output, .. }) in requests.iter().zip(sources) {
            let (window, pixel_type) = (request.region.window(), request.source.pixel_type);
            let mut pixels = PixelBuffer::dirty(request.region.bytes(pixel_type)?)?;
            for (plane, tile) in pixels.chunks_exact_mut(window.pixels() * pixel_type.size()).zip(&mut tiles) {
                for (row, y) in plane.chunks_exact_mut(window.width as usize * pixel_type.size()).zip(window.rows()) {
                    match *output {
                        Output::Values => packing.unpack(tile.row_bytes(y), bytemuck::cast_slice_mut(row)),
                        Output::Numbers(nodata) => packing.copy(tile.row_bytes(y), row, nodata),
                    }
                }
            }
            blocks.push(request.answer(pixels));
        }
        Ok(blocks)
    }
    .boxed()
}
