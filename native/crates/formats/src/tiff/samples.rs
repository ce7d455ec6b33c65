//! From a block's stored bytes to little-endian samples of its pixel type, and from those to one band.

use std::cell::RefCell;

use bytemuck::Pod;
use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use multiversion::multiversion;
use sedonaj_model::{Error, PixelBuffer, PixelType, Result};
use sedonaj_store::Parts;

use super::codec::{Codec, Encoding, Predictor};
use super::directory::ByteOrder;
use super::predictor;

/// A thread keeps no larger buffer for compressed bytes.
const MOST_KEPT_BYTES: usize = 4 << 20;

thread_local! {
    static STORED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// The first `rows` rows of the block in one fetched range. Whatever follows them is arbitrary.
pub(super) fn decode(encoding: &Encoding, fetched: &Parts, index: usize, rows: usize) -> Result<PixelBuffer> {
    let row_bytes = encoding.row_bytes();
    let mut block = decompress(encoding, fetched, index, rows * row_bytes)?;
    let (bytes, size) = (&mut block[..rows * row_bytes], encoding.bits / 8);
    if encoding.predictor == Predictor::FloatingPoint {
        predictor::undo_floating_point(bytes, row_bytes, size, encoding.samples);
    } else if encoding.order == ByteOrder::Big {
        match encoding.bits {
            16 => reverse_each::<2>(bytes),
            24 => reverse_each::<3>(bytes),
            32 => reverse_each::<4>(bytes),
            64 => reverse_each::<8>(bytes),
            _ => {}
        }
    }
    if encoding.predictor == Predictor::Horizontal {
        predictor::undo_horizontal(bytes, row_bytes, size, encoding.samples);
    }
    if encoding.bits == 8 * encoding.pixel_type.size() { Ok(block) } else { widen(encoding, bytes) }
}

fn decompress(encoding: &Encoding, fetched: &Parts, index: usize, needed: usize) -> Result<PixelBuffer> {
    if matches!(encoding.codec, Codec::None) && !encoding.reversed_bits {
        let mut block = PixelBuffer::dirty(needed)?;
        return fetched.copy_to(index, &mut block).map(|()| block);
    }
    let mut block = PixelBuffer::dirty(encoding.rows * encoding.row_bytes())?;
    let mut scratch = STORED.take();
    let stored = fetched.get(index, &mut scratch)?;
    let reversed: Option<Vec<u8>> =
        encoding.reversed_bits.then(|| stored.iter().map(|byte| byte.reverse_bits()).collect());
    let length = encoding.codec.decode(reversed.as_deref().unwrap_or(stored), &mut block, encoding)?;
    if scratch.capacity() <= MOST_KEPT_BYTES {
        STORED.set(scratch);
    }
    if length < needed {
        return Err(Error::data(format!("it decodes to {length} bytes, but its pixels take {needed}")));
    }
    Ok(block)
}

#[multiversion(targets("x86_64+avx2"))]
fn reverse_each<const SIZE: usize>(bytes: &mut [u8]) {
    bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|sample| sample.reverse());
}

/// For samples that are narrower than their pixel type.
fn widen(encoding: &Encoding, stored: &[u8]) -> Result<PixelBuffer> {
    let Encoding { bits, pixel_type, .. } = *encoding;
    let (row_bytes, wide_bytes) = (encoding.row_bytes(), encoding.width * encoding.samples * pixel_type.size());
    let mut block = PixelBuffer::dirty(stored.len() / row_bytes * wide_bytes)?;
    let signed = |value: u64| ((value << (64 - bits)) as i64) >> (64 - bits);
    for (row, wide) in stored.chunks_exact(row_bytes).zip(block.chunks_exact_mut(wide_bytes)) {
        match pixel_type {
            PixelType::UInt8 if bits == 1 => spread_bits(row, wide),
            PixelType::UInt8 => unpack(row, bits, wide, |value| value as u8),
            PixelType::UInt16 => unpack(row, bits, wide, |value| value as u16),
            PixelType::UInt32 => unpack(row, bits, wide, |value| value as u32),
            PixelType::UInt64 => unpack(row, bits, wide, |value| value),
            PixelType::Int8 => unpack(row, bits, wide, |value| signed(value) as i8),
            PixelType::Int16 => unpack(row, bits, wide, |value| signed(value) as i16),
            PixelType::Int32 => unpack(row, bits, wide, |value| signed(value) as i32),
            PixelType::Int64 => unpack(row, bits, wide, signed),
            PixelType::Float32 | PixelType::Float64 => widen_floats(row, bits, bytemuck::cast_slice_mut(wide)),
        }
    }
    Ok(block)
}

