//! Kernels that compute a window of one raster from windows of others.
//!
//! Each gives a pixel the same bits however the output is cut into windows.

pub mod area;
pub mod calc;
pub mod colors;
pub mod composite;
pub mod convert;
mod doubles;
pub mod fill;
pub mod focal;
pub mod mosaic;
pub mod plan;
pub mod terrain;
pub mod warp;
