//! How one band follows from others.

use std::sync::Arc;

use super::Band;
use crate::step::Step;
use crate::{Grid, Nodata, PixelType, Shape, Window};

#[derive(Clone, Debug)]
pub struct Recipe {
    pub pixel_type: PixelType,
    /// What the step writes for an invalid pixel.
    pub nodata: Option<Nodata>,
    /// Rows and columns come last. Every plane is made alike.
    pub shape: Shape,
    pub step: Step,
    pub layers: Vec<Layer>,
}

/// An input band, and the column and row of the output where its first pixel lies.
#[derive(Clone, Debug)]
pub struct Layer {
    pub band: Arc<Band>,
    pub x: i64,
    pub y: i64,
    /// After how many columns the band repeats, so that it has neighbours beyond its first and last.
    pub turn: Option<i64>,
}

impl Layer {
    pub fn at(band: Arc<Band>, x: i64, y: i64) -> Self {
        Self { band, x, y, turn: None }
    }

    /// All of a band on this grid, with neighbours across the seam if the grid closes on itself.
    pub fn round(band: Arc<Band>, grid: &Grid) -> Self {
        Self { turn: grid.columns_in_turn(), ..band.into() }
    }

    pub fn window(&self) -> Window {
        self.band.window().shifted(self.x, self.y)
    }

    /// What the layer has of a window.
    pub fn part(&self, window: &Window) -> Option<Window> {
        let own = self.window();
        Window::spanning(self.turn.map_or(own.columns(), |_| window.columns()), own.rows()).intersection(window)
    }

    /// The windows of the band that make up a part, from left to right.
    pub fn stretches(&self, part: Window) -> impl Iterator<Item = Window> + use<> {
        let (part, width, turn) = (part.shifted(-self.x, -self.y), self.band.window().width, self.turn);
        let mut next = part.x;
        std::iter::from_fn(move || {
            let x = turn.filter(|_| !(0..width).contains(&next)).map_or(next, |turn| next.rem_euclid(turn));
            let end = if next < 0 { part.columns().end.min(0) } else { part.columns().end };
            let stretch = Window { x, width: (end - next).min(width - x), ..part };
            next += stretch.width;
            (stretch.width > 0).then_some(stretch)
        })
    }
}

impl From<Arc<Band>> for Layer {
    fn from(band: Arc<Band>) -> Self {
        Self::at(band, 0, 0)
    }
}

impl Recipe {
    /// One plane, on this grid.
    pub fn plane(grid: &Grid, (pixel_type, nodata): (PixelType, Nodata), step: Step, layers: Vec<Layer>) -> Self {
        Self { pixel_type, nodata: Some(nodata), shape: smallvec::smallvec![grid.height, grid.width], step, layers }
    }

    /// Of the band's own shape, type and nodata, with the band as its one layer.
    pub fn over(band: &Arc<Band>, step: Step) -> Self {
        Self {
            pixel_type: band.pixel_type,
            nodata: band.nodata,
            shape: band.shape(),
            step,
            layers: vec![band.clone().into()],
        }
    }

    pub fn with_size(mut self, width: i64, height: i64) -> Self {
        self.shape.truncate(self.shape.len() - 2);
        self.shape.extend([height, width]);
        self
    }

    pub fn window(&self) -> Window {
        Window::new(0, 0, self.shape[self.shape.len() - 1], self.shape[self.shape.len() - 2])
    }

    /// The bands of the layers, and their masks.
    pub fn inputs(&self) -> impl Iterator<Item = &Arc<Band>> {
        self.layers.iter().flat_map(|layer| [Some(&layer.band), layer.band.mask.as_ref()]).flatten()
    }

    /// The narrower type of floats that holds the pixels of all layers.
    pub fn float_type(&self) -> PixelType {
        let fits = |pixel_type: PixelType| pixel_type.size() <= 2 || pixel_type == PixelType::Float32;
        if self.layers.iter().all(|layer| fits(layer.band.pixel_type)) {
            PixelType::Float32
        } else {
            PixelType::Float64
        }
    }
}
