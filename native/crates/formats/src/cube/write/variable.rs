//! One raster column on its way to an array: its type, and the number that marks its gaps.

use std::ops::Range;
use std::sync::Arc;

use sedonaj_model::{Band, Error, Nodata, Pixel, PixelBuffer, PixelType, Result, Shape, Tile, with_pixel_type};
use sedonaj_reader::format::Attributes;
use sedonaj_reader::{Query, Scaling};
use serde_json::{Value, json};

use super::place::Place;
use crate::spool::{Array, Content, Numbers};
use crate::{cf, output};

const TAKEN_OVER: [&str; 3] = ["units", "long_name", "standard_name"];
const CANDIDATES: usize = 8;

/// How one row's pixels are written.
#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub pixel_type: PixelType,
    /// `None` until some row may have an invalid pixel.
    fill: Option<Nodata>,
    /// The numbers that could mark gaps, the best first.
    candidates: [Nodata; CANDIDATES],
}

/// A bit for each candidate that is the value of some valid pixel.
type Used = u8;

pub(super) struct Variable {
    pub name: String,
    /// With the number of planes and the scaling, all of the first raster.
    first: Option<(Encoding, usize, Option<Scaling>)>,
    attributes: Attributes,
    used: Used,
    rows: usize,
    /// The row, then the band and the place among the plane's chunks.
    chunks: Vec<(usize, [i64; 3], Range<u64>)>,
}

impl Encoding {
    fn of(planes: &[Arc<Band>]) -> Self {
        let own = planes[0].pixel_type;
        // With no nodata of its own, a masked band may use every number of its type.
        let is_masked = planes.iter().any(|plane| plane.mask.is_some() && plane.nodata.is_none());
        let differs = planes.iter().any(|plane| plane.pixel_type != own || plane.nodata != planes[0].nodata);
        let pixel_type = match (is_masked || differs) && own.size() < 8 || differs && own.is_float() {
            true if planes.iter().all(|plane| holds(PixelType::Float32, plane.pixel_type)) => PixelType::Float32,
            true => PixelType::Float64,
            false => own,
        };
        let candidates = with_pixel_type!(pixel_type, T => {
            // Neighbours of the ends of the range, which 64 bits have too.
            let near = |end: T, by: u8| {
                let mut bytes = bytemuck::bytes_of(&end).to_vec();
                bytes[0] ^= by;
                Nodata::of::<T>(bytemuck::pod_read_unaligned(&bytes))
            };
            let first = planes[0].nodata.filter(|_| pixel_type == own).unwrap_or(near(T::HIGHEST, 0));
            let default = cf::netcdf_fill(pixel_type).unwrap_or(first);
            [first, default, near(T::HIGHEST, 1), near(T::LOWEST, 0), near(T::HIGHEST, 2), near(T::HIGHEST, 3), near(T::LOWEST, 1), near(T::LOWEST, 2)]
        });
        Self { pixel_type, fill: Nodata::held(f64::NAN, pixel_type).filter(|_| pixel_type.is_float()), candidates }
    }

    /// A whole chunk, which may overhang the tile.
    pub fn chunk(&self, tile: &Tile, [height, width]: [i64; 2]) -> Result<(PixelBuffer, Used)> {
        let mut pixels = PixelBuffer::zeroed((height * width) as usize * self.pixel_type.size())?;
        let used = match self.pixel_type {
            own if own == tile.pixel_type => {
                with_pixel_type!(own, T => self.copy::<T, T>(tile, width, pixels.pixels_mut(), |value| value))
            }
            PixelType::Float32 => {
                with_pixel_type!(tile.pixel_type, T => self.copy::<T, f32>(tile, width, pixels.pixels_mut(), |value| value.to_f64() as f32))
            }
            _ => {
                with_pixel_type!(tile.pixel_type, T => self.copy::<T, f64>(tile, width, pixels.pixels_mut(), Pixel::to_f64))
            }
        };
        Ok((pixels, used))
    }

    fn copy<T: Pixel, U: Pixel>(&self, tile: &Tile, width: i64, out: &mut [U], convert: fn(T) -> U) -> Used {
        let (fill, candidates, mut used) =
            (self.fill.unwrap_or(self.candidates[0]).get::<U>(), self.candidates.map(Nodata::get::<U>), 0);
        for (row, out) in tile.window.rows().zip(out.chunks_mut(width as usize)) {
            for (column, out) in tile.window.columns().zip(out) {
                let value = tile.valid::<T>(column, row).map(convert);
                if !self.pixel_type.is_float() {
                    used |= (0..CANDIDATES)
                        .fold(0, |bits, place| bits | Used::from(value == Some(candidates[place])) << place);
                }
                *out = value.unwrap_or(fill);
            }
        }
        used
    }

    fn spare(&self, used: Used) -> Option<Nodata> {
        self.candidates.get(used.trailing_ones() as usize).copied()
    }
}

/// Whether the first type has every number of the second.
fn holds(wide: PixelType, narrow: PixelType) -> bool {
    wide == narrow || wide.is_float() && narrow.size() < wide.size()
}

