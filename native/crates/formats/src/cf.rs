//! Data cubes under the CF conventions, whichever format stores them.

mod attributes;
mod axes;
mod coordinates;
mod crs;
mod grid_mapping;
mod packing;
mod place;
pub mod time;
mod transform;

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use async_trait::async_trait;
use itertools::Itertools;
use sedonaj_model::{Band, Error, Nodata, PixelType, Raster, Result, Shape, Source};
use sedonaj_reader::open::OpenOptions;
use sedonaj_reader::packing::Packing;
use sedonaj_reader::{Metadata, Options, Query};
use sedonaj_store::{is_remote, local_path};

use crate::{gdal, heights, zarr};
pub use attributes::Attributes;
pub(crate) use packing::missing_value;
pub(crate) use place::{Georeference, Place};

/// The arrays of one file or store.
#[async_trait]
pub trait Dataset: Send + Sync {
    fn location(&self) -> &str;

    fn query(&self) -> &Query;

    /// Those of the whole file, or of the group that holds the variable at `path`.
    async fn attributes(&self, path: &str) -> Result<Attributes>;

    /// The paths of the variables, sorted.
    async fn paths(&self) -> Result<Vec<String>>;

    async fn variable(&self, path: &str) -> Result<Option<Variable>>;

    /// The variables that may place the one at `path` though it does not name them, as far as they can be listed.
    async fn siblings(&self, path: &str) -> Vec<Variable>;

    /// All values of a variable with one axis, as they are stored: numbers or text.
    async fn values(&self, variable: &Variable) -> Result<ArrayRef>;

    /// Where the whole of a variable is loaded from.
    fn source(&self, variable: &Variable) -> Source;
}

/// A Zarr store, or else a file that GDAL can show as arrays.
pub async fn open_dataset(location: &str, query: &Query) -> Result<Box<dyn Dataset>> {
    let path = location.split('?').next().unwrap_or_default().trim_end_matches('/').to_lowercase();
    let is_file = match local_path(location) {
        Some(path) => path.is_file(),
        None => {
            [".nc", ".nc4", ".h5", ".hdf", ".he5", ".grib", ".grib2", ".grb2"].iter().any(|end| path.ends_with(end))
        }
    };
    // Nothing tells a folder from a file on a server, but a store answers for its metadata.
    if !is_file && is_remote(location) && !path.ends_with(".zarr") {
        if let Some(store) = zarr::Store::try_open(location, query).await? {
            return Ok(Box::new(store));
        }
    } else if !is_file {
        return Ok(Box::new(zarr::Store::open(location, query).await?));
    }
    Ok(Box::new(gdal::Arrays::open(location, query).await?))
}

/// The attributes of a variable and of its group, as tags.
pub(crate) async fn metadata(dataset: &dyn Dataset, path: &str) -> Result<Metadata> {
    let variable = Variable::find(dataset, path).await?;
    let group = dataset.attributes(path).await?;
    Ok(Metadata {
        file_tags: group.to_tags(),
        band_tags: variable.attributes.to_tags(),
        description: (!path.is_empty()).then(|| path.to_owned()),
        scaling: packing::scaling(&variable, &group).unless_none(),
        metres_per_height_unit: variable.attributes.text("units").and_then(heights::of_unit),
        ..Metadata::default()
    })
}

