//! An index of the argument that stays in its CRS.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use geo::{BoundingRect, Coord, Rect};
use sedonaj_model::crs::is_finite;
use sedonaj_model::geometry::{BoxIndex, Brought, Frame, Space, Way, point_from_wkb};
use sedonaj_model::{Crs, Result};

use super::reach::Reach;
use super::{Probes, Shapes, Test, keep};
use crate::geometry::GeometryColumn;

/// Up to this many CRSs, a geometry is simply moved into each.
const FEW_CRSS: usize = 2;
const NOWHERE: Coord = Coord { x: f64::NAN, y: f64::NAN };

/// The frames, by CRS. Each probe is moved into every CRS whose frames it may reach.
pub struct Frames {
    frames: Shapes<Frame>,
    groups: Vec<Group>,
    test: Test,
}

struct Group {
    space: Space,
    boxes: BoxIndex,
    reach: Option<Reach>,
    /// From the CRS of the first probe, which the others nearly always share.
    usual_way: OnceLock<(Option<Crs>, Result<Way>)>,
}

impl Frames {
    pub fn new(frames: Shapes<Frame>, test: Test) -> Self {
        let mut by_space: HashMap<&Space, Vec<(Rect, u32)>> = HashMap::new();
        for (frame, row) in frames.iter() {
            by_space.entry(frame.space()).or_default().extend(frame.bounds().map(|bounds| (bounds, row)));
        }
        by_space.retain(|_, boxes| !boxes.is_empty());
        let has_many = by_space.len() > FEW_CRSS;
        let group = |(space, boxes): (&Space, Vec<_>)| {
            let boxes = BoxIndex::new(&boxes);
            let extent = test.search_box(boxes.extent()?);
            let reach = space.crs.as_ref().filter(|_| has_many).and_then(|crs| Reach::of(extent, crs));
            Some(Group { space: space.clone(), boxes, reach, usual_way: OnceLock::new() })
        };
        Self { groups: by_space.into_iter().filter_map(group).collect(), frames, test }
    }

    /// Moves a batch's points together, which is much faster than one by one. Whatever fails is left to `find`.
    pub(super) fn move_points(&self, column: &GeometryColumn, rows: usize) -> Option<Vec<(Way, Vec<Coord>)>> {
        if self.groups.len() > FEW_CRSS {
            return None;
        }
        let point = |row| column.get(row).and_then(|(wkb, crs)| Some((point_from_wkb(wkb).ok()??, crs)));
        let (_, crs) = (0..rows).find_map(point)?;
        let in_crs = |row| point(row).filter(|(_, own)| *own == crs);
        let points: Vec<_> = (0..rows).map(|row| in_crs(row).map_or(NOWHERE, |(point, _)| point)).collect();
        let moved = |group: &Group| {
            let (way, mut moved) = (group.way_from(crs).ok()?.into_owned(), points.clone());
            way.move_points(&mut moved).ok()?;
            Some((way, moved))
        };
        self.groups.iter().map(moved).collect()
    }

    pub(super) fn find(&self, Probes { operand, points }: &Probes, row: usize, found: &mut Vec<u32>) -> Result<()> {
        if !points.is_empty() && points.iter().all(|(_, points)| is_finite(&points[row])) {
            let mut groups = self.groups.iter().zip(points);
            return groups
                .try_for_each(|(group, (way, points))| self.find_in(group, &way.arrived(points[row])?, found));
        }
        let Some((geometry, crs)) = operand.shape(row)? else { return Ok(()) };
        let crs = crs.as_deref();
        let Some(bounds) = geometry.bounding_rect() else { return Ok(()) };
        let reach = crs.filter(|_| self.groups.len() > FEW_CRSS).and_then(|crs| Reach::of(bounds, crs));
        for group in &self.groups {
            if reach.as_ref().zip(group.reach.as_ref()).is_none_or(|(own, other)| own.meets(other)) {
                self.find_in(group, &group.way_from(crs)?.bring(geometry.clone())?, found)?;
            }
        }
        Ok(())
    }

    fn find_in(&self, group: &Group, other: &Brought, found: &mut Vec<u32>) -> Result<()> {
        let start = found.len();
        other.bounds().inspect(|bounds| group.boxes.find(self.test.search_box(*bounds), found));
        keep(found, start, |row| self.frames.get(row).map_or(Ok(false), |frame| self.test.passes(frame, other)))
    }
}

impl Group {
    fn way_from(&self, crs: Option<&Crs>) -> Result<Cow<'_, Way>> {
        let (usual, way) = self.usual_way.get_or_init(|| (crs.cloned(), self.space.way_from(crs)));
        match usual.as_ref() == crs {
            true => way.as_ref().map(Cow::Borrowed).map_err(Clone::clone),
            false => self.space.way_from(crs).map(Cow::Owned),
        }
    }
}
