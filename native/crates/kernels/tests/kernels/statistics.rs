//! Statistics, for any pixel type, view, block layout and order of arrival, against a loop over pixels.

use std::sync::Arc;

use geo::Polygon;
use itertools::Itertools;
use proptest::prelude::*;
use sedonaj_kernels::selection::{Rule, Selection};
use sedonaj_kernels::statistics::Statistic::{self, *};
use sedonaj_kernels::statistics::{
    Needs, Population, coverage_summary, histogram, quantiles, summary, valid_box, value_counts,
};
use sedonaj_model::{Nodata, Window};

use crate::scene::{
    Layout, Scene, assert_close, covered, holds_centre, layouts, pixels, plane_of, scenes, seeded, stars,
};

const ALL: [Statistic; 11] =
    [Count, Sum, Mean, Median, Quantile(0.9), Mode, PopulationStddev, SampleStddev, SampleVariance, Min, Max];

fn population(scene: &Scene, zone: Option<&Polygon>, rule: Rule) -> Population {
    let zone = zone.map(|zone| Arc::new(Selection::in_pixels(&zone.clone().into(), scene.grid, rule)));
    Population::new(scene.plane(), zone)
}

fn sorted_values(scene: &Scene, zone: Option<&Polygon>) -> Vec<f64> {
    let inside = pixels(scene.grid).filter(|&pixel| zone.is_none_or(|zone| holds_centre(zone, pixel)));
    inside.filter_map(|pixel| scene.valid(pixel)).sorted_by(f64::total_cmp).collect()
}

