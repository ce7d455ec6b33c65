//! The ten pixel types, and nodata values in them.

use std::fmt::Debug;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The discriminant is the code stored in the Arrow layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PixelType {
    UInt8 = 1,
    UInt16 = 2,
    Int16 = 3,
    UInt32 = 4,
    Int32 = 5,
    Float32 = 6,
    Float64 = 7,
    UInt64 = 8,
    Int64 = 9,
    Int8 = 10,
}

/// In the order of the codes: the type, then its short, plain and SQL names.
const NAMES: [(PixelType, [&str; 3]); 10] = [
    (PixelType::UInt8, ["B", "uint8", "UNSIGNED_8BITS"]),
    (PixelType::UInt16, ["US", "uint16", "UNSIGNED_16BITS"]),
    (PixelType::Int16, ["S", "int16", "SIGNED_16BITS"]),
    (PixelType::UInt32, ["UI", "uint32", "UNSIGNED_32BITS"]),
    (PixelType::Int32, ["I", "int32", "SIGNED_32BITS"]),
    (PixelType::Float32, ["F", "float32", "REAL_32BITS"]),
    (PixelType::Float64, ["D", "float64", "REAL_64BITS"]),
    (PixelType::UInt64, ["U64", "uint64", "UNSIGNED_64BITS"]),
    (PixelType::Int64, ["I64", "int64", "SIGNED_64BITS"]),
    (PixelType::Int8, ["I8", "int8", "SIGNED_8BITS"]),
];

/// Doubles hold every integer up to this magnitude.
const EXACT_IN_DOUBLE: u64 = 1 << 53;

/// Evaluates `$body` with `$T` standing for the Rust type of a [`PixelType`].
#[macro_export]
macro_rules! with_pixel_type {
    ($pixel_type:expr, $T:ident => $body:expr) => {
        $crate::with_pixel_type!(@arms $pixel_type, $T, $body, UInt8 u8, UInt16 u16, Int16 i16, UInt32 u32,
            Int32 i32, Float32 f32, Float64 f64, UInt64 u64, Int64 i64, Int8 i8)
    };
    (@arms $pixel_type:expr, $T:ident, $body:expr, $($variant:ident $rust:ty),*) => {
        match $pixel_type {
            $($crate::PixelType::$variant => {
                type $T = $rust;
                $body
            })*
        }
    };
}

impl PixelType {
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|(pixel_type, _)| *pixel_type)
    }

    pub fn from_code(code: u32) -> Result<Self> {
        Self::all()
            .find(|pixel_type| pixel_type.code() == code)
            .ok_or_else(|| Error::data(format!("{code} is not the code of a pixel type")))
    }

    /// Takes the short, plain or SQL name, in any case.
    pub fn parse(name: &str) -> Result<Self> {
        NAMES
            .iter()
            .find(|(_, names)| names.iter().any(|known| known.eq_ignore_ascii_case(name)))
            .map(|(pixel_type, _)| *pixel_type)
            .ok_or_else(|| Error::unknown("pixel type", name, Self::all().map(Self::name)))
    }

    pub fn code(self) -> u32 {
        self as u32
    }

    /// Such as `uint8`.
    pub fn name(self) -> &'static str {
        NAMES[self as usize - 1].1[1]
    }

    /// Such as `UNSIGNED_8BITS`.
    pub fn sql_name(self) -> &'static str {
        NAMES[self as usize - 1].1[2]
    }

    /// Bytes per pixel.
    #[inline]
    pub fn size(self) -> usize {
        with_pixel_type!(self, T => size_of::<T>())
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float32 | Self::Float64)
    }
}

/// A Rust type that pixels can have.
pub trait Pixel: bytemuck::Pod + PartialOrd + Default + Debug + Send + Sync {
    const TYPE: PixelType;
    /// The most negative finite value.
    const LOWEST: Self;
    const HIGHEST: Self;

    fn to_f64(self) -> f64;

    /// Rounds half away from zero and clamps. NaN becomes 0 in an integer type.
    fn from_f64(value: f64) -> Self;

    /// The value as a double, refusing a 64-bit integer that would be rounded.
    fn to_exact_f64(self) -> Result<f64>;

    fn is_nan(self) -> bool;

    /// The type's own `min` and `max`, which compile to one vector instruction.
    fn least(self, other: Self) -> Self;
    fn most(self, other: Self) -> Self;

    /// The validity rule, short of masks: neither NaN nor equal to nodata in the band's own type.
    #[inline(always)]
    fn is_valid(self, nodata: Option<Self>) -> bool {
        !self.is_nan() & (Some(self) != nodata)
    }
}

