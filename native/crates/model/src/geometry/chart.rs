//! Where a CRS is valid, as overlapping sheets. On each, the way between globe and map is smooth and one to one,
//! and none covers half the globe, so a ring on it has a plain inside.

use std::sync::{Arc, LazyLock};

use geo::winding_order::WindingOrder;
use geo::{Coord, Destination, Distance, Haversine, Intersects, LineString, MapCoords, Point, Polygon, Rect};
use itertools::Itertools;

use super::box_around;
use super::overlay::{Operation, Rings};
use super::seam::{Strip, closed, unwind};
use super::trace::{Precision, Tracer, distance};
use crate::crs::{Layout, Memo, Projection, Transformer, is_finite};
use crate::{Crs, Error, Result};

// In degrees.
const OVERLAP: f64 = 1.0;
/// Keeps a vertex on its own side of a slit.
const INSET: f64 = 1e-9;
/// Keeps the straight sides of a cap within its round rim.
const RIM: f64 = 0.1;
const RAY_STEP: f64 = 3.0;

// As shares of the way round the Earth.
/// A map ends this far from its centre, where some would go on for ever.
const FARTHEST: f64 = 1.5;

/// Of the outline of a sheet on the map, as a share of the size of the area that it cuts.
const OUTLINE_TOLERANCE: f64 = 1e-6;

pub(super) struct Chart {
    /// Longitude and latitude on the CRS's own datum.
    pub angles: Crs,
    pub globe: Strip,
    /// `None` if the CRS is geographic.
    pub to_map: Option<Transformer>,
    /// In `angles`.
    pub sheets: Vec<Rings>,
    map: Option<Strip>,
    projection: Option<Projection>,
}

impl Chart {
    pub fn of(crs: &Crs) -> Result<Arc<Self>> {
        static KNOWN: LazyLock<Memo<Crs, Result<Arc<Chart>>>> = LazyLock::new(Memo::default);
        KNOWN.get(crs, || Self::new(crs).map(Arc::new))
    }

    fn new(crs: &Crs) -> Result<Self> {
        let projection = crs.projection();
        let angles = if projection.is_some() { crs.geographic()? } else { crs.clone() };
        let globe = Strip::of(&angles).ok_or_else(|| Error::data(format!("the CRS {crs} is no map of the Earth")))?;
        let to_map = projection.map(|_| Transformer::new(&angles, crs)).transpose()?;
        let mut chart = Self { angles, globe, to_map, sheets: Vec::new(), map: Strip::of(crs), projection };
        let sheets = match projection {
            None => octants(0.0, -OVERLAP, -90.0, 90.0),
            Some(Projection { layout: Layout::Cap(most), centre, .. }) => chart.cap(centre, most),
            Some(Projection { layout: Layout::Lobes, centre, .. }) => lobes(centre.x),
            Some(Projection { centre, .. }) => {
                let end = |sign: f64| reach(90.0, |far| chart.is_on_map(Coord { x: centre.x, y: sign * far }, false));
                octants(centre.x, INSET, -end(-1.0), end(1.0))
            }
        };
        let scaled = |ring: &LineString| ring.map_coords(|at| at * chart.degree());
        chart.sheets = sheets.iter().map(|sheet| Rings(sheet.0.iter().map(scaled).collect())).collect();
        Ok(chart)
    }

    fn degree(&self) -> f64 {
        self.globe.turn() / 360.0
    }

    /// What lies on each sheet of an area on the CRS's map.
    pub fn pieces_on_map(crs: &Crs, area: &Rings) -> Result<Vec<Polygon>> {
        let (chart, Some(bounds)) = (Self::of(crs)?, area.bounds()) else { return Ok(Vec::new()) };
        Ok(chart.outlines(bounds)?.iter().flat_map(|outline| piece(area, outline, chart.map)).collect())
    }

