//! Sampling against looking each pixel up.

use geo::Coord;
use proptest::prelude::*;
use sedonaj_kernels::sampling::{Coordinates, Interpolation, Sampler};
use sedonaj_model::geometry::Placement;
use sedonaj_model::{Band, Crs, GeoTransform, Grid, Raster};

use crate::scene::{Scene, assert_close, layouts, scenes, seeded};

fn nearest(scene: &Scene, (x, y): (f64, f64)) -> Option<f64> {
    scene.valid((x.floor() as i64, y.floor() as i64))
}

fn bilinear(scene: &Scene, (x, y): (f64, f64)) -> Option<f64> {
    nearest(scene, (x, y))?;
    let (mut sum, mut weights) = (0.0, 0.0);
    for pixel in crate::scene::pixels(scene.grid) {
        let nearness = |index: i64, at: f64| (1.0 - (index as f64 + 0.5 - at).abs()).max(0.0);
        if let Some(value) = scene.valid(pixel) {
            let weight = nearness(pixel.0, x) * nearness(pixel.1, y);
            (sum, weights) = (sum + value * weight, weights + weight);
        }
    }
    Some(sum / weights)
}

proptest! {
    #![proptest_config(seeded(96))]

    /// Points lie on eighths of a pixel, and so often on its edges and its centre.
    #[test]
    fn values_come_in_the_order_of_the_points(
        scene in scenes(24, 120), layout in layouts(),
        points in prop::collection::vec((-8..200, -8..200, any::<bool>()), 0..60),
    ) {
        let transform = GeoTransform::from_gdal([100.0, 2.0, 0.0, 50.0, 0.0, -4.0]);
        let grid = Grid { width: scene.grid.width, height: scene.grid.height, transform, crs: None };
        let raster = Raster::new(grid, [Band::clone(&scene.plane())]);
        let (mut sampler, mut expected) = (Sampler::default(), Vec::new());
        for (x, y, smooth) in points {
            let at = (f64::from(x) / 8.0, f64::from(y) / 8.0);
            let interpolation = if smooth { Interpolation::Bilinear } else { Interpolation::Nearest };
            sampler.select(&raster, 1, Coordinates::World(None), interpolation).unwrap();
            sampler.push(Some(Coord { x: 100.0 + 2.0 * at.0, y: 50.0 - 4.0 * at.1 }));
            expected.push(if smooth { bilinear(&scene, at) } else { nearest(&scene, at) });
        }
        let mut sampling = sampler.plan().unwrap();
        sampling.take_tasks().iter().for_each(|task| layout.visit(&**task));
        for (found, expected) in itertools::zip_eq(sampling.values(), expected) {
            assert_eq!(!found.is_nan(), expected.is_some());
            expected.inspect(|&expected| assert_close(found, expected));
        }
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    /// Crowds from metres to thousands of kilometres wide: in a UTM zone, over a datum shift, around a pole,
    /// and across the antimeridian in both directions.
    #[test]
    fn a_crowd_falls_into_the_pixels_of_its_exact_transformation(
        site in prop::sample::select(vec![
            (4326, (15.0, 50.0), 1.0, 32633, 10.0),
            (4326, (-2.0, 53.0), 1.0, 27700, 1.0),
            (3031, (0.0, 0.0), 1e5, 4326, 0.01),
            (32660, (830_000.0, 0.0), 1e5, 4326, 0.001),
            (4326, (180.0, 10.0), 1.0, 3857, 30.0),
        ]),
        magnitude in -4.0..1.5, offsets in prop::collection::vec([-1.0..1.0, -1.0..1.0], 600),
    ) {
        let (source, (x, y), unit, target, size) = site;
        let reach: f64 = unit * 10_f64.powf(magnitude);
        let transform = GeoTransform::from_gdal([0.0, size, 0.0, 90.0, 0.0, -size]);
        let grid = Grid { width: 200_000, height: 200_000, transform, crs: Some(Crs::epsg(target)) };
        let placement = Placement::new(&grid, Some(&Crs::epsg(source))).unwrap();
        let mut exact: Vec<_> = offsets.iter().map(|[east, north]: &[f64; 2]| Coord { x: x + east * reach, y: y + north * reach }).collect();
        exact.push(Coord { x: f64::NAN, y: f64::NAN });
        let mut fast = exact.clone();
        placement.points_to_pixels(&mut exact).unwrap();
        placement.points_into_pixels(&mut fast).unwrap();
        let pixel = |at: &Coord| at.x.is_finite().then(|| (at.x.floor(), at.y.floor()));
        itertools::assert_equal(fast.iter().map(pixel), exact.iter().map(pixel));
    }
}
