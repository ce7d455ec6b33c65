//! Pixels as a source holds them, and copying between such boxes.

use arrow::buffer::Buffer;

use crate::{PixelBuffer, PixelType, Region, Result, Shape};

/// The pixels of a region of a source: little-endian, in C order.
#[derive(Clone, Debug)]
pub struct Block {
    pub region: Region,
    pub data: Buffer,
}

impl Block {
    /// Copies what this block has of `region` into `pixels`, which holds that region.
    pub fn copy_into(&self, pixels: &mut [u8], region: &Region, pixel_type: PixelType) {
        let Some(mut common) = self.region.intersection(region) else { return };
        let size = pixel_type.size();
        let last = common.shape.len() - 1;
        let run = std::mem::replace(&mut common.shape[last], 1) as usize * size;
        let rows = last.checked_sub(1).map_or(1, |axis| std::mem::replace(&mut common.shape[axis], 1)) as usize;
        let (from, to) = (strides(&self.region), strides(region));
        let [from_row, to_row] = [&self.region, region].map(|region| region.shape[last] as usize * size);
        for position in common.positions() {
            let source = &self.data[offset(&self.region, &from, &position) as usize * size..];
            let target = &mut pixels[offset(region, &to, &position) as usize * size..];
            for row in 0..rows {
                target[row * to_row..][..run].copy_from_slice(&source[row * from_row..][..run]);
            }
        }
    }

    /// Puts `region` together from blocks that cover it. A block that is the region is not copied.
    pub fn assemble(blocks: &[&Self], region: Region, pixel_type: PixelType) -> Result<Self> {
        if let [block] = blocks
            && block.region == region
        {
            return Ok((*block).clone());
        }
        let mut pixels = PixelBuffer::dirty(region.bytes(pixel_type)?)?;
        for block in blocks {
            block.copy_into(&mut pixels, &region, pixel_type);
        }
        Ok(Self { region, data: pixels.into() })
    }
}

/// How many pixels apart neighbours are on each axis.
pub fn strides(region: &Region) -> Shape {
    let mut strides: Shape = smallvec::smallvec![1; region.shape.len()];
    for axis in (1..strides.len()).rev() {
        strides[axis - 1] = strides[axis] * region.shape[axis];
    }
    strides
}

fn offset(region: &Region, strides: &[i64], position: &[i64]) -> i64 {
    itertools::izip!(position, &region.start, strides).map(|(index, start, stride)| (index - start) * stride).sum()
}
