//! A CRS as GeoTIFF's keys.

use sedonaj_model::{Crs, Error, Result};
use serde_json::Value;

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEOGRAPHIC_TYPE: u16 = 2048;
const PROJECTED_TYPE: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const VERTICAL_TYPE: u16 = 4096;
const USER_DEFINED: u16 = 32767;
const PIXEL_IS_AREA: u16 = 1;
pub(super) const ASCII_PARAMS_TAG: u16 = 34737;
/// GDAL reads no more of a citation.
const LONGEST_CITATION: usize = 2399;

/// Empty where there is no CRS.
#[derive(Default)]
pub(super) struct GeoKeys {
    pub directory: Vec<u16>,
    pub ascii: String,
}

impl GeoKeys {
    pub fn of(crs: &Crs) -> Result<Self> {
        let definition =
            crs.identify().map_or_else(|| crs.clone(), Crs::epsg).to_projjson().or_else(|_| crs.to_projjson())?;
        let mut ascii = String::new();
        let mut keys = match serde_json::from_str(&definition).ok().as_ref().and_then(coded) {
            Some(keys) => keys.into_iter().map(|(key, value)| [key, 0, 1, value]).collect(),
            None => {
                ascii = citation(crs)?;
                vec![[MODEL_TYPE, 0, 1, USER_DEFINED], [PROJECTED_CITATION, ASCII_PARAMS_TAG, ascii.len() as u16, 0]]
            }
        };
        keys.push([RASTER_TYPE, 0, 1, PIXEL_IS_AREA]);
        keys.sort_unstable();
        // Readers take a vertical CRS into account only from revision 1.1 on.
        let revision = u16::from(keys.iter().any(|key| key[0] == VERTICAL_TYPE));
        keys.insert(0, [1, 1, revision, keys.len() as u16]);
        Ok(Self { directory: keys.concat(), ascii })
    }
}

/// The keys and values, if EPSG codes say it all.
fn coded(crs: &Value) -> Option<Vec<(u16, u16)>> {
    let code = || {
        let code = u16::try_from(crs["id"]["code"].as_u64()?).ok()?;
        (crs["id"]["authority"] == "EPSG" && code < USER_DEFINED).then_some(code)
    };
    match crs["type"].as_str()? {
        "GeographicCRS" if crs["id"]["code"] == "CRS84" => Some(vec![(MODEL_TYPE, 2), (GEOGRAPHIC_TYPE, 4326)]),
        "GeographicCRS" => Some(vec![(MODEL_TYPE, 2), (GEOGRAPHIC_TYPE, code()?)]),
        "ProjectedCRS" => Some(vec![(MODEL_TYPE, 1), (PROJECTED_TYPE, code()?)]),
        "VerticalCRS" => Some(vec![(VERTICAL_TYPE, code()?)]),
        "CompoundCRS" => {
            // The parts of a CRS that has a code do not repeat theirs.
            let part = |part: &Value| {
                coded(part).or_else(|| {
                    let code = Crs::parse(&part.to_string()).ok()??.identify()?;
                    coded(&serde_json::from_str(&Crs::epsg(code).to_projjson().ok()?).ok()?)
                })
            };
            Some(crs["components"].as_array()?.iter().map(part).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}

/// The whole definition in the form in which ArcGIS and GDAL store what the keys cannot express.
fn citation(crs: &Crs) -> Result<String> {
    let citation = format!("ESRI PE String = {}|", crs.to_wkt1().or_else(|_| crs.to_wkt())?.replace('|', "/"));
    if citation.len() > LONGEST_CITATION {
        return Err(Error::query(format!(
            "the CRS {crs} is too long for a GeoTIFF; reproject the raster with RS_Transform"
        )));
    }
    Ok(citation)
}
