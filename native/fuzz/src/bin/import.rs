//! A raster column from outside, well formed as Arrow but holding any values. An input is JSON rows.
#![no_main]

use std::sync::Arc;

use arrow::array::{ArrayRef, StructArray};
use arrow::datatypes::{DataType, Schema};
use arrow::json::ReaderBuilder;
use sedonaj_fuzz::MOST_BYTES;
use sedonaj_model::layout::{raster_type, read_rasters, write_rasters};

libfuzzer_sys::fuzz_target!(|rows: &[u8]| {
    let DataType::Struct(fields) = raster_type() else { unreachable!() };
    let mut batches = ReaderBuilder::new(Arc::new(Schema::new(fields))).with_batch_size(4).build(rows).unwrap();
    let Some(Ok(batch)) = batches.next() else { return };
    let Ok(rasters) = read_rasters(&(Arc::new(StructArray::from(batch)) as ArrayRef)) else { return };
    for raster in rasters.iter().flatten() {
        for band in raster.bands.iter().map(|band| raster.spatial_last(band)) {
            let pixels = band.shape().iter().map(|&length| length as f64).product::<f64>();
            if band.is_loaded() && pixels <= MOST_BYTES as f64 {
                band.planes().take(4).for_each(|plane| drop(plane.tile(plane.window())));
            }
        }
    }
    read_rasters(&write_rasters(rasters).expect("what was read can be written")).expect("and read again");
});
