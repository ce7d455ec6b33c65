//! The engine as the targets use it.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use arrow::buffer::Buffer;
use async_trait::async_trait;
use sedonaj_model::{Band, Block, Error, Result, Window};
use sedonaj_reader::{Access, Claimed, Layout, LoadRequest, Loader, Query, Reader, Scope};
use sedonaj_store::{Allowed, Stores};
use tokio::runtime::{Builder, Runtime};

/// Well below libFuzzer's own limit, and small enough for many runs a second.
pub const MOST_BYTES: usize = 4 << 20;

/// Runs `work` in a query that may open nothing outside `folder`, whatever an input names.
pub fn in_query<T>(folder: Option<&Path>, work: impl AsyncFnOnce(&Query) -> T) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
    let reader = Arc::new(Reader::new(Some(16 * MOST_BYTES)).with_formats(sedonaj_formats::all()));
    reader.register("pattern", Arc::new(Pattern));
    let stores = Stores::new(Allowed::only(folder.and_then(Path::to_str)).unwrap());
    RUNTIME.block_on(work(&Query::new(reader, Arc::new(stores), MOST_BYTES)))
}

/// Reads the first pixels of a band's first plane.
pub async fn read_corner(band: &Band, query: &Query) -> Result<()> {
    let Some(plane) = band.planes().next() else { return Ok(()) };
    let Some(window) = plane.window().intersection(&Window::new(0, 0, 9, 7)) else { return Ok(()) };
    query.read(&[(&plane, window)]).await.map(drop)
}

pub fn invalid(error: impl std::fmt::Display) -> Error {
    Error::data(error.to_string())
}

/// Stands in for the files that a recipe names.
struct Pattern;

#[async_trait]
impl Loader for Pattern {
    async fn layouts(&self, sources: &[Arc<Claimed>], _: &Scope) -> Result<Vec<Layout>> {
        Ok(vec![Layout::new(None, Access::Windows(None), false); sources.len()])
    }

    async fn load(&self, requests: &[LoadRequest], _: &Scope) -> Result<Vec<Block>> {
        let load = |request: &LoadRequest| match request.region.bytes(request.source.pixel_type)? {
            length @ ..=MOST_BYTES => {
                let bytes: Vec<u8> = (0..length).map(|index| (index * 37) as u8).collect();
                Ok(request.answer(Buffer::from(&bytes[..])))
            }
            _ => Err(Error::memory("too large to fuzz")),
        };
        requests.iter().map(load).collect()
    }
}
