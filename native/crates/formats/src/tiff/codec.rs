//! Decompressing one block.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::Cursor;

use sedonaj_model::{Error, Pixel, PixelBuffer, PixelType, Result, with_pixel_type};
use weezl::{BitOrder, LzwStatus};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::directory::ByteOrder;

/// Twice what the highest preset of xz takes.
const MOST_LZMA_BYTES: u64 = 128 << 20;

thread_local! {
    // Setting these up costs more than decoding a small block.
    static DEFLATE: RefCell<libdeflater::Decompressor> = RefCell::new(libdeflater::Decompressor::new());
    static ZSTD: RefCell<zstd::zstd_safe::DCtx<'static>> = RefCell::new(zstd::zstd_safe::DCtx::create());
    static LZW: RefCell<weezl::decode::Decoder> = RefCell::new(
        weezl::decode::Configuration::with_tiff_size_switch(BitOrder::Msb, 8).with_yield_on_full_buffer(true).build(),
    );
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Predictor {
    None,
    Horizontal,
    FloatingPoint,
}

/// How the pixels of a block are stored.
pub(super) struct Encoding {
    pub codec: Codec,
    pub predictor: Predictor,
    pub order: ByteOrder,
    /// Whether each stored byte begins with its lowest bit.
    pub reversed_bits: bool,
    /// Of one stored sample, which `pixel_type` may widen.
    pub bits: usize,
    pub pixel_type: PixelType,
    /// Of one pixel in a block: 1 if each band has blocks of its own.
    pub samples: usize,
    pub width: usize,
    /// How many rows a block may hold. A last strip may be padded to it, or not.
    pub rows: usize,
}

impl Encoding {
    /// Each stored row begins on a byte.
    pub fn row_bytes(&self) -> usize {
        (self.width * self.samples * self.bits).div_ceil(8)
    }

    pub fn block_bytes(&self) -> usize {
        self.rows * self.width * self.samples * self.pixel_type.size()
    }
}

pub(super) enum Codec {
    None,
    Deflate,
    Lzw,
    Zstd,
    PackBits,
    Lzma,
    /// `tables` is a stream of its own, with what all blocks share.
    Jpeg {
        tables: Vec<u8>,
        to_rgb: bool,
    },
    WebP,
    /// `outer` compresses LERC's own output.
    Lerc {
        outer: Option<Box<Codec>>,
    },
}

impl Codec {
    /// Decodes into the start of `target`, which has room for a whole block, and says how many bytes that gave.
    pub fn decode(&self, stored: &[u8], target: &mut [u8], encoding: &Encoding) -> Result<usize> {
        match self {
            Self::None => {
                let length = stored.len().min(target.len());
                target[..length].copy_from_slice(&stored[..length]);
                Ok(length)
            }
            Self::Deflate => {
                DEFLATE.with_borrow_mut(|decoder| decoder.zlib_decompress(stored, target)).map_err(|error| {
                    let is_long = error == libdeflater::DecompressionError::InsufficientSpace;
                    corrupt("Deflate", if is_long { "it holds more than a block" } else { "it does not decode" })
                })
            }
            Self::Lzw => lzw(stored, target).map_err(|error| corrupt("LZW", error)),
            Self::Zstd => zstd(stored, target).map_err(|code| corrupt("ZSTD", zstd::zstd_safe::get_error_name(code))),
            Self::PackBits => Ok(pack_bits(stored, target)),
            Self::Lzma => lzma(stored, target).map_err(|error| corrupt("LZMA", error)),
            Self::Jpeg { tables, to_rgb } => jpeg(stored, tables, *to_rgb, target, encoding),
            Self::WebP => webp(stored, target, encoding),
            Self::Lerc { outer: None } => lerc(stored, target, encoding),
            Self::Lerc { outer: Some(outer) } => {
                let mut inner = PixelBuffer::dirty(2 * target.len() + 4096)?;
                let length = outer.decode(stored, &mut inner, encoding)?;
                lerc(&inner[..length], target, encoding)
            }
        }
    }
}

fn corrupt(codec: &str, cause: impl Display) -> Error {
    Error::data(format!("the {codec} data is corrupt: {}", cause.to_string().trim()))
}

fn zstd(stored: &[u8], target: &mut [u8]) -> Result<usize, usize> {
    // A block that was rewritten in place may be followed by what is left of the old one.
    let frame = &stored[..zstd::zstd_safe::find_frame_compressed_size(stored)?];
    ZSTD.with_borrow_mut(|decoder| decoder.decompress(target, frame))
}

fn lzw(stored: &[u8], target: &mut [u8]) -> Result<usize, weezl::LzwError> {
    let mut run = |decoder: &mut weezl::decode::Decoder| {
        let (mut read, mut written) = (0, 0);
        while written < target.len() {
            let step = decoder.decode_bytes(&stored[read..], &mut target[written..]);
            (read, written) = (read + step.consumed_in, written + step.consumed_out);
            // Some writers leave out the end code, so that what follows the last pixel means nothing.
            if written == target.len() || !matches!(step.status?, LzwStatus::Ok) {
                break;
            }
        }
        Ok(written)
    };
    // Before TIFF 6, codes began with their lowest bit; the clear code at the start tells which it is.
    if matches!(stored, [0, second, ..] if second & 1 == 1) {
        return run(&mut weezl::decode::Decoder::new(BitOrder::Lsb, 8));
    }
    LZW.with_borrow_mut(|decoder| {
        decoder.reset();
        run(decoder)
    })
}

fn pack_bits(mut stored: &[u8], target: &mut [u8]) -> usize {
    let mut written = 0;
    while let [header, rest @ ..] = stored
        && !rest.is_empty()
        && written < target.len()
    {
        let (header, room) = (usize::from(*header), &mut target[written..]);
        let (read, length) = match header {
            0..=127 => {
                let length = (header + 1).min(rest.len()).min(room.len());
                room[..length].copy_from_slice(&rest[..length]);
                (length, length)
            }
            128 => (0, 0),
            _ => {
                let length = (257 - header).min(room.len());
                room[..length].fill(rest[0]);
                (1, length)
            }
        };
        (stored, written) = (&rest[read..], written + length);
    }
    written
}

fn lzma(stored: &[u8], target: &mut [u8]) -> Result<usize, liblzma::stream::Error> {
    let mut stream = liblzma::stream::Stream::new_stream_decoder(MOST_LZMA_BYTES, 0)?;
    stream.process(stored, target, liblzma::stream::Action::Finish)?;
    Ok(stream.total_out() as usize)
}

/// Refuses a picture that is not of the block's width, or is higher, before it is decoded.
fn check_size(codec: &str, (width, height): (usize, usize), encoding: &Encoding) -> Result<()> {
    if width == encoding.width && height <= encoding.rows {
        return Ok(());
    }
    Err(corrupt(
        codec,
        format_args!("it holds {width} by {height} pixels, not {} by {}", encoding.width, encoding.rows),
    ))
}

fn jpeg(stored: &[u8], tables: &[u8], to_rgb: bool, target: &mut [u8], encoding: &Encoding) -> Result<usize> {
    const START: &[u8] = &[0xff, 0xd8];
    const END: &[u8] = &[0xff, 0xd9];
    let failed = |error| corrupt("JPEG", error);
    let joined = tables.strip_suffix(END).zip(stored.strip_prefix(START)).map(|(tables, scan)| [tables, scan].concat());
    // Only the strict mode refuses a damaged scan instead of filling it, but it refuses two bands too.
    let options = DecoderOptions::default().set_strict_mode(encoding.samples != 2);
    let options = options.set_max_width(u16::MAX.into()).set_max_height(u16::MAX.into());
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(joined.as_deref().unwrap_or(stored)), options);
    decoder.decode_headers().map_err(failed)?;
    let (width, height) = decoder.info().map_or((0, 0), |info| (info.width.into(), info.height.into()));
    check_size("JPEG", (width, height), encoding)?;
    // The directory says what the samples are, whatever the stream suggests.
    let stored_as = decoder.input_colorspace().filter(|space| space.num_components() == encoding.samples);
    let stored_as =
        stored_as.ok_or_else(|| corrupt("JPEG", format_args!("it does not hold {} bands", encoding.samples)))?;
    decoder.set_options(options.jpeg_set_out_colorspace(if to_rgb { ColorSpace::RGB } else { stored_as }));
    let length = width * height * encoding.samples;
    decoder.decode_into(&mut target[..length]).map_err(failed)?;
    Ok(length)
}

