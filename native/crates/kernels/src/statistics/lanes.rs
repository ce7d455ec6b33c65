//! Loops over a run of valid values, shaped so that the compiler vectorises them.

use sedonaj_model::Pixel;

/// Floating-point addition may not be reordered, so independent sums are spelt out.
const LANES: usize = 16;

/// A pixel type, with the cheapest sum that is exact for integers.
pub(super) trait Summand: Pixel {
    /// Of at most one run: an integer type gives the first, a floating-point type the second.
    fn total(values: &[Self]) -> (i128, f64);

    /// The least and the greatest of at least one value.
    fn extremes(values: &[Self]) -> (Self, Self);
}

macro_rules! integer_summands {
    ($($rust:ty => $sum:ty),*) => {$(
        impl Summand for $rust {
            #[inline(always)]
            fn total(values: &[Self]) -> (i128, f64) {
                (values.iter().fold(0, |sum: $sum, &value| sum + <$sum>::from(value)).into(), 0.0)
            }

            #[inline(always)]
            fn extremes(values: &[Self]) -> (Self, Self) {
                values.iter().fold((Self::MAX, Self::MIN), |(least, most), &value| (least.min(value), most.max(value)))
            }
        }
    )*};
}

macro_rules! float_summands {
    ($($rust:ty),*) => {$(
        impl Summand for $rust {
            #[inline(always)]
            fn total(values: &[Self]) -> (i128, f64) {
                (0, sum(values, f64::from))
            }

            #[inline(always)]
            fn extremes(values: &[Self]) -> (Self, Self) {
                (
                    fold(values, values[0], |value| value, |a, b| if b < a { b } else { a }),
                    fold(values, values[0], |value| value, |a, b| if b > a { b } else { a }),
                )
            }
        }
    )*};
}

integer_summands!(u8 => u32, i8 => i32, u16 => u32, i16 => i32, u32 => u64, i32 => i64, u64 => i128, i64 => i128);
float_summands!(f32, f64);

#[inline(always)]
fn fold<T: Copy, A: Copy>(values: &[T], start: A, term: impl Fn(T) -> A, join: impl Fn(A, A) -> A) -> A {
    let (groups, rest) = values.as_chunks::<LANES>();
    let mut lanes = [start; LANES];
    for group in groups {
        for lane in 0..LANES {
            lanes[lane] = join(lanes[lane], term(group[lane]));
        }
    }
    rest.iter().fold(joined(lanes, &join), |all, &value| join(all, term(value)))
}

#[inline(always)]
fn joined<A: Copy>(mut lanes: [A; LANES], join: impl Fn(A, A) -> A) -> A {
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = join(lanes[lane], lanes[lane + half]);
        }
    }
    lanes[0]
}

#[inline(always)]
pub(super) fn sum<T: Copy>(values: &[T], term: impl Fn(T) -> f64) -> f64 {
    fold(values, 0.0, term, |a, b| a + b)
}

#[inline(always)]
pub(super) fn weighted_sum(values: &[f64], weights: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let ((groups, rest), (weight_groups, last_weights)) = (values.as_chunks::<LANES>(), weights.as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (group, weights) in groups.iter().zip(weight_groups) {
        for lane in 0..LANES {
            lanes[lane] += weights[lane] * term(group[lane]);
        }
    }
    let rest = rest.iter().zip(last_weights).map(|(&value, weight)| weight * term(value));
    rest.fold(joined(lanes, |a, b| a + b), |sum, term| sum + term)
}
