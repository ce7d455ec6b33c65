//! Drawing one geometry into a new raster.

use geo::BoundingRect;
use sedonaj_model::geometry::{Placement, from_wkb};
use sedonaj_model::{
    Band, Crs, Error, Grid, Nodata, Pixel, PixelBuffer, PixelType, Raster, Result, Window, with_pixel_type,
};

use crate::selection::{Rule, Selection};

/// Farther from a grid's origin, doubles no longer tell a pixel's centre from its edge.
const FARTHEST_PIXEL: f64 = 1e15;

/// A geometry on a window of a reference's lattice.
pub struct Drawing {
    selection: Selection,
    window: Window,
    grid: Grid,
}

impl Drawing {
    /// With `own_extent` the window is the geometry's box, which may overhang; otherwise the reference's.
    pub fn new(wkb: &[u8], crs: Option<&Crs>, reference: &Grid, rule: Rule, own_extent: bool) -> Result<Self> {
        let geometry = Placement::new(reference, crs)?.overhanging().to_pixels(from_wkb(wkb)?)?;
        let window = if own_extent { outer_box(geometry.bounding_rect())? } else { reference.window() };
        Ok(Self { selection: Selection::in_pixels(&geometry, window, rule), window, grid: reference.cropped(&window) })
    }

    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Selected pixels get `value`, rounded and clamped; the others `nodata`, or else 0.
    pub fn paint(&self, pixel_type: PixelType, value: f64, nodata: Option<Nodata>) -> Result<Raster> {
        let Window { x, y, width, height } = self.window;
        Band::loadable_bytes(&[height, width], pixel_type)?;
        let pixels = with_pixel_type!(pixel_type, T => {
            let mut buffer = PixelBuffer::filled(self.window.pixels(), nodata.map_or(T::default(), Nodata::get))?;
            let (pixels, value) = (buffer.pixels_mut::<T>(), T::from_f64(value));
            self.selection.for_each_span(self.window, |row, columns| {
                let start = (row - y) * width - x;
                pixels[(start + columns.start) as usize..(start + columns.end) as usize].fill(value);
            });
            buffer
        });
        Ok(Raster::new(
            self.grid.clone(),
            [Band::plane(pixel_type, width, height).with_nodata(nodata).with_data(pixels)],
        ))
    }
}

fn outer_box(bounds: Option<geo::Rect>) -> Result<Window> {
    let bounds = bounds.ok_or_else(|| Error::query("the geometry is empty, so it has no extent"))?;
    let sides = [bounds.min().x.floor(), bounds.min().y.floor(), bounds.max().x.ceil(), bounds.max().y.ceil()];
    if sides.iter().any(|side| side.abs() > FARTHEST_PIXEL) {
        return Err(Error::query("the geometry reaches too far from the reference raster"));
    }
    let [left, top, right, bottom] = sides.map(|side| side as i64);
    match Window::spanning(left..right, top..bottom) {
        window if window.is_empty() => Err(Error::query("the geometry's extent has no width or no height")),
        window => Ok(window),
    }
}
