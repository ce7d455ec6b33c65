//! Laying tiles under one another, so that the first valid pixel wins.

use itertools::izip;
use multiversion::multiversion;
use sedonaj_model::{Nodata, Pixel, PixelBuffer, PixelType, Result, Tile, Window, with_pixel_type};

use super::fill::{filled, mark_valid};

pub struct Mosaic {
    window: Window,
    pixels: PixelBuffer,
    /// Not 0 where a pixel has been found.
    found: PixelBuffer,
}

impl Mosaic {
    pub fn new(window: Window, pixel_type: PixelType, nodata: Option<Nodata>) -> Result<Self> {
        Ok(Self { window, pixels: filled(&window, pixel_type, nodata)?, found: PixelBuffer::zeroed(window.pixels())? })
    }

    fn offset(&self, column: i64, row: i64) -> usize {
        ((row - self.window.y) * self.window.width + column - self.window.x) as usize
    }

    /// The smallest window that holds the pixels of `within` that are still wanted.
    pub fn gap(&self, within: &Window) -> Option<Window> {
        let within = self.window.intersection(within)?;
        let gap_in = |row| {
            let found = &self.found[self.offset(within.x, row)..][..within.width as usize];
            let (first, last) =
                (found.iter().position(|&found| found == 0)?, found.iter().rposition(|&found| found == 0)?);
            Some(Window::new(within.x + first as i64, row, (last - first + 1) as i64, 1))
        };
        within.rows().filter_map(gap_in).reduce(|a, b| a.union(&b))
    }

    /// Fills gaps from a tile of the mosaic's type, which lies inside its window.
    pub fn underlay(&mut self, tile: &Tile) {
        let mut valid = vec![0; tile.window.width as usize];
        for row in tile.window.rows() {
            mark_valid(tile, row, tile.window.columns(), &mut valid);
            let start = self.offset(tile.window.x, row);
            with_pixel_type!(tile.pixel_type, T => {
                take::<T>(tile.row(row), &valid, &mut self.found[start..], &mut self.pixels.pixels_mut()[start..]);
            });
        }
    }

    pub fn finish(self) -> PixelBuffer {
        self.pixels
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn take<T: Pixel>(pixels: &[T], valid: &[u8], found: &mut [u8], out: &mut [T]) {
    for (&pixel, &valid, found, out) in izip!(pixels, valid, found, out) {
        *out = if valid & !*found != 0 { pixel } else { *out };
        *found |= valid;
    }
}
