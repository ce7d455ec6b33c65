//! True areas on the ellipsoid.

use geo::Coord;
use sedonaj_model::crs::{Ellipsoid, Transformer};
use sedonaj_model::{Crs, Error, GeoTransform, Grid, PixelBuffer, Result, Window};

use super::doubles::{buffer_for, rows_mut};

/// A pixel is measured in parts of about 25 km at most, whose sides are as good as great circles.
const PARTS_ROUND_THE_GLOBE: f64 = 1600.0;
const MOST_PARTS: f64 = 128.0;

/// Measures the pixels of one grid, on the sphere onto which the ellipsoid maps with equal areas.
pub struct PixelAreas {
    transform: GeoTransform,
    to_angles: Option<Transformer>,
    /// Radians in a unit of longitude and latitude.
    unit: f64,
    ellipsoid: Ellipsoid,
    /// Along each side of a pixel.
    parts: i64,
}

impl PixelAreas {
    pub fn new(grid: &Grid) -> Result<Self> {
        let crs = grid.crs.as_ref();
        let crs =
            crs.ok_or_else(|| Error::query("the raster has no CRS, so its pixels have no area; use RS_SetSRID"))?;
        grid.transform.check_invertible()?;
        let angles = true_angles(crs)?;
        let to_angles = Transformer::between(Some(crs), Some(&angles))?;
        let parts =
            (longer_side(&grid.transform) / crs.girth() * PARTS_ROUND_THE_GLOBE).ceil().clamp(1.0, MOST_PARTS) as i64;
        Ok(Self { transform: grid.transform, to_angles, unit: angles.unit()?, ellipsoid: crs.ellipsoid()?, parts })
    }

    /// The area between the equator and a latitude, for each radian of longitude.
    fn zone(&self, latitude: f64) -> f64 {
        let Ellipsoid { semi_major, semi_minor } = self.ellipsoid;
        let eccentricity = (1.0 - (semi_minor / semi_major).powi(2)).max(0.0).sqrt();
        let sine = libm::sin(latitude.clamp(-std::f64::consts::FRAC_PI_2, std::f64::consts::FRAC_PI_2));
        let flattened = eccentricity * sine;
        let stretched = if eccentricity > 0.0 { libm::atanh(flattened) / eccentricity } else { sine };
        semi_minor * semi_minor / 2.0 * (sine / (1.0 - flattened * flattened) + stretched)
    }

    /// Square metres as doubles; NaN for a pixel that is not wholly on the globe.
    pub fn measure(&self, window: Window) -> Result<PixelBuffer> {
        let mut pixels = buffer_for(&window)?;
        if self.to_angles.is_none() && !self.transform.is_skewed() {
            let zone = |row: i64| self.zone(self.transform.to_world(0.0, row as f64).1 * self.unit);
            for (row, out) in rows_mut::<f64>(&mut pixels, &window) {
                out.fill(((zone(row + 1) - zone(row)) * self.transform.scale_x * self.unit).abs());
            }
            return Ok(pixels);
        }
        let radius_squared = self.zone(std::f64::consts::FRAC_PI_2);
        let parts = self.parts as usize;
        let mut above = self.corners(&window, window.y * self.parts, radius_squared)?;
        for (row, out) in rows_mut::<f64>(&mut pixels, &window) {
            out.fill(0.0);
            for line in 1..=self.parts {
                let below = self.corners(&window, row * self.parts + line, radius_squared)?;
                for (part, (top, bottom)) in above.windows(2).zip(below.windows(2)).enumerate() {
                    let angle = excess(top[0], top[1], bottom[1]) + excess(top[0], bottom[1], bottom[0]);
                    out[part / parts] += angle.abs() * radius_squared;
                }
                above = below;
            }
        }
        Ok(pixels)
    }

    /// The corners along the top of a row of parts, as unit vectors.
    fn corners(&self, window: &Window, row: i64, radius_squared: f64) -> Result<Vec<[f64; 3]>> {
        let share = |parts: i64| parts as f64 / self.parts as f64;
        let world = |column: i64| Coord::from(self.transform.to_world(share(column), share(row)));
        let mut corners: Vec<_> = (window.x * self.parts..=window.columns().end * self.parts).map(world).collect();
        self.to_angles.iter().try_for_each(|transformer| transformer.transform_coords(&mut corners))?;
        let on_sphere = |corner: Coord| {
            let (up, (sine, cosine)) =
                (self.zone(corner.y * self.unit) / radius_squared, libm::sincos(corner.x * self.unit));
            let out = ((1.0 - up) * (1.0 + up)).max(0.0).sqrt();
            [out * cosine, out * sine, up]
        };
        Ok(corners.into_iter().map(on_sphere).collect())
    }
}

/// Longitude and latitude about the ellipsoid's own poles, which those of a rotated grid are not.
pub(super) fn true_angles(crs: &Crs) -> Result<Crs> {
    let angles = crs.geographic()?;
    // This is asked for each row, and few definitions need parsing.
    let definition = Some(angles.as_str()).filter(|text| text.contains("base_crs"));
    let definition = definition.and_then(|text| serde_json::from_str::<serde_json::Value>(text).ok());
    let base = definition.and_then(|definition| Crs::stored(&definition.get("base_crs")?.to_string()));
    Ok(base.unwrap_or_else(|| if crs.is_geographic() { crs.clone() } else { angles }))
}

/// Of a pixel, in units of the CRS.
pub(super) fn longer_side(GeoTransform { scale_x, skew_x, skew_y, scale_y, .. }: &GeoTransform) -> f64 {
    libm::hypot(*scale_x, *skew_y).max(libm::hypot(*scale_y, *skew_x))
}

/// The signed area of a triangle on the unit sphere. Taking differences first keeps a tiny one accurate.
fn excess(a: [f64; 3], b: [f64; 3], c: [f64; 3]) -> f64 {
    let dot = |p: [f64; 3], q: [f64; 3]| p[0] * q[0] + p[1] * q[1] + p[2] * q[2];
    let [u, v] = [b, c].map(|point| [point[0] - a[0], point[1] - a[1], point[2] - a[2]]);
    let normal = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
    2.0 * libm::atan2(dot(a, normal), 1.0 + dot(a, b) + dot(b, c) + dot(c, a))
}
