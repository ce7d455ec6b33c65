//! A raster as a PNG of red, green, blue and alpha.

mod chip;
mod orientation;

use std::io::Write;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_model::{
    Band, Error, ErrorKind, Pixel, PixelBuffer, PixelType, Raster, Result, Tile, Window, with_pixel_type,
};
use sedonaj_reader::Query;
use sedonaj_store::tasks;

pub(crate) use self::chip::ChipFormat;
use self::orientation::Orientation;
use crate::output::{fits_a_value, palette, planes, sidecars};

/// The side of the cells in which a larger raster is read.
const CELL: i64 = 512;

/// A picture that can be drawn: everything has been checked that can be without reading.
pub struct Picture {
    /// Only the planes that are shown: one or three colours, then any alpha.
    raster: Raster,
    orientation: Orientation,
    /// Along the raster's rows, before it is turned.
    width: i64,
    height: i64,
}

impl Picture {
    /// A picture wider than `max_width` shrinks to it, and keeps its shape.
    pub fn new(raster: &Raster, max_width: Option<i64>) -> Result<Self> {
        let whole = raster.grid.window();
        if let Some(width) = max_width.filter(|&width| width < 1) {
            return Err(Error::query(format!("maxWidth must be at least 1, not {width}")));
        }
        if whole.is_empty() {
            return Err(Error::query(format!(
                "a PNG cannot hold a raster of {} by {} pixels",
                whole.width, whole.height
            )));
        }
        let (alphas, mut planes): (Vec<_>, Vec<_>) = planes(raster)?.into_iter().partition(|plane| plane.is_alpha());
        planes.truncate(if planes.len() < 3 { 1 } else { 3 });
        planes.extend(alphas.into_iter().next());
        let orientation = Orientation::of(&raster.grid.transform);
        let (across, down) = orientation.size(whole.width, whole.height);
        let width = across.min(max_width.unwrap_or(i64::MAX));
        let height = ((down as f64 * (width as f64 / across as f64)).round() as i64).max(1);
        let (width, height) = orientation.size(width, height);
        Ok(Self { raster: raster.with_bands(planes), orientation, width, height })
    }

    fn window(&self) -> Window {
        Window::new(0, 0, self.width, self.height)
    }

    /// The size of the file without compression, or an error if that is too much for one value.
    pub fn value_bytes(&self) -> Result<usize> {
        fits_a_value(self.window().pixels().saturating_mul(4))
    }

    pub async fn into_bytes(self, query: &Query) -> Result<Vec<u8>> {
        let bytes = self.value_bytes()?;
        let mut colours =
            query.memory().reserve(bytes, "a PNG").await?.spend_now(|| PixelBuffer::filled(bytes, u8::MAX))?;
        let palette = palette(&self.raster.bands[0], query).await?;
        let tiles = self.read(query).await?;
        let has_alpha = tiles.len() % 2 == 0;
        for (index, tile) in tiles.iter().enumerate() {
            let role = match (index, tiles.len()) {
                _ if has_alpha && index + 1 == tiles.len() => Role::Alpha,
                (_, 3..) => Role::Channel(index),
                _ if palette.is_empty() => Role::Grey,
                _ => Role::Palette(&palette),
            };
            with_pixel_type!(tile.pixel_type, T => paint::<T>(tile, role, colours.as_chunks_mut().0).await);
        }
        self.encode(&self.orientation.turn(colours, self.width as usize)?)
    }

    pub async fn write(self, location: &str, overwrite: bool, query: &Query) -> Result<()> {
        let upload = query.stores().create(location, overwrite).await?;
        upload.file().write_all(&self.into_bytes(query).await?).map_err(|error| upload.error(error))?;
        upload.commit_without(|name| sidecars(name, overwrite)).await
    }

    fn encode(&self, colours: &[u8]) -> Result<Vec<u8>> {
        fn failed(cause: impl std::fmt::Display) -> Error {
            Error::new(ErrorKind::Internal, format!("the PNG could not be made: {cause}"))
        }
        let mut bytes = Vec::with_capacity(colours.len() / 2);
        let (width, height) = self.orientation.size(self.width, self.height);
        let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header().map_err(failed)?;
        writer.write_image_data(colours).map_err(failed)?;
        writer.finish().map_err(failed)?;
        fits_a_value(bytes.len()).map(|_| bytes)
    }

    /// Each plane at the picture's size, by nearest pixel from the coarsest overview that is fine enough.
    async fn read(&self, query: &Query) -> Result<Vec<Tile>> {
        let window = self.window();
        if window == self.raster.grid.window() {
            return query.read(&self.raster.bands.iter().map(|plane| (&**plane, window)).collect_vec()).await;
        }
        let overview =
            query.overviews(&self.raster).await?.into_iter().rfind(|overview| overview.grid.width >= self.width);
        let source = Arc::new(overview.unwrap_or_else(|| self.raster.clone()));
        let bytes = source.bands.iter().map(|plane| (plane.pixel_type.size() + 1) * window.pixels()).sum();
        let room = query.memory().reserve(bytes, "a PNG").await?;
        let buffers = |plane: &Arc<Band>| {
            let mask = plane.mask.as_ref().map(|_| PixelBuffer::dirty(window.pixels())).transpose()?;
            Ok((PixelBuffer::dirty(window.pixels() * plane.pixel_type.size())?, mask))
        };
        let mut planes = room.spend_now(|| source.bands.iter().map(buffers).collect::<Result<Vec<_>>>())?;
        let (columns, rows) =
            (Picks::along(self.width, source.grid.width), Picks::along(self.height, source.grid.height));
        let cells = itertools::iproduct!(0..rows.len(), 0..columns.len());
        let mut reads = tasks::in_order(
            cells
                .clone()
                .map(|(row, column)| {
                    let window = Window::spanning(columns[column].range(), rows[row].range());
                    read_all(source.clone(), window, query.streaming())
                })
                .collect_vec(),
            4 * tasks::workers(),
        )
        .boxed();
        for (row, column) in cells {
            for (tile, (pixels, mask)) in reads.try_next().await?.unwrap_or_default().iter().zip(&mut planes) {
                for (tile, out) in std::iter::once((tile, pixels)).chain(tile.mask.as_deref().zip(mask.as_mut())) {
                    with_pixel_type!(tile.pixel_type, T => pick::<T>(tile, &columns[column], &rows[row], out.pixels_mut(), self.width as usize));
                }
            }
        }
        let tile = |((pixels, mask), plane): ((_, Option<_>), &Arc<Band>)| {
            let mut tile = Tile::new(window, plane.pixel_type, plane.nodata, pixels);
            tile.mask = mask.map(|mask| Box::new(Tile::new(window, PixelType::UInt8, None, mask)));
            tile
        };
        Ok(planes.into_iter().zip(&source.bands).map(tile).collect())
    }
}

