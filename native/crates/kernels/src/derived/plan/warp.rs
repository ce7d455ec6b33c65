//! Warping, from a few pieces of the source at a time.

use std::ops::Range;

use sedonaj_model::{PixelBuffer, Recipe, Result, Tile, Window};

use super::job::{Allowance, Job, Operation, Want, doubles};
use crate::derived::warp::{Algorithm, Canvas, Mapping, Piece, plan};

/// Enough for a server to be asked for many blocks at once.
const MOST_PIECES_AT_ONCE: usize = 16;
/// A piece may pin the blocks on all its sides.
const BYTES_PER_PIECE: usize = 8 << 20;

pub struct Warping(pub Mapping, pub Algorithm);

impl Operation for Warping {
    fn reduction(&self) -> Result<Option<f64>> {
        self.0.reduction().map(Some)
    }

    fn footprint(&self, _: &Recipe, window: Window, _: usize) -> (usize, usize) {
        (doubles(window, 2), doubles(window, 1))
    }

    fn start<'a>(&'a self, recipe: &'a Recipe, window: Window, allowance: Allowance) -> Result<Box<dyn Job + 'a>> {
        let Self(mapping, algorithm) = self;
        Ok(Box::new(Warp {
            canvas: Canvas::new(*algorithm, window, recipe.pixel_type, recipe.nodata)?,
            pieces: plan(mapping, *algorithm, window)?,
            reading: 0..0,
            at_once: (allowance.bytes / BYTES_PER_PIECE).clamp(1, MOST_PIECES_AT_ONCE),
        }))
    }
}

struct Warp {
    canvas: Canvas,
    pieces: Vec<Piece>,
    reading: Range<usize>,
    at_once: usize,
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
