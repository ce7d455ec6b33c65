//! Turning a picture such that north is up and east is right.

use sedonaj_model::{GeoTransform, PixelBuffer, Result};

/// The flips and the quarter turn that come nearest, which move pixels and blend none.
#[derive(Clone, Copy)]
pub(super) struct Orientation {
    /// Whether the raster's rows become the picture's columns.
    pub is_transposed: bool,
    flips_across: bool,
    flips_down: bool,
}

impl Orientation {
    pub fn of(&GeoTransform { scale_x, skew_x, skew_y, scale_y, .. }: &GeoTransform) -> Self {
        let is_transposed = (skew_x * skew_y).abs() > (scale_x * scale_y).abs();
        let (east, north) = if is_transposed { (skew_x, skew_y) } else { (scale_x, scale_y) };
        Self { is_transposed, flips_across: east < 0.0, flips_down: north > 0.0 }
    }

    /// The picture's width and height from the raster's, or the other way round.
    pub fn size(self, width: i64, height: i64) -> (i64, i64) {
        if self.is_transposed { (height, width) } else { (width, height) }
    }

    /// Takes colours of four bytes in the raster's order, with `width` in each row.
    pub fn turn(self, mut colours: PixelBuffer, mut width: usize) -> Result<PixelBuffer> {
        if self.is_transposed {
            let (mut turned, pixels) = (PixelBuffer::dirty(colours.len())?, colours.as_chunks::<4>().0);
            let by_column = (0..width).flat_map(|column| pixels[column..].iter().step_by(width));
            turned.as_chunks_mut().0.iter_mut().zip(by_column).for_each(|(out, pixel)| *out = *pixel);
            width = pixels.len() / width;
            colours = turned;
        }
        let pixels = colours.as_chunks_mut::<4>().0;
        if self.flips_down {
            pixels.reverse();
        }
        // Reversing all the pixels has flipped each row too.
        if self.flips_across != self.flips_down {
            pixels.chunks_mut(width).for_each(<[_]>::reverse);
        }
        Ok(colours)
    }
}
