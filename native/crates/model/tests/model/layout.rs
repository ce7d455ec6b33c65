//! Views keep their pixels through the Arrow layout, and sizes follow from metadata alone.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sedonaj_model::layout::{read_rasters, write_rasters};
use sedonaj_model::{Band, GeoTransform, Grid, PixelType, Raster, Source, Window};

fn raster(bands: Vec<Band>, window: Window) -> Raster {
    Raster::new(Grid { width: window.width, height: window.height, transform: GeoTransform::UNIT, crs: None }, bands)
}

fn cube(shape: [i64; 4]) -> Band {
    Band::new(PixelType::UInt16, ["run", "time", "y", "x"].map(Arc::from).into_iter().zip(shape))
}

fn stored(raster: &Raster) -> sedonaj_model::Result<Arc<Raster>> {
    Ok(read_rasters(&write_rasters([None, Some(raster)])?)?.remove(1).unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_stored_view_shows_the_same_pixels(
        shape in [1..4_i64, 1..4_i64, 1..6_i64, 1..6_i64],
        picks in [0..60_i64, 0..60_i64, 0..60_i64, 0..60_i64],
        time_first: bool,
    ) {
        let [run, time, y, x] = std::array::from_fn(|axis| picks[axis] % shape[axis]);
        // Each pixel holds its own position in the source.
        let band = cube(shape).with_data((0..shape.iter().product::<i64>() as u16).collect::<Vec<_>>());
        let window = Window::spanning(x..shape[3], y..shape[2]);
        let once = if time_first { band.sliced(1, time) } else { band.sliced(0, run) };
        let once = stored(&raster(vec![once.cropped(&window)], window)).unwrap();
        let plane = once.bands[0].sliced(0, if time_first { run } else { time });
        let plane = stored(&raster(vec![plane], window)).unwrap().plane(1).unwrap();

        let tile = plane.tile(plane.window()).unwrap();
        for row in 0..window.height {
            let first = ((run * shape[1] + time) * shape[2] + y + row) * shape[3] + x;
            let wanted: Vec<u16> = (first..first + window.width).map(|position| position as u16).collect();
            prop_assert_eq!(tile.row::<u16>(row), &wanted[..]);
        }
    }
}

#[test]
fn an_unloaded_slice_keeps_its_source_region() {
    let window = Window::new(10, 20, 3, 2);
    let band = cube([2, 5, 100, 200])
        .with_source(Source::parse("cube", Some("cubes")))
        .sliced(1, 4)
        .sliced(0, 1)
        .cropped(&window);
    let band = stored(&raster(vec![band], window)).unwrap().bands[0].clone();
    assert_eq!(band.visible_region().start[..], [1, 4, 20, 10]);
    assert_eq!(band.source.as_ref().unwrap().format(), Some("cubes"));
    assert_eq!(band.estimated_bytes().unwrap(), 3 * 2 * 2);
}

#[test]
fn sizes_add_up_over_bands_and_never_overflow() {
    let plane =
        |pixel_type, side| Band::plane(pixel_type, side, side).with_source(Source::parse("plane", Some("planes")));
    let size = |bands, side| raster(bands, Window::new(0, 0, side, side)).estimated_bytes();
    assert_eq!(size(vec![], 10).unwrap(), 0);
    assert_eq!(size(vec![plane(PixelType::UInt8, 10), plane(PixelType::Float64, 10)], 10).unwrap(), 900);
    let error = size(vec![plane(PixelType::Float64, 1 << 40)], 1 << 40).unwrap_err();
    assert!(error.to_string().contains("overflows"), "{error}");
}

#[test]
fn a_band_that_claims_more_than_it_holds_is_refused() {
    let short = Band::plane(PixelType::UInt8, 4, 4).with_data(vec![0_u8; 15]);
    let mut outside = Band::plane(PixelType::UInt8, 4, 4).with_data(vec![0_u8; 16]);
    outside.axes[1].start = 1;
    for (band, fault) in [(short, "15 bytes"), (outside, "leaves the source")] {
        let error = stored(&raster(vec![band], Window::new(0, 0, 4, 4))).unwrap_err();
        assert!(error.to_string().contains(fault), "{error}");
    }
}
