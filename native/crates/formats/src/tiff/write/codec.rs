//! Turning a block's pixels into the bytes that a TIFF holds.

use std::fmt::Display;

use multiversion::multiversion;
use sedonaj_model::{Error, ErrorKind, PixelBuffer, Result, Tile};

use super::Layout;
use super::compression::{Compression, MASK_COMPRESSION};
use super::image::Image;

/// One worker's compressors and buffers.
pub(super) struct Encoder {
    compression: Compression,
    deflate: Option<libdeflater::Compressor>,
    zstd: Option<zstd::bulk::Compressor<'static>>,
    plain: PixelBuffer,
    row: PixelBuffer,
    packed: Vec<u8>,
}

impl Encoder {
    pub fn new(compression: Compression) -> Result<Self> {
        let zstd = match compression {
            Compression::Zstd(level) => Some(zstd::bulk::Compressor::new(level).map_err(failed)?),
            _ => None,
        };
        let (deflate, plain, row, packed) = Default::default();
        Ok(Self { compression, deflate, zstd, plain, row, packed })
    }

    /// The planes are interleaved, and padded to the size of a block.
    pub fn block(&mut self, image: &Image, planes: &[Tile]) -> Result<&[u8]> {
        let (window, size, predictor) = (planes[0].window, image.samples.pixel_type.size(), image.predictor());
        let (pixel_bytes, rows) = (size * planes.len(), stored_rows(image, &planes[0]));
        let row_bytes = image.block_width as usize * pixel_bytes;
        resize(&mut self.plain, row_bytes * rows)?;
        resize(&mut self.row, row_bytes)?;
        let (shown, padding) = self.plain[..row_bytes * rows].split_at_mut(row_bytes * window.height as usize);
        for (y, out) in window.rows().zip(shown.chunks_mut(row_bytes)) {
            let row = match planes {
                [plane] if window.width == image.block_width => plane.row_bytes(y),
                _ => interleave(planes, y, size, &mut self.row[..row_bytes]),
            };
            match predictor {
                1 => out.copy_from_slice(row),
                2 => integer_differences(row, size, planes.len(), out),
                _ => float_differences(row, size, planes.len(), out),
            }
        }
        // Repeating the edge compresses well, and keeps JPEG from ringing there.
        padding.chunks_mut(row_bytes).for_each(|out| out.copy_from_slice(&shown[shown.len() - row_bytes..]));
        self.compress(self.compression, row_bytes, rows, planes.len())
    }

    /// A bit for each pixel, set where it is valid.
    pub fn mask(&mut self, image: &Image, mask: &Tile) -> Result<&[u8]> {
        let (row_bytes, rows) = ((image.block_width as usize).div_ceil(8), stored_rows(image, mask));
        resize(&mut self.plain, row_bytes * rows)?;
        self.plain[..row_bytes * rows].fill(0);
        for (y, out) in mask.window.rows().zip(self.plain.chunks_mut(row_bytes)) {
            for (pixels, out) in mask.row::<u8>(y).chunks(8).zip(out) {
                *out = pixels.iter().fold(0, |bits, &pixel| bits << 1 | u8::from(pixel != 0)) << (8 - pixels.len());
            }
        }
        self.compress(MASK_COMPRESSION, row_bytes, rows, 1)
    }

    fn compress(&mut self, compression: Compression, row_bytes: usize, rows: usize, samples: usize) -> Result<&[u8]> {
        let (plain, packed) = (&self.plain[..row_bytes * rows], &mut self.packed);
        packed.clear();
        match compression {
            Compression::None => return Ok(plain),
            Compression::PackBits => plain.chunks(row_bytes).for_each(|row| pack_bits(row, packed)),
            Compression::Lzw => {
                let mut encoder = weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
                encoder.into_vec(packed).encode_all(plain).status.map_err(failed)?;
            }
            Compression::Deflate(level) => {
                let level = libdeflater::CompressionLvl::new(level).unwrap_or_default();
                let deflate = self.deflate.get_or_insert_with(|| libdeflater::Compressor::new(level));
                packed.resize(deflate.zlib_compress_bound(plain.len()), 0);
                let length = deflate.zlib_compress(plain, packed).map_err(failed)?;
                packed.truncate(length);
            }
            Compression::Zstd(_) => {
                packed.reserve(zstd::zstd_safe::compress_bound(plain.len()));
                self.zstd
                    .as_mut()
                    .expect("it is made with the encoder")
                    .compress_to_buffer(plain, packed)
                    .map_err(failed)?;
            }
            Compression::Jpeg(quality) => {
                let mut encoder = jpeg_encoder::Encoder::new(&mut *packed, quality as u8);
                // As the tag YCbCrSubSampling says.
                encoder.set_sampling_factor(if samples == 3 {
                    jpeg_encoder::SamplingFactor::F_2_2
                } else {
                    jpeg_encoder::SamplingFactor::F_1_1
                });
                let colours = if samples == 3 { jpeg_encoder::ColorType::Rgb } else { jpeg_encoder::ColorType::Luma };
                encoder.encode(plain, (row_bytes / samples) as u16, rows as u16, colours).map_err(failed)?;
            }
        }
        Ok(packed)
    }
}

