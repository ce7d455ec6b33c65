//! A spatial predicate between geometries or rasters in any CRSs, for the scalar functions and the join alike.
//!
//! One argument is the frame: it stays in its CRS, and the other is brought there. That is the raster or, of
//! two of a kind, the first.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::datatypes::Field;
use geo::{BoundingRect, Geometry, Polygon};
use itertools::Itertools;
use sedonaj_model::geometry::{
    Brought, Frame, LARGE_WKB_BYTES, Predicate, Space, check_is_not_degrees, from_wkb, grounded, literal, to_wkb,
};
use sedonaj_model::layout::{is_raster, read_rasters};
use sedonaj_model::{Crs, Grid, Raster, Result};

use super::GeometryColumn;

/// A column of one argument. A constant has one row.
pub enum Operand {
    Geometries(GeometryColumn),
    Rasters(Vec<Option<Arc<Raster>>>),
}

impl Operand {
    pub fn new(array: &ArrayRef, field: &Field) -> Result<Self> {
        Ok(match is_raster(array.data_type()) {
            true => Self::Rasters(read_rasters(array)?),
            false => Self::Geometries(GeometryColumn::new(array, field)?),
        })
    }

    fn grid(rasters: &[Option<Arc<Raster>>], row: usize) -> Option<&Grid> {
        Some(&rasters[row.min(rasters.len() - 1)].as_ref()?.grid)
    }

    /// Equal for rows that share their value, as a constant's and a join's repeats do. `None` for NULL.
    fn identity(&self, row: usize) -> Option<(usize, usize, Option<&Crs>)> {
        match self {
            Self::Geometries(column) => column.get(row).map(|(wkb, crs)| (wkb.as_ptr().addr(), wkb.len(), crs)),
            Self::Rasters(rasters) => Self::grid(rasters, row).map(|grid| (std::ptr::from_ref(grid).addr(), 0, None)),
        }
    }

    /// The address of the row's geometry, if that is large.
    pub(super) fn large(&self, row: usize) -> Option<usize> {
        self.identity(row).filter(|(_, bytes, _)| *bytes >= LARGE_WKB_BYTES).map(|(address, ..)| address)
    }

    /// The geometry, or the raster's footprint, and its CRS.
    pub fn shape(&self, row: usize) -> Result<Option<(Geometry, Option<Cow<'_, Crs>>)>> {
        match self {
            Self::Geometries(column) => {
                Ok(column.decode(row)?.map(|(geometry, crs)| (geometry, crs.map(Cow::Borrowed))))
            }
            Self::Rasters(rasters) => {
                let Some(grid) = Self::grid(rasters, row) else { return Ok(None) };
                let (plain, crs) = (footprint(grid), grid.crs.as_ref());
                if crs.is_some_and(Crs::is_mesh) {
                    let (outline, base) = grounded(plain, crs)?;
                    let split = literal(&to_wkb(&outline), base.as_ref())?;
                    return Ok(Some((split.map_or(Ok(outline), |wkb| from_wkb(&wkb))?, base.map(Cow::Owned))));
                }
                let may_jump = (180.0..400.0).contains(&grid.extent().width());
                let split = if may_jump { literal(&to_wkb(&plain), crs)? } else { None };
                Ok(Some((split.map_or(Ok(plain), |wkb| from_wkb(&wkb))?, crs.map(Cow::Borrowed))))
            }
        }
    }

    /// Of a raster and a geometry, in either order: see [`check_is_not_degrees`].
    pub fn check_crs_beside(&self, other: &Self, row: usize) -> Result<()> {
        match (self, other) {
            (Self::Geometries(_), Self::Rasters(_)) => other.check_crs_beside(self, row),
            (Self::Rasters(rasters), Self::Geometries(column))
                if let Some(grid @ Grid { crs: Some(crs), .. }) = Self::grid(rasters, row)
                    && let Some((wkb, None)) = column.get(row) =>
            {
                check_is_not_degrees(|| from_wkb(wkb).ok()?.bounding_rect(), crs, grid.extent())
            }
            _ => Ok(()),
        }
    }

    pub fn frame(&self, row: usize) -> Result<Option<Frame>> {
        let is_raster = matches!(self, Self::Rasters(_));
        self.shape(row)?.map(|(geometry, crs)| Frame::new(geometry, crs.as_deref(), is_raster)).transpose()
    }

    pub fn bring(&self, row: usize, space: &Space) -> Result<Option<Brought>> {
        self.shape(row)?.map(|(geometry, crs)| space.bring(geometry, crs.as_deref())).transpose()
    }
}

/// The grid's corners: upper left, upper right, lower right and lower left.
pub fn footprint(grid: &Grid) -> Geometry {
    Polygon::new(grid.corners().to_vec().into(), Vec::new()).into()
}

/// What a function asks of its first two arguments, where that holds only for those near each other.
#[derive(Clone, Copy, Debug)]
pub enum Link {
    Related(Predicate),
    /// The distance is the third argument.
    WithinDistance,
    WithinMetres,
    /// Their number is the third argument, and a fourth says whether they are measured on the spheroid.
    Nearest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd)]
pub struct Relation(pub Predicate);

impl Relation {
    /// Whether the second argument is the frame.
    pub fn frames_second(first_is_raster: bool, second_is_raster: bool) -> bool {
        second_is_raster && !first_is_raster
    }

    pub fn evaluate(self, first: &Operand, second: &Operand, rows: usize) -> Result<BooleanArray> {
        let swapped = Self::frames_second(matches!(first, Operand::Rasters(_)), matches!(second, Operand::Rasters(_)));
        let (predicate, frames, others) =
            if swapped { (self.0.converse(), second, first) } else { (self.0, first, second) };
        let (mut frame, mut frame_id, mut other, mut other_id) = (None::<Frame>, None, None, None);
        let mut test = |row: usize| {
            let (wanted_frame, wanted_other) = (frames.identity(row), others.identity(row));
            if wanted_frame.is_none() || wanted_other.is_none() {
                return Ok(None);
            }
            if frame_id != wanted_frame {
                let next = frames.frame(row)?;
                let keeps = frame.as_ref().map(Frame::space) == next.as_ref().map(Frame::space);
                (frame, frame_id, other_id) = (next, wanted_frame, other_id.filter(|_| keeps));
            }
            let Some(frame) = &frame else { return Ok(None) };
            if other_id != wanted_other {
                frames.check_crs_beside(others, row)?;
                (other, other_id) = (others.bring(row, frame.space())?, wanted_other);
            }
            other.as_ref().map(|other| frame.test(predicate, other)).transpose()
        };
        let large = |row: &usize| (frames.large(*row), others.large(*row));
        if (0..rows).all(|row| large(&row) == (None, None)) {
            return (0..rows).map(test).collect();
        }
        // A join repeats its polygons in any order. Side by side, each is decoded and indexed once.
        let mut answers = vec![None; rows];
        for row in (0..rows).sorted_by_key(large) {
            answers[row] = test(row)?;
        }
        Ok(answers.into())
    }
}
