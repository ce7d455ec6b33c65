//! What the targets share. A target passes if it neither panics, hangs nor runs out of memory.

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use tokio::runtime::{Builder, Runtime};
use sedonaj_reader::derived::{self, RecipeLoader};
use sedonaj_store::{Allowed, Stores};
use sedonaj_reader::{Access, Layout, LoadRequest, Loader, Query, Reader, Source};
use sedonaj_model::{Block, Error, PixelBuffer, Result};

/// Well below libFuzzer's own limit, and small enough for many runs a second.
pub const MOST_BYTES: usize = 4 << 20;

/// Runs `work` in a query that may open no location, whatever an input names.
pub fn in_query<T>(work: impl AsyncFnOnce(&Query) -> T) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
    let reader = Arc::new(Reader::new(Some(16 * MOST_BYTES)));
    reader.register(derived::FORMAT, Arc::new(RecipeLoader));
    reader.register(sedonaj_formats::tiff::FORMAT, Arc::new(Pattern));
    let nowhere = Stores::new(Allowed::only([""; 0]).unwrap());
    RUNTIME.block_on(work(&Query::new(reader, Arc::new(nowhere), MOST_BYTES)))
}

/// Stands in for the files that a recipe names.
struct Pattern;

#[async_trait]
impl Loader for Pattern {
    async fn layouts(&self, sources: &[Arc<Source>], _: &Query) -> Result<Vec<Layout>> {
        Ok(vec![Layout { version: None, access: Access::Windows(None), remote: false }; sources.len()])
    }

    async fn load(&self, requests: &[LoadRequest], _: &Query) -> Result<Vec<Block>> {
        let load = |request: &LoadRequest| match request.region.bytes(request.source.pixel_type)? {
            length @ ..=MOST_BYTES => {
                let bytes: Vec<u8> = (0..length).map(|index| (index * 37) as u8).collect();
                Ok(request.answer(PixelBuffer::copy_of(&bytes)?))
            }
            _ => Err(Error::memory("too large to fuzz")),
        };
        requests.iter().map(load).collect()
    }
}
