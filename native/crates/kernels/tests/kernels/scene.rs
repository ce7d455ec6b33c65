//! Random planes and zones, and a stand-in for the block reader.

use std::sync::Arc;

use geo::{Coord, LineString, Polygon};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sedonaj_model::{Band, BlockTask, Cut, Nodata, Outcome, Pixel, PixelBuffer, PixelType, Window, with_pixel_type};

pub const NODATA: f64 = 3.0;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A plane of whole numbers that every pixel type holds.
#[derive(Clone, Debug)]
pub struct Scene {
    pub grid: Window,
    pixel_type: PixelType,
    stored: Vec<f64>,
    has_nodata: bool,
    mask: Option<Vec<u8>>,
    /// Whether the band is a view that reads its source backward on both axes.
    reversed: bool,
}

/// Values lie below `levels`. In a floating-point type, 5 is stored as NaN.
pub fn scenes(longest: i64, levels: u8) -> impl Strategy<Value = Scene> {
    let types = prop::sample::select(PixelType::all().collect::<Vec<_>>());
    (1..=longest, 1..=longest, types, any::<[bool; 2]>()).prop_flat_map(
        move |(width, height, pixel_type, [has_nodata, reversed])| {
            let grid = Window::new(0, 0, width, height);
            let value = (0..levels)
                .prop_map(move |level| if level == 5 && pixel_type.is_float() { f64::NAN } else { level.into() });
            let mask = prop::option::of(prop::collection::vec(0..6_u8, grid.pixels()));
            (prop::collection::vec(value, grid.pixels()), mask).prop_map(move |(stored, mask)| Scene {
                grid,
                pixel_type,
                stored,
                has_nodata,
                mask,
                reversed,
            })
        },
    )
}

impl Scene {
    pub fn plane(&self) -> Arc<Band> {
        let Window { width, height, .. } = self.grid;
        let mut band = with_pixel_type!(self.pixel_type, T => {
            let mut pixels: Vec<T> = self.stored.iter().map(|&value| T::from_f64(value)).collect();
            if self.reversed {
                pixels.reverse();
            }
            plane_of(&pixels, width, height).with_nodata(self.has_nodata.then(|| Nodata::of(T::from_f64(NODATA))))
        });
        if self.reversed {
            band.axes.iter_mut().for_each(|axis| (axis.start, axis.step) = (axis.length - 1, -1));
        }
        band.mask = self.mask.as_ref().map(|mask| Arc::new(plane_of(mask, width, height)));
        Arc::new(band)
    }

    pub fn stored(&self, (column, row): (i64, i64)) -> f64 {
        self.stored[(row * self.grid.width + column) as usize]
    }

    pub fn valid(&self, (column, row): (i64, i64)) -> Option<f64> {
        if !self.grid.columns().contains(&column) || !self.grid.rows().contains(&row) {
            return None;
        }
        let value = self.stored((column, row));
        let masked = self.mask.as_ref().is_some_and(|mask| mask[(row * self.grid.width + column) as usize] == 0);
        (!(masked || value.is_nan() || (self.has_nodata && value == NODATA))).then_some(value)
    }
}

pub fn plane_of<T: Pixel>(pixels: &[T], width: i64, height: i64) -> Band {
    Band::plane(T::TYPE, width, height).with_data(PixelBuffer::copy_of(bytemuck::cast_slice(pixels)).unwrap())
}

/// Columns and rows, row by row.
pub fn pixels(window: Window) -> impl Iterator<Item = (i64, i64)> {
    window.rows().flat_map(move |row| window.columns().map(move |column| (column, row)))
}

/// How a plane is cut into blocks, and in which order they arrive.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub block: [i64; 2],
    pub pays_per_pixel: bool,
    pub order: u64,
}

pub fn layouts() -> impl Strategy<Value = Layout> {
    ([1..50_i64, 1..90_i64], any::<bool>(), any::<u64>()).prop_map(|(block, pays_per_pixel, order)| Layout {
        block,
        pays_per_pixel,
        order,
    })
}

