//! The CRS rule: how a geometry gets onto a raster's grid.

use geo::{BoundingRect, Coord, CoordsIter, Geometry, Intersects, MapCoordsInPlace, Rect};

use super::moving::{check_latitudes, check_nearby_latitudes, moved_within};
use super::seam::Strip;
use super::trace::Precision;
use crate::crs::{Fit, Transformer, is_finite};
use crate::{Crs, Error, GeoTransform, Grid, Result};

/// An edge that bends by less of a pixel stays straight; any other is followed to within the second.
const SLACK: f64 = 0.1;
const TOLERANCE: f64 = 0.02;
/// The share of the way round the Earth that a geometry may span to be prepared.
const REGIONAL: f64 = 0.125;
/// Fewer points are transformed faster than a polynomial is fitted to their box.
const LEAST_FITTED_POINTS: usize = 512;

/// Puts geometries of one CRS onto one grid. Cheap enough to make for each row.
///
/// A side without a CRS is taken to be in the other's. Where x repeats, each place is put on the grid once.
#[derive(Clone, Debug)]
pub struct Placement {
    transform: GeoTransform,
    extent: Rect,
    transformer: Option<Transformer>,
    precision: Precision,
    /// The turn that holds the grid, or its first columns.
    strip: Option<Strip>,
    /// The columns of that turn, if others repeat them.
    columns: Option<i64>,
    /// The latitude of the poles, if the grid's cells overhang one.
    pole: Option<f64>,
    /// The geometries' CRS, if it is geographic and the grid has one too.
    angles: Option<Crs>,
    /// The grid's CRS, if the geometries have no CRS.
    unlabelled_onto: Option<Crs>,
    /// The part of a pixel within which the doubles of the grid's coordinates cannot tell its edge.
    rounding: f64,
}

/// Refuses a geometry without a CRS that looks like longitude and latitude, where no such numbers reach a projected
/// raster. Its answer would be an empty one, and its author would not learn why.
pub fn check_is_not_degrees(bounds: impl FnOnce() -> Option<Rect>, crs: &Crs, extent: Rect) -> Result<()> {
    let degrees = Rect::new((-180.0, -90.0), (360.0, 90.0));
    // Tables in any CRS write an unknown place as (0 0).
    let is_suspect = |bounds: &Rect| {
        degrees.intersects(&bounds.min())
            && degrees.intersects(&bounds.max())
            && *bounds != Rect::new((0.0, 0.0), (0.0, 0.0))
    };
    match (!extent.intersects(&degrees)).then(bounds).flatten().filter(is_suspect) {
        Some(bounds) if !crs.is_mesh() && crs.check().is_ok() && !crs.is_geographic() => Err(Error::query(format!(
            "the geometry at ({} {}) has no CRS, looks like degrees, and misses a raster that is projected; \
             give it its CRS, as in ST_SetSRID(geometry, 4326)",
            bounds.min().x,
            bounds.min().y
        ))),
        _ => Ok(()),
    }
}

impl Placement {
    /// `crs` is that of the geometries.
    pub fn new(grid: &Grid, crs: Option<&Crs>) -> Result<Self> {
        let (transform, extent) = (grid.transform, grid.extent());
        let strip = match &grid.crs {
            Some(own) => Strip::of(own),
            None => crs.and_then(Strip::of).filter(|strip| strip.suits(extent)),
        };
        let strip = strip.filter(|strip| extent.width() < 2.0 * strip.turn()).map(|strip| {
            strip.starting_at(match extent.width() > 0.999 * strip.turn() {
                true if transform.scale_x < 0.0 => extent.max().x - strip.turn(),
                true => extent.min().x,
                false => extent.center().x - strip.turn() / 2.0,
            })
        });
        let longer_side = transform.scale_x.hypot(transform.skew_y).max(transform.skew_x.hypot(transform.scale_y));
        let pixel = transform.determinant().abs() / longer_side;
        let largest = [extent.min(), extent.max()].iter().fold(0.0, |most, at| at.x.abs().max(at.y.abs()).max(most));
        let pole = strip.and_then(|strip| strip.pole()).filter(|pole| extent.max().y.max(-extent.min().y) > *pole);
        Ok(Self {
            columns: strip.and_then(|_| grid.first_turn()).map(|turn| turn.width),
            pole,
            transform,
            extent,
            transformer: Transformer::onto_grid(crs, grid.crs.as_ref())?,
            precision: Precision { slack: SLACK * pixel, tolerance: TOLERANCE * pixel, focus: Some(extent) },
            strip,
            angles: crs.filter(|crs| grid.crs.is_some() && crs.is_geographic()).cloned(),
            unlabelled_onto: grid.crs.clone().filter(|_| crs.is_none()),
            rounding: (2.0 * f64::EPSILON * largest / pixel).min(1e-4),
        })
    }

    /// See [`check_is_not_degrees`].
    pub fn check_is_not_degrees(&self, bounds: impl FnOnce() -> Option<Rect>) -> Result<()> {
        self.unlabelled_onto.as_ref().map_or(Ok(()), |crs| check_is_not_degrees(bounds, crs, self.extent))
    }

    /// Follows edges as closely beyond the grid as on it.
    pub fn overhanging(self) -> Self {
        Self { precision: Precision { focus: None, ..self.precision }, ..self }
    }

