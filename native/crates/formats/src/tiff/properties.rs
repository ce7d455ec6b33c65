//! What a file says about its pixels: where they lie, which are nodata, and what they mean.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use sedonaj_model::{Crs, Error, ErrorKind, GeoTransform, Grid, Nodata, PixelType, Result};
use sedonaj_reader::Scaling;
use sedonaj_reader::packing::hdf4;

use super::crs;
use super::directory::{Directory, Parser, tag};
use super::geokeys::{GeoKeys, Vertical};
use super::image::Readable;
use crate::control::{self, Control};
use crate::{heights, xml};

/// TIFF's own descriptive fields, under the names that GDAL gives them.
const TEXT_TAGS: [(u16, &str); 7] = [
    (269, "TIFFTAG_DOCUMENTNAME"),
    (270, "TIFFTAG_IMAGEDESCRIPTION"),
    (305, "TIFFTAG_SOFTWARE"),
    (306, "TIFFTAG_DATETIME"),
    (315, "TIFFTAG_ARTIST"),
    (316, "TIFFTAG_HOSTCOMPUTER"),
    (33432, "TIFFTAG_COPYRIGHT"),
];
const NUMBER_TAGS: [(u16, &str); 4] = [
    (280, "TIFFTAG_MINSAMPLEVALUE"),
    (281, "TIFFTAG_MAXSAMPLEVALUE"),
    (282, "TIFFTAG_XRESOLUTION"),
    (283, "TIFFTAG_YRESOLUTION"),
];
const RESOLUTION_UNITS: [&str; 3] = ["1 (unitless)", "2 (pixels/inch)", "3 (pixels/cm)"];

#[derive(Default)]
pub(super) struct Properties {
    pub transform: Option<GeoTransform>,
    pub crs: Option<Crs>,
    /// What the file has instead of a transform, or beside it.
    pub control: Option<Control>,
    /// The grid that it gives.
    meshed: OnceLock<Grid>,
    vertical: Vertical,
    height_scaling: Option<Scaling>,
    pub tags: BTreeMap<String, String>,
    pub bands: Vec<BandProperties>,
    /// The index of the alpha band.
    pub alpha: Option<usize>,
}

#[derive(Clone, Default)]
pub(super) struct BandProperties {
    pub nodata: Option<Number>,
    pub scale: Option<f64>,
    pub offset: Option<f64>,
    pub metres_per_unit: Option<f64>,
    pub description: Option<String>,
    pub tags: BTreeMap<String, String>,
    pub palette: Vec<[u8; 4]>,
}

/// A 64-bit nodata must not pass through a double.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        text.trim().parse().ok().map(Self::Whole).or_else(|| parse_real(text).map(Self::Real))
    }

    /// `None` if the type cannot hold it.
    fn held(self, pixel_type: PixelType) -> Option<Nodata> {
        match (self, pixel_type) {
            (Self::Whole(value), PixelType::UInt64) => u64::try_from(value).ok().map(Nodata::of),
            (Self::Whole(value), PixelType::Int64) => i64::try_from(value).ok().map(Nodata::of),
            (Self::Whole(value), _) => Nodata::held(value as f64, pixel_type),
            (Self::Real(value), _) => Nodata::held(value, pixel_type),
        }
    }
}

/// Also takes what programs print under other locales and on Windows, such as `-9999,5` and `-1.#INF`.
pub(super) fn parse_real(text: &str) -> Option<f64> {
    let text = text.trim().to_ascii_lowercase().replace(',', ".");
    match text.trim_start_matches(['-', '+']) {
        unsigned if unsigned.starts_with("1.#inf") => text.replace(unsigned, "inf").parse().ok(),
        unsigned if unsigned.starts_with("1.#") || unsigned.starts_with("nan") => Some(f64::NAN),
        _ => text.parse().ok(),
    }
}

impl BandProperties {
    /// `None` also if the type cannot hold it.
    pub fn nodata(&self, pixel_type: PixelType) -> Option<Nodata> {
        self.nodata?.held(pixel_type)
    }

    /// The scale and offset just as they are stated.
    pub fn literal_scaling(&self) -> Scaling {
        Scaling { scale: self.scale.unwrap_or(1.0), offset: self.offset.unwrap_or(0.0) }
    }
}

