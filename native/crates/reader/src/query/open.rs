//! What files say of themselves: their rasters, tags and overviews.

use std::sync::Arc;

use bytes::Bytes;
use itertools::Itertools;
use sedonaj_model::packing::Output;
use sedonaj_model::{Band, Error, ErrorKind, GeoTransform, Item, Raster, Recipe, Result, Source, Values};
use sedonaj_store::redact;

use super::Query;
use super::detect::{Found, GIVEN};
use crate::{Metadata, OpenOptions};

impl Query {
    /// Reads the header at `location`, and gives a raster of unloaded bands.
    pub async fn open(&self, location: &str, options: &OpenOptions) -> Result<Raster> {
        let raster = match self.find(options.format.as_deref(), location).await? {
            Found::Dataset(_, dataset) => {
                let own = dataset.raster(options, self).await;
                match dataset.adviser().filter(|_| options.format.is_none()) {
                    Some(adviser) => Box::pin(self.advised(own, adviser, location, options)).await,
                    None => own,
                }
            }
            Found::Loader(_, loader) => {
                let (key, describe) = (format!("{location}\0{options:?}"), loader.describe(location, options, self));
                self.once(&key, describe).await.map(|raster| Raster::clone(&raster))
            }
        };
        raster.map_err(|error| error.within(redact(location)))
    }

    async fn advised(
        &self,
        own: Result<Raster>,
        adviser: &str,
        location: &str,
        options: &OpenOptions,
    ) -> Result<Raster> {
        if own.as_ref().map_or_else(|error| error.kind() != ErrorKind::Query, |own| own.grid.crs.is_some()) {
            return own;
        }
        let options = OpenOptions { format: Some(adviser.to_owned()), ..options.clone() };
        let Ok(other) = self.open(location, &options).await else { return own };
        let is_unmoved = |raster: &Raster| raster.grid.transform == GeoTransform::UNIT;
        let says_more = |own: &Raster| other.grid.crs.is_some() || is_unmoved(own) && !is_unmoved(&other);
        own.ok().filter(|own| !says_more(own)).map_or(Ok(other), Ok)
    }

    /// The loaded raster in the bytes of a whole file, of any format that is told by its content.
    pub async fn decode(&self, file: Bytes) -> Result<Raster> {
        let query = self.given(file);
        let raster = query.load_raster(&query.open(GIVEN, &OpenOptions::default()).await?).await?;
        let detached = |band: &Band| Band { source: None, ..band.clone() };
        let with_mask = |band: &Arc<Band>| Band {
            mask: band.mask.as_deref().map(|mask| Arc::new(detached(mask))),
            ..detached(band)
        };
        Ok(raster.with_bands(raster.bands.iter().map(with_mask)))
    }

    /// What the file behind a band says beside its pixels. Nothing, for a band with no source.
    pub async fn metadata(&self, band: &Band) -> Result<Metadata> {
        let source = match &band.source {
            None => return Ok(Metadata::default()),
            Some(Source::Derived(derivation)) => return Box::pin(self.inherited_metadata(derivation.recipe()?)).await,
            Some(source) => source,
        };
        let Found::Dataset(_, dataset) = self.find_source(source).await? else { return Ok(Metadata::default()) };
        let (stored, pinned) = (source.stored()?, if band.is_loaded() { &[] } else { &band.pinned[..] });
        let metadata = dataset.metadata(stored, pinned, self).await;
        let metadata = metadata.map_err(|error| error.within(redact(&stored.location)))?;
        let has_values = stored.values.unscales() || matches!(stored.values, Values::Unpacked(_, Output::Values));
        Ok(if has_values { Metadata { palette: Vec::new(), scaling: None, ..metadata } } else { metadata })
    }

    async fn inherited_metadata(&self, Recipe { step, layers, .. }: &Recipe) -> Result<Metadata> {
        let Some(first) = layers.first().filter(|_| step.keeps_unit()) else { return Ok(Metadata::default()) };
        let Metadata { palette, scaling, metres_per_height_unit, .. } = self.metadata(&first.band).await?;
        let palette = if step.keeps_palette() { palette } else { Vec::new() };
        Ok(Metadata { palette, scaling, metres_per_height_unit, ..Metadata::default() })
    }

    /// The raster at each reduced level that the files of all its bands have, finest first, with the same
    /// extent. None, if a band is loaded or shows only part of its source.
    pub async fn overviews(&self, raster: &Raster) -> Result<Vec<Raster>> {
        let is_whole = |band: &Band| {
            let identity = Band::new(band.pixel_type, band.axes.iter().map(|axis| (axis.name.clone(), axis.length)));
            !band.is_loaded()
                && band.axes.len() == 2
                && (&band.axes, &band.source_shape) == (&identity.axes, &identity.source_shape)
        };
        let mut common: Option<Vec<(i64, i64)>> = None;
        for band in raster.bands.iter().chain(raster.masks()) {
            let sizes = if is_whole(band) { self.metadata(band).await?.overviews } else { Vec::new() };
            let common = common.get_or_insert_with(|| sizes.clone());
            common.truncate(common.iter().zip(&sizes).take_while(|(one, other)| one == other).count());
            if common.is_empty() {
                break;
            }
        }
        let level = |((width, height), steps)| {
            let bands: Vec<_> = raster.bands.iter().map(|band| reduced(band, steps, width, height)).try_collect()?;
            Ok(Raster { grid: raster.grid.resized(width, height), ..raster.with_bands(bands) })
        };
        common.unwrap_or_default().into_iter().zip(1..).map(level).collect()
    }
}

/// The band and its mask, `steps` levels coarser.
fn reduced(band: &Band, steps: u32, width: i64, height: i64) -> Result<Band> {
    let source = band.source.as_ref().ok_or_else(|| Error::data("a band has neither data nor a URI"))?;
    let mut item = source.stored()?.band()?.clone();
    item.overview += steps;
    let (rows, columns) = band.plane_axes();
    Ok(Band {
        name: band.name.clone(),
        nodata: band.nodata,
        source: Some(source.with_item(Item::Band(item))?),
        mask: band.mask.as_ref().map(|mask| reduced(mask, steps, width, height).map(Arc::new)).transpose()?,
        ..Band::new(band.pixel_type, [(rows.name.clone(), height), (columns.name.clone(), width)])
    })
}
