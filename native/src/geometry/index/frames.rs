//! An index of the argument that stays in its CRS.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use geo::{BoundingRect, Coord, Geometry, Rect};
use sedonaj_raster::crs::Transformer;
use sedonaj_raster::geometry::{BoxIndex, Figure, Placement, is_finite, point_from_wkb};
use sedonaj_raster::{Crs, Result};

use super::reach::Reach;
use super::{Probes, Test, keep};
use crate::geometry::GeometryColumn;
use crate::geometry::relation::{Frame, Operand, into_crs};

/// Up to this many CRSs, a geometry is simply moved into each.
const FEW_CRSS: usize = 2;
/// Longitudes that span more turns than this are not worth a search on each.
const MOST_TURNS: f64 = 8.0;
const NOWHERE: Coord = Coord { x: f64::NAN, y: f64::NAN };

/// The frames, by CRS. Each probe is moved into every CRS whose frames it may reach.
pub struct Frames {
    frames: Vec<Option<Frame>>,
    groups: Vec<Group>,
    test: Test,
}

struct Group {
    crs: Option<Crs>,
    boxes: BoxIndex,
    extent: Rect,
    is_rasters: bool,
    /// Of the CRS, if it is geographic.
    turn: Option<f64>,
    reach: Option<Reach>,
    /// From the CRS of the first probe, which the others nearly always share.
    usual_way: OnceLock<(Option<Crs>, Result<Option<Transformer>>)>,
}

impl Frames {
    pub fn new(frames: Vec<Option<Frame>>, test: Test) -> Self {
        let mut by_crs: HashMap<Option<&Crs>, Vec<(Rect, u32)>> = HashMap::new();
        for (row, frame) in frames.iter().enumerate() {
            if let Some((frame, bounds)) = frame.as_ref().and_then(|frame| Some((frame, frame.figure.bounds()?))) {
                by_crs.entry(frame.crs.as_ref()).or_default().push((bounds, row as u32));
            }
        }
        let is_rasters = frames.iter().flatten().any(|frame| frame.grid.is_some());
        let has_many = by_crs.len() > FEW_CRSS;
        let group = |(crs, boxes): (Option<&Crs>, Vec<_>)| {
            let boxes = BoxIndex::new(&boxes);
            let extent = boxes.extent()?;
            let reach = crs.filter(|_| has_many).and_then(|crs| Reach::of(test.search_box(extent), crs));
            Some(Group {
                crs: crs.cloned(),
                boxes,
                extent,
                is_rasters,
                turn: crs.and_then(Crs::full_turn),
                reach,
                usual_way: OnceLock::new(),
            })
        };
        Self { groups: by_crs.into_iter().filter_map(group).collect(), frames, test }
    }

    fn frame(&self, row: usize) -> &Frame {
        self.frames[row].as_ref().expect("only frames are indexed")
    }

    /// Moves a batch's points together, which is much faster than one by one. Whatever fails is left to `find`.
    pub(super) fn move_points(&self, column: &GeometryColumn, rows: usize) -> Option<Vec<Vec<Coord>>> {
        if self.groups.len() > FEW_CRSS {
            return None;
        }
        let point = |row| column.get(row).and_then(|(wkb, crs)| Some((point_from_wkb(wkb).ok()??, crs)));
        let (_, crs) = (0..rows).find_map(point)?;
        let in_crs = |row| point(row).filter(|(point, own)| is_finite(point) && *own == crs);
        let points: Vec<_> = (0..rows).map(|row| in_crs(row).map_or(NOWHERE, |(point, _)| point)).collect();
        let moved = |group: &Group| {
            let mut moved = points.clone();
            if let Some(transformer) = (*group.way_from(crs)).as_ref().ok()? {
                transformer.transform_coords(&mut moved).ok()?;
                moved
                    .iter_mut()
                    .zip(&points)
                    .filter(|(_, point)| !is_finite(point))
                    .for_each(|(moved, _)| *moved = NOWHERE);
            }
            Some(moved)
        };
        self.groups.iter().map(moved).collect()
    }

