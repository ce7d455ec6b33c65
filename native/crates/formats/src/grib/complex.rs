//! Complex packing, with or without spatial differencing, which is NCEP's usual one. The library takes eight times as
//! long over it.

use sedonaj_model::Result;

use super::octets::{Octets, damaged};

const MOST_BITS: u64 = 56;

/// Numbers of any width, one after another. Past the end they are 0.
struct Bits<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl<'a> Bits<'a> {
    #[inline(always)]
    fn next(&mut self, width: u64) -> u64 {
        let rest = self.bytes.get((self.position / 8) as usize..).unwrap_or_default();
        let word = rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| *rest.get(at).unwrap_or(&0)));
        let number = (u64::from_be_bytes(word) << (self.position % 8)) >> 1 >> (63 - width);
        self.position += width;
        number
    }

    /// Splits off a list, which ends on a whole byte.
    fn list(&mut self, count: u64, width: u64) -> Result<impl FnMut() -> u64 + use<'a>> {
        let mut list = Bits { bytes: self.bytes, position: self.position };
        self.position = (self.position + count * checked(width)?).next_multiple_of(8);
        Ok(move || list.next(width))
    }
}

fn checked(width: u64) -> Result<u64> {
    if width <= MOST_BITS { Ok(width) } else { Err(damaged("its numbers are too wide")) }
}

/// Undoes differences of the first or second order.
#[derive(Default)]
struct Sums {
    order: u64,
    /// The first numbers are given whole, in place of those that are packed.
    given: Vec<i64>,
    least: i64,
    last: i64,
    step: i64,
}

impl Sums {
    fn read(packing: Octets, bits: &mut Bits) -> Result<Self> {
        let (order, width) = (packing.unsigned(48, 1)?, checked(8 * packing.unsigned(49, 1)?)?);
        if !(1..=2).contains(&order) {
            return Err(damaged("its differences are of an unknown order"));
        }
        let mut given: Vec<_> = (0..order).map(|_| bits.next(width) as i64).collect();
        given.reverse();
        let (is_negative, size) = (bits.next(width.min(1)) == 1, bits.next(width.saturating_sub(1)) as i64);
        Ok(Self { order, given, least: if is_negative { -size } else { size }, ..Self::default() })
    }

    #[inline(always)]
    fn next(&mut self, packed: i64) -> i64 {
        self.step = match (self.given.pop(), self.order) {
            (_, 0) => return packed,
            (Some(given), _) => given - self.last,
            (None, 1) => packed + self.least,
            (None, _) => self.step.wrapping_add(packed + self.least),
        };
        self.last = self.last.wrapping_add(self.step);
        self.last
    }
}

/// The packed integers of the templates 5.2 and 5.3, with NaN for missing ones.
pub(super) fn unpack(packing: Octets, data: &[u8], mut out: &mut [f64]) -> Result<()> {
    let field = |octet, length| packing.unsigned(octet, length);
    let (reference_bits, missing_kinds, groups) = (field(20, 1)?, field(23, 1)?.min(2), field(32, 4)?);
    if groups == 0 {
        out.fill(0.0);
        return Ok(());
    }
    let unfit = || damaged("its groups do not add up to its values");
    if groups > out.len() as u64 {
        return Err(unfit());
    }
    let mut bits = Bits { bytes: data, position: 0 };
    let mut sums = if field(10, 2)? == 3 { Sums::read(packing, &mut bits)? } else { Sums::default() };
    let (mut references, mut widths) = (bits.list(groups, reference_bits)?, bits.list(groups, field(37, 1)?)?);
    let mut lengths = bits.list(groups, field(47, 1)?)?;
    let (least_width, least_length, length_step, last_length) =
        (field(36, 1)?, field(38, 4)?, field(42, 1)?, field(43, 4)?);
    // The highest one or two numbers of a width stand for missing values.
    let is_missing = |number: u64, width: u64| number + missing_kinds >= 1 << width;
    for group in 1..=groups {
        let (reference, width) = (references(), checked(least_width + widths())?);
        let length = if group == groups { last_length } else { least_length + lengths() * length_step };
        let values = out.split_off_mut(..length as usize).ok_or_else(unfit)?;
        if width == 0 && is_missing(reference, reference_bits) {
            values.fill(f64::NAN);
            continue;
        }
        for value in values {
            let number = bits.next(width);
            let is_missing = width > 0 && is_missing(number, width);
            *value = if is_missing { f64::NAN } else { sums.next((reference + number) as i64) as f64 };
        }
    }
    match out.is_empty() {
        true if bits.position > 8 * data.len() as u64 => Err(damaged("its values are cut short")),
        true => Ok(()),
        false => Err(unfit()),
    }
}
