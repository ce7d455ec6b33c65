//! A series, which reads its rows a few at a time. One that ranks works in strips, so that a strip's whole stack fits.

use std::collections::VecDeque;

use itertools::Itertools;
use sedonaj_model::step::Series;
use sedonaj_model::{PixelBuffer, Recipe, Result, Tile, Window};

use super::job::{Allowance, Job, Operation, Want, doubles, input_bytes, parts};
use crate::derived::composite::{Row, Totals};

impl Operation for Series {
    fn footprint(&self, recipe: &Recipe, window: Window, allowance: usize) -> (usize, usize) {
        let inputs = input_bytes(recipe, window);
        let stack = if self.ranks() { inputs.min(allowance) } else { 0 };
        (doubles(window, Totals::planes(self) + 1) + stack, inputs.min(allowance / 4))
    }

    fn start<'a>(&'a self, recipe: &'a Recipe, window: Window, allowance: Allowance) -> Result<Box<dyn Job + 'a>> {
        let line_bytes = |(layer, part): Want| {
            let band = &recipe.layers[layer].band;
            part.width as usize * (band.pixel_type.size() + usize::from(band.mask.is_some()))
        };
        let stack_bytes = if self.ranks() { parts(recipe, window).map(line_bytes).sum() } else { 0 };
        let strips =
            (window.height as usize).div_ceil(allowance.bytes.checked_div(stack_bytes).unwrap_or(usize::MAX).max(1));
        Ok(Box::new(Stacking {
            series: self,
            recipe,
            totals: None,
            window,
            strip: Window { height: 0, ..window },
            strip_height: (window.height as usize).div_ceil(strips.max(1)) as i64,
            waiting: VecDeque::new(),
            asked: VecDeque::new(),
            at_once: (allowance.layers / self.bands).max(1) * self.bands,
            stack: Vec::new(),
        }))
    }
}

struct Stacking<'a> {
    series: &'a Series,
    recipe: &'a Recipe,
    /// Made when the first tiles come, so that jobs which are read together can use the same memory in turn.
    totals: Option<Totals<'a>>,
    window: Window,
    strip: Window,
    strip_height: i64,
    waiting: VecDeque<Want>,
    /// For each of the wants that are on their way, the strip that it completes.
    asked: VecDeque<Option<Window>>,
    /// Layers, of whole rows.
    at_once: usize,
    stack: Vec<Row>,
}

impl<'a> Stacking<'a> {
    fn take_totals(&mut self) -> Result<Totals<'a>> {
        self.totals.take().map_or_else(|| Totals::new(self.series, self.window), Ok)
    }
}

impl Job for Stacking<'_> {
    fn wants(&mut self) -> Vec<Want> {
        while self.waiting.is_empty() && self.strip.rows().end < self.window.rows().end {
            let top = self.strip.rows().end;
            self.strip =
                Window::spanning(self.window.columns(), top..self.window.rows().end.min(top + self.strip_height));
            self.waiting = parts(self.recipe, self.strip).collect();
        }
        let wants = self.waiting.drain(..self.at_once.min(self.waiting.len())).collect_vec();
        self.asked.extend((!wants.is_empty()).then(|| self.waiting.is_empty().then_some(self.strip)));
        wants
    }

    fn take(&mut self, mut tiles: Vec<(usize, Tile)>) -> Result<()> {
        let (Series { bands, times, .. }, completed) = (self.series, self.asked.pop_front().flatten());
        if self.series.ranks() && completed.is_none() {
            Tile::detach(tiles.iter_mut().map(|(_, tile)| tile))?;
            Tile::detach(tiles.iter_mut().filter_map(|(_, tile)| tile.mask.as_deref_mut()))?;
        }
        let row = |layers: &[(usize, Tile)]| Row {
            tiles: layers.iter().map(|(_, tile)| tile.clone()).collect(),
            time: times.get(layers[0].0 / bands).copied().flatten().unwrap_or(f64::NAN),
        };
        let rows = tiles.chunks(*bands).map(row).collect_vec();
        let totals = self.take_totals()?;
        let totals = self.totals.insert(totals);
        totals.add(&rows)?;
        if self.series.ranks() {
            self.stack.extend(rows);
            if let Some(strip) = completed {
                totals.rank(&std::mem::take(&mut self.stack), strip)?;
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<PixelBuffer> {
        self.take_totals()?.finish()
    }
}
