//! Regions need a survey of the whole plane. The jobs of all windows share it, and none waits for another.

use std::sync::OnceLock;

use parking_lot::Mutex;
use sedonaj_model::{Error, Layer, PixelBuffer, Recipe, Result, Tile, Window};

use super::job::{Allowance, Job, Operation, Squares, Want, doubles};
use crate::derived::regions::{Patch, Region, Rim, join};

const MOST_RIM_BYTES: usize = 1 << 30;

pub struct Regions {
    squares: Squares,
    wraps: bool,
    /// Of a sieve. Without it, the result is the regions' sizes.
    least: Option<u64>,
    survey: Mutex<Survey>,
    joined: OnceLock<Vec<Vec<Region>>>,
}

#[derive(Default)]
struct Survey {
    rims: Vec<Option<Rim>>,
    /// So many squares have been handed out, and so many from the first on have come back.
    started: usize,
    done: usize,
    bytes: usize,
}

impl Regions {
    pub fn new(layer: &Layer, least: Option<u64>) -> Result<Self> {
        let (squares, wraps) = (Squares::of(layer.window())?, layer.turn == Some(layer.window().width));
        Ok(Self { squares, wraps, least, survey: Mutex::default(), joined: OnceLock::new() })
    }

    /// Once all are handed out, one that has not come back is done again.
    fn unsurveyed(&self) -> Option<usize> {
        let mut survey = self.survey.lock();
        survey.started += 1;
        [survey.started - 1, survey.done].into_iter().find(|&square| square < self.squares.count)
    }

    fn note(&self, square: usize, rim: Rim) -> Result<()> {
        let survey = &mut *self.survey.lock();
        if square < survey.done {
            return Ok(());
        }
        survey.rims.resize_with(self.squares.count, || None);
        survey.bytes += rim.bytes();
        if survey.bytes > MOST_RIM_BYTES {
            return Err(Error::memory(format!(
                "the borders of the regions take more than {MOST_RIM_BYTES} bytes; cut the raster with RS_Tile"
            )));
        }
        survey.rims[square] = Some(rim);
        survey.done += survey.rims[survey.done..].iter().take_while(|rim| rim.is_some()).count();
        if survey.done == self.squares.count {
            let rims: Vec<_> = std::mem::take(&mut survey.rims).into_iter().flatten().collect();
            let beside = |square| [0, 1].map(|side| self.squares.beside(square, self.wraps)[side]);
            self.joined.get_or_init(|| join(&rims, beside, self.least.unwrap_or(0)));
        }
        Ok(())
    }
}

impl Operation for Regions {
    fn side(&self) -> Option<i64> {
        Some(Squares::SIDE)
    }

    fn footprint(&self, _: &Recipe, window: Window, _: usize) -> (usize, usize) {
        let square = self.squares.window(0);
        (doubles(window, 1) + doubles(square, 4), doubles(square, 1))
    }

    fn start<'a>(&'a self, recipe: &'a Recipe, window: Window, _: Allowance) -> Result<Box<dyn Job + 'a>> {
        let pixels = PixelBuffer::dirty(window.pixels() * recipe.pixel_type.size())?;
        Ok(Box::new(Labelling {
            shared: self,
            window,
            own: self.squares.under(window).collect(),
            wanted: 0,
            surveys: true,
            pixels,
        }))
    }
}

struct Labelling<'a> {
    shared: &'a Regions,
    window: Window,
    /// The squares under the window that are still to be written.
    own: Vec<usize>,
    wanted: usize,
    surveys: bool,
    pixels: PixelBuffer,
}

impl Job for Labelling<'_> {
    fn wants(&mut self) -> Vec<Want> {
        let unsurveyed = self.shared.unsurveyed();
        let Some(square) = unsurveyed.or_else(|| self.own.pop()) else { return Vec::new() };
        (self.wanted, self.surveys) = (square, unsurveyed.is_some());
        vec![(0, self.shared.squares.window(square))]
    }

    fn take(&mut self, mut tiles: Vec<(usize, Tile)>) -> Result<()> {
        let mut patch = Patch::new(tiles.remove(0).1, self.shared.least.unwrap_or(0));
        let Some(joined) = self.shared.joined.get().filter(|_| !self.surveys) else {
            return self.shared.note(self.wanted, patch.rim());
        };
        patch.complete(&joined[self.wanted]);
        match self.shared.least {
            Some(_) => patch.write_sieved(self.window, &mut self.pixels),
            None => patch.write_sizes(self.window, &mut self.pixels),
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<PixelBuffer> {
        Ok(self.pixels)
    }
}
