//! Memory for pixels, recycled because faulting in fresh pages costs as much as decompressing into them.

mod idle;

use std::ops::{Deref, DerefMut};
use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow::buffer::Buffer;

pub use self::idle::release_idle_buffers;
use crate::memory::{Charge, counted};
use crate::{Error, Pixel, Result};

/// Pixels start on a cache line: a vector that straddles two takes twice as long to store.
const LINE_BYTES: usize = 64;

/// Writable bytes, aligned for every pixel type, and counted in the pool of the work that makes them.
#[derive(Debug, Default)]
pub struct PixelBuffer {
    words: Vec<u64>,
    /// The bytes of `words` before the first pixel.
    start: usize,
    length: usize,
    charge: Option<Charge>,
}

impl PixelBuffer {
    /// A buffer of arbitrary content, for a caller that writes every byte.
    pub fn dirty(length: usize) -> Result<Self> {
        Self::new(length, |_| {})
    }

    pub fn zeroed(length: usize) -> Result<Self> {
        Self::new(length, |words| words.fill(0))
    }

    pub fn filled<T: Pixel>(pixels: usize, value: T) -> Result<Self> {
        let mut buffer = Self::dirty(pixels.saturating_mul(size_of::<T>()))?;
        buffer.pixels_mut().fill(value);
        Ok(buffer)
    }

    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut buffer = Self::dirty(bytes.len())?;
        buffer.copy_from_slice(bytes);
        Ok(buffer)
    }

    /// Fresh memory is zero, and `clean` is given any that was used before.
    fn new(length: usize, clean: impl FnOnce(&mut [u64])) -> Result<Self> {
        let charge = Charge::new(length, "pixels")?;
        let slack = if length < 4 * LINE_BYTES { 0 } else { LINE_BYTES - size_of::<u64>() };
        let room = length.saturating_add(slack);
        let words = match idle::take(room) {
            Some(mut words) => {
                clean(&mut words);
                words
            }
            None => fresh(room)
                .ok_or_else(|| Error::memory(format!("the system has no room for {length} bytes of pixels")))?,
        };
        Ok(Self { start: (words.as_ptr().addr().wrapping_neg() % LINE_BYTES).min(slack), words, length, charge })
    }

    pub fn pixels<T: Pixel>(&self) -> &[T] {
        bytemuck::cast_slice(self)
    }

    pub fn pixels_mut<T: Pixel>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(self)
    }
}

/// A buffer larger than a block may be mostly room, whose pages are better left alone.
fn fresh(length: usize) -> Option<Vec<u64>> {
    let (mut words, count) = (Vec::new(), length.div_ceil(8));
    if !idle::RECYCLED_SIZES.contains(&length) {
        words = bytemuck::allocation::try_zeroed_vec(count).ok()?;
        sedonaj_system::prefer_huge_pages(&mut words);
        return Some(words);
    }
    words.try_reserve_exact(count).ok()?;
    sedonaj_system::map_now(words.spare_capacity_mut());
    words.resize(count, 0);
    Some(words)
}

impl Deref for PixelBuffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[self.start..][..self.length]
    }
}

impl DerefMut for PixelBuffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[self.start..][..self.length]
    }
}

impl Drop for PixelBuffer {
    fn drop(&mut self) {
        idle::put(std::mem::take(&mut self.words));
    }
}

impl From<PixelBuffer> for Buffer {
    fn from(buffer: PixelBuffer) -> Self {
        let (start, length) = (NonNull::from(&*buffer).cast(), buffer.length);
        // SAFETY: the bytes are on the heap, where the owner keeps them, unchanged, until it is dropped.
        unsafe {
            match buffer.charge {
                Some(_) => counted(start, length, buffer),
                None => Buffer::from_custom_allocation(start, length, Arc::new(AssertUnwindSafe(buffer))),
            }
        }
    }
}
