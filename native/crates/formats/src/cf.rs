//! Data cubes under the CF conventions, whichever format stores them.

mod axes;
mod coordinates;
mod crs;
mod grid_mapping;
mod packing;
mod place;
mod planes;
mod raster;
pub mod time;
mod transform;

use itertools::Itertools;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Scope;
use sedonaj_reader::format::{Attributes, Container, Variable, Variables};

pub(crate) use coordinates::Column;
pub(crate) use packing::{missing_value, netcdf_fill, nodata, number_of};
pub(crate) use place::{Georeference, Place};
pub use planes::CubeOptions;
pub(crate) use planes::{Planes, Rasters};
pub(crate) use raster::{ValueOptions, north_up};

/// The variables of a dataset, as one query reads them.
#[derive(Clone, Copy)]
pub struct Arrays<'a> {
    dataset: &'a dyn Variables,
    scope: &'a Scope,
}

impl<'a> Arrays<'a> {
    pub fn new(dataset: &'a dyn Variables, scope: &'a Scope) -> Self {
        Self { dataset, scope }
    }

    async fn variable(self, path: &str) -> Result<Option<Variable>> {
        self.dataset.variable(path, self.scope).await
    }

    async fn attributes(self, variable: &Variable) -> Result<Attributes> {
        self.dataset.attributes(&variable.path, self.scope).await
    }

    async fn siblings(self, variable: &Variable) -> Vec<Variable> {
        self.dataset.siblings(&variable.path, self.scope).await
    }

    /// The variable at `path`, or an error that lists those that exist. An empty path takes the only one,
    /// and a name the only one so named in any group.
    pub(crate) async fn find(self, path: &str) -> Result<Variable> {
        match self.try_find(path).await? {
            Some(variable) => Ok(variable),
            None => Err(self.missing(path).await),
        }
    }

    pub(crate) async fn try_find(self, path: &str) -> Result<Option<Variable>> {
        if let Some(variable) = self.variable(path.trim_matches('/')).await? {
            return Ok(Some(variable));
        }
        let grids = match self.grids().await {
            Err(error) if path.is_empty() => return Err(error),
            grids => grids.unwrap_or_default(),
        };
        Ok(grids.into_iter().filter(|grid| path.is_empty() || is_called(grid, path)).exactly_one().ok())
    }

    /// The error for a path that names no variable. It lists those that exist, where they can be listed.
    pub(crate) async fn missing(self, path: &str) -> Error {
        let known = self.grids().await.unwrap_or_default().iter().map(|grid| &grid.path).join(", ");
        match (path, &*known) {
            ("", "") => Error::data("there is no numeric variable with two or more axes"),
            ("", _) => Error::query(format!("name one variable of {known}")),
            (_, "") => Error::query(format!("there is no variable '{path}'")),
            _ => Error::query(format!("there is no variable '{path}'; the variables are {known}")),
        }
    }

    /// The variables that can be rasters: not coordinates, cell bounds or text.
    pub(crate) async fn grids(self) -> Result<Vec<Variable>> {
        let paths = self.dataset.paths(self.scope).await?;
        let all = futures::future::try_join_all(paths.iter().map(|path| self.variable(path))).await?;
        Ok(grids_among(all.into_iter().flatten().collect()))
    }

    /// The variables that one names as its coordinates, other than those of its axes.
    async fn auxiliary(self, variable: &Variable) -> Result<Vec<Variable>> {
        let listed = variable.attributes.words("coordinates").map(|name| name.trim_end_matches(','));
        let listed = listed.filter(|name| !variable.dimensions.contains(&(*name).into()));
        let found = futures::future::try_join_all(listed.map(|name| self.neighbour(variable, name)).collect_vec());
        Ok(found.await?.into_iter().flatten().collect())
    }

    /// The variable that another means by `name`: in its own group, or else in the nearest one above.
    async fn neighbour(self, Variable { path, .. }: &Variable, name: &str) -> Result<Option<Variable>> {
        if let Some(path) = name.strip_prefix('/') {
            return self.variable(path).await;
        }
        for group in path.rmatch_indices('/').map(|(slash, _)| &path[..=slash]).chain([""]).collect_vec() {
            if let Some(found) = self.variable(&format!("{group}{name}")).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

pub(crate) fn grids_among(mut variables: Vec<Variable>) -> Vec<Variable> {
    let named = |variable: &Variable| {
        let lists =
            ["coordinates", "bounds", "climatology"].map(|key| variable.attributes.words(key).map(String::from));
        lists.into_iter().flatten().map(|name| name.rsplit('/').next().unwrap_or_default().to_owned()).collect_vec()
    };
    let helpers = variables.iter().flat_map(named).collect_vec();
    variables.retain(|variable| {
        variable.shape.len() >= 2
            && variable.pixel_type.is_some()
            && !helpers.iter().any(|name| name == variable.name())
    });
    variables
}

/// Whether `path` is the variable's name after some of its groups. GDAL writes `_` for a space.
fn is_called(variable: &Variable, path: &str) -> bool {
    let [own, wanted] = [&*variable.path, path].map(|path| path.replace(' ', "_"));
    let (mut own, mut wanted) = (own.rsplit('/'), wanted.trim_matches('/').rsplit('/'));
    own.next() == wanted.next() && wanted.all(|group| own.any(|name| name == group))
}