async fn read_all(raster: Arc<Raster>, window: Window, query: Query) -> Result<Vec<Tile>> {
    query.read(&raster.bands.iter().map(|plane| (&**plane, window)).collect_vec()).await
}

/// The source's columns or rows in one cell that the picture shows, from its own `first` on.
struct Picks {
    first: usize,
    indices: Vec<i64>,
}

impl Picks {
    fn along(length: i64, source_length: i64) -> Vec<Self> {
        let nearest =
            |index: i64| ((i128::from(2 * index + 1) * i128::from(source_length)) / i128::from(2 * length)) as i64;
        let mut cells: Vec<Self> = Vec::new();
        for (first, index) in (0..length).map(nearest).enumerate() {
            match cells.last_mut() {
                Some(cell) if cell.indices[0] / CELL == index / CELL => cell.indices.push(index),
                _ => cells.push(Self { first, indices: vec![index] }),
            }
        }
        cells
    }

    fn range(&self) -> std::ops::Range<i64> {
        self.indices[0]..self.indices[self.indices.len() - 1] + 1
    }
}

fn pick<T: Pixel>(tile: &Tile, columns: &Picks, rows: &Picks, out: &mut [T], width: usize) {
    for (out, &row) in out.chunks_mut(width).skip(rows.first).zip(&rows.indices) {
        let row = tile.row::<T>(row);
        out[columns.first..]
            .iter_mut()
            .zip(&columns.indices)
            .for_each(|(out, column)| *out = row[(column - tile.window.x) as usize]);
    }
}

#[derive(Clone, Copy)]
enum Role<'a> {
    Grey,
    Palette(&'a [[u8; 4]]),
    Channel(usize),
    Alpha,
}

/// Paints a plane. An invalid pixel becomes transparent; in colour, one that is invalid in all three planes.
async fn paint<T: Pixel>(tile: &Tile, role: Role<'_>, colours: &mut [[u8; 4]]) {
    let (window, nodata) = (tile.window, tile.nodata::<T>());
    let (low, high) = match role {
        _ if T::TYPE == PixelType::UInt8 => (0.0, 255.0),
        Role::Alpha if T::TYPE == PixelType::UInt16 => (0.0, 65_535.0),
        Role::Alpha | Role::Palette(_) => (0.0, 255.0),
        _ => valid_range::<T>(tile),
    };
    let scale = if high > low { 255.0 / (high - low) } else { 0.0 };
    let level = |pixel: T| {
        if T::TYPE == PixelType::UInt8 {
            bytemuck::bytes_of(&pixel)[0]
        } else {
            u8::from_f64((pixel.to_f64() - low) * scale)
        }
    };
    for (row, out) in window.rows().zip(colours.chunks_mut(window.width as usize)) {
        let mask = tile.mask_span(row, window.columns());
        let pixels = out.iter_mut().zip(tile.row::<T>(row)).enumerate();
        let pixels = pixels.map(|(index, (out, &pixel))| {
            (out, pixel, pixel.is_valid(nodata) & mask.is_none_or(|mask| mask[index] != 0))
        });
        match role {
            Role::Grey => pixels.for_each(|(out, pixel, valid)| {
                *out = if valid { [level(pixel), level(pixel), level(pixel), 255] } else { [0; 4] }
            }),
            Role::Palette(palette) => pixels.for_each(|(out, pixel, valid)| {
                *out = palette.get(pixel.to_f64() as usize).copied().filter(|_| valid).unwrap_or_default();
            }),
            Role::Channel(channel) => pixels.for_each(|(out, pixel, valid)| {
                out[channel] = if valid || T::TYPE == PixelType::UInt8 { level(pixel) } else { 0 };
                out[3] = if valid || (channel > 0 && out[3] > 0) { 255 } else { 0 };
            }),
            Role::Alpha => pixels.for_each(|(out, pixel, _)| out[3] = out[3].min(level(pixel))),
        }
        tokio::task::consume_budget().await;
    }
}

/// The least and the greatest of the valid, finite pixels.
fn valid_range<T: Pixel>(tile: &Tile) -> (f64, f64) {
    let pixels = itertools::iproduct!(tile.window.rows(), tile.window.columns())
        .filter_map(|(row, column)| tile.valid::<T>(column, row));
    let finite = pixels.map(T::to_f64).filter(|value| value.is_finite());
    finite.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)))
}