    pub(super) fn find(
        &self,
        Probes { operand: others, points }: &Probes,
        row: usize,
        found: &mut Vec<u32>,
    ) -> Result<()> {
        let bring = |frame: &Frame| frame.bring(others, row);
        if let Operand::Geometries(column) = others
            && !points.is_empty()
            && points.iter().all(|points| is_finite(&points[row]))
        {
            return self.groups.iter().zip(points).try_for_each(|(group, points)| {
                let moved = Figure::new(Geometry::Point(points[row].into()))?;
                match group.is_rasters {
                    true => self.find_rasters(group, Some(&moved), column.crs(row), bring, found),
                    false => self.find_geometries(group, &moved, found),
                }
            });
        }
        let Some((geometry, crs)) = others.shape(row)? else { return Ok(()) };
        let Some(bounds) = geometry.bounding_rect() else { return Ok(()) };
        let reach = crs.filter(|_| self.groups.len() > FEW_CRSS).and_then(|crs| Reach::of(bounds, crs));
        for group in &self.groups {
            if reach.as_ref().zip(group.reach.as_ref()).is_some_and(|(own, other)| !own.meets(other)) {
                continue;
            }
            match (group.is_rasters, others) {
                (false, Operand::Geometries(column)) => {
                    let Some((wkb, _)) = column.get(row) else { continue };
                    self.find_geometries(group, &Figure::new(into_crs(wkb, crs, group.crs.as_ref())?)?, found)?;
                }
                _ => match group.moved_whole(geometry.clone(), crs)? {
                    None if matches!(geometry, Geometry::Point(_)) => {}
                    moved => self.find_rasters(group, moved.as_ref(), crs, bring, found)?,
                },
            }
        }
        Ok(())
    }

    fn find_geometries(&self, group: &Group, other: &Figure, found: &mut Vec<u32>) -> Result<()> {
        let start = found.len();
        other.bounds().inspect(|bounds| group.boxes.find(self.test.search_box(*bounds), found));
        keep(found, start, |row| self.test.passes(&self.frame(row).figure, other))
    }

    /// Where a geometry lands depends on the grid if it tears or wraps, and then `bring` decides for each.
    fn find_rasters(
        &self,
        group: &Group,
        moved: Option<&Figure>,
        crs: Option<&Crs>,
        bring: impl Fn(&Frame) -> Result<Option<Figure>>,
        found: &mut Vec<u32>,
    ) -> Result<()> {
        let start = found.len();
        let turn = if group.crs.is_some() { group.turn } else { crs.and_then(Crs::full_turn) };
        match (moved.and_then(Figure::bounds), turn) {
            (None, _) => group.boxes.find(group.extent, found),
            (Some(bounds), None) => group.boxes.find(bounds, found),
            (Some(bounds), Some(turn)) => group.find_on_each_turn(bounds, turn, found),
        }
        keep(found, start, |row| {
            let frame = self.frame(row);
            let stays = |moved: &&Figure| match (turn, moved.bounds(), frame.figure.bounds()) {
                (Some(turn), Some(one), Some(other)) => {
                    one.max().x.max(other.max().x) - one.min().x.min(other.min().x) < turn / 2.0
                }
                _ => true,
            };
            match moved.filter(stays) {
                Some(moved) => self.test.passes(&frame.figure, moved),
                None => bring(frame)?.map_or(Ok(false), |brought| self.test.passes(&frame.figure, &brought)),
            }
        })
    }
}

impl Group {
    /// `None` if it does not come through in one piece.
    fn moved_whole(&self, geometry: Geometry, crs: Option<&Crs>) -> Result<Option<Figure>> {
        let moved = match &*self.way_from(crs) {
            Err(error) => return Err(error.clone()),
            Ok(Some(transformer)) => Placement::moved_whole(geometry, transformer)?,
            Ok(None) => Some(geometry),
        };
        moved.map(Figure::new).transpose()
    }

    fn way_from(&self, crs: Option<&Crs>) -> Cow<'_, Result<Option<Transformer>>> {
        let look_up = || Transformer::between(crs, self.crs.as_ref());
        let (usual, way) = self.usual_way.get_or_init(|| (crs.cloned(), look_up()));
        if usual.as_ref() == crs { Cow::Borrowed(way) } else { Cow::Owned(look_up()) }
    }

    fn find_on_each_turn(&self, bounds: Rect, turn: f64, found: &mut Vec<u32>) {
        let first = ((self.extent.min().x - bounds.max().x) / turn).floor();
        let last = ((self.extent.max().x - bounds.min().x) / turn).ceil();
        if last - first > MOST_TURNS {
            return self.boxes.find(self.extent, found);
        }
        let (start, mut hits) = (found.len(), 0);
        for turns in first as i64..=last as i64 {
            let (shift, before) = (geo::coord! { x: turns as f64 * turn, y: 0.0 }, found.len());
            self.boxes.find(Rect::new(bounds.min() + shift, bounds.max() + shift), found);
            hits += usize::from(found.len() > before);
        }
        if hits > 1 {
            let mut rows = found.split_off(start);
            rows.sort_unstable();
            rows.dedup();
            found.append(&mut rows);
        }
    }
}
