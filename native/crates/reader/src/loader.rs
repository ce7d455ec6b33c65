//! What a format must provide, whether it is written in Rust or in Java.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::buffer::Buffer;
use async_trait::async_trait;
use sedonaj_model::packing::Scaling;
use sedonaj_model::{Axis, Band, Block, Error, PixelType, Raster, Region, Result, Shape, Source, Stored};

use crate::Query;
use crate::open::OpenOptions;

/// The pixels of a source, as a band claims them to be. A loader checks the claim.
#[derive(Clone, Debug)]
pub struct Claimed {
    pub source: Source,
    /// In the source's own order, as `shape` is.
    pub dim_names: Vec<Arc<str>>,
    pub shape: Shape,
    pub pixel_type: PixelType,
}

impl Claimed {
    pub fn of(band: &Band, source: Source) -> Self {
        let dim_names = band.source_axes().iter().map(|axis| axis.name.clone()).collect();
        Self { source, dim_names, shape: band.source_shape.clone(), pixel_type: band.pixel_type }
    }

    pub fn uri(&self) -> &str {
        self.source.uri()
    }

    pub fn stored(&self) -> Result<&Stored> {
        self.source.stored().map_err(|error| error.within(sedonaj_store::redact(self.uri())))
    }
}

/// Which regions a loader is asked for. A shape has a length for each source axis.
#[derive(Clone, Debug)]
pub enum Access {
    /// Only whole blocks of this shape, cut short at the source's edges. The reader assembles windows.
    Blocks(Shape),
    /// Any region inside one cell of this shape. The loader reads its inputs through the query.
    Computed(Shape),
    /// Any region, in one piece. Block functions ask for whole blocks, if a shape is given.
    Windows(Option<Shape>),
}

#[derive(Clone, Debug)]
pub struct Layout {
    /// Changes whenever the pixels do. Without one, blocks are cached for this query only.
    pub version: Option<Arc<str>>,
    pub access: Access,
    /// Whether a request mostly waits, so that larger bundles and more caching pay.
    pub remote: bool,
}

#[derive(Clone, Debug)]
pub struct LoadRequest {
    pub source: Arc<Claimed>,
    /// What `layouts` said earlier in this query. Pixels of another version must not be returned.
    pub version: Option<Arc<str>>,
    pub region: Region,
}

impl LoadRequest {
    /// The answer that holds exactly the requested region.
    pub fn answer(&self, data: impl Into<Buffer>) -> Block {
        Block { region: self.region.clone(), data: data.into() }
    }
}

/// What a file says of one of its bands, beyond what a raster holds.
#[derive(Clone, Debug, Default)]
pub struct Metadata {
    pub file_tags: BTreeMap<String, String>,
    pub band_tags: BTreeMap<String, String>,
    /// The band's name in the file.
    pub description: Option<String>,
    /// Red, green, blue and alpha for each pixel value from 0; empty if there is no palette.
    pub palette: Vec<[u8; 4]>,
    /// The width and height of each level coarser than the band's own, in the order of `overview=n`.
    pub overviews: Vec<(i64, i64)>,
    /// Set if the band gives stored numbers that still need it. A band of real values has none.
    pub scaling: Option<Scaling>,
    /// The unit of heights, where the file's CRS has a vertical part or the band states metres or feet.
    pub metres_per_height_unit: Option<f64>,
}

/// Calls run on tokio's workers, many at once, and are cancelled by being dropped. A loader may read
/// local files and decode on the calling thread: the reader spreads bundles over the cores.
#[async_trait]
pub trait Loader: Send + Sync {
    /// Reads the header at `location`, and gives a raster of unloaded bands.
    async fn describe(&self, location: &str, _options: &OpenOptions, _query: &Query) -> Result<Raster> {
        Err(Error::query(format!(
            "{}: this format cannot describe a raster; use RS_OutDb",
            sedonaj_store::redact(location)
        )))
    }

    /// Tags, palette and overviews of a source.
    async fn metadata(&self, _source: &Source, _query: &Query) -> Result<Metadata> {
        Ok(Metadata::default())
    }

    /// Where a plane lies on its source's other axes.
    async fn plane_tags(&self, _source: &Source, _pinned: &[Axis], _query: &Query) -> Result<Vec<(String, String)>> {
        Ok(Vec::new())
    }

    /// Whether the file is one that this loader reads.
    async fn serves(&self, _location: &str, _query: &Query) -> Result<bool> {
        Ok(true)
    }

    /// A layout for each source, in order. Asked once per query and source.
    async fn layouts(&self, sources: &[Arc<Claimed>], query: &Query) -> Result<Vec<Layout>>;

    /// A block for each request, in order: its region, or the whole source. The reader checks the
    /// lengths. Bands of one file that are needed together come in one call.
    async fn load(&self, requests: &[LoadRequest], query: &Query) -> Result<Vec<Block>>;
}