impl Properties {
    pub async fn parse(parser: &mut Parser, directory: &Directory, bands: usize) -> Result<Readable<Self>> {
        let keys = GeoKeys::parse(parser, directory).await?;
        let transform = keys.transform(parser, directory).await?;
        // The CRS of a file that has only control points is theirs, and not that of its pixels' numbers.
        let has_control_points =
            transform.is_none() && directory.field(tag::TIE_POINTS).is_some_and(|field| field.count >= 6);
        let (crs, control) = match crs::of(&keys) {
            crs if has_control_points => {
                // GDAL moves the points of a file whose pixels are points to the pixels' centres.
                let inset = if keys.area_or_point() == Some("Point") { 0.5 } else { 0.0 };
                let numbers = parser.numbers(directory, tag::TIE_POINTS).await?;
                let points =
                    numbers.as_chunks().0.iter().map(|&[column, row, _, x, y, _]| [column + inset, row + inset, x, y]);
                (None, Some(Control::Points { points: points.collect(), crs: crs.ok().flatten() }))
            }
            Ok(crs) if transform.is_none() && directory.field(tag::RPC_COEFFICIENTS).is_some() => {
                (crs, Some(Control::of_rpc_tag(&parser.numbers(directory, tag::RPC_COEFFICIENTS).await?)))
            }
            Ok(crs) => (crs, None),
            Err(reason) => return Ok(Err(reason)),
        };
        let nodata = parser.text(directory, tag::GDAL_NODATA).await?.and_then(|text| Number::parse(&text));
        let extra = parser.integers(directory, tag::EXTRA_SAMPLES).await?;
        let alpha =
            (1..bands).rev().zip(extra.iter().rev()).find(|(_, kind)| matches!(kind, 1 | 2)).map(|(band, _)| band);
        let bands = vec![BandProperties { nodata, ..BandProperties::default() }; bands];
        let height_scaling = keys.height_scaling(parser, directory).await?.filter(|_| bands.len() == 1);
        let (vertical, tags) = (keys.vertical(), BTreeMap::new());
        let mut properties =
            Self { transform, crs, control, meshed: OnceLock::new(), vertical, height_scaling, tags, bands, alpha };

        properties.tags.extend(keys.area_or_point().map(|value| ("AREA_OR_POINT".into(), value.into())));
        match properties.add_descriptions(parser, directory).await {
            // No pixel depends on these.
            Err(error) if error.kind() == ErrorKind::Data => {}
            other => other?,
        }
        if let Some(text) = parser.text(directory, tag::GDAL_METADATA).await? {
            properties.add_gdal_metadata(&text).map_err(|error: Error| error.within("the GDAL_METADATA tag"))?;
        }
        Ok(Ok(properties))
    }

    async fn add_descriptions(&mut self, parser: &mut Parser, directory: &Directory) -> Result<()> {
        self.bands[0].palette = palette(&parser.integers(directory, tag::COLOR_MAP).await?);
        for (tag, name) in TEXT_TAGS {
            self.tags.extend(parser.text(directory, tag).await?.map(|text| (name.into(), text)));
        }
        for (tag, name) in NUMBER_TAGS {
            self.tags.extend(
                parser.numbers(directory, tag).await?.first().map(|&number| (name.into(), (number as f32).to_string())),
            );
        }
        let unit = parser.integer(directory, tag::RESOLUTION_UNIT).await?;
        let unit = unit.and_then(|unit| RESOLUTION_UNITS.get((unit as usize).checked_sub(1)?));
        self.tags.extend(unit.map(|&unit| ("TIFFTAG_RESOLUTIONUNIT".into(), unit.into())));
        Ok(())
    }