/// The stored coordinate at `index` on an axis of the variable at `path`, as text.
pub(crate) async fn coordinate_text(
    dataset: &dyn Dataset,
    path: &str,
    axis: usize,
    index: i64,
) -> Result<Option<String>> {
    let variable = Variable::find(dataset, path).await?;
    if variable.shape.get(axis).is_none_or(|&length| index >= length) {
        return Ok(None);
    }
    let Some(coordinate) = coordinates::find(dataset, &variable, axis).await? else { return Ok(None) };
    if coordinate.pixel_type.is_none() {
        return Ok(None);
    }
    Ok(Some(coordinates::numbers(dataset, &coordinate).await?[index as usize].to_string()))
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
    /// The variable at `path`, or an error that lists those that exist. An empty path takes the only one,
    /// and a name the only one so named in any group.
    pub(crate) async fn find(dataset: &dyn Dataset, path: &str) -> Result<Self> {
        if let Some(variable) = dataset.variable(path.trim_matches('/')).await? {
            return Ok(variable);
        }
        let grids = match Self::grids(dataset).await {
            Err(error) if path.is_empty() => return Err(error),
            grids => grids.unwrap_or_default(),
        };
        let only = grids.into_iter().filter(|grid| path.is_empty() || grid.is_called(path)).exactly_one().ok();
        match only {
            Some(only) => Ok(only),
            None => Err(Self::missing(dataset, path).await),
        }
    }

    /// The error for a path that names no variable. It lists those that exist, where they can be listed.
    pub(crate) async fn missing(dataset: &dyn Dataset, path: &str) -> Error {
        let known = Self::grids(dataset).await.unwrap_or_default().iter().map(|grid| &grid.path).join(", ");
        match (path, &*known) {
            ("", "") => Error::data("there is no numeric variable with two or more axes"),
            ("", _) => Error::query(format!("name one variable of {known}")),
            (_, "") => Error::query(format!("there is no variable '{path}'")),
            _ => Error::query(format!("there is no variable '{path}'; the variables are {known}")),
        }
    }

    /// The variables that can be rasters: not coordinates, cell bounds or text.
    pub async fn grids(dataset: &dyn Dataset) -> Result<Vec<Self>> {
        let paths = dataset.paths().await?;
        let all = futures::future::try_join_all(paths.iter().map(|path| dataset.variable(path))).await?;
        Ok(Self::grids_among(all.into_iter().flatten().collect()))
    }

    pub(crate) fn grids_among(mut variables: Vec<Self>) -> Vec<Self> {
        let named = |variable: &Self| {
            let lists =
                ["coordinates", "bounds", "climatology"].map(|key| variable.attributes.words(key).map(String::from));
            lists.into_iter().flatten().collect_vec()
        };
        let helpers = variables.iter().flat_map(named).collect_vec();
        variables.retain(|variable| {
            variable.shape.len() >= 2
                && variable.pixel_type.is_some()
                && !helpers.iter().any(|name| name == variable.name())
        });
        variables
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Whether `path` is this variable's name after some of its groups. GDAL writes `_` for a space.
    fn is_called(&self, path: &str) -> bool {
        let [own, wanted] = [&*self.path, path].map(|path| path.replace(' ', "_"));
        let (mut own, mut wanted) = (own.rsplit('/'), wanted.trim_matches('/').rsplit('/'));
        own.next() == wanted.next() && wanted.all(|group| own.any(|name| name == group))
    }

    pub fn description(&self) -> Option<&str> {
        ["long_name", "description", "standard_name"].into_iter().find_map(|key| self.attributes.text(key))
    }

    /// The variable that this one means by `name`: in its own group, or else in the nearest one above.
    async fn neighbour(&self, name: &str, dataset: &dyn Dataset) -> Result<Option<Self>> {
        if let Some(path) = name.strip_prefix('/') {
            return dataset.variable(path).await;
        }
        let groups = self.path.rmatch_indices('/').map(|(slash, _)| &self.path[..=slash]).chain([""]).collect_vec();
        for group in groups {
            if let Some(found) = dataset.variable(&format!("{group}{name}")).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The stored number that marks a missing value.
    pub(crate) fn nodata(&self) -> Option<Nodata> {
        packing::of(self, self.pixel_type?, &Attributes::default()).nodata()
    }

    /// A band of all of this variable, which is at `origin`. `group` are the attributes of its file.
    pub(crate) fn band(&self, source: Source, group: &Attributes, options: ValueOptions) -> Result<Band> {
        let refuse = |why: &str| Error::data(format!("the variable '{}' {why}, so it is no raster", self.path));
        let pixel_type = self.pixel_type.ok_or_else(|| refuse("does not hold real numbers"))?;
        if self.shape.len() < 2 {
            return Err(refuse("has fewer than two axes"));
        }
        if !self.dimensions.iter().all_unique() {
            return Err(refuse("has one axis twice"));
        }
        let band = Band::new(pixel_type, self.dimensions.iter().cloned().zip(self.shape.iter().copied()));
        let name = (!self.path.is_empty()).then(|| self.path.as_str().into());
        let packing = packing::of(self, pixel_type, group);
        let valid = if options.mask { packing::valid_range(&self.attributes, &packing) } else { [None; 2] };
        sedonaj_reader::packing::apply(
            Packing { valid, ..packing },
            Band { name, ..band }.with_source(source),
            options.unscale,
        )
    }
}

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

impl Georeference {
    pub fn of(options: &Options) -> Result<Self> {
        Ok(if options.flag("georeference")?.unwrap_or(true) { Self::Required } else { Self::Ignored })
    }
}

/// The options of `read_cube`.
#[derive(Clone, Copy, Debug)]
pub struct CubeOptions {
    georeference: Georeference,
    decode_times: bool,
    values: ValueOptions,
}

impl CubeOptions {
    pub fn parse(text: &str) -> Result<Self> {
        let options = Options::parse(text, &["georeference", "decode_times", "unscale", "mask"])?;
        Ok(Self {
            georeference: Georeference::of(&options)?,
            decode_times: options.flag("decode_times")?.unwrap_or(true),
            values: ValueOptions::of(&options)?,
        })
    }
}

/// One variable as a stack of planes.
#[derive(Debug)]
pub struct Cube {
    /// One band, with scale, offset and fill applied, whose last two axes are y and x.
    raster: Raster,
    /// The name and the coordinates of each other axis.
    pub axes: Vec<(Arc<str>, ArrayRef)>,
}

impl Cube {
    pub async fn open(dataset: &dyn Dataset, path: &str, options: CubeOptions) -> Result<Self> {
        let variable = Variable::find(dataset, path).await?;
        let raster = whole_raster(dataset, &variable, options.georeference, options.values).await?;
        let others = &raster.bands[0].axes[..variable.shape.len() - 2];
        let columns = others.iter().map(|axis| coordinates::column(dataset, &variable, axis.source_axis, options));
        let columns = futures::future::try_join_all(columns).await?;
        let axes = others.iter().map(|axis| axis.name.clone()).zip(columns).collect();
        Ok(Self { raster, axes })
    }

    /// The plane at an index on each of [`Self::axes`].
    pub fn plane(&self, position: &[i64]) -> Raster {
        let whole = Band::clone(&self.raster.bands[0]);
        self.raster.with_bands([position.iter().fold(whole, |band, &index| band.sliced(0, index))])
    }
}

/// A variable as `RS_FromPath` gives it, with a band for each plane.
pub(crate) async fn planes_as_bands(
    dataset: &dyn Dataset,
    variable: &Variable,
    options: &OpenOptions,
) -> Result<Raster> {
    let values = ValueOptions { unscale: options.unscale, mask: options.mask };
    let whole = whole_raster(dataset, variable, Georeference::Attempted, values).await?;
    let planes = whole.bands[0].shape().iter().rev().skip(2).fold(1_i64, |count, &length| count.saturating_mul(length));
    Raster::check_band_count(planes as usize)?;
    Ok(whole.with_bands(whole.bands[0].planes()))
}

/// A raster whose one band is all of `variable`, with y and x last.
async fn whole_raster(
    dataset: &dyn Dataset,
    variable: &Variable,
    georeference: Georeference,
    values: ValueOptions,
) -> Result<Raster> {
    let band = variable.band(dataset.source(variable), &dataset.attributes(&variable.path).await?, values)?;
    Ok(Place::of(dataset, variable, georeference).await?.raster([band]))
}

/// The type of [`Dataset::values`] for a numeric variable.
pub(crate) fn arrow_type(pixel_type: PixelType) -> DataType {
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
