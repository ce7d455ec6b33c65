//! The CRS of a variable, in the places where CF, GeoZarr, GDAL and rioxarray put it.

use itertools::Itertools;
use sedonaj_model::{Crs, Result};
use serde_json::Value;

use super::{Arrays, Attributes, Variable, grid_mapping};

const DEFINITION_KEYS: [&str; 6] = ["proj:wkt2", "proj:projjson", "proj:code", "proj:epsg", "crs_wkt", "spatial_ref"];
/// No convention rules these, so what they hold may be no CRS at all.
const LOOSE_KEYS: [&str; 8] =
    ["epsg_code", "epsg", "crs", "esri_pe_string", "proj4", "proj4text", "proj4_params", "pyproj_srs"];

/// The attributes of the variable's grid mapping; empty if it has none. `auxiliary` are its other coordinates.
pub(super) async fn grid_mapping(
    arrays: Arrays<'_>,
    variable: &Variable,
    auxiliary: &[Variable],
) -> Result<Attributes> {
    // The long form, `a: x y b: lat lon`, names a mapping for each set of coordinates.
    let words: Vec<_> = variable.attributes.words("grid_mapping").collect();
    let of_own_axes =
        words.windows(2).find(|pair| pair[0].ends_with(':') && variable.dimensions.contains(&pair[1].into()));
    let named = of_own_axes.unwrap_or(&words).first().map(|name| name.trim_end_matches(':'));
    let listed = auxiliary.iter().find(|found| is_mapping(found)).map(Variable::name);
    for name in [named, listed, Some("spatial_ref"), Some("crs")].into_iter().flatten() {
        if let Some(found) = arrays.neighbour(variable, name).await?.filter(is_mapping) {
            return Ok(found.attributes);
        }
    }
    Ok(Attributes::default())
}

fn is_mapping(found: &Variable) -> bool {
    let mut keys = DEFINITION_KEYS.iter().chain(&LOOSE_KEYS).chain(&["GeoTransform", "grid_mapping_name"]);
    found.shape.len() < 2 && keys.any(|key| found.attributes.get(key).is_some())
}

/// The file's only grid mapping, if it suits the coordinates `x`. Arithmetic in xarray drops the attribute that names it.
pub(super) fn unlinked_mapping(siblings: Vec<Variable>, x: &Variable) -> Option<Attributes> {
    let only = siblings.into_iter().filter(is_mapping).exactly_one().ok()?.attributes;
    let units = x.attributes.text("units").unwrap_or_default();
    let is_angle = units.to_lowercase().starts_with("degree")
        || x.attributes.text("standard_name") == Some("grid_longitude")
        || x.name() == "rlon";
    let in_degrees = stated([&only; 3], 1.0).ok()??.is_geographic();
    (in_degrees == is_angle).then_some(only)
}

/// The first CRS in the attributes of a variable, its group and its grid mapping.
pub(super) fn stated([variable, group, mapping]: [&Attributes; 3], metres_per_unit: f64) -> Result<Option<Crs>> {
    for attributes in [variable, group, mapping] {
        let of_gdal = attributes.get("_CRS").and_then(|crs| crs.get("wkt").or(crs.get("projjson")));
        for value in DEFINITION_KEYS.iter().filter_map(|key| attributes.get(key)).chain(of_gdal) {
            if let Some(crs) = parse(value)? {
                return Ok(Some(crs));
            }
        }
    }
    let loose = || {
        let values =
            [mapping, variable, group].into_iter().flat_map(|attributes| LOOSE_KEYS.map(|key| attributes.get(key)));
        values.flatten().filter_map(|value| parse(value).ok()?).find(|crs| crs.check().is_ok())
    };
    match grid_mapping::crs(mapping, metres_per_unit) {
        Ok(found) => Ok(found.or_else(loose)),
        Err(error) => loose().map(Some).ok_or(error),
    }
}

fn parse(value: &Value) -> Result<Option<Crs>> {
    let Some(text) = value.as_str().map(str::trim) else { return Crs::parse(&value.to_string()) };
    // Other parameters, such as grids, would make PROJ open the files that they name.
    let is_plain = || !text.contains(['/', '\\']) && !["init=", "grids=", "file="].iter().any(|key| text.contains(key));
    match text.starts_with("+proj=") && is_plain() {
        true => Crs::from_proj_string(text).map(Some),
        false => Crs::parse(text.trim_start_matches("+init=")),
    }
}

pub(super) fn is_in_metres(crs: &Crs) -> bool {
    !crs.is_geographic() && crs.unit().is_ok_and(|unit| unit == 1.0)
}
