//! How stored numbers become values: missing values, `_Unsigned`, scale and offset.

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use sedonaj_raster::{Nodata, Pixel, PixelType, with_pixel_type};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Variable;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Packing {
    pub stored: PixelType,
    /// Whether the bits of a signed type mean an unsigned number, as NetCDF 3 has to store those.
    unsigned: bool,
    scale: f64,
    offset: f64,
    missing: Vec<Nodata>,
}

impl Packing {
    pub fn of(variable: &Variable, stored: PixelType) -> Self {
        let attributes = &variable.attributes;
        let says_unsigned = attributes.text("_Unsigned").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
        let stated = attributes.items("_FillValue").iter().chain(attributes.items("missing_value"));
        let held = |value| {
            let other_sign = || missing_value(value, with_other_sign(stored)).filter(|_| says_unsigned);
            missing_value(value, stored).or_else(other_sign)
        };
        Self {
            stored,
            unsigned: says_unsigned && with_pixel_type!(stored, T => T::LOWEST.to_f64() < 0.0),
            scale: attributes.number("scale_factor").unwrap_or(1.0),
            offset: attributes.number("add_offset").unwrap_or(0.0),
            missing: stated.filter_map(held).chain(variable.fill).unique().collect(),
        }
    }

    /// NaN is invalid whatever the nodata, so any other missing value comes before it.
    pub fn nodata(&self) -> Option<Nodata> {
        self.missing_numbers().next().or(self.missing.first().copied())
    }

    fn missing_numbers(&self) -> impl Iterator<Item = Nodata> {
        self.missing.iter().copied().filter(|missing| !missing.to_f64(self.stored).is_nan())
    }

    pub fn changes_values(&self) -> bool {
        self.unsigned || self.scale != 1.0 || self.offset != 0.0
    }

    /// Whether the stored numbers with [`Self::nodata`] already are the values.
    pub fn is_plain(&self) -> bool {
        !self.changes_values() && self.missing_numbers().count() <= 1
    }

    /// Fills `values` from as many stored numbers, with NaN for the missing ones.
    pub fn unpack(&self, stored: &[u8], values: &mut [f64]) {
        let pixel_type = if self.unsigned { with_other_sign(self.stored) } else { self.stored };
        with_pixel_type!(pixel_type, T => self.unpack_as::<T>(stored, values));
    }

    fn unpack_as<T: Pixel>(&self, stored: &[u8], values: &mut [f64]) {
        let numbers = || stored.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>);
        for (value, number) in values.iter_mut().zip(numbers()) {
            *value = number.to_f64() * self.scale + self.offset;
        }
        for missing in self.missing_numbers().map(Nodata::get::<T>) {
            for (value, number) in values.iter_mut().zip(numbers()) {
                *value = if number == missing { f64::NAN } else { *value };
            }
        }
    }
}

fn with_other_sign(pixel_type: PixelType) -> PixelType {
    use PixelType::*;
    let pairs = [[Int8, UInt8], [Int16, UInt16], [Int32, UInt32], [Int64, UInt64]];
    let pair = pairs.into_iter().find(|pair| pair.contains(&pixel_type));
    pair.and_then(|pair| pair.into_iter().find(|&other| other != pixel_type)).unwrap_or(pixel_type)
}

pub(crate) fn missing_value(value: &Value, pixel_type: PixelType) -> Option<Nodata> {
    match (value, pixel_type) {
        (Value::Number(number), PixelType::Int64) if !number.is_f64() => number.as_i64().map(Nodata::of),
        (Value::Number(number), PixelType::UInt64) if !number.is_f64() => number.as_u64().map(Nodata::of),
        (Value::Number(number), _) => Nodata::held(number.as_f64()?, pixel_type),
        (Value::String(text), _) => {
            // xarray writes a float's fill value into Zarr 3 attributes as a double in Base64.
            let encoded = || Some(f64::from_le_bytes(BASE64_STANDARD.decode(text).ok()?.try_into().ok()?));
            Nodata::held(text.trim().parse().ok().or_else(encoded)?, pixel_type)
        }
        _ => None,
    }
}
