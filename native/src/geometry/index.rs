//! Finding, among many rows, those that a spatial predicate links with one more. It moves geometries between CRSs just
//! as [`super::Relation`] does, so that a join and the scalar function agree.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use geo::{BoundingRect, Geometry, Rect};
use parking_lot::Mutex;
use sedonaj_raster::crs::Transformer;
use sedonaj_raster::geometry::{BoxIndex, Figure, Placement, Predicate};
use sedonaj_raster::{Crs, Result};

use super::relation::{Frame, Operand, into_crs};

/// Up to this many CRSs, a geometry is simply moved into each.
const FEW_CRSS: usize = 2;
/// Longitudes that span more turns than this are not worth a search on each.
const MOST_TURNS: f64 = 8.0;

#[derive(Clone, Copy, Debug)]
pub enum Test {
    /// Of the frame and the other, in that order.
    Holds(Predicate),
    /// Only that the boxes lie within this distance, in the frame's units.
    Near(f64),
}

impl Test {
    fn passes(self, frame: &Figure, other: &Figure) -> Result<bool> {
        if let Self::Holds(predicate) = self { predicate.test(frame, other) } else { Ok(true) }
    }

    fn search_box(self, bounds: Rect) -> Rect {
        // A little more, since the distance is rounded.
        if let Self::Near(distance) = self { grown(bounds, distance.max(0.0) * (1.0 + 1e-9)) } else { bounds }
    }
}

fn grown(bounds: Rect, margin: f64) -> Rect {
    let margin = geo::coord! { x: margin, y: margin };
    Rect::new(bounds.min() - margin, bounds.max() + margin)
}

pub enum SpatialIndex {
    Frames(Frames),
    Others(Others),
}

impl SpatialIndex {
    /// Replaces `found` by the indexed rows, ascending, that pass with this row of the opposite argument.
    pub fn find(&self, probes: &Operand, row: usize, found: &mut Vec<u32>) -> Result<()> {
        found.clear();
        match self {
            Self::Frames(frames) => frames.find(probes, row, found)?,
            Self::Others(others) => others.find(probes, row, found)?,
        }
        found.sort_unstable();
        Ok(())
    }
}

/// Keeps those of `found[start..]` that pass.
fn keep(found: &mut Vec<u32>, start: usize, mut passes: impl FnMut(usize) -> Result<bool>) -> Result<()> {
    let mut kept = start;
    for place in start..found.len() {
        if passes(found[place] as usize)? {
            found[kept] = found[place];
            kept += 1;
        }
    }
    found.truncate(kept);
    Ok(())
}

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

    fn find(&self, others: &Operand, row: usize, found: &mut Vec<u32>) -> Result<()> {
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
                _ => self.find_rasters(group, (geometry.clone(), crs), |frame| frame.bring(others, row), found)?,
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
        (geometry, crs): (Geometry, Option<&Crs>),
        bring: impl Fn(&Frame) -> Result<Option<Figure>>,
        found: &mut Vec<u32>,
    ) -> Result<()> {
        let (start, is_point) = (found.len(), matches!(geometry, Geometry::Point(_)));
        let moved = match &*group.way_from(crs) {
            Err(error) => return Err(error.clone()),
            Ok(Some(transformer)) => Placement::moved_whole(geometry, transformer)?,
            Ok(None) => Some(geometry),
        };
        let moved = moved.map(Figure::new).transpose()?;
        let turn = if group.crs.is_some() { group.turn } else { crs.and_then(Crs::full_turn) };
        match (moved.as_ref().and_then(Figure::bounds), turn) {
            (None, _) if is_point => {}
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
            match moved.as_ref().filter(stays) {
                Some(moved) => self.test.passes(&frame.figure, moved),
                None => bring(frame)?.map_or(Ok(false), |brought| self.test.passes(&frame.figure, &brought)),
            }
        })
    }
}

impl Group {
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

/// A generous box in degrees, which spares moving a geometry into the CRSs of other parts of the world.
struct Reach {
    middle: (f64, f64),
    half_size: (f64, f64),
}

impl Reach {
    /// `None` if it cannot be told.
    fn of(bounds: Rect, crs: &Crs) -> Option<Self> {
        let (min, max) = (bounds.min(), bounds.max());
        let [west, south, east, north] = match Transformer::between(Some(crs), Some(&Crs::lon_lat())).ok()? {
            None => [min.x, min.y, max.x, max.y],
            Some(transformer) if min == max => {
                transformer.transform_point(min.x, min.y).ok()?.map(|(x, y)| [x, y, x, y])?
            }
            Some(transformer) => transformer.transform_bounds([min.x, min.y, max.x, max.y]).ok()??,
        };
        let (width, height) = (if east < west { east + 360.0 - west } else { east - west }, north - south);
        // An edge that is straight in another CRS bends in this one, by less than its length.
        let margin = 0.01 + width.max(height) / 2.0;
        let is_polar = north.max(-south) + margin > 85.0;
        let half_width = if is_polar { 180.0 } else { width / 2.0 + margin };
        Some(Self {
            middle: (west + width / 2.0, south + height / 2.0),
            half_size: (half_width, height / 2.0 + margin),
        })
    }

    fn meets(&self, other: &Self) -> bool {
        let apart = ((self.middle.0 - other.middle.0 + 180.0).rem_euclid(360.0) - 180.0).abs();
        apart <= self.half_size.0 + other.half_size.0
            && (self.middle.1 - other.middle.1).abs() <= self.half_size.1 + other.half_size.1
    }
}

/// The second of two geometry arguments, moved into each CRS that a probe turns out to have.
pub struct Others {
    column: Operand,
    rows: usize,
    test: Test,
    by_crs: Mutex<HashMap<Option<Crs>, Arc<Moved>>>,
    /// Accounts for the memory of one more copy.
    reserve: Box<dyn Fn() -> Result<()> + Send + Sync>,
}

struct Moved {
    figures: Vec<Option<Figure>>,
    boxes: BoxIndex,
}

impl Others {
    pub fn new(
        column: Operand,
        rows: usize,
        test: Test,
        reserve: impl Fn() -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { column, rows, test, by_crs: Mutex::default(), reserve: Box::new(reserve) }
    }

    fn moved_into(&self, frame: &Frame) -> Result<Arc<Moved>> {
        let mut by_crs = self.by_crs.lock();
        if let Some(moved) = by_crs.get(&frame.crs) {
            return Ok(moved.clone());
        }
        (self.reserve)()?;
        let figures = (0..self.rows).map(|row| frame.bring(&self.column, row)).collect::<Result<Vec<_>>>()?;
        let boxes: Vec<_> =
            figures.iter().zip(0..).filter_map(|(figure, row)| Some((figure.as_ref()?.bounds()?, row))).collect();
        Ok(by_crs.entry(frame.crs.clone()).or_insert(Arc::new(Moved { boxes: BoxIndex::new(&boxes), figures })).clone())
    }

    fn find(&self, frames: &Operand, row: usize, found: &mut Vec<u32>) -> Result<()> {
        let Some(frame) = frames.frame(row)? else { return Ok(()) };
        let Some(bounds) = frame.figure.bounds() else { return Ok(()) };
        let moved = self.moved_into(&frame)?;
        moved.boxes.find(self.test.search_box(bounds), found);
        keep(found, 0, |row| {
            moved.figures[row].as_ref().map_or(Ok(false), |other| self.test.passes(&frame.figure, other))
        })
    }
}
