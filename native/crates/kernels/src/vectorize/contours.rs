//! Lines of equal value through the grid of centres, by marching squares.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use geo::{Coord, LineString};
use itertools::Itertools;
use parking_lot::Mutex;
use sedonaj_model::{Band, BlockTask, Cut, Error, Outcome, Result, Tile, Window};

use super::values::{Invalid, read_row};
use crate::statistics::Population;

const MOST_SEGMENTS: usize = 1 << 24;
/// Clockwise from the upper left.
const CORNERS: [(i64, i64); 4] = [(0, 0), (1, 0), (1, 1), (0, 1)];

#[derive(Clone)]
pub enum Levels {
    /// Ascending.
    Listed(Arc<[f64]>),
    Every(f64),
}

/// Each line with its level, in fractional columns and rows. The result is moved out, so it can be taken once.
pub type Lines = Vec<(f64, LineString)>;

pub fn contours(plane: Arc<Band>, levels: Levels) -> Result<Arc<dyn Outcome<Lines>>> {
    Population::new(plane.clone(), None).check_size()?;
    let Window { width, height, .. } = plane.window();
    let corner = |(x, y)| {
        if width.min(height) < 2 {
            plane.clone()
        } else {
            Arc::new(plane.cropped(&Window::new(x, y, width - 1, height - 1)))
        }
    };
    Ok(Arc::new(Contours {
        corners: CORNERS.map(corner),
        width,
        levels,
        segments: Mutex::default(),
        growth: AtomicIsize::new(0),
    }))
}

struct Contours {
    /// A square between four centres is the same pixel of these.
    corners: [Arc<Band>; 4],
    width: i64,
    levels: Levels,
    segments: Mutex<Vec<Segment>>,
    growth: AtomicIsize,
}

/// Across one square, with the higher ground always on the same side.
struct Segment {
    level: f64,
    /// The numbers of the sides that it joins, and its places on them.
    sides: [i64; 2],
    ends: [Coord; 2],
}

fn too_many() -> Error {
    Error::memory(format!(
        "the contours have more than {MOST_SEGMENTS} segments; take fewer levels, or cut the raster with RS_Tile"
    ))
}

impl Contours {
    fn cross(&self, (x, y): (i64, i64), values: [f64; 4], level: f64, found: &mut Vec<Segment>) {
        let is_high = |corner: usize| values[corner % 4] > level;
        let crossing = |side: usize| {
            // Both squares beside a side must find the same place.
            let (from, to) = [(0, 1), (1, 2), (3, 2), (0, 3)][side % 4];
            let (column, row, share) =
                (x + CORNERS[from].0, y + CORNERS[from].1, (level - values[from]) / (values[to] - values[from]));
            let (across, down) = if side.is_multiple_of(2) { (share, 0.0) } else { (0.0, share) };
            (
                2 * (row * self.width + column) + side as i64 % 2,
                Coord { x: column as f64 + 0.5 + across, y: row as f64 + 0.5 + down },
            )
        };
        // At a saddle, the middle decides which corners are cut off.
        let order = if values.iter().sum::<f64>() / 4.0 > level { [1, 2, 3] } else { [3, 2, 1] };
        for fall in (0..4).filter(|&side| is_high(side) && !is_high(side + 1)) {
            let rise = order.into_iter().map(|step| fall + step).find(|&side| !is_high(side) && is_high(side + 1));
            let [from, to] = [fall, rise.expect("what falls must rise again")].map(crossing);
            found.push(Segment { level, sides: [from.0, to.0], ends: [from.1, to.1] });
        }
    }
}

impl BlockTask for Contours {
    fn planes(&self) -> &[Arc<Band>] {
        &self.corners
    }

    fn windows(&self, cut: &Cut) -> Vec<Window> {
        let squares = self.corners[0].window();
        cut.split(squares).filter(|_| squares.width < self.width).take(Cut::MOST_WINDOWS + 1).collect()
    }

    fn visit(&self, _index: usize, tiles: &[Tile]) -> Result<()> {
        let (window, mut found) = (tiles[0].window, Vec::new());
        let mut rows = CORNERS.map(|_| vec![0.0; window.width as usize]);
        for y in window.rows() {
            tiles.iter().zip(&mut rows).try_for_each(|(tile, row)| read_row(tile, y, Invalid::AsNan, row))?;
            for (place, x) in window.columns().enumerate() {
                let values = rows.each_ref().map(|row| row[place]);
                if !values.iter().all(|value| value.is_finite()) {
                    continue;
                }
                let (low, high) =
                    values.iter().fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
                match &self.levels {
                    Levels::Listed(levels) => {
                        let within = levels[levels.partition_point(|&level| level < low)..]
                            .iter()
                            .take_while(|&&level| level < high);
                        within.for_each(|&level| self.cross((x, y), values, level, &mut found));
                    }
                    Levels::Every(step) if (high - low) / step + found.len() as f64 > MOST_SEGMENTS as f64 => {
                        return Err(too_many());
                    }
                    Levels::Every(step) => {
                        let levels = ((low / step).floor() as i64..=(high / step).ceil() as i64)
                            .map(|count| count as f64 * step);
                        levels
                            .dedup()
                            .filter(|level| (low..high).contains(level))
                            .for_each(|level| self.cross((x, y), values, level, &mut found));
                    }
                }
                if found.len() > MOST_SEGMENTS {
                    return Err(too_many());
                }
            }
        }
        let mut segments = self.segments.lock();
        self.growth.fetch_add(2 * size_of_val(&found[..]) as isize, Relaxed);
        segments.extend(found);
        if segments.len() > MOST_SEGMENTS { Err(too_many()) } else { Ok(()) }
    }

    fn take_growth(&self) -> isize {
        self.growth.swap(0, Relaxed)
    }
}

impl Outcome<Lines> for Contours {
    fn result(&self) -> Result<Lines> {
        let mut segments = std::mem::take(&mut *self.segments.lock());
        segments.sort_unstable_by(|one, other| one.level.total_cmp(&other.level).then(one.sides.cmp(&other.sides)));
        let levels = segments.chunk_by(|one, next| one.level == next.level);
        Ok(levels.flat_map(|own| chained(own).into_iter().map(|line| (own[0].level, line))).collect())
    }
}

/// The lines with loose ends, and then the rings.
fn chained(segments: &[Segment]) -> Vec<LineString> {
    let following = |segment: &Segment| segments.binary_search_by_key(&segment.sides[1], |other| other.sides[0]).ok();
    let (next, mut is_first) = (segments.iter().map(following).collect_vec(), vec![true; segments.len()]);
    next.iter().flatten().for_each(|&later| is_first[later] = false);
    let mut is_used = vec![false; segments.len()];
    let line = |first: usize| {
        let mut line = vec![segments[first].ends[0]];
        let way = std::iter::successors(Some(first), |&own| next[own]);
        line.extend(
            way.take_while(|&own| !std::mem::replace(&mut is_used[own], true)).map(|own| segments[own].ends[1]),
        );
        line.dedup();
        (line.len() > 1).then_some(LineString(line))
    };
    is_first.iter().positions(|&is_first| is_first).chain(0..segments.len()).filter_map(line).collect()
}
