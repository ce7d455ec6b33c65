//! The task that reads a window of a plane as doubles.

use std::sync::Arc;

use parking_lot::Mutex;
use sedonaj_model::{Band, BlockTask, Cut, Error, Outcome, Pixel, Result, Tile, Window, with_pixel_type};

/// What an invalid pixel is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invalid {
    AsStored,
    AsNan,
}

/// Row by row. The result is moved out, so it can be taken once.
pub fn plane_values(plane: Arc<Band>, window: Window, invalid: Invalid) -> Result<Arc<dyn Outcome<Vec<f64>>>> {
    let values = bytemuck::allocation::try_zeroed_vec(window.pixels())
        .map_err(|()| Error::memory(format!("the system has no room for {} values", window.pixels())))?;
    Ok(Arc::new(Values { plane: [plane], window, invalid, values: Mutex::new(values) }))
}

struct Values {
    plane: [Arc<Band>; 1],
    window: Window,
    invalid: Invalid,
    values: Mutex<Vec<f64>>,
}

impl BlockTask for Values {
    fn planes(&self) -> &[Arc<Band>] {
        &self.plane
    }

    fn windows(&self, cut: &Cut) -> Vec<Window> {
        cut.split(self.window).take(Cut::MOST_WINDOWS + 1).collect()
    }

    fn visit(&self, _index: usize, tiles: &[Tile]) -> Result<()> {
        let (tile, mut values) = (&tiles[0], self.values.lock());
        for row in tile.window.rows() {
            let start = ((row - self.window.y) * self.window.width + tile.window.x - self.window.x) as usize;
            read_row(tile, row, self.invalid, &mut values[start..start + tile.window.width as usize])?;
        }
        Ok(())
    }
}

impl Outcome<Vec<f64>> for Values {
    fn result(&self) -> Result<Vec<f64>> {
        Ok(std::mem::take(&mut self.values.lock()))
    }
}

/// Refuses a valid 64-bit integer that a double would round.
pub(super) fn read_row(tile: &Tile, row: i64, invalid: Invalid, values: &mut [f64]) -> Result<()> {
    let mask = tile.mask_span(row, tile.window.columns());
    with_pixel_type!(tile.pixel_type, T => {
        let nodata = tile.nodata::<T>();
        for (at, (value, &pixel)) in values.iter_mut().zip(tile.row::<T>(row)).enumerate() {
            *value = match invalid {
                _ if pixel.is_valid(nodata) && mask.is_none_or(|mask| mask[at] != 0) => pixel.to_exact_f64()?,
                Invalid::AsStored => pixel.to_f64(),
                Invalid::AsNan => f64::NAN,
            };
        }
    });
    Ok(())
}
