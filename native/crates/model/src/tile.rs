//! What kernels see of a band: a window of one plane, as rows of contiguous pixels.

use std::ops::Range;

use arrow::buffer::Buffer;

use crate::{Axis, Band, Block, Error, Nodata, Pixel, PixelBuffer, PixelType, Region, Result, Window, with_pixel_type};

/// Rows and columns are those of the plane, not of the window.
#[derive(Clone, Debug)]
pub struct Tile {
    pub window: Window,
    pub pixel_type: PixelType,
    pub nodata: Option<Nodata>,
    /// UInt8 over the same window; 0 is invalid.
    pub mask: Option<Box<Tile>>,
    data: Buffer,
    /// Where the window's first pixel is, and how far apart rows are, in pixels.
    first: i64,
    row_stride: i64,
}

impl Band {
    /// A window of a loaded plane, with its mask.
    pub fn tile(&self, window: Window) -> Result<Tile> {
        let mut tile = self.unmasked_tile(window)?;
        tile.mask = self.mask.as_ref().map(|mask| mask.unmasked_tile(window).map(Box::new)).transpose()?;
        Ok(tile)
    }

    pub fn unmasked_tile(&self, window: Window) -> Result<Tile> {
        let data = self.data.clone().ok_or_else(|| Error::query("the band is not loaded; use RS_EnsureLoaded"))?;
        Tile::from_block(self, window, &Block { region: Region::whole(&self.source_shape), data })
    }
}

impl Tile {
    /// `pixels` holds the window row by row.
    pub fn new(window: Window, pixel_type: PixelType, nodata: Option<Nodata>, pixels: PixelBuffer) -> Self {
        assert_eq!(pixels.len(), window.pixels() * pixel_type.size());
        Self { window, pixel_type, nodata, mask: None, data: pixels.into(), first: 0, row_stride: window.width }
    }

    /// A window of a plane, without its mask, from a block that covers it. Pixels are copied only
    /// where the view scatters a row, or the block is not aligned for their type.
    pub fn from_block(plane: &Band, window: Window, block: &Block) -> Result<Self> {
        let (starts, lengths) = (&block.region.start[..], &block.region.shape[..]);
        let stride = |axis: &Axis| lengths[axis.source_axis + 1..].iter().product::<i64>();
        let offset =
            |axis: &Axis, index: i64| (axis.start + index * axis.step - starts[axis.source_axis]) * stride(axis);
        let (rows, columns) = plane.plane_axes();
        let pinned: i64 = plane.pinned.iter().map(|axis| offset(axis, 0)).sum();
        let first = pinned + offset(rows, window.y) + offset(columns, window.x);
        let (row_stride, column_stride) = (rows.step * stride(rows), columns.step * stride(columns));
        let Band { pixel_type, nodata, .. } = *plane;
        let aligned = block.data.as_ptr().addr().is_multiple_of(pixel_type.size());
        if aligned && (column_stride == 1 || window.width == 1) {
            return Ok(Self { window, pixel_type, nodata, mask: None, data: block.data.clone(), first, row_stride });
        }
        let mut pixels = PixelBuffer::dirty(window.pixels().saturating_mul(pixel_type.size()))?;
        with_pixel_type!(pixel_type, T => {
            for (row, out) in (0..).zip(pixels.pixels_mut::<T>().chunks_mut(window.width.max(1) as usize)) {
                let pixel_at = |column: i64| -> T {
                    let at = (first + row * row_stride + column * column_stride) as usize * size_of::<T>();
                    bytemuck::pod_read_unaligned(&block.data[at..at + size_of::<T>()])
                };
                match column_stride {
                    0 => out.fill(pixel_at(0)),
                    _ => (0..).zip(out).for_each(|(column, pixel)| *pixel = pixel_at(column)),
                }
            }
        });
        Ok(Self::new(window, pixel_type, nodata, pixels))
    }

    #[inline]
    pub fn nodata<T: Pixel>(&self) -> Option<T> {
        self.nodata.map(Nodata::get)
    }

    /// Some columns of a row, all inside the window.
    #[inline(always)]
    pub fn span<T: Pixel>(&self, row: i64, columns: Range<i64>) -> &[T] {
        debug_assert_eq!(T::TYPE, self.pixel_type);
        bytemuck::cast_slice(self.span_bytes(row, columns, size_of::<T>()))
    }

