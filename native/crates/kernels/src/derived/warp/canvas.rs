//! One band's window of the output, while it is painted.

use sedonaj_model::{Nodata, Pixel, PixelBuffer, PixelType, Result, Tile, Window, with_pixel_type};

use super::Reach;
use super::totals::Totals;
use super::{Algorithm, Piece, point};
use crate::derived::doubles::{Doubles, write_doubles};
use crate::derived::fill::{filled, keep_spans};

pub struct Canvas {
    algorithm: Algorithm,
    window: Window,
    pixel_type: PixelType,
    nodata: Option<Nodata>,
    pixels: PixelBuffer,
    totals: Option<Totals>,
}

impl Canvas {
    /// Unpainted pixels are `nodata`, or 0. Only [`Algorithm::Sum`], which needs a nodata, may have
    /// another type than its source.
    pub fn new(algorithm: Algorithm, window: Window, pixel_type: PixelType, nodata: Option<Nodata>) -> Result<Self> {
        Ok(Self { algorithm, window, pixel_type, nodata, pixels: filled(&window, pixel_type, nodata)?, totals: None })
    }

    /// `tile` is the piece's window of the source.
    pub fn paint(&mut self, piece: &Piece, tile: &Tile) -> Result<()> {
        let Self { algorithm, window, pixel_type, nodata, .. } = *self;
        if algorithm == Algorithm::Mode && matches!(pixel_type, PixelType::Int64 | PixelType::UInt64) {
            with_pixel_type!(pixel_type, T => check_exact::<T>(tile))?;
        }
        let unmasked;
        let tile = match nodata.filter(|_| algorithm == Algorithm::Nearest && tile.mask.is_some()) {
            Some(nodata) => {
                let rows = tile.window.rows().map(|row| (row, tile.window.columns()));
                unmasked =
                    Tile::new(tile.window, pixel_type, Some(nodata), keep_spans(tile, rows, &tile.window, nodata)?);
                &unmasked
            }
            None => tile,
        };
        for patch in &piece.patches {
            let Some(reach) = algorithm.reach(patch).intersection(&tile.window) else { continue };
            // Without a nodata the unpainted 0 is valid, so a NaN has to be carried over.
            if algorithm == Algorithm::Nearest || (pixel_type.is_float() && nodata.is_none()) {
                with_pixel_type!(pixel_type, T => point::nearest::<T>(tile, &reach, patch, &window, self.pixels.pixels_mut()));
            }
            if algorithm.accumulates(patch) {
                self.totals
                    .get_or_insert_with(|| Totals::new(algorithm, window))
                    .add(&Doubles::of(tile, reach)?, patch);
            } else if let Some(filter) = algorithm.filter() {
                let source = Doubles::bordered(tile, reach)?;
                let mut values = vec![0.0; patch.window.width as usize];
                for row in patch.window.rows() {
                    point::interpolate(filter, &source, patch.line(row), &mut values);
                    let start = ((row - window.y) * window.width + patch.window.x - window.x) as usize;
                    write_doubles(&values, pixel_type, nodata, &mut self.pixels[start * pixel_type.size()..]);
                }
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> PixelBuffer {
        if let Some(totals) = self.totals {
            write_doubles(&totals.finish(), self.pixel_type, self.nodata, &mut self.pixels);
        }
        self.pixels
    }
}

/// Votes are counted as doubles, and a rounded identifier would name another thing.
fn check_exact<T: Pixel>(tile: &Tile) -> Result<()> {
    let pixels = itertools::iproduct!(tile.window.rows(), tile.window.columns());
    pixels.filter_map(|(row, column)| tile.valid::<T>(column, row)).try_for_each(|pixel| pixel.to_exact_f64().map(drop))
}