fn webp(stored: &[u8], target: &mut [u8], encoding: &Encoding) -> Result<usize> {
    let failed = |error| corrupt("WebP", error);
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(stored)).map_err(failed)?;
    let (width, height) = decoder.dimensions();
    check_size("WebP", (width as usize, height as usize), encoding)?;
    let (pixels, channels) = (width as usize * height as usize, if decoder.has_alpha() { 4 } else { 3 });
    let target = &mut target[..pixels * encoding.samples];
    if channels == encoding.samples {
        decoder.read_image(target).map_err(failed)?;
        return Ok(target.len());
    }
    // The encoder drops the alpha of a block that is wholly opaque.
    let mut picture = PixelBuffer::dirty(pixels * channels)?;
    decoder.read_image(&mut picture).map_err(failed)?;
    target.fill(u8::MAX);
    for (target, pixel) in target.chunks_exact_mut(encoding.samples).zip(picture.chunks_exact(channels)) {
        target[..3].copy_from_slice(&pixel[..3]);
    }
    Ok(target.len())
}

/// The bands are the depth of one LERC blob, or a blob each. An alpha band may be kept as the mask alone.
fn lerc(stored: &[u8], target: &mut [u8], encoding: &Encoding) -> Result<usize> {
    let failed = |error| corrupt("LERC", error);
    let info = lerc_reader::inspect_first(stored).map_err(failed)?;
    check_size("LERC", (info.width as usize, info.height as usize), encoding)?;
    let (depth, samples) = (info.depth as usize, encoding.samples);
    let bands = depth.saturating_mul(lerc_reader::get_band_count(stored).map_err(failed)?);
    if depth == 0 || (bands != samples && bands + 1 != samples) {
        return Err(corrupt("LERC", format_args!("it holds {bands} bands, not {samples}")));
    }
    let decoded = lerc_reader::decode_band_set(stored).map_err(failed)?;
    let target = &mut target[..info.width as usize * info.height as usize * samples * encoding.pixel_type.size()];
    for (index, (blob, mask)) in decoded.bands().iter().zip(decoded.band_masks()).enumerate() {
        let values = blob.to_f64();
        if values.len() * samples * encoding.pixel_type.size() != target.len() * depth {
            return Err(corrupt("LERC", "its bands differ in size"));
        }
        with_pixel_type!(encoding.pixel_type, T => {
            let pixels = bytemuck::cast_slice_mut::<u8, T>(target).chunks_exact_mut(samples);
            for (at, (pixel, values)) in pixels.zip(values.chunks_exact(depth)).enumerate() {
                let is_valid = mask.as_ref().is_none_or(|mask| mask[at] != 0);
                for (sample, &value) in pixel[index * depth..].iter_mut().zip(values) {
                    *sample = T::from_f64(if is_valid { value } else { f64::NAN });
                }
                if bands < samples {
                    pixel[bands] = T::from_f64(if is_valid { 255.0 } else { 0.0 });
                }
            }
        });
    }
    Ok(target.len())
}
