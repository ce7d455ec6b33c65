//! The URI of one band of a file: `<location>#band=N[&overview=n][&unscale=true][&rules=2][&variable=…][&mask=true]`.
//!
//! Bands keep it in tables and Parquet files, so a key never changes its meaning, and one that a
//! later version adds is refused here instead of being ignored.

use std::fmt;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use sedonaj_model::{Error, Result};
use sedonaj_store::redact;

const ESCAPED_IN_VALUE: &AsciiSet = &CONTROLS.add(b'%').add(b'&').add(b'#');

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BandUri {
    /// As the user wrote it. It may hold a `#` of its own.
    pub location: String,
    /// Counted from 1.
    pub band: u32,
    /// 0 is full resolution.
    pub overview: u32,
    /// The pixels are Float64, with scale and offset applied and NaN for nodata.
    pub unscale: bool,
    /// `rules=2`: nodata is matched but for rounding, and a scale that came from HDF4 follows HDF4's rule.
    pub second_rules: bool,
    pub variable: Option<String>,
    /// The URI stands for the band's mask: UInt8, and 0 where the band is invalid.
    pub mask: bool,
}

impl BandUri {
    pub fn new(location: impl Into<String>, band: u32) -> Self {
        Self {
            location: location.into(),
            band,
            overview: 0,
            unscale: false,
            second_rules: false,
            variable: None,
            mask: false,
        }
    }

    /// A URI with no `#band=` fragment is all location, and means band 1.
    pub fn parse(uri: &str) -> Result<Self> {
        let (location, Some(fragment)) = split(uri) else { return Ok(Self::new(uri, 1)) };
        let mut parsed = Self::new(location, 1);
        for entry in fragment.split('&') {
            parsed
                .set(entry)
                .ok_or_else(|| Error::data(format!("{}: '{entry}' is not valid in a band's URI", redact(uri))))?;
        }
        Ok(parsed)
    }

    /// The URI without its `#band=…` fragment. Any other fragment stays.
    pub fn location_of(uri: &str) -> &str {
        split(uri).0
    }

    /// The URI of this band's mask.
    pub fn of_mask(&self) -> Self {
        Self { mask: true, unscale: false, second_rules: false, ..self.clone() }
    }

    fn set(&mut self, entry: &str) -> Option<()> {
        let number = |text: &str| text.parse::<i32>().ok().and_then(|number| u32::try_from(number).ok());
        match entry.split_once('=')? {
            ("band", value) => self.band = number(value).filter(|&band| band > 0)?,
            ("overview", value) => self.overview = number(value)?,
            ("unscale", value) => self.unscale = value.parse().ok()?,
            ("rules", "2") => self.second_rules = true,
            ("mask", value) => self.mask = value.parse().ok()?,
            ("variable", value) => self.variable = Some(percent_decode_str(value).decode_utf8().ok()?.into()),
            _ => return None,
        }
        Some(())
    }
}

fn split(uri: &str) -> (&str, Option<&str>) {
    match uri.rsplit_once('#') {
        Some((location, fragment)) if fragment.starts_with("band=") => (location, Some(fragment)),
        _ => (uri, None),
    }
}

impl fmt::Display for BandUri {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}#band={}", self.location, self.band)?;
        if self.overview > 0 {
            write!(formatter, "&overview={}", self.overview)?;
        }
        if self.unscale {
            formatter.write_str("&unscale=true")?;
        }
        if self.second_rules {
            formatter.write_str("&rules=2")?;
        }
        if let Some(variable) = &self.variable {
            write!(formatter, "&variable={}", utf8_percent_encode(variable, ESCAPED_IN_VALUE))?;
        }
        if self.mask {
            formatter.write_str("&mask=true")?;
        }
        Ok(())
    }
}
