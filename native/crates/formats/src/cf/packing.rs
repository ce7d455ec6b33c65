//! A variable's packing, from its attributes: missing values, the valid range, `_Unsigned`, scale and offset.

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use sedonaj_model::{Nodata, Pixel, PixelType, with_pixel_type};
use sedonaj_reader::Scaling;
use sedonaj_reader::packing::{Packing, hdf4, with_other_sign};
use serde_json::Value;

use super::{Attributes, Container, Variable};

/// Where libraries for data cubes state a fill, if not where CF does.
const OTHER_FILL_KEYS: [&str; 3] = ["nodata", "fill_value", "nodatavals"];

/// Without the valid range, which [`valid_range`] gives. `group` are the attributes of the variable's file.
pub(super) fn of(variable: &Variable, stored: PixelType, group: &Attributes) -> Packing {
    let attributes = &variable.attributes;
    let says_unsigned = attributes.text("_Unsigned").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
    let unsigned = says_unsigned && ends(stored)[0] < 0.0 && !stored.is_float();
    let held = |key| {
        attributes.items(key).iter().filter_map(move |value| {
            let other_sign = || missing_value(value, with_other_sign(stored)).filter(|_| says_unsigned);
            missing_value(value, stored).or_else(other_sign)
        })
    };
    let mut missing = held("_FillValue").chain(held("missing_value")).chain(variable.fill).collect_vec();
    if missing.iter().all(|fill| fill.to_f64(stored).is_nan()) {
        // Once xarray has made the gaps NaN, a nodata of 0 is left over from before, and 0 is a value.
        let has_nan = !missing.is_empty();
        let other = OTHER_FILL_KEYS.into_iter().find_map(|key| held(key).next());
        missing.extend(other.filter(|other| !has_nan || other.to_f64(stored) != 0.0));
    }
    if variable.container == Container::NetCdf && attributes.get("_FillValue").is_none() && !unsigned {
        missing.extend(netcdf_fill(stored));
    }
    let missing = missing.into_iter().unique().collect();
    Packing { stored, unsigned, scaling: scaling(variable, group), missing, rounded: false, valid: [None; 2] }
}

/// The stored number that marks a missing value.
pub(crate) fn nodata(variable: &Variable) -> Option<Nodata> {
    of(variable, variable.pixel_type?, &Attributes::default()).nodata()
}

pub(super) fn scaling(variable: &Variable, group: &Attributes) -> Scaling {
    let stated = variable.attributes.scaling();
    let both = [&variable.attributes, group];
    let is_marked = both.iter().any(|attributes| hdf4::MARKS.iter().any(|key| attributes.get(key).is_some()));
    if variable.container != Container::Hdf4 && !is_marked {
        return stated;
    }
    hdf4::scaling(stated, both.into_iter().flat_map(|attributes| attributes.0.values()).filter_map(Value::as_str))
}

/// What NetCDF leaves in cells that were never written. Bytes have no number to spare.
pub(crate) fn netcdf_fill(stored: PixelType) -> Option<Nodata> {
    const OF_FLOATS: f64 = 9.969_209_968_386_869e36;
    match stored {
        PixelType::Int8 | PixelType::UInt8 => None,
        PixelType::Int16 => Some(Nodata::of(i16::MIN + 1)),
        PixelType::UInt16 => Some(Nodata::of(u16::MAX)),
        PixelType::Int32 => Some(Nodata::of(i32::MIN + 1)),
        PixelType::UInt32 => Some(Nodata::of(u32::MAX)),
        PixelType::Int64 => Some(Nodata::of(i64::MIN + 2)),
        PixelType::UInt64 => Some(Nodata::of(u64::MAX - 1)),
        PixelType::Float32 | PixelType::Float64 => Nodata::held(OF_FLOATS, stored),
    }
}

/// The lowest and highest valid stored number, where they rule out any.
pub(super) fn valid_range(attributes: &Attributes, packing: &Packing) -> [Option<f64>; 2] {
    let range = attributes.numbers("valid_range");
    let stated = match range[..] {
        [lowest, highest] => [Some(lowest), Some(highest)],
        _ => ["valid_min", "valid_max"].map(|key| attributes.number(key)),
    };
    let stated = stated.map(|bound| bound.filter(|bound| bound.is_finite()));
    let keys = if range.len() == 2 { &["valid_range"][..] } else { &["valid_min", "valid_max"] };
    let are_floats = keys.iter().flat_map(|key| attributes.items(key)).any(Value::is_f64);

    let number_type = packing.number_type();
    let [least, most] = ends(number_type);
    let as_stored = stated.map(|bound| {
        bound.map(|bound| match number_type {
            PixelType::Float32 => f32::from_f64(bound).into(),
            _ if packing.unsigned && bound < 0.0 => bound + most + 1.0,
            _ => bound,
        })
    });
    let admits_any =
        |[lowest, highest]: &[Option<f64>; 2]| lowest.unwrap_or(least).max(least) <= highest.unwrap_or(most).min(most);
    let is_of_values = are_floats && !number_type.is_float() && packing.scaling != Scaling::NONE;
    // A range that leaves nothing valid is not meant so.
    let mut readings = is_of_values.then(|| packed(stated, packing.scaling)).into_iter().chain([as_stored]);
    let [lowest, highest] = readings.find(admits_any).unwrap_or_default();
    [lowest.filter(|&lowest| lowest > least), highest.filter(|&highest| highest < most)]
}

/// Bounds on values as bounds on stored numbers, with room for attributes that were rounded to Float32.
fn packed([lowest, highest]: [Option<f64>; 2], Scaling { scale, offset }: Scaling) -> [Option<f64>; 2] {
    let stored = |bound: f64, outwards: f64| {
        (bound + outwards * (bound.abs() + offset.abs()) * f64::from(f32::EPSILON) - offset) / scale
    };
    let bounds = [lowest.map(|bound| stored(bound, -1.0)), highest.map(|bound| stored(bound, 1.0))];
    if scale < 0.0 { [bounds[1], bounds[0]] } else { bounds }
}

fn ends(pixel_type: PixelType) -> [f64; 2] {
    with_pixel_type!(pixel_type, T => [T::LOWEST.to_f64(), T::HIGHEST.to_f64()])
}

/// A stored number as an attribute has it. JSON has no NaN and no infinity, so those are text.
pub(crate) fn number_of(held: Nodata, pixel_type: PixelType) -> Value {
    match (pixel_type, held.to_f64(pixel_type)) {
        (PixelType::Int64, _) => held.get::<i64>().into(),
        (PixelType::UInt64, _) => held.get::<u64>().into(),
        (_, whole) if !pixel_type.is_float() => (whole as i64).into(),
        (_, real) if real.is_finite() => real.into(),
        (_, real) => real.to_string().replace("inf", "Infinity").into(),
    }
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
