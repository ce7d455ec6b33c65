//! What is done to blocks of pixels. Nothing here waits, or knows where a block came from.

pub mod derived;
mod float;
mod key;
pub mod rasterize;
pub mod sampling;
pub mod selection;
pub mod statistics;
pub mod vectorize;
