//! The CRS rule: how a geometry gets onto a raster's grid.

use geo::{
    BooleanOps, BoundingRect, Coord, CoordsIter, Densify, Euclidean, Geometry, GeometryCollection, Intersects,
    LineString, MapCoordsInPlace, MultiLineString, MultiPoint, MultiPolygon, Point, Polygon, Rect,
};

use super::is_finite;
use super::reproject::{nearest_turn, reproject};
use crate::crs::{Fit, Transformer};
use crate::{Crs, Error, GeoTransform, Grid, Result};

/// A projected shape that spans more metres than this has been torn by the projection, or goes round the globe.
const TORN_METRES: f64 = 1.5e7;

/// Fewer points are transformed faster than a polynomial is fitted to their box.
const LEAST_FITTED_POINTS: usize = 512;

/// Puts geometries of one CRS onto one grid. Cheap enough to make for each row.
///
/// A side without a CRS is taken to be in the other's. Otherwise the vertices are transformed into the
/// grid's CRS. On a grid in degrees, longitudes move by whole turns to meet it.
#[derive(Clone, Debug)]
pub struct Placement {
    transform: GeoTransform,
    extent: Rect,
    transformer: Option<Transformer>,
    turn: Option<f64>,
}

impl Placement {
    /// `crs` is that of the geometries.
    pub fn new(grid: &Grid, crs: Option<&Crs>) -> Result<Self> {
        let extent = grid.extent();
        let turn = match &grid.crs {
            Some(own) => own.full_turn(),
            // GeoJSON claims degrees by default, even for the pixel coordinates of a plain image.
            None => {
                crs.and_then(Crs::full_turn).filter(|turn| extent.min().y.abs().max(extent.max().y.abs()) < 0.26 * turn)
            }
        };
        Ok(Self { transform: grid.transform, extent, transformer: Transformer::between(crs, grid.crs.as_ref())?, turn })
    }

    /// Replaces each point by its fractional column and row, which are not finite if it has no place in the grid's CRS.
    pub fn points_to_pixels(&self, points: &mut [Coord]) -> Result<()> {
        self.transform.check_invertible()?;
        if let Some(transformer) = &self.transformer {
            transformer.transform_coords(points)?;
        }
        for point in points {
            *point = self.transform.to_pixel(self.wrap_longitude(point.x), point.y).into();
        }
        Ok(())
    }

    /// Like [`Self::points_to_pixels`], but each result is only sure to lie in the right pixel. A polynomial
    /// places most of a crowd; those that it leaves near a pixel's edge are transformed exactly.
    pub fn points_into_pixels(&self, points: &mut [Coord]) -> Result<()> {
        let Some(fit) = self.fit(points)? else { return self.points_to_pixels(points) };
        let at_origin = GeoTransform { origin_x: 0.0, origin_y: 0.0, ..self.transform };
        let (east, north) = (at_origin.to_pixel(fit.error.x, 0.0), at_origin.to_pixel(0.0, fit.error.y));
        let margin = 1e-6 + east.0.abs() + east.1.abs() + north.0.abs() + north.1.abs();
        let is_clear = |at: f64| (at - at as i64 as f64).abs() > margin && (at - at as i64 as f64).abs() < 1.0 - margin;
        let mut placed = points.to_vec();
        fit.apply(&mut placed);
        let (mut places, mut doubtful) = (Vec::new(), Vec::new());
        for (place, (point, world)) in points.iter_mut().zip(placed).enumerate() {
            let (column, row) = self.transform.to_pixel(world.x, world.y);
            let may_wrap = self.turn.is_some() && !self.extent.intersects(&world);
            if is_clear(column) && is_clear(row) && !may_wrap {
                *point = Coord { x: column, y: row };
            } else {
                places.push(place);
                doubtful.push(*point);
            }
        }
        self.points_to_pixels(&mut doubtful)?;
        places.into_iter().zip(doubtful).for_each(|(place, point)| points[place] = point);
        Ok(())
    }

    fn fit(&self, points: &[Coord]) -> Result<Option<Fit>> {
        let Some(transformer) = self.transformer.as_ref().filter(|_| points.len() >= LEAST_FITTED_POINTS) else {
            return Ok(None);
        };
        let (mut min, mut max) = (Coord { x: f64::MAX, y: f64::MAX }, Coord { x: f64::MIN, y: f64::MIN });
        for point in points {
            (min, max) =
                ((min.x.min(point.x), min.y.min(point.y)).into(), (max.x.max(point.x), max.y.max(point.y)).into());
        }
        Fit::new(transformer, Rect::new(min, max))
    }

