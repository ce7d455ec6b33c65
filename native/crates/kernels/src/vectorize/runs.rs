//! The task that reads a plane as runs of equal pixels, whose memory follows the borders and not the area.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use parking_lot::Mutex;
use sedonaj_model::{Band, BlockTask, Cut, Error, Outcome, Result, Tile, Window};

use super::regions::{Regions, Run};
use super::values::{Invalid, read_row};
use crate::statistics::Population;

const MOST_RUNS: usize = 1 << 25;
/// A run, its links, and its share of the polygons.
const BYTES_PER_RUN: usize = 96;

/// The result is moved out, so it can be taken once.
pub fn regions(plane: Arc<Band>) -> Result<Arc<dyn Outcome<Regions>>> {
    Population::new(plane.clone(), None).check_size()?;
    let Window { width, height, .. } = plane.window();
    if height as usize > MOST_RUNS || u32::try_from(width).is_err() {
        return Err(too_many_runs());
    }
    Ok(Arc::new(Runs { plane: [plane], runs: Mutex::default(), growth: AtomicIsize::new(0) }))
}

fn too_many_runs() -> Error {
    Error::memory(format!(
        "the band has more than {MOST_RUNS} runs of equal pixels, too many to trace at once; cut the raster with RS_Tile"
    ))
}

struct Runs {
    plane: [Arc<Band>; 1],
    runs: Mutex<Vec<Run>>,
    growth: AtomicIsize,
}

impl BlockTask for Runs {
    fn planes(&self) -> &[Arc<Band>] {
        &self.plane
    }

    fn windows(&self, cut: &Cut) -> Vec<Window> {
        cut.split(self.plane[0].window()).take(Cut::MOST_WINDOWS + 1).collect()
    }

    fn visit(&self, _index: usize, tiles: &[Tile]) -> Result<()> {
        let tile = &tiles[0];
        let (mut values, mut found) = (vec![0.0; tile.window.width as usize], Vec::new());
        for row in tile.window.rows() {
            read_row(tile, row, Invalid::AsNan, &mut values)?;
            let mut column = tile.window.x as u32;
            for equal in values.chunk_by(|&a, &b| Run::alike(a, b)) {
                found.push(Run { row: row as u32, column, value: equal[0] });
                column += equal.len() as u32;
            }
        }
        let mut runs = self.runs.lock();
        if runs.len() + found.len() > MOST_RUNS {
            return Err(too_many_runs());
        }
        self.growth.fetch_add((found.len() * BYTES_PER_RUN) as isize, Relaxed);
        runs.extend(found);
        Ok(())
    }

    fn take_growth(&self) -> isize {
        self.growth.swap(0, Relaxed)
    }
}

impl Outcome<Regions> for Runs {
    fn result(&self) -> Result<Regions> {
        Ok(Regions::new(std::mem::take(&mut self.runs.lock()), self.plane[0].window()))
    }
}
