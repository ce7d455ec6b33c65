//! The block reader's cache and memory pool, over a loader whose pixels are their version.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::SeqCst};

use async_trait::async_trait;
use sedonaj_model::{Band, Block, ErrorKind, PixelType, Result, Source, Window};
use sedonaj_reader::{Access, Claimed, Layout, LoadRequest, Loader, Query, Reader, Scope};
use sedonaj_store::{Allowed, Stores};

const SIDE: i64 = 64;
const BLOCK_BYTES: usize = (SIDE * SIDE) as usize;

#[derive(Default)]
struct Versioned {
    version: AtomicU8,
    requests: AtomicUsize,
}

#[async_trait]
impl Loader for Versioned {
    async fn layouts(&self, sources: &[Arc<Claimed>], _: &Scope) -> Result<Vec<Layout>> {
        let version = Some(self.version.load(SeqCst).to_string().into());
        let layout = Layout::new(version, Access::Blocks([SIDE, SIDE][..].into()), false);
        Ok(vec![layout; sources.len()])
    }

    async fn load(&self, requests: &[LoadRequest], _: &Scope) -> Result<Vec<Block>> {
        self.requests.fetch_add(requests.len(), SeqCst);
        tokio::task::yield_now().await;
        Ok(requests.iter().map(|request| request.answer(vec![self.version.load(SeqCst); BLOCK_BYTES])).collect())
    }
}

fn set_up(limit: Option<usize>) -> (Arc<Reader>, Arc<Versioned>) {
    let (reader, loader) = (Arc::new(Reader::new(limit)), Arc::new(Versioned::default()));
    reader.register("versioned", loader.clone());
    reader.set_cache_capacity(1 << 20);
    (reader, loader)
}

/// A pixel of the nth block along the top, in a query of its own.
async fn pixel(reader: &Arc<Reader>, block: i64) -> Result<u8> {
    let band = Band::plane(PixelType::UInt8, 100 * SIDE, SIDE).with_source(Source::parse("strip", Some("versioned")));
    let query = Query::new(reader.clone(), Arc::new(Stores::new(Allowed::default())), 0);
    Ok(query.read(&[(&band, Window::new(block * SIDE, 0, 1, 1))]).await?[0].row(0)[0])
}

#[tokio::test]
async fn queries_that_want_one_block_share_one_load() {
    let (reader, loader) = set_up(None);
    futures::future::try_join_all((0..8).map(|_| pixel(&reader, 0))).await.unwrap();
    pixel(&reader, 0).await.unwrap();
    assert_eq!(loader.requests.load(SeqCst), 1);
}

#[tokio::test]
async fn a_new_version_is_never_served_from_the_cache() {
    let (reader, loader) = set_up(None);
    assert_eq!(pixel(&reader, 0).await.unwrap(), 0);
    loader.version.store(7, SeqCst);
    assert_eq!(pixel(&reader, 0).await.unwrap(), 7);
}

#[tokio::test]
async fn the_cache_gives_way_under_the_limit() {
    let (reader, _) = set_up(Some(3 * BLOCK_BYTES));
    for block in 0..20 {
        pixel(&reader, block).await.unwrap();
    }
    assert_eq!(reader.memory().peak(), 3 * BLOCK_BYTES);
    reader.clear();
    assert_eq!(reader.memory().reserved(), 0);
}

#[tokio::test]
async fn a_block_over_the_limit_fails_before_it_is_loaded() {
    let (reader, loader) = set_up(Some(BLOCK_BYTES - 1));
    let error = pixel(&reader, 0).await.unwrap_err();
    assert_eq!((error.kind(), loader.requests.load(SeqCst)), (ErrorKind::Memory, 0));
    assert!(error.to_string().contains("needed 4096 bytes"), "{error}");
}
