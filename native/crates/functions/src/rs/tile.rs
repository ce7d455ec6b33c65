//! `RS_Tile`: a raster as a list of views.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array, ListArray, StructArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field, FieldRef, Fields};
use itertools::Itertools;
use sedonaj_model::layout::{raster_field, write_rasters};
use sedonaj_model::{Error, Raster, Result, Window};

use super::editing::select_bands;
use super::make::check_size;
use crate::function::{Args, Function, some};

/// Tiles times bands, for one raster.
const MOST_TILE_BANDS: usize = 1 << 22;
/// What a tile's band takes while the list is built, pixels aside.
const BYTES_PER_TILE_BAND: usize = 512;

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "RS_Tile",
            "Cuts a raster into a list of `{x, y, tile}`, row by row, counted from 0. No pixel is read or copied. \
             Edge tiles are smaller, unless `pad` fills them with `noData`, or else as `RS_Clip` does.",
        )
        .signature("r: raster, width: int, height: int, [pad: bool], [noData: double]")
        .signature("r: raster, bands: ints, width: int, height: int, [pad: bool], [noData: double]")
        .returns(DataType::List(item_field()))
        .example("array_length(RS_Tile(RS_Example(), 16, 16))", "8")
        .estimates(|args| {
            let bytes = |tiling: &Tiling| tiling.tile_bands() * BYTES_PER_TILE_BAND;
            Ok(tilings(args)?.iter().map(|tiling| tiling.as_ref().map_or(0, bytes)).collect())
        })
        .computes(tiles),
    ]
}

fn tile_fields() -> Fields {
    let [x, y] = ["x", "y"].map(|name| Field::new(name, DataType::Int32, true));
    [x, y, raster_field("tile")].into_iter().collect()
}

fn item_field() -> FieldRef {
    Arc::new(Field::new_list_field(DataType::Struct(tile_fields()), true))
}

struct Tiling {
    raster: Arc<Raster>,
    width: i64,
    height: i64,
    pad: bool,
    fill: Option<f64>,
}

impl Tiling {
    fn across(&self) -> usize {
        (self.raster.grid.width as usize).div_ceil(self.width as usize)
    }

    fn count(&self) -> usize {
        self.across().saturating_mul((self.raster.grid.height as usize).div_ceil(self.height as usize))
    }

    fn tile_bands(&self) -> usize {
        self.count().saturating_mul(self.raster.bands.len().max(1))
    }

    fn places(&self) -> impl Iterator<Item = (i32, i32)> {
        (0..self.count()).map(|index| ((index % self.across()) as i32, (index / self.across()) as i32))
    }

    fn tile(&self, (x, y): (i32, i32)) -> Result<Raster> {
        let window = Window::new(i64::from(x) * self.width, i64::from(y) * self.height, self.width, self.height);
        match window.intersection(&self.raster.grid.window()) {
            Some(inside) if inside == window || !self.pad => Ok(self.raster.cropped(&inside)),
            _ => sedonaj_reader::derived::pad(&self.raster, &window, self.fill),
        }
    }
}

fn tilings(args: &Args) -> Result<Vec<Option<Tiling>>> {
    let (rasters, lists) = (args.rasters("r")?, args.int_lists("bands")?.or([]));
    let (widths, heights) = (args.ints("width")?, args.ints("height")?);
    let (pads, fills) = (args.bools("pad")?.or(false), args.doubles("noData")?);
    args.each(|row| {
        let (raster, bands) = (some!(rasters.get(row)), some!(lists.get(row)));
        let (width, height, pad, fill) =
            (some!(widths.at(row)), some!(heights.at(row)), some!(pads.at(row)), fills.at(row));
        check_size(width, height)?;
        if fill.is_some() && !pad {
            return Err(Error::query("noData is only for padded tiles, but pad is false"));
        }
        let raster = if bands.is_empty() { raster.clone() } else { Arc::new(select_bands(raster, bands)?) };
        let tiling = Tiling { raster, width, height, pad, fill };
        if tiling.tile_bands() > MOST_TILE_BANDS {
            return Err(Error::query(format!(
                "{} tiles of {width} by {height} are too many: the limit is {MOST_TILE_BANDS} tiles times bands",
                tiling.count()
            )));
        }
        Ok(Some(tiling))
    })
}

fn tiles(args: &Args) -> Result<ArrayRef> {
    let tilings = tilings(args)?;
    let present = || tilings.iter().flatten();
    let (xs, ys): (Vec<_>, Vec<_>) = present().flat_map(Tiling::places).unzip();
    let tiles = present().flat_map(|tiling| tiling.places().map(move |place| tiling.tile(place)));
    let tiles = tiles.process_results(|tiles| write_rasters(tiles.map(Some)))??;
    let columns = vec![Arc::new(Int32Array::from(xs)) as ArrayRef, Arc::new(Int32Array::from(ys)), tiles];
    let items = StructArray::try_new(tile_fields(), columns, None)?;
    let offsets = OffsetBuffer::from_lengths(tilings.iter().map(|tiling| tiling.as_ref().map_or(0, Tiling::count)));
    let nulls = tilings.iter().map(Option::is_some).collect();
    Ok(Arc::new(ListArray::try_new(item_field(), offsets, Arc::new(items), Some(nulls))?))
}
