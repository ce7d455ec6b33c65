//! What a TIFF will hold: its bands, its blocks and its levels.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use sedonaj_model::{Crs, Error, Grid, PixelType, Raster, Result, Window};
use sedonaj_reader::{Query, Scaling};

use super::geokeys::GeoKeys;
use super::samples::Samples;
use super::{Compression, Layout, Resampling, TiffOptions};
use crate::control;
use crate::output::{metadata, palette};

const DESCRIBED_AT_ONCE: usize = 16;
const STRIP_BYTES: usize = 256 << 10;
/// The tiles of a COG with many bands shrink to stay below this.
const LARGEST_COG_TILE_BYTES: usize = 8 << 20;
const LARGEST_BLOCK_BYTES: usize = 256 << 20;
/// The place of every block is held in memory. With the usual tiles this is 1,000,000 pixels square.
const MOST_BLOCKS: usize = 1 << 22;
/// JPEG's own limit.
const LONGEST_JPEG_SIDE: i64 = 65_500;

pub(super) struct Image {
    pub grid: Grid,
    pub samples: Samples,
    pub compression: Compression,
    pub layout: Layout,
    pub block_width: i64,
    pub block_height: i64,
    /// Full resolution first.
    pub levels: Vec<Level>,
    pub palette: Vec<[u8; 4]>,
    /// For each plane.
    pub scalings: Vec<Option<Scaling>>,
    pub geokeys: Arc<GeoKeys>,
    /// In place of a transform, for a grid that is not affine.
    pub control_points: Vec<control::Point>,
}

#[derive(Clone, Copy)]
pub(super) struct Level {
    pub width: i64,
    pub height: i64,
    /// Blocks across and down.
    pub columns: i64,
    pub rows: i64,
}

