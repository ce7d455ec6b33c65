//! The numbers in a section, by the octets that the standard counts from 1.

use sedonaj_model::{Error, Result};

#[derive(Clone, Copy)]
pub(super) struct Octets<'a>(pub &'a [u8]);

pub(super) fn damaged(what: impl std::fmt::Display) -> Error {
    Error::data(format!("the GRIB message is damaged: {what}"))
}

impl Octets<'_> {
    pub fn unsigned(self, first: usize, count: usize) -> Result<u64> {
        let bytes = self.0.get(first - 1..first - 1 + count).ok_or_else(|| damaged("a section is too short"))?;
        Ok(bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    pub fn byte(self, octet: usize) -> Result<u8> {
        Ok(self.unsigned(octet, 1)? as u8)
    }

    /// The first bit is the sign.
    pub fn signed(self, first: usize, count: usize) -> Result<i64> {
        let (number, sign) = (self.unsigned(first, count)?, 1 << (8 * count - 1));
        Ok(if number & sign == 0 { number as i64 } else { -((number ^ sign) as i64) })
    }

    /// `None` where all bits are set.
    pub fn stated(self, first: usize, count: usize) -> Result<Option<u64>> {
        Ok(Some(self.unsigned(first, count)?).filter(|&number| number != (1 << (8 * count)) - 1))
    }

    /// A power of ten in one octet, and then four that it divides.
    pub fn scaled(self, first: usize) -> Result<Option<f64>> {
        let power = if self.stated(first, 1)?.is_some() { self.signed(first, 1)? as i32 } else { 0 };
        let number = self.stated(first + 1, 4)?.map(|_| self.signed(first + 1, 4)).transpose()?;
        Ok(number.map(
            |number| if power < 0 { number as f64 * 10_f64.powi(-power) } else { number as f64 / 10_f64.powi(power) },
        ))
    }
}