fn plainly(sorted: &[f64], statistic: Statistic) -> f64 {
    let (count, sum) = (sorted.len() as f64, sorted.iter().sum::<f64>());
    let squares: f64 = sorted.iter().map(|value| (value - sum / count).powi(2)).sum();
    match statistic {
        Count => count,
        Sum => sum,
        _ if sorted.is_empty() => f64::NAN,
        Mean => sum / count,
        Median => (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0,
        Mode => sorted.chunk_by(|a, b| a == b).max_by_key(|equal| equal.len()).unwrap()[0],
        PopulationStddev => (squares / count).sqrt(),
        SampleStddev => plainly(sorted, SampleVariance).sqrt(),
        SampleVariance if count == 1.0 => 0.0,
        SampleVariance => squares / (count - 1.0),
        Quantile(share) => {
            let place = share * (count - 1.0);
            let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
            below + (above - below) * place.fract()
        }
        Min => sorted[0],
        Max => sorted[sorted.len() - 1],
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn each_statistic_alone_and_with_the_others(scene in scenes(70, 120), zone in prop::option::of(stars(40.0)), layout in layouts()) {
        let (population, values) = (population(&scene, zone.as_ref(), Rule::Centre), sorted_values(&scene, zone.as_ref()));
        let together = layout.run(summary(&population, Needs::of(ALL)));
        for statistic in ALL {
            assert_close(together.get(statistic), plainly(&values, statistic));
            assert_close(layout.run(summary(&population, statistic.needs())).get(statistic), plainly(&values, statistic));
        }
    }

    #[test]
    fn invalid_pixels_count_when_asked_for(scene in scenes(20, 12), layout in layouts()) {
        let population = Population { only_valid: false, ..population(&scene, None, Rule::Centre) };
        let found = layout.run(summary(&population, Sum.needs()));
        assert_eq!(found.get(Count), scene.grid.pixels() as f64);
        assert_close(found.get(Sum), pixels(scene.grid).map(|pixel| scene.stored(pixel)).sum());
    }

    #[test]
    fn counts_quantiles_and_histogram(
        scene in scenes(50, 120), zone in prop::option::of(stars(30.0)), layout in layouts(),
        fraction in 0.0..1.0, edges in prop::collection::btree_set(0..130, 2..8),
    ) {
        let (population, values) = (population(&scene, zone.as_ref(), Rule::Centre), sorted_values(&scene, zone.as_ref()));
        let counts = values.chunk_by(|a, b| a == b).map(|equal| (equal[0], equal.len() as f64)).collect_vec();
        assert_eq!(*layout.run(value_counts(&population)), counts);

        let found = layout.run(quantiles(&population, &[0.0, fraction, 1.0]));
        assert_eq!(found.is_none(), values.is_empty());
        for (found, fraction) in found.into_iter().flatten().zip([0.0, fraction, 1.0]) {
            let rank = fraction * (values.len() - 1) as f64;
            assert_close(found, values[rank as usize] * (1.0 - rank.fract()) + values[rank.ceil() as usize] * rank.fract());
        }

        let edges = edges.into_iter().map(f64::from).collect_vec();
        let holds = |bin: &[f64], value: f64| bin[0] <= value && (value < bin[1] || (value == bin[1] && Some(&value) == edges.last()));
        let bins = edges.windows(2).map(|bin| values.iter().filter(|&&value| holds(bin, value)).count() as i64).collect_vec();
        assert_eq!(layout.run(histogram(&population, &edges)), bins);
    }

    #[test]
    fn coverage_weighs_by_area_and_weight(scene in scenes(30, 120), zone in stars(20.0), weighted: bool, layout in layouts()) {
        let population = population(&scene, Some(&zone), Rule::Coverage);
        let weight = |(column, row): (i64, i64)| if (column + row) % 7 == 0 { f64::NAN } else { 1.0 + (column % 3) as f64 };
        let weights = plane_of(&pixels(scene.grid).map(weight).collect_vec(), scene.grid.width, scene.grid.height);
        let term = |pixel| Some((scene.valid(pixel)?, covered(&zone, pixel) * if weighted { weight(pixel) } else { 1.0 }));
        let terms = pixels(scene.grid).filter_map(term).filter(|(_, weight)| *weight > 1e-9).collect_vec();
        let total = |of: &dyn Fn(f64) -> f64| terms.iter().map(|&(value, weight)| of(value) * weight).sum::<f64>();
        let (count, sum) = (total(&|_| 1.0), total(&|value| value));

        let found = layout.run(coverage_summary(&population, weighted.then(|| Arc::new(weights))));
        assert_close(found.get(Count), count);
        assert_close(found.get(Sum), sum);
        assert_close(found.get(PopulationStddev), (total(&|value| (value - sum / count).powi(2)) / count).sqrt());
        assert_close(found.get(Min), terms.iter().map(|term| term.0).fold(f64::NAN, f64::min));
        assert_close(found.get(Max), terms.iter().map(|term| term.0).fold(f64::NAN, f64::max));
        if !weighted {
            for &(value, found) in layout.run(value_counts(&population)).iter() {
                assert_close(found, total(&|other| f64::from(other == value)));
            }
        }
    }

    #[test]
    fn the_valid_box_is_the_smallest(scene in scenes(5, 6), layout in layouts()) {
        let valid = pixels(scene.grid).filter(|&pixel| scene.valid(pixel).is_some());
        let expected = valid.map(|(column, row)| Window::new(column, row, 1, 1)).reduce(|a, b| a.union(&b));
        assert_eq!(layout.run(valid_box(&population(&scene, None, Rule::Centre))), expected);
    }

    #[test]
    fn the_order_of_arrival_changes_no_bit(values in prop::collection::vec(-1e9..1e9, 1600), layout in layouts(), order: u64) {
        let population = Population::new(Arc::new(plane_of::<f64>(&values, 40, 40)), None);
        let [a, b] = [layout, Layout { order, ..layout }].map(|layout| layout.run(summary(&population, SampleVariance.needs())));
        assert_eq!((a.get(Sum), a.get(SampleVariance)), (b.get(Sum), b.get(SampleVariance)));
    }

    #[test]
    fn a_small_spread_survives_a_large_mean(layout in layouts()) {
        let values = (0..1600).map(|index| 1e15 + f64::from(index % 2)).collect_vec();
        let population = Population::new(Arc::new(plane_of(&values, 40, 40)), None);
        assert_close(layout.run(summary(&population, PopulationStddev.needs())).get(PopulationStddev), 0.5);
    }
}

#[test]
fn a_lone_invalid_pixel_is_left_out_anywhere_in_a_long_row() {
    let layout = Layout { block: [1, 5000], pays_per_pixel: false, order: 1 };
    for (place, invalid) in [0, 2047, 2048, 4200, 4999].into_iter().cartesian_product([-1.0, f32::NAN]) {
        let values = (0..5000).map(|at| if at == place { invalid } else { at as f32 }).collect_vec();
        let plane = plane_of(&values, 5000, 1).with_nodata(Some(Nodata::of(-1.0_f32)));
        let found = layout.run(summary(&Population::new(Arc::new(plane), None), Sum.needs()));
        assert_eq!((found.get(Count), found.get(Sum)), (4999.0, f64::from(4999 * 2500 - place)));
    }
}

#[test]
fn sums_of_extreme_integers_are_exact() {
    let layout = Layout { block: [300, 300], pays_per_pixel: false, order: 1 };
    let planes = [
        (plane_of(&vec![u8::MAX; 90_000], 300, 300), 255.0),
        (plane_of(&vec![u16::MAX; 90_000], 300, 300), 65_535.0),
        (plane_of(&vec![i16::MIN; 90_000], 300, 300), -32_768.0),
        (plane_of(&vec![u32::MAX; 90_000], 300, 300), 4_294_967_295.0),
    ];
    for (plane, value) in planes {
        assert_eq!(
            layout.run(summary(&Population::new(Arc::new(plane), None), Sum.needs())).get(Sum),
            value * 90_000.0
        );
    }
}
