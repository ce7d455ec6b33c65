//! Medians, quantiles and modes of each pixel, for which the stacks of many pixels are sorted side by side.

use std::cell::RefCell;

use itertools::{Itertools, izip};
use multiversion::multiversion;
use sedonaj_model::step::{Aggregate, Instruction, Program};
use sedonaj_model::{Pixel, Result, Window, ordered, with_pixel_type};

use super::{Row, Statistic};
use crate::derived::calc::Machine;
use crate::statistics::between;

const LANES: usize = 64;
/// Over more rows, finding each pixel's ranks by itself is quicker than sorting all lanes together.
const DEEPEST_NETWORK: usize = 1000;

type Counts = [u32; LANES];

/// A vector that straddles two cache lines takes twice as long to store.
#[derive(Clone)]
#[repr(align(64))]
struct Lanes<T>([T; LANES]);

/// Writes the statistic of `window` to `out`. A row may cover only part of it.
pub(super) fn rank(each: &Program, aggregate: &Aggregate, rows: &[Row], window: Window, out: &mut [f64]) -> Result<()> {
    // Pixels that are ranked as they stand keep their type, of which more fit a vector and the processor's cache.
    if let Instruction::Input(band) = each.instructions()[aggregate.of[0]]
        && let Ok(Some(pixel_type)) = rows.iter().map(|row| Some(row.tiles.get(band)?.pixel_type)).all_equal_value()
    {
        with_pixel_type!(pixel_type, T => rank_as::<T>(aggregate.statistic, rows, window, out, |row, span, lanes, counts| {
            let tile = &row.tiles[band];
            let Some(part) = tile.window.intersection(&span) else { return lanes.fill(last()) };
            let (pixels, mask) = (tile.span(part.y, part.columns()), tile.mask_span(part.y, part.columns()));
            fill_lanes((part.x - span.x) as usize, pixels, tile.nodata(), mask, lanes, counts);
        }));
        return Ok(());
    }
    let mut machine = Machine::new(each, LANES)?;
    rank_as::<f64>(aggregate.statistic, rows, window, out, |row, span, lanes, counts| {
        let Some(part) = row.evaluate(span, &mut machine) else { return lanes.fill(last()) };
        fill_lanes((part.x - span.x) as usize, machine.values(aggregate.of[0]), None, None, lanes, counts);
    });
    Ok(())
}

/// `fill` gives the lanes what a row has of a span.
fn rank_as<T: Pixel>(
    statistic: Statistic,
    rows: &[Row],
    window: Window,
    out: &mut [f64],
    mut fill: impl FnMut(&Row, Window, &mut [T; LANES], &mut Counts),
) {
    let mut stack = vec![Lanes([T::default(); LANES]); rows.len()];
    let selects = rows.len() > DEEPEST_NETWORK && statistic != Statistic::Mode;
    for (y, out) in window.rows().zip(out.chunks_mut(window.width as usize)) {
        for (x, out) in window.columns().step_by(LANES).zip(out.chunks_mut(LANES)) {
            let (mut counts, span) = ([0; LANES], Window::new(x, y, LANES as i64, 1));
            izip!(rows, &mut stack).for_each(|(row, lanes)| fill(row, span, &mut lanes.0, &mut counts));
            if !selects {
                sort_lanes(&mut stack);
            }
            for (lane, (out, count)) in out.iter_mut().zip(counts).enumerate() {
                *out = match selects {
                    true => selected(statistic, count as usize, stack.iter().map(|lanes| lanes.0[lane].to_f64())),
                    false => of_sorted(statistic, count as usize, |rank| stack[rank].0[lane].to_f64()),
                };
            }
        }
    }
}

/// A median or a quantile, which asks for one rank and then for that or the next.
fn selected(statistic: Statistic, count: usize, values: impl Iterator<Item = f64>) -> f64 {
    let state = RefCell::new((values.map(|value| ordered(value.to_bits() as i64)).collect::<Vec<_>>(), 0));
    of_sorted(statistic, count, |rank| {
        let (keys, settled) = &mut *state.borrow_mut();
        if rank >= *settled {
            keys[*settled..].select_nth_unstable(rank - *settled);
            *settled = rank + 1;
        }
        f64::from_bits(ordered(keys[rank]) as u64)
    })
}

#[inline]
pub(in crate::derived) fn of_sorted(statistic: Statistic, count: usize, value: impl Fn(usize) -> f64) -> f64 {
    match statistic {
        _ if count == 0 => f64::NAN,
        Statistic::Quantile(fraction) => {
            let rank = (count - 1) as f64 * fraction;
            between(value(rank.floor() as usize), value(rank.ceil() as usize), rank.fract())
        }
        Statistic::Mode => {
            let (mut best, mut most, mut start) = (0, 0, 0);
            for rank in 0..count {
                start = if value(rank) == value(start) { start } else { rank };
                if rank - start >= most {
                    (best, most) = (rank, rank - start);
                }
            }
            value(best)
        }
        _ => f64::midpoint(value((count - 1) / 2), value(count / 2)),
    }
}

/// It stands for an invalid value. That a valid one may equal it changes no rank.
#[inline(always)]
fn last<T: Pixel>() -> T {
    T::from_f64(f64::INFINITY)
}

/// Puts pixels in the lanes from `first` on, and counts the valid ones. All else will sort last.
#[multiversion(targets("x86_64+avx2"))]
fn fill_lanes<T: Pixel>(
    first: usize,
    pixels: &[T],
    nodata: Option<T>,
    mask: Option<&[u8]>,
    lanes: &mut [T; LANES],
    counts: &mut Counts,
) {
    *lanes = [last(); LANES];
    for (&pixel, &mask, lane, count) in
        izip!(pixels, mask.unwrap_or(&[1; LANES]), &mut lanes[first..], &mut counts[first..])
    {
        let is_valid = pixel.is_valid(nodata) & (mask != 0);
        *count += u32::from(is_valid);
        *lane = if is_valid { pixel } else { last() };
    }
}

/// Batcher's merge exchange compares the same places whatever the values are, so it runs on all lanes at once.
#[multiversion(targets("x86_64+avx2"))]
fn sort_lanes<T: Pixel>(stack: &mut [Lanes<T>]) {
    let half = stack.len().next_power_of_two() / 2;
    let mut bit = half;
    while bit > 0 {
        let (mut span, mut wanted, mut distance) = (half, 0, bit);
        loop {
            let mut index = wanted;
            while index + distance < stack.len() {
                let (low, high) = stack.split_at_mut(index + distance);
                for (low, high) in low[index].0.iter_mut().zip(&mut high[0].0) {
                    // A plain comparison would compile to masked stores, which are slow on AMD.
                    (*low, *high) = (low.least(*high), low.most(*high));
                }
                // The next index whose `bit` is as wanted.
                index = ((index | bit) + 1) & !bit | wanted;
            }
            if span == bit {
                break;
            }
            (distance, span, wanted) = (span - bit, span / 2, bit);
        }
        bit /= 2;
    }
}
