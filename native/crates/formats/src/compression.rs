//! Decompressing into a buffer of our own. zarrs would allocate afresh, and as much as the chunk asks for.

use std::cell::RefCell;
use std::io::{self, Read};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Compression {
    Blosc,
    Gzip,
    Lz4,
    Lzma,
    Zlib,
    Zstd,
}

impl Compression {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "blosc" => Some(Self::Blosc),
            "gzip" => Some(Self::Gzip),
            "lz4" => Some(Self::Lz4),
            "lzma" => Some(Self::Lzma),
            "zlib" => Some(Self::Zlib),
            "zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Returns how many bytes it wrote. Having more than fit is an error.
    pub fn decompress(self, packed: &[u8], out: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Blosc => blosc(packed, out),
            Self::Gzip => libdeflater::Decompressor::new().gzip_decompress(packed, out).map_err(io::Error::other),
            Self::Lz4 => lz4(packed, out),
            Self::Lzma => lzma(packed, out),
            Self::Zlib => libdeflater::Decompressor::new().zlib_decompress(packed, out).map_err(io::Error::other),
            Self::Zstd => {
                thread_local!(static CONTEXT: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default());
                CONTEXT.with_borrow_mut(|context| context.decompress_to_buffer(packed, out))
            }
        }
    }
}

fn blosc(packed: &[u8], out: &mut [u8]) -> io::Result<usize> {
    let mut length = 0;
    // SAFETY: Blosc reads no more than the length that it is given.
    if unsafe { blosc_src::blosc_cbuffer_validate(packed.as_ptr().cast(), packed.len(), &raw mut length) } != 0 {
        return Err(io::Error::other("its header does not fit its length"));
    }
    // SAFETY: validation makes the header's length of `packed` true, and Blosc writes no more than `out` holds.
    let written =
        unsafe { blosc_src::blosc_decompress_ctx(packed.as_ptr().cast(), out.as_mut_ptr().cast(), out.len(), 1) };
    usize::try_from(written).ok().filter(|&written| written == length).ok_or_else(damaged)
}

/// numcodecs writes the length in four bytes, and then one block.
fn lz4(packed: &[u8], out: &mut [u8]) -> io::Result<usize> {
    let block = packed.get(4..).ok_or_else(damaged)?;
    let (length, room) = i32::try_from(block.len()).ok().zip(i32::try_from(out.len()).ok()).ok_or_else(damaged)?;
    // SAFETY: this function stays within both lengths, whatever the block holds.
    let written = unsafe { lz4_sys::LZ4_decompress_safe(block.as_ptr().cast(), out.as_mut_ptr().cast(), length, room) };
    usize::try_from(written).map_err(|_| damaged())
}

fn lzma(packed: &[u8], mut out: &mut [u8]) -> io::Result<usize> {
    const LARGEST_DICTIONARY: u64 = 256 << 20;
    let stream = liblzma::stream::Stream::new_auto_decoder(LARGEST_DICTIONARY, 0)?;
    let room = out.len() as u64;
    Ok(io::copy(&mut liblzma::bufread::XzDecoder::new_stream(packed, stream).take(room + 1), &mut out)? as usize)
}

fn damaged() -> io::Error {
    io::Error::other("it is damaged, or holds too much")
}