impl Layout {
    pub fn visit(&self, task: &dyn BlockTask) {
        let cut = Cut::new(&task.planes()[0], &self.block, self.pays_per_pixel);
        let mut windows: Vec<_> = task.windows(&cut).into_iter().enumerate().collect();
        windows.sort_by_key(|(index, _)| (*index as u64 + 1).wrapping_mul(self.order));
        for (index, window) in windows {
            assert_eq!(cut.split(window).collect::<Vec<_>>(), [window], "a window lies in one cell");
            let tiles: Vec<_> = task.planes().iter().map(|plane| plane.tile(window).unwrap()).collect();
            task.visit(index, &tiles).unwrap();
        }
    }

    pub fn run<T>(&self, task: sedonaj_model::Result<Arc<dyn Outcome<T>>>) -> T {
        let task = task.unwrap();
        self.visit(&*task);
        task.result().unwrap()
    }
}

/// Simple polygons of either winding, perhaps with a hole, in and around a grid of this side.
pub fn stars(side: f64) -> impl Strategy<Value = Polygon> {
    let radii =
        prop_oneof![4 => prop::collection::vec(0.3..1.0, 5..12), 1 => prop::collection::vec(0.3..1.0, 100..200)];
    ([-0.2 * side..1.2 * side, -0.2 * side..1.2 * side], 0.01..1.0, radii, 0.0..1.0, any::<[bool; 2]>()).prop_map(
        move |([x, y], size, radii, phase, [has_hole, clockwise]): (_, f64, Vec<f64>, f64, _)| {
            let ring = |scale: f64| -> LineString {
                let step = std::f64::consts::TAU / radii.len() as f64 * if clockwise { -1.0 } else { 1.0 };
                let vertex = |(index, radius): (usize, &f64)| {
                    let (angle, length) = (phase + step * index as f64, radius * scale * size * side);
                    Coord { x: x + length * angle.cos(), y: y + length * angle.sin() }
                };
                radii.iter().enumerate().map(vertex).collect()
            };
            Polygon::new(ring(1.0), has_hole.then(|| ring(0.4)).into_iter().collect())
        },
    )
}

pub fn holds_centre(polygon: &Polygon, (column, row): (i64, i64)) -> bool {
    geo::Contains::contains(polygon, &Coord { x: column as f64 + 0.5, y: row as f64 + 0.5 })
}

/// The area of the polygon in a pixel, by clipping each ring at the pixel's four sides.
pub fn covered(polygon: &Polygon, (column, row): (i64, i64)) -> f64 {
    let area = |ring: &LineString| {
        let mut path: Vec<Coord> =
            ring.0[1..].iter().map(|at| Coord { x: at.x - column as f64, y: at.y - row as f64 }).collect();
        let sides: [fn(Coord) -> f64; 4] = [|at| at.x, |at| 1.0 - at.x, |at| at.y, |at| 1.0 - at.y];
        for depth in sides {
            let mut kept = Vec::new();
            for (&a, &b) in path.iter().zip(path.iter().cycle().skip(1)) {
                kept.extend((depth(a) >= 0.0).then_some(a));
                kept.extend(
                    ((depth(a) >= 0.0) != (depth(b) >= 0.0)).then(|| a + (b - a) * (depth(a) / (depth(a) - depth(b)))),
                );
            }
            path = kept;
        }
        path.iter().zip(path.iter().cycle().skip(1)).map(|(a, b)| a.x * b.y - a.y * b.x).sum::<f64>().abs() / 2.0
    };
    area(polygon.exterior()) - polygon.interiors().iter().map(area).sum::<f64>()
}

#[track_caller]
pub fn assert_close(actual: f64, expected: f64) {
    let close = (actual - expected).abs() <= 1e-6 * expected.abs().max(1.0);
    assert!(close || (actual.is_nan() && expected.is_nan()), "{actual} is not {expected}");
}
