//! Slope and aspect of planes that are tilted by known angles.

use itertools::{Itertools, iproduct};
use sedonaj_kernels::derived::terrain::{Ground, Measure, measure};
use sedonaj_model::{GeoTransform, Window};

use crate::scene::{pixels, plane_of};

const GRID: Window = Window { x: 0, y: 0, width: 3, height: 3 };

fn tilted(east: f64, north: f64) -> Vec<f64> {
    pixels(GRID).map(|(column, row)| east * (column - 1) as f64 + north * (1 - row) as f64).collect_vec()
}

fn at_centre(heights: &[f64], wanted: Measure) -> f64 {
    let tile = plane_of(heights, 3, 3).tile(GRID).unwrap();
    measure(&tile, Window::new(1, 1, 1, 1), wanted, &Ground::flat(GeoTransform::UNIT)).unwrap().pixels()[0]
}

#[test]
fn every_steepness_in_every_direction() {
    for (step, turn) in iproduct!(1..180, 0..73) {
        let (rise, bearing) = ((f64::from(step) / 2.0).to_radians().tan(), 2.5 + f64::from(turn) * 4.9);
        let heights = tilted(-rise * bearing.to_radians().sin(), -rise * bearing.to_radians().cos());
        let (slope, aspect) = (at_centre(&heights, Measure::Slope), at_centre(&heights, Measure::Aspect));
        assert!((slope - f64::from(step) / 2.0).abs() < 1e-11, "{slope} is not {step} half degrees");
        assert!((aspect - bearing).abs() < 1e-11, "{aspect} is not {bearing}");
    }
}

#[test]
fn the_points_of_the_compass_are_exact() {
    let rises = [(0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1)];
    let aspects = rises.map(|(east, north)| at_centre(&tilted(east.into(), north.into()), Measure::Aspect));
    assert_eq!(aspects, [0.0, 45.0, 90.0, 135.0, 180.0, 225.0, 270.0, 315.0]);
    assert_eq!(at_centre(&tilted(0.0, 0.0), Measure::Slope), 0.0);
    assert!(at_centre(&tilted(0.0, 0.0), Measure::Aspect).is_nan());
}

#[test]
fn any_of_the_nine_heights_being_invalid_spoils_the_pixel() {
    for (place, wanted) in iproduct!(0..9, [Measure::Slope, Measure::Aspect]) {
        let mut heights = tilted(1.0, 2.0);
        heights[place] = f64::NAN;
        assert!(at_centre(&heights, wanted).is_nan(), "{wanted:?} without height {place}");
    }
}
