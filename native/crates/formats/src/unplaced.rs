//! The CRS of a grid whose place on Earth is not known, though its file means it to have one.
//!
//! Nothing can be transformed into such a CRS, and the error gives its name. With no CRS at all, degrees would be
//! taken for columns and rows.

use std::path::is_separator;

use sedonaj_model::Crs;

/// One datum for all, so that two bands of one scene still lie on one grid.
const DATUM: &str = "Not placed on Earth";

/// For a grid that counts pixels. `why` goes on from "a.tif is not placed: ".
pub(crate) fn pixels(location: &str, why: &str) -> Crs {
    // The name is stored with the raster, so it holds no folder, key or signature.
    let path = if location.contains("://") { location.split(['?', '#']).next().unwrap_or_default() } else { location };
    let file = path.trim_end_matches(is_separator).rsplit(is_separator).next().unwrap_or_default();
    named(&format!("{file} is not placed: {why}"), 1.0)
}

/// For a CRS that a file names but does not define.
pub(crate) fn named(name: &str, metres_per_unit: f64) -> Crs {
    let name = name.replace(['"', '“', '”'], "'");
    let unit = if metres_per_unit == 1.0 { "metre" } else { "unknown" };
    let axes = format!(r#"CS[Cartesian,2],AXIS["x",east],AXIS["y",north],LENGTHUNIT["{unit}",{metres_per_unit}]"#);
    Crs::stored(&format!(r#"ENGCRS["{name}",EDATUM["{DATUM}"],{axes}]"#)).expect("it is not empty")
}

/// Whether the CRS is one of this module's.
pub fn is_unplaced(crs: &Crs) -> bool {
    crs.as_str().contains(DATUM)
}
