//! A variable as a raster.

use itertools::Itertools;
use sedonaj_model::{Axis, Band, Error, Raster, Result};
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
        let variable = self.find(options.variable.as_deref().unwrap_or_default()).await?;
        let values = ValueOptions { unscale: options.unscale, mask: options.mask };
        let whole = self.whole_raster(&variable, Georeference::Attempted, values).await?;
        let planes =
            whole.bands[0].shape().iter().rev().skip(2).fold(1_i64, |count, &length| count.saturating_mul(length));
        Raster::check_band_count(planes as usize)?;
        Ok(whole.with_bands(whole.bands[0].planes()))
    }

    /// A raster whose one band is all of `variable`, with y and x last.
    pub(super) async fn whole_raster(
        self,
        variable: &Variable,
        georeference: Georeference,
        values: ValueOptions,
    ) -> Result<Raster> {
        let band = self.band(variable, values).await?;
        Ok(Place::of(self, variable, georeference).await?.raster([band]))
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

    /// Where a plane lies on its variable's other axes, under the names that GDAL gives such tags.
    pub async fn plane_tags(self, path: &str, pinned: &[Axis]) -> Result<Vec<(String, String)>> {
        let (variable, mut tags) = (self.find(path).await?, Vec::new());
        for axis in pinned {
            if variable.shape.get(axis.source_axis).is_some_and(|&length| axis.start < length)
                && let Some(coordinate) = coordinates::find(self, &variable, axis.source_axis).await?
                && coordinate.pixel_type.is_some()
            {
                let number = coordinates::numbers(self, &coordinate).await?[axis.start as usize];
                tags.push((format!("NETCDF_DIM_{}", axis.name), number.to_string()));
            }
        }
        Ok(tags)
    }
}