    fn add_gdal_metadata(&mut self, text: &str) -> Result<()> {
        let root = match xml::parse(text)? {
            Ok(root) => root,
            Err(why) if ["\"scale\"", "\"offset\"", "NODATA_VALUES"].iter().any(|key| text.contains(key)) => {
                return Err(Error::data(format!("it states a scale or nodata, but is damaged: {why}")));
            }
            Err(why) => {
                log::warn!("ignoring metadata that is not XML: {why}");
                return Ok(());
            }
        };
        let items = root.children("Item");
        for item in items.filter(|item| item.attribute("domain").is_none_or(str::is_empty)) {
            // GDAL escapes a value once more than XML needs.
            let (name, value) = (item.attribute("name").unwrap_or_default(), xml::unescape(&item.text));
            let Some(sample) = item.attribute("sample") else {
                self.tags.insert(name.into(), value);
                continue;
            };
            let Some(index) = sample.parse().ok().filter(|&index: &usize| index < self.bands.len()) else { continue };
            let band = &mut self.bands[index];
            match item.attribute("role").unwrap_or_default() {
                "scale" => band.scale = parse_real(&value),
                "offset" => band.offset = parse_real(&value),
                "unittype" => band.metres_per_unit = heights::of_unit(&value),
                "description" => band.description = Some(value).filter(|name| !name.is_empty()),
                "colorinterp" => self.set_colour(index, &value),
                "" => drop(band.tags.insert(name.into(), value)),
                _ => {}
            }
        }
        Ok(())
    }

    /// About the memory that they take.
    pub fn bytes(&self) -> usize {
        const BYTES_PER_TAG: usize = 128;
        let of_tags = |tags: &BTreeMap<String, String>| -> usize {
            tags.iter().map(|(key, value)| BYTES_PER_TAG + key.len() + value.len()).sum()
        };
        let of_band = |band: &BandProperties| {
            size_of_val(band)
                + of_tags(&band.tags)
                + 4 * band.palette.len()
                + band.description.as_ref().map_or(0, String::len)
        };
        of_tags(&self.tags)
            + self.bands.iter().map(of_band).sum::<usize>()
            + self.crs.as_ref().map_or(0, |crs| crs.as_str().len())
            + self.control.as_ref().map_or(0, Control::bytes)
    }

    /// At full resolution.
    pub fn grid(&self, (width, height): (i64, i64), location: &str) -> Grid {
        match (self.transform, &self.control) {
            (None, Some(control)) => {
                self.meshed.get_or_init(|| control::grid(control, (width, height), location)).clone()
            }
            (transform, _) => {
                Grid { width, height, transform: transform.unwrap_or(GeoTransform::UNIT), crs: self.crs.clone() }
            }
        }
    }

    /// What a band's stored numbers need to become values. Bands are counted from 0.
    pub fn scaling(&self, band: usize) -> Scaling {
        let band = &self.bands[band];
        let stated = Scaling::stated(band.scale, band.offset).unless_none().or(self.height_scaling);
        stated.map_or(Scaling::NONE, |stated| hdf4::scaling_of_copy(stated, [&band.tags, &self.tags]))
    }

    pub fn metres_per_height_unit(&self, band: usize) -> Option<f64> {
        // Only a sidecar's CRS may be compound.
        let of_crs = || self.crs.as_ref().filter(|crs| crs.as_str().contains("VERT")).and_then(heights::of_crs);
        self.vertical.metres_per_unit().or_else(of_crs).or(self.bands[band].metres_per_unit)
    }

    /// The number in each band that marks a pixel as invalid where all bands have theirs at once.
    pub fn joint_nodata(&self, pixel_type: PixelType) -> Option<Vec<Nodata>> {
        let words = self.tags.get("NODATA_VALUES")?.split_whitespace();
        let numbers: Vec<_> = words.map(|word| Number::parse(word)?.held(pixel_type)).collect::<Option<_>>()?;
        (numbers.len() == self.bands.len()).then_some(numbers)
    }

    /// Takes one of GDAL's names for what a band shows.
    pub fn set_colour(&mut self, band: usize, colour: &str) {
        if colour.trim().eq_ignore_ascii_case("alpha") {
            self.alpha = Some(band);
        } else if self.alpha == Some(band) {
            self.alpha = None;
        }
    }
}

/// All reds, then greens, then blues, in 16 bits; though some writers use only the lower 8.
fn palette(values: &[u64]) -> Vec<[u8; 4]> {
    let (count, shift) = (values.len() / 3, if values.iter().all(|&value| value < 256) { 0 } else { 8 });
    let channel = |index: usize| (values[index] >> shift) as u8;
    (0..count).map(|index| [channel(index), channel(count + index), channel(2 * count + index), u8::MAX]).collect()
}
