//! `RS_FromGDALRaster`.

use bytes::Bytes;
use sedonaj_formats::tiff;
use sedonaj_model::layout::write_rasters;
use sedonaj_model::{Error, Raster, Result};
use sedonaj_reader::Query;
use sedonaj_store::tasks;

use crate::function::{Function, Work, some};

/// About how far a PNG or JPEG unpacks. Only GDAL could tell, and it counts the pixels as it reads them.
const GUESSED_GROWTH: usize = 4;

pub fn functions() -> Vec<Function> {
    let function = Function::new(
        "RS_FromGDALRaster",
        "The loaded raster in the bytes of a whole file. A TIFF is read natively, and any other format by GDAL.",
    )
    .signature("bytes: bytes")
    .returns_raster()
    .example("RS_NumBands(RS_FromGDALRaster(RS_AsGeoTiff(RS_Example())))", "3")
    .estimates(|args| {
        let files = args.bytes("bytes")?;
        let sizes = files.parse(|file| Ok(tiff::decoded_bytes(file).unwrap_or(GUESSED_GROWTH * file.len())))?;
        Ok((0..args.rows()).map(|row| sizes.at(row).unwrap_or(0)).collect())
    })
    .awaits(Work::Reads, |args, query| async move {
        let files = args.bytes("bytes")?;
        let row = |row| {
            let (file, query) = (files.get(row).cloned(), query.clone());
            async move { decode(some!(file), &query).await.map(Some) }
        };
        write_rasters(tasks::all((0..args.rows()).map(row).collect(), 2 * tasks::workers()).await?)
    });
    vec![function]
}

async fn decode(file: Bytes, query: &Query) -> Result<Raster> {
    if file.is_empty() {
        return Err(Error::data("there are no bytes"));
    }
    query.decode(file).await
}
