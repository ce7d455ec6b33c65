//! What formats and loaders are asked for, and what they answer.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::buffer::Buffer;
use sedonaj_model::packing::Scaling;
use sedonaj_model::{Band, Block, Error, PixelType, Region, Result, Shape, Source, Stored};
use sedonaj_store::redact;

/// The pixels of a source, as a band claims them to be. Whoever loads them checks the claim.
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
        self.source.stored().map_err(|error| error.within(redact(self.uri())))
    }

    /// Names the file in a format's error.
    pub(crate) fn blame(&self, error: Error) -> Error {
        error.within(redact(self.source.stored().map_or(self.uri(), |stored| &stored.location)))
    }

    /// Refuses the claim unless the file has this shape and type.
    pub fn check(&self, shape: &[i64], pixel_type: PixelType) -> Result<()> {
        if self.shape[..] == *shape && self.pixel_type == pixel_type {
            return Ok(());
        }
        let (uri, found, claimed) = (redact(self.uri()), pixel_type.name(), self.pixel_type.name());
        Err(Error::data(format!(
            "{uri}: the file has {shape:?} {found} pixels, but the band claims {:?} {claimed}",
            self.shape
        )))
    }
}

/// Which regions are asked for. A shape has a length for each source axis.
#[derive(Clone, Debug)]
pub enum Access {
    /// Only whole blocks of this shape, cut short at the source's edges. The reader assembles windows.
    Blocks(Shape),
    /// Any region of about one cell, and if strict, inside one. The reader computes it from other sources.
    Computed { cell: Shape, is_strict: bool },
    /// Any region, in one piece. Block functions ask for whole blocks, if a shape is given.
    Windows(Option<Shape>),
}

impl Access {
    pub fn block_shape(&self) -> Option<&Shape> {
        match self {
            Self::Blocks(shape) | Self::Computed { cell: shape, .. } => Some(shape),
            Self::Windows(shape) => shape.as_ref(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Layout {
    /// Changes whenever the pixels do. Without one, blocks are cached for this query only.
    pub version: Option<Arc<str>>,
    pub access: Access,
    /// Whether a request mostly waits, so that larger bundles and more caching pay.
    pub remote: bool,
    /// How many bands are decoded for the sake of this one, itself among them.
    pub interleaved: usize,
    /// Of a recipe over one plane of a cube, the layer of chunks that holds it. Those of a layer are computed together.
    pub layer: i64,
    /// Of a recipe whose cells are not the blocks that are decoded for it.
    pub bed: Option<Bed>,
    /// Whether it is a series, any part of whose cell decodes as many blocks as all of it.
    pub is_piled: bool,
}

/// A block that lies beneath a plane.
#[derive(Clone, Copy, Debug)]
pub struct Bed {
    /// In the plane's pixels.
    pub(crate) height: i64,
    pub(crate) width: i64,
    /// How many planes it holds, and the bytes of each.
    pub(crate) depth: i64,
    pub(crate) plane_bytes: usize,
}

impl Bed {
    pub(crate) fn area(&self) -> i64 {
        self.height.saturating_mul(self.width)
    }
}

impl Layout {
    pub fn new(version: Option<Arc<str>>, access: Access, remote: bool) -> Self {
        Self { version, access, remote, interleaved: 1, layer: 0, bed: None, is_piled: false }
    }

    /// The plane's own block, or the cell in which it is computed.
    pub(crate) fn block_of(&self, plane: &Band) -> Option<Bed> {
        let (block, (rows, columns)) = (self.access.block_shape()?, plane.plane_axes());
        let length = |axis: usize| block[axis].min(plane.source_shape[axis]).max(1);
        let (height, width) = (length(rows.source_axis), length(columns.source_axis));
        let others = (0..block.len()).filter(|axis| ![rows.source_axis, columns.source_axis].contains(axis));
        let plane_bytes = (height.saturating_mul(width) as usize).saturating_mul(plane.pixel_type.size());
        Some(Bed { height, width, depth: others.map(length).fold(1, i64::saturating_mul), plane_bytes })
    }

    /// The block that is decoded for the plane's sake.
    pub(crate) fn bed_of(&self, plane: &Band) -> Option<Bed> {
        self.bed.or_else(|| self.block_of(plane))
    }

    /// A number that the planes share which lie in the same chunks, or are made of such planes.
    pub(crate) fn layer_of(&self, plane: &Band) -> i64 {
        let step = |axis: usize| self.access.block_shape().map_or(1, |block| block[axis]);
        plane.pinned.iter().fold(self.layer, |layer, axis| {
            layer.wrapping_mul(plane.source_shape[axis.source_axis]).wrapping_add(axis.start / step(axis.source_axis))
        })
    }
}

#[derive(Clone, Debug)]
pub struct LoadRequest {
    pub source: Arc<Claimed>,
    /// What the [`Layout`] said earlier in this query. Pixels of another version must not be returned.
    pub version: Option<Arc<str>>,
    pub region: Region,
}

impl LoadRequest {
    /// The answer that holds exactly the requested region.
    pub fn answer(&self, data: impl Into<Buffer>) -> Block {
        Block { region: self.region.clone(), data: data.into() }
    }

    /// Refuses answers that are not one for each request, with its region or the whole source.
    pub(crate) fn check(requests: &[Self], blocks: &[Block]) -> Result<()> {
        let refuse = |Self { source, .. }: &Self, fault: String| {
            Err(Error::data(format!("{}: the loader gave {fault}", redact(source.uri()))))
        };
        if blocks.len() != requests.len() {
            return refuse(&requests[0], format!("{} results for {} requests", blocks.len(), requests.len()));
        }
        for (request, Block { region, data }) in requests.iter().zip(blocks) {
            let Claimed { shape, pixel_type, .. } = &*request.source;
            if *region != request.region && *region != Region::whole(shape) {
                return refuse(request, format!("{region:?} instead of {:?}", request.region));
            }
            let (given, wanted) = (data.len(), region.bytes(*pixel_type)?);
            if given != wanted {
                let (shape, name) = (&region.shape, pixel_type.name());
                return refuse(request, format!("{given} bytes, but {shape:?} {name} pixels take {wanted} bytes"));
            }
        }
        Ok(())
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
