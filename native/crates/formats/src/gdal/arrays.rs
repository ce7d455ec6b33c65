//! NetCDF, HDF and GRIB files as datasets of variables, through GDAL's multidimensional interface.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray};
use async_trait::async_trait;
use sedonaj_model::{Item, Nodata, PixelType, Region, Result, Stored};
use sedonaj_reader::Scope;
use sedonaj_reader::format::{Attributes, Container, Variable, Variables};
use serde::Deserialize;

use super::ARRAY_FORMAT;
use super::file::File;
use super::protocol::{About, Request};
use crate::netcdf::{classic, sidecar};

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
            if let Some(head) = self.head.clone().filter(|_| self.starts_with(classic::SIGNATURE)) {
                classic::contents(head).await.map(drop).map_err(|error| self.blame(error))?;
            }
            let mut contents: About<Contents> = self.ask(|file| Request::Arrays { file }, scope).await?;
            if contents.driver == "netCDF"
                && self.mount.is_none()
                && let Some(sidecar) = self.sidecar(scope).await?
            {
                let arrays = &mut contents.answer.arrays;
                let has_one = arrays.values().filter(|array| array.shape.len() > 1).count() == 1;
                for (path, array) in arrays.iter_mut().filter(|(_, array)| array.attributes.get("_FillValue").is_none())
                {
                    array.nodata = sidecar::nodata(&sidecar, path, has_one && array.shape.len() > 1).map(String::from);
                }
            }
            Ok(contents)
        };
        scope.once(&self.location, list).await
    }

    pub(super) async fn is_netcdf_or_hdf(&self, scope: &Scope) -> Result<bool> {
        Ok(matches!(&*self.contents(scope).await?.driver, "netCDF" | "HDF4" | "HDF5"))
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
        Ok(Attributes::of_groups(&self.contents(scope).await?.answer.groups, path))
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
            return self.numbers(variable, Region::whole(&variable.shape), scope).await;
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
