//! Where a plane's valid pixels are.

use std::sync::Arc;

use sedonaj_model::{Outcome, Pixel, Result, Tile, Window, with_pixel_type};

use super::Population;
use super::reduction::{Kernel, reduce};

/// The smallest window that holds every valid pixel.
pub fn valid_box(population: &Population) -> Result<Arc<dyn Outcome<Option<Window>>>> {
    reduce(population, None, ValidBox)
}

struct ValidBox;

impl Kernel for ValidBox {
    type Part = Option<Window>;
    type Output = Option<Window>;

    fn part(&self, population: &Population, tiles: &[Tile]) -> Result<Option<Window>> {
        Ok(with_pixel_type!(tiles[0].pixel_type, T => of_tile::<T>(population, &tiles[0])))
    }

    fn merge(&self, merged: &mut Option<Window>, later: Option<Window>) -> Result<()> {
        *merged = union(*merged, later);
        Ok(())
    }

    fn merges_in_any_order(&self) -> bool {
        true
    }

    fn finish(&self, merged: Option<Window>) -> Option<Window> {
        merged
    }
}

fn union(a: Option<Window>, b: Option<Window>) -> Option<Window> {
    a.into_iter().chain(b).reduce(|a, b| a.union(&b))
}

fn of_tile<T: Pixel>(population: &Population, tile: &Tile) -> Option<Window> {
    let (nodata, mut found) = (tile.nodata::<T>(), None);
    population.for_each_fraction(tile.window, |row, columns, _| {
        let (values, mask) = (tile.span::<T>(row, columns.clone()), tile.mask_span(row, columns.clone()));
        let mut valid =
            (0..values.len()).filter(|&at| values[at].is_valid(nodata) && mask.is_none_or(|mask| mask[at] != 0));
        if let Some(first) = valid.next() {
            let last = valid.next_back().unwrap_or(first);
            found = union(found, Some(Window::new(columns.start + first as i64, row, (last - first + 1) as i64, 1)));
        }
    });
    found
}
