//! The raster model, its Arrow layout, coordinate systems and pixel kernels. Nothing here does I/O.

mod band;
mod block;
mod buffer;
pub mod crs;
pub mod derived;
mod error;
mod float;
pub mod geometry;
mod grid;
mod key;
pub mod layout;
mod pixel;
mod raster;
pub mod rasterize;
mod region;
pub mod sampling;
pub mod selection;
pub mod statistics;
mod task;
mod tile;
pub mod vectorize;

pub use band::{Axis, Band, Origin};
pub use block::Block;
pub use buffer::{PixelBuffer, release_idle_buffers};
pub use crs::Crs;
pub use error::{Error, ErrorKind, Result};
pub use grid::{GeoTransform, Grid};
pub use pixel::{Nodata, Pixel, PixelType};
pub use raster::Raster;
pub use region::{Region, Shape, Window};
pub use task::{AxisCut, BlockTask, Cut, Outcome};
pub use tile::Tile;
