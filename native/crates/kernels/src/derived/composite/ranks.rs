//! Medians, quantiles and modes of each pixel, for which the stacks of many pixels are sorted side by side.

use std::cell::RefCell;

use itertools::izip;
use multiversion::multiversion;
use num_traits::{AsPrimitive, Float};
use sedonaj_model::step::{Aggregate, Instruction, Program};
use sedonaj_model::{PixelType, Result, Window};

use super::{Row, Statistic};
use crate::derived::calc::Machine;
use crate::statistics::between;

const LANES: usize = 64;
/// Over more rows, finding each pixel's ranks by itself is quicker than sorting all lanes together.
const DEEPEST_NETWORK: usize = 1000;

/// Writes the statistic of `window` to `out`. A row may cover only part of it.
pub(super) fn rank(each: &Program, aggregate: &Aggregate, rows: &[Row], window: Window, out: &mut [f64]) -> Result<()> {
    let is_narrow = |pixel_type: PixelType| pixel_type.size() <= 2 || pixel_type == PixelType::Float32;
    // Twice as many singles as doubles fit a vector.
    match each.instructions()[aggregate.of[0]] {
        Instruction::Input(band)
            if rows.iter().all(|row| row.tiles.get(band).is_some_and(|tile| is_narrow(tile.pixel_type))) =>
        {
            rank_as::<f32>(each, aggregate, rows, window, out)
        }
        _ => rank_as::<f64>(each, aggregate, rows, window, out),
    }
}

/// `F` holds every value exactly.
fn rank_as<F: Float + Into<f64> + 'static>(
    each: &Program,
    aggregate: &Aggregate,
    rows: &[Row],
    window: Window,
    out: &mut [f64],
) -> Result<()>
where
    f64: AsPrimitive<F>,
{
    let (mut stack, mut machine) = (vec![[F::zero(); LANES]; rows.len()], Machine::new(each, LANES)?);
    for (y, out) in window.rows().zip(out.chunks_mut(window.width as usize)) {
        for (x, out) in window.columns().step_by(LANES).zip(out.chunks_mut(LANES)) {
            let (mut counts, span) = ([0; LANES], Window::new(x, y, LANES as i64, 1));
            for (row, lanes) in rows.iter().zip(&mut stack) {
                let mut padded;
                let values = match row.evaluate(span, &mut machine) {
                    Some(part) if part == span => machine.values(aggregate.of[0]),
                    part => {
                        padded = [f64::NAN; LANES];
                        if let Some(part) = part {
                            padded[(part.x - x) as usize..][..part.width as usize]
                                .copy_from_slice(machine.values(aggregate.of[0]));
                        }
                        &padded
                    }
                };
                fill_lanes(values.try_into().expect("it is a whole span"), lanes, &mut counts);
            }
            let selects = rows.len() > DEEPEST_NETWORK && aggregate.statistic != Statistic::Mode;
            if !selects {
                sort_lanes(&mut stack);
            }
            for (lane, (out, count)) in out.iter_mut().zip(counts).enumerate() {
                *out = match selects {
                    true => selected(aggregate.statistic, count as usize, stack.iter().map(|lanes| lanes[lane].into())),
                    false => of_sorted(aggregate.statistic, count as usize, |rank| stack[rank][lane].into()),
                };
            }
        }
    }
    Ok(())
}

/// A median or a quantile, which asks for one rank and then for that or the next.
fn selected(statistic: Statistic, count: usize, values: impl Iterator<Item = f64>) -> f64 {
    // Integers in the order of the floats compare faster, and the mapping undoes itself.
    let ordered = |bits: i64| bits ^ ((bits >> 63) as u64 >> 1) as i64;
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

/// Counts the valid values, and makes the others sort last.
#[multiversion(targets("x86_64+avx2"))]
fn fill_lanes<F: Float + 'static>(values: &[f64; LANES], lanes: &mut [F; LANES], counts: &mut [u64; LANES])
where
    f64: AsPrimitive<F>,
{
    for (&value, lane, count) in izip!(values, lanes, counts) {
        *count += u64::from(!value.is_nan());
        *lane = if value.is_nan() { f64::INFINITY } else { value }.as_();
    }
}

/// Batcher's merge exchange compares the same places whatever the values are, so it runs on all lanes at once.
#[multiversion(targets("x86_64+avx2"))]
fn sort_lanes<F: Float>(stack: &mut [[F; LANES]]) {
    let half = stack.len().next_power_of_two() / 2;
    let mut bit = half;
    while bit > 0 {
        let (mut span, mut wanted, mut distance) = (half, 0, bit);
        loop {
            let mut index = wanted;
            while index + distance < stack.len() {
                let (low, high) = stack.split_at_mut(index + distance);
                for (low, high) in low[index].iter_mut().zip(&mut high[0]) {
                    // A plain comparison would compile to masked stores, which are slow on AMD.
                    (*low, *high) = (low.min(*high), low.max(*high));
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
