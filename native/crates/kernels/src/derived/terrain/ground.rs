//! From a rise per unit of the CRS to a rise per unit of ground.

use geo::Coord;
use itertools::{Itertools, iproduct, izip};
use multiversion::multiversion;
use sedonaj_model::crs::{Ellipsoid, Transformer};
use sedonaj_model::{Crs, GeoTransform, Result, Window};

use crate::derived::area::{longer_side, true_angles};

/// A map whose scale is this near to true is taken at its word, as surveyors take a UTM zone.
const TRUE_TO_SCALE: f64 = 1e-3;
/// A projection's scale is measured about so many metres apart, and interpolated between...
const NODE_METRES: f64 = 50_000.0;
/// ...unless it changes by more than this share on the way.
const MOST_CHANGE: f64 = 0.03;
const MOST_NODE_PIXELS: f64 = 4096.0;
/// Half the length over which a scale is measured. It is long beside the errors of inverse projections.
const PROBE_METRES: f64 = 50.0;

pub struct Ground {
    pub(super) transform: GeoTransform,
    /// In units of the CRS, or in metres if those are longitude and latitude.
    pub(super) height_unit: f64,
    shape: Shape,
}

enum Shape {
    Flat,
    /// With the radians in a unit.
    Angular(Ellipsoid, f64),
    Projected(Projection),
}

impl Ground {
    /// Heights, columns and rows are in one unit.
    pub fn flat(transform: GeoTransform) -> Self {
        Self { transform, height_unit: 1.0, shape: Shape::Flat }
    }

    /// Heights of no stated unit are in that of the CRS, or in metres on a grid of angles.
    pub fn new(transform: GeoTransform, crs: &Crs, metres_per_height: Option<f64>) -> Result<Self> {
        let unit = crs.unit()?;
        let Some((angles, ellipsoid)) = true_angles(crs).ok().filter(Crs::is_geographic).zip(crs.ellipsoid().ok())
        else {
            // A site's own grid lies on no globe.
            let height_unit = metres_per_height.map_or(1.0, |metres| metres / unit);
            return Ok(Self { transform, height_unit, shape: Shape::Flat });
        };
        let stated = crs.mesh()?.and_then(|mesh| mesh.base().cloned()).unwrap_or_else(|| crs.clone());
        let height = metres_per_height.unwrap_or(if stated.is_geographic() { 1.0 } else { stated.unit()? });
        if angles == *crs {
            return Ok(Self { transform, height_unit: height, shape: Shape::Angular(ellipsoid, unit) });
        }
        let metres = if crs.is_geographic() { unit * ellipsoid.semi_major } else { unit };
        let projection =
            Projection { to_angles: Transformer::new(crs, &angles)?, radians: angles.unit()?, ellipsoid, metres };
        Ok(Self { transform, height_unit: height / metres, shape: Shape::Projected(projection) })
    }

    pub(super) fn under(&self, window: Window) -> Result<Scales<'_>> {
        let mut scales = Scales { ground: self, window, spacing: 1, squares: Window::default(), nodes: Vec::new() };
        if let Shape::Projected(projection) = &self.shape {
            let pixel = longer_side(&self.transform) * projection.metres;
            let spacing = ((NODE_METRES / pixel).min(MOST_NODE_PIXELS) as i64).max(1);
            let squares = window.in_squares_of(spacing);
            let nodes = iproduct!(squares.y..=squares.rows().end, squares.x..=squares.columns().end);
            let centres = nodes.map(|(row, column)| self.centre(column * spacing, row * spacing));
            scales = Scales { spacing, squares, nodes: projection.scales(centres)?, ..scales };
        }
        Ok(scales)
    }

    fn centre(&self, column: i64, row: i64) -> Coord {
        self.transform.to_world(column as f64 + 0.5, row as f64 + 0.5).into()
    }
}

/// What a rise along x and one along y add to that toward the east, and what the second gives toward the north. North
/// is where y runs, and east is square to it on the ground.
type Scale = [f64; 3];
const TRUE: Scale = [1.0, 0.0, 1.0];

/// The ground under one window.
pub(super) struct Scales<'a> {
    ground: &'a Ground,
    window: Window,
    /// Of a projection: the pixels between nodes, the squares between those, and the nodes row by row.
    spacing: i64,
    squares: Window,
    nodes: Vec<Scale>,
}

