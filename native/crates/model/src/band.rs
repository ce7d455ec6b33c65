//! A band: a view of an N-dimensional source, whose pixels are in memory or behind a URI.

mod recipe;
mod source;

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use arrow::buffer::Buffer;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub use self::recipe::{Layer, Recipe};
pub use self::source::{ArrayItem, BandItem, Derivation, Item, Source, Spelling, Stored, Values};
use crate::{Block, Error, Nodata, PixelType, Region, Result, Shape, Window};

static PLANE_NAMES: LazyLock<[Arc<str>; 2]> = LazyLock::new(|| ["y".into(), "x".into()]);

/// Visible index `i` reads index `start + i * step` of the source's axis.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Axis {
    pub name: Arc<str>,
    pub source_axis: usize,
    pub start: i64,
    pub step: i64,
    pub length: i64,
}

impl Axis {
    /// Keeps the visible indices in `range`.
    pub fn narrow(&mut self, range: Range<i64>) {
        self.start += range.start * self.step;
        self.length = range.end - range.start;
    }

    /// The source indices from the lowest to the highest that `range` reads.
    fn source_range(&self, range: Range<i64>) -> Range<i64> {
        if range.is_empty() {
            return 0..0;
        }
        let (first, last) = (self.start + range.start * self.step, self.start + (range.end - 1) * self.step);
        first.min(last)..first.max(last) + 1
    }

