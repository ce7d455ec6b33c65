//! Telling what kind of table a file holds, by its name or by its first bytes.

use sedonaj_formats::geojson;
use sedonaj_formats::text::{COMPRESSIONS, Syntax};
use sedonaj_store::redact;

/// What counts as features in a folder.
const FEATURES: &str = "dxf fgb geojson geojsonl geojsons geoparquet gml gpkg gpx json jsonl kml kmz mif ndjson \
                        parquet shp shz sqlite tab topojson zip";

/// A kind that is read without GDAL.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Parquet,
    Arrow,
    Text(Syntax),
    GeoJson,
}

impl Kind {
    /// For plain tables, since text does not show its syntax.
    pub fn named(location: &str) -> Option<Self> {
        match ending(location).0.as_str() {
            "parquet" | "geoparquet" | "pq" => Some(Self::Parquet),
            "arrow" | "feather" => Some(Self::Arrow),
            "csv" | "tsv" | "tab" | "txt" => Some(Self::Text(Syntax::Csv)),
            "json" | "jsonl" | "ndjson" => Some(Self::Text(Syntax::Json)),
            _ => None,
        }
    }

    /// Of a file that starts with these bytes.
    pub fn starting(head: &[u8]) -> Option<Self> {
        match head {
            [b'P', b'A', b'R', b'1', ..] => Some(Self::Parquet),
            _ => geojson::Layer::recognises(head).then_some(Self::GeoJson),
        }
    }
}

/// A file's extension in lower case, and that of its compression, which follows it.
pub fn ending(location: &str) -> (String, Option<&'static str>) {
    let name = file_name(redact(location).trim_end_matches("?***")).to_lowercase();
    let mut extensions = name.split('.').skip(1).collect::<Vec<_>>();
    let compression = COMPRESSIONS.into_iter().find(|compression| extensions.last() == Some(compression));
    extensions.pop_if(|_| compression.is_some());
    (extensions.pop().unwrap_or_default().to_owned(), compression)
}

pub fn file_name(location: &str) -> &str {
    location.rsplit(std::path::is_separator).next().unwrap_or(location)
}

/// Spark and Hadoop leave `_SUCCESS` and its like among the data.
pub fn is_data(location: &str) -> bool {
    !file_name(location).starts_with(['.', '_'])
}

/// Whether a file counts in a folder of such text.
pub fn is_text_of(syntax: Syntax, location: &str) -> bool {
    is_data(location) && Kind::named(location) == Some(Kind::Text(syntax))
}

/// Takes an extension in lower case.
pub fn may_hold_features(extension: &str) -> bool {
    FEATURES.split(' ').any(|known| known == extension)
}
