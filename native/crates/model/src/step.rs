//! What a recipe does to its layers. All names and fields here are part of the stored form.

mod methods;
mod program;
mod series;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::methods::{Algorithm, Composite, Focal, Measure, by_name, statistic};
pub use self::program::{Binary, Instruction, Program, Register, Unary};
pub use self::series::{Aggregate, Series};
use crate::{Crs, GeoTransform, Grid, Window};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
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
    Composite(Composite),
    Series(Series),
    Focal {
        statistic: Focal,
        radius: i64,
    },
    /// Rows of weights, odd in both directions.
    Convolve(Vec<Vec<f64>>),
    /// Gaps get the mean of the valid pixels within the radius, weighed by inverse distance squared.
    FillGaps {
        radius: i64,
    },
    Reclassify {
        classes: Vec<(f64, f64)>,
        otherwise: Option<f64>,
    },
    Distance {
        grid: Grid,
        most: Option<f64>,
    },
    RegionSize,
    /// Regions of fewer pixels take a neighbour's value.
    Sieve {
        least: u64,
    },
    /// Each point is an x and a y in the grid's CRS, or in the base of its mesh, and a value.
    Interpolate {
        grid: Grid,
        points: Vec<[f64; 3]>,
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
    /// What a function that the user has registered makes of all the layers.
    Call(Call),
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

impl Step {
    /// Of a neighbourhood.
    pub const LARGEST_RADIUS: i64 = 500;

    /// How many pixels are looked at one by one for each pixel, where those can be many.
    pub fn cost(&self) -> usize {
        let square = |radius: i64| (2 * radius.clamp(0, Self::LARGEST_RADIUS) as usize + 1).pow(2);
        match self {
            Self::Focal { statistic, radius } if !statistic.is_separable() => square(*radius),
            Self::FillGaps { radius } => square(*radius),
            Self::Convolve(weights) => weights.iter().map(Vec::len).sum::<usize>().max(1),
            _ => 1,
        }
    }

    /// Whether it only moves values about, so that the palette of its first layer applies.
    pub fn keeps_palette(&self) -> bool {
        matches!(
            self,
            Self::Fill { .. }
                | Self::Mosaic
                | Self::Sieve { .. }
                | Self::Focal { statistic: Focal::Mode, .. }
                | Self::Warp { algorithm: Algorithm::Nearest | Algorithm::Mode, .. }
        )
    }

    /// Whether it only picks or blends values, so that the scale, offset and unit of its first layer apply.
    pub fn keeps_unit(&self) -> bool {
        use Composite::{Max, Mean, Median, Min, Mode, Quantile};
        match self {
            Self::Warp { algorithm, .. } => *algorithm != Algorithm::Sum,
            Self::Focal { statistic, .. } => !matches!(statistic, Focal::Sum | Focal::Stddev),
            _ => matches!(
                self,
                Self::Fill { .. }
                    | Self::Mosaic
                    | Self::Convert
                    | Self::FillGaps { .. }
                    | Self::Sieve { .. }
                    | Self::Composite(Mean | Median | Min | Max | Mode | Quantile(_))
            ),
        }
    }

    /// Whether a pixel follows from the same pixel of each layer, wherever that lies, so that it suits overviews too.
    pub fn is_pointwise(&self) -> bool {
        use Step::*;
        matches!(
            self,
            Calc(_)
                | Convert
                | Validity
                | Color { .. }
                | Composite(_)
                | Series(_)
                | Reclassify { .. }
                | Fill { zone: None }
        )
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    /// In lower case.
    pub name: String,
    pub grid: Grid,
    pub halo: i64,
    /// Of the squares from the grid's corner. Each is computed whole, so no pixel depends on what else is read.
    pub side: i64,
    /// Whether a square at the edge keeps its size.
    pub pads: bool,
}

impl Call {
    pub const LARGEST_SIDE: i64 = 4096;

    /// The window that the function makes, for a square that the grid may have cut short.
    pub fn window(&self, square: Window) -> Window {
        if self.pads { Window { width: self.side, height: self.side, ..square } } else { square }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Zone {
    /// In fractional columns and rows of the output.
    pub wkb: Bytes,
    pub all_touched: bool,
}

/// Base64 in JSON.
#[derive(Clone, Debug)]
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        BASE64_STANDARD.decode(<&str>::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}
