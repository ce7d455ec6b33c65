//! Moves a geometry into another CRS. Its edges are straight in its own, and what the other cannot show is cut away.
//!
//! Most shapes are small, and their edges are simply followed. Any other area goes by way of longitude and latitude:
//! it is cut into the sheets of each CRS's chart, and the pieces are joined again on the other side.

use geo::{
    Area, BoundingRect, Coord, CoordsIter, Geometry, LineString, MapCoordsInPlace, MultiPolygon, Point, Polygon, Rect,
};
use itertools::Itertools;

use super::chart::Chart;
use super::overlay::Rings;
use super::parts::Parts;
use super::seam::Strip;
use super::trace::{Precision, Tracer};
use crate::crs::{Through, Transformer, is_finite};
use crate::{Crs, Error, Result};

/// A ring that spans less of the way round the Earth on both maps cannot have been turned inside out.
const SMALL: f64 = 0.25;
/// Without a grid, edges are followed to this share of the geometry's size, or to a centimetre.
const RELATIVE_TOLERANCE: f64 = 1e-7;
const CENTIMETRE: f64 = 2.5e-10;
/// By how much a map may magnify an error that was made on the globe.
const MOST_SCALE: f64 = 8.0;

pub struct Moved {
    /// With finite coordinates. Where x repeats, it may lie on any turn.
    pub geometry: Geometry,
    /// Whether the target shows every place of it.
    pub is_whole: bool,
}

pub(super) fn moved(geometry: Geometry, transformer: &Transformer) -> Result<Moved> {
    let size = geometry.bounding_rect().map_or(0.0, |bounds| share(bounds, transformer.source())).min(1.0);
    let tolerance = (RELATIVE_TOLERANCE * size).max(CENTIMETRE) * transformer.target().girth();
    moved_within(geometry, transformer, Precision::within(tolerance))
}

pub(super) fn moved_within(mut geometry: Geometry, transformer: &Transformer, precision: Precision) -> Result<Moved> {
    if let Some(through) = transformer.through() {
        return moved_through(geometry, through, transformer, precision);
    }
    let source = transformer.source();
    if let (Some(strip), Some(bounds)) = (Strip::of(source), geometry.bounding_rect()) {
        check_latitudes(bounds, source)?;
        geometry = strip.read(geometry);
    }
    let Parts { points, lines, polygons } = geometry.into();
    let tracer = Tracer::new(transformer, precision).checking();
    let mut places = points.iter().map(|point| point.0).collect_vec();
    tracer.points(&mut places)?;
    let mut is_whole = places.iter().all(is_finite);
    let mut moved = Parts { points: places.into_iter().filter(is_finite).map(Point).collect(), ..Parts::default() };
    for line in &lines {
        let course = tracer.path(line)?;
        // A tear is marked by NaN, and a place off the map by PROJ's infinity.
        is_whole &= !course.iter().any(|at| at.x.is_infinite());
        let pieces = course.split(|at| !is_finite(at)).filter(|piece| piece.len() > 1);
        moved.lines.extend(pieces.map(|piece| LineString(piece.to_vec())));
    }
    let polygons = MultiPolygon(polygons);
    moved.polygons = match followed(&polygons, tracer.unwinding(), transformer)? {
        Some(followed) => followed,
        None => {
            let target = Chart::of(transformer.target())?;
            let area = onto_globe(polygons, transformer, &target, precision)?;
            is_whole &= area.vertices().all(|at| target.shows(at));
            onto_map(&area, &target, precision)?
        }
    };
    Ok(Moved { geometry: moved.into(), is_whole })
}

fn moved_through(
    mut geometry: Geometry,
    through: &Through,
    whole: &Transformer,
    precision: Precision,
) -> Result<Moved> {
    // Cells differ in size, and the smallest must be served too.
    let tolerance = precision.tolerance / MOST_SCALE;
    if let Some(mesh) = &through.from {
        geometry = mesh.parts_to_base(geometry.into()).into();
    }
    let mut moved = match (&through.between, &through.onto) {
        (Some(between), None) => moved_within(geometry, between, precision)?,
        (Some(between), Some(_)) => {
            let tolerance = tolerance / whole.target().girth() * between.target().girth();
            moved_within(geometry, between, Precision::within(tolerance))?
        }
        (None, _) => match Strip::of(whole.source()).filter(|_| through.from.is_none()) {
            Some(strip) => {
                check_nearby_latitudes(&geometry, whole.source())?;
                Moved { geometry: strip.read(geometry), is_whole: true }
            }
            None => Moved { geometry, is_whole: true },
        },
    };
    if let Some(mesh) = &through.onto {
        // Without a margin, a centre on the antimeridian would lie on the outline of both halves.
        let geometry = if mesh.has_axes() { moved.geometry } else { Strip::DEGREES.fold(moved.geometry, 1.0) };
        let mut vertices = geometry.coords_iter().collect_vec();
        mesh.onto_cells(&mut vertices);
        moved.is_whole &= vertices.iter().all(is_finite);
        moved.geometry = mesh.parts_onto_cells(geometry.into(), tolerance).into();
    }
    Ok(moved)
}

/// A geometry in a grid's CRS, as users get it: one on a mesh is moved to the base of that.
pub fn grounded(geometry: Geometry, crs: Option<&Crs>) -> Result<(Geometry, Option<Crs>)> {
    Ok(match crs.map(Crs::mesh).transpose()?.flatten() {
        Some(mesh) => (mesh.parts_to_base(geometry.into()).into(), mesh.base().cloned()),
        None => (geometry, crs.cloned()),
    })
}

