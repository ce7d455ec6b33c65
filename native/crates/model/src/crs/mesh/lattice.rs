//! Cells that each have their own place. One is four triangles on the sphere, between its centre and its corners.

mod places;

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;
use geo::Coord;
use itertools::{Itertools, iproduct};

pub use self::places::Places;
pub(super) use self::places::{Packed, check_size};
use super::sphere::{Cap, Vector};
use crate::Result;

/// A cell's corners within it, anticlockwise.
pub(crate) const CORNERS: [Coord; 4] =
    [Coord { x: 0.0, y: 0.0 }, Coord { x: 1.0, y: 0.0 }, Coord { x: 1.0, y: 1.0 }, Coord { x: 0.0, y: 1.0 }];
const MIDDLE: Coord = Coord { x: 0.5, y: 0.5 };
const NOWHERE: Coord = Coord { x: f64::NAN, y: f64::NAN };
/// The side of the index's smallest squares, in cells.
const LEAF: usize = 2;
/// Ocean models repeat so many columns and rows beyond their seams.
const HALO: usize = 3;

pub(crate) struct Lattice {
    pub width: usize,
    pub height: usize,
    centres: Vec<Vector>,
    corners: Vec<Vector>,
    /// The cells that hold no place: those that have none, and those that repeat another's.
    is_void: Vec<bool>,
    /// The usual side of a cell, in radians.
    pub cell_angle: f64,
    /// From the smallest squares up.
    levels: OnceLock<Vec<Vec<Option<Summary>>>>,
}

/// Of the cells in a square that are not void.
#[derive(Clone, Copy)]
pub(crate) struct Summary {
    pub cap: Cap,
    pub is_complete: bool,
}

/// A square of the index.
#[derive(Clone, Copy)]
pub(crate) struct Square {
    level: usize,
    column: usize,
    row: usize,
}

pub(crate) struct Cell {
    pub origin: Coord,
    pub centre: Vector,
    /// In the order of [`CORNERS`].
    pub corners: [Vector; 4],
}

impl Cell {
    /// Where a place lies within the cell, from 0 to 1 if it is inside.
    pub fn position(&self, place: Vector) -> Coord {
        let [centre, corners @ ..] = [self.centre, self.corners[0], self.corners[1], self.corners[2], self.corners[3]]
            .map(|vertex| vertex - place);
        let mut best = (f64::MIN, NOWHERE);
        for (one, next) in (0..4).circular_tuple_windows() {
            let weights = [(corners[one], corners[next]), (corners[next], centre), (centre, corners[one])];
            let weights = weights.map(|(from, to)| place.dot(from.cross(to)));
            let [of_centre, of_one, of_next] = weights.map(|weight| weight / weights.iter().sum::<f64>());
            // The triangle whose wedge holds the place goes on beyond the cell's side.
            let fit = of_one.min(of_next);
            if fit > best.0 && of_centre.is_finite() {
                best = (fit, MIDDLE * of_centre + CORNERS[one] * of_one + CORNERS[next] * of_next);
            }
        }
        best.1
    }

    fn place(&self, position: Coord) -> Vector {
        let Coord { x, y } = position - MIDDLE;
        let one = if y.abs() >= x.abs() { 2 * usize::from(y > 0.0) } else { 1 + 2 * usize::from(x < 0.0) };
        // The ways from the middle to two neighbouring corners are square to each other.
        let toward = |corner: usize| {
            let way = CORNERS[corner] - MIDDLE;
            (self.corners[corner] - self.centre) * (2.0 * (way.x * x + way.y * y))
        };
        self.centre + toward(one) + toward((one + 1) % 4)
    }
}

impl Lattice {
    pub(super) fn new(packed: Packed) -> Result<Self> {
        let (width, height, [centres, corners]) = packed.unpacked()?;
        let cell_angle = places::usual_step(&centres, width);
        let (is_void, levels) = (Vec::new(), OnceLock::new());
        let mut lattice = Self { width, height, centres, corners, is_void, cell_angle, levels };
        let has_place = |cell: Cell| cell.centre.is_somewhere() && cell.corners.iter().all(|at| at.is_somewhere());
        lattice.is_void = iproduct!(0..height, 0..width).map(|(y, x)| !has_place(lattice.cell(x, y))).collect();
        lattice.void_repeats();
        Ok(lattice)
    }

    /// Of two cells with one centre, the one farther from the rim is the model's own.
    fn void_repeats(&mut self) {
        let depth = |x: usize, y: usize| x.min(y).min(self.width - 1 - x).min(self.height - 1 - y);
        let mut by_centre: HashMap<[u64; 3], Vec<(usize, usize)>> = HashMap::default();
        for (y, x) in iproduct!(0..self.height, 0..self.width).filter(|&(y, x)| depth(x, y) < 2 * HALO) {
            let Vector(a, b, c) = self.centres[y * self.width + x];
            by_centre.entry([a, b, c].map(f64::to_bits)).or_default().push((depth(x, y), y * self.width + x));
        }
        // Many cells with one centre meet at a pole.
        for cells in by_centre.into_values().filter(|cells| cells.len() <= 4) {
            let by_rank = cells.into_iter().sorted_by_key(|&(depth, cell)| (std::cmp::Reverse(depth), cell));
            by_rank.skip(1).for_each(|(_, cell)| self.is_void[cell] = true);
        }
    }