impl Scales<'_> {
    /// To one row of the window.
    pub fn apply(&self, row: i64, east: &mut [f64], north: &mut [f64]) -> Result<()> {
        match &self.ground.shape {
            Shape::Flat => {}
            Shape::Angular(ellipsoid, radians) => {
                let metres_at = |column| {
                    metres_per_radian(ellipsoid, self.ground.centre(column, row).y * radians).map(|own| own * radians)
                };
                let of_row = (self.ground.transform.skew_y == 0.0).then(|| metres_at(0));
                for (column, east, north) in izip!(self.window.x.., east, north) {
                    let [of_longitude, of_latitude] = of_row.unwrap_or_else(|| metres_at(column));
                    (*east, *north) = (*east / of_longitude, *north / of_latitude);
                }
            }
            Shape::Projected(projection) => self.apply_projected(projection, row, east, north)?,
        }
        Ok(())
    }

    fn apply_projected(&self, projection: &Projection, row: i64, east: &mut [f64], north: &mut [f64]) -> Result<()> {
        let Self { window, spacing, squares, .. } = *self;
        let per_row = squares.width as usize + 1;
        let upper = &self.nodes[(row / spacing - squares.y) as usize * per_row..];
        let (lower, down) = (&upper[per_row..], (row % spacing) as f64 / spacing as f64);
        for (index, square) in squares.columns().enumerate() {
            let corners = [upper[index], upper[index + 1], lower[index], lower[index + 1]];
            if corners == [TRUE; 4] {
                continue;
            }
            let columns = window.x.max(square * spacing)..window.columns().end.min((square + 1) * spacing);
            let part = (columns.start - window.x) as usize..(columns.end - window.x) as usize;
            let (east, north) = (&mut east[part.clone()], &mut north[part]);
            let most = MOST_CHANGE * corners[0][0].max(corners[0][2]);
            if spacing == 1 {
                scale_run(corners[0], [0.0; 3], 0, east, north);
            } else if corners.iter().all(|corner| is_near(corner, &corners[0], most)) {
                let [left, right]: [Scale; 2] = [0, 1].map(|side| {
                    std::array::from_fn(|at| corners[side][at] + (corners[side + 2][at] - corners[side][at]) * down)
                });
                let step = std::array::from_fn(|at| (right[at] - left[at]) / spacing as f64);
                scale_run(left, step, (columns.start - square * spacing) as i32, east, north);
            } else {
                let valid = izip!(columns, east, north).filter(|(_, east, _)| !east.is_nan()).collect_vec();
                let scales = projection.scales(valid.iter().map(|(column, ..)| self.ground.centre(*column, row)))?;
                for ((_, east, north), scale) in valid.into_iter().zip(scales) {
                    (*east, *north) = scaled(scale, *east, *north);
                }
            }
        }
        Ok(())
    }
}

/// False if either has no place.
fn is_near(one: &Scale, other: &Scale, most: f64) -> bool {
    one.iter().zip(other).all(|(one, other)| (one - other).abs() <= most)
}

#[inline(always)]
fn scaled([own, shear, upward]: Scale, east: f64, north: f64) -> (f64, f64) {
    (own * east + shear * north, upward * north)
}

/// Counting steps from the node keeps every bit the same for any window.
#[multiversion(targets("x86_64+avx2"))]
fn scale_run(start: Scale, step: Scale, skipped: i32, east: &mut [f64], north: &mut [f64]) {
    for (index, (east, north)) in east.iter_mut().zip(north).enumerate() {
        let steps = f64::from(skipped.wrapping_add(index as i32));
        let scale = [start[0] + step[0] * steps, start[1] + step[1] * steps, start[2] + step[2] * steps];
        (*east, *north) = scaled(scale, *east, *north);
    }
}

/// Of longitude and of latitude.
fn metres_per_radian(ellipsoid: &Ellipsoid, latitude: f64) -> [f64; 2] {
    let (squashed, prime_vertical) = curvature(ellipsoid, latitude);
    [prime_vertical * libm::cos(latitude), squashed * prime_vertical.powi(3) / ellipsoid.semi_major.powi(2)]
}

/// The square of the ratio of the axes, and the radius of curvature across the meridian.
fn curvature(Ellipsoid { semi_major, semi_minor }: &Ellipsoid, latitude: f64) -> (f64, f64) {
    let squashed = (semi_minor / semi_major).powi(2);
    (squashed, semi_major / (1.0 - (1.0 - squashed) * libm::sin(latitude).powi(2)).sqrt())
}

struct Projection {
    to_angles: Transformer,
    /// In a unit of those angles.
    radians: f64,
    ellipsoid: Ellipsoid,
    /// In a unit of the map.
    metres: f64,
}

impl Projection {
    /// NaN for a point that is not on the globe. Lengths are taken in space, which has no pole and no seam.
    fn scales(&self, points: impl Iterator<Item = Coord>) -> Result<Vec<Scale>> {
        let reach = PROBE_METRES / self.metres;
        let arms = [(-reach, 0.0), (reach, 0.0), (0.0, -reach), (0.0, reach)].map(Coord::from);
        let mut probes = points.flat_map(|point| arms.map(|arm| point + arm)).collect_vec();
        self.to_angles.transform_coords(&mut probes)?;
        let between = |from: Coord, to: Coord| -> [f64; 3] {
            let (from, to) = (self.in_space(from), self.in_space(to));
            std::array::from_fn(|axis| (to[axis] - from[axis]) / (2.0 * PROBE_METRES))
        };
        let dot = |one: [f64; 3], other: [f64; 3]| one[0] * other[0] + one[1] * other[1] + one[2] * other[2];
        let scale = |(west, east, south, north)| {
            let (x, y) = (between(west, east), between(south, north));
            let lean = dot(x, y) / dot(y, y);
            let width = (dot(x, x) - lean * dot(x, y)).sqrt();
            let scale = [1.0 / width, -lean / width, 1.0 / dot(y, y).sqrt()];
            if is_near(&scale, &TRUE, TRUE_TO_SCALE) { TRUE } else { scale }
        };
        Ok(probes.into_iter().tuples().map(scale).collect())
    }

    fn in_space(&self, angles: Coord) -> [f64; 3] {
        let (longitude, latitude) = (angles * self.radians).x_y();
        let (squashed, radius) = curvature(&self.ellipsoid, latitude);
        let out = radius * libm::cos(latitude);
        [out * libm::cos(longitude), out * libm::sin(longitude), radius * squashed * libm::sin(latitude)]
    }
}