    /// What lies on each sheet of an area on the globe.
    pub fn pieces_on_globe(&self, area: &Rings) -> Vec<Polygon> {
        self.sheets.iter().flat_map(|sheet| piece(area, sheet, Some(self.globe))).collect()
    }

    /// They are exact only near a box.
    fn outlines(&self, near: Rect) -> Result<Vec<Rings>> {
        let Some(to_map) = &self.to_map else { return Ok(self.sheets.clone()) };
        let size = near.width().max(near.height()).min(to_map.target().girth());
        let tracer =
            Tracer::new(to_map, Precision { focus: Some(near), ..Precision::within(OUTLINE_TOLERANCE * size) });
        let outline = |sheet: &Rings| Rings::through(sheet.dissolved(), |ring| tracer.ring(&ring));
        let outlines: Vec<Rings> = self.sheets.iter().map(outline).try_collect()?;
        // A cylinder's sheets overlap at its seam too.
        let (Some(map), Some(bounds)) = (self.map, outlines.iter().filter_map(Rings::bounds).reduce(box_around)) else {
            return Ok(outlines);
        };
        let x = |degrees: f64| map.west() + (degrees + 180.0) / 360.0 * map.turn();
        let sheets = octants(0.0, -OVERLAP, bounds.min().y, bounds.max().y).into_iter();
        Ok(sheets.map(|sheet| Rings(vec![sheet.0[0].map_coords(|at| Coord { x: x(at.x), y: at.y })])).collect())
    }

    /// Whether the map shows this place, which is in `angles`.
    pub fn shows(&self, at: Coord) -> bool {
        let Some(Projection { layout: Layout::Cap(most), centre, .. }) = self.projection else { return true };
        let at = at / self.degree();
        degrees_between(centre, at) < most && self.is_on_map(at, true)
    }

    /// Of a place in degrees. With `leads_back`, the inverse projection must return to it.
    fn is_on_map(&self, at: Coord, leads_back: bool) -> bool {
        let (Some(to_map), Some(Projection { centre, .. })) = (&self.to_map, self.projection) else { return true };
        let mut points = [at * self.degree(), centre * self.degree()];
        let is_near = to_map.transform_coords(&mut points).is_ok()
            && is_finite(&points[0])
            && (!is_finite(&points[1]) || distance(points[0], points[1]) < FARTHEST * to_map.target().girth());
        let returns = || {
            let back = to_map.inverse().and_then(|inverse| inverse.transform_point(points[0].x, points[0].y));
            matches!(back, Ok(Some(back)) if degrees_between(Coord::from(back) / self.degree(), at) < RIM / 10.0)
        };
        is_near && (!leads_back || returns())
    }

    /// In degrees. Rays from the centre find how far the projection holds, whether it ends at a horizon or in error.
    fn cap(&self, centre: Coord, most: f64) -> Vec<Rings> {
        let along = |bearing: f64, degrees: f64| {
            // At a pole itself, every bearing is the same.
            let from = Point::new(centre.x, centre.y.clamp(-89.999, 89.999));
            Haversine.destination(from, bearing, degrees.to_radians() * Haversine.radius()).0
        };
        let bearings = (0..(360.0 / RAY_STEP) as u32).map(|ray| (f64::from(ray) + 0.5) * RAY_STEP);
        // Only an azimuthal projection ends on a circle. Another may end sooner between two rays.
        let margin = if most > 170.0 { RIM } else { RAY_STEP };
        let length = |bearing: f64| reach(most + margin, |far| self.is_on_map(along(bearing, far), true)) - margin;
        let rays = bearings.map(|bearing| (bearing, length(bearing)));
        // No ray outreaches its neighbours, or the rim between a short and a long one would leave the map.
        let end = |(before, (bearing, own), after): ((f64, f64), _, (f64, f64))| {
            along(bearing, before.1.min(own).min(after.1))
        };
        let mut rim = rays.collect_vec().into_iter().circular_tuple_windows().map(end).collect_vec();
        rim.push(rim[0]);
        unwind(&mut rim, 360.0, |_, _| true);
        let mut side = Rings::default();
        side.push(closed(LineString(rim), 360.0), WindingOrder::CounterClockwise);
        let within = |sheet: &Rings, operation| {
            let near = sheet.bounds().map(|bounds| Strip::DEGREES.copies_near(&side, bounds));
            sheet.combined(operation, &near.unwrap_or_default())
        };
        let (octants, inside) = (octants(centre.x, -OVERLAP, -90.0, 90.0), Point(along(90.0, RIM)));
        let holds_centre = Strip::DEGREES
            .areas_within(&side, OVERLAP)
            .iter()
            .any(|polygon| polygon.intersects(&Point::new(Strip::DEGREES.wrap(inside.x()), inside.y())));
        let operation = if holds_centre { Operation::Intersect } else { Operation::Difference };
        octants.iter().map(|octant| Rings::of(within(octant, operation))).collect()
    }
}