macro_rules! integer_pixels {
    ($($rust:ty => $variant:ident),*) => {$(
        impl Pixel for $rust {
            const TYPE: PixelType = PixelType::$variant;
            const LOWEST: Self = <$rust>::MIN;
            const HIGHEST: Self = <$rust>::MAX;

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                // The largest double below a half, so that this needs no call of `round`.
                (value + 0.499_999_999_999_999_94_f64.copysign(value)) as Self
            }

            #[inline]
            fn to_exact_f64(self) -> Result<f64> {
                if i128::from(self).unsigned_abs() > u128::from(EXACT_IN_DOUBLE) {
                    return Err(Error::data(format!("the value {self} is beyond 2^53, so a double cannot hold it exactly")));
                }
                Ok(self as f64)
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                false
            }

            #[inline(always)]
            fn least(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline(always)]
            fn most(self, other: Self) -> Self {
                self.max(other)
            }
        }
    )*};
}

macro_rules! float_pixels {
    ($($rust:ty => $variant:ident),*) => {$(
        impl Pixel for $rust {
            const TYPE: PixelType = PixelType::$variant;
            const LOWEST: Self = <$rust>::MIN;
            const HIGHEST: Self = <$rust>::MAX;

            #[inline(always)]
            fn to_f64(self) -> f64 {
                f64::from(self)
            }

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                if value.is_finite() { value.clamp(Self::MIN.into(), Self::MAX.into()) as Self } else { value as Self }
            }

            #[inline]
            fn to_exact_f64(self) -> Result<f64> {
                Ok(f64::from(self))
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                <$rust>::is_nan(self)
            }

            #[inline(always)]
            fn least(self, other: Self) -> Self {
                self.min(other)
            }

            #[inline(always)]
            fn most(self, other: Self) -> Self {
                self.max(other)
            }
        }
    )*};
}

integer_pixels!(u8 => UInt8, u16 => UInt16, i16 => Int16, u32 => UInt32, i32 => Int32, u64 => UInt64, i64 => Int64, i8 => Int8);
float_pixels!(f32 => Float32, f64 => Float64);

/// From the bits of a double to an integer in the same order, which compares faster, and back again.
#[inline(always)]
pub fn ordered(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// One pixel of a band's type, as little-endian bytes padded with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Nodata([u8; 8]);

impl Nodata {
    pub fn of<T: Pixel>(value: T) -> Self {
        Self::padded(bytemuck::bytes_of(&value))
    }

    fn padded(bytes: &[u8]) -> Self {
        let mut padded = [0; 8];
        padded[..bytes.len()].copy_from_slice(bytes);
        Self(padded)
    }

    pub fn from_bytes(bytes: &[u8], pixel_type: PixelType) -> Result<Self> {
        if bytes.len() != pixel_type.size() {
            let (length, name) = (bytes.len(), pixel_type.name());
            return Err(Error::data(format!("a nodata of {length} bytes is not one {name} pixel")));
        }
        Ok(Self::padded(bytes))
    }

    /// A file's nodata: `None` if the type cannot hold it. Float32 rounds to nearest.
    pub fn held(value: f64, pixel_type: PixelType) -> Option<Self> {
        match pixel_type {
            PixelType::Float32 => ((value as f32).is_finite() == value.is_finite()).then(|| Self::of(value as f32)),
            _ => with_pixel_type!(pixel_type, T => {
                let pixel = T::from_f64(value);
                (pixel.to_f64() == value || Pixel::is_nan(pixel)).then(|| Self::of(pixel))
            }),
        }
    }

    /// As [`Self::held`], from digits, which give a 64-bit integer exactly.
    pub fn stated(text: &str, pixel_type: PixelType) -> Option<Self> {
        let exact = match pixel_type {
            PixelType::Int64 => text.parse::<i64>().ok().map(Self::of),
            PixelType::UInt64 => text.parse::<u64>().ok().map(Self::of),
            _ => None,
        };
        exact.or_else(|| Self::held(text.parse().ok()?, pixel_type))
    }

    /// A user's value, under the fit rule: whole and in range for an integer type; Float32 rounds.
    pub fn fit(value: f64, pixel_type: PixelType) -> Result<Self> {
        Self::held(value, pixel_type)
            .filter(|_| pixel_type.is_float() || value.abs() <= EXACT_IN_DOUBLE as f64)
            .ok_or_else(|| Error::query(format!("the value {value} does not fit a {} band", pixel_type.name())))
    }

    /// The fill of a band that has no nodata: 0 if unsigned, else the most negative finite value.
    pub fn lowest(pixel_type: PixelType) -> Self {
        with_pixel_type!(pixel_type, T => Self::of(T::LOWEST))
    }

    #[inline]
    pub fn get<T: Pixel>(self) -> T {
        bytemuck::pod_read_unaligned(&self.0[..size_of::<T>()])
    }

    pub fn bytes(&self, pixel_type: PixelType) -> &[u8] {
        &self.0[..pixel_type.size()]
    }

    /// Rounds a 64-bit integer beyond 2^53.
    pub fn to_f64(self, pixel_type: PixelType) -> f64 {
        with_pixel_type!(pixel_type, T => self.get::<T>().to_f64())
    }
}
