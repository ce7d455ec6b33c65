//! What the writers of all formats take from a raster.

use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::{Band, Error, ErrorKind, PixelType, Raster, Result};
use sedonaj_reader::{Metadata, Query};

/// Each plane of each band.
pub(crate) fn planes(raster: &Raster) -> Result<Vec<Arc<Band>>> {
    let bands = raster.bands.iter().map(|band| raster.spatial_last(band)).collect_vec();
    let count = |band: &Arc<Band>| {
        band.axes.iter().rev().skip(2).fold(1, |count: usize, axis| count.saturating_mul(axis.length as usize))
    };
    match bands.iter().map(count).fold(0, usize::saturating_add) {
        0 => return Err(Error::query("the raster has no bands")),
        count => Raster::check_band_count(count)?,
    }
    Ok(bands
        .into_iter()
        .flat_map(|band| if band.axes.len() == 2 { vec![band] } else { band.planes().map(Arc::new).collect() })
        .collect())
}

/// Loaded pixels can be written even if their file is gone.
pub(crate) async fn metadata(plane: &Band, query: &Query) -> Result<Metadata> {
    match query.metadata(plane).await {
        Err(error) if plane.is_loaded() && matches!(error.kind(), ErrorKind::Data | ErrorKind::Query) => {
            Ok(Metadata::default())
        }
        told => told,
    }
}

/// The colour of each value of a band, if its file gives any.
pub(crate) async fn palette(plane: &Band, query: &Query) -> Result<Vec<[u8; 4]>> {
    match plane.pixel_type {
        PixelType::UInt8 | PixelType::UInt16 => Ok(metadata(plane, query).await?.palette),
        _ => Ok(Vec::new()),
    }
}

pub(crate) fn fits_a_value(bytes: usize) -> Result<usize> {
    if bytes > Band::MOST_LOADED_BYTES {
        let advice = "write the raster with RS_Write, or cut it with RS_Tile";
        return Err(Error::memory(format!(
            "an image of {bytes} bytes is too large for one value, which holds under 2 GiB; {advice}"
        )));
    }
    Ok(bytes)
}

/// The files that readers would apply to a new raster at `location`.
pub(crate) fn sidecars(location: &str, overwrite: bool) -> Vec<String> {
    let mut names =
        [".aux.xml", ".aux", ".msk", ".msk.ovr", ".ovr"].map(|ending| (location, ending.to_owned())).to_vec();
    // A world file lacks the raster's extension, so it may be another file's, unless that raster is being replaced.
    if let Some((stem, extension)) =
        location.rsplit_once('.').filter(|(_, end)| overwrite && !end.contains(std::path::is_separator))
    {
        let ends = extension.chars().next().zip(extension.chars().next_back());
        names.extend(ends.map(|(first, last)| (stem, format!(".{first}{last}w"))));
        names.push((stem, format!(".{extension}w")));
    }
    let cases = |(stem, ending): (&str, String)| {
        [ending.to_lowercase(), ending.to_uppercase()].map(|end| format!("{stem}{end}"))
    };
    names.into_iter().flat_map(cases).filter(|name| !name.eq_ignore_ascii_case(location)).collect()
}