fn piece(area: &Rings, sheet: &Rings, strip: Option<Strip>) -> Vec<Polygon> {
    let Some(bounds) = sheet.bounds() else { return Vec::new() };
    let copies = strip.map(|strip| strip.copies_near(area, bounds));
    let area = copies.as_ref().unwrap_or(area);
    let meets = area.bounds().is_some_and(|own| own.intersects(&bounds));
    if meets { area.combined(Operation::Intersect, sheet) } else { Vec::new() }
}

fn degrees_between(a: Coord, b: Coord) -> f64 {
    (Haversine.distance(Point(a), Point(b)) / Haversine.radius()).to_degrees()
}

/// How far from 0, up to `most`, a condition holds without a break.
fn reach(most: f64, holds: impl Fn(f64) -> bool) -> f64 {
    let mut steps = (1..=(most / RAY_STEP).ceil() as u32).map(|step| most.min(f64::from(step) * RAY_STEP));
    let Some(mut outside) = steps.find(|far| !holds(*far)) else { return most };
    let mut inside = (outside - RAY_STEP).max(0.0);
    for _ in 0..12 {
        let middle = (inside + outside) / 2.0;
        *(if holds(middle) { &mut inside } else { &mut outside }) = middle;
    }
    inside
}

fn sheet(west: f64, east: f64, south: f64, north: f64) -> Rings {
    Rings::of([Rect::new((west, south), (east, north)).to_polygon()])
}

/// Eight boxes round the globe, which end `inset` degrees short of the meridian opposite `middle`. None reaches
/// near both poles, or a shift of datum could put both inside it.
fn octants(middle: f64, inset: f64, south: f64, north: f64) -> Vec<Rings> {
    let sides = [(inset - 180.0, -90.0 + OVERLAP), (-90.0, OVERLAP), (0.0, 90.0 + OVERLAP), (90.0, 180.0 - inset)];
    let (equator, overlap) = (south.midpoint(north), (north - south) / 180.0 * OVERLAP);
    let octant = |((west, east), (south, north))| sheet(middle + west, middle + east, south, north);
    sides.into_iter().cartesian_product([(south, equator + overlap), (equator, north)]).map(octant).collect()
}

/// Goode's. They overlap along the equator, where the slits have no width yet.
fn lobes(middle: f64) -> Vec<Rings> {
    const BELT: f64 = 1e-6;
    // The second of the north is too wide for one sheet.
    let north = [(-180.0, -40.0), (-40.0, 70.0 + OVERLAP), (70.0, 180.0)].map(|sides| (sides, (-BELT, 90.0)));
    let south = [(-180.0, -100.0), (-100.0, -20.0), (-20.0, 80.0), (80.0, 180.0)].map(|sides| (sides, (-90.0, BELT)));
    let lobe = |((west, east), (south, north))| sheet(middle + west + INSET, middle + east - INSET, south, north);
    north.into_iter().chain(south).map(lobe).collect()
}