    /// Replaces each point by its fractional column and row, which are not finite if it has no place in the grid's CRS.
    pub fn points_to_pixels(&self, points: &mut [Coord]) -> Result<()> {
        self.transform.check_invertible()?;
        if let Some(crs) = &self.angles {
            for &point in points.iter().filter(|point| point.y.abs() > 90.0 && is_finite(point)) {
                match self.transformer {
                    Some(_) => check_latitudes(Rect::new(point, point), crs)?,
                    None => check_nearby_latitudes(&Geometry::Point(point.into()), crs)?,
                }
            }
        }
        if let Some(transformer) = &self.transformer {
            transformer.transform_coords(points)?;
        }
        for point in points {
            *point = self.to_pixel(Coord { x: self.wrap(point.x), y: point.y });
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
            let may_wrap = self.strip.is_some() && !self.extent.intersects(&world);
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

    /// The geometry in fractional columns and rows, which are finite.
    pub fn to_pixels(&self, mut geometry: Geometry) -> Result<Geometry> {
        self.transform.check_invertible()?;
        super::check_finite(&geometry)?;
        self.check_is_not_degrees(|| geometry.bounding_rect())?;
        match (&self.transformer, &self.strip) {
            (Some(transformer), _) => geometry = moved_within(geometry, transformer, self.precision)?.geometry,
            (None, Some(strip)) => {
                self.angles.iter().try_for_each(|crs| check_nearby_latitudes(&geometry, crs))?;
                geometry = strip.read(geometry);
            }
            (None, None) => {}
        }
        Ok(self.moved_to_pixels(geometry))
    }

    /// The costly part of [`Self::to_pixels`], done for all grids with this one's CRS and pixel size. `None` for a
    /// geometry that is unsound, or too vast to be followed everywhere as closely as on the grid.
    pub fn prepare(&self, wkb: &[u8]) -> Option<Geometry> {
        let geometry = super::from_wkb(wkb).ok().filter(|geometry| super::check_finite(geometry).is_ok())?;
        let size = geometry.bounding_rect().map(|bounds| bounds.width().max(bounds.height()))?;
        let Some(transformer) = &self.transformer else {
            return self.strip.is_none_or(|strip| size < REGIONAL * strip.turn()).then_some(geometry);
        };
        // A way round the Earth is followed in about as many pieces as the root of its length in tolerances.
        let share = size / transformer.source().girth();
        let added_vertices = share * (transformer.target().girth() / self.precision.tolerance).sqrt();
        (share < REGIONAL && added_vertices < geometry.coords_count() as f64).then_some(())?;
        Some(moved_within(geometry, transformer, Precision { focus: None, ..self.precision }).ok()?.geometry)
    }

    /// The rest of it.
    pub fn prepared_to_pixels(&self, geometry: Geometry) -> Result<Geometry> {
        self.transform.check_invertible()?;
        if self.transformer.is_some() { Ok(self.moved_to_pixels(geometry)) } else { self.to_pixels(geometry) }
    }

    fn moved_to_pixels(&self, mut geometry: Geometry) -> Geometry {
        if let Some(strip) = &self.strip {
            geometry = strip.fold(geometry, 0.0);
        }
        // A point on the seam belongs to the first column.
        match &mut geometry {
            Geometry::Point(point) => point.0.x = self.wrap(point.x()),
            Geometry::MultiPoint(points) => points.iter_mut().for_each(|point| point.0.x = self.wrap(point.x())),
            _ => {}
        }
        match self.pole {
            None => geometry.map_coords_in_place(|at| self.to_pixel(at)),
            Some(pole) => geometry.map_coords_in_place(|at| self.over_pole(at, pole)),
        }
        // A line that is cut at the end of the turn must not end in the next column, which is the first again.
        if let (Some(columns), Geometry::LineString(_) | Geometry::MultiLineString(_)) = (self.columns, &geometry) {
            geometry.map_coords_in_place(|at| Coord { x: at.x.min(columns as f64 - 1e-6), y: at.y });
        }
        geometry
    }

    /// A row of centres on a pole has no zone beyond it to go to, so a zone that reaches the pole takes it.
    fn over_pole(&self, at: Coord, pole: f64) -> Coord {
        let pixel = self.to_pixel(at);
        let centre = pixel.y.floor() + 0.5;
        match (at.y.abs() - pole).abs() < 1e-9 && (pixel.y - centre).abs() < 1e-3 {
            true => Coord { x: pixel.x, y: centre + 1e-10_f64.copysign(at.y * self.transform.scale_y) },
            false => pixel,
        }
    }

    /// A decimal coordinate that names a pixel's edge lands on it, though no double holds either exactly.
    #[inline]
    fn to_pixel(&self, at: Coord) -> Coord {
        // Adding this rounds to a whole number, without the library call that `round` is.
        const WHOLE: f64 = (3_u64 << 51) as f64;
        let snapped = |value: f64| {
            let edge = (value + WHOLE) - WHOLE;
            if (value - edge).abs() < self.rounding { edge } else { value }
        };
        let (column, row) = self.transform.to_pixel(at.x, at.y);
        Coord { x: snapped(column), y: snapped(row) }
    }

    fn wrap(&self, x: f64) -> f64 {
        let (west, east) = (self.extent.min().x, self.extent.max().x);
        let Some(strip) = self.strip.filter(|_| !(west..east).contains(&x)) else { return x };
        let wrapped = x - ((x - west) / strip.turn()).floor() * strip.turn();
        if wrapped < east { wrapped } else { x }
    }
}