impl Variable {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            first: None,
            attributes: Attributes::default(),
            used: 0,
            rows: 0,
            chunks: Vec::new(),
        }
    }

    /// Takes the planes of one more row, if they suit those of the first.
    pub async fn admit(&mut self, planes: &[Arc<Band>], query: &Query) -> Result<Encoding> {
        // Only stored numbers still need a scale, and asking for it may cost a request.
        let told = if self.first.is_none() || !planes[0].pixel_type.is_float() {
            Some(output::metadata(&planes[0], query).await?)
        } else {
            None
        };
        let (encoding, count, scaling) = self.first.get_or_insert_with(|| {
            let tags = told.iter().flat_map(|told| &told.band_tags).filter(|(key, _)| TAKEN_OVER.contains(&&***key));
            self.attributes.0.extend(tags.map(|(key, value)| (key.clone(), value.as_str().into())));
            (Encoding::of(planes), planes.len(), told.as_ref().and_then(|told| told.scaling))
        });
        if planes.len() != *count {
            return Err(Error::query(format!("a raster has {} bands, but the first has {count}", planes.len())));
        }
        if let Some(other) =
            planes.iter().map(|plane| plane.pixel_type).find(|&other| !holds(encoding.pixel_type, other))
        {
            let (other, own) = (other.name(), encoding.pixel_type.name());
            return Err(Error::query(format!(
                "a band is {other}, which the first's {own} cannot hold; give all one type with RS_Calc"
            )));
        }
        if told.is_some_and(|told| told.scaling != *scaling) {
            return Err(Error::query(
                "a band has another scale or offset than the first; open them without unscale=false",
            ));
        }
        if encoding.fill.is_none() && planes.iter().any(|plane| plane.nodata.is_some() || plane.mask.is_some()) {
            encoding.fill = Some(encoding.spare(self.used).unwrap_or(encoding.candidates[0]));
        }
        self.rows += 1;
        Ok(*encoding)
    }

    /// Returns how many chunks there are.
    pub fn add(&mut self, row: usize, position: [i64; 3], used: Used, stored: Range<u64>) -> usize {
        self.used |= used;
        self.chunks.push((row, position, stored));
        self.chunks.len()
    }

    /// `positions` are those of the rows on the `leading` axes.
    pub fn finish(
        mut self,
        leading: &[(String, i64)],
        positions: &[Shape],
        place: &Place,
        chunk: [i64; 2],
        is_netcdf: bool,
    ) -> Result<Array> {
        let refuse = |why: &str| Error::query(format!("the column {} {why}", self.name));
        let (encoding, bands, scaling) = self.first.ok_or_else(|| refuse("is NULL in every row"))?;
        let (pixel_type, spare) = (encoding.pixel_type, encoding.spare(self.used));
        let has_gaps = leading.iter().fold(1_i64, |count, axis| count.saturating_mul(axis.1)) > self.rows as i64;
        let is_used = |fill: Nodata| {
            encoding.candidates.iter().enumerate().any(|(place, own)| *own == fill && self.used >> place & 1 == 1)
        };
        // Where a file names no fill, NetCDF's readers assume one.
        let needs_fill = has_gaps || is_netcdf && cf::netcdf_fill(pixel_type).is_some_and(is_used);
        let fill = encoding.fill.or(spare.filter(|_| needs_fill));
        if fill.map_or(needs_fill, is_used) {
            return Err(refuse("has no number to spare for its gaps; widen its type with RS_Calc"));
        }
        let stated = &mut self.attributes.0;
        stated.extend(place.attributes.0.clone());
        stated.extend(scaling.into_iter().flat_map(|own| {
            [("scale_factor".to_owned(), own.scale.into()), ("add_offset".to_owned(), own.offset.into())]
        }));
        stated.extend(fill.map(|fill| ("_FillValue".to_owned(), cf::number_of(fill, pixel_type))));
        // GDAL reads a Zarr array's CRS from here, and takes its fill value for nodata.
        if let Some(wkt) = place.wkt.as_ref().filter(|_| !is_netcdf) {
            stated.insert("_CRS".into(), json!({"wkt": Value::from(&**wkt)}));
        }
        let band = (bands > 1).then(|| (format!("{}_band", self.name), bands as i64));
        let own = |position: [i64; 3]| position.into_iter().skip(usize::from(bands == 1));
        let chunks = self
            .chunks
            .into_iter()
            .map(|(row, position, stored)| (positions[row].iter().copied().chain(own(position)).collect(), stored));
        let chunk_shape = leading.iter().map(|_| 1).chain(own([1, chunk[0], chunk[1]])).collect();
        let content = Content::Numbers(Numbers {
            pixel_type,
            fill: fill.or(spare.filter(|_| !is_netcdf)),
            chunk_shape,
            chunks: chunks.collect(),
        });
        let axes = leading.iter().cloned().chain(band).chain(place.axes.clone()).collect();
        Ok(Array { name: self.name, axes, attributes: self.attributes, content })
    }
}
