//! The CRS that GeoTIFF's keys name, or define piece by piece.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use itertools::Itertools;
use lru::LruCache;
use parking_lot::Mutex;
use sedonaj_model::{Crs, Error, Result};
use serde_json::{Value, json};

use super::geokeys::GeoKeys;
use super::image::Readable;
use crate::unplaced;

const MODEL: u16 = 1024;
const GEOGRAPHIC_CRS: u16 = 2048;
const DATUM: u16 = 2050;
const PRIME_MERIDIAN: u16 = 2051;
const ANGULAR_UNIT: u16 = 2054;
const ELLIPSOID: u16 = 2056;
const SEMI_MAJOR_AXIS: u16 = 2057;
const SEMI_MINOR_AXIS: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PRIME_MERIDIAN_LONGITUDE: u16 = 2061;
const TO_WGS84: u16 = 2062;
const PROJECTED_CRS: u16 = 3072;
const PROJECTION: u16 = 3074;
const METHOD: u16 = 3075;
const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const FIRST_PARALLEL: u16 = 3078;
const SECOND_PARALLEL: u16 = 3079;
const AZIMUTH: u16 = 3094;
const GRID_ANGLE: u16 = 3096;
// Writers differ on whether a parameter is of the natural origin, the false origin or the centre.
const LONGITUDE: &[u16] = &[3095, 3080, 3084, 3088];
const LATITUDE: &[u16] = &[3081, 3085, 3089];
const EASTING: &[u16] = &[3082, 3090, 3086];
const NORTHING: &[u16] = &[3083, 3091, 3087];
const SCALE: &[u16] = &[3092, 3093];

const GEOGRAPHIC_MODEL: u32 = 2;
const METRE: u32 = 9001;

/// Files of one collection share their keys, and PROJ takes milliseconds over a definition.
static DEFINED: LazyLock<Mutex<LruCache<GeoKeys, Readable<Option<Crs>>>>> =
    LazyLock::new(|| Mutex::new(LruCache::new(NonZeroUsize::new(64).expect("it is not 0"))));

/// A plain code is not looked up, so that opening a file does not wait for PROJ's database.
pub(super) fn of(keys: &GeoKeys) -> Readable<Option<Crs>> {
    let is_projected = keys.code(MODEL) != Some(GEOGRAPHIC_MODEL)
        && [MODEL, PROJECTED_CRS, PROJECTION, METHOD]
            .iter()
            .any(|&key| keys.number(key).is_some_and(|code| code != 0.0));
    let in_metres = keys.code(LINEAR_UNIT).is_none_or(|unit| unit == METRE);
    match keys.code(if is_projected { PROJECTED_CRS } else { GEOGRAPHIC_CRS }) {
        Some(code) if !is_projected || in_metres => return Ok(Some(Crs::epsg(code))),
        _ => {}
    }
    if let Some(known) = DEFINED.lock().get(keys) {
        return known.clone();
    }
    let crs = define(keys, is_projected).map_err(|error| format!("this CRS ({error})"));
    DEFINED.lock().put(keys.clone(), crs.clone());
    crs
}

fn define(keys: &GeoKeys, is_projected: bool) -> Result<Option<Crs>> {
    if let Some(code) = keys.code(PROJECTED_CRS).filter(|_| is_projected) {
        // Surveyors give the code of a CRS in metres, and then say that they measure in feet.
        let (crs, unit) = (Crs::epsg(code), linear_unit(keys)?);
        let agrees = (crs.unit()? / unit - 1.0).abs() < 1e-9;
        return if agrees { Ok(Some(crs)) } else { from_json(&in_unit(to_json(&crs)?, unit)) };
    }
    if let Some((_, wkt)) = keys.texts().find_map(|text| text.split_once("ESRI PE String = ")) {
        return Ok(Crs::parse(wkt)?.map(|crs| crs.compact()));
    }
    let mentions = |words: &[&str]| keys.texts().any(|text| words.iter().any(|word| text.contains(word)));
    let projection = match (keys.code(PROJECTION), keys.code(METHOD)) {
        _ if !is_projected => None,
        (_, Some(7)) if mentions(&["Pseudo-Mercator", "Pseudo_Mercator", "Web_Mercator"]) => {
            return Ok(Some(Crs::epsg(3857)));
        }
        (_, Some(method)) => Some(Crs::from_proj_string(&format!("{} +datum=WGS84", proj_parameters(keys, method)?))?),
        (Some(code), None) => Some(Crs::from_conversion(code)?),
        (None, None) if mentions(&["IMAGINE", "State"]) => return Err(Error::data("only a citation defines it")),
        (None, None) => return Ok(local(keys)),
    };
    let Some(mut crs) = geographic(keys, projection.is_some())? else { return Ok(local(keys)) };
    if let Some(projection) = projection {
        // A datum that is given by its shift to WGS 84 wraps the CRS that it belongs to.
        let inner = if crs["type"] == "BoundCRS" { &mut crs["source_crs"] } else { &mut crs };
        let mut projected = in_unit(to_json(&projection)?, linear_unit(keys)?);
        projected["base_crs"] = inner.take();
        projected["name"] = keys.texts().next().filter(|name| !name.contains(['=', '\n'])).unwrap_or("unknown").into();
        *inner = projected;
    }
    Ok(from_json(&crs)?.map(|crs| crs.compact()))
}

