//! The values of rasters at points. The points of one plane are transformed and read together.

mod groups;
mod pixels;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::HashMap;
use geo::{Coord, Rect};
use sedonaj_model::geometry::Placement;
use sedonaj_model::{Band, BlockTask, Crs, Error, Grid, Raster, Result};

use crate::key::BytesKey;
use groups::grouped;
use pixels::{Pixels, Spot, Values};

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
#[derive(Clone, Copy, PartialEq)]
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
    groups: Vec<Group<'a>>,
    known: HashMap<GroupKey<'a>, usize>,
    selected: usize,
    points: Vec<Coord>,
    /// The group of each point.
    owners: Vec<u32>,
}

struct Group<'a> {
    key: GroupKey<'a>,
    points: usize,
    plane: Arc<Band>,
    site: Site<'a>,
}

/// All that decides which pixels a point takes.
#[derive(Clone, Copy, PartialEq)]
struct Site<'a> {
    grid: &'a Grid,
    coordinates: Coordinates<'a>,
    interpolation: Interpolation,
}

impl Site<'_> {
    /// Makes columns and rows of the points.
    fn place(&self, points: &mut [Coord]) -> Result<()> {
        let Coordinates::World(crs) = self.coordinates else { return Ok(()) };
        let placement = Placement::new(self.grid, crs)?;
        points.iter().try_for_each(|&point| placement.check_is_not_degrees(|| Some(Rect::new(point, point))))?;
        match self.interpolation {
            Interpolation::Nearest => placement.points_into_pixels(points),
            Interpolation::Bilinear => placement.points_to_pixels(points),
        }
    }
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
            Coordinates::World(crs) => Some(BytesKey::of_crs(crs)),
            Coordinates::Grid => None,
        };
        let key = (std::ptr::from_ref(raster), band, crs, interpolation);
        let takes = |&group: &usize| {
            self.groups.get(group).is_some_and(|own| own.key == key && own.points < USUAL_GROUP_POINTS)
        };
        // A join goes through the same planes for each point, or the same points for each plane.
        let likely = [self.selected, self.selected + 1].into_iter().find(takes);
        if let Some(group) = likely.or_else(|| self.known.get(&key).copied().filter(takes)) {
            self.selected = group;
            return Ok(());
        }
        let (plane, site) = (raster.plane(band)?, Site { grid: &raster.grid, coordinates, interpolation });
        self.selected = self.groups.len();
        self.known.insert(key, self.selected);
        self.groups.push(Group { key, points: 0, plane, site });
        Ok(())
    }

    /// Adds a point of the selected band, or `None` for an empty one.
    pub fn push(&mut self, point: Option<Coord>) {
        self.groups[self.selected].points += 1;
        self.points.push(point.unwrap_or(Coord { x: f64::NAN, y: f64::NAN }));
        self.owners.push(self.selected as u32);
    }

    pub fn plan(self) -> Result<Sampling> {
        let (indices, ranges) = grouped(0..self.points.len(), &self.owners, self.groups.len());
        let blended = self.groups.iter().filter(|group| group.site.interpolation == Interpolation::Bilinear);
        let count = self.points.len() + 3 * blended.map(|group| group.points).sum::<usize>();
        let values: Values = (0..count).map(|_| AtomicU64::new(f64::NAN.to_bits())).collect();
        let mut sampling = Sampling { tasks: Vec::new(), values, points: self.points.len(), blends: Vec::new() };
        let (mut latest, mut given, mut placed) = (None, Vec::new(), Vec::new());
        for (Group { plane, site, .. }, range) in self.groups.into_iter().zip(ranges) {
            let indices = &indices[range];
            let points = || indices.iter().map(|&index| self.points[index]);
            // The planes of a cube, and the bands of a file, share their grid and most often their points.
            if latest.replace(site) != Some(site) || !points().eq(given.iter().copied()) {
                given = points().collect();
                placed.clone_from(&given);
                site.place(&mut placed)?;
            }
            sampling.add(plane, site, &placed, indices);
        }
        Ok(sampling)
    }
}

