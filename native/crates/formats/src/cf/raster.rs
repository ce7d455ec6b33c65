//! A variable as a raster.

use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::{Axis, Band, Error, ErrorKind, GeoTransform, Raster, Region, Result};
use sedonaj_reader::packing::{Packing, apply};
use sedonaj_reader::{Metadata, OpenOptions, Options};

use super::{Arrays, Georeference, Place, Variable, coordinates, packing};
use crate::heights;

/// The options that every way of opening a variable has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueOptions {
    unscale: Option<bool>,
    /// Without, numbers outside the valid range count.
    mask: bool,
}

impl ValueOptions {
    pub fn of(options: &Options) -> Result<Self> {
        Ok(Self { unscale: options.flag("unscale")?, mask: options.flag("mask")?.unwrap_or(true) })
    }
}

impl Arrays<'_> {
    /// The variable that the options name, as `RS_FromPath` gives it: with a band for each plane.
    pub async fn raster(self, options: &OpenOptions) -> Result<Raster> {
        if options.overview > 0 {
            return Err(Error::query("an array has no overview; name a coarser array with variable="));
        }
        let variable = self.find(options.variable.as_deref().unwrap_or_default()).await.map_err(|error| {
            let wants_name = options.variable.is_none() && error.kind() == ErrorKind::Query;
            if wants_name { Error::query(format!("{error}, with the option variable=")) } else { error }
        })?;
        let values = ValueOptions { unscale: options.unscale, mask: options.mask };
        let band = self.band(&variable, values).await?;
        let whole = Place::of(self, &variable, Georeference::Attempted).await?.raster([band]);
        let planes =
            whole.bands[0].shape().iter().rev().skip(2).fold(1_i64, |count, &length| count.saturating_mul(length));
        Raster::check_band_count(planes as usize)?;
        Ok(whole.with_bands(whole.bands[0].planes()))
    }

    /// A band of all of the variable.
    pub(crate) async fn band(self, variable: &Variable, options: ValueOptions) -> Result<Band> {
        let Variable { path, dimensions, shape, .. } = variable;
        let refuse = |why: &str| Error::data(format!("the variable '{path}' {why}, so it is no raster"));
        let pixel_type = variable.pixel_type.ok_or_else(|| refuse("does not hold real numbers"))?;
        if shape.len() < 2 {
            return Err(refuse("has fewer than two axes"));
        }
        if !dimensions.iter().all_unique() {
            return Err(refuse("has one axis twice"));
        }
        let band = Band::new(pixel_type, dimensions.iter().cloned().zip(shape.iter().copied()));
        let name = (!path.is_empty()).then(|| path.as_str().into());
        let band = Band { name, ..band }.with_source(self.dataset.source(path));
        let packing = packing::of(variable, pixel_type, &self.attributes(variable).await?);
        let valid = if options.mask { packing::valid_range(&variable.attributes, &packing) } else { [None; 2] };
        apply(Packing { valid, ..packing }, band, options.unscale)
    }

    /// The attributes of a variable and of its group, as tags.
    pub async fn metadata(self, path: &str) -> Result<Metadata> {
        let variable = self.find(path).await?;
        let group = self.attributes(&variable).await?;
        Ok(Metadata {
            file_tags: group.to_tags(),
            band_tags: variable.attributes.to_tags(),
            description: (!path.is_empty()).then(|| path.to_owned()),
            scaling: packing::scaling(&variable, &group).unless_none(),
            metres_per_height_unit: variable.attributes.text("units").and_then(heights::of_unit),
            ..Metadata::default()
        })
    }

    /// Also where a plane lies on its variable's other axes, under the names that GDAL gives such tags.
    pub async fn plane_metadata(self, path: &str, pinned: &[Axis]) -> Result<Metadata> {
        let (variable, mut metadata) = (self.find(path).await?, self.metadata(path).await?);
        for axis in pinned {
            if variable.shape.get(axis.source_axis).is_some_and(|&length| axis.start < length)
                && let Some(coordinate) = coordinates::find(self, &variable, axis.source_axis).await?
                && coordinate.pixel_type.is_some()
            {
                let step = Region::from_ranges(std::iter::once(axis.start..axis.start + 1));
                let number = coordinates::numbers_in(self, &coordinate, step).await?[0];
                metadata.band_tags.insert(format!("NETCDF_DIM_{}", axis.name), number.to_string());
            }
        }
        Ok(metadata)
    }
}

/// The same raster with its northern row first, as other programs show a NetCDF file.
pub(crate) fn north_up(raster: Raster) -> Raster {
    let (transform, height) = (raster.grid.transform, raster.grid.height);
    if transform.scale_y < 0.0 || transform.is_skewed() {
        return raster;
    }
    let flipped = |band: &Arc<Band>| {
        let mut band = Band::clone(band);
        (band.axes[0].start, band.axes[0].step) = (height - 1, -1);
        band
    };
    let mut raster = raster.with_bands(raster.bands.iter().map(flipped));
    raster.grid.transform = GeoTransform { scale_y: -transform.scale_y, ..transform.moved_to(0.0, height as f64) };
    raster
}
