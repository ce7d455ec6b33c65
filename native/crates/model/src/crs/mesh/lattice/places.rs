//! The places of a lattice's cells: as a file gives them, and packed as small whole numbers.

use geo::Coord;
use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};

use super::super::damaged;
use super::super::sphere::Vector;
use crate::crs::is_finite;
use crate::{Error, Result};

const MOST_CELLS: usize = 1 << 24;
/// Places are rounded to this share of the usual cell's side, or finer.
const ROUNDING: f64 = 1.0 / 16384.0;
const MOST_BITS: u32 = 44;

/// Longitudes and latitudes, row by row. One that is unknown is not finite.
pub struct Places {
    pub width: usize,
    pub height: usize,
    pub centres: Vec<Coord>,
    /// Four for each cell, in any order. Without them, a cell reaches half way to its neighbours.
    pub bounds: Option<Vec<Coord>>,
}

#[derive(Serialize, Deserialize)]
pub(in super::super) struct Packed {
    width: usize,
    height: usize,
    /// A full turn is 2 to this power.
    bits: u32,
    centres: Nodes,
    corners: Option<Nodes>,
}

/// Each angle less what its neighbours to the left and in the row before foretell, which is next to nothing.
#[derive(Serialize, Deserialize)]
struct Nodes {
    longitudes: Vec<i64>,
    latitudes: Vec<i64>,
    unknown: Vec<usize>,
}

pub(in super::super) fn check_size(width: usize, height: usize) -> Result<()> {
    match width.checked_mul(height) {
        Some(..=MOST_CELLS) if width > 0 && height > 0 => Ok(()),
        _ => Err(Error::data(format!(
            "{width} × {height} cells with places of their own are over the limit of {MOST_CELLS}"
        ))),
    }
}

impl Places {
    pub(in super::super) fn runs_south(&self) -> bool {
        let steps = self.centres.iter().zip(&self.centres[self.width..]).map(|(one, next)| next.y - one.y);
        steps.filter(|step| step.is_finite()).sum::<f64>() < 0.0
    }

    pub(in super::super) fn flip(&mut self) {
        let flipped = |all: &[Coord], row: usize| all.rchunks(row).flatten().copied().collect();
        self.centres = flipped(&self.centres, self.width);
        self.bounds = self.bounds.take().map(|bounds| flipped(&bounds, 4 * self.width));
    }

    pub(in super::super) fn packed(mut self) -> Result<Packed> {
        let (width, height) = (self.width, self.height);
        check_size(width, height)?;
        self.forget_fillers();
        let centres = self.centres.iter().map(|&at| Vector::of_degrees(at)).collect_vec();
        let step = usual_step(&centres, width);
        if width.min(height) < 2 && self.bounds.is_none() || !step.is_normal() {
            return Err(Error::data("they span no area"));
        }
        let bits = ((std::f64::consts::TAU / (step * ROUNDING)).log2().ceil() as u32).clamp(16, MOST_BITS);
        let corners = self.bounds.as_ref().map(|bounds| Nodes::of(&shared(bounds, &centres, width), width + 1, bits));
        Ok(Packed { width, height, bits, centres: Nodes::of(&self.centres, width, bits), corners })
    }

    /// Models leave one number, such as 0 or -1, where they have left out a block of land.
    fn forget_fillers(&mut self) {
        let (width, centres) = (self.width, self.centres.clone());
        for (cell, &own) in centres.iter().enumerate() {
            let is_same = |other: Option<usize>| other.and_then(|other| centres.get(other)) == Some(&own);
            let across = is_same(cell.checked_sub(1)) || is_same(Some(cell + 1));
            let down = is_same(cell.checked_sub(width)) || is_same(Some(cell + width));
            if across && down || own.y.abs() > 90.001 || own.x.abs() > 1000.0 {
                self.centres[cell].x = f64::NAN;
            }
        }
    }
}

/// The median distance between neighbours, in radians.
pub(super) fn usual_step(centres: &[Vector], width: usize) -> f64 {
    let stride = (centres.len() / 4096) | 1;
    let steps = [1, width].into_iter().flat_map(|apart| centres.iter().zip(&centres[apart..]).step_by(stride));
    let mut steps = steps.map(|(one, next)| (*next - *one).length()).filter(|step| step.is_normal()).collect_vec();
    match steps.len() {
        0 => f64::NAN,
        count => *steps.select_nth_unstable_by(count / 2, f64::total_cmp).1,
    }
}