/// A CRS that has only a name, as that of a mine or a building site.
fn local(keys: &GeoKeys) -> Option<Crs> {
    let name = keys.texts().find(|name| !name.trim().is_empty())?;
    Some(unplaced::named(name, linear_unit(keys).ok().filter(|unit| unit.is_normal()).unwrap_or(1.0)))
}

/// The geographic CRS, or that beneath a projected one, in PROJJSON.
fn geographic(keys: &GeoKeys, is_required: bool) -> Result<Option<Value>> {
    // EPSG numbered its early datums after their geographic CRSs.
    let of_datum = keys.code(DATUM).filter(|datum| (6001..7000).contains(datum)).map(|datum| datum - 2000);
    if let Some(code) = keys.code(GEOGRAPHIC_CRS) {
        return to_json(&Crs::epsg(code)).map(Some);
    }
    check_degrees(keys)?;
    if let Some(code) = of_datum {
        return to_json(&Crs::epsg(code)).map(Some);
    }
    let flattening = keys.number(INVERSE_FLATTENING).filter(|&inverse| inverse != 0.0);
    let mut text = match (keys.number(SEMI_MAJOR_AXIS), flattening, keys.code(ELLIPSOID)) {
        (Some(major), Some(inverse), _) => format!("+a={major} +rf={inverse}"),
        (Some(major), None, _) => format!("+a={major} +b={}", keys.number(SEMI_MINOR_AXIS).unwrap_or(major)),
        (None, _, Some(7030)) => "+ellps=WGS84".into(),
        (None, _, Some(7019)) => "+ellps=GRS80".into(),
        (None, _, None) if keys.code(DATUM).is_none() && !is_required => return Ok(None),
        (None, ..) => return Err(Error::data("its ellipsoid is not spelled out")),
    };
    match (keys.number(PRIME_MERIDIAN_LONGITUDE), keys.code(PRIME_MERIDIAN)) {
        (Some(longitude), _) if longitude != 0.0 => text += &format!(" +pm={longitude}"),
        (None, Some(code)) if code != 8901 => return Err(Error::data("its prime meridian is not spelled out")),
        _ => {}
    }
    if matches!(keys.numbers(TO_WGS84).count(), 3 | 7) {
        text += &format!(" +towgs84={}", keys.numbers(TO_WGS84).join(","));
    }
    to_json(&Crs::from_proj_string(&format!("+proj=longlat {text}"))?).map(Some)
}

/// Writers disagree on what the angles of a CRS in grads are in.
fn check_degrees(keys: &GeoKeys) -> Result<()> {
    match keys.code(ANGULAR_UNIT) {
        None | Some(9102 | 9122) => Ok(()),
        Some(unit) => Err(Error::data(format!("its angles are in unit {unit}"))),
    }
}