    fn fits(&self, source_length: i64) -> bool {
        let last = || (self.length - 1).checked_mul(self.step)?.checked_add(self.start);
        let inside = |index: i64| (0..source_length).contains(&index);
        self.length == 0 || (self.length > 0 && inside(self.start) && last().is_some_and(inside))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Band {
    pub name: Option<Arc<str>>,
    pub pixel_type: PixelType,
    pub nodata: Option<Nodata>,
    pub source_shape: Shape,
    /// The visible axes, slowest first.
    pub axes: SmallVec<[Axis; 2]>,
    /// Source axes that slicing has fixed at one index and hidden.
    pub pinned: Vec<Axis>,
    pub source: Option<Source>,
    /// The whole source, in C order.
    pub data: Option<Buffer>,
    /// A UInt8 plane of the raster's size, 0 where this band is invalid.
    pub mask: Option<Arc<Band>>,
}

impl Band {
    /// The name of an alpha band, which is counted like any other but which no mask covers.
    pub const ALPHA: &str = "sedonaj:alpha";
    /// A loaded band is one Arrow view value, whose length is a signed 32-bit number.
    pub const MOST_LOADED_BYTES: usize = i32::MAX as usize;

    /// All of a source with these axes. It has no pixels until `with_source` or `with_data`.
    pub fn new(pixel_type: PixelType, axes: impl IntoIterator<Item = (Arc<str>, i64)>) -> Self {
        let identity = |(source_axis, (name, length))| Axis { name, source_axis, start: 0, step: 1, length };
        let axes: SmallVec<_> = axes.into_iter().enumerate().map(identity).collect();
        let source_shape = axes.iter().map(|axis: &Axis| axis.length).collect();
        let (name, nodata, source, data, mask) = Default::default();
        Self { name, pixel_type, nodata, source_shape, axes, pinned: Vec::new(), source, data, mask }
    }

    /// [`Self::new`] with the axes `y` and `x`.
    pub fn plane(pixel_type: PixelType, width: i64, height: i64) -> Self {
        Self::new(pixel_type, PLANE_NAMES.clone().into_iter().zip([height, width]))
    }

    pub fn with_source(self, source: impl Into<Source>) -> Self {
        Self { source: Some(source.into()), ..self }
    }

    pub fn with_data(self, data: impl Into<Buffer>) -> Self {
        Self { data: Some(data.into()), ..self }
    }

    pub fn with_nodata(self, nodata: Option<Nodata>) -> Self {
        Self { nodata, ..self }
    }

    /// This band with new pixels of its visible shape, and so with no source.
    pub fn with_new_pixels(&self, data: impl Into<Buffer>) -> Self {
        let plain = Self::new(self.pixel_type, self.axes.iter().map(|axis| (axis.name.clone(), axis.length)));
        Self { name: self.name.clone(), nodata: self.nodata, mask: self.mask.clone(), ..plain.with_data(data) }
    }

    /// The size of a band that is about to be held whole, or an error if it cannot be.
    pub fn loadable_bytes(shape: &[i64], pixel_type: PixelType) -> Result<usize> {
        Region::whole(shape).bytes(pixel_type).ok().filter(|&bytes| bytes <= Self::MOST_LOADED_BYTES).ok_or_else(|| {
            Error::memory(format!(
                "a band of {shape:?} {} pixels is 2 GiB or more, too large to hold whole; cut the raster with RS_Tile",
                pixel_type.name()
            ))
        })
    }

    pub fn is_alpha(&self) -> bool {
        self.name.as_deref() == Some(Self::ALPHA)
    }

    pub fn is_empty(&self) -> bool {
        self.axes.iter().any(|axis| axis.length == 0)
    }

    /// Whether the pixels are at hand. The mask has its own answer.
    pub fn is_loaded(&self) -> bool {
        self.data.is_some() || self.is_empty()
    }

    pub fn shape(&self) -> Shape {
        self.axes.iter().map(|axis| axis.length).collect()
    }

    pub fn axis(&self, name: &str) -> Option<usize> {
        self.axes.iter().position(|axis| &*axis.name == name)
    }

    /// The last two axes: rows, then columns.
    pub fn plane_axes(&self) -> (&Axis, &Axis) {
        (&self.axes[self.axes.len() - 2], &self.axes[self.axes.len() - 1])
    }

    /// All of the last two axes.
    pub fn window(&self) -> Window {
        let (rows, columns) = self.plane_axes();
        Window::new(0, 0, columns.length, rows.length)
    }

    /// Visible and pinned axes, in the source's order.
    pub fn source_axes(&self) -> SmallVec<[&Axis; 3]> {
        let mut axes: SmallVec<[&Axis; 3]> = self.axes.iter().chain(&self.pinned).collect();
        axes.sort_unstable_by_key(|axis| axis.source_axis);
        axes
    }

    /// The box of the source that the whole view reads.
    pub fn visible_region(&self) -> Region {
        Region::from_ranges(self.source_axes().iter().map(|axis| axis.source_range(0..axis.length)))
    }

    /// The box of the source that a window of this plane reads.
    pub fn source_region(&self, window: &Window) -> Region {
        let mut region = Region::whole(&self.source_shape);
        let (rows, columns) = self.plane_axes();
        let pinned = self.pinned.iter().map(|axis| (axis, 0..1));
        for (axis, range) in pinned.chain([(rows, window.rows()), (columns, window.columns())]) {
            let range = axis.source_range(range);
            (region.start[axis.source_axis], region.shape[axis.source_axis]) = (range.start, range.end - range.start);
        }
        region
    }

    /// The bytes that this band holds, or will once it is loaded, without its mask.
    pub fn estimated_bytes(&self) -> Result<usize> {
        self.data.as_ref().map_or_else(|| self.visible_region().bytes(self.pixel_type), |data| Ok(data.len()))
    }

    /// This band, loaded with the pixels of its [`Self::visible_region`].
    pub fn loaded_from(&self, block: Block) -> Self {
        let mut band = self.clone();
        for axis in band.axes.iter_mut().chain(&mut band.pinned) {
            axis.start -= block.region.start[axis.source_axis];
        }
        band.source_shape = block.region.shape;
        band.with_data(block.data)
    }

    /// A view without the visible axis `axis`, fixed at `index`.
    pub fn sliced(&self, axis: usize, index: i64) -> Self {
        let mut band = self.clone();
        let mut pinned = band.axes.remove(axis);
        pinned.narrow(index..index + 1);
        band.pinned.push(pinned);
        band
    }

    /// A 2-D view for each position on the axes before the last two, in C order.
    pub fn planes(&self) -> impl Iterator<Item = Self> {
        let positions = Region::whole(&self.shape()[..self.axes.len() - 2]).positions();
        positions.map(|position| position.iter().fold(self.clone(), |band, &index| band.sliced(0, index)))
    }

    /// A view of a window of the last two axes, and of the mask.
    pub fn cropped(&self, window: &Window) -> Self {
        let mut band = self.clone();
        let rank = band.axes.len();
        band.axes[rank - 2].narrow(window.rows());
        band.axes[rank - 1].narrow(window.columns());
        band.mask = self.mask.as_ref().map(|mask| Arc::new(mask.cropped(window)));
        band
    }

    /// Checks all that reading relies on, for a band that comes from outside.
    pub fn validate(&self) -> Result<()> {
        let (shape, axes) = (&self.source_shape, self.source_axes());
        if shape.iter().any(|&length| length < 0) {
            return Err(Error::data(format!("the source shape {shape:?} is negative")));
        }
        if self.axes.len() < 2 || !axes.iter().map(|axis| axis.source_axis).eq(0..shape.len()) {
            return Err(Error::data(format!("the view needs two or more axes, and each axis of {shape:?} once")));
        }
        let outside = |axis: &&&Axis| !axis.fits(shape[axis.source_axis]);
        if let Some(axis) = axes.iter().find(outside).copied().or(self.pinned.iter().find(|axis| axis.length != 1)) {
            return Err(Error::data(format!("the view of axis '{}' leaves the source shape {shape:?}", axis.name)));
        }
        match &self.data {
            Some(data) => match Region::whole(shape).bytes(self.pixel_type)? {
                bytes if bytes == data.len() => Ok(()),
                bytes => Err(Error::data(format!("the data has {} bytes, but {shape:?} needs {bytes}", data.len()))),
            },
            None if self.source.is_none() && !self.is_empty() => Err(Error::data("it has neither data nor a URI")),
            None => Ok(()),
        }
    }
}