/// The corners that lie half way between centres. Where a neighbour is lacking, the cells before it go on as they did.
fn half_way(centres: &[Vector], width: usize) -> Vec<Vector> {
    let (wide, tall) = (width + 2, centres.len() / width + 2);
    let mut padded = vec![Vector::NOWHERE; wide * tall];
    for (row, centres) in centres.chunks(width).enumerate() {
        padded[(row + 1) * wide + 1..][..width].copy_from_slice(centres);
    }
    for (across, down) in [(1, 0), (0, 1), (1, 0)] {
        let at = |x: isize, y: isize| {
            let is_inside = (0..wide as isize).contains(&x) && (0..tall as isize).contains(&y);
            if is_inside { padded[y as usize * wide + x as usize] } else { Vector::NOWHERE }
        };
        let foretold = |(y, x): (isize, isize)| {
            let from = |way: isize| {
                let (near, far) = (at(x + way * across, y + way * down), at(x + 2 * way * across, y + 2 * way * down));
                near * (2.0 * near.dot(far)) - far
            };
            Some((y as usize * wide + x as usize, [1, -1].map(from).into_iter().find(|place| place.is_somewhere())?))
        };
        let lacking = iproduct!(0..tall as isize, 0..wide as isize).filter(|&(y, x)| !at(x, y).is_somewhere());
        lacking.filter_map(foretold).collect_vec().into_iter().for_each(|(node, place)| padded[node] = place);
    }
    let corner =
        |first: usize| (padded[first] + padded[first + 1] + padded[first + wide] + padded[first + wide + 1]).unit();
    iproduct!(0..tall - 1, 0..wide - 1).map(|(y, x)| corner(y * wide + x)).collect()
}

/// The corners that neighbours share. Files list a cell's bounds in any order, so each is told by where it lies.
fn shared(bounds: &[Coord], centres: &[Vector], width: usize) -> Vec<Coord> {
    let height = centres.len() / width;
    let corner = |(node, expected): (usize, Vector)| {
        let (x, y) = (node % (width + 1), node / (width + 1));
        let cells = iproduct!(y.saturating_sub(1)..height.min(y + 1), x.saturating_sub(1)..width.min(x + 1));
        let nearest = |(y, x): (usize, usize)| {
            let own = bounds[4 * (y * width + x)..][..4].iter().filter(|at| is_finite(at) && at.y.abs() <= 90.001);
            let apart = own.map(|&at| ((Vector::of_degrees(at) - expected).length(), at));
            // One that is no nearer than the cell's centre is another corner, or a filler.
            let most = (centres[y * width + x] - expected).length() * 1.5;
            apart.filter(|(apart, _)| *apart < most).min_by(|one, other| one.0.total_cmp(&other.0))
        };
        cells.into_iter().find_map(nearest).map_or_else(|| expected.degrees(), |(_, at)| at)
    };
    half_way(centres, width).into_iter().enumerate().map(corner).collect()
}

impl Packed {
    /// The width, the height, the centres and the corners.
    pub(super) fn unpacked(self) -> Result<(usize, usize, [Vec<Vector>; 2])> {
        let Self { width, height, bits, centres, corners } = self;
        check_size(width, height)?;
        let centres = centres.unpacked(width, height, bits)?;
        let corners = corners.map(|corners| corners.unpacked(width + 1, height + 1, bits)).transpose()?;
        let corners = corners.unwrap_or_else(|| half_way(&centres, width));
        usual_step(&centres, width).is_normal().then_some((width, height, [centres, corners])).ok_or_else(damaged)
    }
}

fn foretold(angles: &[i64], node: usize, width: usize) -> i64 {
    match (node % width, node / width) {
        (0, 0) => 0,
        (_, 0) => angles[node - 1],
        (0, _) => angles[node - width],
        _ => angles[node - 1].wrapping_add(angles[node - width]).wrapping_sub(angles[node - width - 1]),
    }
}

/// The same angle, within half a turn of 0.
fn wrapped(angle: i64, bits: u32) -> i64 {
    angle << (64 - bits) >> (64 - bits)
}

impl Nodes {
    fn of(places: &[Coord], width: usize, bits: u32) -> Self {
        let steps = |of: fn(&Coord) -> f64| {
            let mut angles = Vec::with_capacity(places.len());
            let mut step = |(node, place): (usize, &Coord)| {
                let expected = foretold(&angles, node, width);
                let angle = if is_finite(place) {
                    (of(place) / 360.0 * (1_u64 << bits) as f64).round() as i64
                } else {
                    expected
                };
                angles.push(wrapped(angle, bits));
                wrapped(angle.wrapping_sub(expected), bits)
            };
            places.iter().enumerate().map(&mut step).collect()
        };
        let unknown = places.iter().positions(|place| !is_finite(place)).collect();
        Self { longitudes: steps(|place| place.x), latitudes: steps(|place| place.y), unknown }
    }

    fn unpacked(mut self, width: usize, height: usize, bits: u32) -> Result<Vec<Vector>> {
        for angles in [&mut self.longitudes, &mut self.latitudes] {
            if angles.len() != width * height || !(1..=MOST_BITS).contains(&bits) {
                return Err(damaged());
            }
            (0..angles.len()).for_each(|node| {
                angles[node] = wrapped(angles[node].wrapping_add(foretold(angles, node, width)), bits)
            });
        }
        let place = |(&x, &y): (&i64, &i64)| Coord { x: x as f64, y: y as f64 } * (360.0 / (1_u64 << bits) as f64);
        let mut places = self.longitudes.iter().zip(&self.latitudes).map(place).map(Vector::of_degrees).collect_vec();
        for node in self.unknown {
            *places.get_mut(node).ok_or_else(damaged)? = Vector::NOWHERE;
        }
        Ok(places)
    }
}
