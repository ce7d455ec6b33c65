//! Rasters, their Arrow layout, coordinate systems and geometry. Nothing here does I/O.

mod band;
mod block;
mod buffer;
pub mod crs;
mod error;
pub mod geometry;
mod grid;
mod hash;
pub mod layout;
pub mod memory;
pub mod packing;
mod pixel;
mod raster;
mod region;
pub mod step;
mod task;
mod tile;

pub use band::{ArrayItem, Axis, Band, BandItem, Derivation, Item, Layer, Recipe, Source, Stored, Values};
pub use block::{Block, strides};
pub use buffer::{PixelBuffer, release_idle_buffers};
pub use crs::Crs;
pub use error::{Error, ErrorKind, Result};
pub use grid::{GeoTransform, Grid};
pub use pixel::{Nodata, Pixel, PixelType, ordered};
pub use raster::Raster;
pub use region::{Region, Shape, Window};
pub use task::{AxisCut, BlockTask, Cut, Outcome};
pub use tile::Tile;
