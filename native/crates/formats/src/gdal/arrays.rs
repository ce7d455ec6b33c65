//! NetCDF, HDF and GRIB files as datasets of variables, through GDAL's multidimensional interface.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayData, ArrayRef, StringArray, make_array};
use async_trait::async_trait;
use sedonaj_model::{Axis, Item, PixelBuffer, PixelType, Result, Source, Stored};
use sedonaj_reader::{Metadata, Query};
use serde::Deserialize;
use serde_json::json;

use super::{ARRAY_FORMAT, Admitted, classic_netcdf};
use crate::cf::{self, Attributes, Container, Dataset, Variable, arrow_type};

pub struct Arrays {
    file: Arc<Admitted>,
    contents: Arc<Contents>,
    query: Query,
}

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
    pub async fn open(location: &str, query: &Query) -> Result<Self> {
        let file = Admitted::of(location, query).await?;
        let list = async {
            if file.signature.starts_with(classic_netcdf::SIGNATURE) {
                classic_netcdf::check_length(location, query).await?;
            }
            file.ask(json!({"op": "arrays"}), query).await
        };
        let contents = query.once(location, list).await?;
        Ok(Self { file, contents, query: query.clone() })
    }

    pub(super) fn is_netcdf_or_hdf(&self) -> bool {
        matches!(&*self.contents.driver, "netCDF" | "HDF4" | "HDF5")
    }

    fn described(&self, path: &str, array: &Array) -> Result<Variable> {
        Ok(Variable {
            path: path.to_owned(),
            dimensions: array.dimensions.clone(),
            shape: array.shape.as_slice().into(),
            pixel_type: array.pixel_type.map(PixelType::from_code).transpose()?,
            attributes: array.attributes.clone(),
            fill: None,
            container: match &*self.contents.driver {
                "netCDF" => Container::NetCdf,
                "HDF4" => Container::Hdf4,
                _ => Container::Other,
            },
        })
    }
}

pub(super) async fn metadata(stored: &Stored, query: &Query) -> Result<Metadata> {
    let (location, path) = (&stored.location, &stored.array()?.path);
    cf::metadata(&Arrays::open(location, query).await?, path).await
}

/// Where a plane lies on its variable's other axes, under the names that GDAL gives such tags.
pub(crate) async fn plane_tags(stored: &Stored, pinned: &[Axis], query: &Query) -> Result<Vec<(String, String)>> {
    let (location, path) = (&stored.location, &stored.array()?.path);
    let (arrays, mut tags) = (Arrays::open(location, query).await?, Vec::new());
    for axis in pinned {
        let text = cf::coordinate_text(&arrays, path, axis.source_axis, axis.start).await?;
        tags.extend(text.map(|text| (format!("NETCDF_DIM_{}", axis.name), text)));
    }
    Ok(tags)
}

#[async_trait]
impl Dataset for Arrays {
    fn location(&self) -> &str {
        &self.file.location
    }

    fn query(&self) -> &Query {
        &self.query
    }

    async fn attributes(&self, path: &str) -> Result<Attributes> {
        let groups = [""].into_iter().chain(path.match_indices('/').map(|(slash, _)| &path[..slash]));
        Ok(Attributes(
            groups.filter_map(|group| self.contents.groups.get(group)).flat_map(|own| own.0.clone()).collect(),
        ))
    }

    async fn paths(&self) -> Result<Vec<String>> {
        Ok(self.contents.arrays.keys().cloned().collect())
    }

    async fn variable(&self, path: &str) -> Result<Option<Variable>> {
        self.contents.arrays.get(path).map(|array| self.described(path, array)).transpose()
    }

    /// Those of the whole file, since swaths keep their longitudes and latitudes in a group of their own.
    async fn siblings(&self, _: &str) -> Vec<Variable> {
        self.contents.arrays.iter().filter_map(|(path, array)| self.described(path, array).ok()).collect()
    }

    async fn values(&self, variable: &Variable) -> Result<ArrayRef> {
        let (request, count) = (json!({"op": "values", "array": variable.path}), variable.shape[0] as usize);
        let Some(pixel_type) = variable.pixel_type else {
            let mut labels: Vec<Option<String>> = self.file.ask(request, &self.query).await?;
            labels.resize(count, None);
            return Ok(Arc::new(StringArray::from(labels)));
        };
        let numbers = PixelBuffer::copy_of(&self.file.ask_for_bytes(request, &self.query).await?)?;
        Ok(make_array(ArrayData::builder(arrow_type(pixel_type)).len(count).add_buffer(numbers.into()).build()?))
    }

    fn source(&self, variable: &Variable) -> Source {
        Stored::new(ARRAY_FORMAT, &*self.file.location, Item::array(&variable.path)).into()
    }
}
