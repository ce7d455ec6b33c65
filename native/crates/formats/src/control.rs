//! Scenes that only ground control points or RPCs place. Either is sampled on a lattice, and so becomes a mesh.

mod polynomial;
mod rational;

use std::collections::BTreeMap;

use geo::Coord;
use itertools::{Itertools, iproduct};
use sedonaj_model::crs::{Mesh, Places, Transformer, is_finite, nearest_turn};
use sedonaj_model::{Crs, Error, Grid, Result};
use serde::Deserialize;

use self::polynomial::Polynomial;
use self::rational::Rational;
use crate::unplaced;

/// In pixels: how closely the mesh follows, and by how much a polynomial may miss points that it is taken to fit.
const TOLERANCE: f64 = 0.01;
const MOST_RESIDUAL: f64 = 0.1;
/// Along each side of the mesh.
const FEWEST_CELLS: usize = 8;
const MOST_CELLS: usize = 512;

/// A column and a row, from the first pixel's outer corner, and their x and y.
pub(crate) type Point = [f64; 4];

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Control {
    Points {
        points: Vec<Point>,
        crs: Option<Crs>,
    },
    /// Under GDAL's names.
    Rpcs(BTreeMap<String, String>),
    /// What GDAL has found, and cannot hand over.
    Other(String),
}

impl Control {
    /// The numbers of TIFF's tag.
    pub fn of_rpc_tag(numbers: &[f64]) -> Self {
        Self::Rpcs(rational::named(numbers))
    }

    pub fn bytes(&self) -> usize {
        if let Self::Points { points, .. } = self { size_of_val(&points[..]) } else { 4 << 10 }
    }
}

/// A scene whose control is of no use gets a CRS that says why.
pub(crate) fn grid(control: &Control, (width, height): (i64, i64), location: &str) -> Grid {
    let size = Coord { x: width as f64, y: height as f64 };
    let (what, meshed) = match control {
        Control::Points { points, crs } => ("ground control points", of_points(points, crs.as_ref(), size)),
        Control::Rpcs(terms) => {
            let place = |rational: Rational| mesh(size, &Crs::lon_lat(), |pixel| rational.place(pixel));
            ("RPCs", Rational::of(terms).and_then(place))
        }
        Control::Other(what) => (&**what, Err(Error::data("this format's are not read"))),
    };
    meshed.map(|grid| grid.resized(width, height)).unwrap_or_else(|why| {
        let crs = Some(unplaced::pixels(location, &format!("it has only {what}, and {why}")));
        Grid { width, height, transform: sedonaj_model::GeoTransform::UNIT, crs }
    })
}

/// As GDAL does, by least squares. Points on a lattice, such as Sentinel-1's, are exact, and so are met.
fn of_points(points: &[Point], crs: Option<&Crs>, size: Coord) -> Result<Grid> {
    let crs = crs.ok_or_else(|| Error::data("they have no CRS"))?;
    let (near, turn) = (points.first().map_or(0.0, |first| first[2]), crs.full_turn());
    // Over a whole globe, longitudes are meant as they stand.
    let gaps =
        points.iter().map(|point| point[2]).sorted_by(f64::total_cmp).tuple_windows().map(|(one, next)| next - one);
    let turn = turn.filter(|turn| (turn / 2.0..*turn).contains(&gaps.fold(0.0, f64::max)));
    let pairs = points
        .iter()
        .map(|&[column, row, x, y]| (Coord::from((column, row)), Coord::from((nearest_turn(x, near, turn), y))))
        .collect_vec();
    let fit = Polynomial::fit(&pairs, size).ok_or_else(|| Error::data("they are too few, or lie on one line"))?;
    let rest = fit.residuals(&pairs);
    mesh(size, crs, |pixel| fit.at(pixel) + rest.as_ref().map_or(Coord::zero(), |rest| rest.at(pixel)))
}

