//! How stored numbers become values, whatever the format: invalid numbers, scale and offset.

pub mod hdf4;
mod loader;
pub mod rounding;

use sedonaj_model::{Band, Nodata, Pixel, PixelType, Result, with_pixel_type};
use serde::{Deserialize, Serialize};

use crate::Scaling;
pub use loader::UnpackLoader;
pub use loader::packed_source;

/// It is stored with bands, so a field never changes its meaning.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    pub fn of_band(band: &Band, scaling: Scaling) -> Self {
        Self {
            stored: band.pixel_type,
            unsigned: false,
            scaling,
            missing: band.nodata.into_iter().collect(),
            rounded: band.nodata.is_some_and(|nodata| rounding::may_be_rounded(nodata, band.pixel_type)),
            valid: [None; 2],
        }
    }

    /// A band of the stored numbers as its user gets it. `unscale` is the option of that name.
    pub fn apply(self, band: Band, unscale: Option<bool>) -> Result<Band> {
        let output = match unscale.unwrap_or(self.scaling != Scaling::NONE) {
            true => Output::Values,
            false if self.is_plain() => return Ok(band.with_nodata(self.nodata())),
            false => Output::Numbers(self.nodata()),
        };
        loader::unpacked(band, self, output)
    }

    /// The type that the stored bits mean.
    pub fn number_type(&self) -> PixelType {
        if self.unsigned { with_other_sign(self.stored) } else { self.stored }
    }

    /// Whether the stored numbers with [`Self::nodata`] need no change.
    fn is_plain(&self) -> bool {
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
    fn copy(&self, stored: &[u8], numbers: &mut [u8], nodata: Option<Nodata>) {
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
