//! Medians of stacks, with neighbouring values that a narrower type could not tell apart.

use itertools::iproduct;
use sedonaj_kernels::derived::composite::{Row, Statistic, Totals};
use sedonaj_model::step::Series;
use sedonaj_model::{Nodata, Pixel, Tile, Window};

use crate::scene::plane_of;

const ONE: Window = Window { x: 0, y: 0, width: 1, height: 1 };

fn layers<T: Pixel>(values: &[T]) -> Vec<Tile> {
    values.iter().map(|&value| plane_of(&[value], 1, 1).tile(ONE).unwrap()).collect()
}

fn median_of(stack: &[Tile]) -> f64 {
    let series = Series::of(Statistic::Median);
    let rows: Vec<_> = stack.iter().map(|tile| Row { tiles: vec![tile.clone()], time: 0.0 }).collect();
    let mut totals = Totals::new(&series, ONE).unwrap();
    totals.rank(&rows, ONE).unwrap();
    totals.finish().unwrap().pixels::<f64>()[0]
}

#[test]
fn a_median_keeps_the_precision_of_every_type() {
    assert_eq!(median_of(&layers(&[u16::MAX, 3, u16::MAX - 1, u16::MAX])), 65_534.5);
    assert_eq!(median_of(&layers(&[i32::MAX, 0, 16_777_217])), 16_777_217.0);
    assert_eq!(median_of(&layers(&[0.3, 0.1, f64::NAN, 0.2])), 0.2);
    assert_eq!(median_of(&layers(&[16_777_215_f32, f32::NAN, 16_777_216.0])), 16_777_215.5);
    assert_eq!(median_of(&layers(&[f32::MAX, f32::MAX])), f64::from(f32::MAX));
    assert!(median_of(&layers(&[f32::NAN, f32::NAN])).is_nan());
}

#[test]
fn nodata_and_masked_pixels_are_told_from_a_type_s_largest_value() {
    let mut stack = layers(&[u8::MAX, 7, 1, u8::MAX, 2, 5]);
    stack[1].nodata = Some(Nodata::of(7_u8));
    stack[2].mask = layers(&[0_u8]).pop().map(Box::new);
    stack[4].window.x = 1;
    assert_eq!(median_of(&stack), 255.0);
    assert_eq!(median_of(&stack[1..]), 130.0);
    assert_eq!(median_of(&layers(&[f32::INFINITY, f32::NAN, f32::INFINITY, 0.0])), f64::INFINITY);
}

#[test]
fn the_widest_layer_sets_the_precision() {
    let stack: Vec<_> = [layers(&[0_u8, 1]), layers(&[0.1_f64])].into_iter().flatten().collect();
    assert_eq!(median_of(&stack), 0.1);
}

#[test]
fn stacks_of_any_height_are_sorted() {
    for (height, stride) in iproduct!(1..=70_u16, [1, 71, 73, 79, 83, 4001]) {
        // A stride that shares no factor with the height visits each of 0 to height - 1 once.
        let values: Vec<_> = (0..height).rev().map(|layer| u32::from(layer) * stride % u32::from(height)).collect();
        assert_eq!(median_of(&layers(&values)), f64::from(height - 1) / 2.0, "{values:?}");
    }
}
