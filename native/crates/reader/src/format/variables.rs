//! The named arrays of a dataset, of which cubes are made.

use std::sync::Arc;

use arrow::array::{ArrayData, ArrayRef, make_array};
use arrow::buffer::Buffer;
use arrow::datatypes::DataType;
use async_trait::async_trait;
use itertools::Itertools;
use sedonaj_model::{Block, Error, Nodata, PixelType, Region, Result, Shape, Stored};

use super::{Attributes, Dataset};
use crate::{Claimed, Layout, LoadRequest, Scope};

const BLOCKS_AT_ONCE: usize = 64;

#[async_trait]
pub trait Variables: Dataset {
    /// Where the whole of the variable at `path` is loaded from.
    fn source(&self, path: &str) -> Stored;

    /// Changes whenever anything in the dataset does. With one, what is worked out of it outlives a query.
    fn version(&self) -> Option<&str> {
        None
    }

    /// The paths of the variables, sorted.
    async fn paths(&self, scope: &Scope) -> Result<Vec<String>>;

    async fn variable(&self, path: &str, scope: &Scope) -> Result<Option<Variable>>;

    /// Those of the whole file, and of the groups that hold the variable at `path`.
    async fn attributes(&self, path: &str, scope: &Scope) -> Result<Attributes>;

    /// The variables that may place the one at `path` though it does not name them, as far as they can be listed.
    /// By default those of the whole file, since swaths keep their longitudes and latitudes in a group of their own.
    async fn siblings(&self, _path: &str, scope: &Scope) -> Vec<Variable> {
        let paths = self.paths(scope).await.unwrap_or_default();
        let found = futures::future::join_all(paths.iter().map(|path| self.variable(path, scope))).await;
        found.into_iter().filter_map(|found| found.ok()?).collect()
    }

    /// All values of a variable with one axis, as they are stored. A format that has text must provide this.
    async fn values(&self, variable: &Variable, scope: &Scope) -> Result<ArrayRef> {
        self.numbers(variable, Region::whole(&variable.shape), scope).await
    }

    /// The stored numbers in a small region of a variable, in C order.
    async fn numbers(&self, variable: &Variable, region: Region, scope: &Scope) -> Result<ArrayRef> {
        let Variable { path, dimensions, shape, .. } = variable;
        let pixel_type = variable.pixel_type.ok_or_else(|| Error::data(format!("'{path}' does not hold numbers")))?;
        let mut blocks = Vec::new();
        if !shape.contains(&0) {
            let (source, dim_names) = (self.source(path).into(), dimensions.clone());
            let source = Arc::new(Claimed { source, dim_names, shape: shape.clone(), pixel_type });
            let Layout { access, version, .. } = self.layout(&source, scope).await?;
            let regions = region.blocks(access.block_shape().unwrap_or(shape), shape);
            let request = |region| LoadRequest { source: source.clone(), version: version.clone(), region };
            let requests = regions.map(request).collect_vec();
            for requests in requests.chunks(BLOCKS_AT_ONCE) {
                let loaded = self.load(requests, scope).await?;
                LoadRequest::check(requests, &loaded)?;
                blocks.extend(loaded);
            }
        }
        let numbers: Buffer = Block::assemble(&blocks.iter().collect_vec(), region, pixel_type)?.data;
        let count = numbers.len() / pixel_type.size();
        let data = ArrayData::builder(arrow_type(pixel_type)).len(count).add_buffer(numbers).align_buffers(true);
        Ok(make_array(data.build()?))
    }
}

/// The formats whose own conventions differ from CF's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    NetCdf,
    Hdf4,
    Other,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// With `/` between groups, and none in front. Empty for a bare Zarr array.
    pub path: String,
    pub dimensions: Vec<Arc<str>>,
    pub shape: Shape,
    /// `None` if the values are not real numbers.
    pub pixel_type: Option<PixelType>,
    pub attributes: Attributes,
    /// A missing value that the format states outside the attributes.
    pub fill: Option<Nodata>,
    pub container: Container,
}

impl Variable {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn description(&self) -> Option<&str> {
        ["long_name", "description", "standard_name"].into_iter().find_map(|key| self.attributes.text(key))
    }
}

/// The type of [`Variables::values`] for a numeric variable.
pub fn arrow_type(pixel_type: PixelType) -> DataType {
    match pixel_type {
        PixelType::UInt8 => DataType::UInt8,
        PixelType::UInt16 => DataType::UInt16,
        PixelType::UInt32 => DataType::UInt32,
        PixelType::UInt64 => DataType::UInt64,
        PixelType::Int8 => DataType::Int8,
        PixelType::Int16 => DataType::Int16,
        PixelType::Int32 => DataType::Int32,
        PixelType::Int64 => DataType::Int64,
        PixelType::Float32 => DataType::Float32,
        PixelType::Float64 => DataType::Float64,
    }
}
