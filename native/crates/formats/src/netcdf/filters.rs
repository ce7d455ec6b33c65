//! Undoing HDF5's filters. The usual ones write into recycled buffers; the library has the others.

use arrow::buffer::Buffer;
use hdf5_reader::filters::{self as known, FilterRegistry};
use hdf5_reader::messages::filter_pipeline::FilterDescription;
use multiversion::multiversion;
use sedonaj_model::{Error, PixelBuffer, Result};

use crate::compression::Compression;

const BLOSC: u16 = 32001;
const ZSTD: u16 = 32015;

pub(super) fn check(filters: &[FilterDescription]) -> Result<()> {
    let is_known = |id: u16| matches!(id, known::FILTER_DEFLATE..=known::FILTER_SCALEOFFSET | BLOSC | ZSTD);
    let Some(FilterDescription { id, name, .. }) = filters.iter().find(|filter| !is_known(filter.id)) else {
        return Ok(());
    };
    Err(Error::data(format!("HDF5's filter {id} ({}) is not supported", name.as_deref().unwrap_or("unnamed"))))
}

/// More than any stored chunk takes, however badly it compresses.
pub(super) fn most_stored_bytes(bytes: usize) -> usize {
    bytes + bytes / 4 + 4096
}

/// `skipped` has a bit for each filter that this chunk did not pass. `bytes` is what should come of it.
pub(super) fn undo(
    filters: &[FilterDescription],
    skipped: u32,
    mut data: Buffer,
    bytes: usize,
    size: usize,
) -> Result<Buffer> {
    for (place, filter) in filters.iter().enumerate().take(32).rev().filter(|(place, _)| skipped >> place & 1 == 0) {
        let is_last = filters[..place].iter().all(|earlier| earlier.id == known::FILTER_SHUFFLE);
        let room = if is_last { bytes } else { most_stored_bytes(bytes) };
        let decompress = |compression: Compression| {
            let mut out = PixelBuffer::dirty(room)?;
            let length = compression.decompress(&data, &mut out).map_err(|error| Error::data(error.to_string()))?;
            Ok::<_, Error>(Buffer::from(out).slice_with_length(0, length))
        };
        data = match filter.id {
            known::FILTER_DEFLATE => decompress(Compression::Zlib)?,
            ZSTD => decompress(Compression::Zstd)?,
            BLOSC => decompress(Compression::Blosc)?,
            known::FILTER_SHUFFLE => {
                let mut out = PixelBuffer::dirty(data.len())?;
                unshuffle(&data, &mut out, filter.client_data.first().map_or(size, |&stated| stated as usize));
                out.into()
            }
            _ => {
                let undone =
                    FilterRegistry::new().apply_with_limit(filter, &data, size, Some(most_stored_bytes(bytes)));
                undone.map_err(|error| Error::data(error.to_string()))?.into()
            }
        };
    }
    Ok(data)
}

/// The first bytes of all numbers come first, then their second ones. What makes no whole number stays at the end.
#[multiversion(targets("x86_64+avx2"))]
fn unshuffle(from: &[u8], to: &mut [u8], size: usize) {
    #[inline(always)]
    fn of_size<const SIZE: usize>(from: &[u8], to: &mut [u8]) {
        let (numbers, rest) = to.as_chunks_mut::<SIZE>();
        let planes: [&[u8]; SIZE] = std::array::from_fn(|plane| &from[plane * numbers.len()..][..numbers.len()]);
        rest.copy_from_slice(&from[SIZE * numbers.len()..]);
        for index in 0..numbers.len() {
            numbers[index] = std::array::from_fn(|plane| planes[plane][index]);
        }
    }
    match size {
        2 => of_size::<2>(from, to),
        4 => of_size::<4>(from, to),
        8 => of_size::<8>(from, to),
        _ => to.copy_from_slice(&known::shuffle::unshuffle(from, size)),
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub(super) fn swap_bytes(numbers: &mut PixelBuffer, size: usize) {
    match size {
        2 => numbers.pixels_mut::<u16>().iter_mut().for_each(|number| *number = number.swap_bytes()),
        4 => numbers.pixels_mut::<u32>().iter_mut().for_each(|number| *number = number.swap_bytes()),
        8 => numbers.pixels_mut::<u64>().iter_mut().for_each(|number| *number = number.swap_bytes()),
        _ => {}
    }
}
