//! An expression over statistics of each pixel's values in a stack of rows.

mod ranks;
mod running;

use std::ops::Range;

pub use sedonaj_model::step::Composite as Statistic;
use sedonaj_model::step::{Aggregate, Series};
use sedonaj_model::{PixelBuffer, Result, Tile, Window};

pub(super) use self::ranks::of_sorted;
use self::running::State;
use super::calc::{Machine, RUN};
use super::doubles::{buffer_for, read_doubles};

/// One raster of the stack. Its tiles have one window.
pub struct Row {
    pub tiles: Vec<Tile>,
    pub time: f64,
}

impl Row {
    /// Runs the program on what this row has of a span, and gives that part.
    #[inline]
    fn evaluate(&self, span: Window, machine: &mut Machine) -> Option<Window> {
        let part = self.tiles[0].window.intersection(&span)?;
        machine.run(part.width as usize, |index, out| match self.tiles.get(index) {
            Some(tile) => read_doubles(tile, part.x, part.y, out),
            None => out.fill(self.time),
        });
        Some(part)
    }
}

/// The aggregates of a window, so far.
pub struct Totals<'a> {
    series: &'a Series,
    window: Window,
    /// For each aggregate, its planes.
    states: Vec<Vec<PixelBuffer>>,
}

fn state(planes: &mut [PixelBuffer], pixels: Range<usize>) -> State<'_> {
    let mut planes = planes.iter_mut();
    std::array::from_fn(|_| planes.next().map(|plane| &mut plane.pixels_mut()[pixels.clone()]).unwrap_or_default())
}

impl<'a> Totals<'a> {
    /// How many planes of doubles it holds.
    pub fn planes(series: &Series) -> usize {
        series.aggregates.iter().map(|aggregate| running::planes(aggregate.statistic).0).sum()
    }

    pub fn new(series: &'a Series, window: Window) -> Result<Self> {
        let start = |aggregate: &Aggregate| {
            let (planes, value) = running::planes(aggregate.statistic);
            (0..planes).map(|_| PixelBuffer::filled(window.pixels(), value)).collect()
        };
        Ok(Self { series, window, states: series.aggregates.iter().map(start).collect::<Result<_>>()? })
    }

    fn offset(&self, part: Window) -> usize {
        ((part.y - self.window.y) * self.window.width + part.x - self.window.x) as usize
    }

    /// Takes the next rows, for the aggregates that do not rank. A run goes through them all while its state is in the
    /// processor's cache.
    pub fn add(&mut self, rows: &[Row]) -> Result<()> {
        let Series { each, aggregates, .. } = self.series;
        let covered = rows.iter().map(|row| row.tiles[0].window).reduce(|all, own| all.union(&own));
        let Some(covered) = covered.filter(|_| !aggregates.iter().all(|own| own.statistic.ranks())) else {
            return Ok(());
        };
        let mut machine = Machine::new(each, RUN.min(covered.width as usize))?;
        for (y, x) in itertools::iproduct!(covered.rows(), covered.columns().step_by(RUN)) {
            for row in rows {
                let Some(part) = row.evaluate(Window::new(x, y, RUN as i64, 1), &mut machine) else { continue };
                let start = self.offset(part);
                for (Aggregate { statistic, of }, planes) in aggregates.iter().zip(&mut self.states) {
                    running::add(
                        *statistic,
                        machine.values(of[0]),
                        machine.values(of[1]),
                        state(planes, start..start + part.pixels()),
                    );
                }
            }
        }
        Ok(())
    }

    /// Takes all the rows of a strip as wide as the window, for the aggregates that rank.
    pub fn rank(&mut self, rows: &[Row], strip: Window) -> Result<()> {
        let start = self.offset(strip);
        for (aggregate, planes) in
            self.series.aggregates.iter().zip(&mut self.states).filter(|(own, _)| own.statistic.ranks())
        {
            ranks::rank(&self.series.each, aggregate, rows, strip, &mut planes[0].pixels_mut()[start..])?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<PixelBuffer> {
        let Series { aggregates, result, .. } = self.series;
        let run = self.window.pixels().clamp(1, RUN);
        let (mut machine, mut pixels) = (Machine::new(result, run)?, buffer_for(&self.window)?);
        for (first, out) in (0..).step_by(run).zip(pixels.pixels_mut::<f64>().chunks_mut(run)) {
            machine.run(out.len(), |index, own| {
                running::finish(
                    aggregates[index].statistic,
                    state(&mut self.states[index], first..first + own.len()),
                    own,
                );
            });
            out.copy_from_slice(machine.values(result.result));
        }
        Ok(pixels)
    }
}
