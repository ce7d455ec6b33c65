//! Java's `RasterDescription`, as `LoaderAdapter` writes it in JSON.

use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::{Band, Crs, Error, GeoTransform, Grid, Nodata, PixelType, Raster, Result, Source};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Description {
    width: i64,
    height: i64,
    transform: [f64; 6],
    crs: Option<String>,
    bands: Vec<BandDescription>,
    mask: Option<BandDescription>,
}

#[derive(Deserialize)]
struct BandDescription {
    pixel_type: u32,
    uri: Option<String>,
    name: Option<Arc<str>>,
    nodata: Option<String>,
    block_shape: Option<Vec<i64>>,
}

impl Description {
    /// Each band's URI, with the shape of its blocks if it states one.
    pub fn blocks<'a>(&'a self, location: &'a str) -> impl Iterator<Item = (&'a str, &'a Option<Vec<i64>>)> {
        self.bands
            .iter()
            .chain(&self.mask)
            .map(move |band| (band.uri.as_deref().unwrap_or(location), &band.block_shape))
    }

    /// `location` is the URI of a band that states none.
    pub fn into_raster(self, location: &str, format: &str, use_mask: bool) -> Result<Raster> {
        let mask = self.mask.as_ref().filter(|_| use_mask);
        let uris = self.bands.iter().chain(mask).map(|band| band.uri.as_deref().unwrap_or(location));
        if !uris.into_iter().all_unique() {
            return Err(Error::data("it described two bands with one URI; give each its own"));
        }
        let plane = |band: &BandDescription| -> Result<Band> {
            let pixel_type = PixelType::from_code(band.pixel_type)?;
            let plane = Band::plane(pixel_type, self.width, self.height)
                .with_source(Source::parse(band.uri.as_deref().unwrap_or(location), Some(format)))
                .with_nodata(band.nodata.as_deref().and_then(|text| Nodata::stated(text, pixel_type)));
            Ok(Band { name: band.name.clone(), ..plane })
        };
        let mask = mask.map(plane).transpose()?.map(Arc::new);
        let masked = |band: Band| Band { mask: mask.clone().filter(|_| !band.is_alpha()), ..band };
        let bands: Vec<_> = self.bands.iter().map(plane).map_ok(masked).try_collect()?;
        let (transform, crs) = (GeoTransform::from_gdal(self.transform), self.crs.as_deref().and_then(Crs::stored));
        let raster = Raster::new(Grid { width: self.width, height: self.height, transform, crs }, bands);
        raster.validate().map(|()| raster)
    }
}
