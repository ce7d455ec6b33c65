//! Loading bands whole.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use itertools::{Either, Itertools};
use parking_lot::Mutex;
use sedonaj_model::{Band, Block, BlockTask, Cut, PixelBuffer, Raster, Region, Result, Tile, Window};

use super::fetch::Need;
use crate::{Access, Query};

impl Query {
    /// These bands with their pixels and masks at hand. Only what a view shows is loaded, equal
    /// regions once, and each loader that takes windows gets one call.
    pub async fn load(&self, bands: &[&Arc<Band>]) -> Result<Vec<Arc<Band>>> {
        let parts = bands.iter().flat_map(|&band| [Some(band), band.mask.as_ref()]).flatten();
        let parts = parts.map(|band| &**band).filter(|band| !band.is_loaded()).collect_vec();
        for band in &parts {
            Band::loadable_bytes(&band.visible_region().shape, band.pixel_type)?;
        }
        let mut places = HashMap::with_capacity(parts.len());
        let mut needs: Vec<(Need, &Band)> = Vec::new();
        let mut need_of_part = Vec::new();
        for (band, source) in parts.iter().zip(self.resolve(&parts).await?.into_iter().flatten()) {
            let region = band.visible_region();
            need_of_part.push(*places.entry((Arc::as_ptr(&source).addr(), region.clone())).or_insert_with(|| {
                needs.push((Need { source, region, retention: self.retention }, band));
                needs.len() - 1
            }));
        }

        let in_one_piece =
            needs.iter().map(|(need, _)| matches!(need.source.layout.access, Access::Windows(_))).collect_vec();
        let (windows, assembled): (Vec<_>, Vec<_>) = needs
            .into_iter()
            .zip(&in_one_piece)
            .partition_map(|((need, band), &whole)| if whole { Either::Left(need) } else { Either::Right(band) });
        let (windows, assembled) = futures::try_join!(self.fetch_exactly(&windows), self.assemble(&assembled))?;
        let (mut windows, mut assembled) = (windows.into_iter(), assembled.into_iter());
        let blocks = in_one_piece
            .iter()
            .filter_map(|&whole| if whole { windows.next() } else { assembled.next() })
            .collect_vec();

        let mut blocks = need_of_part.into_iter().map(|need| blocks[need].clone());
        let mut filled = |band: &Band| match (!band.is_loaded()).then(|| blocks.next()).flatten() {
            Some(block) => band.loaded_from(block),
            None => band.clone(),
        };
        let with_mask = |band: &&Arc<Band>| {
            let loaded = filled(band);
            Arc::new(Band { mask: band.mask.as_ref().map(|mask| Arc::new(filled(mask))), ..loaded })
        };
        Ok(bands.iter().map(with_mask).collect())
    }

    pub async fn load_raster(&self, raster: &Raster) -> Result<Raster> {
        Ok(raster.with_bands(self.load(&raster.bands.iter().collect_vec()).await?))
    }

    /// Crops what a simple loader returned whole.
    async fn fetch_exactly(&self, needs: &[Need]) -> Result<Vec<Block>> {
        let mut blocks = self.fetch(needs).await?;
        for (block, need) in blocks.iter_mut().zip(needs) {
            if block.region != need.region {
                let pixel_type = need.source.source.pixel_type;
                let room = self.memory().reserve(need.region.bytes(pixel_type)?, "cropping a loaded band").await?;
                *block = room.spend_now(|| Block::assemble(&[block], need.region.clone(), pixel_type))?;
            }
        }
        Ok(blocks)
    }

    /// Puts each band's visible region together from its source's blocks, on all cores.
    async fn assemble(&self, bands: &[&Band]) -> Result<Vec<Block>> {
        let sizes: Vec<usize> = bands.iter().map(|band| band.estimated_bytes()).try_collect()?;
        let room = self.memory().reserve(sizes.iter().sum(), "loading pixels").await?;
        let mut outputs = Vec::new();
        let mut tasks: Vec<Arc<dyn BlockTask>> = Vec::new();
        let buffers: Vec<_> = room.spend_now(|| sizes.into_iter().map(PixelBuffer::dirty).try_collect())?;
        for (band, pixels) in bands.iter().zip(buffers) {
            let (region, pixels) = (band.visible_region(), Arc::new(Mutex::new(pixels)));
            for (layer, plane) in source_view(band, &region).planes().enumerate() {
                tasks.push(Arc::new(CopyPlane { plane: [Arc::new(plane)], layer, pixels: pixels.clone() }));
            }
            outputs.push((region, pixels));
        }
        self.scan(tasks).await?;
        let finish = |(region, pixels): (Region, Arc<Mutex<PixelBuffer>>)| {
            let pixels = std::mem::take(&mut *pixels.lock());
            Block { region, data: pixels.into() }
        };
        Ok(outputs.into_iter().map(finish).collect())
    }
}

/// A view of just this region of the band's source, in the source's own order.
fn source_view(band: &Band, region: &Region) -> Band {
    let axes =
        band.source_axes().into_iter().zip(&band.source_shape).map(|(axis, &length)| (axis.name.clone(), length));
    let mut view = Band { source: band.source.clone(), ..Band::new(band.pixel_type, axes) };
    view.axes.iter_mut().zip(region.ranges()).for_each(|(axis, range)| axis.narrow(range));
    view
}

struct CopyPlane {
    plane: [Arc<Band>; 1],
    /// How many planes come before this one in `pixels`.
    layer: usize,
    pixels: Arc<Mutex<PixelBuffer>>,
}

impl BlockTask for CopyPlane {
    fn planes(&self) -> &[Arc<Band>] {
        &self.plane
    }

    fn windows(&self, cut: &Cut) -> Vec<Window> {
        cut.split(self.plane[0].window()).collect()
    }

    fn visit(&self, _: usize, tiles: &[Tile]) -> Result<()> {
        let (tile, whole) = (&tiles[0], self.plane[0].window());
        let mut pixels = self.pixels.lock();
        for row in tile.window.rows() {
            let start =
                (self.layer * whole.pixels() + (row * whole.width + tile.window.x) as usize) * tile.pixel_type.size();
            let bytes = tile.row_bytes(row);
            pixels[start..start + bytes.len()].copy_from_slice(bytes);
        }
        Ok(())
    }
}
