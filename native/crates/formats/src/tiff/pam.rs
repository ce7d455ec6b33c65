//! GDAL's `.aux.xml` sidecar, whose statements override the TIFF's own.

use std::collections::BTreeMap;

use itertools::Itertools;
use sedonaj_model::{Crs, Error, GeoTransform, Result};

use super::properties::{BandProperties, Number, Properties, parse_real};
use crate::control::Control;
use crate::heights;
use crate::xml::{self, Element};

pub(super) fn apply(text: &str, properties: &mut Properties) -> Result<()> {
    let Some(root) = &xml::parse_sidecar(text)? else { return Ok(()) };
    if let Some(text) = root.text_of("SRS").or_else(|| esri_crs(root)) {
        let crs = if text.starts_with('+') { Crs::from_proj_string(text).map(Some) } else { Crs::parse(text) };
        properties.crs = crs.map_err(|error| Error::data(error.to_string()))?.map(|crs| crs.compact());
    }
    if let Some(text) = root.text_of("GeoTransform") {
        let numbers =
            text.split(',').map(parse_real).collect::<Option<Vec<_>>>().and_then(|numbers| numbers.try_into().ok());
        let numbers = numbers.ok_or_else(|| Error::data("the GeoTransform is not six numbers"))?;
        properties.transform = Some(GeoTransform::from_gdal(numbers));
    }
    if let Some(list) = root.children("GCPList").next() {
        let point = |node: &Element| {
            ["Pixel", "Line", "X", "Y"].map(|name| node.attribute(name).and_then(parse_real).unwrap_or(f64::NAN))
        };
        let crs = list.attribute("Projection").and_then(|text| Crs::parse(text).ok()?).map(|crs| crs.compact());
        properties.control = Some(Control::Points { points: list.children("GCP").map(point).collect(), crs });
    } else if let Some(rpcs) = domain(root, "RPC") {
        let items =
            rpcs.children("MDI").filter_map(|item| Some((item.attribute("key")?.to_owned(), item.text.clone())));
        properties.control = Some(Control::Rpcs(items.collect()));
    }
    add_tags(root, &mut properties.tags);
    for node in root.children("PAMRasterBand") {
        let index = node.attribute("band").and_then(|number| number.parse::<usize>().ok()?.checked_sub(1));
        let Some(index) = index.filter(|&index| index < properties.bands.len()) else { continue };
        apply_to_band(node, &mut properties.bands[index]);
        if let Some(colour) = node.text_of("ColorInterp") {
            properties.set_colour(index, colour);
        }
    }
    Ok(())
}

fn domain<'a>(root: &'a Element, name: &str) -> Option<&'a Element> {
    root.children("Metadata").find(|node| node.attribute("domain") == Some(name))
}

/// Where ArcGIS puts the CRS that a user defines for a file.
fn esri_crs(root: &Element) -> Option<&str> {
    domain(root, "xml:ESRI")?.children("GeodataXform").next()?.children("SpatialReference").next()?.text_of("WKT")
}

fn apply_to_band(node: &Element, band: &mut BandProperties) {
    band.nodata = node.children("NoDataValue").next().and_then(nodata).or(band.nodata);
    band.scale = node.text_of("Scale").and_then(parse_real).or(band.scale);
    band.offset = node.text_of("Offset").and_then(parse_real).or(band.offset);
    band.description = node.text_of("Description").map(str::to_owned).or(band.description.take());
    band.metres_per_unit = node.text_of("UnitType").map_or(band.metres_per_unit, heights::of_unit);
    add_tags(node, &mut band.tags);
    if let Some(table) = node.children("ColorTable").next() {
        let channel = |entry: &Element, name, absent| {
            entry.attribute(name).and_then(|value| value.parse().ok()).unwrap_or(absent)
        };
        let colour = |entry| {
            [("c1", 0), ("c2", 0), ("c3", 0), ("c4", u8::MAX)].map(|(name, absent)| channel(entry, name, absent))
        };
        band.palette = table.children("Entry").map(colour).collect_vec();
    }
}

/// Where the digits do not give the double exactly, GDAL adds its bytes.
fn nodata(node: &Element) -> Option<Number> {
    let exact = node.attribute("le_hex_equiv").and_then(|digits| u64::from_str_radix(digits, 16).ok());
    exact.map(|bits| Number::Real(f64::from_bits(bits.swap_bytes()))).or_else(|| Number::parse(&node.text))
}

fn add_tags(node: &Element, tags: &mut BTreeMap<String, String>) {
    let domains = node.children("Metadata").filter(|domain| domain.attribute("domain").is_none_or(str::is_empty));
    let tag = |item: &Element| Some((item.attribute("key")?.to_owned(), item.text.clone()));
    tags.extend(domains.flat_map(|domain| domain.children("MDI")).filter_map(tag));
}
