//! The statistics that take one row at a time, into a few planes of state.

use itertools::izip;
use multiversion::multiversion;

use super::Statistic;

pub(super) const MOST_PLANES: usize = 6;
/// Some pixels of each plane. Those that a statistic lacks are empty.
pub(super) type State<'a> = [&'a mut [f64]; MOST_PLANES];

/// How many planes, and what they all hold at first.
pub(super) fn planes(statistic: Statistic) -> (usize, f64) {
    use Statistic::*;
    match statistic {
        Count => (1, 0.0),
        Min | Max | First | Last | Median | Quantile(_) | Mode => (1, f64::NAN),
        ArgMax | ArgMin => (2, f64::NAN),
        Sum | Mean | LongestRun => (2, 0.0),
        Stddev | Variance | SampleStddev | SampleVariance => (3, 0.0),
        Slope | Intercept => (5, 0.0),
        Correlation | R2 => (6, 0.0),
    }
}

#[inline(always)]
fn or(value: f64, otherwise: f64) -> f64 {
    if value.is_nan() { otherwise } else { value }
}

#[inline(always)]
fn one_if(holds: bool) -> f64 {
    if holds { 1.0 } else { 0.0 }
}

/// Spreads follow Welford's update, which stays accurate where the mean dwarfs them.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn add(statistic: Statistic, ys: &[f64], xs: &[f64], state: State) {
    use Statistic::*;
    let [first, second, third, fourth, fifth, sixth] = state;
    match statistic {
        Median | Quantile(_) | Mode => {}
        Count => izip!(ys, first).for_each(|(y, count)| *count += one_if(!y.is_nan())),
        Min => izip!(ys, first).for_each(|(&y, least)| *least = least.min(y)),
        Max => izip!(ys, first).for_each(|(&y, most)| *most = most.max(y)),
        First => izip!(ys, first).for_each(|(&y, kept)| *kept = or(*kept, y)),
        Last => izip!(ys, first).for_each(|(&y, kept)| *kept = or(y, *kept)),
        Sum | Mean => {
            for (&y, count, sum) in izip!(ys, first, second) {
                (*count, *sum) = (*count + one_if(!y.is_nan()), *sum + or(y, 0.0));
            }
        }
        ArgMax | ArgMin => {
            let sign = if statistic == ArgMax { 1.0 } else { -1.0 };
            for (&y, &x, kept, best) in izip!(ys, xs, first, second) {
                let wins = !y.is_nan() & !x.is_nan() & (best.is_nan() | (sign * x > *best));
                (*kept, *best) = if wins { (y, sign * x) } else { (*kept, *best) };
            }
        }
        LongestRun => {
            for (&y, &counts, longest, run) in izip!(ys, xs, first, second) {
                *run = if counts == 1.0 { (*run + 1.0) * one_if(y == 1.0) } else { *run };
                *longest = longest.max(*run);
            }
        }
        Stddev | Variance | SampleStddev | SampleVariance => {
            for (&y, count, mean, squares) in izip!(ys, first, second, third) {
                *count += one_if(!y.is_nan());
                let y = or(y, *mean);
                let deviation = y - *mean;
                *mean += deviation / count.max(1.0);
                *squares += deviation * (y - *mean);
            }
        }
        Slope | Intercept | Correlation | R2 => {
            for (&y, &x, &count, &mean, squares) in izip!(ys, xs, &*first, &*second, sixth) {
                let deviation = if x.is_nan() | y.is_nan() { 0.0 } else { y - mean };
                *squares += deviation * deviation * (count / (count + 1.0));
            }
            for (&y, &x, count, mean_y, mean_x, squares_x, products) in
                izip!(ys, xs, first, second, third, fourth, fifth)
            {
                let is_pair = !x.is_nan() & !y.is_nan();
                let (dy, dx) = if is_pair { (y - *mean_y, x - *mean_x) } else { (0.0, 0.0) };
                let share = 1.0 / (*count + 1.0);
                let rest = dx * (*count * share);
                (*mean_y, *mean_x) = (*mean_y + dy * share, *mean_x + dx * share);
                (*squares_x, *products) = (*squares_x + rest * dx, *products + rest * dy);
                *count += one_if(is_pair);
            }
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn finish(statistic: Statistic, state: State, out: &mut [f64]) {
    use Statistic::*;
    let [first, second, third, fourth, fifth, sixth] = state.map(|plane| &*plane);
    match statistic {
        Sum => {
            izip!(out, first, second).for_each(|(out, &count, &sum)| *out = if count == 0.0 { f64::NAN } else { sum })
        }
        Mean => izip!(out, first, second).for_each(|(out, count, sum)| *out = sum / count),
        Stddev | Variance | SampleStddev | SampleVariance => {
            let spent = one_if(matches!(statistic, SampleStddev | SampleVariance));
            for (out, &count, squares) in izip!(out, first, third) {
                let variance = if count > spent { squares / (count - spent) } else { f64::NAN };
                *out = if matches!(statistic, Stddev | SampleStddev) { variance.sqrt() } else { variance };
            }
        }
        Slope => izip!(out, fourth, fifth).for_each(|(out, squares_x, products)| *out = products / squares_x),
        Intercept => {
            for (out, mean_y, mean_x, squares_x, products) in izip!(out, second, third, fourth, fifth) {
                *out = mean_y - mean_x * products / squares_x;
            }
        }
        Correlation => {
            for (out, squares_x, products, squares_y) in izip!(out, fourth, fifth, sixth) {
                *out = (products / (squares_x.sqrt() * squares_y.sqrt())).clamp(-1.0, 1.0);
            }
        }
        R2 => {
            for (out, &squares_x, products, &squares_y) in izip!(out, fourth, fifth, sixth) {
                let is_flat = squares_y == 0.0 && squares_x > 0.0;
                *out = if is_flat { 1.0 } else { (products / squares_x * products / squares_y).clamp(0.0, 1.0) };
            }
        }
        _ => out.copy_from_slice(first),
    }
}
