//! Bilinear warping at any angle and near any scale, against the formula for each pixel.

use proptest::prelude::*;
use sedonaj_kernels::derived::warp::{Algorithm, Canvas, Mapping, plan};
use sedonaj_model::{GeoTransform, Grid, Nodata, PixelType, Window};

use crate::scene::{assert_close, pixels, plane_of, seeded};

const SIDE: i64 = 120;

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn bilinear_blends_the_four_nearest_pixels(
        values in prop::collection::vec(0.0..100.0_f64, (SIDE * SIDE) as usize),
        scale in prop_oneof![Just(1.0), 0.9..1.04, 0.2..1.0],
        angle in prop_oneof![Just(0.0), -0.1..0.1, 0.0..6.3_f64],
        width in 1..80_i64,
    ) {
        let grid = |width, height, transform| Grid { width, height, transform: GeoTransform::from_gdal(transform), crs: None };
        let (cos, sin, half) = (scale * angle.cos(), scale * angle.sin(), width as f64 / 2.0);
        let source = grid(SIDE, SIDE, [0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
        let output = grid(width, 5, [60.3 - half * cos, cos, -sin, 59.6 - half * sin, sin, cos]);

        let (plane, window) = (plane_of(&values, SIDE, SIDE), output.window());
        let mut canvas = Canvas::new(Algorithm::Bilinear, window, PixelType::Float64, Some(Nodata::of(f64::NAN))).unwrap();
        for piece in plan(&Mapping::new(&source, &output).unwrap(), Algorithm::Bilinear, window).unwrap() {
            canvas.paint(&piece, &plane.tile(piece.source).unwrap()).unwrap();
        }

        for (&found, (column, row)) in canvas.finish().pixels::<f64>().iter().zip(pixels(window)) {
            let (x, y) = output.transform.to_world(column as f64 + 0.5, row as f64 + 0.5);
            let weight = |at: f64, index: i64| (1.0 - (at - 0.5 - index as f64).abs()).max(0.0);
            let near = pixels(Window::new(x as i64 - 1, y as i64 - 1, 3, 3));
            let terms = near.map(|(column, row)| weight(x, column) * weight(y, row) * values[(row * SIDE + column) as usize]);
            assert_close(found, terms.sum());
        }
    }
}