fn failed(cause: impl Display) -> Error {
    Error::new(ErrorKind::Internal, format!("a block could not be compressed: {cause}"))
}

fn resize(buffer: &mut PixelBuffer, least: usize) -> Result<()> {
    if buffer.len() < least {
        *buffer = PixelBuffer::dirty(least)?;
    }
    Ok(())
}

/// The last strip ends with the image, while every tile is whole.
fn stored_rows(image: &Image, tile: &Tile) -> usize {
    (if image.layout == Layout::Strips { tile.window.height } else { image.block_height }) as usize
}

/// Evaluates `$body` with `$W` standing for the unsigned integer of `$size` bytes.
macro_rules! with_word {
    ($size:expr, $W:ident => $body:expr) => {
        with_word!(@arms $size, $W, $body, 1 u8, 2 u16, 4 u32, 8 u64)
    };
    (@arms $size:expr, $W:ident, $body:expr, $($bytes:literal $word:ty),*) => {
        match $size {
            $($bytes => {
                type $W = $word;
                $body
            })*
            size => unreachable!("no pixel has {size} bytes"),
        }
    };
}

/// One row of all planes, pixel by pixel, with the last pixel repeated to the end of `out`.
fn interleave<'a>(planes: &[Tile], y: i64, size: usize, out: &'a mut [u8]) -> &'a [u8] {
    let pixel_bytes = size * planes.len();
    let (shown, padding) = out.split_at_mut(planes[0].window.width as usize * pixel_bytes);
    with_word!(size, W => {
        let row = |plane| bytemuck::cast_slice::<u8, W>(Tile::row_bytes(plane, y));
        let shown = bytemuck::cast_slice_mut::<u8, W>(shown);
        match planes {
            [plane] => shown.copy_from_slice(row(plane)),
            [a, b, c] => weave([a, b, c].map(row), shown),
            [a, b, c, d] => weave([a, b, c, d].map(row), shown),
            _ => {
                for (index, plane) in planes.iter().enumerate() {
                    shown.chunks_exact_mut(planes.len()).zip(row(plane)).for_each(|(pixel, &sample)| pixel[index] = sample);
                }
            }
        }
    });
    padding.chunks_mut(pixel_bytes).for_each(|out| out.copy_from_slice(&shown[shown.len() - pixel_bytes..]));
    out
}

#[multiversion(targets("x86_64+avx2"))]
fn weave<W: Copy, const N: usize>(rows: [&[W]; N], out: &mut [W]) {
    let out = out.as_chunks_mut::<N>().0;
    let rows = rows.map(|row| &row[..out.len()]);
    for (index, pixel) in out.iter_mut().enumerate() {
        *pixel = std::array::from_fn(|plane| rows[plane][index]);
    }
}

/// Each sample less the same one of the pixel before.
#[multiversion(targets("x86_64+avx2"))]
fn integer_differences(row: &[u8], size: usize, samples: usize, out: &mut [u8]) {
    with_word!(size, W => {
        let (row, out) = (bytemuck::cast_slice::<u8, W>(row), bytemuck::cast_slice_mut::<u8, W>(out));
        out[..samples].copy_from_slice(&row[..samples]);
        for ((out, sample), before) in out[samples..].iter_mut().zip(&row[samples..]).zip(row) {
            *out = sample.wrapping_sub(*before);
        }
    });
}

/// The highest bytes of all samples, then the next highest and so on; each less that of the pixel before.
#[multiversion(targets("x86_64+avx2"))]
fn float_differences(row: &[u8], size: usize, samples: usize, out: &mut [u8]) {
    let count = row.len() / size;
    with_word!(size, W => {
        let row = bytemuck::cast_slice::<u8, W>(row);
        for (rank, out) in out.chunks_exact_mut(count).enumerate() {
            let byte = |word: W, rank: usize| (word >> (8 * (size - 1 - rank))).to_le_bytes()[0];
            for ((out, &sample), &before) in out[samples..].iter_mut().zip(&row[samples..]).zip(row) {
                *out = byte(sample, rank).wrapping_sub(byte(before, rank));
            }
            for index in 0..samples {
                let before = if rank == 0 { 0 } else { byte(row[count - samples + index], rank - 1) };
                out[index] = byte(row[index], rank).wrapping_sub(before);
            }
        }
    });
}

fn pack_bits(mut row: &[u8], out: &mut Vec<u8>) {
    while let Some(&first) = row.first() {
        let next = &row[..row.len().min(128)];
        let length = match next.iter().take_while(|&&byte| byte == first).count() {
            run @ 3.. => {
                out.extend([(257 - run) as u8, first]);
                run
            }
            _ => {
                let literal = next
                    .windows(3)
                    .position(|three| three[0] == three[1] && three[1] == three[2])
                    .unwrap_or(next.len());
                out.push(literal as u8 - 1);
                out.extend_from_slice(&next[..literal]);
                literal
            }
        };
        row = &row[length..];
    }
}
