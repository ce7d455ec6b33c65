//! NetCDF, HDF and GRIB files as datasets of variables, through GDAL's multidimensional interface.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayData, ArrayRef, StringArray, make_array};
use async_trait::async_trait;
use sedonaj_raster::{Error, Origin, PixelBuffer, PixelType, Result};
use serde::Deserialize;
use serde_json::json;

use super::{ARRAY_FORMAT, Admitted};
use crate::cube::{self, Attributes, Dataset, Variable, arrow_type};
use crate::store::redact;
use crate::{Metadata, Query};

pub struct Arrays {
    file: Arc<Admitted>,
    contents: Arc<Contents>,
    query: Query,
}

/// Both by path.
#[derive(Deserialize)]
struct Contents {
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
        let contents = query.once(location, file.ask(json!({"op": "arrays"}), query)).await?;
        Ok(Self { file, contents, query: query.clone() })
    }
}

pub(super) async fn metadata(uri: &str, query: &Query) -> Result<Metadata> {
    let malformed = || Error::data(format!("'{}' is not of the form <location>#array=<path>", redact(uri)));
    let (location, path) = uri.rsplit_once("#array=").ok_or_else(malformed)?;
    cube::metadata(&Arrays::open(location, query).await?, path).await
}

#[async_trait]
impl Dataset for Arrays {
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
        let Some(array) = self.contents.arrays.get(path) else { return Ok(None) };
        Ok(Some(Variable {
            path: path.to_owned(),
            dimensions: array.dimensions.clone(),
            shape: array.shape.as_slice().into(),
            pixel_type: array.pixel_type.map(PixelType::from_code).transpose()?,
            attributes: array.attributes.clone(),
            fill: None,
        }))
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

    fn origin(&self, variable: &Variable) -> Origin {
        Origin {
            uri: format!("{}#array={}", self.file.location, variable.path).into(),
            format: Some(ARRAY_FORMAT.into()),
        }
    }
}