fn proj_parameters(keys: &GeoKeys, method: u32) -> Result<String> {
    check_degrees(keys)?;
    let first = |candidates: &[u16]| candidates.iter().find_map(|&key| keys.number(key));
    let [longitude, latitude, easting, northing, parallel, second_parallel, azimuth] =
        [LONGITUDE, LATITUDE, EASTING, NORTHING, &[FIRST_PARALLEL], &[SECOND_PARALLEL], &[AZIMUTH]]
            .map(|keys| first(keys).unwrap_or(0.0));
    let (scale, unit) = (first(SCALE).unwrap_or(1.0), linear_unit(keys)?);
    let origin = format!("+lat_0={latitude} +lon_0={longitude}");
    let parallels = format!("{origin} +lat_1={parallel} +lat_2={second_parallel}");
    let oblique = || {
        let angle = keys.number(GRID_ANGLE).unwrap_or(90.0);
        format!("omerc +lat_0={latitude} +lonc={longitude} +alpha={azimuth} +gamma={angle} +k={scale}")
    };
    let projection = match method {
        1 => format!("tmerc {origin} +k={scale}"),
        3 => format!("{} +no_uoff", oblique()),
        9815 => oblique(),
        7 if keys.number(FIRST_PARALLEL).is_some() => format!("merc +lon_0={longitude} +lat_ts={parallel}"),
        7 if latitude != 0.0 && scale == 1.0 => format!("merc +lon_0={longitude} +lat_ts={latitude}"),
        7 => format!("merc +lon_0={longitude} +k={scale}"),
        8 => format!("lcc {parallels}"),
        9 => format!("lcc {origin} +lat_1={latitude} +k_0={scale}"),
        10 => format!("laea {origin}"),
        11 => format!("aea {parallels}"),
        12 => format!("aeqd {origin}"),
        13 => format!("eqdc {parallels}"),
        14 => format!("stere {origin} +k={scale}"),
        15 if latitude.abs() == 90.0 => format!("stere {origin} +k={scale}"),
        15 => format!("stere +lat_0={} +lat_ts={latitude} +lon_0={longitude}", 90_f64.copysign(latitude)),
        16 => format!("sterea {origin} +k={scale}"),
        17 => format!("eqc {origin} +lat_ts={parallel}"),
        18 => format!("cass {origin}"),
        19 => format!("gnom {origin}"),
        20 => format!("mill +lon_0={longitude}"),
        21 => format!("ortho {origin}"),
        22 => format!("poly {origin}"),
        23 => format!("robin +lon_0={longitude}"),
        24 => format!("sinu +lon_0={longitude}"),
        25 => format!("vandg +lon_0={longitude}"),
        26 => format!("nzmg {origin}"),
        27 => format!("tmerc +axis=wsu {origin} +k={scale}"),
        28 => format!("cea +lon_0={longitude} +lat_ts={parallel}"),
        _ => return Err(Error::data(format!("its projection is of method {method}"))),
    };
    Ok(format!("+proj={projection} +x_0={} +y_0={}", easting * unit, northing * unit))
}

/// In metres.
fn linear_unit(keys: &GeoKeys) -> Result<f64> {
    match (keys.code(LINEAR_UNIT), keys.number(LINEAR_UNIT_SIZE)) {
        (Some(METRE), _) | (None, None) => Ok(1.0),
        (Some(9002), _) => Ok(0.3048),
        (Some(9003), _) => Ok(1200.0 / 3937.0),
        (Some(9036), _) => Ok(1000.0),
        (_, Some(size)) => Ok(size),
        // GDAL repeats the unit of a CRS that has a code, be it chains or links.
        (Some(unit), None) => match keys.code(PROJECTED_CRS) {
            Some(code) => Crs::epsg(code).unit(),
            None => Err(Error::data(format!("its lengths are in unit {unit}"))),
        },
    }
}

/// A projected CRS with axes in this many metres, and so without the code that it had.
fn in_unit(mut crs: Value, metres: f64) -> Value {
    let unit = if metres == 1.0 {
        json!("metre")
    } else {
        json!({"type": "LinearUnit", "name": "unknown", "conversion_factor": metres})
    };
    for axis in crs.pointer_mut("/coordinate_system/axis").and_then(Value::as_array_mut).into_iter().flatten() {
        axis["unit"] = unit.clone();
    }
    for pointer in ["", "/coordinate_system"] {
        crs.pointer_mut(pointer).and_then(Value::as_object_mut).and_then(|object| object.remove("id"));
    }
    crs
}

fn to_json(crs: &Crs) -> Result<Value> {
    serde_json::from_str(&crs.to_projjson()?).map_err(|error| Error::data(error.to_string()))
}

fn from_json(crs: &Value) -> Result<Option<Crs>> {
    Crs::parse(&crs.to_string())
}
