//! Sampling against looking each pixel up.

use geo::Coord;
use proptest::prelude::*;
use sedonaj_raster::sampling::{Coordinates, Interpolation, Sampler};
use sedonaj_raster::{Band, GeoTransform, Grid, Raster};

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
        let sampling = sampler.plan().unwrap();
        sampling.tasks().iter().for_each(|task| layout.visit(&**task));
        for (found, expected) in itertools::zip_eq(sampling.values(), expected) {
            assert_eq!(found.is_some(), expected.is_some());
            assert_close(found.unwrap_or(0.0), expected.unwrap_or(0.0));
        }
    }
}