    /// The fractional column and row; `None` if the point has no place in the grid's CRS.
    pub fn point_to_pixel(&self, point: Coord) -> Result<Option<Coord>> {
        let mut points = [point];
        self.points_to_pixels(&mut points)?;
        Ok(Some(points[0]).filter(is_finite))
    }

    /// [`Self::to_world`], then in fractional columns and rows.
    pub fn to_pixels(&self, geometry: Geometry) -> Result<Geometry> {
        self.transform.check_invertible()?;
        let mut geometry = self.to_world(geometry)?;
        geometry.map_coords_in_place(|coord| self.transform.to_pixel(coord.x, coord.y).into());
        Ok(geometry)
    }

    /// The geometry in the grid's CRS, with finite coordinates. A part that meets the grid on several turns
    /// of longitude is there once for each, so parts may overlap.
    pub fn to_world(&self, mut geometry: Geometry) -> Result<Geometry> {
        super::check_finite(&geometry)?;
        if let Some(transformer) = &self.transformer {
            geometry = match Self::moved_whole(geometry.clone(), transformer)? {
                Some(moved) => moved,
                None => self.nearby_part(geometry, transformer)?,
            };
        }
        Ok(self.wrap(geometry))
    }

    /// The geometry in another CRS, if it comes through in one piece and so is the same for every grid there.
    pub fn moved_whole(mut geometry: Geometry, transformer: &Transformer) -> Result<Option<Geometry>> {
        reproject(&mut geometry, transformer)?;
        Ok(Self::is_whole(&geometry, transformer.target()).then_some(geometry))
    }

    /// Whether longitudes of this geometry may have to move by whole turns.
    pub fn wraps(&self, geometry: &Geometry) -> bool {
        let moves = |turn: f64| {
            self.transformer.is_some()
                || geometry.bounding_rect().is_some_and(|bounds| self.turns(&bounds, turn) != (0..=0))
        };
        self.turn.is_some_and(moves)
    }

    /// Whether a shape came through its transformation into `crs` in one piece.
    fn is_whole(moved: &Geometry, crs: &Crs) -> bool {
        let is_torn = |bounds: Rect| {
            let span = bounds.width().max(bounds.height());
            span > TORN_METRES / 10.0 && !crs.is_geographic() && span * crs.unit().unwrap_or(1.0) > TORN_METRES
        };
        moved.coords_iter().all(|coord| is_finite(&coord)) && !moved.bounding_rect().is_some_and(is_torn)
    }

    /// Cuts a geometry that reaches beyond the grid's CRS, as a continent does for a UTM zone, to the grid's surroundings.
    fn nearby_part(&self, geometry: Geometry, transformer: &Transformer) -> Result<Geometry> {
        let (min, max) = (self.extent.min(), self.extent.max());
        let around = transformer.inverse()?.transform_bounds([min.x, min.y, max.x, max.y])?;
        let boxes = around.map(|around| surroundings(around, transformer.source().full_turn()));
        let mut kept = Vec::new();
        for part in parts(geometry) {
            let mut moved = part.clone();
            reproject(&mut moved, transformer)?;
            // A grid that spans the globe is met by shapes that do, and leaves nothing to cut away.
            let is_placed = moved.coords_iter().all(|coord| is_finite(&coord));
            if Self::is_whole(&moved, transformer.target())
                || (is_placed && !Self::is_whole(&self.extent.into(), transformer.target()))
            {
                kept.push(moved);
                continue;
            }
            let Some(boxes) = &boxes else {
                if matches!(part, Geometry::Point(_)) {
                    continue;
                }
                return Err(untransformable(transformer));
            };
            for mut piece in boxes.iter().flat_map(|around| clip(&part, around)) {
                reproject(&mut piece, transformer)?;
                let finite = piece.coords_iter().all(|coord| is_finite(&coord));
                match finite {
                    true => kept.push(piece),
                    false if matches!(piece, Geometry::Point(_)) => {}
                    false => return Err(untransformable(transformer)),
                }
            }
        }
        Ok(assemble(kept))
    }

    fn wrap_longitude(&self, x: f64) -> f64 {
        let (west, east) = (self.extent.min().x, self.extent.max().x);
        let Some(turn) = self.turn.filter(|_| !(west..east).contains(&x)) else { return x };
        let wrapped = x - ((x - west) / turn).floor() * turn;
        if wrapped < east { wrapped } else { x }
    }

    fn wrap(&self, geometry: Geometry) -> Geometry {
        let Some(turn) = self.turn else { return geometry };
        if geometry.bounding_rect().is_none_or(|bounds| self.turns(&bounds, turn) == (0..=0)) {
            return geometry;
        }
        let mut copies = Vec::new();
        for part in parts(geometry) {
            let Some(bounds) = part.bounding_rect() else { continue };
            for shift in self.turns(&bounds, turn) {
                let mut copy = part.clone();
                copy.map_coords_in_place(|coord| Coord { x: coord.x + shift as f64 * turn, y: coord.y });
                copies.push(copy);
            }
        }
        assemble(copies)
    }

