//! NetCDF, HDF and GRIB files as datasets of variables, through GDAL's multidimensional interface.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayData, ArrayRef, StringArray, make_array};
use async_trait::async_trait;
use sedonaj_model::{Item, PixelBuffer, PixelType, Result, Stored};
use sedonaj_reader::Scope;
use sedonaj_reader::format::{Attributes, Container, Variable, Variables, arrow_type};
use serde::Deserialize;
use serde_json::json;

use super::{ARRAY_FORMAT, Admitted, classic_netcdf};

/// A file, and the folder of a temporary copy.
pub(super) struct Arrays(pub Arc<Admitted>, pub Option<tempfile::TempDir>);

#[derive(Deserialize)]
struct Contents {
    driver: String,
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
}

impl Arrays {
    async fn contents(&self, query: &Scope) -> Result<Arc<Contents>> {
        let (file, location) = (&self.0, &self.0.location);
        let list = async {
            if file.signature.starts_with(classic_netcdf::SIGNATURE) {
                classic_netcdf::check_length(location, query).await?;
            }
            file.ask(json!({"op": "arrays"}), query).await
        };
        query.once(location, list).await
    }

    pub(super) async fn is_netcdf_or_hdf(&self, query: &Scope) -> Result<bool> {
        Ok(matches!(&*self.contents(query).await?.driver, "netCDF" | "HDF4" | "HDF5"))
    }
}

impl Contents {
    fn described(&self, path: &str, array: &Array) -> Result<Variable> {
        Ok(Variable {
            path: path.to_owned(),
            dimensions: array.dimensions.clone(),
            shape: array.shape.as_slice().into(),
            pixel_type: array.pixel_type.map(PixelType::from_code).transpose()?,
            attributes: array.attributes.clone(),
            fill: None,
            container: match &*self.driver {
                "netCDF" => Container::NetCdf,
                "HDF4" => Container::Hdf4,
                _ => Container::Other,
            },
        })
    }
}

#[async_trait]
impl Variables for Arrays {
    async fn attributes(&self, path: &str, query: &Scope) -> Result<Attributes> {
        let contents = self.contents(query).await?;
        let groups = [""].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[..slash]));
        Ok(Attributes(groups.filter_map(|group| contents.groups.get(group)).flat_map(|own| own.0.clone()).collect()))
    }

    async fn paths(&self, query: &Scope) -> Result<Vec<String>> {
        let contents = self.contents(query).await?;
        Ok(contents.arrays.keys().cloned().collect())
    }

    async fn variable(&self, path: &str, query: &Scope) -> Result<Option<Variable>> {
        let contents = self.contents(query).await?;
        contents.arrays.get(path).map(|array| contents.described(path, array)).transpose()
    }

    async fn values(&self, variable: &Variable, query: &Scope) -> Result<ArrayRef> {
        let (request, count) = (json!({"op": "values", "array": variable.path}), variable.shape[0] as usize);
        let Some(pixel_type) = variable.pixel_type else {
            let mut labels: Vec<Option<String>> = self.0.ask(request, query).await?;
            labels.resize(count, None);
            return Ok(Arc::new(StringArray::from(labels)));
        };
        let numbers = PixelBuffer::copy_of(&self.0.ask_for_bytes(request, query).await?)?;
        Ok(make_array(ArrayData::builder(arrow_type(pixel_type)).len(count).add_buffer(numbers.into()).build()?))
    }

    fn source(&self, path: &str) -> Stored {
        Stored::new(ARRAY_FORMAT, &*self.0.location, Item::array(path))
    }
}