/// `place` gives that of a position in pixels, in `crs`.
fn mesh(size: Coord, crs: &Crs, place: impl Fn(Coord) -> Coord) -> Result<Grid> {
    let base = if crs.full_turn() == Some(360.0) { crs.clone() } else { Crs::lon_lat() };
    let to_base = Transformer::between(Some(crs), Some(&base))?;
    let sample = |cells: usize, shares: &[(f64, f64)]| {
        let positions = iproduct!(0..cells, 0..cells, shares)
            .map(|(row, column, (across, down))| (column as f64 + across, row as f64 + down));
        let mut places =
            positions.map(|(x, y)| place(Coord { x: x * size.x, y: y * size.y } / cells as f64)).collect_vec();
        to_base.iter().try_for_each(|to_base| to_base.transform_coords(&mut places)).map(|()| places)
    };
    let mut cells = FEWEST_CELLS;
    while cells < MOST_CELLS
        && bend(&sample(cells, &[(0.0, 0.0), (0.5, 0.0), (1.0, 0.0), (0.0, 0.5), (0.0, 1.0)])?, size / cells as f64)
            > TOLERANCE
    {
        cells *= 2;
    }
    let centres = sample(cells, &[(0.5, 0.5)])?;
    if !centres.iter().any(|at| is_finite(at) && at.y.abs() <= 90.0) {
        return Err(Error::data("they lead to no place"));
    }
    let bounds = Some(sample(cells, &[(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)])?);
    Grid::of_places(Places { width: cells, height: cells, centres, bounds }, &base)
}

/// By how many pixels the middle of a cell's side lies off the great circle's, at most. There are five places for each
/// cell: its corner, and then the middle and the end of each side from there.
fn bend(places: &[Coord], cell: Coord) -> f64 {
    use geo::{Distance, Haversine, InterpolatePoint};
    let side = |start: Coord, middle: Coord, end: Coord, pixels: f64| {
        let straight = Haversine.point_at_ratio_between(start.into(), end.into(), 0.5);
        Haversine.distance(straight, middle.into()) / Haversine.distance(start.into(), end.into()) * pixels
    };
    let sides =
        places.chunks(5).flat_map(|own| [side(own[0], own[1], own[2], cell.x), side(own[0], own[3], own[4], cell.y)]);
    sides.filter(|bend| bend.is_finite()).fold(0.0, f64::max)
}

/// Points from which other programs, and [`grid`], make this mesh again; `None` if it bends too much for that.
pub(crate) fn points_of(grid: &Grid, mesh: &Mesh) -> Option<Vec<Point>> {
    let size = Coord { x: grid.width as f64, y: grid.height as f64 };
    let sample = |steps: u32| {
        let share = move |step: u32| f64::from(step) / f64::from(steps);
        let pixels = iproduct!(0..=steps, 0..=steps)
            .map(|(row, column)| Coord { x: share(column) * size.x, y: share(row) * size.y })
            .collect_vec();
        let mut places =
            pixels.iter().map(|pixel| Coord::from(grid.transform.to_world(pixel.x, pixel.y))).collect_vec();
        mesh.to_base(&mut places);
        let (near, turn) = (places[0].x, mesh.base().and_then(Crs::full_turn).filter(|_| !mesh.has_axes()));
        pixels
            .into_iter()
            .zip(places)
            .map(|(pixel, at)| (pixel, Coord { x: nearest_turn(at.x, near, turn), ..at }))
            .collect_vec()
    };
    let pairs = sample(10);
    let fit = Polynomial::fit(&pairs, size)?;
    let rest = fit.residuals(&pairs);
    let misses = |&(pixel, place): &(Coord, Coord)| {
        fit.in_pixels(pixel, place - fit.at(pixel) - rest.as_ref().map_or(Coord::zero(), |rest| rest.at(pixel)))
    };
    sample(97)
        .iter()
        .all(|pair| misses(pair) <= MOST_RESIDUAL)
        .then(|| pairs.iter().map(|(pixel, at)| [pixel.x, pixel.y, at.x, at.y]).collect())
}
