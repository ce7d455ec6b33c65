//! Writing rasters as GeoTIFF and cloud-optimised GeoTIFF (COG).
//!
//! A TIFF is made in two steps. `blocks` reads, reduces and compresses on all cores, into a spool, in
//! whatever order the blocks get ready. `container` then puts them in the order that a COG must have.

mod blocks;
mod codec;
mod compression;
mod container;
mod directory;
mod geokeys;
mod image;
mod overview;
mod samples;
mod spool;

use std::sync::Arc;

use sedonaj_model::{Error, Raster, Result};
use sedonaj_reader::{Options, Query};

pub use self::compression::Compression;
use self::image::Image;
use self::spool::Spool;
use crate::output::fits_a_value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Strips,
    Tiles {
        width: i64,
        height: i64,
    },
    /// Square tiles, and overviews down to one tile.
    Cog {
        side: i64,
        resampling: Option<Resampling>,
    },
}

/// How overviews are made. Unless one is chosen, whole numbers take the nearest, since they may be classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resampling {
    Average,
    Nearest,
}

#[derive(Clone, Copy, Debug)]
pub struct TiffOptions {
    pub compression: Compression,
    pub layout: Layout,
}

impl TiffOptions {
    /// The keys that [`Self::cog_from`] reads.
    pub const COG_KEYS: [&str; 4] = ["compression", "level", "blocksize", "resampling"];
    const COG_SIDE: i64 = 512;

    pub fn cog(compression: Compression) -> Self {
        Self { compression, layout: Layout::Cog { side: Self::COG_SIDE, resampling: None } }
    }

    pub fn cog_from(options: &Options) -> Result<Self> {
        let compression = Compression::parse(options.text("compression").unwrap_or("deflate"))?;
        let compression = options.number("level")?.map_or(Ok(compression), |level| compression.with_level(level))?;
        let resampling = match options.text("resampling").map(str::to_lowercase).as_deref() {
            None => None,
            Some("average") => Some(Resampling::Average),
            Some("nearest") => Some(Resampling::Nearest),
            Some(other) => return Err(Error::unknown("resampling", other, ["average", "nearest"])),
        };
        let side = options.number("blocksize")?.unwrap_or(Self::COG_SIDE);
        Ok(Self { compression, layout: Layout::Cog { side, resampling } })
    }
}

/// A TIFF that can be written: everything has been checked that can be without reading.
pub struct Tiff(Image);

impl Tiff {
    pub fn new(raster: &Raster, options: TiffOptions) -> Result<Self> {
        Image::new(raster, options).map(Self)
    }

    /// About the size of the file without compression, or an error if that is too much for one value.
    pub fn value_bytes(&self) -> Result<usize> {
        fits_a_value(self.0.plain_bytes())
    }

    /// About the memory that writing it takes, beside the blocks of its source.
    pub fn working_bytes(&self) -> usize {
        blocks::working_bytes(&self.0)
    }

    pub async fn into_bytes(self, query: &Query) -> Result<Vec<u8>> {
        let _spooled = query.memory().reserve(self.value_bytes()?, "a GeoTIFF").await?;
        let image = Arc::new(self.0.described(query).await?);
        let blocks = blocks::encode(image.clone(), Spool::in_memory(), query).await?;
        container::to_bytes(&image, blocks)
    }

    /// The file appears whole or not at all.
    pub async fn write(self, location: &str, overwrite: bool, query: &Query) -> Result<()> {
        let image = Arc::new(self.0.described(query).await?);
        let upload = Arc::new(query.stores().create(location, overwrite).await?);
        let blocks = blocks::encode(image.clone(), Spool::in_file(upload.scratch()?, location), query).await?;
        container::to_file(&image, blocks, upload.clone()).await?;
        Arc::into_inner(upload)
            .expect("every copy has ended")
            .commit_without(|name| crate::output::sidecars(name, overwrite))
            .await
    }
}
