//! Where a raster's pixels lie in the world.

use serde::{Deserialize, Serialize};

use crate::crs::{Cells, Mesh, Places};
use crate::{Crs, Error, Result, Window};

/// An affine map from (column, row), counted from the first pixel's outer corner, to the world.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GeoTransform {
    pub origin_x: f64,
    pub scale_x: f64,
    pub skew_x: f64,
    pub origin_y: f64,
    pub skew_y: f64,
    pub scale_y: f64,
}

impl GeoTransform {
    /// What a raster without georeferencing has.
    pub const UNIT: Self = Self::from_gdal([0.0, 1.0, 0.0, 0.0, 0.0, -1.0]);

    pub const fn from_gdal([origin_x, scale_x, skew_x, origin_y, skew_y, scale_y]: [f64; 6]) -> Self {
        Self { origin_x, scale_x, skew_x, origin_y, skew_y, scale_y }
    }

    pub fn to_gdal(&self) -> [f64; 6] {
        [self.origin_x, self.scale_x, self.skew_x, self.origin_y, self.skew_y, self.scale_y]
    }

    pub fn is_skewed(&self) -> bool {
        self.skew_x != 0.0 || self.skew_y != 0.0
    }

    pub fn determinant(&self) -> f64 {
        self.scale_x * self.scale_y - self.skew_x * self.skew_y
    }

    #[inline]
    pub fn to_world(&self, column: f64, row: f64) -> (f64, f64) {
        (
            self.origin_x + column * self.scale_x + row * self.skew_x,
            self.origin_y + column * self.skew_y + row * self.scale_y,
        )
    }

    /// The fractional column and row. Meaningless unless [`Self::check_invertible`] passes.
    #[inline]
    pub fn to_pixel(&self, x: f64, y: f64) -> (f64, f64) {
        // Subtracting and then dividing keeps a point on a pixel's edge exactly there.
        let (east, north) = (x - self.origin_x, y - self.origin_y);
        if !self.is_skewed() {
            return (east / self.scale_x, north / self.scale_y);
        }
        let determinant = self.determinant();
        (
            (east * self.scale_y - north * self.skew_x) / determinant,
            (north * self.scale_x - east * self.skew_y) / determinant,
        )
    }

    pub fn check_invertible(&self) -> Result<()> {
        let largest =
            [self.scale_x, self.skew_x, self.skew_y, self.scale_y].map(f64::abs).into_iter().fold(0.0, f64::max);
        let least = if self.is_skewed() { 1e-10 * largest * largest } else { 0.0 };
        if self.determinant().abs() > least && self.to_gdal().iter().all(|value| value.is_finite()) {
            return Ok(());
        }
        Err(Error::data(format!("the raster's transform {:?} is singular", self.to_gdal())))
    }

    /// The same lattice, with its origin at this column and row.
    pub fn moved_to(&self, column: f64, row: f64) -> Self {
        let (origin_x, origin_y) = self.to_world(column, row);
        Self { origin_x, origin_y, ..*self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub width: i64,
    pub height: i64,
    pub transform: GeoTransform,
    pub crs: Option<Crs>,
}

impl Grid {
    /// Of cells that lie along two axes, of which one or both are uneven.
    pub fn of_axes(x: &Cells, y: &Cells, base: Option<&Crs>) -> Result<Self> {
        let [(origin_x, scale_x), (origin_y, scale_y)] = [x, y].map(Cells::edge_and_step);
        let transform = GeoTransform::from_gdal([origin_x, scale_x, 0.0, origin_y, 0.0, scale_y]);
        let crs = Some(Mesh::of_axes(x, y, base)?);
        Ok(Self { width: x.centres.len() as i64, height: y.centres.len() as i64, transform, crs })
    }

    /// Of cells that each have their own place. `base` is in degrees.
    pub fn of_places(places: Places, base: &Crs) -> Result<Self> {
        let (width, height) = (places.width as i64, places.height as i64);
        let (crs, is_flipped) = Mesh::of_places(places, base)?;
        let (origin_y, scale_y) = if is_flipped { (height as f64, -1.0) } else { (0.0, 1.0) };
        let transform = GeoTransform::from_gdal([0.0, 1.0, 0.0, origin_y, 0.0, scale_y]);
        Ok(Self { width, height, transform, crs: Some(crs) })
    }

    /// The same extent in another number of pixels.
    pub fn resized(&self, width: i64, height: i64) -> Self {
        let (across, down) = (self.width as f64 / width as f64, self.height as f64 / height as f64);
        let GeoTransform { scale_x, skew_x, skew_y, scale_y, .. } = self.transform;
        let (scale_x, skew_y, skew_x, scale_y) = (scale_x * across, skew_y * across, skew_x * down, scale_y * down);
        let transform = GeoTransform { scale_x, skew_x, skew_y, scale_y, ..self.transform };
        Self { width, height, transform, crs: self.crs.clone() }
    }

    pub fn window(&self) -> Window {
        Window::new(0, 0, self.width, self.height)
    }

    /// The grid of a window on this lattice, which may overhang.
    pub fn cropped(&self, window: &Window) -> Self {
        let transform = self.transform.moved_to(window.x as f64, window.y as f64);
        Self { width: window.width, height: window.height, transform, crs: self.crs.clone() }
    }

    /// Upper left, upper right, lower right and lower left, in the grid's own sense.
    pub fn corners(&self) -> [(f64, f64); 4] {
        let (width, height) = (self.width as f64, self.height as f64);
        [(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)]
            .map(|(column, row)| self.transform.to_world(column, row))
    }

    /// If the grid closes on itself: after how many columns, at most its width, the same places come again.
    pub fn columns_in_turn(&self) -> Option<i64> {
        /// Coordinates that were stored as Float32 leave this much of a pixel over.
        const SLACK: f64 = 0.05;
        let columns = self.crs.as_ref()?.turn()? / self.transform.scale_x.abs();
        let is_whole =
            (columns - columns.round()).abs() < SLACK && (1.0..=self.width as f64).contains(&columns.round());
        (is_whole && !self.transform.is_skewed()).then_some(columns.round() as i64)
    }

    /// The pixels of the first turn, if later columns repeat its places.
    pub fn first_turn(&self) -> Option<Window> {
        // Most grids are spared the look-up of their CRS. An image that only claims degrees runs far beyond a pole.
        let extent = self.extent();
        let may_be_degrees = extent.width() > 360.0 && extent.min().y >= -110.0 && extent.max().y <= 110.0;
        let is_world_map = || extent.width() > 1e7 && self.crs.as_ref().is_some_and(|crs| !crs.is_geographic());
        let width = (may_be_degrees || is_world_map()).then(|| self.columns_in_turn())??;
        (width < self.width).then(|| Window { width, ..self.window() })
    }

    /// The axis-aligned box around the corners.
    pub fn extent(&self) -> geo::Rect {
        let corners = self.corners();
        let reduce =
            |pick: fn(f64, f64) -> f64| corners.iter().fold(corners[0], |a, b| (pick(a.0, b.0), pick(a.1, b.1)));
        geo::Rect::new(reduce(f64::min), reduce(f64::max))
    }
}
