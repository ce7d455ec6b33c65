//! The sum, mean or extreme of the square around each pixel.

use itertools::izip;
use multiversion::multiversion;
pub use sedonaj_model::step::Focal as Statistic;
use sedonaj_model::{PixelBuffer, Result, Tile, Window};

use super::doubles::{Doubles, buffer_for, rows_mut};

#[derive(Clone, Copy)]
enum Fold {
    Count,
    Sum,
    Min,
    Max,
}

/// The doubles of `window`, from a tile that has what the plane has within `radius` of it. Where columns
/// repeat after a `turn`, a square that is wider takes each of them once.
pub fn focal(tile: &Tile, window: Window, statistic: Statistic, radius: i64, turn: Option<i64>) -> Result<PixelBuffer> {
    let source = Doubles::of(tile, window.grown(radius))?;
    let fold = match statistic {
        Statistic::Min => Fold::Min,
        Statistic::Max => Fold::Max,
        _ => Fold::Sum,
    };
    let most_columns = turn.map_or(usize::MAX, |turn| turn as usize);
    let mut pixels = buffer_for(&window)?;
    let (mut columns, mut counts) = (vec![0.0; source.window.width as usize], vec![1.0; window.width as usize]);
    for (row, out) in rows_mut::<f64>(&mut pixels, &window) {
        // Down the columns and then along the row. A sliding sum would round by where the window starts.
        let mut square = |down: Fold, along: Fold, out: &mut [f64]| {
            let rows = (row - radius..=row + radius).map(|row| source.span(row, source.window.columns()));
            fold_runs(down, rows, &mut columns);
            fold_runs(along, columns.windows(window.width as usize).take(most_columns), out);
        };
        square(fold, fold, out);
        if statistic == Statistic::Mean {
            square(Fold::Count, Fold::Sum, &mut counts);
        }
        for (out, count, centre) in izip!(out, &counts, source.span(row, window.columns())) {
            *out = if centre.is_nan() { f64::NAN } else { *out / count };
        }
    }
    Ok(pixels)
}

fn fold_runs<'a>(fold: Fold, runs: impl Iterator<Item = &'a [f64]>, out: &mut [f64]) {
    out.fill(if matches!(fold, Fold::Min | Fold::Max) { f64::NAN } else { 0.0 });
    runs.for_each(|run| fold_run(fold, run, out));
}

#[multiversion(targets("x86_64+avx2"))]
fn fold_run(fold: Fold, run: &[f64], out: &mut [f64]) {
    let pairs = out.iter_mut().zip(run);
    match fold {
        Fold::Count => pairs.for_each(|(out, value)| *out += if value.is_nan() { 0.0 } else { 1.0 }),
        Fold::Sum => pairs.for_each(|(out, &value)| *out += if value.is_nan() { 0.0 } else { value }),
        Fold::Min => pairs.for_each(|(out, &value)| *out = out.min(value)),
        Fold::Max => pairs.for_each(|(out, &value)| *out = out.max(value)),
    }
}
