//! `RS_EnsureLoaded`.

use std::sync::Arc;

use arrow::array::ArrayRef;
use itertools::Itertools;
use sedonaj_model::layout::write_rasters;
use sedonaj_model::{Band, Raster, Result};
use sedonaj_reader::Query;

use crate::function::{Args, Body, Function, some};

pub fn functions() -> Vec<Function> {
    let declared = Function::new(
        "RS_EnsureLoaded",
        "Loads the pixels of every band, or only of `band`, and keeps all metadata. Only what a view shows is loaded. \
         No function needs this: it is for taking pixels to Java or into a file.",
    )
    .signature("r: raster, [band: int]")
    .returns_raster()
    .example("RS_BandPath(RS_EnsureLoaded(RS_FromPath('examples/dem.tif'))) IS NULL", "true")
    .estimates(|args| {
        let bytes = |row: Option<Wanted>| row.map_or(Ok(0), |wanted| wanted.bytes());
        wanted(args)?.into_iter().map(bytes).collect()
    });
    vec![Function { declared, body: Body::Loads }]
}

struct Wanted {
    raster: Arc<Raster>,
    /// Indices of bands.
    bands: std::ops::Range<usize>,
}

impl Wanted {
    fn bands(&self) -> &[Arc<Band>] {
        &self.raster.bands[self.bands.clone()]
    }

    /// Refuses a band that is too large, so that no loader is called for any row of its batch.
    fn bytes(&self) -> Result<usize> {
        for band in self.bands().iter().filter(|band| !band.is_loaded()) {
            Band::loadable_bytes(&band.visible_region().shape, band.pixel_type)?;
        }
        match self.bands.len() == self.raster.bands.len() {
            true => self.raster.estimated_bytes(),
            false => self.raster.with_bands(self.bands().iter().cloned()).estimated_bytes(),
        }
    }
}

fn wanted(args: &Args) -> Result<Vec<Option<Wanted>>> {
    let (rasters, bands) = (args.rasters("r")?, args.ints("band")?);
    args.each(|row| {
        let raster = some!(rasters.get(row)).clone();
        let bands = match bands.at(row) {
            Some(number) => raster.band_index(number).map(|index| index..index + 1)?,
            None if bands.is_given() => 0..0,
            None => 0..raster.bands.len(),
        };
        Ok(Some(Wanted { raster, bands }))
    })
}

/// The results of several calls, for which each loader is called once.
pub async fn load_together(calls: Vec<Args>, query: &Query) -> Result<Vec<ArrayRef>> {
    if calls.is_empty() {
        return Ok(Vec::new());
    }
    let calls: Vec<_> = calls.iter().map(wanted).try_collect()?;
    let bands = calls.iter().flatten().flatten().flat_map(Wanted::bands).collect_vec();
    let mut loaded = query.load(&bands).await?.into_iter();
    let mut fill = |Wanted { raster, bands }| {
        let mut raster = Arc::unwrap_or_clone(raster);
        raster.bands[bands].iter_mut().zip(&mut loaded).for_each(|(band, loaded)| *band = loaded);
        raster
    };
    calls.into_iter().map(|rows| write_rasters(rows.into_iter().map(|row| row.map(&mut fill)))).collect()
}
