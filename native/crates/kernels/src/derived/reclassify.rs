//! Looking each pixel up in a list.

use itertools::Itertools;
use sedonaj_model::{PixelBuffer, PixelType, Result, Tile};

use super::doubles::{buffer_for, read_doubles, rows_mut};

pub struct Classes {
    sorted: Vec<(f64, f64)>,
    otherwise: f64,
}

impl Classes {
    pub fn new(classes: &[(f64, f64)], otherwise: Option<f64>, pixel_type: PixelType) -> Self {
        // A Float32 equals the number that is shown for it.
        let stored = |value: f64| if pixel_type == PixelType::Float32 { f64::from(value as f32) } else { value };
        let sorted =
            classes.iter().map(|&(from, to)| (stored(from), to)).sorted_by(|one, other| one.0.total_cmp(&other.0));
        Self { sorted: sorted.collect(), otherwise: otherwise.unwrap_or(f64::NAN) }
    }

    pub fn apply(&self, tile: &Tile) -> Result<PixelBuffer> {
        let mut pixels = buffer_for(&tile.window)?;
        for (row, out) in rows_mut::<f64>(&mut pixels, &tile.window) {
            read_doubles(tile, tile.window.x, row, out);
            for value in out.iter_mut().filter(|value| !value.is_nan()) {
                let class = self.sorted.get(self.sorted.partition_point(|(from, _)| from < value));
                *value = class.filter(|(from, _)| from == value).map_or(self.otherwise, |(_, to)| *to);
            }
        }
        Ok(pixels)
    }
}
