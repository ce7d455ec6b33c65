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

/// The fraction that a name such as `p90` or `p2.5` stands for.
pub fn percentile(name: &str) -> Option<f64> {
    let digits =
        name.strip_prefix(['p', 'P']).filter(|digits| digits.starts_with(|first: char| first.is_ascii_digit()))?;
    digits.parse().ok().filter(|percent| *percent <= 100.0).map(|percent: f64| percent / 100.0)
}

/// As [`by_name`], or a percentile.
pub fn statistic<T: Copy>(name: &str, known: &[(&str, T)], quantile: impl Fn(f64) -> T) -> Result<T> {
    let listed = || by_name("statistic", name, &[known, &[("p90", quantile(0.9))]].concat());
    percentile(name).map_or_else(listed, |fraction| Ok(quantile(fraction)))
}

/// A statistic of the square around a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Focal {
    Sum,
    Mean,
    Min,
    Max,
    Mode,
    Stddev,
    Quantile(f64),
}

impl Focal {
    pub fn parse(name: &str) -> Result<Self> {
        use Focal::*;
        let known = [
            ("sum", Sum),
            ("mean", Mean),
            ("min", Min),
            ("max", Max),
            ("median", Quantile(0.5)),
            ("mode", Mode),
            ("stddev", Stddev),
        ];
        statistic(name, &known, Quantile)
    }

    /// Whether it follows from the same statistic of each column.
    pub fn is_separable(self) -> bool {
        matches!(self, Self::Sum | Self::Mean | Self::Min | Self::Max)
    }
}

/// A statistic of a pixel in many layers. Some take two values from each, of which the first is y.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Composite {
    Count,
    Sum,
    Mean,
    Median,
    Min,
    Max,
    /// The population's, as is `Variance`.
    Stddev,
    Variance,
    SampleStddev,
    SampleVariance,
    Quantile(f64),
    Mode,
    First,
    Last,
    Correlation,
    Slope,
    Intercept,
    R2,
    /// The first value, where the second is greatest.
    ArgMax,
    ArgMin,
    /// The most layers in a row whose first value is true, among those whose second is.
    LongestRun,
}

impl Composite {
    /// Of one value.
    pub fn parse(name: &str) -> Result<Self> {
        use Composite::*;
        let known = [
            ("count", Count),
            ("sum", Sum),
            ("mean", Mean),
            ("median", Median),
            ("mode", Mode),
            ("min", Min),
            ("max", Max),
            ("stddev", Stddev),
            ("stddev_samp", SampleStddev),
            ("var_pop", Variance),
            ("var_samp", SampleVariance),
        ];
        statistic(name, &known, Quantile)
    }

    /// Whether it needs all the values at once.
    pub fn ranks(self) -> bool {
        matches!(self, Self::Median | Self::Quantile(_) | Self::Mode)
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
