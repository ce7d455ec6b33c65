//! What `read_cube` and `list_variables` show: variables of any format, from any number of files, as one table.

mod join;
mod stack;
pub mod write;

use std::any::Any;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::Field;
use itertools::Itertools;
use sedonaj_model::{Error, ErrorKind, Raster, Result};
use sedonaj_reader::Query;
use sedonaj_reader::format::{Dataset, Variable, Wanted};
use sedonaj_store::{redact, tasks};

use self::join::Joined;
use self::stack::Stack;
pub use crate::cf::CubeOptions;
use crate::cf::{Arrays, Planes};
use crate::gdal::GdalFormat;
use crate::grib::Grib;

/// The key in a field's metadata that names the calendar of times that are text.
pub const CALENDAR: &str = "sedonaj:calendar";
const FILES_AT_ONCE: usize = 64;

pub struct Cube {
    /// One for each variable.
    stacks: Vec<Stack>,
    /// Of several.
    joined: Option<Joined>,
}

impl Cube {
    /// A file that lacks a variable adds no rows to it, since archives often keep each variable in files of its own.
    pub async fn open(locations: &[String], variables: &[String], options: CubeOptions, query: &Query) -> Result<Self> {
        let (names, has_many) = (Arc::<[String]>::from(variables), locations.len() > 1);
        let open = |location: &String| {
            let (location, names, query) = (location.clone(), names.clone(), query.clone());
            async move {
                let (dataset, mut found) = (query.dataset(&location, Wanted::Cube).await?, Vec::new());
                for name in names.iter() {
                    let planes = planes(&*dataset, &location, name, options, has_many, &query).await;
                    found.push(planes.map_err(|error| error.within(redact(&location)))?);
                }
                Ok(found)
            }
        };
        let found = tasks::all(locations.iter().map(open).collect(), FILES_AT_ONCE).await?;
        let mut stacks = Vec::new();
        for (place, name) in variables.iter().enumerate() {
            let files =
                locations.iter().zip(&found).filter_map(|(location, found)| Some((&**location, found[place].clone()?)));
            match files.collect_vec() {
                files if files.is_empty() => return Err(missing(&locations[0], name, query).await),
                files => stacks.push(Stack::of(files, name.is_empty())?),
            }
        }
        let joined = (stacks.len() > 1).then(|| Joined::of(&stacks)).transpose()?;
        Ok(Self { stacks, joined })
    }

    pub fn rows(&self) -> u64 {
        self.joined.as_ref().map_or(self.stacks[0].rows(), |joined| joined.rows[0].len() as u64)
    }

    /// The columns that are no rasters.
    pub fn axes(&self) -> &[Field] {
        self.joined.as_ref().map_or(&self.stacks[0].fields, |joined| &joined.fields)
    }

    pub fn axis(&self, place: usize, rows: &[u64]) -> Result<ArrayRef> {
        self.joined.as_ref().map_or_else(|| self.stacks[0].column(place, rows), |joined| joined.column(place, rows))
    }

    /// `None` where only other variables have a plane.
    pub fn raster(&self, variable: usize, row: u64) -> Option<Raster> {
        let own = self.joined.as_ref().map_or(Some(row), |joined| joined.rows[variable][row as usize])?;
        Some(self.stacks[variable].raster(own))
    }
}

fn as_grib(dataset: &dyn Dataset) -> Option<&Grib> {
    (dataset as &dyn Any).downcast_ref()
}

/// `None` if the file has no such variable.
async fn planes(
    dataset: &dyn Dataset,
    location: &str,
    name: &str,
    options: CubeOptions,
    has_many: bool,
    query: &Query,
) -> Result<Option<Arc<Planes>>> {
    let Some(grib) = as_grib(dataset) else {
        return array_planes(dataset, location, name, options, has_many, query).await;
    };
    match grib.planes(name, options.georeference, query).await {
        // GDAL knows more kinds of grids.
        Err(error) if error.kind() == ErrorKind::Query => {
            let advised = async {
                array_planes(
                    &*query.dataset_in(GdalFormat::KEY, location).await?,
                    location,
                    name,
                    options,
                    has_many,
                    query,
                )
                .await
            };
            advised.await.ok().flatten().map(Some).ok_or(error)
        }
        planes => Ok(planes?.map(Arc::new)),
    }
}

async fn array_planes(
    dataset: &dyn Dataset,
    location: &str,
    name: &str,
    options: CubeOptions,
    has_many: bool,
    query: &Query,
) -> Result<Option<Arc<Planes>>> {
    let arrays = arrays(dataset, query)?;
    let make = async {
        let variable = if name.is_empty() { Some(arrays.find(name).await?) } else { arrays.try_find(name).await? };
        let Some(variable) = variable else { return Ok((None, 0)) };
        let planes = Planes::of(arrays, &variable, options, has_many).await?;
        let bytes = planes.bytes();
        Ok((Some(Arc::new(planes)), bytes))
    };
    let (key, version) =
        (format!("{location}\0{name}\0{options:?} {has_many}"), dataset.variables().and_then(|own| own.version()));
    Ok(Option::clone(&*query.remembered(&key, version, make).await?))
}

async fn missing(location: &str, name: &str, query: &Query) -> Error {
    let error = async {
        let dataset = query.dataset(location, Wanted::Cube).await?;
        Ok(match as_grib(&*dataset) {
            Some(grib) => grib.missing(name, query).await,
            None => arrays(&*dataset, query)?.missing(name).await,
        })
    };
    error.await.unwrap_or_else(|error| error).within(redact(location))
}

/// The variables that can be rasters.
pub async fn grids_at(location: &str, query: &Query) -> Result<Vec<Variable>> {
    let grids = async {
        let dataset = query.dataset(location, Wanted::Cube).await?;
        match as_grib(&*dataset) {
            Some(grib) => grib.grids(query).await,
            None => arrays(&*dataset, query)?.grids().await,
        }
    };
    grids.await.map_err(|error| error.within(redact(location)))
}

fn arrays<'a>(dataset: &'a dyn Dataset, query: &'a Query) -> Result<Arrays<'a>> {
    Ok(Arrays::new(dataset.variables().ok_or_else(|| Error::data("the file has only bands, and no variables"))?, query))
}
