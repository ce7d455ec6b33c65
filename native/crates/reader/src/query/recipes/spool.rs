//! The layers of a series in a temporary file. A stack that is too large to rank at once is ranked in strips, and each
//! strip would otherwise decode all its blocks again.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use foldhash::HashMap;
use futures::{FutureExt, StreamExt, TryStreamExt};
use itertools::Itertools;
use parking_lot::Mutex;
use sedonaj_model::{Band, Error, ErrorKind, Layer, PixelBuffer, Result, Tile, Window};
use sedonaj_store::tasks;

use super::orders::Order;
use crate::Query;

pub(super) struct Spool(Mutex<Stored>);

struct Stored {
    file: File,
    /// By the address of a plane or a mask, which the recipe keeps: its windows, and where each starts.
    places: HashMap<usize, Vec<(Window, u64)>>,
}

fn address(plane: &Band) -> usize {
    std::ptr::from_ref(plane).addr()
}

fn failed(error: io::Error) -> Error {
    Error::io(format!("a stack that is too large to rank in memory cannot wait in the temporary folder: {error}"))
}

impl Spool {
    /// `None` if no temporary file can be made, without which the strips are only slower.
    pub async fn of(order: &Order, reads_at_once: usize, query: &Query) -> Result<Option<Arc<Self>>> {
        let Ok(file) = tempfile::tempfile() else { return Ok(None) };
        let spool = Arc::new(Self(Mutex::new(Stored { file, places: HashMap::default() })));
        let windows = |layer: &Layer| {
            let stretches = layer.part(&order.region.window()).into_iter().flat_map(|part| layer.stretches(part));
            stretches.map(|stretch| (layer.band.clone(), stretch)).collect_vec()
        };
        let add = |layers: &[Layer]| {
            let (spool, query, wants) = (spool.clone(), query.clone(), layers.iter().flat_map(windows).collect_vec());
            async move {
                let tiles = query.read(&wants.iter().map(|(plane, window)| (&**plane, *window)).collect_vec()).await?;
                wants.iter().zip(&tiles).try_for_each(|((plane, _), tile)| spool.add(plane, tile))
            }
            .boxed()
        };
        let reads = order.plan.recipe.layers.chunks(order.allowance.layers).map(add).collect_vec();
        tasks::in_order(reads, reads_at_once).boxed().try_collect::<()>().await?;
        Ok(Some(spool))
    }

    fn add(&self, plane: &Band, tile: &Tile) -> Result<()> {
        let pixels = tile.to_buffer()?;
        {
            let Stored { file, places } = &mut *self.0.lock();
            let start = file.stream_position().map_err(failed)?;
            file.write_all(&pixels).map_err(failed)?;
            places.entry(address(plane)).or_default().push((tile.window, start));
        }
        plane.mask.iter().zip(&tile.mask).try_for_each(|(plane, tile)| self.add(plane, tile))
    }

    /// Whole rows of a window that it has.
    pub fn tile(&self, plane: &Band, window: Window) -> Result<Tile> {
        let row_bytes = window.width as usize * plane.pixel_type.size();
        let mut pixels = PixelBuffer::dirty(row_bytes * window.height as usize)?;
        {
            let Stored { file, places } = &mut *self.0.lock();
            let has_it = |own: Window| own.columns() == window.columns() && own.intersection(&window) == Some(window);
            let place = places.get(&address(plane)).into_iter().flatten().find(|(own, _)| has_it(*own));
            let (own, start) = place.ok_or_else(|| Error::new(ErrorKind::Internal, "a strip was not spooled"))?;
            file.seek(SeekFrom::Start(start + (window.y - own.y) as u64 * row_bytes as u64)).map_err(failed)?;
            file.read_exact(&mut pixels).map_err(failed)?;
        }
        let mut tile = Tile::new(window, plane.pixel_type, plane.nodata, pixels);
        tile.mask = plane.mask.as_ref().map(|mask| self.tile(mask, window).map(Box::new)).transpose()?;
        Ok(tile)
    }
}
