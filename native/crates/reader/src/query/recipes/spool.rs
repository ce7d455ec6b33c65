//! The layers of a series in a temporary file. A stack that is too large to rank at once is ranked in strips, and each
//! strip would otherwise decode all its blocks again.

use std::fs::File;
use std::future::ready;
use std::sync::Arc;

use foldhash::HashMap;
use futures::{FutureExt, StreamExt, TryStreamExt};
use itertools::Itertools;
use parking_lot::Mutex;
use sedonaj_model::{Band, Error, ErrorKind, Layer, PixelBuffer, Result, Tile, Window};
use sedonaj_store::tasks;
use sedonaj_system::{FileAt, is_in_memory};

use super::orders::Order;
use crate::Query;

pub(super) struct Spool {
    file: File,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    /// By the address of a plane or a mask, which the recipe keeps: its windows, and where each starts.
    places: HashMap<usize, Vec<(Window, u64)>>,
    end: u64,
}

fn address(plane: &Band) -> usize {
    std::ptr::from_ref(plane).addr()
}

impl Spool {
    /// `None` if no disk has room for it, without which the strips are only slower.
    pub async fn of(order: &Order, reads_at_once: usize, query: &Query) -> Result<Option<Arc<Self>>> {
        let Some(file) = tempfile::tempfile().ok().filter(|file| !is_in_memory(file)) else { return Ok(None) };
        let spool = Arc::new(Self { file, contents: Mutex::default() });
        let windows = |layer: &Layer| {
            let stretches = layer.part(&order.region.window()).into_iter().flat_map(|part| layer.stretches(part));
            stretches.map(|stretch| (layer.band.clone(), stretch)).collect_vec()
        };
        let add = |layers: &[Layer]| {
            let (spool, query, wants) = (spool.clone(), query.clone(), layers.iter().flat_map(windows).collect_vec());
            async move {
                let tiles = query.read(&wants.iter().map(|(plane, window)| (&**plane, *window)).collect_vec()).await?;
                Ok(wants.iter().zip(&tiles).all(|((plane, _), tile)| spool.add(plane, tile)))
            }
            .boxed()
        };
        let reads = order.plan.recipe.layers.chunks(order.allowance.layers).map(add).collect_vec();
        let is_whole = tasks::in_order(reads, reads_at_once).boxed().try_all(ready).await?;
        Ok(is_whole.then_some(spool))
    }

    /// Whether there was room.
    fn add(&self, plane: &Band, tile: &Tile) -> bool {
        let Ok(pixels) = tile.to_buffer() else { return false };
        let start = {
            let Contents { places, end } = &mut *self.contents.lock();
            places.entry(address(plane)).or_default().push((tile.window, *end));
            std::mem::replace(end, *end + pixels.len() as u64)
        };
        self.file.write_all_at(&pixels, start).is_ok()
            && plane.mask.iter().zip(&tile.mask).all(|(plane, tile)| self.add(plane, tile))
    }

    /// Whole rows of a window that it has.
    pub fn tile(&self, plane: &Band, window: Window) -> Result<Tile> {
        let has_it = |own: Window| own.columns() == window.columns() && own.intersection(&window) == Some(window);
        let find = |places: &Vec<(Window, u64)>| places.iter().copied().find(|(own, _)| has_it(*own));
        let place = self.contents.lock().places.get(&address(plane)).and_then(find);
        let (own, start) = place.ok_or_else(|| Error::new(ErrorKind::Internal, "a strip was not spooled"))?;
        let row_bytes = window.width as usize * plane.pixel_type.size();
        let mut pixels = PixelBuffer::dirty(row_bytes * window.height as usize)?;
        self.file
            .read_exact_at(&mut pixels, start + (window.y - own.y) as u64 * row_bytes as u64)
            .map_err(|error| Error::io(format!("the temporary file of a series cannot be read: {error}")))?;
        let mut tile = Tile::new(window, plane.pixel_type, plane.nodata, pixels);
        tile.mask = plane.mask.as_ref().map(|mask| self.tile(mask, window).map(Box::new)).transpose()?;
        Ok(tile)
    }
}
