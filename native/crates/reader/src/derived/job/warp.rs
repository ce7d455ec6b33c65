//! Warping, from a few pieces of the source at a time.

use std::ops::Range;

use sedonaj_kernels::derived::warp::{Algorithm, Canvas, Mapping, Piece, plan};
use sedonaj_model::{PixelBuffer, Result, Tile, Window};

use super::{Job, Want};
use crate::derived::recipe::Recipe;

/// Enough for a server to be asked for many blocks at once.
const MOST_PIECES_AT_ONCE: usize = 16;
/// A piece may pin the blocks on all its sides.
const BYTES_PER_PIECE: usize = 8 << 20;

pub(super) struct Warp {
    canvas: Canvas,
    pieces: Vec<Piece>,
    reading: Range<usize>,
    at_once: usize,
}

impl Warp {
    pub fn new(
        recipe: &Recipe,
        mapping: &Mapping,
        algorithm: Algorithm,
        window: Window,
        allowance: usize,
    ) -> Result<Self> {
        Ok(Self {
            canvas: Canvas::new(algorithm, window, recipe.pixel_type, recipe.nodata)?,
            pieces: plan(mapping, algorithm, window)?,
            reading: 0..0,
            at_once: (allowance / BYTES_PER_PIECE).clamp(1, MOST_PIECES_AT_ONCE),
        })
    }
}

impl Job for Warp {
    fn wants(&mut self) -> Vec<Want> {
        self.reading = self.reading.end..self.pieces.len().min(self.reading.end + self.at_once);
        self.pieces[self.reading.clone()].iter().map(|piece| (0, piece.source)).collect()
    }

    fn take(&mut self, tiles: Vec<(usize, Tile)>) -> Result<()> {
        self.pieces[self.reading.clone()]
            .iter()
            .zip(tiles)
            .try_for_each(|(piece, (_, tile))| self.canvas.paint(piece, &tile))
    }

    fn finish(self: Box<Self>) -> Result<PixelBuffer> {
        Ok(self.canvas.finish())
    }
}
