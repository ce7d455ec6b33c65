//! The tags of each image in a TIFF.

use std::collections::BTreeMap;
use std::fmt::Write;

use sedonaj_model::{GeoTransform, PixelType, with_pixel_type};
use sedonaj_reader::Scaling;

use super::compression::MASK_COMPRESSION;
use super::geokeys::ASCII_PARAMS_TAG;
use super::image::Image;
use super::samples::is_signed;
use super::{Compression, Layout};

const SUBFILE_TYPE: u16 = 254;
const WIDTH: u16 = 256;
const HEIGHT: u16 = 257;
const BITS_PER_SAMPLE: u16 = 258;
const COMPRESSION: u16 = 259;
const PHOTOMETRIC: u16 = 262;
const STRIP_OFFSETS: u16 = 273;
const SAMPLES_PER_PIXEL: u16 = 277;
const ROWS_PER_STRIP: u16 = 278;
const STRIP_BYTE_COUNTS: u16 = 279;
const PLANAR_CONFIGURATION: u16 = 284;
const PREDICTOR: u16 = 317;
const COLOR_MAP: u16 = 320;
const TILE_WIDTH: u16 = 322;
const TILE_HEIGHT: u16 = 323;
const TILE_OFFSETS: u16 = 324;
const TILE_BYTE_COUNTS: u16 = 325;
const EXTRA_SAMPLES: u16 = 338;
const SAMPLE_FORMAT: u16 = 339;
const YCBCR_SUBSAMPLING: u16 = 530;
const PIXEL_SCALE: u16 = 33550;
const TIE_POINT: u16 = 33922;
const TRANSFORMATION: u16 = 34264;
const GEO_KEYS: u16 = 34735;
const GDAL_METADATA: u16 = 42112;
const GDAL_NODATA: u16 = 42113;

/// A tag's values, little-endian.
pub(super) struct Values {
    pub type_code: u16,
    pub count: usize,
    pub bytes: Vec<u8>,
}

impl Values {
    fn of<T: bytemuck::Pod>(type_code: u16, values: &[T]) -> Self {
        Self { type_code, count: values.len(), bytes: bytemuck::cast_slice(values).to_vec() }
    }

    fn text(text: &str) -> Self {
        Self::of(2, format!("{text}\0").as_bytes())
    }

    fn shorts(values: &[u16]) -> Self {
        Self::of(3, values)
    }

    fn long(value: i64) -> Self {
        Self::of(4, &[value as u32])
    }

    fn doubles(values: &[f64]) -> Self {
        Self::of(12, values)
    }
}

pub(super) struct Directory(pub BTreeMap<u16, Values>);

impl Directory {
    /// That of a level's bands, or of its mask. It lacks the places of its blocks.
    pub fn new(image: &Image, level: usize, is_mask: bool) -> Self {
        let mut directory = Self(BTreeMap::new());
        if level > 0 || is_mask {
            directory.set(SUBFILE_TYPE, Values::long(i64::from(level > 0) | i64::from(is_mask) << 2));
        }
        directory.set(WIDTH, Values::long(image.levels[level].width));
        directory.set(HEIGHT, Values::long(image.levels[level].height));
        if image.layout == Layout::Strips {
            directory.set(ROWS_PER_STRIP, Values::long(image.block_height));
        } else {
            directory.set(TILE_WIDTH, Values::long(image.block_width));
            directory.set(TILE_HEIGHT, Values::long(image.block_height));
        }
        if is_mask {
            let tags = [
                (BITS_PER_SAMPLE, 1),
                (COMPRESSION, MASK_COMPRESSION.code()),
                (PHOTOMETRIC, 4),
                (SAMPLES_PER_PIXEL, 1),
                (PLANAR_CONFIGURATION, 1),
            ];
            tags.into_iter().for_each(|(tag, value)| directory.set(tag, Values::shorts(&[value])));
            return directory;
        }
        directory.describe_samples(image);
        directory.describe_colours(image);
        if level == 0 {
            directory.describe_place(image);
            directory.describe_bands(image);
        }
        directory
    }

    fn set(&mut self, tag: u16, values: Values) {
        self.0.insert(tag, values);
    }

    pub fn place_blocks(&mut self, offsets: &[u64], lengths: &[u32], is_big: bool) {
        let tags = if self.0.contains_key(&TILE_WIDTH) {
            (TILE_OFFSETS, TILE_BYTE_COUNTS)
        } else {
            (STRIP_OFFSETS, STRIP_BYTE_COUNTS)
        };
        let narrow = || Values::of(4, &offsets.iter().map(|&offset| offset as u32).collect::<Vec<_>>());
        self.set(tags.0, if is_big { Values::of(16, offsets) } else { narrow() });
        self.set(tags.1, Values::of(4, lengths));
    }

    pub fn places_blocks(tag: u16) -> bool {
        matches!(tag, TILE_OFFSETS | TILE_BYTE_COUNTS | STRIP_OFFSETS | STRIP_BYTE_COUNTS)
    }