pub struct Sampling {
    tasks: Vec<Arc<dyn BlockTask>>,
    /// That of each point's own pixel, and then three neighbours for each blend.
    values: Values,
    points: usize,
    /// The index of each point that is interpolated, and its column and row.
    blends: Vec<(usize, Coord)>,
}

impl Sampling {
    fn add(&mut self, plane: Arc<Band>, site: Site, points: &[Coord], indices: &[usize]) {
        let (grid, mut spots) = (plane.window(), Vec::with_capacity(points.len()));
        let is_inside =
            |at: Coord| (0.0..grid.width as f64).contains(&at.x) && (0.0..grid.height as f64).contains(&at.y);
        let turn = (site.interpolation == Interpolation::Bilinear).then(|| site.grid.columns_in_turn());
        for (&point, &index) in points.iter().zip(indices).filter(|(point, _)| is_inside(**point)) {
            spots.push(Spot { column: point.x as i64, row: point.y as i64, index });
            let Some(turn) = turn else { continue };
            for ((column, row, weight), index) in neighbours(point).into_iter().skip(1).zip(self.neighbours_of_next()..)
            {
                let wraps = turn.filter(|_| !grid.columns().contains(&column));
                let column = wraps.map_or(column, |turn| column.rem_euclid(turn));
                if weight > 0.0 && grid.columns().contains(&column) && grid.rows().contains(&row) {
                    spots.push(Spot { column, row, index });
                }
            }
            self.blends.push((index, point));
        }
        if !spots.is_empty() {
            self.tasks.push(Arc::new(Pixels::new(plane, spots, self.values.clone())));
        }
    }

    /// What it holds beside its tasks, with the copy that [`Self::values`] makes.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.values) + size_of_val(&*self.blends) + self.points * size_of::<f64>()
    }

    fn neighbours_of_next(&self) -> usize {
        self.points + 3 * self.blends.len()
    }

    pub fn take_tasks(&mut self) -> Vec<Arc<dyn BlockTask>> {
        std::mem::take(&mut self.tasks)
    }

    /// Once the tasks have run: a value for each point, NaN off the grid and on an invalid pixel.
    pub fn values(&self) -> Vec<f64> {
        let value = |bits: &AtomicU64| f64::from_bits(bits.load(Relaxed));
        let (own, others) = self.values.split_at(self.points);
        let mut values: Vec<_> = own.iter().map(value).collect();
        for (&(index, point), others) in self.blends.iter().zip(others.as_chunks::<3>().0) {
            let [beside, below, across] = others.each_ref().map(value);
            values[index] = interpolate([values[index], beside, below, across], point);
        }
        values
    }
}

/// The columns, rows and weights of the four pixels with the nearest centres, the one that holds the point first.
fn neighbours(point: Coord) -> [(i64, i64, f64); 4] {
    let along = |at: f64| {
        let off_centre = at.fract() - 0.5;
        [(at as i64, 1.0 - off_centre.abs()), (at as i64 + off_centre.signum() as i64, off_centre.abs())]
    };
    let (columns, rows) = (along(point.x), along(point.y));
    std::array::from_fn(|corner| {
        let ((column, across), (row, down)) = (columns[corner % 2], rows[corner / 2]);
        (column, row, across * down)
    })
}

/// Valid neighbours share the weight of the others, as in a bilinear warp.
fn interpolate(values: [f64; 4], point: Coord) -> f64 {
    let weights = neighbours(point).map(|(.., weight)| weight);
    let valid = || values.into_iter().zip(weights).filter(|(value, _)| !value.is_nan());
    if values[0].is_nan() || valid().all(|(value, _)| value == values[0]) {
        return values[0];
    }
    valid().map(|(value, weight)| value * weight).sum::<f64>() / valid().map(|(_, weight)| weight).sum::<f64>()
}