    /// By which numbers of turns to move a shape. One that meets the grid on none goes to the nearest.
    fn turns(&self, bounds: &Rect, turn: f64) -> std::ops::RangeInclusive<i64> {
        let (west, east) = (self.extent.min().x, self.extent.max().x);
        if bounds.width() > 3.0 * turn {
            return 0..=0;
        }
        if bounds.width() == 0.0 {
            let shift = ((self.wrap_longitude(bounds.min().x) - bounds.min().x) / turn).round() as i64;
            return shift..=shift;
        }
        let first = ((west - bounds.max().x) / turn).floor() + 1.0;
        let last = ((east - bounds.min().x) / turn).ceil() - 1.0;
        // A global grid may repeat a column or two at its edges. A wider one would show a shape twice.
        let repeats = self.extent.width() > turn + 2.0 * self.transform.scale_x.abs();
        let only = match (first <= last, repeats) {
            (true, false) if last - first < 8.0 => return first as i64..=last as i64,
            (true, _) => 0.0f64.clamp(first, last),
            (false, _) => {
                ((nearest_turn(bounds.center().x, self.extent.center().x, turn) - bounds.center().x) / turn).round()
            }
        } as i64;
        only..=only
    }
}

fn untransformable(transformer: &Transformer) -> Error {
    let (source, target) = (transformer.source(), transformer.target());
    Error::data(format!("the geometry cannot be transformed from the CRS {source} to the raster's, {target}"))
}

/// The box with a margin, and in degrees its copies a turn to either side.
fn surroundings([west, south, east, north]: [f64; 4], turn: Option<f64>) -> Vec<Rect> {
    let east = if east < west { east + turn.unwrap_or(0.0) } else { east };
    let margin = 0.05 * (east - west).max(north - south);
    let around =
        |shift: f64| Rect::new((west - margin + shift, south - margin), (east + margin + shift, north + margin));
    turn.map_or_else(|| vec![around(0.0)], |turn| [-turn, 0.0, turn].map(around).to_vec())
}

/// The pieces of a part inside a box, with vertices close enough to follow the bend of a projection.
fn clip(part: &Geometry, around: &Rect) -> Vec<Geometry> {
    let step = around.width().max(around.height()) / 64.0;
    match part {
        _ if step <= 0.0 || !part.bounding_rect().is_some_and(|bounds| bounds.intersects(around)) => Vec::new(),
        Geometry::Polygon(polygon) => {
            parts(Euclidean.densify(&polygon.intersection(&around.to_polygon()), step).into())
        }
        Geometry::LineString(line) => parts(
            Euclidean.densify(&around.to_polygon().clip(&MultiLineString(vec![line.clone()]), false), step).into(),
        ),
        point => vec![point.clone()],
    }
}

/// The points, lines and polygons of a geometry.
pub fn parts(geometry: Geometry) -> Vec<Geometry> {
    match geometry {
        Geometry::MultiPoint(points) => points.into_iter().map(Geometry::from).collect(),
        Geometry::MultiLineString(lines) => lines.into_iter().map(Geometry::from).collect(),
        Geometry::MultiPolygon(polygons) => polygons.into_iter().map(Geometry::from).collect(),
        Geometry::GeometryCollection(members) => members.into_iter().flat_map(parts).collect(),
        Geometry::Line(line) => vec![LineString::from(line).into()],
        Geometry::Rect(rect) => vec![rect.to_polygon().into()],
        Geometry::Triangle(triangle) => vec![triangle.to_polygon().into()],
        part => vec![part],
    }
}

/// The simplest geometry that holds these parts.
pub fn assemble(mut parts: Vec<Geometry>) -> Geometry {
    fn all<T: TryFrom<Geometry>>(parts: Vec<Geometry>) -> Vec<T> {
        parts.into_iter().filter_map(|part| part.try_into().ok()).collect()
    }
    let is_uniform = parts.windows(2).all(|pair| std::mem::discriminant(&pair[0]) == std::mem::discriminant(&pair[1]));
    match parts.as_slice() {
        [_] => parts.remove(0),
        [Geometry::Point(_), ..] if is_uniform => MultiPoint(all::<Point>(parts)).into(),
        [Geometry::LineString(_), ..] if is_uniform => MultiLineString(all::<LineString>(parts)).into(),
        [Geometry::Polygon(_), ..] if is_uniform => MultiPolygon(all::<Polygon>(parts)).into(),
        _ => Geometry::GeometryCollection(GeometryCollection(parts)),
    }
}