    pub fn bytes(&self) -> usize {
        self.centres.len() * (2 * size_of::<Vector>() + 1 + size_of::<Option<Summary>>() / 3)
    }

    pub fn cell(&self, column: usize, row: usize) -> Cell {
        let corner = |at: Coord| self.corners[(row + at.y as usize) * (self.width + 1) + column + at.x as usize];
        let (origin, centre) = (Coord { x: column as f64, y: row as f64 }, self.centres[row * self.width + column]);
        Cell { origin, centre, corners: CORNERS.map(corner) }
    }

    /// Longitude and latitude. The outer cells go on beyond the rim.
    pub fn place_of(&self, at: Coord) -> Coord {
        let cell = self.cell((at.x as usize).min(self.width - 1), (at.y as usize).min(self.height - 1));
        cell.place(at - cell.origin).degrees()
    }

    pub fn cell_of(&self, degrees: Coord) -> Coord {
        self.search(self.root(), Vector::of_degrees(degrees)).unwrap_or(NOWHERE)
    }

    fn search(&self, square: Square, place: Vector) -> Option<Coord> {
        const SLACK: f64 = 1e-9;
        self.summary(square).filter(|summary| summary.cap.holds(place))?;
        if square.level > 0 {
            return self.quarters(square).find_map(|quarter| self.search(quarter, place));
        }
        self.cells(square).find_map(|cell| {
            let at = cell.position(place);
            let is_inside = [at.x, at.y].iter().all(|share| (-SLACK..=1.0 + SLACK).contains(share));
            // It stays off the far sides, beyond which there may be no cell.
            let within = Coord { x: at.x.clamp(0.0, 1.0 - 1e-7), y: at.y.clamp(0.0, 1.0 - 1e-7) };
            (is_inside && cell.centre.dot(place) > 0.0).then_some(cell.origin + within)
        })
    }

    pub fn root(&self) -> Square {
        Square {
            level: self.width.max(self.height).div_ceil(LEAF).next_power_of_two().ilog2() as usize,
            column: 0,
            row: 0,
        }
    }

    /// How many columns and rows of squares a level has.
    fn counts(&self, level: usize) -> (usize, usize) {
        (self.width.div_ceil(LEAF << level), self.height.div_ceil(LEAF << level))
    }

    /// Its columns and rows.
    pub fn extent(&self, Square { level, column, row }: Square) -> [Range<usize>; 2] {
        let side = LEAF << level;
        [column * side..self.width.min((column + 1) * side), row * side..self.height.min((row + 1) * side)]
    }

    /// None, of one of the smallest.
    pub fn quarters(&self, Square { level, column, row }: Square) -> impl Iterator<Item = Square> + Clone + use<> {
        let (columns, rows) = level.checked_sub(1).map_or((0, 0), |level| self.counts(level));
        let quarters = iproduct!(2 * row..rows.min(2 * row + 2), 2 * column..columns.min(2 * column + 2));
        quarters.map(move |(row, column)| Square { level: level - 1, column, row })
    }

    /// Those that are not void, of one of the smallest squares; else none.
    pub fn cells(&self, square: Square) -> impl Iterator<Item = Cell> + Clone {
        let [columns, rows] = if square.level == 0 { self.extent(square) } else { [0..0, 0..0] };
        iproduct!(rows, columns).filter(|(y, x)| !self.is_void[y * self.width + x]).map(|(y, x)| self.cell(x, y))
    }

    /// `None` if all its cells are void.
    pub fn summary(&self, square: Square) -> Option<Summary> {
        self.summary_in(self.levels.get_or_init(|| self.index()), square)
    }

    fn summary_in(&self, levels: &[Vec<Option<Summary>>], Square { level, column, row }: Square) -> Option<Summary> {
        levels[level][row * self.counts(level).0 + column]
    }

    fn index(&self) -> Vec<Vec<Option<Summary>>> {
        let mut levels = Vec::new();
        for level in 0..=self.root().level {
            let summary = |(row, column)| {
                let square = Square { level, column, row };
                if level > 0 {
                    let quarters = self.quarters(square).map(|quarter| self.summary_in(&levels, quarter));
                    let is_complete = quarters.clone().all(|quarter| quarter.is_some_and(|own| own.is_complete));
                    return Some(Summary { cap: Cap::around(quarters.flatten().map(|own| own.cap))?, is_complete });
                }
                let vertices = self.cells(square).flat_map(|cell| cell.corners.into_iter().chain([cell.centre]));
                let cap = Cap::around(vertices.map(|centre| Cap { centre, reach: 0.0 }))?;
                let count: usize = self.extent(square).iter().map(Range::len).product();
                Some(Summary { cap, is_complete: self.cells(square).count() == count })
            };
            let (columns, rows) = self.counts(level);
            let summaries = iproduct!(0..rows, 0..columns).map(summary).collect();
            levels.push(summaries);
        }
        levels
    }
}
