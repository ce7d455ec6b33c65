//! The unit of a band's heights.

use sedonaj_model::Crs;
use serde_json::Value;

pub(crate) const FOOT: f64 = 0.3048;
pub(crate) const US_SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// The metres in the unit that a file states for a band, if heights are ever given in it.
pub(crate) fn of_unit(name: &str) -> Option<f64> {
    match name.trim().to_lowercase().replace(['_', '-'], " ").as_str() {
        "m" | "metre" | "metres" | "meter" | "meters" => Some(1.0),
        "ft" | "foot" | "feet" | "international foot" => Some(FOOT),
        "us survey foot" | "us survey feet" | "us ft" | "ftus" | "foot us" => Some(US_SURVEY_FOOT),
        _ => None,
    }
}

/// The metres in the unit of a vertical CRS, or of the vertical part of a compound one.
pub(crate) fn of_crs(crs: &Crs) -> Option<f64> {
    let definition: Value = serde_json::from_str(&crs.to_projjson().ok()?).ok()?;
    let parts = definition["components"].as_array().into_iter().flatten().chain([&definition]);
    let vertical =
        parts.map(|part| part.get("source_crs").unwrap_or(part)).find(|part| part["type"] == "VerticalCRS")?;
    let unit = &vertical["coordinate_system"]["axis"][0]["unit"];
    unit["conversion_factor"].as_f64().or_else(|| of_unit(unit.as_str()?))
}
