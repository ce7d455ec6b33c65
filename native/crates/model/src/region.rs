//! Boxes of pixels: two-dimensional ones in a visible plane, and N-dimensional ones in a source.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Error, PixelType, Result};

/// A number for each axis, slowest first.
pub type Shape = SmallVec<[i64; 3]>;

/// Columns and rows of a plane, from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Window {
    pub x: i64,
    pub y: i64,
    pub width: i64,
    pub height: i64,
}

impl Window {
    #[inline]
    pub fn new(x: i64, y: i64, width: i64, height: i64) -> Self {
        Self { x, y, width, height }
    }

    #[inline]
    pub fn spanning(columns: Range<i64>, rows: Range<i64>) -> Self {
        Self::new(columns.start, rows.start, columns.end - columns.start, rows.end - rows.start)
    }

    #[inline]
    pub fn columns(&self) -> Range<i64> {
        self.x..self.x + self.width
    }

    #[inline]
    pub fn rows(&self) -> Range<i64> {
        self.y..self.y + self.height
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.width <= 0 || self.height <= 0
    }

    /// Saturates, so that comparing it with a limit is always safe.
    #[inline]
    pub fn pixels(&self) -> usize {
        (self.width.max(0) as usize).saturating_mul(self.height.max(0) as usize)
    }

    #[inline]
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let common = Self::spanning(
            self.x.max(other.x)..self.columns().end.min(other.columns().end),
            self.y.max(other.y)..self.rows().end.min(other.rows().end),
        );
        (!common.is_empty()).then_some(common)
    }

    /// Wider by `margin` on every side.
    #[inline]
    pub fn grown(&self, margin: i64) -> Self {
        Self::new(self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin)
    }

    #[inline]
    pub fn shifted(&self, columns: i64, rows: i64) -> Self {
        Self { x: self.x + columns, y: self.y + rows, ..*self }
    }

    /// The columns and rows of the squares under this window, when a plane is cut into squares.
    #[inline]
    pub fn in_squares_of(&self, side: i64) -> Self {
        let along = |range: Range<i64>| range.start.div_euclid(side)..(range.end - 1).div_euclid(side) + 1;
        Self::spanning(along(self.columns()), along(self.rows()))
    }

    /// The smallest window that holds both.
    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        Self::spanning(
            self.x.min(other.x)..self.columns().end.max(other.columns().end),
            self.y.min(other.y)..self.rows().end.max(other.rows().end),
        )
    }
}

/// A box on the axes of a band's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub start: Shape,
    pub shape: Shape,
}

impl Region {
    pub fn whole(shape: &[i64]) -> Self {
        Self { start: smallvec::smallvec![0; shape.len()], shape: Shape::from_slice(shape) }
    }

    pub fn from_ranges(ranges: impl IntoIterator<Item = Range<i64>>) -> Self {
        let (mut start, mut shape) = (Shape::new(), Shape::new());
        for range in ranges {
            start.push(range.start);
            shape.push(range.end - range.start);
        }
        Self { start, shape }
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<i64>> + Clone {
        self.start.iter().zip(&self.shape).map(|(&start, &length)| start..start + length)
    }

    /// The last two axes.
    pub fn window(&self) -> Window {
        let rank = self.shape.len();
        Window::new(self.start[rank - 1], self.start[rank - 2], self.shape[rank - 1], self.shape[rank - 2])
    }

    pub fn bytes(&self, pixel_type: PixelType) -> Result<usize> {
        if self.shape.contains(&0) {
            return Ok(0);
        }
        let times = |bytes: usize, &length: &i64| bytes.checked_mul(usize::try_from(length).ok()?);
        self.shape
            .iter()
            .try_fold(pixel_type.size(), times)
            .ok_or_else(|| Error::data(format!("the size of {:?} {} pixels overflows", self.shape, pixel_type.name())))
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.ranges().zip(other.ranges()).all(|(outer, inner)| outer.start <= inner.start && inner.end <= outer.end)
    }

    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let common =
            Self::from_ranges(self.ranges().zip(other.ranges()).map(|(a, b)| a.start.max(b.start)..a.end.min(b.end)));
        common.shape.iter().all(|&length| length > 0).then_some(common)
    }

    /// The smallest region that holds both.
    pub fn union(&self, other: &Self) -> Self {
        Self::from_ranges(self.ranges().zip(other.ranges()).map(|(a, b)| a.start.min(b.start)..a.end.max(b.end)))
    }

    /// Every position in the region, last axis fastest.
    pub fn positions(&self) -> impl Iterator<Item = Shape> + use<> {
        let region = self.clone();
        let first = region.shape.iter().all(|&length| length > 0).then(|| region.start.clone());
        std::iter::successors(first, move |position| {
            let mut next = position.clone();
            for axis in (0..next.len()).rev() {
                next[axis] += 1;
                if next[axis] < region.start[axis] + region.shape[axis] {
                    return Some(next);
                }
                next[axis] = region.start[axis];
            }
            None
        })
    }

    /// The blocks under this region, of a source of `source_shape`. Edge blocks end with the source.
    pub fn blocks<'a>(&self, block: &'a [i64], source_shape: &'a [i64]) -> impl Iterator<Item = Self> + use<'a> {
        let indices = self.ranges().zip(block).map(|(range, size)| range.start / size..(range.end - 1) / size + 1);
        Self::from_ranges(indices).positions().map(move |index| {
            Self::from_ranges(
                itertools::izip!(index, block, source_shape)
                    .map(|(index, &size, &end)| index * size..(index * size).saturating_add(size).min(end)),
            )
        })
    }
}
