//! Where a warp takes each pixel from, against PROJ's answer for that pixel alone.

use itertools::Itertools;
use proptest::prelude::*;
use sedonaj_kernels::derived::warp::{Algorithm, Canvas, Mapping, plan};
use sedonaj_model::crs::Transformer;
use sedonaj_model::{Crs, GeoTransform, Grid, Nodata, PixelType};

use crate::scene::{pixels, plane_of, seeded};

proptest! {
    #![proptest_config(seeded(24))]

    /// These grids are symmetric about the equator or a pole, where a patch's errors cancel in its middle.
    #[test]
    fn each_pixel_comes_from_under_its_centre(
        srid in prop::sample::select(vec![3857, 3395, 3832, 6933, 3413, 3031, 8857]),
        (width, height) in (1..48_i64, 1..48_i64),
        (half_width, half_height) in (1e4..9e6_f64, 1e4..7e6_f64),
        west in prop_oneof![Just(0.0), Just(-180.0), Just(20.0)],
    ) {
        let grid = |width, height, transform, srid| {
            Grid { width, height, transform: GeoTransform::from_gdal(transform), crs: Some(Crs::epsg(srid)) }
        };
        let source = grid(180, 90, [west, 2.0, 0.0, 90.0, 0.0, -2.0], 4326);
        let (across, down) = (2.0 * half_width / width as f64, -2.0 * half_height / height as f64);
        let output = grid(width, height, [-half_width, across, 0.0, half_height, 0.0, down], srid);
        let plane = plane_of(&(0..180 * 90).map(f64::from).collect_vec(), 180, 90);

        let window = output.window();
        let mut canvas = Canvas::new(Algorithm::Nearest, window, PixelType::Float64, Some(Nodata::of(f64::NAN))).unwrap();
        for piece in plan(&Mapping::new(&source, &output).unwrap(), Algorithm::Nearest, window).unwrap() {
            canvas.paint(&piece, &plane.tile(piece.source).unwrap()).unwrap();
        }

        let exact = Transformer::new(&Crs::epsg(srid), &Crs::lon_lat()).unwrap();
        for (&found, (column, row)) in canvas.finish().pixels::<f64>().iter().zip(pixels(window)) {
            let (x, y) = output.transform.to_world(column as f64 + 0.5, row as f64 + 0.5);
            let (longitude, latitude) = exact.transform_point(x, y).unwrap().unwrap();
            let (x, y) = source.transform.to_pixel(longitude, latitude);
            let beside = (found % 180.0 + 0.5 - x + 90.0).rem_euclid(180.0) - 90.0;
            let below = (found / 180.0).floor() + 0.5 - y;
            let is_on_pole = latitude.abs() > 89.999;
            assert!((is_on_pole || beside.abs() < 0.55) && below.abs() < 0.55, "{column}, {row} has {found}, not {x}, {y}");
        }
    }
}