    #[inline(always)]
    fn span_bytes(&self, row: i64, columns: Range<i64>, size: usize) -> &[u8] {
        debug_assert!(self.window.rows().contains(&row) && self.window.x <= columns.start);
        let start = self.first + (row - self.window.y) * self.row_stride - self.window.x;
        &self.data[(start + columns.start) as usize * size..(start + columns.end) as usize * size]
    }

    /// Has each tile let go of the rest of its block, masks aside. The copies share one buffer, since the allocator
    /// would hold on to many small ones.
    pub fn detach<'a>(tiles: impl Iterator<Item = &'a mut Self>) -> Result<()> {
        let bytes = |tile: &Self| tile.window.pixels() * tile.pixel_type.size();
        let (mut parts, mut end) = (Vec::new(), 0_usize);
        for tile in tiles.filter(|tile| tile.data.len() != bytes(tile)) {
            let start = end.next_multiple_of(size_of::<u64>());
            end = start + bytes(tile);
            parts.push((start..end, tile));
        }
        let mut pixels = PixelBuffer::dirty(end)?;
        parts.iter().for_each(|(place, tile)| tile.copy_to(&mut pixels[place.clone()]));
        let pixels = Buffer::from(pixels);
        for (place, tile) in parts {
            (tile.data, tile.first, tile.row_stride) =
                (pixels.slice_with_length(place.start, place.len()), 0, tile.window.width);
        }
        Ok(())
    }

    /// Whether a span may go on from one row into the next.
    #[inline]
    pub fn has_adjacent_rows(&self) -> bool {
        self.row_stride == self.window.width || self.window.height <= 1
    }

    /// The window's part of a row.
    #[inline]
    pub fn row<T: Pixel>(&self, row: i64) -> &[T] {
        self.span(row, self.window.columns())
    }

    #[inline]
    pub fn row_bytes(&self, row: i64) -> &[u8] {
        self.span_bytes(row, self.window.columns(), self.pixel_type.size())
    }

    #[inline(always)]
    pub fn mask_span(&self, row: i64, columns: Range<i64>) -> Option<&[u8]> {
        self.mask.as_ref().map(|mask| mask.span(row, columns))
    }

    /// Starts moving a small window into the processor's cache, which does not foresee such short rows by itself.
    pub fn prefetch(&self) {
        const LINE: usize = 64;
        if self.window.pixels() > 512 * LINE / self.pixel_type.size() {
            return;
        }
        #[cfg(target_arch = "x86_64")]
        for bytes in self.window.rows().map(|row| self.row_bytes(row)) {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            for byte in bytes.iter().step_by(LINE).chain(bytes.last()) {
                // SAFETY: every x86-64 has this instruction, which is only a hint.
                unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::from_ref(byte).cast()) };
            }
        }
    }

    /// The pixel, if it is valid.
    #[inline(always)]
    pub fn valid<T: Pixel>(&self, column: i64, row: i64) -> Option<T> {
        let pixel = self.span::<T>(row, column..column + 1)[0];
        let unmasked = self.mask_span(row, column..column + 1).is_none_or(|mask| mask[0] != 0);
        (unmasked && pixel.is_valid(self.nodata())).then_some(pixel)
    }

    /// A writable copy of the window, row by row.
    pub fn to_pixels(&self) -> Result<PixelBuffer> {
        let row_bytes = self.window.width as usize * self.pixel_type.size();
        let mut pixels = PixelBuffer::dirty(row_bytes.saturating_mul(self.window.height as usize))?;
        self.copy_to(&mut pixels);
        Ok(pixels)
    }

    fn copy_to(&self, pixels: &mut [u8]) {
        let row_bytes = self.window.width as usize * self.pixel_type.size();
        for (row, out) in self.window.rows().zip(pixels.chunks_mut(row_bytes.max(1))) {
            out.copy_from_slice(self.row_bytes(row));
        }
    }

    /// The window row by row, copied only if its rows are not adjacent.
    pub fn to_buffer(&self) -> Result<Buffer> {
        if !self.has_adjacent_rows() {
            return Ok(self.to_pixels()?.into());
        }
        let size = self.pixel_type.size();
        Ok(self.data.slice_with_length(self.first as usize * size, self.window.pixels() * size))
    }
}
