//! Where a field's points lie, and in which order they come.

mod stated;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use sedonaj_model::crs::{Memo, Transformer, nearest_turn};
use sedonaj_model::{Crs, Error, GeoTransform, Grid, Result};

use self::stated::{Map, Stated};
use super::octets::{Octets, damaged};

const MOST_POINTS: usize = 1 << 28;

/// The bits of the scanning mode.
pub(super) const WESTWARDS: u8 = 0x80;
pub(super) const NORTHWARDS: u8 = 0x40;
pub(super) const BY_COLUMNS: u8 = 0x20;
pub(super) const TO_AND_FRO: u8 = 0x10;

pub(super) struct Layout {
    /// With north up, and from -180 on if it goes round the globe.
    pub grid: Grid,
    /// How many the message has.
    pub points: usize,
    pub scanning: u8,
    /// The column, counted from the message's western one, that the grid starts with.
    pub first_column: usize,
    /// Of a reduced grid: the points in each row.
    pub rows: Option<Vec<usize>>,
    pub goes_round: bool,
}

/// The fields of a file mostly share one grid.
#[derive(Default)]
pub(super) struct Layouts(HashMap<Bytes, Arc<Result<Layout>>>);

impl Layouts {
    pub fn get(&mut self, edition: u8, section: Bytes) -> Arc<Result<Layout>> {
        if let Some(known) = self.0.get(&section) {
            return known.clone();
        }
        let stated = if edition == 1 {
            Stated::of_first_edition(Octets(&section))
        } else {
            Stated::of_second_edition(Octets(&section))
        };
        self.0.entry(Bytes::copy_from_slice(&section)).or_insert(Arc::new(stated.and_then(Layout::of))).clone()
    }
}

/// Each load reads its message's header anew, and PROJ takes a millisecond.
fn crs_of(text: &String) -> Result<Crs> {
    static KNOWN: LazyLock<Memo<String, Result<Crs>>> = LazyLock::new(Memo::default);
    KNOWN.get(text, || Crs::from_proj_string(text))
}

impl Layout {
    fn of(Stated { columns, rows: height, row_points, scanning, first, map }: Stated) -> Result<Self> {
        let width = row_points.as_ref().map_or(columns, |rows| rows.iter().copied().max().unwrap_or(0));
        if !(1..=MOST_POINTS).contains(&width.saturating_mul(height)) {
            return Err(Error::data(format!(
                "its grid of {width} × {height} points is empty, or over the limit of {MOST_POINTS}"
            )));
        }
        if scanning & 0x0f != 0 || row_points.is_some() && scanning & !NORTHWARDS != 0 {
            return Err(Error::query(format!("its scanning mode {scanning} is not supported")));
        }
        let (east, north) =
            (if scanning & WESTWARDS == 0 { 1.0 } else { -1.0 }, if scanning & NORTHWARDS == 0 { -1.0 } else { 1.0 });
        let [across, down] = [width, height].map(|count| count as f64 - 1.0);
        let (mut first_column, mut goes_round) = (0, false);
        let (crs, (west, top), (step_x, step_y)) = match map {
            Map::Angles { last, steps, rotated } => {
                let span =
                    Some((east * (last.x - first.x)).rem_euclid(360.0)).filter(|&span| span > 0.0).unwrap_or(360.0);
                let span = if (last.x - first.x).abs() > 360.0 { (last.x - first.x).abs() } else { span };
                let mut step_x = if width > 1 { span / across } else { steps.x };
                // The ends are rounded, and those of a reduced grid may be the ends of a shorter row.
                goes_round =
                    (step_x * width as f64 - 360.0).abs() < step_x * if row_points.is_some() { 2.0 } else { 0.1 };
                let mut west = nearest_turn(first.x.min(first.x + east * across * step_x), 0.0, 360.0);
                if goes_round {
                    step_x = 360.0 / width as f64;
                    first_column = ((180.0 - west) / step_x - 1e-6).ceil() as usize % width;
                    west = (west + first_column as f64 * step_x + 180.0 + 1e-9).rem_euclid(360.0) - 180.0 - 1e-9;
                    west = (west * 1e7).round() / 1e7;
                }
                let step_y = if height > 1 { (last.y - first.y).abs() / down } else { steps.y };
                let crs = rotated.as_ref().map_or_else(|| Ok(Crs::lon_lat()), crs_of)?;
                (crs, (west, first.y.max(last.y)), (step_x, step_y))
            }
            Map::Projected { definition, steps } => {
                let crs = crs_of(&definition)?;
                let start = Transformer::new(&crs.geographic()?, &crs)?
                    .transform_point(nearest_turn(first.x, 0.0, 360.0), first.y)?;
                let (x, y) = start.ok_or_else(|| damaged("its first point is not on its map"))?;
                (crs, (x.min(x + east * across * steps.x), y.max(y + north * down * steps.y)), steps.x_y())
            }
        };
        let transform = GeoTransform::from_gdal([west - step_x / 2.0, step_x, 0.0, top + step_y / 2.0, 0.0, -step_y]);
        transform.check_invertible().map_err(|_| damaged("its cells have no size"))?;
        let points = row_points.as_ref().map_or(width * height, |rows| rows.iter().sum());
        let grid = Grid { width: width as i64, height: height as i64, transform, crs: Some(crs) };
        Ok(Self { grid, points, scanning, first_column, rows: row_points, goes_round })
    }

    /// Whether a row has no points.
    pub fn has_gaps(&self) -> bool {
        self.rows.as_ref().is_some_and(|rows| rows.contains(&0))
    }
}
