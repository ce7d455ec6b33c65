//! What an instruction can do.

use itertools::izip;
use multiversion::multiversion;
use sedonaj_model::step::{Binary, Unary};

#[inline(always)]
fn truth(value: bool) -> f64 {
    if value { 1.0 } else { 0.0 }
}

#[inline(always)]
fn map(a: &[f64], out: &mut [f64], operator: impl Fn(f64) -> f64) {
    for (out, &a) in out.iter_mut().zip(a) {
        *out = operator(a);
    }
}

#[inline(always)]
fn combine(a: &[f64], b: &[f64], out: &mut [f64], operator: impl Fn(f64, f64) -> f64) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        *out = operator(a, b);
    }
}

/// [`combine`] for an operator that would not pass a NULL on by itself.
#[inline(always)]
fn combine_known(a: &[f64], b: &[f64], out: &mut [f64], operator: impl Fn(f64, f64) -> f64) {
    combine(a, b, out, |a, b| if a.is_nan() | b.is_nan() { f64::NAN } else { operator(a, b) });
}

#[inline(always)]
fn combine_bits(a: &[f64], b: &[f64], out: &mut [f64], operator: impl Fn(i64, i64) -> i64) {
    combine_known(a, b, out, |a, b| operator(a as i64, b as i64) as f64);
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn unary(operator: Unary, a: &[f64], out: &mut [f64]) {
    match operator {
        Unary::Negate => map(a, out, |a| -a),
        Unary::Not => map(a, out, |a| 1.0 - a),
        Unary::IsNull => map(a, out, |a| truth(a.is_nan())),
        Unary::Single => map(a, out, |a| f64::from(a as f32)),
        Unary::Signum => map(a, out, |a| if a == 0.0 { 0.0 } else { a.signum() }),
        Unary::Degrees => map(a, out, f64::to_degrees),
        Unary::Radians => map(a, out, f64::to_radians),
        Unary::Abs => map(a, out, f64::abs),
        Unary::Sqrt => map(a, out, f64::sqrt),
        Unary::Cbrt => map(a, out, libm::cbrt),
        Unary::Floor => map(a, out, f64::floor),
        Unary::Ceil => map(a, out, f64::ceil),
        Unary::Trunc => map(a, out, f64::trunc),
        Unary::Round => map(a, out, f64::round),
        Unary::Exp => map(a, out, libm::exp),
        Unary::Ln => map(a, out, libm::log),
        Unary::Log2 => map(a, out, libm::log2),
        Unary::Log10 => map(a, out, libm::log10),
        Unary::Sin => map(a, out, libm::sin),
        Unary::Cos => map(a, out, libm::cos),
        Unary::Tan => map(a, out, libm::tan),
        Unary::Asin => map(a, out, libm::asin),
        Unary::Acos => map(a, out, libm::acos),
        Unary::Atan => map(a, out, libm::atan),
        Unary::Sinh => map(a, out, libm::sinh),
        Unary::Cosh => map(a, out, libm::cosh),
        Unary::Tanh => map(a, out, libm::tanh),
        Unary::Asinh => map(a, out, libm::asinh),
        Unary::Acosh => map(a, out, libm::acosh),
        Unary::Atanh => map(a, out, libm::atanh),
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn binary(operator: Binary, a: &[f64], b: &[f64], out: &mut [f64]) {
    match operator {
        Binary::Add => combine(a, b, out, |a, b| a + b),
        Binary::Subtract => combine(a, b, out, |a, b| a - b),
        Binary::Multiply => combine(a, b, out, |a, b| a * b),
        Binary::Divide => combine(a, b, out, |a, b| a / b),
        Binary::Remainder => combine(a, b, out, |a, b| a % b),
        Binary::Power => combine_known(a, b, out, libm::pow),
        Binary::Atan2 => combine(a, b, out, libm::atan2),
        Binary::Equal => combine_known(a, b, out, |a, b| truth(a == b)),
        Binary::Less => combine_known(a, b, out, |a, b| truth(a < b)),
        Binary::LessOrEqual => combine_known(a, b, out, |a, b| truth(a <= b)),
        Binary::And => combine(a, b, out, |a, b| if (a == 0.0) | (b == 0.0) { 0.0 } else { a * b }),
        Binary::Or => combine(a, b, out, |a, b| if (a == 1.0) | (b == 1.0) { 1.0 } else { a + b }),
        Binary::BitAnd => combine_bits(a, b, out, |a, b| a & b),
        Binary::BitOr => combine_bits(a, b, out, |a, b| a | b),
        Binary::BitXor => combine_bits(a, b, out, |a, b| a ^ b),
        Binary::ShiftLeft => combine_bits(a, b, out, |a, b| a.wrapping_shl(b as u32)),
        Binary::ShiftRight => combine_bits(a, b, out, |a, b| a.wrapping_shr(b as u32)),
        Binary::Minimum => combine_known(a, b, out, f64::min),
        Binary::Maximum => combine_known(a, b, out, f64::max),
        Binary::Least => combine(a, b, out, f64::min),
        Binary::Greatest => combine(a, b, out, f64::max),
        Binary::Coalesce => combine(a, b, out, |a, b| if a.is_nan() { b } else { a }),
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn select(when: &[f64], then: &[f64], otherwise: &[f64], out: &mut [f64]) {
    for (out, &when, &then, &otherwise) in izip!(out, when, then, otherwise) {
        *out = if when == 1.0 { then } else { otherwise };
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn keep_finite(values: &[f64], out: &mut [f64]) {
    map(values, out, |value| if value.is_finite() { value } else { f64::NAN });
}
