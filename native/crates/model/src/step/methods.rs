//! The ways in which a step may work, by the names that users give them.

use serde::{Deserialize, Serialize};

use crate::{Error, Nodata, PixelType, Result};

/// The value that has this name, in any case. The error lists the names.
pub fn by_name<T: Copy>(what: &str, name: &str, known: &[(&str, T)]) -> Result<T> {
    let found = known.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
    found.map(|(_, value)| *value).ok_or_else(|| Error::unknown(what, name, known.iter().map(|(own, _)| own)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Algorithm {
    Nearest,
    Bilinear,
    Cubic,
    CubicSpline,
    Lanczos,
    Average,
    Mode,
    Sum,
}

impl Algorithm {
    pub fn parse(name: &str) -> Result<Self> {
        let known = [
            ("NearestNeighbor", Self::Nearest),
            ("Bilinear", Self::Bilinear),
            ("Cubic", Self::Cubic),
            ("CubicSpline", Self::CubicSpline),
            ("Lanczos", Self::Lanczos),
            ("Average", Self::Average),
            ("Mode", Self::Mode),
            ("Sum", Self::Sum),
        ];
        match name.to_ascii_lowercase().as_str() {
            "" | "near" | "nearest" | "nearestneighbour" => Ok(Self::Nearest),
            "bicubic" => Ok(Self::Cubic),
            _ => by_name("algorithm", name, &known),
        }
    }

    /// Whether a pixel is valid if any source pixel under it is, rather than the one under its centre.
    pub fn takes_areas(self) -> bool {
        matches!(self, Self::Average | Self::Mode | Self::Sum)
    }
}

/// A statistic of the square around a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Focal {
    Sum,
    Mean,
    Min,
    Max,
}

impl Focal {
    pub fn parse(name: &str) -> Result<Self> {
        by_name("statistic", name, &[("sum", Self::Sum), ("mean", Self::Mean), ("min", Self::Min), ("max", Self::Max)])
    }
}

/// A statistic of a pixel in many layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Composite {
    Count,
    Sum,
    Mean,
    Median,
    Min,
    Max,
    Stddev,
}

impl Composite {
    pub fn parse(name: &str) -> Result<Self> {
        use Composite::*;
        let known = [
            ("count", Count),
            ("sum", Sum),
            ("mean", Mean),
            ("median", Median),
            ("min", Min),
            ("max", Max),
            ("stddev", Stddev),
        ];
        by_name("statistic", name, &known)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    /// Degrees from the horizontal.
    Slope,
    /// Degrees clockwise from the map's north to where the ground faces. Flat ground has none.
    Aspect,
    /// From 1 to 255, lit from the north-west at 45 degrees.
    Hillshade,
}

impl Measure {
    pub fn pixels(self) -> (PixelType, Nodata) {
        match self {
            Self::Hillshade => (PixelType::UInt8, Nodata::of(0_u8)),
            _ => (PixelType::Float64, Nodata::of(f64::NAN)),
        }
    }
}
