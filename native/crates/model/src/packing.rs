//! How stored numbers become values, whatever the format: invalid numbers, scale and offset.

pub mod rounding;

use serde::{Deserialize, Serialize};

use crate::{Nodata, Pixel, PixelType, with_pixel_type};

/// A real value is the stored number × `scale` + `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    pub scale: f64,
    pub offset: f64,
}

impl Scaling {
    pub const NONE: Self = Self { scale: 1.0, offset: 0.0 };

    /// What a file states. Writers leave 0 or NaN where there is no scale.
    pub fn stated(scale: Option<f64>, offset: Option<f64>) -> Self {
        Self {
            scale: scale.filter(|scale| scale.is_normal()).unwrap_or(1.0),
            offset: offset.filter(|offset| offset.is_finite()).unwrap_or(0.0),
        }
    }

    pub fn unless_none(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// It is stored with bands, so a field never changes its meaning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Packing {
    pub stored: PixelType,
    /// Whether the bits of a signed type mean an unsigned number, as NetCDF 3 has to store those.
    pub unsigned: bool,
    #[serde(flatten)]
    pub scaling: Scaling,
    pub missing: Vec<Nodata>,
    /// Whether a float that is a missing value but for rounding is missing too.
    #[serde(default)]
    pub rounded: bool,
    /// The lowest and the highest valid number.
    #[serde(default)]
    pub valid: [Option<f64>; 2],
}

/// What an unpacked band holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Output {
    /// Real values as Float64, with NaN for the invalid ones.
    #[default]
    Values,
    /// The stored numbers, with this one for all that are invalid.
    Numbers(Option<Nodata>),
}

impl Packing {
    /// Of a band with at most one missing value, which its format may keep as text.
    pub fn new(stored: PixelType, nodata: Option<Nodata>, scaling: Scaling) -> Self {
        Self {
            stored,
            unsigned: false,
            scaling,
            missing: nodata.into_iter().collect(),
            rounded: nodata.is_some_and(|nodata| rounding::may_be_rounded(nodata, stored)),
            valid: [None; 2],
        }
    }

    /// What users get; `None` if that is the stored numbers. `unscale` is the option of that name.
    pub fn output(&self, unscale: Option<bool>) -> Option<Output> {
        match unscale.unwrap_or(self.scaling != Scaling::NONE) {
            true => Some(Output::Values),
            false => (!self.is_plain()).then(|| Output::Numbers(self.nodata())),
        }
    }

    /// Of the unpacked band.
    pub fn pixel_type(&self, output: Output) -> PixelType {
        if output == Output::Values { PixelType::Float64 } else { self.number_type() }
    }

    /// The type that the stored bits mean.
    pub fn number_type(&self) -> PixelType {
        if self.unsigned { with_other_sign(self.stored) } else { self.stored }
    }

    /// Whether the stored numbers with [`Self::nodata`] need no change.
    pub(crate) fn is_plain(&self) -> bool {
        !self.unsigned && !self.rounded && self.valid == [None; 2] && self.missing_numbers().count() <= 1
    }

    /// NaN is invalid whatever the nodata, so any other missing value comes before it.
    pub fn nodata(&self) -> Option<Nodata> {
        let beyond_range = || {
            with_pixel_type!(self.number_type(), T => {
                let candidates = [T::from_f64(f64::NAN), T::HIGHEST, T::LOWEST].into_iter().skip(usize::from(!T::TYPE.is_float()));
                candidates.filter(|_| self.valid != [None; 2]).find(|number| !self.is_in_range()(number.to_f64())).map(Nodata::of)
            })
        };
        self.missing_numbers().next().or(self.missing.first().copied()).or_else(beyond_range)
    }

    fn missing_numbers(&self) -> impl Iterator<Item = Nodata> {
        self.missing.iter().copied().filter(|missing| !missing.to_f64(self.stored).is_nan())
    }

    fn is_in_range(&self) -> impl Fn(f64) -> bool {
        let (lowest, highest) = (self.valid[0].unwrap_or(f64::NEG_INFINITY), self.valid[1].unwrap_or(f64::INFINITY));
        move |number| (lowest <= number) & (number <= highest)
    }

    /// Fills `values` from as many stored numbers, with NaN for the invalid ones.
    pub fn unpack(&self, stored: &[u8], values: &mut [f64]) {
        let Scaling { scale, offset } = self.scaling;
        with_pixel_type!(self.number_type(), T => {
            self.convert(stored, values, |number: T| number.to_f64() * scale + offset, Some(f64::NAN));
        });
    }

    /// Fills `numbers` from as many stored ones, with `nodata` for the invalid ones.
    pub fn copy(&self, stored: &[u8], numbers: &mut [u8], nodata: Option<Nodata>) {
        with_pixel_type!(self.number_type(), T => {
            self.convert(stored, bytemuck::cast_slice_mut(numbers), |number: T| number, nodata.map(Nodata::get));
        });
    }

    /// Each rule has a loop of its own, which the compiler turns into vector instructions.
    fn convert<T: Pixel, U: Copy>(
        &self,
        stored: &[u8],
        targets: &mut [U],
        convert: impl Fn(T) -> U,
        invalid: Option<U>,
    ) {
        fn replace<T, U: Copy>(targets: &mut [U], numbers: impl Iterator<Item = T>, by: U, test: impl Fn(T) -> bool) {
            for (target, number) in targets.iter_mut().zip(numbers) {
                *target = if test(number) { by } else { *target };
            }
        }
        let numbers = || stored.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>);
        for (target, number) in targets.iter_mut().zip(numbers()) {
            *target = convert(number);
        }
        let Some(invalid) = invalid else { return };
        for missing in self.missing_numbers().map(Nodata::get::<T>) {
            if self.rounded {
                replace(targets, numbers(), invalid, |number| rounding::is_near(number, missing));
            } else {
                replace(targets, numbers(), invalid, |number| number == missing);
            }
        }
        if self.valid != [None; 2] {
            let is_in_range = self.is_in_range();
            replace(targets, numbers(), invalid, |number| !is_in_range(number.to_f64()));
        }
    }
}

pub fn with_other_sign(pixel_type: PixelType) -> PixelType {
    use PixelType::*;
    let pairs = [[Int8, UInt8], [Int16, UInt16], [Int32, UInt32], [Int64, UInt64]];
    let pair = pairs.into_iter().find(|pair| pair.contains(&pixel_type));
    pair.and_then(|pair| pair.into_iter().find(|&other| other != pixel_type)).unwrap_or(pixel_type)
}
