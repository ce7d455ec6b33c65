//! A user's code that makes a band window by window.

use arrow::buffer::Buffer;
use async_trait::async_trait;
use sedonaj_model::{Grid, Nodata, PixelType, Result, Window};

#[derive(Clone, Debug)]
pub struct BlockSignature {
    /// In lower case.
    pub name: String,
    pub pixel_type: PixelType,
    pub nodata: Option<Nodata>,
    pub halo: i64,
    /// That of every window, where the function needs one.
    pub side: Option<i64>,
}

pub struct BlockInput<'a> {
    pub grid: &'a Grid,
    /// Without the halo.
    pub window: Window,
    /// Floats of this type: one band after another, each with the halo.
    pub pixel_type: PixelType,
    pub pixels: Buffer,
}

#[async_trait]
pub trait BlockFunction: Send + Sync {
    fn signature(&self) -> &BlockSignature;

    /// The pixels of the window, with or without the halo.
    async fn apply(&self, input: BlockInput<'_>) -> Result<Buffer>;
}
