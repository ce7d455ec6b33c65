//! Grids with a longitude and a latitude for each cell.

use futures::future::try_join_all;
use geo::Coord;
use itertools::Itertools;
use sedonaj_model::crs::{Mesh, Places, nearest_turn};
use sedonaj_model::{Crs, Grid, Region, Result, Shape};

use super::Place;
use crate::cf::axes::{Role, positions, role};
use crate::cf::transform::{self, Centres};
use crate::cf::{Arrays, Variable, coordinates};

/// In all the steps of a grid that moves.
const MOST_MOVING_CELLS: i64 = 1 << 28;
/// While a grid is made: its places and bounds as numbers, as vectors and as text.
const BYTES_PER_CELL: usize = 256;

pub(super) struct Curvilinear<'a> {
    /// Longitude and latitude, which have the same axes.
    coordinates: [&'a Variable; 2],
    /// Of those axes, among the variable's.
    positions: Vec<usize>,
    /// Which two of those axes span the map.
    spatial: [usize; 2],
}

/// The first longitude and latitude that lie along the same axes of the variable, and where those are.
fn pair<'a>(
    variable: &Variable,
    others: &'a [Variable],
    has_rank: fn(usize) -> bool,
) -> Option<([&'a Variable; 2], Vec<usize>)> {
    let fitting = |wanted: Role| {
        let found = others.iter().filter(move |other| has_rank(other.shape.len()) && role(other) == wanted);
        found.filter_map(|other| Some((other, positions(other, variable, None)?)))
    };
    fitting(Role::Longitude).find_map(|(longitude, axes)| {
        let (latitude, _) = fitting(Role::Latitude).find(|(_, own)| *own == axes)?;
        Some(([longitude, latitude], axes))
    })
}

/// Whether its cells are merely listed, each with its place.
pub(super) fn is_unstructured(variable: &Variable, others: &[Variable]) -> bool {
    pair(variable, others, |rank| rank == 1).is_some() && Curvilinear::among(variable, others).is_none()
}

impl<'a> Curvilinear<'a> {
    pub fn among(variable: &Variable, others: &'a [Variable]) -> Option<Self> {
        let (coordinates, positions) = pair(variable, others, |rank| rank >= 2)?;
        let may_span = |&axis: &usize| Role::of(&coordinates[0].dimensions[axis], None) != Role::NotSpatial;
        let (across, down) = (0..positions.len()).rev().filter(may_span).next_tuple()?;
        Some(Self { coordinates, positions, spatial: [down, across] })
    }

    /// Sets the place, or gives what prevents that.
    pub async fn locate(&self, arrays: Arrays<'_>, variable: &Variable, place: &mut Place) -> Result<Option<String>> {
        let [longitude, latitude] = self.coordinates;
        let obstacle = |why: String| {
            Some(format!("the coordinates '{}' and '{}' place no grid: {why}", longitude.name(), latitude.name()))
        };
        let [height, width] = self.spatial.map(|axis| longitude.shape[axis]);
        let others = (0..self.positions.len()).filter(|axis| !self.spatial.contains(axis)).collect_vec();
        let steps: Shape = others.iter().map(|&axis| longitude.shape[axis]).collect();
        if let Err(error) = Mesh::check_size(width, height) {
            return Ok(obstacle(error.to_string()));
        }
        let _room = arrays
            .scope
            .memory()
            .reserve((width * height) as usize * BYTES_PER_CELL, "the places of a grid's cells")
            .await?;
        let read = async |step: Shape| {
            let mut region = Region::whole(&longitude.shape);
            others.iter().zip(step).for_each(|(&axis, index)| (region.start[axis], region.shape[axis]) = (index, 1));
            self.places(arrays, region).await
        };
        if steps.contains(&0) {
            return Ok(None);
        }
        // Models repeat their grid for each step, and only a nest that follows a storm, or a satellite, moves it.
        let share = |halves: i64| steps.iter().map(|length| (length - 1) * halves / 2).collect::<Shape>();
        let (first, mut moves) = (read(share(0)).await?, false);
        for step in [share(1), share(2)].into_iter().dedup().filter(|step| *step != share(0)).collect_vec() {
            let bits = |places: &Places| places.centres.iter().map(|at| (at.x.to_bits(), at.y.to_bits())).collect_vec();
            moves = moves || bits(&read(step).await?) != bits(&first);
        }
        let transposes = !moves && is_separable(&first, true) && !is_separable(&first, false);
        let [y_axis, x_axis] = self.spatial.map(|axis| self.positions[axis]);
        (place.y_axis, place.x_axis) = if transposes { (x_axis, y_axis) } else { (y_axis, x_axis) };
        (place.grid.width, place.grid.height) = (variable.shape[place.x_axis], variable.shape[place.y_axis]);
        let mut grids = vec![self.grid(first, transposes)];
        if moves {
            if steps.iter().fold(width * height, |cells, &length| cells.saturating_mul(length)) > MOST_MOVING_CELLS {
                return Ok(obstacle(format!(
                    "they move, and are over the limit of {MOST_MOVING_CELLS} cells in all steps"
                )));
            }
            for step in Region::whole(&steps).positions().skip(1) {
                grids.push(self.grid(read(step).await?, false));
                tokio::task::yield_now().await;
            }
            place.moving = others.iter().map(|&axis| self.positions[axis]).collect();
        }
        match grids.into_iter().collect::<Result<Vec<_>>>() {
            Ok(grids) => (place.grid, place.grids) = (grids[0].clone(), grids),
            Err(why) => return Ok(obstacle(why.to_string())),
        }
        Ok(None)
    }

    async fn places(&self, arrays: Arrays<'_>, region: Region) -> Result<Places> {
        let read = async |[x, y]: [&Variable; 2], region: Region| {
            let (x, y) = futures::try_join!(
                coordinates::numbers_in(arrays, x, region.clone()),
                coordinates::numbers_in(arrays, y, region)
            )?;
            Result::<Vec<_>>::Ok(x.into_iter().zip(y).map(Coord::from).collect())
        };
        let [height, width] = self.spatial.map(|axis| region.shape[axis] as usize);
        let bounds = match &try_join_all(self.coordinates.map(|own| coordinates::bounds(arrays, own, 4))).await?[..] {
            [Some(x), Some(y)] => {
                Some(read([x, y], Region::from_ranges(region.ranges().chain(std::iter::once(0..4)))).await?)
            }
            _ => None,
        };
        Ok(Places { width, height, centres: read(self.coordinates, region).await?, bounds })
    }

    fn grid(&self, places: Places, transposes: bool) -> Result<Grid> {
        if !is_separable(&places, transposes) {
            return Grid::of_places(places, &Crs::lon_lat());
        }
        let [x, y] = axes(&places, transposes);
        let [x, y] = [Centres::new(x, self.coordinates[0]), Centres::new(y, self.coordinates[1])];
        match (x.spacing().and(y.spacing()), &places.bounds) {
            (None, Some(_)) if !transposes => Grid::of_places(places, &Crs::lon_lat()),
            _ => transform::grid_of([&x, &y], [None; 2], Some(Crs::lon_lat())),
        }
    }
}

fn lines(cell: usize, places: &Places, transposes: bool) -> (usize, usize) {
    let (column, row) = (cell % places.width, cell / places.width);
    if transposes { (row, column) } else { (column, row) }
}

/// A longitude for each column and a latitude for each row, or the other way round. Products on a regular grid leave
/// out those of cells that have no data.
fn axes(places: &Places, transposes: bool) -> [Vec<f64>; 2] {
    let (last_x, last_y) = lines(places.centres.len() - 1, places, transposes);
    let [mut x, mut y] = [last_x, last_y].map(|last| vec![f64::NAN; last + 1]);
    for (cell, at) in places.centres.iter().enumerate().filter(|(_, at)| at.x.is_finite() && at.y.abs() <= 90.001) {
        let (across, down) = lines(cell, places, transposes);
        (x[across], y[down]) = (at.x, at.y);
    }
    [x, y]
}

/// Whether columns are meridians and rows are parallels, to a thousandth of a cell.
fn is_separable(places: &Places, transposes: bool) -> bool {
    let [x, y] = axes(places, transposes);
    let apart = |one: f64, other: f64| (nearest_turn(one, other, 360.0) - other).abs();
    let slack = |axis: &[f64]| {
        axis.iter().tuple_windows().map(|(&one, &next)| apart(one, next)).sum::<f64>() / axis.len() as f64 * 1e-3
    };
    let (across, down) = (slack(&x), slack(&y));
    let is_astray = |(cell, at): (usize, &Coord)| {
        let (column, row) = lines(cell, places, transposes);
        at.y.abs() <= 90.001 && (apart(at.x, x[column]) > across || (at.y - y[row]).abs() > down)
    };
    across.is_finite() && down.is_finite() && !places.centres.iter().enumerate().any(is_astray)
}