/// Refuses what claims to be in degrees and cannot be, since it would seem to miss everything.
pub(super) fn check_latitudes(bounds: Rect, crs: &Crs) -> Result<()> {
    // The corners of cells that are centred on a pole lie a little beyond it.
    let nearest = 0.0_f64.max(bounds.min().y).min(bounds.max().y);
    match crs.full_turn() {
        Some(turn) if nearest.abs() > 0.3 * turn => Err(Error::data(format!(
            "the geometry's CRS is {crs}, but {nearest} is no latitude; \
             if x and y are swapped or in another CRS, mend that with ST_Point or ST_SetSRID"
        ))),
        _ => Ok(()),
    }
}

/// The same for what stays in its CRS, where a raster may itself lie beyond a pole, and so may what is near it.
pub(super) fn check_nearby_latitudes(geometry: &Geometry, crs: &Crs) -> Result<()> {
    let is_far = |bounds: &Rect| bounds.min().y.abs().min(bounds.max().y.abs()) > 3600.0;
    geometry.bounding_rect().filter(is_far).map_or(Ok(()), |bounds| check_latitudes(bounds, crs))
}

/// In place. One that has no place on either map is not finite afterwards.
pub(super) fn move_points(points: &mut [Coord], transformer: &Transformer) -> Result<()> {
    Tracer::new(transformer, Precision::within(0.0)).checking().points(points)
}

/// Whether each vertex is a place, which the corners of a world map or of a satellite's disc are not.
pub fn is_on_earth(geometry: &Geometry, crs: &Crs) -> Result<bool> {
    let Some(transformer) = Transformer::between(Some(crs), Some(&Crs::lon_lat()))? else { return Ok(true) };
    let mut vertices = geometry.coords_iter().collect_vec();
    move_points(&mut vertices, &transformer)?;
    Ok(vertices.iter().all(is_finite))
}

fn share(bounds: Rect, crs: &Crs) -> f64 {
    bounds.width().max(bounds.height()) / crs.girth()
}

/// `None` unless the polygons are small and come through in one piece.
fn followed(polygons: &MultiPolygon, tracer: Tracer, transformer: &Transformer) -> Result<Option<Vec<Polygon>>> {
    let is_small = |polygons: &MultiPolygon, crs| polygons.bounding_rect().is_none_or(|own| share(own, crs) < SMALL);
    if !is_small(polygons, transformer.source()) {
        return Ok(None);
    }
    let (mut moved, mut near) = (MultiPolygon(Vec::with_capacity(polygons.0.len())), None);
    for polygon in polygons {
        let mut ring = |ring: &LineString| tracer.path(ring).map(|course| tracer.unwound(course, &mut near));
        let polygon = Polygon::new(ring(polygon.exterior())?, polygon.interiors().iter().map(ring).try_collect()?);
        if !polygon.coords_iter().all(|at| is_finite(&at)) {
            return Ok(None);
        }
        moved.0.push(polygon);
    }
    Ok(is_small(&moved, transformer.target()).then_some(moved.0))
}

/// The area in the target's longitudes and latitudes.
fn onto_globe(
    mut polygons: MultiPolygon,
    transformer: &Transformer,
    target: &Chart,
    precision: Precision,
) -> Result<Rings> {
    // A box that was meant to hold everything must not coarsen the lattice on which areas are cut.
    let farthest = 1e4 * transformer.source().girth();
    polygons.map_coords_in_place(|at| Coord { x: at.x.clamp(-farthest, farthest), y: at.y.clamp(-farthest, farthest) });
    let area = Rings::of(polygons);
    let Some(to_globe) = Transformer::between(Some(transformer.source()), Some(&target.angles))? else {
        return Ok(area);
    };
    let precision = match &target.to_map {
        None => Precision { slack: precision.tolerance, ..precision },
        Some(to_map) => Precision {
            focus: precision.focus.and_then(|focus| box_on_globe(focus, to_map, target.globe)),
            ..Precision::within(precision.tolerance / to_map.target().girth() * target.globe.turn() / MOST_SCALE)
        },
    };
    let tracer = Tracer::new(&to_globe, precision).onto_globe();
    Rings::through(Chart::pieces_on_map(transformer.source(), &area)?, |ring| tracer.ring_on_globe(&ring))
}

fn box_on_globe(bounds: Rect, to_map: &Transformer, globe: Strip) -> Option<Rect> {
    let is_regional =
        share(bounds, to_map.target()) < SMALL / 4.0 && is_on_earth(&bounds.into(), to_map.target()).ok()?;
    let (min, max) = is_regional.then(|| (bounds.min(), bounds.max()))?;
    let [west, south, east, north] = to_map.inverse().ok()?.transform_bounds([min.x, min.y, max.x, max.y]).ok()??;
    let (east, margin) = (if east < west { east + globe.turn() } else { east }, (north - south) / 10.0);
    Some(Rect::new((west - margin, south - margin), (east + margin, north + margin)))
}

fn onto_map(area: &Rings, target: &Chart, precision: Precision) -> Result<Vec<Polygon>> {
    let mut joined = match &target.to_map {
        None => target.globe.areas_within(area, 0.0),
        Some(to_map) => {
            let tracer = Tracer::new(to_map, Precision { slack: precision.tolerance, ..precision });
            Rings::through(target.pieces_on_globe(area), |ring| tracer.ring(&ring))?.dissolved()
        }
    };
    // Where the tips of sheets meet, rounding can leave a pinhole, and a pixel's centre may lie right there.
    let pinhole = (precision.tolerance * 1e-3).powi(2);
    for polygon in &mut joined {
        let (shell, mut holes) = std::mem::replace(polygon, Polygon::empty()).into_inner();
        holes.retain(|hole| Polygon::new(hole.clone(), Vec::new()).unsigned_area() > pinhole);
        *polygon = Polygon::new(shell, holes);
    }
    Ok(joined)
}
