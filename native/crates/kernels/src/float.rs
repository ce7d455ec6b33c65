//! Operations on doubles for inner loops, where the standard ones would branch and so not vectorise.

/// NaN becomes `least`.
#[inline(always)]
pub fn clamp(value: f64, least: f64, most: f64) -> f64 {
    let value = if value > least { value } else { least };
    if value < most { value } else { most }
}

/// Bits whose lower half is a small whole number, as two's complement. Adding 1.5 × 2^52 moves it there.
#[inline(always)]
pub fn low_bits(whole: f64) -> u64 {
    (whole + (3_u64 << 51) as f64).to_bits()
}

/// `as usize` for a whole number from 0 to `u32::MAX`.
#[inline(always)]
pub fn as_index(whole: f64) -> usize {
    low_bits(whole) as u32 as usize
}
