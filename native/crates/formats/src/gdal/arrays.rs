//! NetCDF, HDF and GRIB files as datasets of variables, through GDAL's multidimensional interface.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray};
use async_trait::async_trait;
use sedonaj_model::{Item, Nodata, PixelType, Result, Stored};
use sedonaj_reader::Scope;
use sedonaj_reader::format::{Attributes, Container, Variable, Variables};
use serde::Deserialize;

use super::file::File;
use super::protocol::{About, Request};
use super::{ARRAY_FORMAT, classic_netcdf};
use crate::xml::Element;

#[derive(Deserialize)]
struct Contents {
    /// Both by path.
    groups: BTreeMap<String, Attributes>,
    arrays: BTreeMap<String, Array>,
}

#[derive(Deserialize)]
struct Array {
    dimensions: Vec<Arc<str>>,
    shape: Vec<i64>,
    pixel_type: Option<u32>,
    attributes: Attributes,
    /// What a sidecar states.
    #[serde(skip)]
    nodata: Option<String>,
}

impl File {
    async fn contents(&self, scope: &Scope) -> Result<Arc<About<Contents>>> {
        let list = async {
            if let Some(head) = self.head.clone().filter(|_| self.starts_with(classic_netcdf::SIGNATURE)) {
                classic_netcdf::check_length(head).await.map_err(|error| self.blame(error))?;
            }
            let mut contents: About<Contents> = self.ask(|file| Request::Arrays { file }, scope).await?;
            if contents.driver == "netCDF"
                && self.mount.is_none()
                && let Some(sidecar) = self.sidecar(scope).await?
            {
                contents.answer.take_nodata(&sidecar);
            }
            Ok(contents)
        };
        scope.once(&self.location, list).await
    }

    pub(super) async fn is_netcdf_or_hdf(&self, scope: &Scope) -> Result<bool> {
        Ok(matches!(&*self.contents(scope).await?.driver, "netCDF" | "HDF4" | "HDF5"))
    }
}

impl Contents {
    /// As in GDAL, a sidecar's own bands are those of a file's only raster, and `_FillValue` comes first.
    fn take_nodata(&mut self, sidecar: &Element) {
        let is_raster = |array: &Array| array.shape.len() > 1;
        let has_one = self.arrays.values().filter(|array| is_raster(array)).count() == 1;
        for (path, array) in self.arrays.iter_mut().filter(|(_, array)| array.attributes.get("_FillValue").is_none()) {
            let is_own = |part: &&Element| part.attribute("name").is_some_and(|name| name.trim_matches('/') == path);
            let own = sidecar.children("Subdataset").filter(is_own).flat_map(|part| part.children("PAMDataset"));
            let datasets = own.chain((has_one && is_raster(array)).then_some(sidecar));
            let stated =
                datasets.flat_map(|one| one.children("PAMRasterBand")).find_map(|band| band.text_of("NoDataValue"));
            array.nodata = stated.map(String::from);
        }
    }
}

impl About<Contents> {
    fn described(&self, path: &str, array: &Array) -> Result<Variable> {
        let pixel_type = array.pixel_type.map(PixelType::from_code).transpose()?;
        Ok(Variable {
            path: path.to_owned(),
            dimensions: array.dimensions.clone(),
            shape: array.shape.as_slice().into(),
            pixel_type,
            attributes: array.attributes.clone(),
            fill: array.nodata.as_ref().and_then(|text| Nodata::stated(text, pixel_type?)),
            container: match &*self.driver {
                "netCDF" => Container::NetCdf,
                "HDF4" => Container::Hdf4,
                _ => Container::Other,
            },
        })
    }
}

#[async_trait]
impl Variables for File {
    async fn attributes(&self, path: &str, scope: &Scope) -> Result<Attributes> {
        let contents = self.contents(scope).await?;
        let groups = [""].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[..slash]));
        Ok(Attributes(
            groups.filter_map(|group| contents.answer.groups.get(group)).flat_map(|own| own.0.clone()).collect(),
        ))
    }

    async fn paths(&self, scope: &Scope) -> Result<Vec<String>> {
        let contents = self.contents(scope).await?;
        Ok(contents.answer.arrays.keys().cloned().collect())
    }

    async fn variable(&self, path: &str, scope: &Scope) -> Result<Option<Variable>> {
        let contents = self.contents(scope).await?;
        contents.answer.arrays.get(path).map(|array| contents.described(path, array)).transpose()
    }

    async fn values(&self, variable: &Variable, scope: &Scope) -> Result<ArrayRef> {
        if variable.pixel_type.is_some() {
            return self.numbers(variable, scope).await;
        }
        let labels = self.ask(|file| Request::Labels { file, array: &variable.path }, scope);
        let mut labels: Vec<Option<String>> = labels.await?.answer;
        labels.resize(variable.shape[0] as usize, None);
        Ok(Arc::new(StringArray::from(labels)))
    }

    fn source(&self, path: &str) -> Stored {
        Stored::new(ARRAY_FORMAT, self.location.clone(), Item::array(path))
    }
}