impl Level {
    pub fn blocks(&self) -> usize {
        (self.columns as usize).saturating_mul(self.rows as usize)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Position {
    pub level: usize,
    pub column: i64,
    pub row: i64,
}

impl Image {
    pub fn new(raster: &Raster, TiffOptions { compression, layout }: TiffOptions) -> Result<Self> {
        let grid = raster.grid.clone();
        if grid.window().is_empty() || grid.width.max(grid.height) > i32::MAX.into() {
            return Err(Error::query(format!(
                "a TIFF cannot hold a raster of {} by {} pixels",
                grid.width, grid.height
            )));
        }
        let samples = Samples::of(raster, matches!(compression, Compression::Jpeg(_)))?;
        let (block_width, block_height) = block_size(&grid, samples.pixel_bytes(), layout)?;
        let level = |width: i64, height: i64| Level {
            width,
            height,
            columns: (width - 1) / block_width + 1,
            rows: (height - 1) / block_height + 1,
        };
        let reduced = |finer: &Level| {
            (matches!(layout, Layout::Cog { .. }) && finer.blocks() > 1)
                .then(|| level((finer.width + 1) / 2, (finer.height + 1) / 2))
        };
        let levels = std::iter::successors(Some(level(grid.width, grid.height)), reduced).collect();
        let (palette, scalings, geokeys, control_points) = Default::default();
        let image = Self {
            grid,
            samples,
            compression,
            layout,
            block_width,
            block_height,
            levels,
            palette,
            scalings,
            geokeys,
            control_points,
        };
        image.check().map(|()| image)
    }

    fn check(&self) -> Result<()> {
        let (Grid { width, height, .. }, bands) = (&self.grid, self.samples.planes.len());
        if self.levels[0].blocks().saturating_mul(self.plane_groups()) > MOST_BLOCKS
            || self.block_bytes() > LARGEST_BLOCK_BYTES
        {
            return Err(Error::memory(format!(
                "{width} by {height} pixels in blocks of {} by {} are too large for one TIFF, whose limits are \
                 {MOST_BLOCKS} blocks of {LARGEST_BLOCK_BYTES} bytes; cut the raster with RS_Tile",
                self.block_width, self.block_height
            )));
        }
        let fault = match self.compression {
            Compression::Jpeg(_) if self.samples.pixel_type != PixelType::UInt8 => {
                format!("needs uint8 bands, not {}", self.samples.pixel_type.name())
            }
            Compression::Jpeg(_) if self.is_cog() && self.plane_groups() > 1 => {
                format!("in a COG needs 1 or 3 bands, not {bands}")
            }
            Compression::Jpeg(_) if self.block_width.max(self.block_height) > LONGEST_JPEG_SIDE => {
                format!("needs tiles of at most {LONGEST_JPEG_SIDE} pixels a side")
            }
            _ => return Ok(()),
        };
        Err(Error::query(format!("JPEG compression {fault}")))
    }

    /// With the palette, the scales and the keys of the CRS, which take time to find.
    pub async fn described(mut self, query: &Query) -> Result<Self> {
        let mesh = self.grid.crs.as_ref().map(Crs::mesh).transpose()?.flatten();
        if let Some(mesh) = &mesh {
            let refuse = || {
                Error::query(
                    "a GeoTIFF cannot hold this grid, which is not affine; put the raster on one that is with RS_Transform, or COPY it to NetCDF or Zarr",
                )
            };
            self.control_points = control::points_of(&self.grid, mesh).ok_or_else(refuse)?;
        }
        if let Some(crs) = mesh.as_ref().map_or(self.grid.crs.as_ref(), |mesh| mesh.base()) {
            self.geokeys = query.once(crs.as_str(), async { GeoKeys::of(crs) }).await?;
        }
        if let [plane] = &self.samples.planes[..]
            && !matches!(self.compression, Compression::Jpeg(_))
        {
            self.palette = palette(plane, query).await?;
        }
        // The planes of one band follow each other.
        let bands = || self.samples.planes.chunk_by(|one, other| one.source == other.source);
        let asked: Vec<_> = bands().map(|planes| metadata(&planes[0], query)).collect();
        let told: Vec<_> =
            futures::stream::iter(asked).buffered(DESCRIBED_AT_ONCE).map_ok(|told| told.scaling).try_collect().await?;
        self.scalings = bands().zip(told).flat_map(|(planes, scaling)| vec![scaling; planes.len()]).collect();
        Ok(self)
    }

    pub fn is_cog(&self) -> bool {
        matches!(self.layout, Layout::Cog { .. })
    }

    /// `None` leaves it to a plane's values.
    pub fn resampling(&self, plane: usize) -> Option<Resampling> {
        let is_measured = self.scalings[plane].is_some() || matches!(self.compression, Compression::Jpeg(_));
        match self.layout {
            Layout::Cog { resampling: Some(resampling), .. } => Some(resampling),
            _ => is_measured.then_some(Resampling::Average),
        }
    }

    /// Into how many parts the bands of a block go: one, but one for each band if JPEG cannot take them together.
    pub fn plane_groups(&self) -> usize {
        match (self.compression, self.samples.planes.len()) {
            (Compression::Jpeg(_), bands) if bands != 3 => bands,
            _ => 1,
        }
    }

    /// The parts of each block: its groups of bands, then any mask.
    pub fn parts(&self) -> usize {
        self.plane_groups() + usize::from(self.samples.has_mask)
    }

    /// TIFF's predictor: 1 is none, 2 takes differences of integers, and 3 of the bytes of floats.
    pub fn predictor(&self) -> u16 {
        match self.samples.pixel_type {
            _ if !self.is_cog() || !self.compression.gains_from_prediction() || !self.palette.is_empty() => 1,
            PixelType::Float32 | PixelType::Float64 => 3,
            // Before 4.4, libtiff cannot undo it for these.
            PixelType::Int64 | PixelType::UInt64 => 1,
            _ => 2,
        }
    }

    /// The pixels of its level that a block shows.
    pub fn window(&self, Position { level, column, row }: Position) -> Window {
        let (x, y, level) = (column * self.block_width, row * self.block_height, self.levels[level]);
        Window::new(x, y, self.block_width.min(level.width - x), self.block_height.min(level.height - y))
    }

    /// A block before compression, with its mask.
    pub fn block_bytes(&self) -> usize {
        let pixel_bytes = self.samples.pixel_bytes() + usize::from(self.samples.has_mask);
        Window::new(0, 0, self.block_width, self.block_height).pixels().saturating_mul(pixel_bytes)
    }

    pub fn plain_bytes(&self) -> usize {
        // Compression makes next to nothing of the padding of tiles.
        let level_bytes = |level: &Level| match (self.compression, self.layout) {
            (Compression::None, Layout::Tiles { .. } | Layout::Cog { .. }) => {
                level.blocks().saturating_mul(self.block_bytes())
            }
            _ => Window::new(0, 0, level.width, level.height).pixels().saturating_mul(self.samples.pixel_bytes()),
        };
        self.levels.iter().map(level_bytes).fold(4096, usize::saturating_add)
    }
}

fn block_size(grid: &Grid, pixel_bytes: usize, layout: Layout) -> Result<(i64, i64)> {
    let checked = |side: i64| match side {
        16..=65_536 if side % 16 == 0 => Ok(side),
        _ => Err(Error::query(format!("a tile size must be a multiple of 16, up to 65536, not {side}"))),
    };
    match layout {
        Layout::Tiles { width, height } => Ok((checked(width)?, checked(height)?)),
        Layout::Strips => {
            // JPEG needs a multiple of 16 rows.
            let rows =
                (STRIP_BYTES / pixel_bytes.saturating_mul(grid.width as usize)).clamp(1, 4096).next_multiple_of(16);
            Ok((grid.width, grid.height.min(rows as i64)))
        }
        Layout::Cog { side, .. } => {
            let mut side = checked(side)?;
            while side % 32 == 0
                && ((side * side) as usize * pixel_bytes > LARGEST_COG_TILE_BYTES
                    || side / 2 >= grid.width.max(grid.height))
            {
                side /= 2;
            }
            Ok((side, side))
        }
    }
}
