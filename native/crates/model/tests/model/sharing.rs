//! Rows that repeat a large raster or recipe take little room, are parsed once, and can be made whole again.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch, UInt32Array};
use arrow::compute::take;
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use sedonaj_model::layout::{loaded_bytes, made_whole, packed, read_rasters, write_rasters, write_whole};
use sedonaj_model::step::Step;
use sedonaj_model::{Band, GeoTransform, Grid, Item, PixelType, Raster, Recipe, Stored};

fn raster(bands: impl IntoIterator<Item = Band>) -> Raster {
    Raster::new(Grid { width: 2, height: 2, transform: GeoTransform::UNIT, crs: None }, bands)
}

fn day(number: u32) -> Band {
    Band::plane(PixelType::UInt8, 2, 2).with_source(Stored::new("tiff", "days.tif", Item::band(number)))
}

fn mosaic(bands: impl IntoIterator<Item = Band>) -> Band {
    let layers = bands.into_iter().map(|band| Arc::new(band).into()).collect();
    day(1).with_source(Recipe { layers, ..Recipe::over(&Arc::new(day(1)), Step::Mosaic) }.to_source().unwrap())
}

/// The same values in other buffers, as after a spill.
fn copied(column: &ArrayRef) -> ArrayRef {
    let batch = RecordBatch::try_from_iter([("r", column.clone())]).unwrap();
    let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref()).unwrap();
    writer.write(&batch).unwrap();
    let bytes = writer.into_inner().unwrap();
    StreamReader::try_new(&bytes[..], None).unwrap().next().unwrap().unwrap().column(0).clone()
}

#[test]
fn repeating_a_row_copies_no_list_of_bands() {
    let wide = raster((1..=5000).map(day));
    let column = packed(&write_rasters([Some(&wide)]).unwrap(), &mut 5000).unwrap();
    let repeated = take(&column, &UInt32Array::from_value(0, 1000), None).unwrap();
    assert!(repeated.get_array_memory_size() < 2 << 20);
    assert_eq!(loaded_bytes(&repeated, 0..1000), 0);
    let parsed = |row| read_rasters(&repeated.slice(row, 1)).unwrap().remove(0).unwrap();
    assert!(Arc::ptr_eq(&parsed(0), &parsed(999)));

    let copy = copied(&column);
    drop((column, repeated));
    assert_eq!(&made_whole(&copy).unwrap(), &write_whole([Some(&wide)]).unwrap());
}

#[test]
fn rows_share_the_long_recipe_that_they_draw_on() {
    let all = mosaic((1..=1000).map(day));
    let rows: Vec<_> = (1..=1000).map(|number| Some(raster([mosaic([day(number), all.clone()])]))).collect();
    let column = write_rasters(rows.iter().map(Option::as_ref)).unwrap();
    assert!(column.get_array_memory_size() < 2 << 20);
    let shared = |row| {
        let band = read_rasters(&column.slice(row, 1)).unwrap().remove(0).unwrap().bands[0].clone();
        band.source.as_ref().unwrap().derivation().unwrap().recipe().unwrap().layers[1].band.source.clone().unwrap()
    };
    let (first, last) = (shared(0), shared(999));
    assert!(Arc::ptr_eq(first.derivation().unwrap(), last.derivation().unwrap()));

    let whole = read_rasters(&made_whole(&copied(&column.slice(7, 1))).unwrap()).unwrap().remove(0).unwrap();
    let text = whole.bands[0].source.as_ref().unwrap().stored_format().unwrap().unwrap();
    let lines_of_all = all.source.as_ref().unwrap().stored_format().unwrap().unwrap().split_once('\n').unwrap().1;
    assert_eq!(text.lines().skip(2).collect::<Vec<_>>(), [lines_of_all]);
}
