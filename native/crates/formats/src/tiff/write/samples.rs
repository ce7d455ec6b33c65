//! A TIFF has one type, one nodata and one mask for all its bands. Bands that differ get a type that
//! holds every value, and a nodata that none of them can be.

use std::sync::Arc;

use PixelType::{Float32, Float64, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64};
use itertools::Itertools;
use sedonaj_model::{Band, Error, Nodata, Pixel, PixelBuffer, PixelType, Raster, Result, Tile, with_pixel_type};

use crate::output::planes;

const NARROWEST_FIRST: [PixelType; 10] = [UInt8, Int8, UInt16, Int16, UInt32, Int32, UInt64, Int64, Float32, Float64];

pub(super) struct Samples {
    /// A band of the file each.
    pub planes: Vec<Arc<Band>>,
    pub pixel_type: PixelType,
    pub nodata: Option<Nodata>,
    pub has_mask: bool,
    /// Whether invalid pixels must be set to `nodata`.
    marks_invalid: bool,
    /// Whether the mask must stand in for the bands' nodata.
    masks_nodata: bool,
}

/// A block's pixels as the file holds them.
pub(super) struct Pixels {
    pub planes: Vec<Tile>,
    pub mask: Option<Tile>,
}

impl Samples {
    /// A lossy codec would move pixels onto and off a nodata value, so it gets a mask instead.
    pub fn of(raster: &Raster, is_lossy: bool) -> Result<Self> {
        let planes = planes(raster)?;
        let types = planes.iter().map(|plane| plane.pixel_type).unique().collect_vec();
        let unfit = |what: &str| {
            let names = types.iter().map(|pixel_type| pixel_type.name()).join(", ");
            Error::query(format!(
                "a TIFF has one {what} for all bands, and none suits these ({names}); write them apart with RS_Band"
            ))
        };
        let mut wide_enough = NARROWEST_FIRST.into_iter().filter(|&wide| types.iter().all(|&own| holds(wide, own)));
        let narrowest = wide_enough.clone().next().ok_or_else(|| unfit("pixel type"))?;
        let masks = raster.masks().len();
        let has_mask = masks == 1 && planes.iter().all(|plane| plane.mask.is_some() || plane.is_alpha());

        // NaN is invalid whether it is the nodata or not.
        let nodata = |plane: &Arc<Band>| plane.nodata.map(|nodata| widened(nodata, plane.pixel_type, narrowest));
        let is_nan = |nodata: &Nodata| nodata.to_f64(narrowest).is_nan();
        let covered = || planes.iter().filter(|plane| !plane.is_alpha() || planes.len() == 1);
        if (masks == 0 || has_mask) && covered().map(|plane| nodata(plane).filter(|nodata| !is_nan(nodata))).all_equal()
        {
            let nodata = covered().find_map(nodata);
            let masks_nodata = is_lossy && nodata.is_some();
            let (nodata, has_mask) = (nodata.filter(|_| !masks_nodata), has_mask || masks_nodata);
            return Ok(Self { planes, pixel_type: narrowest, nodata, has_mask, marks_invalid: false, masks_nodata });
        }
        let has_spare = |wide: &PixelType| wide.is_float() || types.iter().all(|own| own.size() < wide.size());
        let pixel_type = wide_enough.find(has_spare).ok_or_else(|| unfit("nodata"))?;
        let nodata = with_pixel_type!(pixel_type, T => Nodata::of(if pixel_type.is_float() { T::from_f64(f64::NAN) } else { T::HIGHEST }));
        Ok(Self { planes, pixel_type, nodata: Some(nodata), has_mask: false, marks_invalid: true, masks_nodata: false })
    }

    pub fn pixel_bytes(&self) -> usize {
        self.planes.len() * self.pixel_type.size()
    }

    /// Takes a tile of each plane.
    pub fn pixels(&self, mut tiles: Vec<Tile>) -> Result<Pixels> {
        if self.masks_nodata {
            return Ok(Pixels { mask: Some(self.valid_in_any(&tiles)?), planes: tiles });
        }
        for tile in tiles.iter_mut().filter(|tile| self.marks_invalid || tile.pixel_type != self.pixel_type) {
            *tile = self.converted(tile)?;
        }
        let mask = tiles.iter_mut().find_map(|tile| tile.mask.take()).filter(|_| self.has_mask);
        Ok(Pixels { planes: tiles, mask: mask.map(|mask| *mask) })
    }

    /// The mask of tiles of UInt8.
    fn valid_in_any(&self, tiles: &[Tile]) -> Result<Tile> {
        let window = tiles[0].window;
        let mut mask = PixelBuffer::filled(window.pixels(), 0_u8)?;
        for (tile, _) in tiles.iter().zip(&self.planes).filter(|(_, plane)| !plane.is_alpha() || tiles.len() == 1) {
            for (out, (row, column)) in mask.iter_mut().zip(window.rows().cartesian_product(window.columns())) {
                *out |= tile.valid::<u8>(column, row).map_or(0, |_| u8::MAX);
            }
        }
        Ok(Tile::new(window, PixelType::UInt8, None, mask))
    }

    fn converted(&self, tile: &Tile) -> Result<Tile> {
        let (window, fill) = (tile.window, self.nodata.filter(|_| self.marks_invalid));
        let mut pixels = PixelBuffer::dirty(window.pixels() * self.pixel_type.size())?;
        let mut doubles = Vec::new();
        for (row, out) in window.rows().zip(pixels.chunks_mut(window.width as usize * self.pixel_type.size())) {
            doubles.clear();
            if tile.pixel_type == self.pixel_type {
                out.copy_from_slice(tile.row_bytes(row));
            } else {
                // Only types of up to 32 bits are ever widened, so doubles hold their values.
                with_pixel_type!(tile.pixel_type, T => doubles.extend(tile.row::<T>(row).iter().map(|pixel| pixel.to_f64())));
                with_pixel_type!(self.pixel_type, T => {
                    bytemuck::cast_slice_mut::<u8, T>(out).iter_mut().zip(&doubles).for_each(|(out, &value)| *out = T::from_f64(value));
                });
            }
            let Some(fill) = fill else { continue };
            for (column, out) in window.columns().zip(out.chunks_mut(self.pixel_type.size())) {
                if with_pixel_type!(tile.pixel_type, T => tile.valid::<T>(column, row).is_none()) {
                    out.copy_from_slice(fill.bytes(self.pixel_type));
                }
            }
        }
        let mut converted = Tile::new(window, self.pixel_type, self.nodata, pixels);
        converted.mask = tile.mask.clone();
        Ok(converted)
    }
}

pub(super) fn is_signed(pixel_type: PixelType) -> bool {
    !matches!(pixel_type, UInt8 | UInt16 | UInt32 | UInt64)
}

/// Whether every value of `own` is one of `wide`.
fn holds(wide: PixelType, own: PixelType) -> bool {
    wide == own
        || (wide.size() > own.size() && (wide.is_float() || !own.is_float()) && (is_signed(wide) || !is_signed(own)))
}

fn widened(nodata: Nodata, from: PixelType, to: PixelType) -> Nodata {
    if from == to { nodata } else { with_pixel_type!(to, T => Nodata::of(T::from_f64(nodata.to_f64(from)))) }
}
