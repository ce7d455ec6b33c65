//! The values of rasters at points. The points of one plane are transformed and read together.

mod pixels;

use std::sync::Arc;

use foldhash::HashMap;
use geo::{Coord, Rect};
use sedonaj_model::geometry::Placement;
use sedonaj_model::{Band, BlockTask, Crs, Error, Raster, Result, Window};

use crate::key::BytesKey;
use pixels::{Pixels, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interpolation {
    Nearest,
    Bilinear,
}

impl Interpolation {
    pub fn parse(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "nearest" | "nearestneighbor" | "nearestneighbour" | "near" => Ok(Self::Nearest),
            "bilinear" => Ok(Self::Bilinear),
            _ => Err(Error::unknown("interpolation", name, ["nearest", "bilinear"])),
        }
    }
}

/// What the coordinates of a point are.
#[derive(Clone, Copy)]
pub enum Coordinates<'a> {
    World(Option<&'a Crs>),
    /// Fractional columns and rows.
    Grid,
}

/// More are spread over several tasks, which are sorted side by side and within the processor's cache.
const USUAL_GROUP_POINTS: usize = 1 << 14;

type GroupKey<'a> = (*const Raster, i64, Option<BytesKey<'a>>, Interpolation);

/// Collects the points to sample.
#[derive(Default)]
pub struct Sampler<'a> {
    groups: Vec<Group>,
    known: HashMap<GroupKey<'a>, usize>,
    latest: Option<(GroupKey<'a>, usize)>,
    /// The group of each point.
    order: Vec<usize>,
}

struct Group {
    plane: Arc<Band>,
    placement: Option<Placement>,
    interpolation: Interpolation,
    /// See [`sedonaj_model::Grid::columns_in_turn`].
    turn: Option<i64>,
    points: Vec<Coord>,
}

impl<'a> Sampler<'a> {
    /// Makes the following points sample this band.
    pub fn select(
        &mut self,
        raster: &'a Raster,
        band: i64,
        coordinates: Coordinates<'a>,
        interpolation: Interpolation,
    ) -> Result<()> {
        let crs = match coordinates {
            Coordinates::World(crs) => Some(crs),
            Coordinates::Grid => None,
        };
        let key = (std::ptr::from_ref(raster), band, crs.map(BytesKey::of_crs), interpolation);
        let has_room = |group: usize| self.groups.get(group).is_some_and(|own| own.points.len() < USUAL_GROUP_POINTS);
        if self.latest.is_some_and(|(latest, group)| latest == key && has_room(group)) {
            return Ok(());
        }
        let group = self.known.entry(key).or_insert(self.groups.len());
        if !has_room(*group) {
            *group = self.groups.len();
            let (plane, placement) =
                (raster.plane(band)?, crs.map(|crs| Placement::new(&raster.grid, crs)).transpose()?);
            let turn = raster.grid.columns_in_turn();
            self.groups.push(Group { plane, placement, interpolation, turn, points: Vec::new() });
        }
        self.latest = Some((key, *group));
        Ok(())
    }

    /// Adds a point of the selected band, or `None` for an empty one.
    pub fn push(&mut self, point: Option<Coord>) {
        let (_, group) = self.latest.expect("a band is selected before its points");
        self.groups[group].points.push(point.unwrap_or(Coord { x: f64::NAN, y: f64::NAN }));
        self.order.push(group);
    }

    pub fn plan(self) -> Result<Sampling> {
        let plan_group = |Group { plane, placement, interpolation, turn, mut points }| {
            if let Some(placement) = &placement {
                points
                    .iter()
                    .try_for_each(|&point| placement.check_is_not_degrees(|| Some(Rect::new(point, point))))?;
            }
            match (placement, interpolation) {
                (None, _) => {}
                (Some(placement), Interpolation::Nearest) => placement.points_into_pixels(&mut points)?,
                (Some(placement), Interpolation::Bilinear) => placement.points_to_pixels(&mut points)?,
            }
            let grid = plane.window();
            let (places, points) = match interpolation {
                Interpolation::Nearest => (points.iter().map(|&point| owner(point, grid)).collect(), None),
                Interpolation::Bilinear => (
                    points.iter().flat_map(|&point| neighbours(point, grid, turn).map(|(place, _)| place)).collect(),
                    Some(points),
                ),
            };
            Ok((Arc::new(Pixels::new(plane, places)), points))
        };
        Ok(Sampling { groups: self.groups.into_iter().map(plan_group).collect::<Result<_>>()?, order: self.order })
    }
}

pub struct Sampling {
    /// With the points, in columns and rows, where they are interpolated.
    groups: Vec<(Arc<Pixels>, Option<Vec<Coord>>)>,
    order: Vec<usize>,
}

impl Sampling {
    pub fn tasks(&self) -> Vec<Arc<dyn BlockTask>> {
        self.groups.iter().map(|(pixels, _)| pixels.clone() as _).collect()
    }

    /// Once the tasks have run: a value for each point, `None` off the grid and on an invalid pixel.
    pub fn values(&self) -> Vec<Option<f64>> {
        let mut taken = vec![0; self.groups.len()];
        let value = |&group: &usize| {
            let ((pixels, points), index) = (&self.groups[group], taken[group]);
            taken[group] += 1;
            match points {
                None => pixels.value(index),
                Some(points) => interpolate(pixels, 4 * index, points[index]),
            }
        };
        self.order.iter().map(value).collect()
    }
}

fn owner(point: Coord, grid: Window) -> Place {
    let inside = (0.0..grid.width as f64).contains(&point.x) && (0.0..grid.height as f64).contains(&point.y);
    inside.then_some((point.x as i64, point.y as i64))
}

/// The four pixels with the nearest centres and their weights, the owner first. One that is off the
/// grid or weighs nothing is not read.
fn neighbours(point: Coord, grid: Window, turn: Option<i64>) -> [(Place, f64); 4] {
    let Some((column, row)) = owner(point, grid) else { return [(None, 0.0); 4] };
    let along = |index: i64, off_centre: f64| {
        [(index, 1.0 - off_centre.abs()), (index + off_centre.signum() as i64, off_centre.abs())]
    };
    let (columns, rows) = (along(column, point.x.fract() - 0.5), along(row, point.y.fract() - 0.5));
    std::array::from_fn(|corner| {
        let ((column, across), (row, down)) = (columns[corner % 2], rows[corner / 2]);
        let column = turn.filter(|_| !grid.columns().contains(&column)).map_or(column, |turn| column.rem_euclid(turn));
        let wanted = across * down > 0.0 && grid.columns().contains(&column) && grid.rows().contains(&row);
        (wanted.then_some((column, row)), across * down)
    })
}

/// Valid neighbours share the weight of the others, as in a bilinear warp.
fn interpolate(pixels: &Pixels, first: usize, point: Coord) -> Option<f64> {
    let own = pixels.value(first)?;
    let weights = neighbours(point, pixels.planes()[0].window(), None).map(|(_, weight)| weight);
    let valid = || (first..).zip(weights).filter_map(|(index, weight)| Some((pixels.value(index)?, weight)));
    if valid().all(|(value, _)| value == own) {
        return Some(own);
    }
    Some(valid().map(|(value, weight)| value * weight).sum::<f64>() / valid().map(|(_, weight)| weight).sum::<f64>())
}
