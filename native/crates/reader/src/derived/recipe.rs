//! How one band follows from others.

use std::sync::Arc;

use sedonaj_kernels::derived::area::PixelAreas;
use sedonaj_kernels::derived::calc::Program;
use sedonaj_kernels::derived::colors::ColorMap;
use sedonaj_kernels::derived::terrain::{Ground, Measure};
use sedonaj_kernels::derived::warp::{Algorithm, Mapping};
use sedonaj_kernels::derived::{composite, focal};
use sedonaj_kernels::selection::{Rule, Selection};
use sedonaj_model::geometry::from_wkb;
use sedonaj_model::{Band, Crs, Error, GeoTransform, Grid, Nodata, PixelType, Result, Shape, Window};
use serde::{Deserialize, Serialize};

use super::stored::Bytes;

/// Far beyond any raster, and small enough for sums and squares of pixels not to overflow.
const FARTHEST: i64 = 1 << 40;
pub(super) const LARGEST_RADIUS: i64 = 500;

pub(super) struct Recipe {
    pub pixel_type: PixelType,
    /// What the step writes for an invalid pixel.
    pub nodata: Option<Nodata>,
    /// Rows and columns come last. Every plane is made alike.
    pub shape: Shape,
    pub step: Step,
    pub layers: Vec<Layer>,
}

/// An input band, and the column and row of the output where its first pixel lies.
#[derive(Clone)]
pub(super) struct Layer {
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

/// Its names and fields are part of the stored form.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Step {
    /// Keeps the layer's valid pixels, or only those in the zone.
    Fill {
        zone: Option<Zone>,
    },
    Convert,
    /// The layer's mask: 255 where it is valid, by any rule.
    Validity,
    Calc(Program),
    Warp {
        algorithm: Algorithm,
        source: Grid,
        output: Grid,
    },
    Mosaic,
    Composite(composite::Statistic),
    Focal {
        statistic: focal::Statistic,
        radius: i64,
    },
    Terrain {
        measure: Measure,
        transform: GeoTransform,
        /// Stands for a `crs` of longitude and latitude on WGS 84.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        in_degrees: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        crs: Option<Crs>,
        #[serde(skip_serializing_if = "Option::is_none")]
        metres_per_height: Option<f64>,
    },
    Area(Grid),
    /// Later zones overwrite earlier ones.
    Rasterize(Vec<(Zone, f64)>),
    Color {
        map: String,
        channel: usize,
        min: f64,
        max: f64,
    },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Zone {
    /// In fractional columns and rows of the output.
    pub wkb: Bytes,
    pub all_touched: bool,
}

/// What a step works out once, rather than for each window.
pub(super) enum Tool {
    None,
    Selections(Vec<Selection>),
    Mapping(Mapping),
    Areas(PixelAreas),
    Ground(Ground),
    Colors(Box<ColorMap>),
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

    /// How many pixels of the layer around an output pixel bear on it.
    pub fn halo(&self) -> i64 {
        match self.step {
            Step::Focal { radius, .. } => radius,
            Step::Terrain { .. } => 1,
            _ => 0,
        }
    }

    /// Checks all that the kernels rely on, since a stored recipe may come from anywhere.
    pub fn tool(&self) -> Result<Tool> {
        if !(self.has_sound_shapes() && self.suits_step()) {
            return Err(Error::data("the recipe's step does not suit its inputs, its shape or its pixel type"));
        }
        let select = |zone: &Zone| -> Result<Selection> {
            let geometry = from_wkb(&zone.wkb.0)?;
            sedonaj_model::geometry::check_finite(&geometry)?;
            Ok(Selection::in_pixels(&geometry, self.window(), Rule::all_touched(zone.all_touched)))
        };
        Ok(match &self.step {
            Step::Fill { zone: Some(zone) } => Tool::Selections(vec![select(zone)?]),
            Step::Rasterize(zones) => {
                Tool::Selections(zones.iter().map(|(zone, _)| select(zone)).collect::<Result<_>>()?)
            }
            Step::Warp { algorithm, source, output } => {
                let mapping = Mapping::new(source, output)?.keeping_totals(*algorithm == Algorithm::Sum);
                Tool::Mapping(mapping.closed(self.layers[0].turn == Some(source.width)))
            }
            Step::Terrain { transform, in_degrees, crs, metres_per_height, .. } => {
                Tool::Ground(match crs.clone().or_else(|| in_degrees.then(Crs::lon_lat)) {
                    Some(crs) => Ground::new(*transform, &crs, *metres_per_height)?,
                    None => Ground::flat(*transform),
                })
            }
            Step::Area(grid) => Tool::Areas(PixelAreas::new(grid)?),
            Step::Color { map, .. } => Tool::Colors(Box::new(ColorMap::parse(map)?)),
            Step::Calc(program) => program.check(self.layers.len()).map(|()| Tool::None)?,
            _ => Tool::None,
        })
    }

    fn has_sound_shapes(&self) -> bool {
        let is_sound = |shape: &[i64]| shape.len() >= 2 && shape.iter().all(|length| (0..FARTHEST).contains(length));
        let fits = |layer: &Layer| {
            let shape = layer.band.shape();
            is_sound(&shape)
                && shape[..shape.len() - 2] == self.shape[..self.shape.len() - 2]
                && [layer.x, layer.y].iter().all(|offset| (-FARTHEST..FARTHEST).contains(offset))
                && layer.turn.is_none_or(|turn| (1..=layer.window().width).contains(&turn))
        };
        is_sound(&self.shape) && self.layers.iter().all(fits)
    }

    fn suits_step(&self) -> bool {
        let (pixel_type, layers) = (self.pixel_type, &self.layers);
        let keeps_type = layers.iter().all(|layer| layer.band.pixel_type == pixel_type);
        let has_one_on = |window: Window| matches!(&layers[..], [layer] if layer.window() == window);
        let is_double = pixel_type == PixelType::Float64;
        match &self.step {
            Step::Fill { .. } => layers.len() == 1 && keeps_type && self.nodata.is_some(),
            Step::Convert => has_one_on(self.window()),
            Step::Validity => has_one_on(self.window()) && pixel_type == PixelType::UInt8,
            Step::Color { channel, .. } => has_one_on(self.window()) && pixel_type == PixelType::UInt8 && *channel < 4,
            Step::Warp { algorithm, source, output } => {
                let suits = if *algorithm == Algorithm::Sum { is_double && self.nodata.is_some() } else { keeps_type };
                suits && has_one_on(source.window()) && output.window() == self.window()
            }
            Step::Mosaic => keeps_type,
            Step::Calc(_) | Step::Composite(_) | Step::Area(_) | Step::Rasterize(_) => is_double,
            Step::Focal { radius, .. } => {
                has_one_on(self.window()) && is_double && (0..=LARGEST_RADIUS).contains(radius)
            }
            Step::Terrain { measure, .. } => has_one_on(self.window()) && pixel_type == measure.pixels().0,
        }
    }
}
