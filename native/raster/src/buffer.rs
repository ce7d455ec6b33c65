//! Memory for pixels, recycled because faulting in fresh pages costs as much as decompressing into them.

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

use arrow::buffer::Buffer;
use parking_lot::Mutex;

use crate::{Error, Pixel, Result};

/// Smaller buffers are cheap to get from the allocator, and larger ones too rare to keep.
const RECYCLED_SIZES: std::ops::RangeInclusive<usize> = 32 << 10..=16 << 20;
const MOST_IDLE_BYTES: usize = 24 << 20;

/// Most recently used last.
static IDLE: Mutex<Vec<Vec<u64>>> = Mutex::new(Vec::new());

/// Writable bytes, aligned for every pixel type.
#[derive(Debug, Default)]
pub struct PixelBuffer {
    words: Vec<u64>,
    length: usize,
}

impl PixelBuffer {
    /// A buffer of arbitrary content, for a caller that writes every byte.
    pub fn dirty(length: usize) -> Result<Self> {
        Self::recycled(length).map_or_else(|| Self::fresh(length), Ok)
    }

    pub fn zeroed(length: usize) -> Result<Self> {
        let Some(mut buffer) = Self::recycled(length) else { return Self::fresh(length) };
        buffer.fill(0);
        Ok(buffer)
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

    fn fresh(length: usize) -> Result<Self> {
        let words = bytemuck::allocation::try_zeroed_vec(length.div_ceil(8))
            .map_err(|()| Error::memory(format!("the system has no room for {length} bytes of pixels")))?;
        Ok(Self { words, length })
    }

    fn recycled(length: usize) -> Option<Self> {
        if !RECYCLED_SIZES.contains(&length) {
            return None;
        }
        // Only the length is accounted for, so the slack must stay small.
        let fitting = length..=length + length / 8;
        let mut idle = IDLE.lock();
        let index = idle.iter().rposition(|words| fitting.contains(&(words.len() * 8)))?;
        Some(Self { words: idle.remove(index), length })
    }

    pub fn pixels<T: Pixel>(&self) -> &[T] {
        bytemuck::cast_slice(self)
    }

    pub fn pixels_mut<T: Pixel>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(self)
    }
}

impl Deref for PixelBuffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.length]
    }
}

impl DerefMut for PixelBuffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.length]
    }
}

impl Drop for PixelBuffer {
    fn drop(&mut self) {
        if !RECYCLED_SIZES.contains(&self.length) {
            return;
        }
        let mut idle = IDLE.lock();
        idle.push(std::mem::take(&mut self.words));
        let mut bytes: usize = idle.iter().map(|words| words.len() * 8).sum();
        while bytes > MOST_IDLE_BYTES {
            bytes -= idle.remove(0).len() * 8;
        }
    }
}

impl From<PixelBuffer> for Buffer {
    fn from(buffer: PixelBuffer) -> Self {
        let (start, length) = (NonNull::from(&*buffer).cast(), buffer.length);
        // SAFETY: the bytes are on the heap, where the owner keeps them, unchanged, until it is dropped.
        unsafe { Buffer::from_custom_allocation(start, length, Arc::new(buffer)) }
    }
}
