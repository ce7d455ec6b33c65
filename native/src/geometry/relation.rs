//! A spatial predicate between geometries or rasters in any CRSs, for the scalar functions and the join alike.
//!
//! One argument is the frame: it stays in its CRS, and the other is brought there. That is the raster or, of
//! two of a kind, the first.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::datatypes::Field;
use geo::{BooleanOps, Geometry, LineString, MultiPoint, MultiPolygon, Point, Polygon};
use sedonaj_raster::crs::Transformer;
use sedonaj_raster::geometry::{Figure, Placement, Predicate, from_wkb, guarded, point_from_wkb, transform_wkb};
use sedonaj_raster::layout::{is_raster, read_rasters};
use sedonaj_raster::{Crs, Grid, Raster, Result};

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

    /// The geometry, or the raster's footprint, and its CRS.
    pub fn shape(&self, row: usize) -> Result<Option<(Geometry, Option<&Crs>)>> {
        match self {
            Self::Geometries(column) => column.decode(row),
            Self::Rasters(rasters) => {
                Ok(Self::grid(rasters, row).map(|grid| (footprint(grid).into(), grid.crs.as_ref())))
            }
        }
    }

    pub fn frame(&self, row: usize) -> Result<Option<Frame>> {
        let Some((geometry, crs)) = self.shape(row)? else { return Ok(None) };
        let grid = if let Self::Rasters(rasters) = self { Self::grid(rasters, row).cloned() } else { None };
        Ok(Some(Frame { figure: Figure::new(geometry)?, crs: crs.cloned(), grid }))
    }
}

/// The grid's corners: upper left, upper right, lower right and lower left.
pub fn footprint(grid: &Grid) -> Polygon {
    Polygon::new(LineString::from(grid.corners().to_vec()), Vec::new())
}

pub struct Frame {
    pub figure: Figure,
    pub crs: Option<Crs>,
    /// Of a raster, onto which longitudes wrap.
    pub grid: Option<Grid>,
}

impl Frame {
    /// The other argument's value in this row, in the frame's CRS.
    pub fn bring(&self, other: &Operand, row: usize) -> Result<Option<Figure>> {
        let geometry = match (&self.grid, other) {
            (None, Operand::Geometries(column)) => {
                column.get(row).map(|(wkb, crs)| into_crs(wkb, crs, self.crs.as_ref()))
            }
            (grid, _) => other.shape(row)?.map(|(geometry, crs)| match grid {
                Some(grid) => onto_grid(geometry, crs, grid),
                None => Ok(geometry),
            }),
        };
        geometry.map(|geometry| Figure::new(geometry?)).transpose()
    }
}

/// A point that has no place in the target CRS becomes empty, since it is far from anything there.
pub fn into_crs(wkb: &[u8], source: Option<&Crs>, target: Option<&Crs>) -> Result<Geometry> {
    let Some(transformer) = Transformer::between(source, target)? else { return from_wkb(wkb) };
    if let Ok(Some(point)) = point_from_wkb(wkb) {
        let moved = transformer.transform_point(point.x, point.y)?;
        return Ok(moved.map_or_else(|| MultiPoint::<f64>(Vec::new()).into(), |moved| Point::from(moved).into()));
    }
    let mut moved = Vec::with_capacity(wkb.len());
    transform_wkb(wkb, &transformer, &mut moved)?;
    from_wkb(&moved)
}

fn onto_grid(geometry: Geometry, crs: Option<&Crs>, grid: &Grid) -> Result<Geometry> {
    let placement = Placement::new(grid, crs)?;
    let may_rejoin = placement.wraps(&geometry);
    match placement.to_world(geometry)? {
        // Parts cut at the antimeridian meet again along an edge, which a valid multipolygon may not have.
        Geometry::MultiPolygon(polygons) if may_rejoin => guarded(|| {
            let joined = polygons.iter().fold(MultiPolygon(Vec::new()), |joined, polygon| joined.union(polygon));
            if joined.0.len() < polygons.0.len() { joined.into() } else { polygons.clone().into() }
        }),
        geometry => Ok(geometry),
    }
}

/// What a function asks of its first two arguments, where that holds only for those near each other.
#[derive(Clone, Copy, Debug)]
pub enum Link {
    Related(Predicate),
    /// The distance is the third argument.
    WithinDistance,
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
                // Between geometries, what was brought over depends on the frame's CRS alone.
                let keeps =
                    matches!((&frame, &next), (Some(old), Some(new)) if new.grid.is_none() && old.crs == new.crs);
                (frame, frame_id, other_id) = (next, wanted_frame, other_id.filter(|_| keeps));
            }
            let Some(frame) = &frame else { return Ok(None) };
            if other_id != wanted_other {
                (other, other_id) = (frame.bring(others, row)?, wanted_other);
            }
            other.as_ref().map(|other| predicate.test(&frame.figure, other)).transpose()
        };
        (0..rows).map(&mut test).collect()
    }
}
