//! Memory for pixels, recycled because faulting in fresh pages costs as much as decompressing into them.

mod idle;

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;

use arrow::buffer::Buffer;

pub use self::idle::release_idle_buffers;
use crate::{Error, Pixel, Result};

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
        idle::take(length).map(|words| Self { words, length })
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
        idle::put(std::mem::take(&mut self.words));
    }
}

impl From<PixelBuffer> for Buffer {
    fn from(buffer: PixelBuffer) -> Self {
        let (start, length) = (NonNull::from(&*buffer).cast(), buffer.length);
        // SAFETY: the bytes are on the heap, where the owner keeps them, unchanged, until it is dropped.
        unsafe { Buffer::from_custom_allocation(start, length, Arc::new(buffer)) }
    }
}
