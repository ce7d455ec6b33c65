//! Traced regions against a flood fill.

use std::collections::BTreeSet;

use geo::{Area, Polygon};
use itertools::Itertools;
use proptest::prelude::*;
use sedonaj_kernels::vectorize::{Invalid, plane_values, regions};
use sedonaj_model::GeoTransform;
use sedonaj_model::geometry::from_wkb;

use crate::scene::{Scene, assert_close, holds_centre, layouts, pixels, scenes, seeded};

fn flood(scene: &Scene, seed: (i64, i64)) -> BTreeSet<(i64, i64)> {
    let (mut region, mut open) = (BTreeSet::new(), vec![seed]);
    while let Some((x, y)) = open.pop() {
        let inside = scene.grid.columns().contains(&x) && scene.grid.rows().contains(&y);
        if inside && scene.valid((x, y)) == scene.valid(seed) && region.insert((x, y)) {
            open.extend([(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]);
        }
    }
    region
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn each_region_is_one_simple_polygon(scene in prop_oneof![scenes(14, 2), scenes(8, 6)], layout in layouts()) {
        let (mut polygons, identity) = (Vec::new(), GeoTransform::from_gdal([0.0, 1.0, 0.0, 0.0, 0.0, 1.0]));
        layout.run(regions(scene.plane())).trace(&identity, &mut |wkb, value| {
            polygons.push((Polygon::try_from(from_wkb(wkb).unwrap()).unwrap(), value));
        });
        let mut left: BTreeSet<_> = pixels(scene.grid).filter(|&pixel| scene.valid(pixel).is_some()).collect();
        for (polygon, value) in polygons {
            let inside: BTreeSet<_> = pixels(scene.grid).filter(|&pixel| holds_centre(&polygon, pixel)).collect();
            let seed = *inside.first().unwrap();
            assert_eq!(inside, flood(&scene, seed));
            assert_eq!(polygon.unsigned_area(), inside.len() as f64);
            assert_close(value, scene.valid(seed).unwrap());
            for ring in polygon.interiors().iter().chain([polygon.exterior()]) {
                assert!(ring.0[1..].iter().map(|at| (at.x as i64, at.y as i64)).all_unique(), "{ring:?} touches itself");
            }
            assert!(inside.iter().all(|pixel| left.remove(pixel)));
        }
        assert!(left.is_empty());
    }

    #[test]
    fn values_come_row_by_row(scene in scenes(30, 12), layout in layouts()) {
        let stored = layout.run(plane_values(scene.plane(), scene.grid, Invalid::AsStored));
        let valid = layout.run(plane_values(scene.plane(), scene.grid, Invalid::AsNan));
        for (index, pixel) in pixels(scene.grid).enumerate() {
            assert_close(stored[index], scene.stored(pixel));
            assert_close(valid[index], scene.valid(pixel).unwrap_or(f64::NAN));
        }
    }
}
