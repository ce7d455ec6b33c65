//! Kernels that compute a window of one raster from windows of others.
//!
//! Each gives a pixel the same bits however the output is cut into windows.

pub mod area;
pub mod calc;
pub mod colors;
pub mod composite;
pub mod convert;
mod distance;
mod doubles;
pub mod fill;
pub mod focal;
mod interpolate;
pub mod mosaic;
mod neighbours;
pub mod plan;
mod reclassify;
mod regions;
pub mod terrain;
pub mod warp;
