//! GDAL's `.aux.xml` sidecar, whose statements override the TIFF's own.

use std::collections::BTreeMap;

use itertools::Itertools;
use roxmltree::Node;
use sedonaj_raster::{Crs, Error, GeoTransform, Result};

use super::properties::{BandProperties, Number, Properties, parse_real};
use super::xml::{self, children, text_of};

pub(super) fn apply(text: &str, properties: &mut Properties) -> Result<()> {
    let Some(document) = xml::parse(text)? else { return Ok(()) };
    let root = document.root_element();
    if let Some(text) = text_of(root, "SRS").or_else(|| esri_crs(root)) {
        let crs = if text.starts_with('+') { Crs::from_proj_string(text).map(Some) } else { Crs::parse(text) };
        properties.crs = crs.map_err(|error| Error::data(error.to_string()))?.map(|crs| crs.compact());
    }
    if let Some(text) = text_of(root, "GeoTransform") {
        let numbers =
            text.split(',').map(parse_real).collect::<Option<Vec<_>>>().and_then(|numbers| numbers.try_into().ok());
        let numbers = numbers.ok_or_else(|| Error::data("the GeoTransform is not six numbers"))?;
        properties.transform = Some(GeoTransform::from_gdal(numbers));
    }
    add_tags(root, &mut properties.tags);
    for node in children(root, "PAMRasterBand") {
        let index = node.attribute("band").and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
        let Some(index) = index.filter(|&index| index < properties.bands.len()) else { continue };
        apply_to_band(node, &mut properties.bands[index]);
        if let Some(colour) = text_of(node, "ColorInterp") {
            properties.set_colour(index, colour);
        }
    }
    Ok(())
}

/// Where ArcGIS puts the CRS that a user defines for a file.
fn esri_crs<'a>(root: Node<'a, '_>) -> Option<&'a str> {
    let domain = children(root, "Metadata").find(|node| node.attribute("domain") == Some("xml:ESRI"))?;
    text_of(children(children(domain, "GeodataXform").next()?, "SpatialReference").next()?, "WKT")
}

fn apply_to_band(node: Node, band: &mut BandProperties) {
    band.nodata = children(node, "NoDataValue").next().and_then(nodata).or(band.nodata);
    band.scale = text_of(node, "Scale").and_then(parse_real).or(band.scale);
    band.offset = text_of(node, "Offset").and_then(parse_real).or(band.offset);
    band.description = text_of(node, "Description").map(str::to_owned).or(band.description.take());
    add_tags(node, &mut band.tags);
    if let Some(table) = children(node, "ColorTable").next() {
        let channel =
            |entry: Node, name, absent| entry.attribute(name).and_then(|value| value.parse().ok()).unwrap_or(absent);
        let colour = |entry| {
            [("c1", 0), ("c2", 0), ("c3", 0), ("c4", u8::MAX)].map(|(name, absent)| channel(entry, name, absent))
        };
        band.palette = children(table, "Entry").map(colour).collect_vec();
    }
}

/// Where the digits do not give the double exactly, GDAL adds its bytes.
fn nodata(node: Node) -> Option<Number> {
    let exact = node.attribute("le_hex_equiv").and_then(|digits| u64::from_str_radix(digits, 16).ok());
    exact.map(|bits| Number::Real(f64::from_bits(bits.swap_bytes()))).or_else(|| Number::parse(node.text()?))
}

fn add_tags(node: Node, tags: &mut BTreeMap<String, String>) {
    let domains = children(node, "Metadata").filter(|domain| domain.attribute("domain").is_none_or(str::is_empty));
    let tag = |item: Node| Some((item.attribute("key")?.to_owned(), item.text().unwrap_or_default().to_owned()));
    tags.extend(domains.flat_map(|domain| children(domain, "MDI")).filter_map(tag));
}
