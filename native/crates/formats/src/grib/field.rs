//! One field: a variable at one time and level.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, Int64Array, StringArray, TimestampMicrosecondArray};
use chrono::NaiveDateTime;
use sedonaj_model::{Band, Error, Grid, Item, Nodata, PixelType, Raster, Result, Stored};
use sedonaj_reader::Metadata;
use sedonaj_store::redact;

use super::FORMAT;
use super::grid::Layout;
use super::product::Product;

pub const LEVEL_COLUMNS: [&str; 2] = ["level_type", "level"];
const SINGLE: &str = ".single";

pub struct Field {
    pub(super) location: Arc<str>,
    pub(super) address: Address,
    pub(super) product: Product,
    /// Or why it is no raster.
    pub(super) layout: Arc<Result<Layout>>,
    pub(super) has_gaps: bool,
    pub(super) sections: Sections,
}

/// Within the message.
pub(super) struct Sections {
    /// Empty in the first edition, which has that with the data.
    pub packing: Range<usize>,
    pub bitmap: Option<Range<usize>>,
    pub data: Range<usize>,
    /// Only in the first edition.
    pub decimal_scale: Option<i16>,
}

/// What a band's URI has as its array: `<start>-<end>.<number>`, and perhaps `.single`.
#[derive(Clone)]
pub(super) struct Address {
    pub message: Range<u64>,
    /// Among the message's fields, from 0.
    pub number: usize,
    /// Whether values are unpacked in single precision, as NCEP's library and GDAL do it.
    pub is_single: bool,
}

impl Address {
    pub fn parse(source: &Stored) -> Result<Self> {
        let path = &source.array()?.path;
        let parse = || {
            let (message, number) = path.trim_end_matches(SINGLE).split_once('.')?;
            let (start, end) = message.split_once('-')?;
            let message = Some(start.parse().ok()?..end.parse().ok()?)
                .filter(|message| message.start < message.end && message.end < 1 << 62)?;
            Some(Self { message, number: number.parse().ok()?, is_single: path.ends_with(SINGLE) })
        };
        parse().ok_or_else(|| Error::data(format!("'{path}' is not the place of a GRIB field")))
    }
}

impl Field {
    /// About the memory that one takes.
    pub(super) const BYTES: usize = 2 * size_of::<Self>();

    pub fn variable(&self) -> &str {
        &self.product.parameter.name
    }

    pub fn description(&self) -> Option<&str> {
        self.product.parameter.description
    }

    pub fn units(&self) -> Option<&str> {
        self.product.parameter.units
    }

    /// By either of its names, or by one and its level, as in `TMP_2-HTGL`.
    pub(super) fn is_called(&self, name: &str) -> bool {
        let with_level = |own: &str| {
            name.contains('-') && name.eq_ignore_ascii_case(&format!("{own}_{}", self.product.level.short_name()))
        };
        let parameter = &self.product.parameter;
        [&*parameter.name]
            .into_iter()
            .chain(parameter.alias)
            .any(|own| own.eq_ignore_ascii_case(name) || with_level(own))
    }

    pub(super) fn layout(&self) -> Result<&Layout> {
        let named = |error: &Error| error.clone().within(format_args!("the variable '{}'", self.variable()));
        self.layout.as_ref().as_ref().map_err(|error| named(error).within(redact(&self.location)))
    }

    pub(super) fn band(&self, grid: &Grid, is_single: bool) -> Band {
        let Address { message: Range { start, end }, number, .. } = self.address;
        let item = Item::array(&format!("{start}-{end}.{number}{}", if is_single { SINGLE } else { "" }));
        let band = Band::plane(PixelType::Float64, grid.width, grid.height).with_source(Stored::new(
            FORMAT,
            self.location.clone(),
            item,
        ));
        let has_gaps = self.has_gaps || self.layout().is_ok_and(Layout::has_gaps);
        Band { name: Some(self.variable().into()), ..band.with_nodata(has_gaps.then(|| Nodata::of(f64::NAN))) }
    }

    pub fn raster(&self) -> Result<Raster> {
        let grid = &self.layout()?.grid;
        Ok(Raster::new(grid.clone(), [self.band(grid, false)]))
    }

    /// Under the names that GDAL gives these tags, and CF's for those that a written cube takes over.
    pub(super) fn metadata(&self) -> Metadata {
        let Product { reference_time, start_time, time, level, .. } = &self.product;
        let seconds = |time: &NaiveDateTime| time.and_utc().timestamp();
        let bracketed = self.units().map(|units| format!("[{units}]"));
        let tags = [
            ("GRIB_ELEMENT", Some(self.variable().to_owned())),
            ("GRIB_SHORT_NAME", Some(level.short_name())),
            ("GRIB_COMMENT", self.description().zip(bracketed.as_ref()).map(|(text, units)| format!("{text} {units}"))),
            ("GRIB_UNIT", bracketed.clone()),
            ("GRIB_REF_TIME", reference_time.map(|time| seconds(&time).to_string())),
            ("GRIB_VALID_TIME", time.map(|time| seconds(&time).to_string())),
            (
                "GRIB_FORECAST_SECONDS",
                start_time.zip(*reference_time).map(|(start, zero)| (seconds(&start) - seconds(&zero)).to_string()),
            ),
            ("long_name", self.description().map(String::from)),
            ("units", self.units().map(String::from)),
        ];
        let band_tags = tags.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
        Metadata { band_tags, description: Some(self.variable().to_owned()), ..Metadata::default() }
    }
}

/// The columns that say where each field lies in time and height.
pub fn axes(fields: &[Arc<Field>]) -> [(&'static str, ArrayRef); 5] {
    let products = || fields.iter().map(|field| &field.product);
    let times = |of: fn(&Product) -> Option<NaiveDateTime>| -> ArrayRef {
        Arc::new(
            products()
                .map(|product| Some(of(product)?.and_utc().timestamp_micros()))
                .collect::<TimestampMicrosecondArray>(),
        )
    };
    [
        ("time", times(|product| product.time)),
        ("reference_time", times(|product| product.reference_time)),
        (LEVEL_COLUMNS[0], Arc::new(products().map(|product| product.level.type_name()).collect::<StringArray>())),
        (LEVEL_COLUMNS[1], Arc::new(products().map(|product| product.level.shown()).collect::<Float64Array>())),
        ("member", Arc::new(products().map(|product| product.member.map(i64::from)).collect::<Int64Array>())),
    ]
}
