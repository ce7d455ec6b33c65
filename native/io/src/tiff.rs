//! The native reader of TIFF, BigTIFF and cloud-optimised GeoTIFF.

use sedonaj_raster::Result;

use crate::Query;

pub const FORMAT: &str = "tiff";

/// Whether the file begins as a TIFF does.
pub(crate) async fn serves(location: &str, query: &Query) -> Result<bool> {
    let (_, head) = query.stores().open(location, 4).await?;
    Ok(matches!(&head[..], b"II*\0" | b"MM\0*" | b"II+\0" | b"MM\0+"))
}
