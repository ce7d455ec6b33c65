//! GeoTIFF's keys, and the fields that place an image.

use std::collections::BTreeMap;

use sedonaj_model::{Crs, GeoTransform, Result};
use sedonaj_reader::Scaling;

use super::directory::{Directory, Parser, decode_text, tag};
use crate::heights;

const RASTER_TYPE: u16 = 1025;
const VERTICAL_CRS: u16 = 4096;
const VERTICAL_UNIT: u16 = 4099;
const PIXEL_IS_POINT: u32 = 2;
/// A code that says that other keys give the definition.
const USER_DEFINED: u32 = 32767;

/// GeoTIFF defines fewer than 60 keys, and a text is at most a CRS in WKT.
const MOST_KEYS: usize = 128;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct GeoKeys {
    /// As bits, so that a set of keys can be looked up.
    numbers: BTreeMap<u16, Vec<u64>>,
    texts: BTreeMap<u16, String>,
}

/// The codes of a vertical CRS and of its unit. They are looked up only when they are needed.
#[derive(Clone, Copy, Default)]
pub(super) struct Vertical {
    crs: Option<u32>,
    unit: Option<u32>,
}

impl Vertical {
    pub fn metres_per_unit(self) -> Option<f64> {
        match self.unit {
            Some(9001) => Some(1.0),
            Some(9002) => Some(heights::FOOT),
            Some(9003) => Some(heights::US_SURVEY_FOOT),
            _ => heights::of_crs(&Crs::epsg(self.crs?)),
        }
    }
}

impl GeoKeys {
    pub async fn parse(parser: &mut Parser, directory: &Directory) -> Result<Self> {
        let shorts = parser.numbers(directory, tag::GEO_KEYS).await?;
        let doubles = parser.numbers(directory, tag::GEO_DOUBLES).await?;
        let text = parser.bytes(directory, tag::GEO_TEXT).await?;
        let mut keys = Self::default();
        let count = shorts.get(3).map_or(0, |&count| count as usize).min(MOST_KEYS);
        for entry in shorts.as_chunks::<4>().0.iter().skip(1).take(count) {
            let [key, field, count, start] = entry.map(|number| number as u16);
            let range = usize::from(start)..usize::from(start) + usize::from(count);
            let numbers = match field {
                0 => Some(&entry[3..]),
                tag::GEO_KEYS => shorts.get(range),
                tag::GEO_DOUBLES => doubles.get(range),
                _ => {
                    let text = text.get(range.start..range.end.min(text.len())).map(decode_text);
                    keys.texts.extend(text.map(|text| (key, text.trim_end_matches(['|', '\0']).to_owned())));
                    None
                }
            };
            keys.numbers
                .extend(numbers.map(|numbers| (key, numbers.iter().take(7).map(|number| number.to_bits()).collect())));
        }
        Ok(keys)
    }

    pub fn numbers(&self, key: u16) -> impl Iterator<Item = f64> {
        self.numbers.get(&key).into_iter().flatten().map(|&bits| f64::from_bits(bits))
    }

    pub fn number(&self, key: u16) -> Option<f64> {
        self.numbers(key).next()
    }

    /// `None` also for the codes that mean undefined and user-defined.
    pub fn code(&self, key: u16) -> Option<u32> {
        self.number(key).map(|code| code as u32).filter(|&code| code != 0 && code != USER_DEFINED)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.texts.values().map(String::as_str)
    }

    pub fn area_or_point(&self) -> Option<&'static str> {
        self.code(RASTER_TYPE).map(|code| if code == PIXEL_IS_POINT { "Point" } else { "Area" })
    }

    pub fn vertical(&self) -> Vertical {
        Vertical { crs: self.code(VERTICAL_CRS), unit: self.code(VERTICAL_UNIT) }
    }

    /// With a vertical CRS, the third terms of the pixel scale and the tie point turn numbers into heights.
    pub async fn height_scaling(&self, parser: &mut Parser, directory: &Directory) -> Result<Option<Scaling>> {
        if self.number(VERTICAL_CRS).is_none_or(|code| code == 0.0) {
            return Ok(None);
        }
        let scale = parser.numbers(directory, tag::PIXEL_SCALE).await?;
        Ok(match (&scale[..], &parser.numbers(directory, tag::TIE_POINTS).await?[..]) {
            (&[_, _, scale, ..], &[_, _, number, _, _, height, ..]) if scale != 0.0 => {
                Scaling::stated(Some(scale), Some(height - number * scale)).unless_none()
            }
            _ => None,
        })
    }

    pub async fn transform(&self, parser: &mut Parser, directory: &Directory) -> Result<Option<GeoTransform>> {
        let scale = parser.numbers(directory, tag::PIXEL_SCALE).await?;
        let ties = parser.numbers(directory, tag::TIE_POINTS).await?;
        let matrix = parser.numbers(directory, tag::TRANSFORMATION).await?;
        let transform = match (&scale[..], &ties[..]) {
            (&[across, down, ..], &[column, row, _, x, y, _, ..]) if across != 0.0 && down != 0.0 => {
                // Writers that give a negative height mean north-up all the same, and GDAL reads them so.
                [x - column * across, across, 0.0, y + row * down.abs(), 0.0, -down.abs()]
            }
            _ if matrix.len() == 16 => [3, 0, 1, 7, 4, 5].map(|index| matrix[index]),
            _ => return Ok(None),
        };
        let transform = GeoTransform::from_gdal(transform);
        Ok(Some(if self.code(RASTER_TYPE) == Some(PIXEL_IS_POINT) {
            transform.moved_to(-0.5, -0.5)
        } else {
            transform
        }))
    }
}
