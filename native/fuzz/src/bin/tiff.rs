//! A TIFF's directories, keys and blocks.
#![no_main]

use bytes::Bytes;
use sedonaj_fuzz::{MOST_BYTES, in_query};
use sedonaj_formats::tiff;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let file = Bytes::copy_from_slice(file);
    if tiff::decoded_bytes(&file).is_some_and(|bytes| bytes <= MOST_BYTES)
        && let Ok(Some(raster)) = in_query(async |query| tiff::decode(file, query).await)
    {
        raster.validate().expect("a decoded raster is valid");
    }
});