/// Every mask has one bit a pixel, so this is worth a table.
fn spread_bits(row: &[u8], wide: &mut [u8]) {
    static SPREAD: [[u8; 8]; 256] = {
        let (mut table, mut at) = ([[0; 8]; 256], 0);
        while at < 8 * 256 {
            table[at / 8][at % 8] = ((at / 8) >> (7 - at % 8)) as u8 & 1;
            at += 1;
        }
        table
    };
    let (whole, rest) = wide.as_chunks_mut::<8>();
    whole.iter_mut().zip(row).for_each(|(pixels, &byte)| *pixels = SPREAD[usize::from(byte)]);
    if let Some(&byte) = row.get(whole.len()) {
        rest.copy_from_slice(&SPREAD[usize::from(byte)][..rest.len()]);
    }
}

/// Integers are a stream of bits, the highest first. GDAL has those of 24 bits so in a little-endian
/// file, and reversed in a big-endian one.
fn unpack<T: Pod>(row: &[u8], bits: usize, wide: &mut [u8], convert: impl Fn(u64) -> T) {
    let (mut bytes, mut pending, mut count) = (row.iter(), 0_u128, 0);
    for sample in bytemuck::cast_slice_mut::<u8, T>(wide) {
        while count < bits {
            (pending, count) = (pending << 8 | u128::from(bytes.next().copied().unwrap_or(0)), count + 8);
        }
        count -= bits;
        *sample = convert((pending >> count) as u64 & (u64::MAX >> (64 - bits)));
    }
}

fn widen_floats(row: &[u8], bits: usize, wide: &mut [f32]) {
    if bits == 16 {
        return bytemuck::cast_slice::<u8, u16>(row).reinterpret_cast::<half::f16>().convert_to_f32_slice(wide);
    }
    for (sample, &[low, middle, high]) in wide.iter_mut().zip(row.as_chunks().0) {
        *sample = float24(u32::from_le_bytes([low, middle, high, 0]));
    }
}

/// A sign, 7 bits of exponent with a bias of 63, and 16 bits of fraction.
fn float24(bits: u32) -> f32 {
    let (exponent, fraction) = ((bits >> 16) & 0x7f, bits & 0xffff);
    let magnitude = match exponent {
        0 => fraction as f32 * 2_f32.powi(-62 - 16),
        0x7f => f32::from_bits(0xff << 23 | fraction << 7),
        _ => f32::from_bits((exponent + 127 - 63) << 23 | fraction << 7),
    };
    if bits >> 23 == 1 { -magnitude } else { magnitude }
}

/// Fills `band` with sample number `sample` of each pixel of `pixels`, converted.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn pick<T: Pod, U, F: Fn(T) -> U>(pixels: &[T], samples: usize, sample: usize, band: &mut [U], convert: F) {
    // With the stride known, the compiler shuffles vectors.
    #[inline(always)]
    fn fixed<T: Pod, U, const SAMPLES: usize>(pixels: &[T], band: &mut [U], convert: impl Fn(T) -> U) {
        for (value, pixel) in band.iter_mut().zip(pixels.as_chunks::<SAMPLES>().0) {
            *value = convert(pixel[0]);
        }
    }
    let Some(last) = band.len().checked_sub(1) else { return };
    // Starting at the sample makes it the first of each pixel, and leaves the last pixel incomplete.
    let pixels = &pixels[sample..];
    match samples {
        1 => fixed::<T, U, 1>(pixels, band, &convert),
        2 => fixed::<T, U, 2>(pixels, band, &convert),
        3 => fixed::<T, U, 3>(pixels, band, &convert),
        4 => fixed::<T, U, 4>(pixels, band, &convert),
        _ => band.iter_mut().zip(pixels.chunks(samples)).for_each(|(value, pixel)| *value = convert(pixel[0])),
    }
    band[last] = convert(pixels[last * samples]);
}
