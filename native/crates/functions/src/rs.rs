//! The `RS_` functions.

pub mod blocks;
pub mod conversion;
pub mod decode;
pub mod derived;
pub mod dimensions;
pub mod distribution;
pub mod editing;
pub mod ensure_loaded;
pub mod footprint;
pub mod georeference;
pub mod make;
pub mod metadata;
pub mod open;
pub mod output;
pub mod pixels;
pub mod sampling;
pub mod summary;
pub mod tile;
pub mod zonal;