    fn describe_samples(&mut self, image: &Image) {
        let (bands, pixel_type) = (image.samples.planes.len(), image.samples.pixel_type);
        let format = if pixel_type.is_float() { 3 } else { 1 + u16::from(is_signed(pixel_type)) };
        self.set(SAMPLES_PER_PIXEL, Values::shorts(&[bands as u16]));
        self.set(BITS_PER_SAMPLE, Values::shorts(&vec![8 * pixel_type.size() as u16; bands]));
        self.set(SAMPLE_FORMAT, Values::shorts(&vec![format; bands]));
        self.set(COMPRESSION, Values::shorts(&[image.compression.code()]));
        self.set(PLANAR_CONFIGURATION, Values::shorts(&[1 + u16::from(image.plane_groups() > 1)]));
        if image.predictor() > 1 {
            self.set(PREDICTOR, Values::shorts(&[image.predictor()]));
        }
        if let Some(nodata) = image.samples.nodata {
            // A Float32 is written as the double that it is, since readers compare in doubles.
            let text = match pixel_type {
                PixelType::Float32 | PixelType::Float64 => format!("{:?}", nodata.to_f64(pixel_type)).to_lowercase(),
                _ => with_pixel_type!(pixel_type, T => nodata.get::<T>().to_string()),
            };
            self.set(GDAL_NODATA, Values::text(&text));
        }
    }

    fn describe_colours(&mut self, image: &Image) {
        let (planes, pixel_type) = (&image.samples.planes, image.samples.pixel_type);
        let is_rgb =
            matches!(&planes[..], [_, _, blue] | [_, _, blue, _] if pixel_type == PixelType::UInt8 && !blue.is_alpha());
        let (photometric, colours) = match image.compression {
            Compression::Jpeg(_) if planes.len() == 3 => {
                self.set(YCBCR_SUBSAMPLING, Values::shorts(&[2, 2]));
                (6, 3)
            }
            _ if is_rgb => (2, 3),
            _ if image.palette.is_empty() => (1, 1),
            _ => {
                let level = |(channel, value): (usize, usize)| {
                    image.palette.get(value).map_or(0, |colour| 257 * u16::from(colour[channel]))
                };
                let entries = itertools::iproduct!(0..3, 0..1 << (8 * pixel_type.size()));
                self.set(COLOR_MAP, Values::shorts(&entries.map(level).collect::<Vec<_>>()));
                (3, 1)
            }
        };
        self.set(PHOTOMETRIC, Values::shorts(&[photometric]));
        if planes.len() > colours {
            let kinds: Vec<_> = planes[colours..].iter().map(|plane| if plane.is_alpha() { 2 } else { 0 }).collect();
            self.set(EXTRA_SAMPLES, Values::shorts(&kinds));
        }
    }

    fn describe_place(&mut self, image: &Image) {
        let transform = image.grid.transform;
        let GeoTransform { origin_x, scale_x, skew_x, origin_y, skew_y, scale_y } = transform;
        if !image.control_points.is_empty() {
            let points = image.control_points.iter().flat_map(|&[column, row, x, y]| [column, row, 0.0, x, y, 0.0]);
            self.set(TIE_POINT, Values::doubles(&points.collect::<Vec<_>>()));
        } else if transform.is_skewed() || scale_x <= 0.0 || scale_y >= 0.0 {
            let matrix =
                [[scale_x, skew_x, 0.0, origin_x], [skew_y, scale_y, 0.0, origin_y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
            self.set(TRANSFORMATION, Values::doubles(matrix.as_flattened()));
        } else {
            self.set(PIXEL_SCALE, Values::doubles(&[scale_x, -scale_y, 0.0]));
            self.set(TIE_POINT, Values::doubles(&[0.0, 0.0, 0.0, origin_x, origin_y, 0.0]));
        }
        if !image.geokeys.directory.is_empty() {
            self.set(GEO_KEYS, Values::shorts(&image.geokeys.directory));
        }
        if !image.geokeys.ascii.is_empty() {
            self.set(ASCII_PARAMS_TAG, Values::text(&image.geokeys.ascii));
        }
    }

    fn describe_bands(&mut self, image: &Image) {
        let mut items = String::new();
        for (sample, plane) in image.samples.planes.iter().enumerate().filter(|(_, plane)| !plane.is_alpha()) {
            if let Some(name) = &plane.name {
                // GDAL undoes the escaping twice.
                let name = escaped(&escaped(name));
                _ = write!(items, r#"<Item name="DESCRIPTION" sample="{sample}" role="description">{name}</Item>"#);
            }
            if let Some(Scaling { scale, offset }) = image.scalings[sample] {
                _ = write!(items, r#"<Item name="OFFSET" sample="{sample}" role="offset">{offset:?}</Item>"#);
                _ = write!(items, r#"<Item name="SCALE" sample="{sample}" role="scale">{scale:?}</Item>"#);
            }
        }
        if !items.is_empty() {
            self.set(GDAL_METADATA, Values::text(&format!("<GDALMetadata>{items}</GDALMetadata>")));
        }
    }
}

/// XML has no way to hold most control characters.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, " ")
}
