//! Undoing the differences that predictors store in place of samples.

use std::num::Wrapping;
use std::ops::AddAssign;

use bytemuck::Pod;
use multiversion::multiversion;

/// Adds to each sample, of `size` bytes, the one `stride` samples before it in its row.
pub(super) fn undo_horizontal(rows: &mut [u8], row_bytes: usize, size: usize, stride: usize) {
    for row in rows.chunks_exact_mut(row_bytes) {
        match size {
            1 => accumulate::<u8>(row, stride),
            2 => accumulate::<u16>(row, stride),
            4 => accumulate::<u32>(row, stride),
            _ => accumulate::<u64>(row, stride),
        }
    }
}

/// A row holds the differences of its samples' highest bytes, then of their next, and so on. This
/// leaves little-endian samples of `size` bytes.
pub(super) fn undo_floating_point(rows: &mut [u8], row_bytes: usize, size: usize, stride: usize) {
    let mut planes = vec![0; row_bytes];
    for row in rows.chunks_exact_mut(row_bytes) {
        planes.copy_from_slice(row);
        accumulate::<u8>(&mut planes, stride);
        match size {
            2 => interleave::<2>(&planes, row),
            3 => interleave::<3>(&planes, row),
            4 => interleave::<4>(&planes, row),
            _ => interleave::<8>(&planes, row),
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn interleave<const SIZE: usize>(planes: &[u8], row: &mut [u8]) {
    let samples = row.as_chunks_mut::<SIZE>().0;
    let count = samples.len();
    let planes: [&[u8]; SIZE] = std::array::from_fn(|byte| &planes[(SIZE - 1 - byte) * count..][..count]);
    for (index, sample) in samples.iter_mut().enumerate() {
        *sample = std::array::from_fn(|byte| planes[byte][index]);
    }
}

fn accumulate<T: Pod>(row: &mut [u8], stride: usize)
where
    Wrapping<T>: AddAssign + Pod,
{
    let done = vectors::accumulate::<T>(row, stride * size_of::<T>());
    let row: &mut [Wrapping<T>] = bytemuck::cast_slice_mut(row);
    // The last finished pixel is where the sums go on from.
    let row = &mut row[(done / size_of::<T>()).saturating_sub(stride)..];
    match stride {
        1 => accumulate_pixels::<_, 1>(row),
        3 => accumulate_pixels::<_, 3>(row),
        _ => (stride..row.len()).for_each(|index| {
            let earlier = row[index - stride];
            row[index] += earlier;
        }),
    }
}

/// Keeps the sums in registers, where the general loop would wait for its own stores.
fn accumulate_pixels<T: Pod + AddAssign, const SAMPLES: usize>(row: &mut [T]) {
    let mut sums = [T::zeroed(); SAMPLES];
    for pixel in row.as_chunks_mut::<SAMPLES>().0 {
        sums.iter_mut().zip(*pixel).for_each(|(sum, difference)| *sum += difference);
        *pixel = sums;
    }
}

/// No compiler vectorises a running sum, which would otherwise cost a fifth as much as ZSTD does.
#[cfg(target_arch = "x86_64")]
mod vectors {
    use std::arch::x86_64::*;

    /// Accumulates the start of a row, if its pixels suit vectors, and says how many bytes that was.
    pub fn accumulate<T>(row: &mut [u8], pixel_bytes: usize) -> usize {
        if !is_x86_feature_detected!("avx2") {
            return 0;
        }
        // SAFETY: the processor has AVX2.
        unsafe {
            match pixel_bytes {
                1 => accumulate_avx2::<T, 1>(row),
                2 => accumulate_avx2::<T, 2>(row),
                4 => accumulate_avx2::<T, 4>(row),
                8 => accumulate_avx2::<T, 8>(row),
                _ => 0,
            }
        }
    }

    #[target_feature(enable = "avx2")]
    fn accumulate_avx2<T, const PIXEL_BYTES: usize>(row: &mut [u8]) -> usize {
        let add = |one, other| match size_of::<T>() {
            1 => _mm256_add_epi8(one, other),
            2 => _mm256_add_epi16(one, other),
            4 => _mm256_add_epi32(one, other),
            _ => _mm256_add_epi64(one, other),
        };
        // Shifts and shuffles work on each half of a vector apart.
        let last_pixel: [u8; 32] = std::array::from_fn(|byte| (16 - PIXEL_BYTES + byte % PIXEL_BYTES) as u8);
        let mut carried = _mm256_setzero_si256();
        let vectors = row.as_chunks_mut::<32>().0;
        for vector in vectors.iter_mut() {
            let mut sums: __m256i = bytemuck::cast(*vector);
            if PIXEL_BYTES <= 1 {
                sums = add(sums, _mm256_slli_si256::<1>(sums));
            }
            if PIXEL_BYTES <= 2 {
                sums = add(sums, _mm256_slli_si256::<2>(sums));
            }
            if PIXEL_BYTES <= 4 {
                sums = add(sums, _mm256_slli_si256::<4>(sums));
            }
            sums = add(sums, _mm256_slli_si256::<8>(sums));
            let totals = _mm256_shuffle_epi8(sums, bytemuck::cast(last_pixel));
            let low_total_in_high_half = _mm256_permute2x128_si256::<0x08>(totals, totals);
            *vector = bytemuck::cast(add(add(sums, low_total_in_high_half), carried));
            carried = add(carried, add(totals, _mm256_permute2x128_si256::<0x01>(totals, totals)));
        }
        32 * vectors.len()
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod vectors {
    pub fn accumulate<T>(_row: &mut [u8], _pixel_bytes: usize) -> usize {
        0
    }
}
