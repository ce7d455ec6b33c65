//! A surface from scattered values, by inverse distance squared.

use std::sync::Arc;

use geo::Coord;
use itertools::Itertools;
use rstar::RTree;
use rstar::primitives::GeomWithData;
use sedonaj_model::crs::{Mesh, is_finite};
use sedonaj_model::{Crs, Error, GeoTransform, Grid, PixelBuffer, Result, Window};

use super::doubles::{buffer_for, rows_mut};

const NEAREST: usize = 12;

pub struct Stations {
    transform: GeoTransform,
    mesh: Option<Arc<Mesh>>,
    /// The radians in a unit of x and y, if those are angles.
    radians: Option<f64>,
    tree: RTree<GeomWithData<[f64; 3], f64>>,
}

/// Angles go onto a sphere, where the seam and the poles are no obstacle.
fn in_space(at: Coord, radians: Option<f64>) -> [f64; 3] {
    let Some(unit) = radians else { return [at.x, at.y, 0.0] };
    let ((east, front), (north, radius)) = (libm::sincos(at.x * unit), libm::sincos(at.y * unit));
    [front * radius, east * radius, north]
}

impl Stations {
    pub fn new(grid: &Grid, points: &[[f64; 3]]) -> Result<Self> {
        if !points.as_flattened().iter().all(|number| number.abs() < 1e150) {
            return Err(Error::query("the points and their values must be finite"));
        }
        let mesh = grid.crs.as_ref().map(Crs::mesh).transpose()?.flatten();
        let crs = mesh.as_ref().map_or(grid.crs.as_ref(), |mesh| mesh.base());
        let radians = crs.filter(|crs| crs.is_geographic()).map(Crs::unit).transpose()?;
        let station = |&[x, y, value]: &[f64; 3]| GeomWithData::new(in_space(Coord { x, y }, radians), value);
        Ok(Self {
            transform: grid.transform,
            mesh,
            radians,
            tree: RTree::bulk_load(points.iter().map(station).collect()),
        })
    }

    pub fn surface(&self, window: Window) -> Result<PixelBuffer> {
        let mut pixels = buffer_for(&window)?;
        for (row, out) in rows_mut::<f64>(&mut pixels, &window) {
            let centre = |column: i64| Coord::from(self.transform.to_world(column as f64 + 0.5, row as f64 + 0.5));
            let mut centres = window.columns().map(centre).collect_vec();
            self.mesh.iter().for_each(|mesh| mesh.to_base(&mut centres));
            for (out, centre) in out.iter_mut().zip(centres) {
                *out = if is_finite(&centre) { self.at(centre) } else { f64::NAN };
            }
        }
        Ok(pixels)
    }

    fn at(&self, centre: Coord) -> f64 {
        let (mut sum, mut weights, mut is_met) = (0.0, 0.0, false);
        for (station, squared) in
            self.tree.nearest_neighbor_iter_with_distance_2(&in_space(centre, self.radians)).take(NEAREST)
        {
            // Points that lie on the centre share it alone.
            if is_met && squared > 0.0 {
                break;
            }
            is_met = squared == 0.0;
            let arc = || (2.0 * libm::asin((squared.sqrt() / 2.0).min(1.0))).powi(2);
            let weight = if is_met { 1.0 } else { 1.0 / self.radians.map_or(squared, |_| arc()) };
            (sum, weights) = (sum + weight * station.data, weights + weight);
        }
        sum / weights
    }
}
